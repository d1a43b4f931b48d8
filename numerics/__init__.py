"""What happens when you try it: real patterns, real students, counted mistakes.

A subject with simulations of its own is a module here, and loads on first use.

>>> from numerics import simulate, rules
>>> run = simulate(rules.hebb, n=[100, 200], alpha=[1, 2, 5], samples=20)
>>> run.epsilon.mean.shape
(2, 3)
"""

import importlib as _importlib
import pkgutil as _pkgutil
from typing import Any as _Any

from . import rules
from .core import Estimate, cluster, extrapolated
from .teaching import Run, Teacher, load
from .teaching.simulate import simulate

__all__ = ["Estimate", "Run", "Teacher", "cluster", "extrapolated", "load", "rules", "simulate"]


def __dir__() -> list[str]:
    return sorted({*__all__, *(module.name for module in _pkgutil.iter_modules(__path__))} - {"core", "teaching"})


def __getattr__(name: str) -> _Any:
    if name not in __dir__():
        raise AttributeError(f"numerics has no {name!r}; it has {', '.join(__dir__())}")
    return _importlib.import_module(f".{name}", __name__)
