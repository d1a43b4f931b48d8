"""Ridge regression: with a quadratic loss the equations are linear in all but chi, and SymPy solves them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import sympy
from sympy import Add, S

from ...core import Derivation, Form, Label, R, Step, alpha, q, q_hat
from ...saddle.system import Stage
from ..notation import R_hat, chi, chi_hat, written_out
from ..terms.residuals import SCATTER
from .calculation import Formulas

GAIN = Label("gain", "k", positive=True)
_SOLVED = (
    r"Only $\chi$ has an equation that is not linear. A rise in $q$ comes back to it through $\hat q$ with a gain $k$, "
    "and so"
)


@dataclass(frozen=True)
class Solved:
    """The `errors` in closed form, the `steps` that state the solution, and the `stage` that computes their gain."""

    errors: dict[str, sympy.Expr] = field(default_factory=dict)
    steps: Sequence[Step] = ()
    stage: Stage = field(default_factory=dict)


def solve(d: Derivation, equations: Stage, formulas: Formulas) -> Solved:
    """By chi and the gain k; or by alpha alone, where the equation of chi is linear too."""

    def opened(expr: sympy.Expr) -> sympy.Expr:
        return written_out(d, expr).xreplace({SCATTER: d.definitions[SCATTER]})

    right = {x: opened(value) for x, value in equations.items()}
    ridge = sympy.cancel(1 / right[chi] - chi_hat)
    curvature = 1 / chi - ridge
    hats = {chi_hat: curvature, R_hat: sympy.cancel(right[R_hat] / right[chi_hat]) * curvature}
    feedback = sympy.factor(right[q].diff(q_hat).xreplace(hats) * right[q_hat].diff(q))
    noise = right[q_hat].xreplace({alpha: alpha * GAIN / feedback})
    overlap, length = sympy.factor(right[R].xreplace(hats)), sympy.cancel(right[q].xreplace(hats | {q_hat: noise}))
    known = {R: overlap, q: (length.xreplace({q: S.Zero}) / (1 - length.diff(q))).xreplace({R: overlap})}
    errors = {name: opened(formulas[name]).xreplace(known) for name in ("mse", "test_error", "train_loss")}
    balance = sympy.numer(sympy.cancel(curvature - right[chi_hat]))
    if sympy.degree(balance, chi) == 1:
        (root,) = sympy.solve(balance, chi)
        values = {chi: root, GAIN: sympy.cancel(feedback.xreplace({chi: root}))}
        rows = [Step("These are solved by", x, _by_powers(y.xreplace(values))) for x, y in ({chi: chi} | known).items()]
        return Solved({name: _by_powers(x.xreplace(values)) for name, x in errors.items()}, rows)
    d.definitions[GAIN] = feedback
    rows = [Step(_SOLVED, 1 / chi, ridge + sympy.factor(right[chi_hat])), Step(_SOLVED, GAIN, feedback)]
    rows.append(Step(_SOLVED, R, overlap))
    rows.append(Step(_SOLVED, q, _over_the_gap(known[q]), form=Form.SIMPLIFIED))
    return Solved({name: _over_the_gap(x) for name, x in errors.items()}, rows, {GAIN: feedback})


def _by_powers(expr: sympy.Expr) -> sympy.Expr:
    """As a polynomial in alpha, and a pole that vanishes with alpha if it stands beside one."""
    regular, poles = sympy.sift(Add.make_args(sympy.apart(expr, alpha)), lambda x: x.is_polynomial(alpha), binary=True)
    level = Add(*poles).xreplace({alpha: S.Zero}) if Add(*regular).has(alpha) else S.Zero
    return sympy.factor(Add(*regular, level)) + sympy.factor(Add(*poles) - level)


def _over_the_gap(expr: sympy.Expr) -> sympy.Expr:
    top, bottom = sympy.fraction(sympy.cancel(expr * (1 - GAIN)))
    return sympy.collect(top, GAIN, sympy.factor) / (sympy.factor(bottom) * (1 - GAIN))
