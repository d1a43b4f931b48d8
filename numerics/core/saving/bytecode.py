"""Which names a function reads, and which it changes, as far as its bytecode shows."""

import dis
import functools
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

_FILLING = {"add", "append", "appendleft", "clear", "extend", "insert", "pop", "put", "setdefault", "update", "write"}


class Uses(NamedTuple):
    """Attributes are written with a leading dot, and variables without."""

    read: frozenset[str] = frozenset()  # globals and attributes
    assigned: frozenset[str] = frozenset()  # as counters and private caches are
    filled: frozenset[str] = frozenset()  # in place, as logs and buffers are

    def joined(self, other: "Uses") -> "Uses":
        return Uses(*(a | b for a, b in zip(self, other, strict=True)))


@functools.lru_cache(maxsize=4096)
def uses(code: types.CodeType, lasting: frozenset[str]) -> Uses:
    """`lasting` names the variables, besides globals, whose values outlive a call."""
    read, assigned, filled = set(), set(), set()
    # All instructions of `a.b[c] += 1` but those of c and 1 start at the same place in the source.
    target: dict[Any, str] = {}
    outlives = False
    for step in _instructions(code):
        kind, name = step.opname, step.argval
        start = step.positions and (step.positions.lineno, step.positions.col_offset)
        if kind == "LOAD_GLOBAL":
            read.add(name)
            outlives, target[start] = True, name
        elif kind == "LOAD_DEREF" or "LOAD_FAST" in kind:
            if outlives := (name[-1] if isinstance(name, tuple) else name) in lasting:
                target[start] = name
        elif kind in ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR"):
            read.add(f".{name}")
            if name in _FILLING and start in target:
                filled.add(target[start])
            elif outlives:
                target[start] = f".{name}"
        elif kind in ("STORE_SUBSCR", "STORE_SLICE", "DELETE_SUBSCR") and start in target:
            filled.add(target[start])
        elif kind == "STORE_ATTR" and (target.get(start) == f".{name}" or (outlives and name[0] == "_")):
            assigned.add(f".{name}")
        elif kind == "STORE_GLOBAL" or (kind == "STORE_DEREF" and name in lasting):
            assigned.add(name)
    return Uses(frozenset(read), frozenset(assigned), frozenset(filled))


def _instructions(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _instructions(constant)
