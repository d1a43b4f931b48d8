"""The parts at which a formula jumps or bends, and what it is on either side of them."""

import itertools
from collections.abc import Iterator

import sympy
from sympy.core.relational import Relational

KINKS = (sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min)
SWITCHES = (Relational, *KINKS)
STAIRS = (sympy.floor, sympy.ceiling, sympy.frac, sympy.Mod)  # which switch without end


def switches_in(expr: sympy.Expr, x: sympy.Symbol) -> Iterator[sympy.Basic]:
    """From the innermost on."""
    return (e for e in sympy.postorder_traversal(expr) if isinstance(e, SWITCHES) and x in e.free_symbols)


def gaps(switch: sympy.Basic) -> list[sympy.Expr]:
    """What changes sign where it may switch: its argument, or the difference of any two that it compares."""
    if isinstance(switch, Relational | sympy.Max | sympy.Min):
        return [a - b for a, b in itertools.combinations(switch.args, 2)]
    return [switch.args[0]]


def resolved(switch: sympy.Basic, side: int) -> sympy.Basic:
    """What it is where its first gap has this sign."""
    if isinstance(switch, Relational):
        return switch.func(side, 0)
    if isinstance(switch, sympy.Max | sympy.Min):
        first_wins = (side > 0) == isinstance(switch, sympy.Max)
        return switch.func(switch.args[0 if first_wins else 1], *switch.args[2:])
    return side * switch.args[0] if isinstance(switch, sympy.Abs) else switch.func(side, *switch.args[1:])


def branches(u: sympy.Expr) -> set[sympy.Expr]:
    """The smooth expressions that u may equal, whichever way its switches go."""
    switch = next(sympy.ordered(u.atoms(sympy.Piecewise, *KINKS)), None)
    if switch is None:
        return {u}
    if isinstance(switch, sympy.Piecewise | sympy.Max | sympy.Min):
        ways = [way.expr for way in switch.args] if switch.is_Piecewise else switch.args
    else:
        ways = [resolved(switch, side) for side in (1, -1)]
    return set().union(*(branches(u.xreplace({switch: way})) for way in ways))


def by_floor(remainder: sympy.Mod | sympy.frac) -> sympy.Expr:
    """Its jumps are then those of a floor, which error bounds and the search both know."""
    x, period = (*remainder.args, sympy.S.One)[:2]
    return x - period * sympy.floor(x / period)
