"""A function of one variable, cut into smooth pieces at its kinks and jumps."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
import sympy
from sympy import S, oo, sqrt

from ...core.compiler.landmarks import values_on
from ...core.symbolic import Average, H, Mark, Mass, Sigmoid, gaps, margin, phi, switches_in
from ...core.symbolic.functions import overflow_safe
from ...core.symbolic.slab import Slab
from ...saddle.system import vanishes
from . import narrow, softmax
from .breakpoints import MAX_BREAKPOINTS, TOO_MANY, Piece, grid_of, is_simple, smooth_parts
from .stand_ins import Assumptions, Values, first_values, richest, typical

_MAX_SWITCHES = 4 * MAX_BREAKPOINTS  # as written, where several may share a breakpoint
s = sympy.Symbol("s", real=True)
_ROUNDING = 1e-14


@dataclass(frozen=True)
class Pieces:
    """Smooth pieces that cover the real line, from left to right.

    With unset symbols they were cut at the `stand_ins`, and are right where the `conditions` hold.
    """

    x: sympy.Symbol
    parts: tuple[Piece, ...]
    stand_ins: Values = field(default_factory=dict, compare=False)
    conditions: tuple[sympy.Basic, ...] = ()
    source: "Pieces | None" = field(default=None, compare=False)  # of which these are a map, and whose grid they share
    unit: float = 1.0  # the spread of the variable, beside which a feature is narrow
    like: "Pieces | None" = field(default=None, compare=False)  # whose narrow features these have

    @staticmethod
    def of(expr: sympy.Expr, x: sympy.Symbol, levels: sympy.Set = S.Reals, tails: bool = True) -> "Pieces":
        """Unset symbols are given an order in which no piece is lost and no constant one is outside `levels`.

        With `tails`, a sigmoidal function is written so that it keeps its digits near zero, as a chance must.
        A `Tuple` of chances is cut at the breakpoints of them all, and their sum too must be within `levels`.
        """
        switches = set(switches_in(expr, x))
        if sum(max(len(switch.args) - 1, 1) for switch in switches) > _MAX_SWITCHES:
            raise ValueError(TOO_MANY)
        free = sorted(sympy.Tuple(*switches).free_symbols - {x}, key=str)
        zeros = sum(sympy.degree(u, x) if u.is_polynomial(x) else 1 for u in {gaps(switch)[0] for switch in switches})
        marks = [float(number) for switch in sympy.ordered(switches) for number in sorted(switch.atoms(sympy.Rational))]

        def cut(values: Values) -> Pieces:
            assumed = Assumptions(values)
            return gathered(x, smooth_parts(Piece(-oo, oo, expr), x, assumed), assumed)

        def size(found: Pieces) -> int:
            each = ((*p.expr, sympy.Add(*p.expr)) if isinstance(expr, sympy.Tuple) else (p.expr,) for p in found.parts)
            return len(found) * all(level in levels for level in itertools.chain(*each) if level.is_Rational)

        found = richest(cut, size, zeros + 1, first_values(expr, x), free, marks)
        return dataclasses.replace(found.map(lambda e: _tamed(e, x) if tails else overflow_safe(e)), source=None)

    def __len__(self) -> int:
        return len(self.parts)

    def map(self, change: Callable[[sympy.Expr], sympy.Expr]) -> "Pieces":
        parts = tuple(Piece(p.low, p.high, change(p.expr)) for p in self.parts)
        return dataclasses.replace(self, parts=parts, source=self.source or self)

    def for_variance(self, variance: sympy.Expr) -> "Pieces":
        """The same function, to be averaged over a variable of up to this variance."""
        return self if variance.free_symbols else dataclasses.replace(self, unit=max(typical(variance), 1) ** 0.5)

    def searched(self) -> "Pieces":
        """The same function, whose narrow features also serve for its slopes and for the other functions of it."""
        return dataclasses.replace(self, like=self.like or self)

    def merged(self) -> "Pieces":
        """With equal neighbours joined."""
        runs = (list(run) for _, run in itertools.groupby(self.parts, key=lambda piece: piece.expr))
        parts = tuple(Piece(run[0].low, run[-1].high, run[0].expr) for run in runs)
        return dataclasses.replace(self, parts=parts, source=None)

    def where(self, value: sympy.Expr) -> sympy.Expr:
        """A formula that rests on these pieces. It has no value where they are not right."""
        return sympy.Piecewise((value, sympy.And(*self.conditions))) if self.conditions else value

    def complement(self) -> "Pieces":
        """One minus the function, with no subtraction left where a tail can be mirrored."""

        def mirrored(expr: sympy.Expr) -> sympy.Expr:
            flipped = expr.replace(lambda e: isinstance(e, H | Sigmoid), lambda e: 1 - e.func(-e.args[0]))
            return sympy.expand_mul(1 - flipped, deep=False) if flipped != expr else 1 - expr

        return self.map(mirrored)

    def indicator(self, value: sympy.Expr | int) -> "Pieces":
        """One on the pieces that have this constant value, and else zero."""
        return self.map(lambda e: S(int(e == value))).merged()

    def above(self, level: sympy.Expr) -> "Pieces":
        """One where the function exceeds `level`, and else zero."""

        def flags(values: Values) -> Pieces:
            assumed = Assumptions(values)
            assumed.conditions = dict.fromkeys(self.conditions)
            steps = self.map(lambda e: _step(e, level) if e.has(self.x) else S(int(assumed.sign(e - level) > 0)))
            parts = (part for piece in steps.parts for part in smooth_parts(piece, self.x, assumed))
            return gathered(self.x, parts, assumed)

        held = sympy.Tuple(*self.conditions).free_symbols
        return richest(flags, len, 2, self.stand_ins, [x for x in self.stand_ins if x not in held], [float(level)])

    def at(self, x: sympy.Expr) -> sympy.Expr:
        cases = [(p.expr.xreplace({self.x: x}), True if p.high is oo else x < p.high) for p in self.parts]
        return sympy.Piecewise(*cases)

    @property
    def steps(self) -> bool:
        """Whether every piece is a constant."""
        return not any(piece.expr.has(self.x) for piece in self.parts)

    @functools.cached_property
    def as_steps(self) -> "tuple[Pieces, sympy.Expr] | None":
        """A sum of Gaussian tails of one width, as steps in x plus a noise, with the variance of that noise."""
        level, rest = self.parts[0].expr.as_independent(self.x, as_Add=True)
        terms = [
            term.as_independent(self.x, as_Add=False) for term in sympy.Add.make_args(sympy.expand_mul(rest, False))
        ]
        if len(self) > 1 or not all(isinstance(tail, H) and not tail.args[0].diff(self.x, 2) for _, tail in terms):
            return None
        slopes = [tail.args[0].diff(self.x) for _, tail in terms]
        if len({slope**2 for slope in slopes}) > 1:
            return None
        steps = Pieces.of(level + sympy.Add(*(size * sympy.Heaviside(-tail.args[0]) for size, tail in terms)), self.x)
        return None if steps.conditions else (steps, slopes[0] ** -2)

    @property
    def without_cancelling(self) -> "Pieces":
        """With a difference of Gaussian tails as the mass between their edges, and of logistic ones as a product."""
        if not self.as_steps:
            return self.map(lambda e: _as_product(e, self.x))
        steps, noise = self.as_steps
        return self.searched().map(lambda _: steps.smoothed(0, self.x, s).xreplace({s: noise}))

    @functools.cached_property
    def jumps(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """Where the function jumps, and by how much."""
        pairs = itertools.pairwise(self.parts)
        sizes = [(a, b, self.side(b, a.high, "+") - self.side(a, a.high, "-")) for a, b in pairs]
        return [(a.high, size) for a, b, size in sizes if size != 0 and self._is_jump(size, a, b)]

    def _is_jump(self, size: sympy.Expr, left: Piece, right: Piece) -> bool:
        """However small, in a likelihood. A loss must be continuous, so its constants may be rounded."""
        if size.free_symbols or (rough := abs(typical(size))) > _ROUNDING:
            return True
        if self.x != margin:
            return rough <= _ROUNDING and not vanishes(size, max_extra=60)
        low, at, high = (typical(end, self.stand_ins) for end in (left.low, left.high, right.high))
        beside = ((left, max(low, at - 2)), (right, min(high, at + 2)))
        sizes = [abs(typical(p.expr, {**self.stand_ins, self.x: sympy.Rational((at + end) / 2)})) for p, end in beside]
        return rough > _ROUNDING * max(sizes)

    @property
    def features(self) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """The centre and width of each narrow feature that quadrature would not see in the formula."""
        if self.like is not None:
            return dataclasses.replace(self.like, unit=self.unit).features
        if len(self) == 1 and (found := softmax.crossovers(self.parts[0].expr, self.x)) is not None:
            return [(centre, width) for centre, width in found if typical(width) < self.unit / 4]
        closed = (p for p in self.parts if not (p.low.free_symbols or p.high.free_symbols))
        each = (narrow.features(p.expr, self.x, typical(p.low), typical(p.high), self.unit) for p in closed)
        return list(itertools.chain(*each))

    def side(self, piece: Piece, at: sympy.Expr, direction: str) -> sympy.Expr:
        value = piece.expr.subs(self.x, at)
        return sympy.limit(piece.expr, self.x, at, direction) if value.has(S.NaN, S.ComplexInfinity) else value

    def mirrors(self, other: "Pieces") -> bool:
        """Whether this function at -x is `other` at x."""
        return len(self.parts) == len(other.parts) and all(
            -a.high == b.low and sympy.expand(a.expr.subs(self.x, -self.x) - b.expr) == 0
            for a, b in zip(reversed(self.parts), other.parts, strict=True)
        )

    def samples(self) -> tuple[np.ndarray, np.ndarray]:
        """The function on a fine grid, from left to right."""
        grids = [_with_extremes(piece, self.x) for piece in (self.source or self).parts]
        values = [values_on(piece.expr, self.x, grid).value for piece, grid in zip(self.parts, grids, strict=True)]
        return np.concatenate(grids), np.concatenate(values)

    def smoothed(self, order: int, mean: sympy.Symbol, variance: sympy.Symbol) -> sympy.Expr:
        """The average over a Gaussian x, differentiated `order` times with respect to its mean.

        The derivative acts on the Gaussian kernel, so jumps count. It is then moved back by parts
        where that is possible, since the kernel's own derivative cancels as the variance vanishes.
        """
        width = sqrt(variance)
        closed = [p for p in self.parts if p.expr.is_polynomial(self.x)]
        flat = [_polynomial_average(p, self.x, mean, width) for p in closed]
        curved = self.map(lambda e: S.Zero if e.is_polynomial(self.x) else e).at(mean + width * s)
        rest = Average(curved, s)
        divided = any(x.exp.is_negative and x.base.has(s) for x in curved.atoms(sympy.Pow))  # as a softmax is
        hopeful = len(self.parts) == 1 and curved.has(H, sympy.exp) and not divided
        if hopeful and not (whole := _closed_form(rest)).has(Average):
            return whole.replace(H, lambda u: H(_standardised(u, mean))).diff(mean, order)
        marks = sympy.Mul(*(Mark(mean + width * s - centre, size) for centre, size in self.features))
        if order == 0:
            return sympy.Add(*flat, Average(curved * marks, s))
        slope = self.map(lambda e: e.diff(self.x))
        ends = ((p, *end) for p in slope.parts for end in ((p.low, "+"), (p.high, "-")))
        if any(end.is_finite is not False and slope.side(p, end, side).is_finite is False for p, end, side in ends):
            hermite = sympy.hermite_prob(order, s)
            return Average(hermite * self.at(mean + width * s) * marks, s) / width**order
        kernels = (size * phi((at - mean) / width) / width for at, size in self.jumps)
        return sympy.Add(*kernels).diff(mean, order - 1) + slope.smoothed(order - 1, mean, variance)

    def averaged(self, mean: sympy.Expr, variance: sympy.Expr) -> sympy.Expr:
        """The plain average, in a form that keeps its digits where a quadratic piece is narrow beside the Gaussian."""
        width, total, rest = sqrt(variance), S.Zero, list(self.parts)
        for k, piece in enumerate(self.parts[1:-1], 1):
            if piece.expr.is_polynomial(self.x) and piece.expr.diff(self.x, 3) == 0:
                middle, half = (sympy.expand_mul(piece.high + side * piece.low) / 2 for side in (1, -1))
                terms = (piece.expr.diff(self.x, j).subs(self.x, middle) / sympy.factorial(j) for j in range(3))
                total += sum(x * width**j * Slab(j, (middle - mean) / width, half / width) for j, x in enumerate(terms))
                rest[k] = Piece(piece.low, piece.high, S.Zero)
        return total + dataclasses.replace(self, parts=tuple(rest)).smoothed(0, mean, variance)


@functools.lru_cache(maxsize=256)
def _closed_form(mean: sympy.Expr) -> sympy.Expr:
    return mean.doit()


def _polynomial_average(piece: Piece, x: sympy.Symbol, mean: sympy.Expr, width: sympy.Expr) -> sympy.Expr:
    """By Taylor's formula about the mean, and the recurrence of truncated Gaussian moments."""
    ends = [(side, (end - mean) / width) for side, end in ((1, piece.low), (-1, piece.high)) if not end.is_infinite]
    limits = (end if end.is_infinite else (end - mean) / width for end in (piece.low, piece.high))
    moments = [S.Zero, Mass(*limits) if ends else S.One]
    total, derivative = S.Zero, piece.expr
    while derivative != 0:
        k = len(moments) - 1
        total += derivative.subs(x, mean) * width ** (k - 1) / sympy.factorial(k - 1) * moments[-1]
        moments.append((k - 1) * moments[-2] + sum(side * u ** (k - 1) * phi(u) for side, u in ends))
        derivative = derivative.diff(x)
    return total


def _standardised(u: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """A linear function as a distance over one square root, in which the variances add."""
    slope = u.diff(x)
    number, rest = slope.as_coeff_Mul()
    if slope.has(x) or not all(factor.is_Pow and abs(factor.exp) == S.Half for factor in sympy.Mul.make_args(rest)):
        return u  # its sign may depend on a parameter
    return sympy.sign(number) * (x + sympy.cancel(u.subs(x, 0) / slope)) / sqrt(sympy.expand(slope**-2))


def _excess(expr: sympy.Expr, level: sympy.Expr) -> sympy.Expr:
    """Something with the sign of `expr - level`; a tail passes one half where its argument vanishes."""
    if level == S.Half and isinstance(expr, H | Sigmoid):
        return -expr.args[0] if isinstance(expr, H) else expr.args[0]
    return expr - level


def _step(expr: sympy.Expr, level: sympy.Expr) -> sympy.Expr:
    return sympy.Piecewise((1, _excess(expr, level) > 0), (0, True))


def _tamed(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """Write sigmoidal functions by their tails, so that a probability near zero keeps its digits."""
    if isinstance(expr, sympy.Tuple):
        return sympy.Tuple(*(_as_product(_tamed(share, x), x) for share in expr))
    if not expr.has(x):
        return expr
    tails = expr.replace(sympy.erf, lambda u: 2 * H(-sqrt(2) * u) - 1).replace(sympy.erfc, lambda u: 2 * H(sqrt(2) * u))
    tails = overflow_safe(tails.replace(sympy.tanh, lambda u: 2 * Sigmoid(2 * u) - 1))
    return sympy.expand_mul(tails, deep=False) if tails != expr else expr


def _as_product(expr: sympy.Expr, x: sympy.Symbol) -> sympy.Expr:
    """One less a logistic step, or a difference of two of one slope, which would cancel where they are near one."""
    if expr.is_Add and expr.has(Sigmoid) and (shared := sympy.factor_terms(expr)).is_Mul:
        sums, others = sympy.sift(shared.args, lambda factor: factor.is_Add, binary=True)
        if any(factor.has(x) for factor in others):
            return sympy.Mul(*others, *(_as_product(factor, x) for factor in sums))
    level, rest = expr.as_independent(x, as_Add=True)
    terms = [term.as_independent(x, as_Add=False) for term in sympy.Add.make_args(rest)]
    if len(terms) > 2 or not all(isinstance(step, Sigmoid) for _, step in terms):
        return expr
    if len(terms) == 1:
        return level * Sigmoid(-terms[0][1].args[0]) if level + terms[0][0] == 0 else expr
    (size, a), (other, b) = ((size, step.args[0]) for size, step in terms)
    if not sympy.expand(a + b).has(x):
        level, other, b = level + other, -other, -b
    if size + other != 0 or (gap := sympy.expand(b - a)).has(x):
        return expr
    return level + size * (1 - sympy.exp(gap)) * Sigmoid(a) * Sigmoid(-b)


def gathered(x: sympy.Symbol, parts: Iterator[Piece], assumed: Assumptions) -> Pieces:
    """Consecutive parts, with the conditions under which they were cut."""
    found = Pieces(x, (), assumed.values)
    for part in parts:
        found = dataclasses.replace(found, parts=(*found.parts, part)).merged()
        if len(found) > MAX_BREAKPOINTS + 1:
            raise ValueError(TOO_MANY)
    return dataclasses.replace(found, conditions=tuple(c for c in assumed.conditions if c is not sympy.true))


def needs_search(likelihood: sympy.Expr, pieces: Pieces) -> bool:
    """Whether a search, which has a finite reach, tells where it switches or passes one half."""
    x = pieces.x
    conditions = (gaps(switch)[0].replace(sympy.Abs, lambda u: u) for switch in switches_in(likelihood, x))
    return not all(is_simple(u, x) for u in (*conditions, *(_excess(p.expr, S.Half) for p in pieces.parts)))


@functools.lru_cache(maxsize=64)
def _with_extremes(piece: Piece, x: sympy.Symbol) -> np.ndarray:
    """The grid of a piece, closing in on the extremes of a likelihood, or of the curvature of a loss."""
    grid = grid_of(piece, narrow.points(piece.expr, x, typical(piece.low), typical(piece.high)))
    watched, found = piece.expr.diff(x, 2) if x == margin else piece.expr, [grid]
    for pick in (np.argmin, np.argmax) if watched.has(x) and grid.size else ():
        near = grid
        for _ in range(3):
            i = int(pick(np.nan_to_num(values_on(watched, x, near).value)))
            near = np.linspace(near[max(i - 1, 0)], near[min(i + 1, len(near) - 1)], 41)
        found.append(near)
    return np.unique(np.concatenate(found))
