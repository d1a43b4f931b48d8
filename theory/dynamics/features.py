"""Where a modulation changes quickly. A solver that is not told may step over a narrow feature, and never notice."""

from collections.abc import Iterator

import sympy
from sympy import S, sqrt

from ..core.compiler.landmarks import landmarks
from ..core.symbolic import SWITCHES, H, Mark, alpha, branches, gaps, margin, shown, theta
from .variables import STATE, VARIABLES

# These vary only where their argument is of order one, and leave no trace of it further away.
STEPS = (sympy.exp, sympy.sinh, sympy.cosh, sympy.tanh, sympy.sech, sympy.erf, sympy.erfc, H)
POSITIVE_STEPS = (sympy.exp, sympy.cosh, sympy.sech, sympy.erfc, H)


def marks(modulation: sympy.Expr) -> sympy.Expr:
    """A product of marks for the features that quadrature would miss, or a ValueError if one cannot be located."""
    found: set[sympy.Expr] = set()
    for part, u, width in _arguments(modulation):
        for branch in branches(u) if u.has(margin) else ():
            if (places := located(branch, width)) is None:
                raise ValueError(
                    f"the modulation has {shown(part)}, whose argument must be linear or quadratic in the margin, "
                    "or a power of such an expression"
                )
            found.update(Mark(*feature) for feature in places)
    known = landmarks(modulation, margin)
    return sympy.Mul(*(mark for mark in found if not landmarks(mark, margin) <= known))


def feature_rate(*formulas: sympy.Expr) -> sympy.Expr:
    """A rate that forces short steps wherever these formulas may pass through a narrow feature in time.

    Unlike the feature itself, the logarithm of its argument shows from afar.
    """
    arguments = (u for formula in formulas for _, u, _ in _arguments(formula))
    found = {part for u in arguments for branch in branches(u) for part in _moving_parts(branch)}
    # A mere power of the length has no zero, and is solved for in its logarithm already.
    moving = (u for u in found if u.has(alpha, theta) or any(x.has(*STATE) for x in u.atoms(sympy.Add, sympy.Function)))
    return sympy.Add(*(sympy.asinh(u) ** 2 for u in moving))


def _arguments(formula: sympy.Expr) -> Iterator[tuple[sympy.Basic, sympy.Expr, sympy.Expr]]:
    """Triples (part, u, w): the part changes as u crosses the range from -w to w."""
    for part in sympy.ordered(formula.atoms(*SWITCHES, *STEPS, sympy.Pow)):
        if isinstance(part, SWITCHES):
            yield from ((part, u, S.Zero) for u in gaps(part))
        elif isinstance(part, STEPS):
            yield part, part.args[0], S.One
        elif part.exp.has(*VARIABLES):
            yield part, part.exp * sympy.log(part.base), S.One


def located(u: sympy.Expr, width: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]] | None:
    """Polynomials in the margin, each with a width, that vanish where |u| falls below `width`; None if unknown."""
    if not u.has(margin):
        return []
    factor, power = u.as_independent(margin, as_Add=False)
    if power.is_Pow and not power.exp.has(margin):
        return located(power.base, width * abs(2 * factor) ** (-1 / power.exp))
    if not (u.is_polynomial(margin) and (curvature := u.diff(margin, 2)).diff(margin) == 0):
        return None
    # Where a parabola has no zero, it still comes nearest to one at its vertex.
    vertex = [(u.diff(margin), sqrt(width * abs(curvature)))] if curvature * width != 0 else []
    discriminant = (u.diff(margin) ** 2 - 2 * u * curvature).subs(margin, 0)
    return vertex if discriminant.is_negative else [(u, width), *vertex]


def _moving_parts(u: sympy.Expr) -> list[sympy.Expr]:
    """What is left of u without the margin: itself, or what sets the place and the size of its feature."""
    if u.is_polynomial(margin):
        return [u.diff(margin, k).subs(margin, 0) for k in range(3)]
    factor, power = u.as_independent(margin, as_Add=False)
    return [factor, *_moving_parts(power.base)]
