"""What the search knows of each function: its range, and how far its argument may move before it changes shape."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import gmpy2
import sympy
from sympy import S, cos, cosh, exp, log, sin, sinh, sqrt, tanh

from ...symbolic import H, Special, in_plain_terms
from ...symbolic.switches import by_floor
from . import _intervals as iv
from ._intervals import INF, LINE, NIL, UNIT, Interval, Real

X = sympy.Dummy("x", real=True)
BETWEEN = sympy.Dummy("between", real=True)  # some number from 0 to 1, as in the mean value theorem
E_FOLDS = 24  # of an exponential in one cell; a rule of 24 nodes follows that
_NEAR = 6  # a cell may be this many times as wide as its distance from a singularity


@dataclass(frozen=True)
class Function:
    """`stride(u)` is the change of argument, within the interval u, that cannot hide a feature."""

    range: Callable[[Interval], Interval]
    slope: sympy.Expr
    stride: Callable[[Interval], Real]
    domain: Interval = LINE
    entire: bool = False  # whether it is exponential or periodic, and so has features without end


def _monotone(f: Callable[[Real], Real]) -> Callable[[Interval], Interval]:
    return functools.partial(iv.monotone, f)


def _from_zero(u: Interval) -> Real:
    return _NEAR * iv.least(u)


def _from_i(u: Interval) -> Real:
    return 3 + _NEAR * iv.least(u)


def _from_one(u: Interval) -> Real:
    return _NEAR * (1 - iv.most(u))


def _gaussian(u: Interval) -> Real:
    return E_FOLDS / (4 + 2 * iv.least(u))


def _log_gamma(u: Interval) -> Interval:
    low, high = iv.monotone(gmpy2.lngamma, u)
    return (gmpy2.mpfr(-0.1215) if u[0] < 1.4617 and u[1] > 1.4616 else low), high


def _bessel(order: int, u: Interval) -> Interval:
    """Its slope is at most 1."""
    if not iv.width(u) < 2:
        return iv.SIGNS
    return iv.meet(iv.SIGNS, iv.add(iv.around(gmpy2.jn(order, u[0])), (-iv.width(u), iv.width(u))))


_POSITIVE = (NIL, INF)
_BELL = 2 * exp(-(X**2)) / sqrt(sympy.pi)
FUNCTIONS = {
    exp: Function(iv.exp, exp(X), lambda u: E_FOLDS, entire=True),
    sinh: Function(_monotone(gmpy2.sinh), cosh(X), lambda u: E_FOLDS, entire=True),
    cosh: Function(lambda u: iv.monotone(gmpy2.cosh, iv.absolute(u)), sinh(X), lambda u: E_FOLDS, entire=True),
    sin: Function(functools.partial(iv.wave, gmpy2.sin, 0.25), cos(X), lambda u: 12, entire=True),
    cos: Function(functools.partial(iv.wave, gmpy2.cos, 0), -sin(X), lambda u: 12, entire=True),
    log: Function(_monotone(gmpy2.log), 1 / X, _from_zero, _POSITIVE),
    tanh: Function(_monotone(gmpy2.tanh), cosh(X) ** -2, lambda u: min(5 + _from_zero(u), E_FOLDS / 2)),
    sympy.erf: Function(_monotone(gmpy2.erf), _BELL, _gaussian),
    sympy.erfc: Function(_monotone(gmpy2.erfc), -_BELL, _gaussian, entire=True),
    sympy.atan: Function(_monotone(gmpy2.atan), 1 / (1 + X**2), _from_i),
    sympy.asinh: Function(_monotone(gmpy2.asinh), 1 / sqrt(1 + X**2), _from_i),
    sympy.asin: Function(_monotone(gmpy2.asin), 1 / sqrt(1 - X**2), _from_one, iv.SIGNS),
    sympy.acos: Function(_monotone(gmpy2.acos), -1 / sqrt(1 - X**2), _from_one, iv.SIGNS),
    sympy.loggamma: Function(_log_gamma, sympy.polygamma(0, X), _from_zero, _POSITIVE),
    sympy.erfinv: Function(iv.by_mpmath("erfinv"), sympy.erfinv(X).diff(X), _from_one, iv.SIGNS),
    sympy.erfi: Function(iv.by_mpmath("erfi"), sympy.erfi(X).diff(X), _gaussian, entire=True),
    sympy.LambertW: Function(
        iv.by_mpmath("LambertW"),
        exp(-sympy.LambertW(X)) / (1 + sympy.LambertW(X)),
        lambda u: _NEAR * (u[0] + 0.3678),
        (-UNIT * 0.36787944117144233, INF),
    ),
}
_IDENTITIES: dict[sympy.FunctionClass, Callable[..., sympy.Expr]] = {
    sympy.tan: lambda u: sin(u) / cos(u),
    sympy.cot: lambda u: cos(u) / sin(u),
    sympy.sec: lambda u: 1 / cos(u),
    sympy.csc: lambda u: 1 / sin(u),
    sympy.sinc: lambda u: sin(u) / u,
    sympy.sech: lambda u: 1 / cosh(u),
    sympy.csch: lambda u: 1 / sinh(u),
    sympy.coth: lambda u: 1 / tanh(u),
    sympy.acot: lambda u: sympy.atan(1 / u),
    sympy.atan2: lambda y, x: sympy.Piecewise(
        (sympy.atan(y / x), x > 0), (sympy.pi / 2 * sympy.sign(y) - sympy.atan(x / y), True)
    ),
    sympy.atanh: lambda u: (log(1 + u) - log(1 - u)) / 2,
    sympy.acoth: lambda u: log((u + 1) / (u - 1)) / 2,
    sympy.acosh: lambda u: log(u + sqrt(u**2 - 1)),
    sympy.erfcinv: lambda u: sympy.erfinv(1 - u),
    sympy.gamma: lambda u: sympy.Piecewise(
        (exp(sympy.loggamma(u)), u > 0), (sympy.pi / sin(sympy.pi * u) / exp(sympy.loggamma(1 - u)), True)
    ),
    sympy.factorial: lambda u: sympy.gamma(u + 1),
    sympy.binomial: lambda n, k: sympy.gamma(n + 1) / sympy.gamma(k + 1) / sympy.gamma(n - k + 1),
    sympy.beta: lambda a, b: sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b),
    sympy.ceiling: lambda u: -sympy.floor(-u, evaluate=False),
}


@functools.lru_cache(maxsize=256)
def power(exponent: sympy.Rational) -> Function:
    """A low whole power has no feature of its own, and a high one is an exponential."""
    p, steep = gmpy2.mpq(exponent.p, exponent.q), E_FOLDS / float(abs(exponent))

    def stride(u: Interval) -> Real:
        if exponent.is_Integer and exponent > 0:
            return INF if steep >= 2 else steep * iv.most(u)
        return min(_NEAR, steep) * iv.least(u)

    domain = LINE if exponent.is_Integer else _POSITIVE
    return Function(lambda u: iv.power(u, p), exponent * X ** (exponent - 1), stride, domain)


def known(expr: sympy.Expr) -> tuple[Function, sympy.Expr] | None:
    """The outermost function and its argument."""
    if expr.is_Pow:
        return (power(expr.exp), expr.base) if expr.exp.is_Rational else None
    if expr.func in FUNCTIONS and len(expr.args) == 1:
        return FUNCTIONS[expr.func], expr.args[0]
    if isinstance(expr, sympy.polygamma | sympy.besselj) and expr.args[0].is_Integer:
        return _of_order(expr.func, int(expr.args[0])), expr.args[1]
    return None


@functools.lru_cache(maxsize=64)
def _of_order(func: sympy.FunctionClass, order: int) -> Function:
    slope = func(order, X).diff(X)
    if func is sympy.polygamma:
        return Function(iv.by_mpmath("polygamma", order), slope, _from_zero, _POSITIVE)
    return Function(functools.partial(_bessel, order), slope, lambda u: 12, entire=True)


def rewritten(expr: sympy.Expr) -> sympy.Expr | None:
    """The same in functions that the search knows."""
    if expr.is_Pow:
        return exp(expr.exp * log(expr.base), evaluate=False)
    if isinstance(expr, sympy.Mod | sympy.frac):
        return by_floor(expr)
    if isinstance(expr, Special) and (plain := in_plain_terms(expr)) != expr:
        return plain
    if isinstance(expr, sympy.Sum) and all(
        (high - low).is_Integer and high - low < 200 for _, low, high in expr.limits
    ):
        return expr.doit(deep=False)
    return _IDENTITIES[expr.func](*expr.args) if expr.func in _IDENTITIES else None


def centred(total: sympy.Add) -> sympy.Expr | None:
    """A power that was multiplied out, about its own centre again. Its terms would cancel beyond any interval."""
    x = next(iter(total.free_symbols), None)
    monomials = all(term.as_coeff_Mul()[1].as_base_exp()[0] in (1, x) for term in total.args)
    if len(total.args) < 4 or not (monomials and total.is_polynomial(x)) or (p := sympy.Poly(total, x)).degree() > 64:
        return None
    centre = -p.nth(p.degree() - 1) / p.LC() / p.degree()
    terms = p.to_field().shift(centre).terms()
    return sympy.Add(*(c * (x - centre) ** k for (k,), c in terms)) if len(terms) < len(total.args) - 1 else None


def without_cancellation(total: sympy.Add) -> sympy.Expr | None:
    """A sum such as 1 - tanh(u) or H(a) - H(b), in a form that shows its size and sign in the tails."""
    if len(total.args) != 2:
        return None
    (c, one), (k, other) = sorted((term.as_coeff_Mul() for term in total.args), key=lambda pair: pair[1] != 1)
    u = other.args[0] if other.args else S.Zero
    if one == 1 and isinstance(other, tanh | sympy.erf) and abs(c) == abs(k):
        return 2 * c / (1 + exp(-2 * k / c * u)) if other.func is tanh else c * H(-sqrt(2) * k / c * u) * 2
    if one == 1 and isinstance(other, H | sympy.erfc) and c == -k * other.func(-sympy.oo):
        return -k * other.func(-u, evaluate=False)
    if one == 1 and c == -k and other.is_Pow:
        if other.exp == 2 and isinstance(u, tanh):
            return c / cosh(u.args[0]) ** 2
        if other.exp == -1 and u.is_Add and 1 in u.args:
            return c * (u - 1) / u
    if c == -k and one.func == other.func and isinstance(one, H | tanh | sympy.erf | sympy.erfc):
        gap = sympy.expand_mul(one.args[0] - u)
        return c * gap * (cosh(X) ** -2 if one.func is tanh else one.func(X).diff(X)).xreplace({X: u + BETWEEN * gap})
    return None
