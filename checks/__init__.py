"""Theory and simulation side by side: claims, verdicts, figures and the `quenched` command."""

import importlib
from typing import Any

_HOMES = {
    "compare": "data.compare",
    "figure": "figures._drawing",
    "report": "publishing.report.chosen",
    "same": "comparing.same",
    "verify": "verifying.verify",
}
__all__ = ["compare", "figure", "report", "same", "verify"]
__dir__ = __all__.copy  # so that dir() lists the public names alone


def __getattr__(name: str) -> Any:
    # On first use, so that `quenched --help` imports neither SymPy nor SciPy.
    if name in __all__:
        return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
    raise AttributeError(f"checks has no {name!r}")
