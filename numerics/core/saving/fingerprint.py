"""Text that tells one rule, teacher or kind of pattern from another, in any process."""

import collections
import contextlib
import enum
import functools
import hashlib
import inspect
import numbers
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .bytecode import Uses, uses

_LONGEST = 200  # characters, beyond which a digest stands for the text
_CALLED = Uses(frozenset({".__call__", ".predict", ".overlap"}))  # by the simulation itself
_STDLIB = sysconfig.get_path("stdlib")
_CONSTRUCTORS = ("__init__", "__post_init__")  # what they assign are settings


class Inlined:
    """An internal record whose attributes are described as private ones of its holder, as saved runs have them."""


def described(value: Any) -> str:
    """Our own functions go by name and options; a user's also by a digest of their code and what it refers to."""
    return explored(value).text(value)


def explored(value: Any) -> "Description":
    """The description that knows of all the code which `value` reaches. More code shows more names in use."""
    known = _CALLED
    while True:
        description = Description(known)
        description.text(value)
        if description.found == known:
            return description
        known = description.found


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:10]


class Description:
    """Leaves out the counters, logs and caches that the code changes, and the members that it never names."""

    def __init__(self, known: Uses) -> None:
        self.known = self.found = known
        self.imports: dict[tuple[str, str], Any] = {}  # what lives in a user's importable file, by module and name
        self._texts: dict[int, tuple[Any, str]] = {}  # the value is kept, so that its id is not used again

    def text(self, value: Any) -> str:
        if isinstance(value, int) and value.bit_length() > 999:  # Python may refuse to write it in decimals
            return hex(value)
        if isinstance(value, numbers.Real) and not isinstance(value, bool):
            return _written(str, value).removesuffix(".0")
        if id(value) not in self._texts:
            self._texts[id(value)] = value, "itself"
            text = self._of_data(value) or self._of_code(value) or self._of_object(value)
            self._texts[id(value)] = value, text if len(text) <= _LONGEST else f"{text[:40]}...#{digest(text)}"
        return self._texts[id(value)][1]

    def _of_data(self, value: Any) -> str | None:
        if isinstance(value, str | bytes | bool | complex | range | enum.Enum | None):
            return _written(repr, value)
        if isinstance(value, np.ndarray):
            content = self.text(value.tolist()) if value.dtype == object else hashlib.sha256(value.tobytes()).digest()
            return f"array#{digest(value.shape, value.dtype.str, content)}"
        if isinstance(value, list | tuple | collections.deque):
            return f"[{', '.join(map(self.text, value))}]"
        if isinstance(value, set | frozenset):
            return f"{{{', '.join(sorted(map(self.text, value)))}}}"
        if isinstance(value, dict):
            return f"{{{', '.join(sorted(f'{self.text(k)}: {self.text(x)}' for k, x in value.items()))}}}"
        return None

    def _of_code(self, value: Any) -> str | None:
        if isinstance(value, functools.partial):
            named = (f"{name}={self.text(x)}" for name, x in sorted(value.keywords.items()))
            return _call(self.text(value.func), [*map(self.text, value.args), *named])
        if isinstance(value, types.MethodType):
            return f"{self.text(value.__self__)}.{self.text(value.__func__)}"
        if isinstance(value, types.CodeType):
            return digest(value.co_code, value.co_names, self.text(value.co_consts))
        if isinstance(value, property):
            return self.text(value.fget)
        if isinstance(value, functools.cached_property):
            return self.text(value.func)
        if isinstance(value, staticmethod | classmethod):
            return self.text(value.__func__)
        if isinstance(value, types.FunctionType):
            return self._of_function(value)
        if isinstance(value, types.ModuleType | type):
            return value.__name__ if is_installed(value) else self._of_namespace(value)
        if "__wrapped__" in (state := _state(value)):  # by Numba or by functools.cache, say
            self._note_import(value)
            return self.text(state["__wrapped__"])
        return value.__name__ if isinstance(value, types.BuiltinFunctionType | np.ufunc) else None

    def _of_function(self, function: types.FunctionType) -> str:
        code, values = function.__code__, dict(captured(function))
        if str(function.__module__).startswith("numerics."):
            return _call(function.__name__, self._settings(values))
        defaults = zip(code.co_varnames[: code.co_argcount][::-1], (function.__defaults__ or ())[::-1], strict=False)
        values |= dict(defaults) | (function.__kwdefaults__ or {})
        if not is_installed(function):
            self._note_import(function)
            used = uses(code, frozenset({*values, "self"}))
            self.found = self.found.joined(Uses(used.read) if function.__name__ in _CONSTRUCTORS else used)
            for name in used.read & function.__globals__.keys():
                value = function.__globals__[name]
                values[name] = value.__name__ if inspect.isfunction(value) and is_installed(value) else value
        return f"{function.__name__}#{digest(self.text(code), self._settings(values))}"

    def _of_namespace(self, space: types.ModuleType | type) -> str:
        """A user's module or class."""
        spaces = reversed(space.__mro__) if isinstance(space, type) else [space]
        used = self.known.read | {f".{name}" for name in _CONSTRUCTORS}
        members = [{k: x for k, x in vars(one).items() if f".{k}" in used} for one in spaces if not is_installed(one)]
        if isinstance(space, type):
            self._note_import(space)
        else:
            self.imports |= {(space.__name__, k): x for k, x in members[0].items() if not self._changes(f".{k}", x)}
        return f"{space.__name__}#{digest([self._settings(one, '.') for one in members])}"

    def _of_object(self, value: Any) -> str:
        kind, state = type(value), _state(value)
        if _is_foreign(value):
            if hasattr(kind, "free_symbols"):
                return str(value)
            if hasattr(kind, "to_numpy"):
                return self.text(value.to_numpy())
            if not hasattr(value, "__dict__") and not isinstance(value, Iterator) and " at 0x" not in repr(value):
                return _written(repr, value)
            state = dict(_library_settings(kind, state))
        state = {k: x for k, x in state.items() if not isinstance(getattr(kind, k, None), functools.cached_property)}
        return f"{kind.__name__}#{digest(self.text(kind), self._settings(state, '.'))}"

    def _settings(self, values: dict[str, Any], dot: str = "") -> list[str]:
        return [f"{name}={self.text(x)}" for name, x in sorted(values.items()) if not self._changes(dot + name, x)]

    def _changes(self, name: str, value: Any) -> bool:
        holds_data = isinstance(value, list | dict | set) or _is_foreign(value)
        return name in self.known.assigned or (name in self.known.filled and holds_data)

    def _note_import(self, value: Any) -> None:
        module, name = str(getattr(value, "__module__", "")), str(getattr(value, "__name__", ""))
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is value and not is_installed(value):
            self.imports[module, name] = value


def _written(write: Callable[[Any], str], value: Any) -> str:
    """The same text whatever NumPy's print options are, some of which drop digits."""
    if type(value) in (int, float, str):
        return write(value)
    with np.printoptions(legacy=False, precision=8, floatmode="maxprec", suppress=False, sign="-"):
        return write(value)


def _call(name: str, options: list[str]) -> str:
    return f"{name}({', '.join(options)})" if options else name


def captured(function: types.FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # not assigned yet
            yield name, cell.cell_contents


def _state(value: Any) -> dict[str, Any]:
    """The attributes of an object, with those in slots."""
    slots = {k: x for kind in type(value).__mro__ if "__slots__" in vars(kind) for k, x in vars(kind).items()}
    names = (name for name, slot in slots.items() if isinstance(slot, types.MemberDescriptorType))
    state = {name: getattr(value, name, None) for name in names} | dict(getattr(value, "__dict__", {}))
    for held in [name for name, x in state.items() if issubclass(type(x), Inlined)]:
        state |= {f"_{name}": x for name, x in _state(state.pop(held)).items()}
    return state


def _library_settings(kind: type, state: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The rest of a library's object is its own business, and may differ from one process to the next."""
    for name, x in state.items():
        if name[0] == "_":
            related = type(x).__module__.split(".")[:2] == kind.__module__.split(".")[:2]
            if isinstance(x, np.ndarray) or related:  # its numbers, or what holds them
                yield name, x
        elif name[-1] != "_":  # a last underscore marks the result of a fit
            yield name, type(x).__name__ if _is_foreign(x) and hasattr(x, "__dict__") else x


def _is_foreign(value: Any) -> bool:
    """Whether it is an object of a library, and neither code nor a plain holder of a user's settings."""
    code = types.FunctionType | types.MethodType | types.ModuleType | type | functools.partial
    plain = isinstance(value, code | types.SimpleNamespace | enum.Enum) or type(value).__module__ == "argparse"
    return not plain and is_installed(type(value)) and not type(value).__module__.startswith("numerics.")


def is_installed(value: Any) -> bool:
    """Whether a module, class or function is part of Python, of an installed package or of quenched."""
    name = value.__name__ if isinstance(value, types.ModuleType) else str(getattr(value, "__module__", ""))
    if name.partition(".")[0] in ("numerics", "theory", "checks", *sys.builtin_module_names):
        return True
    file = str(getattr(sys.modules.get(name), "__file__", ""))
    return name != "__main__" and ("site-packages" in file or "dist-packages" in file or file.startswith(_STDLIB))
