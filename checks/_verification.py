"""The verdict of `verify`: as words, as a table and as a plot."""

import html
import textwrap
import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from numerics import Estimate, Run
from theory import ValidityWarning

from ._table import cells
from ._verdicts import Verdict


@dataclass(frozen=True, eq=False)
class Verification:
    """`verdict` is "pass", "fail" or "inconclusive", which is not a pass and has a `reason`.

    `expected` is the theory at each `alpha`, and `measured` the `run` extrapolated to infinite n. `resolution` is
    the smallest relative error in the formula that would reliably have been caught.
    """

    result: Any
    verdict: str
    reason: str = ""
    method: str = ""
    run: Run | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    alpha: Any = None
    expected: Any = None
    measured: Estimate | None = None
    resolution: float | None = None
    claims: tuple[Verdict, ...] = ()

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"

    def __bool__(self) -> bool:
        return self.passed

    def plot(self, ax: Any = None) -> Any:
        """The theory as a line, and the simulation with bars of one standard error; returns the Axes."""
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots()[1]
        ax.set_title(self.verdict, loc="right")
        if self.run is None:
            ax.text(0.5, 0.5, textwrap.fill(repr(self), 60), ha="center", va="center", transform=ax.transAxes)
            ax.set_axis_off()
            return ax
        on_curve = "alpha" in self.result.arguments
        curve = self.result if on_curve else self.result._ensemble.epsilon
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ValidityWarning)  # the verdict has judged the points that count
            curve.plot(0, 1.15 * self.run.alpha.max() or 1, ax, label="theory", **self.parameters)
        name = getattr(curve, "_quantity", curve.name.rpartition(".")[2])
        if hasattr(self.run, name):
            largest = getattr(self.run, name)[int(np.argmax(self.run.n))]
            label = f"$n = {self.run.n.max()}$"
            ax.errorbar(self.run.alpha, largest.mean, largest.error, fmt="s", color="0.6", markersize=3, label=label)
        if self.measured is not None:
            look = {"fmt": "o", "color": "black", "markerfacecolor": "white", "label": r"simulation, $n \to \infty$"}
            if getattr(self.result, "_quantity", "") == "transition.alpha":
                ax.errorbar(self.measured.mean, largest.mean, xerr=self.measured.error, **look)
            else:
                ax.errorbar(self.alpha, self.measured.mean, self.measured.error, **look)
        ax.legend()
        return ax

    def _sentences(self) -> list[str]:
        settings = ", ".join(f"{name}={value}" for name, value in self.parameters.items())
        reason = f" ({self.reason})" if self.reason else ""
        found = [f"{self.result.name}{f' at {settings}' if settings else ''}: {self.verdict}{reason}"]
        if self.run is not None:
            sizes = ", ".join(map(str, self.run.n))
            found.append(f"By {self.method}: {self.run.samples} samples at n = {sizes}, seed {self.run.seed}.")
        if self.passed and self.resolution:
            found.append(f"It would have caught an error of {max(self.resolution, 0.001):.1%}.")
        return found

    def _table(self) -> list[tuple[str, ...]]:
        if self.claims:
            return [("claim", "theory", "simulation", ""), *((x.name, *cells(x)[:2], x.verdict) for x in self.claims)]
        if self.measured is None:
            return []
        rows = zip(self.alpha, self.expected, self.measured.mean, self.measured.error, strict=True)
        body = ((f"{load:.6g}", f"{x:.5f}", f"{mean:.5f} +- {error:.5f}") for load, x, mean, error in rows)
        return [("alpha", "theory", "simulation"), *body]

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) + 2 for column in zip(*table, strict=True)]
        rows = ("".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in table)
        heading, *notes = (textwrap.fill(sentence, 79) for sentence in self._sentences())
        return "\n".join([heading, *rows, *notes])

    def _repr_html_(self) -> str:
        heading, *notes = map(html.escape, self._sentences())
        rows = (
            "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"
            for i, row in enumerate(self._table())
            for tag in ["td" if i else "th"]
        )
        return f"<p><b>{heading}</b></p><table>{''.join(rows)}</table><p>{' '.join(notes)}</p>"
