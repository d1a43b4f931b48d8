"""Declaring a figure, finding it by name, and drawing it."""

import importlib
import inspect
import os
import pkgutil
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from numerics.core import MAX_SEED, whole
from theory.core import matches, shown, suggestions

from ..judging import Lab
from ..output import writable
from ._style import Figure

Draw = Callable[[Figure, Lab], None]
SUFFIXES = (".png", ".pdf", ".svg", ".csv")


@dataclass(frozen=True)
class Drawing:
    """A figure not yet drawn. The report shows it under `subject`, with `caption`, which is prose with $LaTeX$."""

    name: str
    subject: str
    caption: str
    size: tuple[float, float]
    draw: Draw

    def render(self, lab: Lab) -> Figure:
        """The Matplotlib figure. Its random numbers depend on the run's seed and on its name alone."""
        from ._canvas import Canvas, styled

        with styled():
            fig = Canvas(figsize=self.size, layout="constrained")
            self.draw(fig, lab.named(self.name))
        return fig


def drawing(name: str, *, subject: str = "", size: tuple[float, float] = (5.2, 3.4)) -> Callable[[Draw], Drawing]:
    """Declare `draw(fig, lab)` a figure. Its docstring is the caption, and its file the subject unless one is given.

    The size is in inches; the report shrinks what is wider than its page.
    """

    def declare(draw: Draw) -> Drawing:
        caption = " ".join((inspect.getdoc(draw) or "").split())
        return Drawing(name, subject or draw.__module__.rpartition(".")[2], caption, size, draw)

    return declare


def all_drawings() -> dict[str, Drawing]:
    package = importlib.import_module("checks.figures")
    files = (module.name for module in pkgutil.iter_modules(package.__path__) if module.name[0] != "_")
    members = (x for file in files for x in vars(importlib.import_module(f"checks.figures.{file}")).values())
    found = {x.name: x for x in members if isinstance(x, Drawing)}
    return {name: found[name] for name in sorted(found, key=lambda name: (not re.search(r"-\d", name), name))}


def find(name: str) -> Drawing:
    known = all_drawings()
    if name not in known:
        hint = suggestions(str(name), known) or "; quenched figure lists them"
        raise ValueError(f"no figure is named {shown(name)}{hint}")
    return known[name]


def select(pattern: str | None) -> list[Drawing]:
    """The figures whose name matches; a whole name selects that figure alone."""
    known = all_drawings()
    found = [x for name, x in known.items() if matches(name, pattern or "")]
    return found if found and pattern not in known else [find(pattern or "")]


def figure(name: str, path: str | os.PathLike[str] | None = None, *, seed: int = 0, jobs: int = 1) -> Any:
    """Draw the figure of this name, such as "lecture-3a", and return it as a Matplotlib `Figure`.

    With a `path` ending in .png, .pdf or .svg it is saved too; .csv saves its data.
    The command `quenched figure` lists the names.
    """
    from ._canvas import save

    chosen, target = find(name), writable(None if path is None else os.fspath(path), SUFFIXES)
    fig = chosen.render(Lab(seed=whole("seed", seed, 0, MAX_SEED), jobs=jobs))
    if target:
        save(fig, target)
    return fig
