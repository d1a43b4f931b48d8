"""A learning curve that a user gives, as a SymPy expression in alpha."""

import contextlib
import numbers
from collections.abc import Callable

import numpy as np
import sympy

from ..core import Derivation, Exact, Formula, PrecisionError, Result, internals
from ..core.arithmetic import Arithmetic, Array, Digits, Mpf, Numbers
from ..core.symbolic import H, Numeric, alpha, exact, in_plain_terms, match_names, shown
from .majority import FIXED_ERRORS, Lead, Majority, Shortfall

_TYPED_DIGITS = 12


class _Opaque(Numeric):
    """A curve known only by its values."""


def as_expression(curve: object) -> sympy.Expr:
    """From a result, an expression or a function. What has no formula becomes the opaque `curve(alpha)`."""
    if isinstance(curve, Result):
        if curve.arguments != ("alpha",):
            raise ValueError(f"the curve must depend on alpha alone, but {curve.name} takes {curve.arguments}")
        method = internals(curve).formula
        solved = method is None or method.special_values or curve.equations or curve.expr.has(sympy.Integral)
        if solved or curve.derivation.requirements or curve.derivation.validity:
            return _opaque(curve)
        curve = curve.expr
    elif callable(curve) and not isinstance(curve, sympy.Basic):
        formula = None
        with contextlib.suppress(Exception):  # written for numbers, not for symbols; a real fault shows again there
            formula = curve(alpha)
        if not isinstance(formula, sympy.Expr) or any(map(_is_rounded, formula.atoms(sympy.Float))):
            return _opaque(curve)
        curve = formula
    if not isinstance(curve, sympy.Expr):
        raise ValueError(f"the curve must be a result, a SymPy expression or a function, not a {type(curve).__name__}")
    expr = match_names(curve, alpha)
    if others := expr.free_symbols - {alpha}:
        raise ValueError(f"the curve must depend on alpha alone, not on {', '.join(sorted(map(str, others)))}")
    return expr.xreplace({x: exact(x) for x in expr.atoms(sympy.Float)})


def _is_rounded(x: sympy.Float) -> bool:
    """Whether a float came out of a function's own arithmetic, as 1/3 does, and so is not the number meant."""
    return exact(x) != exact(f"{x:.{_TYPED_DIGITS}e}")


def lead_ratio(curve: object, power: sympy.Expr) -> sympy.Expr:
    """The limit at alpha = 0 of 1/2 - curve over alpha^power / sqrt(pi)."""
    start = as_expression(curve)
    if start.has(_Opaque):
        if not isinstance(curve, Result):
            raise ValueError("a limit at alpha = 0 needs a result or a SymPy expression, not a function of floats")
        start = curve.series(0, 2)
    ratio = sympy.sqrt(sympy.pi) * (sympy.S.Half - start.replace(H, lambda x: in_plain_terms(H(x)))) / alpha**power
    # SymPy expands in whole powers more readily than in irrational ones, so try the fixed point's own variable too.
    for form in (ratio, ratio.subs(alpha, alpha ** (1 / power))):
        with contextlib.suppress(NotImplementedError, ValueError, sympy.PoleError):
            found = sympy.limit(form, alpha, 0, "+")
            if found.is_extended_real and not found.has(sympy.Limit, sympy.AccumBounds):
                return found
    raise ValueError("SymPy finds no limit of (1/2 - curve) / alpha^exponent at alpha = 0")


class Iterated(Formula):
    """Evaluates an iterated curve. Passes confirm no zero, so members with no error are recognised first."""

    def __init__(self, formula: sympy.Expr) -> None:
        super().__init__(Derivation)  # an empty one, since there are no unknowns and no conditions
        self.stable_form = lambda: formula.replace(Lead, lambda *args: sympy.S.Half - Shortfall(*args))
        self._formula = formula

    def digits(self, values: Exact, digits: int, as_double: bool = False) -> Mpf | sympy.Expr:
        load, formula = values[alpha], self._formula
        if load in (0, sympy.oo) and (found := _at_an_end(formula, load)) is not None:
            return found
        member = formula.args[0] if isinstance(formula, Majority) else None
        # A float of 0.0 may be an underflow, which is good enough only for a float.
        if isinstance(member, _Opaque) and (as_double or member.has_digits) and member.vanishes(load):
            return sympy.S.Zero
        return super().digits(values, digits, as_double)


def _at_an_end(formula: sympy.Expr, load: sympy.Expr) -> sympy.Expr | None:
    """An iterated curve at alpha = 0 or oo, or None if its formula can be trusted there."""
    if not isinstance(formula, Majority):
        return formula.replace(Lead, lambda u, _: sympy.sign(u.subs(alpha, load)) / 2) if formula.has(Lead) else None
    member = formula.args[0].subs(alpha, load)
    member = member if member.is_real or member.has(_Opaque) else sympy.limit(formula.args[0], alpha, load)
    if member.is_infinite or member.has(sympy.Limit, sympy.AccumBounds, sympy.nan):
        raise ValueError(f"the curve has no limit in [0, 1] at alpha={load}")
    return Majority(member, *formula.args[1:])


def _opaque(function: Callable[..., Numbers]) -> sympy.Expr:
    most_digits = internals(function).max_digits if isinstance(function, Result) else 0

    def checked(load: Numbers, **options: int) -> Numbers:
        value = function(load, **options)
        is_number = isinstance(value, numbers.Number | np.ndarray | sympy.Expr)
        if not (is_number and 0 <= value <= 1):
            raise ValueError(f"the curve is {shown(value)} at alpha={float(load):g}, but an error must lie in [0, 1]")
        return value

    def at(load: sympy.Expr, digits: int) -> sympy.Expr:
        found = checked(load, digits=min(digits, most_digits)) if most_digits else float(checked(float(load)))
        return sympy.sympify(found)

    class curve(_Opaque):
        has_digits = bool(most_digits)

        @classmethod
        def eval(cls, load: sympy.Expr) -> sympy.Expr | None:
            if load not in (0, sympy.oo):
                return None
            value = sympy.Rational(str(at(load, 30)))
            return value if value in FIXED_ERRORS or not most_digits else None

        def vanishes(self, load: sympy.Expr) -> bool:
            return bool(at(self.args[0].subs(alpha, load), 1).is_zero)

        @staticmethod
        def _numeric(arithmetic: Arithmetic, load: Array) -> Array:
            if not isinstance(arithmetic, Digits):  # a result's doubles promise too little to be magnified
                return load * np.nan if most_digits else np.vectorize(checked, otypes=[float])(load)
            if not most_digits:
                raise PrecisionError("a function of floats has too few digits for this; give a SymPy expression")
            if arithmetic.digits > most_digits:
                raise PrecisionError(f"this needs more digits of the curve than its {most_digits}")
            precise = np.frompyfunc(lambda x: checked(str(x), digits=arithmetic.digits), 1, 1)
            return arithmetic.array(precise(load))

        @staticmethod
        def _slopes(arithmetic: Arithmetic, value: Array, load: Array) -> list[Array]:
            return [np.minimum(value, abs(value - 0.5)) * arithmetic.reciprocal(load)]  # as for a power law

    return curve(alpha)
