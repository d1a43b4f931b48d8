"""The rows of a table, gathered into a mean at each size for each setting of the arguments."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas
import sympy

from numerics.core import Estimate, stacked
from theory.core import Argument

from .cells import Cells
from .columns import ERROR, EXAMPLES, RUN, SAMPLES, SIZE, VALUE, quoted

MAX_MEANS = 10**4
_LARGEST = 1e100  # so that squares and their sums stay finite
_DIGITS = 12  # to which two arguments agree if they are the same, as 0.1 + 0.2 and 0.3 are
_ROUGH_LOAD = 0.02  # the relative error of an alpha that was written with few digits


@dataclass(frozen=True)
class Series:
    """The measurements at one setting of the arguments, which `row` is the first to have.

    `means` has an entry for each size in `n`, which is [inf] if none is known. So have the `counts` of samples, the
    `samples` themselves and the numbers of examples `p`, as far as the table gives them. If it names the runs, the
    samples are in their order.
    """

    arguments: Mapping[str, float]
    row: int
    n: np.ndarray
    means: Estimate
    counts: np.ndarray | None
    samples: Sequence[np.ndarray] | None
    p: np.ndarray | None

    def alpha(self, fixed: Mapping[str, sympy.Expr]) -> float:
        """NaN for a result that takes none."""
        return float(self.arguments.get("alpha", fixed.get("alpha", np.nan)))


def gathered(cells: Cells, arguments: Sequence[Argument], fixed: Mapping[str, sympy.Expr]) -> list[Series]:
    """In the order of the arguments. Those that are `fixed` must be the same in the table, if it has them too."""
    if not len(cells.rows):
        raise ValueError("it has a header, but no rows of data")
    table = _table(cells, arguments, fixed)
    varying = [argument.name for argument in arguments if argument.name in table and argument.name not in fixed]
    groups = table.groupby([*varying, SIZE])
    if groups.ngroups > MAX_MEANS:
        raise ValueError(f"its rows are at {groups.ngroups} different points and sizes, and the limit is {MAX_MEANS}")
    for argument in arguments:
        for i, x in table[argument.name].drop_duplicates().items() if argument.name in varying else ():
            try:
                argument.read(x)
            except ValueError as error:
                raise ValueError(f"row {cells.rows[i]}: {error}") from None
    runs = [pandas.Series(cells.columns[RUN]).factorize()[0]] if RUN in cells.columns else []
    order, ends = np.lexsort([*runs, groups.ngroup().to_numpy()]), np.cumsum(groups.size().to_numpy())
    members = np.split(order, ends[:-1])
    _require_errors(cells, members)
    return list(_series(cells, {role: table[role].to_numpy() for role in table}, varying, members))


def _table(cells: Cells, arguments: Sequence[Argument], fixed: Mapping[str, sympy.Expr]) -> pandas.DataFrame:
    names = [argument.name for argument in arguments]
    of_a_load = "alpha" in names and (SIZE in cells.columns or SIZE in fixed)
    needs_p = of_a_load and "alpha" not in {*cells.columns, *fixed}
    skipped = {RUN, *[SAMPLES] * (ERROR not in cells.columns), *[EXAMPLES] * (not needs_p)}
    found = {role: cells.numbers(role) for role in cells.columns if role not in skipped}
    cells.require_one_decimal_mark(list(found))
    for role, least in (SIZE, 1), (SAMPLES, 2):
        if role in found:
            whole = (found[role] % 1 == 0) & (found[role] >= least)
            cells.require(role, whole, f"is not a whole number of at least {least}")
    for role in found.keys() & {VALUE, ERROR, SIZE}:
        cells.require(role, np.abs(found[role]) <= _LARGEST, f"is beyond the limit of {_LARGEST:g}")
    if ERROR in found:
        cells.require(ERROR, found[ERROR] >= 0, "is negative, and so is no standard error")
    for role, value in fixed.items():
        if role in found:
            same = np.isclose(found[role], float(value), rtol=10.0**-_DIGITS, atol=0)
            cells.require(role, same, f"is not the {role.strip('<>')}={float(value):g} that was given")
    size = found.setdefault(SIZE, np.full(len(cells.rows), float(fixed.get(SIZE, np.inf))))
    if needs_p:
        found["alpha"] = found[EXAMPLES] / size
    elif of_a_load and EXAMPLES in cells.columns:
        with contextlib.suppress(ValueError):  # like one that is far from alpha n, it is then some other p
            p, nominal = cells.numbers(EXAMPLES), size * (float(fixed["alpha"]) if "alpha" in fixed else found["alpha"])
            found |= {EXAMPLES: p} if (np.abs(p - nominal) <= 1 + _ROUGH_LOAD * nominal).all() else {}
    for name in found.keys() & names:
        values, places = np.unique(found[name], return_inverse=True)
        if len(values) <= 10 * MAX_MEANS:  # more are refused anyway
            found[name] = np.array([x if x % 1 == 0 else float(f"{x:.{_DIGITS}g}") for x in values])[places]
    return pandas.DataFrame(found)


def _require_errors(cells: Cells, members: Sequence[np.ndarray]) -> None:
    """Each mean needs a standard error, from its own row or from the scatter of several."""
    for rows in (cells.rows[each[:2]] for each in members):
        if ERROR in cells.columns and len(rows) > 1:
            raise ValueError(
                f"rows {rows[0]} and {rows[1]} are at the same point and size, but the column "
                f"{quoted(cells.headers[ERROR])} says that each is a mean; merge them, or remove that column if they "
                "are single samples"
            )
        if ERROR not in cells.columns and len(rows) < 2:
            raise ValueError(
                f"row {rows[0]} is the only one at its point and size, so it has no error bar; give several samples "
                "there, or means with a column of standard errors (not deviations), named with --error or error="
            )


def _series(
    cells: Cells, table: Mapping[str, np.ndarray], varying: Sequence[str], members: Sequence[np.ndarray]
) -> Iterator[Series]:
    settings: dict[tuple[float, ...], list[np.ndarray]] = {}
    for rows in members:
        settings.setdefault(tuple(float(table[name][rows[0]]) for name in varying), []).append(rows)
    for setting, sizes in settings.items():
        firsts, samples = [rows[0] for rows in sizes], None
        if ERROR in table:
            counts = table[SAMPLES][firsts] if SAMPLES in table else None
            freedom = np.inf if counts is None else counts.min() - 1
            means = Estimate(table[VALUE][firsts], table[ERROR][firsts], None, freedom)
        else:
            samples, counts = [table[VALUE][rows] for rows in sizes], np.array(list(map(len, sizes)))
            means = stacked(list(map(Estimate.of, samples)))
        p = np.array([table[EXAMPLES][rows].mean() for rows in sizes]) if EXAMPLES in table else None
        arguments = dict(zip(varying, setting, strict=True))
        yield Series(arguments, int(cells.rows[min(firsts)]), table[SIZE][firsts], means, counts, samples, p)
