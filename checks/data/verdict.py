"""The verdict of `compare`, with its table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas

from theory.core import terminal

from ..verifying.verification import Verification, in_a_table
from .judging import Judged
from .means import Series

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 50


@dataclass(frozen=True, eq=False, repr=False)
class DataVerdict(Verification):
    """The verdict on your own data: `verdict` is "pass", "fail" or "inconclusive", and `reason` says why.

    `expected` is the theory at each point, and `measured` the data, extrapolated to infinite n where they have
    several sizes. `resolution` is the smallest relative error that would reliably have been caught at every point.
    """

    _series: Sequence[Series] = ()
    _points: Sequence[Judged] = ()
    _label: str | None = None  # the user's header for the quantity, unless it is a usual one

    def to_frame(self) -> pandas.DataFrame:
        """One row a point: its arguments, `theory`, `data`, `error`, the gap `z` in standard errors, and `verdict`."""
        assert self.measured
        numbers = {"theory": self.expected, "data": self.measured.mean, "error": self.measured.error}
        judged = {"z": [x.score for x in self._points], "verdict": [x.outcome.verdict for x in self._points]}
        settings = pandas.DataFrame([dict(series.arguments) for series in self._series])
        return pandas.concat([settings, pandas.DataFrame(numbers | judged)], axis=1)

    def plot(self, ax: "Axes | None" = None, residuals: "Axes | None" = None) -> "Axes":
        """Draw theory and data, and below them the gaps in standard errors; returns the upper Axes.

        With `ax`, it draws there, and draws the gaps only if `residuals` gives a second Axes for them.
        """
        from .plot import draw

        if ax is None:
            import matplotlib.pyplot as plt

            ax, below = plt.subplots(2, sharex=True, height_ratios=(3, 1), layout="constrained")[1]
            residuals = residuals or below
        draw(self.result, self.parameters, self._series, self._points, self._label, ax, residuals)
        ax.set_title(self.verdict, loc="right")
        return ax

    def _sentences(self) -> list[str]:
        found = super()._sentences()
        if not self.passed and self.resolution:
            found.append(f"The data resolve an error of {max(self.resolution, 0.001):.1%} at every point.")
        if len(self._points) > _MOST_ROWS:
            found.append(f"Of {len(self._points)} points, the table has the {_MOST_ROWS} that agree least.")
        return list(map(terminal.legible, found))

    def _table(self) -> list[tuple[str, ...]]:
        ranked = sorted(enumerate(self._points), key=lambda pair: (pair[1].outcome.grade, -abs(pair[1].score)))
        rows = [(*map(terminal.legible, self._series[0].arguments), "theory", "data", "z", "verdict")]
        for i, x in sorted(ranked[:_MOST_ROWS], key=lambda pair: pair[0]):
            setting = (f"{value:.6g}" for value in self._series[i].arguments.values())
            numbers = in_a_table(x.point.expected, x.point.measured.mean, x.point.measured.error)
            rows.append(
                (*setting, *numbers, f"{x.score:+z.1f}" if abs(x.score) < 1e4 else f"{x.score:+.0e}", x.outcome.verdict)
            )
        return rows
