"""The verdict of `verify`: as words, as a table and as a plot."""

import html
import itertools
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from numerics import Estimate, Run
from theory.core import PrecisionError, Result, internals

from ..judging import Indirect, Verdict, beyond_validity, cells
from ..judging.evidence import Judged
from .designs import error_of, group_of, quantity_of, siblings

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_AS_PRINTED: dict[str, Any] = {"family": "monospace", "size": 7, "multialignment": "left", "parse_math": False}
_WIDE = 30  # the ratio of loads from which their axis is logarithmic


@dataclass(frozen=True, eq=False)
class Verification(Judged):
    """`verdict` is "pass", "fail" or "inconclusive", which is not a pass and has a `reason`.

    `expected` is the theory at each `alpha`, and `measured` the `run` extrapolated to infinite n. `resolution` is
    the smallest relative error in the formula that would reliably have been caught at each of them.
    """

    result: Result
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
    _at_zero: float | None = None  # the absolute error that would have been caught where the theory is zero
    _remarks: tuple[str, ...] = ()
    _by: Indirect | None = None

    def __bool__(self) -> bool:
        return self.passed

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The theory as a line, and the simulation with bars of one standard error; returns the Axes."""
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots()[1]
        ax.set_title(self.verdict, loc="right")
        if self.run is None:
            ax.text(0.5, 0.5, repr(self), ha="center", va="center", transform=ax.transAxes, **_AS_PRINTED)
            ax.set_axis_off()
            return ax
        on_curve = "alpha" in self.result.arguments
        curve = self.result if on_curve else getattr(siblings(self.result), error_of(self.result))
        onset = not on_curve and self.measured is not None and np.isnan(self.run.overlap.mean).all()  # only a gain
        draw_theory(curve, "alpha", 2 * self.alpha if onset else self.run.alpha, self.parameters, ax, label="theory")
        if not on_curve and (self.measured is None or onset):
            ax.axvline(self.result(**self.parameters), linestyle="--", label=group_of(self.result))
        name = quantity_of(curve)
        if not onset and (measured := getattr(self.run, name, None)):
            largest = measured[int(np.argmax(self.run.n))]
            label = f"$n = {self.run.n.max()}$"
            ax.errorbar(self.run.alpha, largest.mean, largest.error, fmt="s", color="0.6", markersize=3, label=label)
        if self.measured is not None:
            look: dict[str, Any] = {"fmt": "o", "color": "black", "markerfacecolor": "white", "markersize": 4}
            look["label"] = r"simulation, $n \to \infty$"
            if quantity_of(self.result) == "alpha":
                height = curve(alpha=self.alpha, **self.parameters) if onset else largest.mean
                ax.errorbar(self.measured.mean, height, xerr=self.measured.error, **look)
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
        found += [f"{remark[0].upper()}{remark[1:]}." for remark in self._remarks]
        indirect = dict.fromkeys(filter(None, [*(x.by for x in self.claims), self._by]))
        found += [f"The evidence is from {by.name}, {by.caveat}." for by in indirect]
        if self.passed and self.resolution:
            found.append(f"It would have caught an error of {max(self.resolution, 0.001):.1%}.")
        if self.passed and self._at_zero:
            found.append(f"Where the theory is zero, it would have caught {max(self._at_zero, 1e-4):.2g}.")
        if self.passed and self.claims and not self.resolution:
            found.append("These claims test that the bound holds. They would not notice if it were looser.")
        return found

    def _table(self) -> list[tuple[str, ...]]:
        if self.claims:
            return [("claim", "theory", "simulation", ""), *((x.name, *cells(x)[:2], x.verdict) for x in self.claims)]
        if self.measured is None:
            return []
        rows = zip(self.alpha, self.expected, self.measured.mean, self.measured.error, strict=True)
        return [("alpha", "theory", "simulation"), *((f"{load:.6g}", *in_a_table(*rest)) for load, *rest in rows)]

    def __repr__(self) -> str:
        table = self._table()
        widths = [max(map(len, column)) + 2 for column in zip(*table, strict=True)]
        rows = ("".join(cell.rjust(width) for cell, width in zip(row, widths, strict=True)) for row in table)
        heading, *notes = (textwrap.fill(sentence, 79) for sentence in self._sentences())
        return "\n".join([heading, *rows, *notes])

    def _repr_html_(self) -> str:
        heading, *notes = map(html.escape, self._sentences())
        table = (([*map(html.escape, row)], "td" if i else "th") for i, row in enumerate(self._table()))
        rows = ("<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in row) + "</tr>" for row, tag in table)
        return f"<p><b>{heading}</b></p><table>{''.join(rows)}</table><p>{' '.join(notes)}</p>"


class AlongItself(Verification):
    """For a result that is drawn by itself, with no curve of an ensemble beside it."""

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """The theory as a line, and the simulation with bars of one standard error; returns the Axes."""
        if self.expected is None:
            return Verification.plot(replace(self, run=None), ax)
        if ax is None:
            import matplotlib.pyplot as plt

            ax = plt.subplots()[1]
        if "alpha" in self.result.arguments:
            self.result.plot(0, 1.15 * self.alpha.max() or 1, ax, label="theory", **self.parameters)
        else:
            ax.axhline(self.expected[0], label="theory")
        look: dict[str, Any] = {"fmt": "o", "color": "black", "markerfacecolor": "white", "markersize": 4}
        self._draw_simulation(ax, look)
        ax.set_title(self.verdict, loc="right")
        ax.legend()
        return ax

    def _draw_simulation(self, ax: "Axes", look: dict[str, Any]) -> None:
        assert self.measured
        ax.errorbar(self.alpha, self.measured.mean, self.measured.error, label=r"simulation, $n \to \infty$", **look)


def in_a_table(expected: float, mean: float, error: float) -> tuple[str, str]:
    """The cells of a theoretical value and of its measurement."""
    form = ".2e" if 0 < abs(expected) < 1e-3 else "z.5f"
    return f"{expected:{form}}", f"{mean:{form}} +- {error:{form}}"


def draw_theory(curve: Result, along: str, x: np.ndarray, fixed: Mapping[str, Any], ax: "Axes", **style: Any) -> None:
    """The curve over the values `x` of one argument, and a little beyond them as far as that argument allows."""
    (argument,) = (each for each in internals(curve).arguments if each.name == along)
    wide = x.max() > _WIDE * x.min() > 0
    if wide:  # decade by decade, since a curve is drawn on evenly spaced points
        ends = np.geomspace(x.min() / 1.5, x.max() * 1.5, int(np.ptp(np.log10(x))) + 2)
        ax.set_xscale("log")
    else:
        ends = 1.15 * np.array([min(x.min(), 0), max(x.max(), 0) if x.any() else 1])
    ends = np.unique(ends.clip(float(argument.low), float(argument.high)))
    style = {"color": "C0", "linestyle": "-"} | style if wide else style
    with beyond_validity():  # the verdict has judged the points that count
        try:
            for i, (low, high) in enumerate(itertools.pairwise(ends)):
                curve.plot(low, high, ax, **style | ({"label": None} if i else {}), **fixed)
        except PrecisionError:  # somewhere away from the points that were judged
            style |= {"linestyle": "", "marker": "_", "markersize": 14}
            ax.plot(x, curve(**{along: x, **fixed}), **style)


def seconded(first: Verification, second: Verification, method: str) -> Verification:
    """The verdict of message passing, which did not fail, with that of a `method` which takes nothing for granted."""
    if second.verdict == "fail" or (second.passed and not first.passed):
        own = "agrees with the theory" if first.passed else f"is inconclusive: {first.reason}"
        return _remarked(second, f"{first.method or 'message passing'} {own}")
    if not second.passed:
        return _remarked(first, f"a second test, by {method}, is inconclusive: {second.reason}")
    assert second.measured and second.run
    pairs = zip(second.measured.mean, second.measured.error, strict=True)
    found = ", ".join(f"{mean:.4g} +- {error:.2g}" for mean, error in pairs)
    return _remarked(first, f"a second test, by {method} up to n = {second.run.n.max()}, agrees: {found}")


def _remarked(verdict: Verification, remark: str) -> Verification:
    return replace(verdict, _remarks=(*verdict._remarks, remark))  # noqa: SLF001 - its own module
