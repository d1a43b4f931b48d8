"""Drawing a built-in figure from Python."""

import os
from typing import Any

from numerics.core import whole

from ..judging.claim import Lab
from ..output import writable
from ._drawing import find

SUFFIXES = (".png", ".pdf", ".svg", ".csv")


def figure(name: str, path: str | os.PathLike[str] | None = None, *, seed: int = 0, jobs: int = 1) -> Any:
    """Draw the figure of this name, such as "lecture-3a", and return it as a Matplotlib `Figure`.

    With a `path` ending in .png, .pdf or .svg it is saved too; .csv saves its data.
    The command `quenched figure` lists the names.
    """
    from ._canvas import save

    chosen, target = find(name), writable(None if path is None else os.fspath(path), SUFFIXES)
    fig = chosen.render(Lab(seed=whole("seed", seed, 0, 2**64 - 1), jobs=jobs))
    if target:
        save(fig, target)
    return fig
