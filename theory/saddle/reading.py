"""The unknowns, ranges, control and observables that a user gives with their formulas, checked."""

from collections.abc import Callable, Mapping, Sequence

import sympy
from sympy import S, oo

from ..core.results.derivation import Derivation
from ..core.symbolic.arguments import Argument, exact, shown
from ..core.symbolic.average import Average
from .box.axes import Axis
from .box.definition import Definition, Model, require_room
from .events import MEANINGS
from .formulas import read_formula
from .saddle_point import Details, Observable

MAX_UNKNOWNS = 4
MAX_DIGITS, MAX_AVERAGED_DIGITS = 1000, 100
_TAKEN = {*MEANINGS, "potential", "equations", "branches", "where", "phase_diagram", "uninformed", "name", "stable"}
Ranges = Mapping[sympy.Symbol, Sequence[object]]


def read_axes(name: str, ranges: Ranges | None, sense: int) -> list[Axis]:
    if not isinstance(ranges, Mapping | None) or not all(isinstance(x, sympy.Symbol) for x in ranges or ()):
        raise ValueError(f"{name} must map SymPy symbols to ranges, as in {{m: (0, 1)}}, not {shown(repr(ranges))}")
    found = []
    for x, ends in (ranges or {}).items():
        if not isinstance(ends, tuple | list | sympy.Tuple) or len(ends) != 2:
            raise ValueError(f"the range of {x} must be a pair (low, high), not {shown(repr(ends))}")
        label = f"an end of the range of {x}"
        low, high = ((read_formula(label, e) if getattr(e, "free_symbols", None) else exact(e, label)) for e in ends)
        found.append(Axis(x, low, high, sense))
    return found


def as_parameters(symbols: set[sympy.Symbol]) -> tuple[Argument, ...]:
    """Each takes the values that its symbol's assumptions allow, since SymPy may have relied on them."""
    found = []
    for x in sorted(symbols, key=str):
        if x.name == "digits":
            raise ValueError("a parameter cannot be called digits, which every result takes; rename it")
        low, high = (0 if x.is_nonnegative else -oo), (0 if x.is_nonpositive else oo)
        ends = ("[" if low == 0 else "(") + ("]" if high == 0 else ")")
        found.append(Argument(x, low, high, ends, integer=bool(x.is_integer)))
    return tuple(found)


class Reading:
    """What a user gave, checked, and with one symbol for each name."""

    def __init__(
        self, formulas: Mapping[str, object], axes: Sequence[Axis], control: object, observables: object
    ) -> None:
        if not 1 <= len(axes) <= MAX_UNKNOWNS:
            raise ValueError(f"there must be from 1 to {MAX_UNKNOWNS} unknowns, each with its range, not {len(axes)}")
        if not isinstance(observables, Mapping | None):
            raise ValueError(f"observables must map names to formulas, not {shown(repr(observables))}")
        span = [Axis(control)] if isinstance(control, sympy.Symbol) else read_axes("control", control, 1)  # type: ignore[arg-type]
        if len(span) != 1 or sympy.Tuple(span[0].low, span[0].high).free_symbols:
            raise ValueError("the control is one symbol, or {symbol: (low, high)} with numbers for its ends")
        named = dict(observables or {})
        self._require_names([*(x.symbol.name for x in (*axes, *span)), *named])
        read = [read_formula(name, expr) for name, expr in (*formulas.items(), *named.items())]
        ends = [end for axis in axes for end in (axis.low, axis.high)]
        # The formulas' own symbols come first, so that what is derived can be used beside them.
        symbols = [x for expr in (*read, *ends) for x in expr.free_symbols] + [x.symbol for x in (*axes, *span)]
        one = {x.name: x for x in reversed(symbols)}

        def unified(expr: sympy.Expr) -> sympy.Expr:
            return expr.xreplace({x: one[x.name] for x in expr.free_symbols})

        *self.axes, self._span = (
            Axis(unified(x.symbol), unified(x.low), unified(x.high), x.sense) for x in (*axes, *span)
        )
        self.formulas = [unified(expr) for expr in read[: len(formulas)]]
        for axis in (*self.axes, self._span):
            self._require_range(axis)
        own = {x.symbol for x in (*self.axes, self._span)}
        shared = sympy.Tuple(*self.formulas, *map(unified, ends)).free_symbols
        if self._span.symbol not in shared:
            raise ValueError(f"the control {self._span.symbol} does not appear in {' or '.join(formulas)}")
        self._parameters = as_parameters(shared - own)
        self.observables = {
            name: Observable(
                sympy.Symbol(name), f"The observable {name}", expr, as_parameters(expr.free_symbols - shared - own)
            )
            for name, expr in zip(named, map(unified, read[len(formulas) :]), strict=True)
        }
        if clash := sorted(set(named) & set(one)):
            raise ValueError(f"{clash[0]} names both an observable and a symbol; rename one of them")

    @staticmethod
    def _require_names(names: Sequence[object]) -> None:
        for k, name in enumerate(names):
            if not isinstance(name, str) or name.startswith("_"):
                raise ValueError(f"the name {shown(repr(name))} must be text that does not start with an underscore")
            if name in _TAKEN or name == "digits":
                raise ValueError(f"the name {name} is taken by the solver's own results; choose another")
            if name in names[:k]:
                raise ValueError(f"{name} is given twice among the unknowns, the control and the observables")

    def _require_range(self, axis: Axis) -> None:
        x, ends = axis.symbol, sympy.Tuple(axis.low, axis.high)
        if others := ends.free_symbols & {x.symbol for x in (*self.axes, self._span)}:
            raise ValueError(
                f"the range of {x} depends on {min(others, key=str)}; change variables so that it does not"
            )
        if not ends.free_symbols:
            require_room(axis)
        if (
            x.is_integer
            or (x.is_nonnegative and axis.low.is_extended_negative)
            or (x.is_nonpositive and axis.high.is_extended_positive)
        ):
            raise ValueError(
                f"the assumptions on the symbol {x} exclude part of its range; use Symbol({x.name!r}, real=True)"
            )

    def definition(self, derive: Callable[[Derivation], Model]) -> Definition:
        """An end of the control's range is allowed if the formulas still say something there."""
        span, unknowns = self._span, {axis.symbol for axis in self.axes}

        def allowed(end: sympy.Expr) -> bool:
            there = sympy.Tuple(*self.formulas).xreplace({span.symbol: end}) if end.is_finite else sympy.Tuple(S.NaN)
            whole = len(self.formulas) == len(unknowns) > 1 or unknowns <= there.free_symbols
            return whole and not there.has(S.NaN, S.ComplexInfinity, oo, -oo)

        ends = ("[" if allowed(span.low) else "(") + ("]" if allowed(span.high) else ")")
        return Definition(derive, self.axes, Argument(span.symbol, span.low, span.high, ends), self._parameters)

    def details(self, source: str) -> Details:
        averaged = sympy.Tuple(*self.formulas).has(Average, sympy.Integral)
        return Details(source, "exact", MAX_AVERAGED_DIGITS if averaged else MAX_DIGITS)
