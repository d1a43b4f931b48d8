"""Text that tells one rule, teacher or kind of pattern from another, in any process."""

import contextlib
import dis
import functools
import hashlib
import inspect
import numbers
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

_MUTABLE = (list, dict, set)


def described(value: Any, seen: tuple[int, ...] = ()) -> str:
    """Our own functions go by name and options; a user's also by a digest of their code and what it refers to."""
    if id(value) in seen:
        return "itself"
    inner = functools.partial(described, seen=(*seen, id(value)))
    value = getattr(value, "py_func", value)  # compiled by Numba
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return str(value).removesuffix(".0")
    if isinstance(value, str | bytes | bool | complex | range | None):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"array#{_digest(value.shape, value.dtype.str, value.tobytes())}"
    if isinstance(value, list | tuple | np.ndarray):
        return f"[{', '.join(map(inner, np.atleast_1d(value) if isinstance(value, np.ndarray) else value))}]"
    if isinstance(value, set | frozenset):
        return f"{{{', '.join(sorted(map(inner, value)))}}}"
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{inner(k)}: {inner(x)}' for k, x in value.items()))}}}"
    if isinstance(value, functools.partial):
        options = [*map(inner, value.args), *(f"{k}={inner(x)}" for k, x in sorted(value.keywords.items()))]
        return inner(value.func) + (f"({', '.join(options)})" if options else "")
    if isinstance(value, types.MethodType):
        return f"{inner(value.__self__)}.{inner(value.__func__)}"
    if isinstance(value, types.FunctionType):
        cells = [f"{name}={inner(x)}" for name, x in _referred(value)]
        if _is_ours(value):
            return value.__name__ + (f"({', '.join(cells)})" if cells else "")
        defaults = inner([x for x in value.__defaults__ or () if not isinstance(x, _MUTABLE)])
        return f"{value.__name__}#{_digest(inner(value.__code__), defaults, inner(value.__kwdefaults__), cells)}"
    if isinstance(value, types.CodeType):
        return _digest(value.co_code, value.co_names, inner(value.co_consts))
    if hasattr(value, "__name__"):  # a module, a class, or a function written in C
        return str(value.__name__)
    if hasattr(value, "free_symbols"):
        return str(value)
    state = {k: x for k, x in getattr(value, "__dict__", {}).items() if not isinstance(x, _MUTABLE) and k[0] != "_"}
    call = inspect.getattr_static(type(value), "__call__", None)
    return f"{type(value).__name__}#{_digest(inner(state), inner(call))}" if call else type(value).__name__


def _referred(function: types.FunctionType) -> Iterator[tuple[str, Any]]:
    """Its closure and, in a user's own file, its globals; not the counters, logs and caches that it changes."""
    steps = list(_instructions(function.__code__))
    written = {step.argval for step in steps if step.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            found[name] = cell.cell_contents
    if not _is_ours(function):
        for name in {step.argval for step in steps if step.opname == "LOAD_GLOBAL"} & function.__globals__.keys():
            value = function.__globals__[name]
            imported = getattr(value, "__globals__", function.__globals__) is not function.__globals__
            found[name] = value.__name__ if imported else value
    for name, value in sorted(found.items()):
        if name not in written and not isinstance(value, _MUTABLE):
            yield name, value


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)


def _is_ours(function: Any) -> bool:
    return str(function.__module__).startswith("numerics.")


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]
