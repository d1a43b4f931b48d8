"""Balls that hold analytic formulas, for all values of the unknowns in given balls."""

from collections.abc import Iterable, Mapping, Sequence

import sympy
from flint import arb

from ..arithmetic.precision import working_precision
from ..errors import PrecisionError
from ..symbolic import shown
from .balls import CONSTANTS, FUNCTIONS
from .effort import Effort, Undecided
from .formulas import VARIABLE, Formulas, Total
from .quadrature import integrals
from .tape import Tape


class Evaluation:
    def __init__(self, formulas: Formulas, unknowns: Mapping[sympy.Symbol, arb], effort: Effort) -> None:
        self.formulas, self.effort = formulas, effort
        self._known: dict[sympy.Expr, arb] = dict(unknowns)

    def __call__(self, exprs: Sequence[sympy.Expr]) -> list[arb]:
        """Finite balls, or an error."""
        with working_precision(self.effort.precision):
            self._take_totals(exprs)
            return [self._value(expr) for expr in exprs]

    def _value(self, expr: sympy.Expr) -> arb:
        if expr not in self._known:
            # Checked at every step, since Arb bounds the sine or the tanh even of what has no value.
            if not (found := self._computed(expr)).is_finite():
                name = "a power or a quotient" if expr.is_Pow else expr.func.__name__
                raise Undecided(f"{name} could not be shown to be real and smooth here")
            self._known[expr] = found
        return self._known[expr]

    def _computed(self, expr: sympy.Expr) -> arb:
        if expr in self.formulas.constants:
            value = self.formulas.constants[expr]
            return value if isinstance(value, arb) else self._value(value)
        if expr.is_Rational:
            return arb(int(expr.p)) if expr.q == 1 else arb(int(expr.p)) / int(expr.q)
        if expr in CONSTANTS:
            return CONSTANTS[expr]()
        if expr.func not in FUNCTIONS:
            raise PrecisionError(f"no bounds are known on {shown(expr.func.__name__ if expr.args else expr)}")
        return FUNCTIONS[expr.func](*map(self._value, expr.args))

    def _open(self, exprs: Iterable[sympy.Expr]) -> list[sympy.Symbol]:
        """The integrals and sums in them that have no value yet."""
        symbols = sympy.Tuple(*exprs).atoms(sympy.Dummy)
        return [name for name in self.formulas.totals if name in symbols and name not in self._known]

    def _take_totals(self, exprs: Sequence[sympy.Expr]) -> None:
        """Those over one range are taken together."""
        totals, groups = self.formulas.totals, dict[Total, list[sympy.Symbol]]()
        if names := self._open(exprs):
            self._take_totals([part for name in names for part in totals[name][:3]])
        for name in names:
            if name not in self._known:
                groups.setdefault(totals[name]._replace(body=sympy.S.Zero), []).append(name)
        for (_, low, high, discrete), group in groups.items():
            tape = Tape([totals[name].body for name in group], VARIABLE)
            constants = [self._value(part) for part in tape.constants]
            if discrete:
                found = [arb(0) for _ in group]
                for k in range(low, high + 1):
                    found = [a + b for a, b in zip(found, tape.run(_CHECKED, constants, arb(k)), strict=True)]
            else:
                ends = (None if end.is_infinite else self._value(end) for end in (low, high))
                found = integrals(tape, constants, next(ends), next(ends), self.effort)
            if not all(x.is_finite() for x in found):
                raise Undecided("an integral or a sum lost all its digits to rounding")
            self._known.update(zip(group, found, strict=True))


_CHECKED = {
    kind: lambda *args, function=function: function(*args) if all(x.is_finite() for x in args) else arb.nan()
    for kind, function in FUNCTIONS.items()
}
