"""One look for every figure: theory is a line, and simulation is points with error bars.

A series has a number, its `style`, which picks a colour, a dash and a marker together, so that it can be told
from the others in grey too. Give a theory and its simulation the same number.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
else:  # so that listing the figures does not load Matplotlib
    Axes = Figure = object

# The palette of Okabe and Ito for colour-blind readers, without its faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9", "#777777")
_PATTERNS = (5, 2), (6, 1.5, 1, 1.5), (1, 1.4), (10, 2), (4, 1.3, 1, 1.3, 1, 1.3), (2.5, 1.5), (8, 1.5, 3, 1.5)
DASHES: tuple[Any, ...] = ("-", *((0, lengths) for lengths in _PATTERNS))
MARKERS = ("o", "s", "^", "D", "v", "<", ">", "p")
SHADE = "0.9"  # for a filled region
_SIMULATED = ", simulated"


def line(ax: Axes, x: Any, y: Any, label: str | None = None, style: int = 0, **options: Any) -> None:
    """A theoretical curve through given points. It breaks at a masked value or a NaN."""
    ax.plot(x, np.ma.filled(np.ma.asarray(y, dtype=float), np.nan), **_stroke(label, style) | options)


def curve(ax: Axes, result: Any, start: Any, stop: Any, label: str, style: int = 0, **options: Any) -> None:
    """A result from start to stop, broken at its jumps. Keywords fix its other arguments or go to Matplotlib.

    The axes take their labels from the result, unless they have some.
    """
    labels = {"xlabel": ax.get_xlabel(), "ylabel": ax.get_ylabel()}
    result.plot(start, stop, ax, **_stroke(label, style) | options)
    ax.set(**{key: text for key, text in labels.items() if text})


def points(ax: Axes, x: Any, estimate: Any, label: str | None = None, style: int = 0, **options: Any) -> None:
    """An `Estimate` at each x, with bars of one standard error. Plain numbers, from an exact count, get none."""
    measured = hasattr(estimate, "error")
    mean, error = (np.ravel(estimate.mean), np.ravel(estimate.error)) if measured else (np.ravel(estimate), None)
    look: dict[str, Any] = {"color": COLOURS[style % 8], "marker": MARKERS[style % 8], "markerfacecolor": "white"}
    look |= {"linestyle": "", "label": label, "elinewidth": 0.9, "zorder": 3}
    ax.errorbar(np.ravel(x), mean, error, **look | options)


def compared(ax: Axes, theory: tuple[Any, Any], simulation: tuple[Any, Any], label: str, style: int = 0) -> None:
    """A line and its points, each given as (x, y). They share one entry in `legend`."""
    line(ax, *theory, label, style)
    points(ax, *simulation, label + _SIMULATED, style)


def legend(ax: Axes, **options: Any) -> None:
    """A legend in which the line of a comparison bears the marker of its points."""
    entries: dict[str, tuple[Any, ...]] = {}
    for handle, label in zip(*ax.get_legend_handles_labels(), strict=True):
        name = label.removesuffix(_SIMULATED)
        entries[name] = (*entries.get(name, ()), handle)
    ax.legend(list(entries.values()), list(entries), **options)


def diagram(ax: Axes, x: tuple[float, float], y: tuple[float, float]) -> None:
    """Make the axes a blank sheet with these limits and equal scales."""
    ax.set(xlim=x, ylim=y, aspect="equal")
    ax.set_axis_off()


def arrow(ax: Axes, start: Any, end: Any, colour: str = "black", gap: tuple[float, float] = (0, 0)) -> None:
    """An arrow that stops `gap` points short of its two ends."""
    shape = {"arrowstyle": "-|>", "color": colour, "shrinkA": gap[0], "shrinkB": gap[1], "linewidth": 1.1}
    ax.annotate("", xy=tuple(end), xytext=tuple(start), arrowprops=shape)


def _stroke(label: str | None, style: int) -> dict[str, Any]:
    return {"label": label, "color": COLOURS[style % 8], "linestyle": DASHES[(style + style // 8) % 8]}
