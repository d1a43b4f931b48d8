"""Learning rules. A rule is any function `rule(X, y, rng) -> w`, with X of shape (p, n).

X holds p patterns of n inputs, y their labels, and w the weights of the student. Options are keywords with
defaults: fix them with `functools.partial`.
"""

import importlib
import pkgutil
from typing import Any

# The rule NAME lives in the file `_NAME.py`, and loads on first use.
_NAMES = [module.name[1:] for module in pkgutil.iter_modules(__path__)]
__dir__ = _NAMES.copy


def __getattr__(name: str) -> Any:
    if name not in _NAMES:
        raise AttributeError(f"no rule is named {name!r}; the rules are {', '.join(_NAMES)}")
    return getattr(importlib.import_module(f"._{name}", __name__), name)
