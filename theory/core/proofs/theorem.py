"""What is to be proved, and the attempts at it, each with more precision than the last."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

import sympy
from flint import arb

from ..arithmetic import Mpf
from ..arithmetic.precision import working_precision
from ..compiler.values import value_at
from ..errors import PrecisionError
from ..symbolic import Average, Root
from .analytic import Analytic
from .effort import Effort, Undecided
from .evaluation import Evaluation
from .formulas import Formulas
from .krawczyk import Balls, box_about, null_vector, only_root

Exact = Mapping[sympy.Symbol, sympy.Expr]
Start = Callable[[int], Mpf]  # an unknown to so many digits, which need not be right
_SPARE = (0, 64, 192)  # bits, at each attempt
_SPARE_IF_CHEAP = (*_SPARE, 600, 2000, 6000)
_MAX_BITS = 10**6  # of the numerator or the denominator of a bound


@dataclass(frozen=True)
class Theorem:
    """`formula`, at exact `values` and where the `equations` in the `unknowns` vanish, lies between two bounds.

    At the solution each of `conditions` must hold, or it gives its reason. With `singular`, the Jacobian of those
    formulas in their keys has a null vector there too; a key may be one of the `values`.
    """

    formula: sympy.Expr
    values: Exact = field(default_factory=dict)
    unknowns: Mapping[sympy.Symbol, Start] = field(default_factory=dict)
    equations: Sequence[sympy.Expr] = ()
    conditions: Sequence[tuple[sympy.Basic, str]] = ()
    singular: Exact = field(default_factory=dict)


@dataclass(frozen=True)
class Proof:
    """Exact bounds. No other solution comes within a relative 10^-isolation of the one near `solution`."""

    low: sympy.Rational
    high: sympy.Rational
    solution: Mapping[sympy.Symbol, str] = field(default_factory=dict)
    isolation: int = 0


def prove(theorem: Theorem, digits: int) -> Proof:
    """Bounds that differ by at most 10^-digits of either, or a PrecisionError that says why there are none."""
    parts = sympy.Tuple(theorem.formula, *theorem.equations)
    cheap = not parts.has(Average, sympy.Integral)
    attempts: list[_Attempt] = []

    def attempt(effort: Effort) -> arb | sympy.Rational:
        attempts.append(_Attempt(theorem, effort))
        return attempts[-1].value()

    found, last = narrowed(attempt, digits, cheap), attempts[-1]
    return Proof(found.low, found.high, last.solution, last.effort.isolation)


def narrowed(attempt: Callable[[Effort], arb | sympy.Rational], digits: int, cheap: bool = True) -> Proof:
    """The first ball that is narrow enough, rounded outward to two more digits than were asked for."""
    bits = max(math.ceil((digits + 2) * math.log2(10)), 50) + 10
    for spare in _SPARE_IF_CHEAP if cheap else _SPARE:
        try:
            found = attempt(Effort(bits + spare, spare))
        except Undecided as error:
            reason = str(error)
            continue
        if not isinstance(found, arb):
            return Proof(found, found)
        if found.is_exact():
            mantissa, exponent = _binary(found)
            return Proof(value := mantissa * sympy.Integer(2) ** exponent, value)
        if found.rel_accuracy_bits() > (digits + 1) * math.log2(10) + 2:
            return _rounded_outward(found, digits + 2)
        reason = "the value could not be told from zero" if found.contains(0) else "the bounds stay too far apart"
    raise PrecisionError(reason)


def enclosed(formula: sympy.Expr, values: Exact, effort: Effort) -> Callable[..., arb]:
    """The formula as a function of balls, one for each symbol without a value in the order of their names."""
    formulas, free = Formulas(), sorted(formula.free_symbols - set(values), key=str)
    ready = _Attempt(Theorem(formula, values), effort, formulas).analytic(values, {})(formula)
    return lambda *balls: Evaluation(formulas, dict(zip(free, balls, strict=True)), effort)([ready])[0]


def is_zero(formula: sympy.Expr, values: Exact, near: Mapping[sympy.Symbol, Mpf]) -> bool:
    """Whether a formula is seen to vanish identically about a point."""
    attempt = _Attempt(Theorem(formula, values), Effort(64))
    try:
        box = box_about({x: _ball(at) for x, at in near.items()}, attempt.effort)
        return bool(sympy.expand(attempt.analytic(values, box)(formula)) == 0)
    except PrecisionError:
        return False


class _Attempt:
    def __init__(self, theorem: Theorem, effort: Effort, formulas: Formulas | None = None) -> None:
        self._theorem, self.effort, self._formulas = theorem, effort, formulas or Formulas()
        self._roots: dict[Root, sympy.Expr] = {}
        self.solution: dict[sympy.Symbol, str] = {}

    def value(self) -> arb | sympy.Rational:
        theorem, values = self._theorem, self._theorem.values
        balls: Balls = {}
        if theorem.unknowns:
            start = {x: near(self.effort.digits) for x, near in theorem.unknowns.items()}
            balls, exactly = self._solved(theorem.equations, start, values, theorem.singular)
            values, balls = {**values, **exactly}, {} if exactly else balls
        read = self.analytic(values, balls, rough=False)
        for condition, otherwise in theorem.conditions:
            try:
                holds = read.holds(condition)
            except PrecisionError as error:
                raise type(error)(otherwise) from None
            if not holds:
                raise PrecisionError(otherwise)
        formula = read(theorem.formula)
        return formula if formula.is_Rational else Evaluation(self._formulas, balls, self.effort)([formula])[0]

    def analytic(self, values: Exact, box: Balls, rough: bool = False) -> Analytic:
        over_box = Evaluation(self._formulas, box, self.effort.rough if rough else self.effort)
        exact = Analytic({}, over_box, self._root)
        return Analytic({x: exact(value) for x, value in values.items() if value.is_finite}, over_box, self._root)

    def _root(self, root: Root) -> sympy.Expr:
        if root not in self._roots:
            (residual, x, low, high), theorem = root.args, self._theorem
            if not root.free_symbols <= set(theorem.values):
                raise PrecisionError("no bounds are known on a root that depends on other unknowns")
            values = {s: theorem.values[s] for s in root.free_symbols}
            start = value_at(root, values, self.effort.digits)
            balls, exactly = self._solved([residual], {x: start}, values, {})
            found = exactly[x] if exactly else self._formulas.constant(balls[x])
            read = self.analytic(values, {})
            for end, side in ((low, 1), (high, -1)):
                if not end.is_infinite and side * read.sign(found - read(end)) < 0:
                    raise PrecisionError(f"the root for {x} lies outside its range")
            self._roots[root] = found
        return self._roots[root]

    def _solved(
        self, equations: Sequence[sympy.Expr], start: Mapping[sympy.Symbol, Mpf], values: Exact, singular: Exact
    ) -> tuple[Balls, Exact]:
        """Balls about the only root near the start, and the root itself if it is rational."""
        formulas, effort = self._formulas, self.effort
        box = box_about({x: _ball(at) for x, at in start.items()}, effort)
        ready = list(map(self.analytic(values, box, rough=True), equations))
        held: Balls = {}
        if singular:
            fixed = {x: values[x] for x in singular if x in values}
            held = dict(zip(fixed, Evaluation(formulas, {}, effort)(list(fixed.values())), strict=True))
            read = self.analytic({x: at for x, at in values.items() if x not in held}, {**box, **held}, rough=True)
            slopes = [read(f) for f in singular.values()]
            Evaluation(formulas, {**box, **held}, effort.rough)(slopes)  # which shows that they are smooth
            rows = [[formulas.slope(f, x) for x in singular] for f in slopes]
            centre = Evaluation(formulas, {**_centre(box), **held}, effort)
            centre([entry for row in rows for entry in row])
            one, guess = null_vector([centre(row) for row in rows], effort)
            vector = [sympy.S.One if k == one else sympy.Dummy("v", real=True) for k in range(len(rows))]
            box |= box_about({v: at for v, at in zip(vector, guess, strict=True) if v != 1}, effort, least=1)
            ready += [sympy.Add(*map(sympy.Mul, row, vector)) for row in rows]
        over_box = Evaluation(formulas, {**box, **held}, effort.rough)
        balls = only_root(ready, box, over_box, Evaluation(formulas, {**_centre(box), **held}, effort))
        self.solution |= {x: "0" if balls[x].contains(0) else balls[x].mid().str(6, radius=False) for x in start}
        guesses = {x: _simple(ball) for x, ball in balls.items()}
        if None not in guesses.values() and all(f.xreplace({**values, **guesses}) == 0 for f in ready):
            return balls, guesses
        return balls, {}


def _centre(box: Balls) -> Balls:
    return {x: ball.mid() for x, ball in box.items()}


def _ball(x: Mpf) -> arb:
    if not x.context.isfinite(x):
        raise PrecisionError("the solver gave no solution to start from")
    sign, mantissa, exponent, bits = x._mpf_
    with working_precision(bits + 2):
        return arb((int(-mantissa if sign else mantissa), int(exponent))).mid()


def _binary(x: arb) -> tuple[int, int]:
    """The mantissa and the exponent of the midpoint."""
    mantissa, exponent = map(int, x.mid().man_exp())
    if abs(exponent) > _MAX_BITS:
        raise PrecisionError(f"the value is too {'small' if exponent < 0 else 'large'} to be bounded by fractions")
    return mantissa, exponent


def _rounded_outward(ball: arb, digits: int) -> Proof:
    mantissa, exponent = _binary(ball)
    place = math.floor(math.log10(abs(mantissa)) + exponent * math.log10(2)) - digits + 1
    with working_precision(4 * digits + 64):
        scaled = ball * arb(10) ** -place
        low, high = int(scaled.lower().floor().unique_fmpz()), int(scaled.upper().ceil().unique_fmpz())
    unit = sympy.Integer(10) ** place
    return Proof(low * unit, high * unit)


def _simple(ball: arb) -> sympy.Rational | None:
    """A short fraction in the ball, if there is one."""
    if not abs(middle := float(ball.mid())) < 1e9:
        return None
    guess = Fraction(middle).limit_denominator(10**4)
    with working_precision(2 * ball.bits() + 64):
        inside = ball.contains(arb(guess.numerator) / guess.denominator)
    return sympy.Rational(guess.numerator, guess.denominator) if inside else None
