"""The last step of a derivation: how its result behaves at large alpha, from the series that users get."""

from collections.abc import Callable

import sympy
from sympy import Add

from ...core import Constant, PrecisionError, Remarked, Step, alpha
from ...core.simplifying import simplified

_DIGITS = 6
_NEAR_THE_TEACHER = r"At large $\alpha$ the student nears the teacher, and the equations expanded about it give"
_AT_THE_TEACHER = "Past the last jump the student is the teacher itself, so that"


def at_large_alpha(symbol: sympy.Symbol, series: Callable[[int], sympy.Expr], exact: bool) -> list[Step]:
    """Up to the first term that varies, if that is known. `exact` says that the student reaches the teacher."""
    try:
        found = series(1)
        if exact:
            return [Step(_AT_THE_TEACHER, symbol, Remarked(simplified(found) or found, r"at large $\alpha$"))]
        found = found if found.has(alpha) else series(2)
        terms = (term.as_independent(alpha, as_Add=False) for term in Add.make_args(found))
        decimal = Add(*((c if c.is_Rational else sympy.N(c, _DIGITS)) * power for c, power in terms))
    except (ValueError, PrecisionError):  # no series is derived for this ensemble
        return []
    constants = found.atoms(Constant)
    tidy = found.xreplace({c: Constant(c.label, simplified(c.definition) or c.definition) for c in constants})
    forms = [tidy] * (len(constants) <= 1) + [decimal] * (decimal != found)
    return [Step(_NEAR_THE_TEACHER, symbol, form, relation="~") for form in forms]
