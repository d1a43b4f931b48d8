"""A learning curve that a user gives, as a SymPy expression in alpha."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import sympy

from ._majority import Lead, Majority, Numeric
from .core.arithmetic import Digits, Floats
from .core.errors import PrecisionError
from .core.methods import Formula
from .core.result import Result
from .core.special import H
from .core.symbols import alpha, match_names


class _Opaque(Numeric):
    """A curve known only by its values."""


def as_expression(curve: Any) -> sympy.Expr:
    """From a result, an expression or a function. What has no formula becomes the opaque `curve(alpha)`."""
    if isinstance(curve, Result):
        if curve.arguments != ("alpha",):
            raise ValueError(f"the curve must depend on alpha alone, but {curve.name} takes {curve.arguments}")
        closed = isinstance(curve._method, Formula) and not curve.equations and not curve.expr.has(sympy.Integral)
        if not closed or curve._method.special_values or curve.derivation.requirements or curve.derivation.validity:
            return _opaque(curve)
        curve = curve.expr
    elif callable(curve) and not isinstance(curve, sympy.Basic):
        formula = None
        with contextlib.suppress(TypeError, ValueError, AttributeError):  # written for numbers, not for symbols
            formula = curve(alpha)
        if not isinstance(formula, sympy.Expr):
            return _opaque(curve)
        curve = formula
    if not isinstance(curve, sympy.Expr):
        raise ValueError(f"the curve must be a result, a SymPy expression or a function, not a {type(curve).__name__}")
    expr = match_names(curve, alpha)
    if others := expr.free_symbols - {alpha}:
        raise ValueError(f"the curve must depend on alpha alone, not on {', '.join(sorted(map(str, others)))}")
    return expr.xreplace({x: sympy.Rational(str(x)) for x in expr.atoms(sympy.Float)})


def lead_ratio(curve: Any, power: sympy.Expr) -> sympy.Expr:
    """The limit at alpha = 0 of 1/2 - curve over alpha^power / sqrt(pi)."""
    start = as_expression(curve)
    if start.has(_Opaque):
        if not isinstance(curve, Result):
            raise ValueError("a limit at alpha = 0 needs a result or a SymPy expression, not a function of floats")
        start = curve.series(0, 2)
    ratio = sympy.sqrt(sympy.pi) * (sympy.S.Half - start.replace(H, lambda x: H(x)._as_plain())) / alpha**power
    # SymPy expands in whole powers more readily than in irrational ones, so try the fixed point's own variable too.
    for form in (ratio, ratio.subs(alpha, alpha ** (1 / power))):
        with contextlib.suppress(NotImplementedError, ValueError, sympy.PoleError):
            found = sympy.limit(form, alpha, 0, "+")
            if found.is_extended_real and not found.has(sympy.Limit, sympy.AccumBounds):
                return found
    raise ValueError("SymPy finds no limit of (1/2 - curve) / alpha^exponent at alpha = 0")


def at_an_end(formula: sympy.Expr, load: sympy.Expr) -> sympy.Expr | None:
    """An iterated curve at alpha = 0 or oo, where votes leave 0, 1/2 and 1 as they are."""
    if load not in (0, sympy.oo) or not formula.has(Majority, Lead):
        return None
    if not isinstance(formula, Majority):
        return formula.replace(Lead, lambda u, _: sympy.sign(u.subs(alpha, load)) / 2)
    member = formula.args[0].subs(alpha, load)
    member = member if member.is_real or member.has(_Opaque) else sympy.limit(formula.args[0], alpha, load)
    if member.is_infinite or member.has(sympy.Limit, sympy.AccumBounds, sympy.nan):
        raise ValueError(f"the curve has no limit in [0, 1] at alpha={load}")
    return member if 2 * member in (0, 1, 2) else Majority(member, *formula.args[1:])


def _opaque(function: Callable[..., Any]) -> sympy.Expr:
    has_digits = isinstance(function, Result)

    def checked(load: Any, **options: Any) -> Any:
        value = function(load, **options)
        if not 0 <= value <= 1:
            raise ValueError(f"the curve is {value} at alpha={float(load):g}, but an error must lie in [0, 1]")
        return value

    class curve(_Opaque):
        @classmethod
        def eval(cls, load: sympy.Expr) -> sympy.Expr | None:
            if load not in (0, sympy.oo):
                return None
            if not has_digits:
                return sympy.Rational(str(float(checked(float(load)))))
            value = sympy.Rational(str(checked(load, digits=30)))
            return value if 2 * value in (0, 1, 2) else None

        @staticmethod
        def _numeric(arithmetic: Floats, load: Any) -> Any:
            if not isinstance(arithmetic, Digits):  # a result's doubles promise too little to be magnified
                return load * np.nan if has_digits else np.vectorize(checked, otypes=[float])(load)
            if not has_digits:
                raise PrecisionError("a function of floats has too few digits for this; give a SymPy expression")
            precise = np.frompyfunc(lambda x: checked(str(x), digits=arithmetic.digits), 1, 1)
            return arithmetic.array(precise(load))

        @staticmethod
        def _slopes(arithmetic: Floats, value: Any, load: Any) -> list[Any]:
            return [np.minimum(value, abs(value - 0.5)) * arithmetic.reciprocal(load)]  # as for a power law

    return curve(alpha)
