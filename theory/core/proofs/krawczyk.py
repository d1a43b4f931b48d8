"""Krawczyk's test, which shows that a box holds exactly one root, and where."""

from collections.abc import Mapping, Sequence

import sympy
from flint import arb, arb_mat

from ..arithmetic.precision import working_precision
from .balls import plus_or_minus
from .effort import Effort, Undecided
from .evaluation import Evaluation

Balls = Mapping[sympy.Symbol, arb]
_FAILED = "Krawczyk's test finds no simple root of the printed equations at the solution that was computed"


def box_about(start: Balls, effort: Effort, least: int = 0) -> dict[sympy.Symbol, arb]:
    """Twice as wide as the neighbourhood in which the root will be said to be alone. No size counts below `least`."""
    with working_precision(effort.precision):
        sizes = {x: max(at.abs_upper(), arb(least or at.is_zero())) for x, at in start.items()}
        box = {x: at + plus_or_minus(2 * sizes[x] / 10**effort.isolation) for x, at in start.items()}
    for x, ball in box.items():  # SymPy may have used what the symbol promises
        if (x.is_nonnegative and not ball > 0) or (x.is_nonpositive and not ball < 0):
            raise Undecided(f"{x} could not be told from the end of its range")
    return box


def only_root(equations: Sequence[sympy.Expr], box: Balls, over_box: Evaluation, at_centre: Evaluation) -> Balls:
    """Balls, inside the middle quarter of the box, that hold its only root. The centre is the box's midpoint.

    With Y any matrix and J the Jacobian over the box, every root is displaced from the centre by some
    d in -Y f + (1 - Y J) d. If that maps the box into its interior, there is exactly one.
    """
    size, slopes = len(box), [over_box.formulas.slope(f, x) for f in equations for x in box]
    # The equations themselves are evaluated over the box too, which shows that they are smooth in it.
    entries, residuals = over_box([*slopes, *equations])[: len(slopes)], at_centre(equations)
    with working_precision(at_centre.effort.precision):
        jacobian, radii = arb_mat(size, size, entries), [ball.rad() for ball in box.values()]
        inverse = jacobian.mid().solve(_identity(size), nonstop=True, algorithm="approx").mid()
        step, contraction = -(inverse * arb_mat(size, 1, residuals)), _identity(size) - inverse * jacobian
        shift = step + contraction * arb_mat(size, 1, [plus_or_minus(radius) for radius in radii])
        if not all(d.is_finite() and 4 * abs(d) < radius for d, radius in zip(shift.entries(), radii, strict=True)):
            raise Undecided(_FAILED)
        for _ in range(at_centre.effort.bits // 2):  # each round gains at least two bits
            last, shift = shift, step + contraction * shift
            if all(2 * new.rad() >= old.rad() for new, old in zip(shift.entries(), last.entries(), strict=True)):
                break
        return {x: ball.mid() + d for (x, ball), d in zip(box.items(), shift.entries(), strict=True)}


def null_vector(rows: Sequence[Sequence[arb]], effort: Effort) -> tuple[int, list[arb]]:
    """A guess at the direction in which a nearly singular matrix vanishes, and the entry of it that is one."""
    with working_precision(2 * effort.precision):
        size, matrix = len(rows), arb_mat([list(row) for row in rows]).mid()
        shifted = matrix + _identity(size) * arb(2) ** -effort.precision
        inverse = shifted.solve(_identity(size), nonstop=True, algorithm="approx").mid()
        if not all(x.is_finite() for x in inverse.entries()):
            raise Undecided(_FAILED)
        row, column = divmod(max(range(size * size), key=lambda k: abs(inverse.entries()[k]).mid()), size)
        return row, [(inverse[k, column] / inverse[row, column]).mid() for k in range(size)]


def _identity(size: int) -> arb_mat:
    return arb_mat(size, size, [int(i == j) for i in range(size) for j in range(size)])
