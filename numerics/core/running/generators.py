"""Finding the random generators that a trial can reach, besides the one that it is given.

Each worker gets a copy of such a generator, and each resumed run starts it afresh, so samples would repeat.
"""

import functools
import gc
import pickle
import random
import sys
import types
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.random import BitGenerator, Generator, RandomState, SeedSequence

from ..saving.bytecode import uses
from ..saving.fingerprint import captured, is_installed

_GENERATORS = (Generator, RandomState, BitGenerator, SeedSequence, random.Random)
_USUAL_NAMES = {"numpy.random.mtrand._rand": "numpy.random", "random._inst": "random"}


def states(trial: object) -> dict[int, tuple[str, bytes]]:
    """The name and state of each generator that the trial refers to, or that is a global of any module, by its id."""
    found = [*_reached(trial), *_of_modules(len(sys.modules))]
    return {id(generator): (name, pickle.dumps(_state(generator))) for name, generator in found}


def moved(trial: object, before: dict[int, tuple[str, bytes]]) -> set[str]:
    """The names of the generators that were used, or made, since `states` gave `before`."""
    return {name for key, (name, state) in states(trial).items() if key not in before or before[key][1] != state}


def _state(generator: Any) -> Any:
    if isinstance(generator, Generator):
        return _state(generator.bit_generator)
    if isinstance(generator, BitGenerator):
        return generator.state, _state(generator.seed_seq)
    if isinstance(generator, RandomState):
        return generator.get_state(legacy=False)
    if isinstance(generator, random.Random):
        return random.Random.getstate(generator)  # that of SystemRandom raises
    return getattr(generator, "n_children_spawned", None)


@functools.lru_cache(maxsize=1)
def _of_modules(modules_loaded: int) -> list[tuple[str, Any]]:
    """The search is slow, so it is done again only after an import."""
    found = []
    for home, module in sys.modules.copy().items():
        if issubclass(type(module), types.ModuleType):
            for name, x in object.__getattribute__(module, "__dict__").copy().items():  # wakes no lazy module
                if issubclass(type(x), _GENERATORS):
                    found.append((f"{home}.{name}".removeprefix("__main__."), x))
    usual = [(_USUAL_NAMES[name], x) for name, x in found if name in _USUAL_NAMES]
    return found + usual  # the last name of a generator is the one shown


def _reached(trial: object) -> Iterator[tuple[str, Any]]:
    seen: dict[int, Any] = {}  # the value is kept, so that its id is not used again
    waiting = [("unnamed", trial)]
    while waiting:
        name, value = waiting.pop()
        if id(value) not in seen:
            seen[id(value)] = value
            if issubclass(type(value), _GENERATORS):
                yield name, value
            else:
                waiting += [(k if isinstance(k, str) else name, x) for k, x in _parts(value) if _may_hold(x)]


def _may_hold(value: Any) -> bool:
    return gc.is_tracked(value) or issubclass(type(value), (np.ndarray, dict, *_GENERATORS))


def _parts(value: Any) -> list[tuple[Any, Any]]:
    """What a value refers to, with names where it has them. The code of libraries is not followed."""
    kind = type(value)
    if kind is types.FunctionType:
        read = frozenset() if is_installed(value) else uses(value.__code__, frozenset()).read
        named = [(name, value.__globals__[name]) for name in read & value.__globals__.keys()]
        defaults = [("a default argument", value.__defaults__), (None, value.__kwdefaults__)]
        return [*named, *captured(value), *defaults, (None, value.__dict__)]
    if issubclass(kind, types.ModuleType | type):
        if is_installed(value):
            return []
        bases = [(None, base) for base in value.__bases__] if issubclass(kind, type) else []
        return [*((k, x) for k, x in vars(value).copy().items() if k != "__builtins__"), *bases]
    if kind in (types.FrameType, types.CodeType) or str(kind.__module__).startswith("numba."):  # the whole compiler
        return []
    if issubclass(kind, np.ndarray):
        return [(None, x) for x in value.flat] if value.dtype == object else []
    if kind is dict:
        return [] if "__builtins__" in value else list(value.copy().items())  # not all the globals of a module
    return [(None, x) for x in gc.get_referents(value)]
