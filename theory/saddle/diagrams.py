"""Pictures of a saddle point: every branch against the control, and every event against a parameter."""

import contextlib
import itertools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np
import sympy

from ..core import FLOATS, Argument, Exact, NoSolution, PrecisionError, ValidityWarning, exact, latex
from ..core.results.calling import bind
from .branches import Branch
from .events import Event, located
from .methods import AtControl, Problem, with_values
from .states import BranchInDoubles
from .system import Quantity

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = {"transition": "o", "spinodal": "s", "birth": "^", "onset": "D"}
_DASHES = {"transition": "-", "spinodal": "--", "birth": ":", "onset": "-."}
_SETTINGS = 17  # of the parameter in a phase diagram
_HALVINGS = 3  # towards the place where a line of it ends


def setting(name: str, arguments: Sequence[Argument], options: Mapping[str, object]) -> Exact:
    """The parameters of a plot with branches, which runs along the first argument."""
    control, *parameters = arguments
    given = {key: x for key, x in options.items() if key in [argument.name for argument in arguments]}
    if control.name in given or any(np.ndim(x) for x in given.values()):  # type: ignore[arg-type]
        raise ValueError(f"branches are drawn against {control.name}, with one value for each other parameter")
    return {a.symbol: a.read(x) for a, x in zip(parameters, bind(name, parameters, (), given), strict=True)}


@np.errstate(all="ignore")
def add_branches(ax: "Axes", method: AtControl, values: Exact) -> None:
    """Add to the last line of a plot the other solutions, over the same range, and mark the events."""
    line, phases = ax.lines[-1], method.problem.at(values)
    quantity, axis = with_values(method.quantity, values, method.problem.control), phases.control
    x = np.asarray(line.get_xdata())
    with phases.lock:
        for stable, label, dashes in ((True, "metastable", "--"), (False, "unstable", ":")):
            parts = [
                _sampled(b, quantity, x)
                for b in phases.starts.branches
                if b.stable == stable and b.system.is_solution(stable)
            ]
            if any(part.size for part in parts):
                points = np.hstack([np.column_stack([part, [np.nan, np.nan]]) for part in parts])
                ax.plot(*points, dashes, color=line.get_color(), linewidth=1, zorder=1, label=label)
        for kind, marker in _MARKERS.items():
            if phases.starts.sense or kind in ("spinodal", "onset"):
                with contextlib.suppress(NoSolution):
                    point = located(phases.starts, Event(kind))
                    if x.min() <= (at := axis.value(FLOATS, point.point[0])) <= x.max():
                        ax.plot(at, point.rough(quantity), marker, color=line.get_color(), fillstyle="none", label=kind)
    ax.legend()


def _sampled(branch: Branch, quantity: Quantity, x: np.ndarray) -> np.ndarray:
    """Two rows, for the control and the quantity. The points crowd towards the ends, where a fold is steep."""
    low, high = branch.system.control.value(FLOATS, np.array([branch.low, branch.high]))
    low, high = np.fmax(low, x.min()), np.fmin(high, x.max())
    values = low + (high - low) * np.sin(np.linspace(0.002, np.pi / 2 - 0.002, 120)) ** 2
    with contextlib.suppress(NoSolution):
        if low < high:
            found = BranchInDoubles(branch, values).rough(quantity)
            return np.array([values, found])[:, np.isfinite(found)]
    return np.empty((2, 0))


def phase_diagram(
    name: str, problem: Problem, kinds: Sequence[str], given: Mapping[str, object], ax: "Axes | None"
) -> "Axes":
    """The parameter runs along the horizontal axis, and the control up the vertical one."""
    found = dict(zip(problem.parameters, bind(f"{name}.phase_diagram", problem.parameters, (), given), strict=True))
    pairs = {a: x for a, x in found.items() if isinstance(x, tuple | list)}
    if [len(x) for x in pairs.values()] != [2]:
        have = ", ".join(a.name for a in found)
        hint = f"give one of {have} as a pair (low, high)" if have else "it has none"
        raise ValueError(f"a phase diagram of {name} needs a parameter to vary: {hint}")
    ((varied, pair),) = pairs.items()
    low, high = (exact(end, varied.name) for end in pair)
    if not (low.is_finite and high.is_finite and low < high):
        raise ValueError(f"{varied.name}=({low}, {high}): a phase diagram needs finite low < high")
    fixed = {a.symbol: a.read(x) for a, x in found.items() if a is not varied}
    for end in (low, high):
        varied.read(end)
    refused: set[str] = set()

    def control(kind: str, x: sympy.Expr) -> float:
        try:
            phases = problem.at({**fixed, varied.symbol: x})
            with phases.lock:
                return float(phases.control.value(FLOATS, located(phases.starts, Event(kind)).point[0]))
        except (NoSolution, PrecisionError) as error:
            if isinstance(error, PrecisionError) and ((x - low) / (high - low) * (_SETTINGS - 1)).is_Integer:
                refused.add(f"{float(x):.4g}")
            return np.nan

    lines = {kind: _line(lambda x, kind=kind: control(kind, x), low, high) for kind in kinds}  # type: ignore[misc]
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots()[1]
    for kind, (x, y) in lines.items():
        if np.isfinite(y).any():
            ax.plot(x, y, _DASHES[kind], marker="." if np.isfinite(y).sum() < 3 else "", label=kind)
    ax.set(
        xlabel=latex.label(varied.symbol), ylabel=latex.label(problem.control.symbol), xlim=(float(low), float(high))
    )
    if ax.get_legend_handles_labels()[0]:
        ax.legend()
    if refused:
        at = ", ".join(sorted(refused, key=float))
        warnings.warn(
            f"{name}: some events could not be located at {varied.name} = {at}", ValidityWarning, stacklevel=3
        )
    return ax


def _line(control: Callable[[sympy.Expr], float], low: sympy.Expr, high: sympy.Expr) -> tuple[np.ndarray, np.ndarray]:
    """An event at even steps, and at finer ones towards each place where it ceases to happen."""
    found = {x: control(x) for x in (low + (high - low) * sympy.Rational(k, _SETTINGS - 1) for k in range(_SETTINGS))}
    for _ in range(_HALVINGS):
        pairs = itertools.pairwise(sorted(found))
        found |= {(a + b) / 2: control((a + b) / 2) for a, b in pairs if np.isnan(found[a]) != np.isnan(found[b])}
    return np.array(sorted(found), dtype=float), np.array([found[x] for x in sorted(found)])
