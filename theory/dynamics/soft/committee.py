"""A soft committee machine as a group of results."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import sympy
from sympy import oo, sqrt

from ...core import (
    Argument,
    ByName,
    Derivation,
    Exact,
    Group,
    Label,
    Method,
    Mpf,
    NoExpansion,
    NoSolution,
    Result,
    alpha,
    count,
    epsilon,
    exact,
    internals,
    rename,
    shown,
    value_at,
)
from ...core.results.calling import MAX_POINTS
from ..variables import Regular
from . import averages, linear, near_teacher, notation, starts, steps
from .either_start import FromEitherStart
from .methods import Curve, Formula, Rest
from .motion import Motion, motion
from .notation import START, eta
from .starts import Start
from .symmetry import Layout

MAX_UNITS, MAX_DIGITS, MAX_NOISE = 1000, 40, 10**6
SOURCE = "derived from the update rule"
_i, _k, _m = sympy.symbols("i k m", integer=True, positive=True)
_ALPHA = Regular(alpha, 0, 1e30, also=(oo,))
_ETA = Regular(eta, 1e-12, 1000, default=1)
_START = Argument(START, -sqrt(starts.LENGTH), sqrt(starts.LENGTH), "()", default=sympy.Rational(1, 1000))
_TAKEN = {"alpha", "eta", "start", "digits", "i", "k", "m"}


class Overlaps(NamedTuple):
    """Those of the students with the teacher's units, and with each other. The last two axes are those of a matrix."""

    R: np.ndarray
    Q: np.ndarray


class About(NamedTuple):
    """What a simulation needs to know of a result."""

    model: "SoftCommittee"
    quantity: str


class _Quantity(NamedTuple):
    symbol: sympy.Symbol
    meaning: str
    formula: Formula | None = None
    indices: Sequence[Argument] = ()


class _Absent(Method):
    def __init__(self, reason: str) -> None:
        self._reason = reason

    def digits(self, values: Exact, digits: int) -> Mpf:
        raise NoSolution(self._reason)


class SoftCommittee(Group):
    """K student units learn the sum of M orthonormal teacher's units, by gradient descent on one fresh example a step.

    `activation` is "erf", "relu" or "linear". `noise` is the variance of normal noise on the labels; its symbols become
    arguments. The students start with Q = 1/2 and R = `start` on the diagonals, or at `start=(R, Q)`.

    >>> from theory import online
    >>> round(online.SoftCommittee(2, 2).epsilon(100, eta=1.5), 9)
    0.012444067
    """

    def __init__(self, K: int, M: int, activation: str = "erf", noise: object = 0) -> None:
        self.K, self.M = count("K", K, 1, MAX_UNITS), count("M", M, 1, MAX_UNITS)
        if not (isinstance(activation, str) and activation in averages.ACTIVATIONS):
            raise ValueError(f"activation={shown(activation)}: it must be one of {', '.join(averages.ACTIVATIONS)}")
        self.activation, (self.noise, self._parameters) = activation, _read_noise(noise)
        doc = f"On-line gradient descent of {self.K} units on the labels of {self.M}, with {activation} activations."
        self._linear, self._usual = activation == "linear", starts.from_number(self.K, self.M, START)
        curves = {name: self._curve(name) for name in self._quantities()}
        members: dict[str, Any] = {**curves, **self._near_the_teacher(), "plateau": self._plateau()}
        recipe = SoftCommittee, (self.K, self.M, activation, noise)
        super().__init__(doc, recipe=recipe, unlisted=[x for x in members if not self._lists(x)], **members)
        options = [f", {activation!r}"] * (activation != "erf") + [f", noise={self.noise}"] * (self.noise != 0)
        rename(self, f"SoftCommittee({self.K}, {self.M}{''.join(options)})")

    @property
    def equations(self) -> ByName:
        """The differential equations from a start that is one number, as {"dR_11/dalpha": ...}."""
        return self.R.equations

    def overlaps(self, alpha: object, eta: object = 1, start: object = _START.default, **options: Any) -> Overlaps:
        """The matrices R and Q, which can be a `start` in turn. It takes `digits`, and the symbols of the noise."""
        layout = self._matrices(start).layout if starts.is_pair(start) else self._usual.layout
        return self._filled(layout, self, {"alpha": alpha, "eta": eta, "start": start, **options})

    def _lists(self, path: str) -> bool:
        return not ((path == "plateau" and self._no_plateau) or (path in _NEAR and self._unmatched))

    def _filled(self, layout: Layout, group: Group, arguments: dict[str, object]) -> Overlaps:
        """From one call for each variable."""
        values = [
            (group.R if v.teaches else group.Q)(i=layout.number(u), **{"km"[v.teaches]: layout.number(v)}, **arguments)
            for u, v in layout.variables
        ]
        table = np.moveaxis((np.ma.array if any(map(np.ma.is_masked, values)) else np.array)(values), 0, -1)
        if table[..., 0].size * self.K * max(self.K, self.M) > MAX_POINTS:
            raise ValueError(f"overlaps gives at most {MAX_POINTS} entries of a matrix; ask R or Q for single ones")
        return Overlaps(table[..., layout.places(True)], table[..., layout.places(False)])

    @property
    def _equations(self) -> averages.Equations:
        return averages.derived(self.activation)

    @property
    def _unmatched(self) -> bool:
        return self.K != self.M and not self._linear

    @property
    def _no_plateau(self) -> str:
        few = "a plateau needs at least two students and two units of the teacher" * (min(self.K, self.M) < 2)
        return "linear units have no plateau" if self._linear else few

    def _matrices(self, pair: object) -> Start:
        return starts.from_matrices(self.K, self.M, pair, self._equations)

    def _motion(self, values: Exact, start: Start | None = None) -> Motion:
        variance = _variance(self.noise.xreplace(dict(values)))
        return motion(
            self._equations, start or starts.from_number(self.K, self.M, values[START]), values[eta], variance
        )

    def _quantities(self) -> dict[str, _Quantity]:
        def entry(teaches: bool, index: sympy.Symbol) -> Formula:
            return lambda x, at: x.entry(x.unit(False, int(at.get(_i, 1))), x.unit(teaches, int(at.get(index, 1))))

        def cosine(layout: Layout, _: Exact) -> sympy.Expr:
            pairs = [(layout.unit(False, n), layout.unit(True, n)) for n in range(1, min(self.K, self.M) + 1)]
            return sympy.Add(*(layout.entry(u, v) / sqrt(layout.entry(u, u)) for u, v in pairs)) / len(pairs)

        i, k, m = (Regular(x, 1, n, integer=True, default=1) for x, n in ((_i, self.K), (_k, self.K), (_m, self.M)))
        R, Q = notation.overlap_symbol("R", "i", "m"), notation.overlap_symbol("Q", "i", "k")
        return {
            "epsilon": _Quantity(epsilon, "Half the mean squared error of the output"),
            "overlap": _Quantity(Label("overlap", r"\cos\theta"), _COSINE, cosine),
            "R": _Quantity(R, "Overlap of student i with unit m of the teacher", entry(True, _m), (i, m)),
            "Q": _Quantity(Q, "Overlap of students i and k", entry(False, _k), (i, k)),
        }

    def _result(
        self,
        path: str,
        derive: Callable[[Derivation], sympy.Expr],
        symbol: sympy.Symbol,
        arguments: Sequence[Argument],
        doc: str,
        method: Method | None = None,
        kind: Callable[..., Result] = Result,
    ) -> Result:
        def with_noise(d: Derivation) -> sympy.Expr:
            return steps.with_noise(d, derive(d), self.noise, [x.symbol for x in self._parameters], bool(arguments))

        def no_series(*_: object, **__: object) -> None:
            raise NoExpansion("its equations are solved numerically")

        solved = {"method": method, "max_digits": MAX_DIGITS, "series": no_series} if method else {}
        about, recipe = About(self, path), (_member, (self, path))
        return kind(
            with_noise, symbol, arguments, source=SOURCE, status="exact", doc=doc, about=about, recipe=recipe, **solved
        )

    def _curve(self, name: str, start: Start | None = None) -> Result:
        symbol, meaning, formula, indices = self._quantities()[name]
        arguments = [_ALPHA, _ETA, *[_START] * (start is None), *indices, *self._parameters]
        method: Method | None = Curve(functools.partial(self._motion, start=start), formula)

        def derive(d: Derivation) -> sympy.Expr:
            steps.network(d, self._equations, self.K, self.M, start or self._usual)
            if method is None:
                return linear.curve(d, self._equations, start or self._usual, self.noise != 0)
            return steps.along(d, self._equations, (start or self._usual).layout, symbol, formula)

        method = None if self._linear and formula is None else method
        kind = functools.partial(FromEitherStart, lambda pair: self._curve(name, self._matrices(pair)))
        return self._result(
            name, derive, symbol, arguments, f"{meaning}, after alpha n steps.", method, Result if start else kind
        )

    def _absent(self, path: str, symbol: sympy.Symbol, arguments: Sequence[Argument], reason: str) -> Result:
        def derive(d: Derivation) -> sympy.Expr:
            d.say(f"It has no value: {reason}.")
            return symbol

        return self._result(path, derive, symbol, arguments, f"It has no value: {reason}.", _Absent(reason))

    def _plateau(self) -> Group:
        start = starts.from_number(self.K, self.M, sympy.S.Zero)
        escape = _Quantity(steps.ESCAPE, "Rate at which the students leave the plateau; negative if they do not")

        def member(name: str, quantity: _Quantity) -> Result:
            (symbol, meaning, formula, indices), path = quantity, f"plateau.{name}"
            arguments = [_ETA, *indices, *self._parameters]
            if self._no_plateau:
                return self._absent(path, symbol, arguments, self._no_plateau)

            def derive(d: Derivation) -> sympy.Expr:
                steps.network(d, self._equations, self.K, self.M, None)
                return steps.on_plateau(d, self._equations, start.layout, symbol, formula)

            special = (lambda x: x.escape_rate(self.K, self.M)) if quantity is escape else None
            method = Rest(functools.partial(self._motion, start=start), formula, special)
            return self._result(
                path, derive, symbol, arguments, f"{meaning}{', on the plateau' * (not special)}.", method
            )

        members = {name: member(name, x) for name, x in (self._quantities() | {"escape_rate": escape}).items()}
        doc = "The state in which the motion from start=0 comes to rest, with every student alike."
        unlisted = [name for name in members if not self._lists(f"plateau.{name}")]
        group = Group(doc, recipe=(_member, (self, "plateau")), unlisted=unlisted, **members)

        def overlaps(eta: object = 1, **options: Any) -> Overlaps:
            """The matrices R and Q on the plateau."""
            return self._filled(start.layout, group, {"eta": eta, **options})

        vars(group)["overlaps"] = overlaps
        return group

    def _near_the_teacher(self) -> dict[str, Result]:
        def member(name: str) -> Result:
            symbol, doc, of_linear, of_others = _NEAR[name]
            arguments = [] if name in ("eta_max", "best_eta") else [_ETA, *self._parameters * name.endswith("floor")]
            if self._unmatched:
                reason = "it is defined for K = M, where each student can match one of the teacher's units"
                return self._absent(
                    name, symbol, arguments, reason + "; ask for epsilon at alpha=oo" * name.endswith("floor")
                )

            def derive(d: Derivation) -> sympy.Expr:
                if self._linear:
                    steps.network(d, self._equations, self.K, self.M, None)
                    return of_linear(d, self._equations, self._usual)
                if of_others:
                    return of_others(d, self._equations, self.K)
                steps.network(d, self._equations, self.K, self.M, None)
                return steps.at_the_floor(d, self._equations, self._usual.layout, symbol)

            return self._result(
                name, derive, symbol, arguments, doc, None if self._linear or of_others else _Floor(self)
            )

        return {name: member(name) for name in _NEAR}


class BuiltInSoftCommittee(SoftCommittee):
    """One of a subject. Its noise is an argument, and the catalogue has only the results that are `listed`."""

    def __init__(self, K: int, M: int, activation: str, *listed: str) -> None:
        self._listed = {*listed, *(path.partition(".")[0] for path in listed)}
        super().__init__(K, M, activation, Regular(notation.VARIANCE, 0, MAX_NOISE, default=sympy.S.Zero))

    def _lists(self, path: str) -> bool:
        return path in self._listed


class _Floor(Method):
    """The motion starts at the teacher, but for a far smaller part outside its span than noise will add."""

    def __init__(self, model: SoftCommittee) -> None:
        self._model = model

    def digits(self, values: Exact, digits: int) -> Mpf | sympy.Expr:
        model = self._model
        variance = _variance(model.noise.xreplace(dict(values)))
        if value_at(internals(model.eta_max).expr - eta, {eta: values[eta]}, 3) < 0:
            raise NoSolution("the teacher is not stable at this learning rate, which must be below eta_max")
        if variance == 0:
            return variance
        start = starts.from_number(model.K, model.M, sympy.S.One, 1 + min(values[eta] * variance, 1) / 100)
        return Rest(lambda _: motion(averages.derived(model.activation), start, values[eta], variance)).digits(
            values, digits
        )


_COSINE = "Mean cosine of the angle between a student and the teacher's unit of the same number"
_NEAR: dict[str, tuple[sympy.Symbol, str, Callable[..., sympy.Expr], Callable[..., sympy.Expr] | None]] = {
    "eta_max": (
        near_teacher.ETA_MAX,
        "The largest learning rate at which the teacher is stable without noise.",
        linear.eta_max,
        near_teacher.eta_max,
    ),
    "best_eta": (
        near_teacher.BEST_ETA,
        "The learning rate with the largest final rate.",
        linear.best_eta,
        near_teacher.best_eta,
    ),
    "final_rate": (
        near_teacher.FINAL_RATE,
        "The rate of the error's last, exponential decay without noise, from a start with no symmetry.",
        linear.final_rate,
        near_teacher.final_rate,
    ),
    "noise_floor": (
        near_teacher.FLOOR,
        "The error at which noise holds students that have found the teacher. It is exact at any noise.",
        linear.floor,
        None,
    ),
    "first_order_floor": (
        near_teacher.FLOOR,
        "The noise floor to first order in the variance of the noise.",
        linear.floor,
        near_teacher.first_order_floor,
    ),
}


def _member(model: SoftCommittee, path: str) -> object:
    return functools.reduce(getattr, path.split("."), model)


def _variance(value: object) -> sympy.Expr:
    return Argument(sympy.Symbol("noise"), 0, MAX_NOISE).read(value)


def _read_noise(noise: object) -> tuple[sympy.Expr, list[Argument]]:
    if isinstance(noise, Argument):  # a built-in model's, with its default
        return noise.symbol, [noise]
    if not (isinstance(noise, sympy.Expr) and noise.free_symbols):
        return _variance(noise), []
    symbols = sorted(noise.free_symbols, key=str)
    if taken := [x.name for x in symbols if x.name in _TAKEN or [y.name for y in symbols].count(x.name) > 1]:
        raise ValueError(
            f"noise={shown(noise)}: the name {taken[0]} has another use here; give the symbol a different one"
        )
    if noise.is_negative:
        raise ValueError(f"noise={shown(noise)}: it is a variance, and must not be negative")
    ranges = [(0, MAX_NOISE) if x == noise else (0, oo, "[)") if x.is_nonnegative else (-oo, oo, "()") for x in symbols]
    return noise.xreplace({x: exact(x) for x in noise.atoms(sympy.Float)}), [
        Regular(x, *y) for x, y in zip(symbols, ranges, strict=True)
    ]
