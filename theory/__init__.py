"""What the mathematics says: results that SymPy derives and mpmath solves.

Each subject is a module, such as `theory.hebb`, and loads on first use. `theory.search("gardner")` finds results
by their common names.

>>> from theory import hebb
>>> hebb.epsilon(1, digits=20)
0.28563429992441820564
"""

import importlib
from typing import Any

from .core import Average, H, NoSolution, PrecisionError, R, ValidityWarning, alpha, margin, q, q_hat, residual, t, z
from .core.printing.latex import latex
from .core.results import catalogue as _catalogue
from .core.results.finding.listing import search

_CLASSES = {"Potential": "saddle.potential", "Equations": "saddle.potential", "Perceptron": "replica.model"}
_CLASSES |= {"Unsupervised": "replica.unlabelled", "Tree": "replica.tree", "Committee": "replica.committee"}
_CLASSES |= {"Storage": "replica.storage"}
_PARTS = ("priors", "channels", "losses", "outputs")
__all__ = ["Average", "H", "NoSolution", "PrecisionError", "R", "ValidityWarning"]
__all__ += ["alpha", "latex", "margin", "q", "q_hat", "residual", "search", "t", "z"]
__all__ += [*_CLASSES, *_PARTS, *_catalogue.subjects()]


def __getattr__(name: str) -> Any:
    if name in _CLASSES:
        return getattr(importlib.import_module(f".{_CLASSES[name]}", __name__), name)
    if name in _PARTS:
        return importlib.import_module(f".replica.parts.{name}", __name__)
    if name in _catalogue.subjects():
        return importlib.import_module(f".{name}", __name__)
    raise AttributeError(f"theory has no {name!r}{_catalogue.suggestions(name, __dir__())}")


def __dir__() -> list[str]:
    return __all__
