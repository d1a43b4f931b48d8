"""The search of a user's rule for narrow features of any shape: in the margin, and along the trajectory."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping

import numpy as np
import sympy
from sympy import S

from ..core import Mark, PrecisionError, Scalar, alpha, compiled, digits_arithmetic, margin, shown, theta
from ..core.compiler import search
from ..core.compiler.landmarks import landmarks_suffice
from ..core.solvers.ode import Hazards
from ..core.symbolic import KINKS, SWITCHES, branches, searched
from . import features
from .variables import START_LENGTH, START_OVERLAP, STATE, length

_MAX_MARKS = 64
_DIGITS = 32  # of the search in the margin
_REACH = 40  # of the margin
_SOME_MARGINS = (S.Zero, sympy.Rational(31, 101))
_BARE = (*STATE, sympy.sin(theta), sympy.cos(theta), sympy.tan(theta), sympy.cot(theta))
_field = sympy.Dummy("field", real=True)
Values = Mapping[sympy.Symbol, sympy.Expr | float]


class Watch:
    """`formulas` are the modulation, and then the drift and the decay."""

    def __init__(self, *formulas: sympy.Expr) -> None:
        self._formulas = formulas
        self.feature_rate = features.feature_rate(*formulas)
        self.has_schedule = any(formula.has(alpha) for formula in formulas)

    def marks(self, values: Values) -> sympy.Expr:
        """A product of marks, at the features of the parts whose shape `features` does not know."""
        start, found = _start(values), set()
        for part, line in self._unknown:
            own = {s: start[s] for s in sorted((part.free_symbols | line.free_symbols) & start.keys(), key=str)}
            found.update(_marks(part, line, tuple(own.items())))
        return sympy.Mul(*found)

    @functools.cached_property
    def _unknown(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """Each such part, in terms of the linear function of the margin that leaves least of the state in it."""

        def moving(pair: tuple[sympy.Expr, sympy.Expr]) -> tuple[int, int]:
            return sum(map(pair[0].count, STATE)), sympy.count_ops(pair[1])

        parts = _unknown_parts(self._formulas[0])
        return [min(((_where(part, line, _field), line) for line in _lines(part)), key=moving) for part in parts]

    def hazards(self, values: Values, digits: int, until: float) -> Hazards:
        """For the solver of the differential equations, from its first time `until` on."""
        roots = (p.base for x in self._formulas for p in x.atoms(sympy.Pow) if not p.exp.is_integer)
        return Hazards(self._clear(values, digits, until), any(x.has(alpha) and x.subs(alpha, 0) == 0 for x in roots))

    def _clear(self, values: Values, digits: int, until: float) -> Callable[[np.ndarray, np.ndarray], bool] | None:
        """A test of a step, from its times and its values of atanh(R) and ln(length): whether nothing hides in it."""
        if not self._in_time:
            return None
        fixed, span = {s: (x, x) for s, x in _start(values).items()}, min(until, 1)
        early = search.hidden_on(self._in_time, fixed | {alpha: (0.37 * span, 0.37 * span)})
        floors = [min(size, 1) or 1 for _, size in early]

        def test(times: np.ndarray, states: np.ndarray) -> bool:
            y, z = np.clip(states[:2], -700, 700)
            path = {alpha: times, theta: 2 * np.arctan(np.exp(-y)), length: np.exp(z)}
            found = search.hidden_on(self._in_time, fixed | {s: (x.min(), x.max()) for s, x in path.items()})
            allowed = 10.0 ** -(digits + 1) * span / max(np.ptp(times), 1e-300)
            return all(lost <= allowed * max(size, floor) for (lost, size), floor in zip(found, floors, strict=True))

        return test

    @functools.cached_property
    def _in_time(self) -> list[sympy.Expr]:
        """Formulas in the state alone, which change quickly wherever the averages of the rule may."""
        found = {_without_bare_powers(x) for formula in self._formulas for x in _stand_ins(formula)}
        usable = (x for x in found if x.has(*STATE) and not x.has(S.NaN, S.ComplexInfinity, S.Infinity, sympy.I))
        return sorted((x for x in usable if not x.is_polynomial(*STATE) or _has_high_power(x)), key=str)

    def searched(
        self, averages: list[sympy.Expr], coordinates: Values, symbols: tuple[sympy.Symbol, ...], point: list[float]
    ) -> list[float] | None:
        """The averages at one state, from a search of the whole line; None if their landmarks are all that there is."""
        modulation, averages = self._formulas[0].xreplace(coordinates), [x.xreplace(coordinates) for x in averages]
        if landmarks_suffice(modulation, margin, dict(zip(symbols, point, strict=True))):
            return None
        arithmetic = digits_arithmetic(18)
        program = compiled(symbols, *(searched(x.replace(Mark, lambda *_: S.One)) for x in averages))
        try:
            return [float(np.asarray(x).item()) for x in program(arithmetic, *map(arithmetic.number, point))]
        except search.Unbounded as error:
            raise PrecisionError(f"an average of the modulation has no value: {error}") from None


def _start(values: Values) -> dict[sympy.Symbol, sympy.Expr | float]:
    """The parameters, and the state soon after the start."""
    state = {alpha: 0.37, theta: math.acos(float(values[START_OVERLAP])), length: float(values[START_LENGTH])}
    return {**values, **state}


def _unknown_parts(expr: sympy.Basic) -> Iterator[sympy.Expr]:
    if not expr.has(margin):
        return
    low_power = expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= 12
    if isinstance(expr, sympy.Function) or (expr.is_Pow and not low_power):
        known = isinstance(expr, (*features.STEPS, *KINKS, sympy.Piecewise, sympy.sin, sympy.cos))
        if not (known or ((expr.is_Pow or expr.func is sympy.log) and _is_one_step(expr.args[0]))):
            yield expr
            return
    for arg in expr.args:
        yield from _unknown_parts(arg)


def _is_one_step(u: sympy.Expr) -> bool:
    """Whether it is a positive function such as H, or one plus an exponential, whose powers keep its landmarks."""
    rest = u.as_independent(margin, as_Add=False)[1]
    rest = rest - 1 if rest.is_Add else rest
    return isinstance(rest, features.POSITIVE_STEPS)


def _lines(expr: sympy.Expr) -> list[sympy.Expr]:
    """The margin, and each linear function of it that stands in `expr`."""
    parts = sympy.ordered(expr.atoms(sympy.Add, sympy.Mul))
    return [margin, *(x for x in parts if x.has(margin) and x.is_polynomial(margin) and not x.diff(margin).has(margin))]


def _where(expr: sympy.Expr, line: sympy.Expr, value: sympy.Expr) -> sympy.Expr:
    """`expr` at the margin at which a line has this value."""
    at = (value - line.subs(margin, 0)) / line.diff(margin)
    return expr.xreplace({x: sympy.expand_mul(x.subs(margin, at)) for x in _lines(expr)})


@functools.lru_cache(maxsize=256)
def _marks(part: sympy.Expr, line: sympy.Expr, given: tuple[tuple[sympy.Symbol, Scalar], ...]) -> list[sympy.Expr]:
    slope, offset = (abs(float(x.subs(given))) for x in (line.diff(margin), line.subs(margin, 0)))
    moves = line.has(*STATE)
    reach = sympy.Rational(min(offset + _REACH * (max(slope, 1) if moves else slope or 1), 1e300))
    survey = search.Survey(part, _field, (-reach, reach), dict(given), _DIGITS)
    found = survey.landmarks(widest=max(slope, 4) / 2 if moves else slope / 2)
    if not survey.complete or len(found) > _MAX_MARKS:
        raise PrecisionError(f"{shown(part.subs(_field, line))} has too many features in the margin to follow")
    return [Mark(line - centre, width) for centre, width in found]


def _stand_ins(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    """The formula at margins that move with its features, and a pulse for each feature that sweeps past."""
    if not formula.has(margin):
        yield formula
        return
    for branch in branches(formula):
        # The feature rate minds the steps in the margin. Unlike numbers stand for them, lest they cancel.
        steps = (step for step in sympy.ordered(branch.atoms(*features.STEPS)) if step.has(margin))
        smooth = branch.xreplace({step: sympy.Rational(41, 97 + 6 * i) for i, step in enumerate(steps)})
        lines = [x for part in _unknown_parts(smooth) for x in _lines(part)[1:]] or [margin]
        yield from (_where(smooth, line, value) for line in lines for value in _SOME_MARGINS)
        yield from (1 / (1 + (line.subs(margin, 0) / line.diff(margin)) ** 2) for line in lines)
    yield from _margin_free_parts(formula)


def _margin_free_parts(expr: sympy.Basic) -> Iterator[sympy.Expr]:
    """Those inside steps and conditions, such as a threshold that leaps for a moment."""
    for part in expr.atoms(*features.STEPS, *SWITCHES):
        for arg in part.args if part.has(margin) else ():
            for branch in branches(arg):
                yield from (branch.subs(margin, value) for value in _SOME_MARGINS)


def _without_bare_powers(expr: sympy.Expr) -> sympy.Expr:
    """The solver works in logarithms, and follows a factor such as 1/length by itself."""
    factors = ((x, *x.as_base_exp()) for x in sympy.Mul.make_args(expr))
    kept = (x for x, base, exponent in factors if base not in _BARE or exponent.has(*STATE) or _has_high_power(x))
    return sympy.Mul(*kept)


def _has_high_power(expr: sympy.Expr) -> bool:
    return any(power.exp.is_number and abs(power.exp) > 12 for power in expr.atoms(sympy.Pow))
