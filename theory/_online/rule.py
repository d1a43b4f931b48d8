"""An on-line rule as a group of results."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy
from sympy import cos, oo, pi, sin
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from ..core import symbols
from ..core.arguments import Argument, exact, shown
from ..core.average import Average
from ..core.derivation import Derivation
from ..core.methods import Exact
from ..core.power_series import NoExpansion
from ..core.result import Group, Result, expansion
from ..core.symbols import ByName, R, alpha, margin, match_names, theta
from . import asymptotics, equations
from .equations import Flow, length
from .trajectory import START_LENGTH, START_OVERLAP, Trajectory

MAX_DIGITS = 60
_ALPHA = Argument(alpha, 0, 1e30, also=(oo,))
_OVERLAP = Argument(START_OVERLAP, -1, 1, "()", default=0)
_LENGTH = Argument(START_LENGTH, 1e-30, 1e30, default=1)
_VARIABLES = (margin, length, R, theta, alpha)
_RESERVED = {"digits", "F", "V", "B", "C", START_OVERLAP.name, START_LENGTH.name}
_SWITCHES = (Relational, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min)


class _Regular(Argument):
    """An argument whose included ends are ordinary points of the equations, so that doubles serve there too."""

    def interior(self, values: np.ndarray) -> np.ndarray:
        ends = [float(end) for end, bracket in zip((self.low, self.high), self.ends, strict=True) if bracket in "[]"]
        return super().interior(values) | np.isin(values, ends)


class Dynamics(Group):
    """The results of one update rule. `modulation(d)` gives its F, and may record how."""

    def __init__(
        self,
        doc: str,
        modulation: Callable[[Derivation], Any],
        *,
        source: str,
        parameters: Sequence[Argument] = (),
        start: Argument = _OVERLAP,
        queries: bool = False,
        drift: sympy.Expr = sympy.S.Zero,
        decay: sympy.Expr = sympy.S.Zero,
        max_digits: int = MAX_DIGITS,
    ) -> None:
        self._parameters, self._source = tuple(parameters), source

        @functools.cache
        def derived() -> tuple[Derivation, Flow]:
            d = Derivation()
            return d, equations.derive(d, sympy.S(modulation(d)), queries, drift, decay)

        def member(symbol: sympy.Symbol, observable: sympy.Expr, meaning: str) -> Result:
            def derive(d: Derivation) -> sympy.Expr:
                d.use(derived()[0])
                text = r"Integrate from the overlap $R_0$ and the length $\ell_0$ at $\alpha = 0$."
                return d.step(text, symbol, observable)

            method = Trajectory(lambda: derived()[1], observable, self._final_angle)
            arguments = [_Regular(**vars(x)) for x in (_ALPHA, *parameters, start, _LENGTH)]
            details = {"source": source, "status": "exact", "max_digits": max_digits, "doc": f"{meaning}. {doc}"}
            found = Result(derive, symbol, arguments, method=method, **details)  # type: ignore[arg-type]
            expansion(found)(functools.partial(self._series, observable))
            return found

        self._derived = derived
        super().__init__(
            doc,
            epsilon=member(symbols.epsilon, theta / pi, "Generalization error"),
            overlap=member(R, cos(theta), "Overlap with the teacher"),
            length=member(length, length, "Length of the student, over sqrt(n)"),
        )

    @property
    def equations(self) -> ByName:
        """The differential equations, as {"dtheta/dalpha": ..., "dlength/dalpha": ...}."""
        return ByName(self._derived()[0].equations)

    def _with_law(self, claim: str, doc: str, *ranges: Argument) -> "Dynamics":
        """Add `constant`, the factor of the power law at large alpha, which holds within `ranges`."""

        def derive(d: Derivation) -> sympy.Expr:
            earlier, flow = self._derived()
            d.use(earlier)
            d.equations.clear()
            return asymptotics.power_law(d, flow, claim).subs(alpha, 1)

        self.constant = Result(derive, sympy.Symbol("c"), ranges, source=self._source, status="exact", doc=doc)
        return self

    def _law(self, given: Exact) -> sympy.Expr | None:
        """The leading term of epsilon at large alpha, if it is known for these parameters."""
        if "constant" not in vars(self):
            return None
        for argument in self.constant._arguments:
            if (value := given[argument.symbol]).is_number and not argument.low < value < argument.high:
                return None
        return self.constant.derivation[-1].rhs.xreplace({p.symbol: given[p.symbol] for p in self._parameters})

    def _final_angle(self, given: Exact) -> sympy.Expr | None:
        return None if (law := self._law(given)) is None else pi * law.subs(alpha, oo)

    def _series(self, observable: sympy.Expr, at: sympy.Expr, terms: int, /, **values: sympy.Expr) -> sympy.Expr:
        """The leading term at infinity; Taylor's series at the start, by differentiating along the flow."""
        if not values["alpha"].is_Symbol:
            raise NoExpansion("only series in alpha are known")
        given = {p.symbol: values[p.name] for p in self._parameters}
        if at == oo and observable == theta / pi and (law := self._law(given)) is not None:
            return law
        rates = list(self.equations.values())
        if at != 0 or any(rate.has(Average) for rate in rates):
            raise NoExpansion(
                "closed-form rules have a series at 0, and built-in errors that vanish a leading term at oo"
            )
        start = {theta: sympy.acos(values[START_OVERLAP.name]), length: values[START_LENGTH.name], alpha: 0}
        found, derivative = [], observable
        for k in range(min(terms + 1, 5)):
            found.append(sympy.factor(derivative.subs(given).subs(start)) * alpha**k / sympy.factorial(k))
            along = derivative.diff(theta) * rates[0] + derivative.diff(length) * rates[1] + derivative.diff(alpha)
            derivative = sympy.expand(along)
        if any(term.has(sympy.nan, sympy.zoo, oo, -oo) for term in found):
            raise NoExpansion("the equations are singular there")
        return sympy.Add(*[term for term in found if term != 0][:terms])


class Rule(Dynamics):
    """The on-line rule J -> (1 - decay/n) J + modulation * label * pattern / sqrt(n).

    `modulation` is a SymPy expression, Piecewise included, in `margin` (the label times the field of the
    student scaled to unit length), `length`, `R` or `theta`, and `alpha`. With `queries`, patterns are
    orthogonal to the student. A drifting teacher keeps the overlap 1 - drift/n with itself in each step.
    Other symbols, there or in `drift` and `decay`, become arguments of `epsilon`, `overlap` and `length`.

    >>> from theory import margin, online
    >>> online.Rule(1 - margin * online.length).equations["dtheta/dalpha"].has(online.length)
    True
    """

    def __init__(self, modulation: Any, *, queries: bool = False, drift: Any = 0, decay: Any = 0) -> None:
        if not isinstance(queries, bool):
            raise ValueError(f"queries={shown(queries)}: it must be True or False")
        named = {"modulation": modulation, "drift": drift, "decay": decay}
        parts = {name: _expression(name, value) for name, value in named.items()}
        for name in ("drift", "decay"):
            if parts[name].has(margin) or parts[name].is_negative:
                raise ValueError(f"{name}={shown(named[name])}: it must not be negative, nor depend on the margin")
        free = set().union(*(part.free_symbols for part in parts.values())) - set(_VARIABLES)
        rates = {parts["drift"], parts["decay"]}
        super().__init__(
            f"On-line learning with the modulation {modulation}.",
            lambda d: parts["modulation"],
            source="the update rule given",
            parameters=[
                Argument(s, 0 if s in rates else -oo, oo, "[)" if s in rates else "()") for s in sorted(free, key=str)
            ],
            queries=queries,
            drift=parts["drift"],
            decay=parts["decay"],
        )
        self._rename("rule")


def _expression(name: str, value: Any) -> sympy.Expr:
    """A user's formula in our symbols, with exact numbers, or the reason why it cannot be integrated."""
    if not isinstance(value, sympy.Expr):
        try:
            value = exact(value, name)
        except ValueError as error:
            raise ValueError(f"{error}; {name} must be a number or a SymPy expression") from None
    if value.has(sympy.I, sympy.nan, sympy.zoo, oo, -oo, AppliedUndef, sympy.DiracDelta, sympy.floor, sympy.ceiling):
        raise ValueError(
            f"{name}={shown(value)}: it must be real and finite, with known functions and finitely many jumps"
        )
    if taken := _RESERVED & {s.name for s in value.free_symbols}:
        raise ValueError(f"{name} has a symbol named {min(taken)}, which is taken; rename it")
    value = value.xreplace({f: exact(f, name) for f in value.atoms(sympy.Float)})
    value = match_names(value, *(sympy.Symbol(s.name, real=True) for s in value.free_symbols), *_VARIABLES)
    value = value.subs(R, cos(theta)).subs({sympy.acos(cos(theta)): theta, 1 - cos(theta) ** 2: sin(theta) ** 2})
    value = value.subs(abs(sin(theta)), sin(theta))
    for cases in value.atoms(sympy.Piecewise):
        if cases.args[-1].cond != sympy.true and sympy.Or(*(case.cond for case in cases.args)).simplify() != sympy.true:
            raise ValueError(f"the cases of {name} leave a gap; end the Piecewise with (value, True)")
    for switch in value.atoms(*_SWITCHES):
        sides = [side.replace(sympy.Abs, lambda x: x) for side in switch.args]
        located = switch.has(margin) and all(x.is_polynomial(margin) and sympy.degree(x, margin) <= 2 for x in sides)
        if switch.has(*_VARIABLES) and not located:
            raise ValueError(f"{name} switches at {shown(switch)}: a switch must be linear or quadratic in the margin")
    return value
