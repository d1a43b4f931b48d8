"""Any result against measurements that the user has made."""

import os
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from numerics import Run
from numerics.core import stacked
from theory.core import Argument, Result, ValidityWarning, internals, shown
from theory.core.results.calling import bind

from ..verifying.designs import quantity_of
from ..verifying.fit import Grade, Outcome
from ..verifying.verify import require_result
from .beside import beside, rounded_loads
from .cells import Cells
from .columns import ERROR, RUN, SIZE, VALUE, Wanted, printable, quoted
from .judging import judged
from .means import Series, gathered
from .sources import read
from .verdict import DataVerdict

if TYPE_CHECKING:
    from pandas import DataFrame

_SIZE = Argument(sympy.Symbol("n"), 1, 10**15, integer=True)
_APPROXIMATE = {"annealed": "the annealed approximation", "estimate": "an estimate", "one-step": "a one-step result"}


def compare(
    result: Result,
    data: "str | os.PathLike[str] | DataFrame | Run",
    /,
    *,
    column: str | None = None,
    error: str | None = None,
    names: Sequence[str] | None = None,
    **parameters: object,
) -> DataVerdict:
    """Judge whether your own measurements agree with `result`, and return a verdict like that of `verify`.

    `data` is a DataFrame, a `Run`, or the path of a table, which is only read. It has a column for the measured
    quantity, one for each argument that varies, such as `alpha`, and perhaps one for the size `n`. Rows are single
    samples, or means if there is a column of standard errors. Several sizes are extrapolated to infinite n.

    `column` and `error` name the columns of values and of standard errors, where their headers are not the usual
    ones. `names` gives all the headers, in order, for a table that has none. Other keywords set arguments of the
    result that are the same in every row. A table that cannot be read raises `ValueError`.
    """
    require_result("compare", result)
    arguments, fixed = internals(result).arguments, _fixed(result, parameters)
    required = [x.name for x in arguments if x.default is None and x.name not in fixed]
    headers = (None if x is None else str(x).strip() for x in (column, error))
    wanted = Wanted(result.arguments, required, quantity_of(result), internals(result).symbol.name, *headers)
    try:
        cells = read(data, wanted, _listed(names))
        series = gathered(cells, arguments, fixed)
        fixed.pop(SIZE, None)
        with warnings.catch_warnings(record=True, action="always", category=ValidityWarning) as raised:
            each = beside(result, series, fixed)
    except ValueError as refusal:
        source = f"{printable(os.fspath(data))}: " if isinstance(data, str | os.PathLike) else ""
        raise ValueError(f"{source}{refusal}") from None
    points, worst = judged(each, RUN in cells.headers)
    invalid = [str(x.message) for x in raised if issubclass(x.category, ValidityWarning)]
    worst, status = _by_status(result, worst, invalid)
    defaults = {x.name: x.default for x in arguments if x.default is not None and x.name not in series[0].arguments}
    remarks = [_reading(cells, wanted), *cells.remarks, *_sizes(result, series, fixed), *status]
    guessed = defaults.keys() - fixed.keys() or not np.isfinite(series[0].n[0])
    if cells.unread and guessed and worst.grade is not Grade.PASS:  # one of them may hold what was missed
        remarks.append(f"these columns are not read: {', '.join(map(quoted, cells.unread[:12]))}")
    return DataVerdict(
        result,
        worst.verdict,
        worst.reason,
        "your data",
        parameters=defaults | fixed,
        alpha=np.array([x.alpha(fixed) for x in series]) if "alpha" in result.arguments else None,
        expected=np.array([x.expected for x in each]),
        measured=stacked([x.point.measured for x in points]),
        resolution=max((x.caught / abs(x.point.expected) for x in points if x.point.expected), default=None),
        _at_zero=max((x.caught for x in points if not x.point.expected), default=None),
        _remarks=tuple(remarks),
        _series=series,
        _points=points,
        _label=None if wanted.usual(cells.headers[VALUE]) else printable(shown(cells.headers[VALUE])),
    )


def _fixed(result: Result, parameters: dict[str, Any]) -> dict[str, Any]:
    """The exact value of each argument that is given by keyword; n may be the size."""
    arguments = {"n": _SIZE} | {x.name: x for x in internals(result).arguments}
    others = {name: x for name, x in parameters.items() if name != "n"}
    bind(result.name, internals(result).arguments, (), dict.fromkeys(result.arguments) | others)
    for name, value in parameters.items():
        if np.ndim(value):
            raise ValueError(f"{name}: compare takes one value of each parameter; several belong in a column")
    return {SIZE if arguments[name] is _SIZE else name: arguments[name].read(x) for name, x in parameters.items()}


def _listed(names: Sequence[str] | None) -> list[str] | None:
    return None if names is None else list(map(str, names.split(",") if isinstance(names, str) else names))


def _by_status(result: Result, outcome: Outcome, warned: Sequence[str]) -> tuple[Outcome, list[str]]:
    """The outcome and a remark on it, given what the theory claims of itself."""
    if invalid := [*warned, *[f"{result.name} is a bound, which data need not equal"] * (result.status == "bound")]:
        remark = f"as a plain comparison of numbers, the verdict would be: {outcome.verdict}"
        return Outcome(Grade.FLAWED, invalid[0]), [remark]
    if outcome.grade is Grade.FAIL and result.status in _APPROXIMATE:
        return outcome, [f"the theory is {_APPROXIMATE[result.status]}, from which a right simulation may differ"]
    return outcome, []


def _reading(cells: Cells, wanted: Wanted) -> str:
    """How the rows were understood. Usual headers go unquoted, so that their spelling changes nothing."""
    value, count = cells.headers[VALUE], len(cells.rows)
    quantity = wanted.quantity if wanted.usual(value) else f"the column {quoted(value)}"
    if ERROR not in cells.headers:
        return f"the {count} rows are single samples of {quantity}"
    if count == 1:
        return f"the row is a mean of {quantity}, with its standard error"
    return f"the {count} rows are means of {quantity}, with standard errors"


def _sizes(result: Result, data: Sequence[Series], fixed: dict[str, Any]) -> list[str]:
    """What was done about finite size."""
    sizes, counts = sorted({size for series in data for size in series.n}), [len(series.n) for series in data]
    listed = ", ".join(f"{size:.0f}" for size in sizes) if len(sizes) < 9 else f"{sizes[0]:.0f} to {sizes[-1]:.0f}"
    if max(counts) == 1:
        if "n" in result.arguments:
            return []
        one = f"each point has only one size, n = {listed}" if np.isfinite(sizes[0]) else "no column gives the size n"
        return [f"{one}, so finite size is not accounted for"]
    found = [f"the sizes n = {listed} are fitted to a + b/n, and a is compared with the theory"]
    if alone := counts.count(1):
        found.append(f"finite size is not accounted for at the {alone} of {len(data)} points that have only one size")
    if 2 in counts:
        found.append("two sizes cannot test that law; three can")
    if data[0].p is None and any(np.isfinite(rounded_loads(series, fixed)).any() for series in data):
        found.append("where alpha n is not whole, the errors allow for its rounding; a column p would remove that")
    return found
