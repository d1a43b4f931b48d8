"""A user's update rule in our symbols, or the reason why it cannot be integrated."""

from collections.abc import Mapping

import sympy
from sympy import cos, oo, sin
from sympy.logic.boolalg import BooleanFunction

from ..core.symbolic import KINKS, SWITCHES, Argument, R, branches, exact, gaps, margin, match_names, shown, theta
from . import features
from .variables import START_LENGTH, START_OVERLAP, STATE, VARIABLES

_RESERVED = {"digits", "F", "V", "B", "C", START_OVERLAP.name, START_LENGTH.name}
_UNDEFINED = (sympy.I, sympy.nan, sympy.zoo, oo, -oo)
# Others have jumps that quadrature is not told of, or no fast form in doubles.
_FUNCTIONS = (
    *features.STEPS,
    *(sympy.log, sin, cos, sympy.tan, sympy.cot, sympy.asin, sympy.acos, sympy.atan, sympy.asinh, sympy.atanh),
    *(*KINKS, sympy.Piecewise),
)


def read(queries: bool, **given: object) -> tuple[dict[str, sympy.Expr], list[Argument]]:
    """The `modulation`, `drift` and `decay` with exact numbers, and an argument for each symbol of the user's own."""
    written = {name: _expression(name, value) for name, value in given.items()}
    parts = {name: _in_our_symbols(name, value) for name, value in written.items()}
    for name in ("drift", "decay"):
        if parts[name].has(margin) or parts[name].is_negative:
            raise ValueError(f"{name}={shown(given[name])}: it must not be negative, nor depend on the margin")
    for name, part in acting(parts, queries).items():
        if part.has(*_UNDEFINED):
            raise ValueError(f"{name}={shown(given[name])}: it has no real value at the margin of a query, 0")
        _check_switches(name, part)
        features.marks(part)
    theirs = {s.name: s for value in written.values() for s in value.free_symbols}
    free = set().union(*(part.free_symbols for part in parts.values())) - set(VARIABLES)
    rates = {parts["drift"], parts["decay"]}
    return parts, [_argument(s, theirs[s.name], s in rates) for s in sorted(free, key=str)]


def acting(parts: Mapping[str, sympy.Expr], queries: bool) -> dict[str, sympy.Expr]:
    """The formulas as the student meets them: a query has the margin 0."""
    return {name: part.subs(margin, 0) if queries else part for name, part in parts.items()}


def _expression(name: str, value: sympy.Expr) -> sympy.Expr:
    if not isinstance(value, sympy.Expr) or value.is_Matrix:
        try:
            value = exact(value, name)
        except ValueError as error:
            raise ValueError(f"{error}; {name} must be a number or a SymPy expression") from None
    for part in sympy.preorder_traversal(value):
        plain = part.is_Atom or part.is_Add or part.is_Mul or part.is_Pow or isinstance(part, _FUNCTIONS)
        if isinstance(part, sympy.Expr) and not plain:
            known = ", ".join(function.__name__ for function in _FUNCTIONS)
            raise ValueError(f"{name} has {shown(part)}; the known functions are {known}")
    if value.has(*_UNDEFINED):
        raise ValueError(f"{name}={shown(value)}: it must be real and finite")
    if taken := _RESERVED & {s.name for s in value.free_symbols}:
        raise ValueError(f"{name} has a symbol named {min(taken)}, which is taken; rename it")
    for cases in value.atoms(sympy.Piecewise):
        conditions = [case.cond for case in cases.args]
        if any(x.is_Symbol for c in conditions for x in (c, *(y for b in c.atoms(BooleanFunction) for y in b.args))):
            raise ValueError(f"the conditions of {name} must be comparisons, such as margin < 0")
        if conditions[-1] != sympy.true and sympy.Or(*conditions).simplify() != sympy.true:
            raise ValueError(f"the cases of {name} leave a gap; end the Piecewise with (value, True)")
    return value


def _in_our_symbols(name: str, value: sympy.Expr) -> sympy.Expr:
    value = value.xreplace({f: exact(f, name) for f in value.atoms(sympy.Float)})
    value = match_names(value, *(sympy.Symbol(s.name, real=True) for s in value.free_symbols), R, *VARIABLES)
    value = value.subs(R, cos(theta)).subs({sympy.acos(cos(theta)): theta, 1 - cos(theta) ** 2: sin(theta) ** 2})
    return value.subs(abs(sin(theta)), sin(theta))


def _check_switches(name: str, value: sympy.Expr) -> None:
    """A switch may move along the margin. One that flips for all margins at once makes the equations jump."""
    switches = sympy.ordered(value.atoms(*SWITCHES))
    for switch, u in ((x, u) for x in switches for gap in gaps(x) for u in branches(gap)):
        if not u.has(*VARIABLES):
            continue
        if features.located(u, sympy.S.Zero) is None:
            raise ValueError(f"{name} switches at {shown(switch)}: a switch must be linear or quadratic in the margin")
        for factor in sympy.Mul.make_args(sympy.factor(u) if u.is_Add else u):
            sign = factor.subs(sin(theta), sympy.Dummy(positive=True))
            if factor.has(*STATE) and not (factor.has(margin) or sign.is_positive or sign.is_negative):
                raise ValueError(
                    f"{name} switches at {shown(switch)}, for all examples at once: integrate up to there, "
                    "and go on from that start_overlap and start_length"
                )


def _argument(symbol: sympy.Symbol, theirs: sympy.Symbol, is_rate: bool) -> Argument:
    """What the user's symbol assumes must hold, since SymPy may have simplified the formula with it."""
    low, high = 0 if is_rate or theirs.is_nonnegative else -oo, 0 if theirs.is_nonpositive else oo
    left = "[" if low == 0 and not theirs.is_positive else "("
    right = "]" if high == 0 and not theirs.is_negative else ")"
    return Argument(symbol, low, high, left + right, integer=bool(theirs.is_integer))
