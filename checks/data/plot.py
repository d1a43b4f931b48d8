"""A user's data beside the theory, above their residuals."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from theory.core import Result, internals, latex

from ..verifying.verification import draw_theory
from .judging import Judged
from .means import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 8  # beyond which the theory is drawn at the points alone
_MARKERS = "osD^vP<>"


def draw(
    result: Result,
    parameters: Mapping[str, Any],
    data: Sequence[Series],
    points: Sequence[Judged],
    label: str | None,
    ax: "Axes",
    residuals: "Axes | None",
) -> None:
    """Along the argument that takes most values, with a line for each setting of the rest; one point goes along 1/n."""
    symbols = {argument.name: latex.label(argument.symbol) for argument in internals(result).arguments}
    if len(data) == 1:
        along, x_label = None, "$1/n$"
        _one_point(data[0], points[0], ax, residuals)
    else:
        along = max(data[0].arguments, key=lambda name: len({series.arguments[name] for series in data}))
        x_label = symbols[along]
        _lines(result, parameters, along, symbols, list(zip(data, points, strict=True)), ax, residuals)
        _keep_near(ax, np.array([(x.point.expected, x.point.measured.mean) for x in points]))
    ax.set_ylabel(label or latex.label(internals(result).symbol), parse_math=label is None, usetex=False)
    ax.set_xlabel("" if residuals else x_label)
    ax.legend()
    if residuals:
        residuals.axhspan(-2, 2, color="0.92", zorder=0)
        residuals.axhline(0, color="0.4", linewidth=0.8, linestyle="-", zorder=1)
        reach = 1.25 * max(3, *(abs(x.score) for x in points))
        residuals.set(xlabel=x_label, ylabel="residual $z$", ylim=(-reach, reach))
        residuals.set_xscale(ax.get_xscale())


def _one_point(series: Series, judged: Judged, ax: "Axes", residuals: "Axes | None") -> None:
    point, fitted = judged.point, len(series.n) > 1
    ax.axhline(point.expected, label="theory")
    ax.errorbar(
        1 / series.n, series.means.mean, series.means.error, label="data", **_look("0.5" if fitted else "black")
    )
    if fitted:
        ax.errorbar(0, point.measured.mean, point.measured.error, label=r"data, $n \to \infty$", **_look("black"))
    if residuals:
        residuals.plot(0 if fitted else 1 / series.n[0], judged.score, **_look("black"))


def _lines(
    result: Result,
    parameters: Mapping[str, Any],
    along: str,
    symbols: Mapping[str, str],
    data: Sequence[tuple[Series, Judged]],
    ax: "Axes",
    residuals: "Axes | None",
) -> None:
    lines: dict[tuple[tuple[str, float], ...], list[tuple[Series, Judged]]] = {}
    for series, judged in data:
        others = tuple((name, value) for name, value in series.arguments.items() if name != along)
        lines.setdefault(others, []).append((series, judged))
    curves = len(lines) <= _MOST_LINES
    for i, (others, line) in enumerate(lines.items() if curves else [((), list(data))]):
        x, points = np.array([series.arguments[along] for series, _ in line]), [judged.point for _, judged in line]
        name = ", ".join(f"{symbols[key]} = {value:g}" for key, value in others) if len(lines) > 1 else ""
        style: dict[str, Any] = {"color": f"C{i}", "label": name or "theory"}
        if curves:
            draw_theory(result, along, x, {**parameters, **dict(others)}, ax, **style)
        else:
            ax.plot(x, [point.expected for point in points], "_", markersize=14, **style)
        look = _look(f"C{i}" if name else "black", _MARKERS[i])
        finite = [(s.arguments[along], s.means.mean[-1], s.means.error[-1]) for s, _ in line if len(s.n) > 1]
        if finite and not name:
            ax.errorbar(*zip(*finite, strict=True), label="data, largest $n$", **_look("0.6", "s"))
        text = r"data, $n \to \infty$" if len(finite) == len(line) else "data"
        means, errors = zip(*((point.measured.mean, point.measured.error) for point in points), strict=True)
        ax.errorbar(x, means, errors, label=None if i else text, **look)
        if residuals:
            residuals.plot(x, [judged.score for _, judged in line], **look)


def _keep_near(ax: "Axes", values: np.ndarray) -> None:
    """A theory that diverges between the points must not flatten them."""
    room = 3 * (max(np.ptp(values), np.abs(values).max() / 3) or 1)
    low, high = np.clip(ax.dataLim.intervaly, values.min() - room, values.max() + room)
    if low < high:
        ax.set_ylim(low - 0.05 * (high - low), high + 0.05 * (high - low))


def _look(colour: str, marker: str = "o") -> dict[str, Any]:
    return {"color": colour, "marker": marker, "markerfacecolor": "white", "markersize": 4, "linestyle": ""}
