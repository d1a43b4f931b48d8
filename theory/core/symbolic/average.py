"""The Gaussian average, the identities that give it in closed form, and its series in a parameter."""

import math
from collections.abc import Mapping

import sympy
from sympy import I, S, exp, sqrt

from . import hook
from .arguments import shown
from .convergence import exists
from .functions import H, Numeric, Sigmoid, phi
from .printers import Printer, prettyForm, printed
from .switches import STAIRS, SWITCHES

_UNDEFINED = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, sympy.AccumBounds)
_MAX_LEADING_ORDER = 12


class Binder(sympy.Expr):
    """An expression whose second argument is a variable bound in the first."""

    is_commutative = True
    is_extended_real = True

    @property
    def bound_symbols(self) -> list[sympy.Symbol]:
        return [self.args[1]]

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        body, variable, *others = self.args
        return set().union(body.free_symbols - {variable}, *(other.free_symbols for other in others))

    @property
    def is_number(self) -> bool:
        return not self.free_symbols

    @property
    def canonical_variables(self) -> dict[sympy.Symbol, sympy.Symbol]:
        # SymPy's own choice gives nested variables one name, so that the inner captures the outer.
        return {self.args[1]: sympy.Symbol(f"_bound{len(self.atoms(Binder))}")}

    def _eval_subs(self, old: sympy.Expr, new: sympy.Expr) -> sympy.Expr | None:
        body, variable, *others = self.args
        if variable in old.free_symbols:
            return self.func(body, variable, *(other.subs(old, new) for other in others))
        namesake = not variable.is_Dummy and any(symbol.name == variable.name for symbol in new.free_symbols)
        if (namesake or variable in new.free_symbols) and body.has(old):  # rename, lest the variable be captured
            fresh = sympy.Dummy(variable.name, **variable.assumptions0)
            return self.func(body.subs(variable, fresh), fresh, *others).subs(old, new)
        return None

    def _eval_evalf(self, prec: int) -> sympy.Float | None:
        return hook.compiler.evalf(self, prec)

    def _pythoncode(self, printer: Printer) -> str:
        return hook.generated_call(self, printer, "_quenched_floats")

    def _mpmathcode(self, printer: Printer) -> str:
        return hook.generated_call(self, printer, "_quenched_mpmath")

    _numpycode = _lambdacode = _pythoncode


def substituted(expr: sympy.Expr, values: Mapping[sympy.Expr, sympy.Expr]) -> sympy.Expr:
    """`expr` with these values put in at once, so that no bound variable is replaced or captures one."""
    binds = expr.has(Binder, sympy.Integral, sympy.Sum, sympy.Derivative)  # only then is the slow, careful way needed
    return expr.subs(values, simultaneous=True) if binds else expr.xreplace(values)


class Average(Binder):
    """`Average(f, t)` is the integral of f Dt: the mean of f over a standard normal t.

    `doit()` gives a closed form where one is known, and `sympy.N` a quadrature.

    >>> from theory import Average, H, t
    >>> Average(abs(t), t).doit()
    sqrt(2)/sqrt(pi)
    >>> Average(H(t) ** 2, t).evalf(20)
    0.33333333333333333333
    """

    def __new__(cls, integrand: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr:
        if not isinstance(variable, sympy.Symbol):
            raise ValueError(f"Average(expr, t) needs a symbol to average over, not {variable!r}")
        if variable.is_nonnegative or variable.is_nonpositive or variable.is_integer:
            raise ValueError(f"Average(expr, t) needs a symbol that takes all real values, and {variable} does not")
        integrand = sympy.sympify(integrand, strict=True)
        namesakes = {s: variable for s in integrand.free_symbols if s.name == variable.name}
        if not isinstance(variable, sympy.Dummy):
            integrand = integrand.xreplace(namesakes)
        if variable not in integrand.free_symbols:
            return integrand
        return sympy.Expr.__new__(cls, integrand, variable)

    def _eval_derivative(self, symbol: sympy.Symbol) -> sympy.Expr:
        integrand, variable = self.args
        if symbol == variable:
            return S.Zero
        moving = (piece.cond for e in integrand.atoms(sympy.Piecewise) for piece in e.args)
        if any({symbol, variable} <= part.free_symbols for part in (*moving, *_hidden_jumps(integrand, variable))):
            raise ValueError(f"a breakpoint moves with {symbol}: differentiate the Gaussian kernel instead")
        return average(integrand.diff(symbol), variable)

    def doit(self, **hints: object) -> sympy.Expr:
        integrand, variable = self.args
        integrand = integrand.doit(**hints)
        terms = sympy.Add.make_args(sympy.expand_mul(sympy.expand_multinomial(integrand)))
        parts = [term.as_independent(variable, as_Add=False) for term in terms]
        if any(exists(part, variable) is False for _, part in parts):  # the terms may yet cancel
            exists(integrand, variable, or_raise=True)
            return Average(integrand, variable)
        return sympy.Add(*(factor * _closed_form(part, variable) for factor, part in parts))

    def _eval_nseries(self, x: sympy.Symbol, n: int, logx: sympy.Expr | None, cdir: int = 0) -> sympy.Expr:
        return _expanded(self, x, n)

    def _eval_as_leading_term(self, x: sympy.Symbol, logx: sympy.Expr | None = None, cdir: int = 0) -> sympy.Expr:
        for order in range(1, _MAX_LEADING_ORDER):
            if (found := _expanded(self, x, order).removeO()) != 0:
                return found.as_leading_term(x)
        raise ValueError(f"no leading term of {shown(self)} is known")

    def _eval_rewrite_as_Integral(self, integrand: sympy.Expr, variable: sympy.Symbol, **hints: object) -> sympy.Expr:
        return sympy.Integral(integrand * phi(variable), (variable, -sympy.oo, sympy.oo))

    def _latex(self, printer: Printer, exp: str | None = None) -> str:
        integrand, variable = self.args
        body = printed(printer, integrand)
        body = rf"\left[{body}\right]" if integrand.is_Add or body.startswith("-") else body
        text = rf"\int\! D{printed(printer, variable)}\, {body}"
        return rf"\left[{text}\right]^{{{exp}}}" if exp else text

    def _pretty(self, printer: Printer) -> prettyForm:
        integrand, variable = self.args
        return printed(printer, sympy.Function(f"E_{variable.name}")(integrand))


class Searched(Average):
    """An average of a user's integrand, whose panels come from a search and not from shapes that are known."""

    def doit(self, **hints: object) -> sympy.Expr:
        return searched(super().doit(**hints))


def _hidden_jumps(integrand: sympy.Expr, t: sympy.Symbol) -> list[sympy.Expr]:
    """Expressions at whose zeros the integrand may jump, though SymPy's derivative has no delta function there."""
    found = [e.args[0] for e in integrand.atoms(sympy.acot, sympy.atan2, sympy.arg)]
    for step in integrand.atoms(sympy.atan, sympy.tanh, sympy.erf, sympy.erfc, sympy.exp, H, Sigmoid):
        poles = (p for p in step.args[0].atoms(sympy.Pow) if p.exp.is_odd and p.exp.is_negative)
        found += [p.base for p in poles if p.base.is_polynomial(t)]
    real = {x: sympy.Dummy(real=True) for x in integrand.free_symbols if x.is_real is None}
    return [u for u in found if not u.xreplace(real).is_nonzero]


def searched(expr: sympy.Expr) -> sympy.Expr:
    """`expr` with each average searched, unless it holds a solver's own function, which has no formula to search."""

    def is_known(f: Numeric) -> bool:
        return hook.compiler.can_bound(f.func(*(x if x.is_number else sympy.Dummy() for x in f.args)))

    def is_open(e: sympy.Basic) -> bool:
        return type(e) is Average and all(map(is_known, e.atoms(Numeric)))

    return expr.replace(is_open, lambda e: Searched(*e.args))


def average(integrand: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr:
    """An average with its constant factor in front."""
    factor, rest = sympy.sympify(integrand).as_independent(variable, as_Add=False)
    return factor * Average(rest, variable)


def by_parts(integrand: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """An integrand of equal average with no factor t, by Stein's lemma <t f(t)> = <f'(t)>."""
    terms = sympy.Add.make_args(sympy.expand_mul(integrand))
    has_t = [any(factor.as_base_exp()[0] == t for factor in sympy.Mul.make_args(term)) for term in terms]
    if not any(has_t):
        return sympy.Add(*terms)
    lowered = ((term / t).diff(t) if found else term for term, found in zip(terms, has_t, strict=True))
    return by_parts(sympy.Add(*lowered), t)


def _half_moment(order: int) -> sympy.Expr:
    """The integral of t**order Dt over t > 0; `sympy.integrate` would take longer to load than all else."""
    return sympy.factorial2(order - 1) * (sqrt(2 / sympy.pi) if order % 2 else S.One) / 2


def _closed_form(term: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    if term.is_polynomial(t):
        return sympy.Add(*(c * sympy.factorial2(k - 1) for (k,), c in sympy.Poly(term, t).terms() if k % 2 == 0))
    if isinstance(term, H) and not term.has(I) and term.args[0].is_polynomial(t) and sympy.degree(term.args[0], t) == 1:
        slope, offset = sympy.Poly(term.args[0], t).all_coeffs()
        return H(offset / sqrt(1 + slope**2))
    if term.has(sympy.DiracDelta):  # the two halves of the line would both miss it
        return _sifted(term, t)
    x = sympy.Dummy("x", positive=True)
    halves = [sympy.powsimp(term.subs(t, side * x)) for side in (1, -1)]
    if sympy.expand(sum(halves)) == 0 and exists(term, t):
        return S.Zero
    if all(half.is_polynomial(x) for half in halves):
        return sympy.Add(*(c * _half_moment(k) for (k,), c in sympy.Poly(sum(halves), x).terms()))
    return _tilted(sympy.powsimp(term), t)


def _sifted(term: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """The average of a polynomial times the delta function of a linear argument."""
    delta = next(iter(term.atoms(sympy.DiracDelta)))
    rest, slope = term / delta, delta.args[0].diff(t)
    if delta.args[1:] or not rest.is_polynomial(t) or slope == 0 or slope.has(t):
        return Average(term, t)
    return (rest * phi(t) / abs(slope)).subs(t, -delta.args[0].subs(t, 0) / slope)


def _tilted(term: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
    """Absorb a factor exp(quadratic) into the measure, by completing the square."""
    for factor in sympy.Mul.make_args(term):
        if factor.func is exp and factor.exp.is_polynomial(t) and sympy.degree(factor.exp, t) <= 2:
            constant, linear, square = (sympy.Poly(factor.exp, t).nth(k) for k in range(3))
            precision = 1 - 2 * square
            if precision.is_nonpositive or sympy.re(precision).is_nonpositive:
                break
            if factor.has(I) and not (term / factor).is_polynomial(t):  # the path would move across kinks or poles
                break
            rest = (term / factor).subs(t, linear / precision + t / sqrt(precision))
            return exp(constant + linear**2 / (2 * precision)) / sqrt(precision) * Average(rest, t).doit()
    return Average(term, t)


def _expanded(mean: Average, x: sympy.Symbol, order: int) -> sympy.Expr:
    """About x = 0, from above. Roots of x are allowed, as in tanh(x + sqrt(x) t)."""
    integrand, t = mean.args
    if not (closed := mean.doit()).has(Average):
        return closed.nseries(x, n=order)
    factor, rest = integrand.as_independent(t, as_Add=False)
    if factor.has(x):
        return (factor * Average(rest, t)).nseries(x, n=order)
    root = math.lcm(*(p.exp.q for p in integrand.atoms(sympy.Pow) if p.base.has(x) and p.exp.is_Rational))
    u = sympy.Dummy("u", positive=True)
    derivative, terms = integrand.subs(x, u**root), []
    _require_smooth(mean, derivative, u)
    # Further terms must exist for the remainder to be that small: in a function of u**4, the next four.
    curved = (e for e in derivative.atoms(sympy.Function, sympy.Pow) if not (e.is_Pow and _is_natural(e.exp)))
    further = max([1, *(_degree(arg, u) for e in curved for arg in e.args)])
    for k in range(math.ceil(order * root) + further):
        derivative = derivative.diff(u) if k else derivative
        coefficient = derivative.subs(u, 0)
        others = dict.fromkeys(coefficient.free_symbols - {t}, S.One)
        if coefficient.has(*_UNDEFINED) or not (exists(coefficient, t) or exists(coefficient.subs(others), t)):
            raise ValueError(f"no series of {shown(mean)} is known: the average of a term does not converge")
        if k < order * root:
            terms.append(Average(coefficient, t).doit() / sympy.factorial(k) * x ** sympy.Rational(k, root))
    return sympy.Add(*terms) + sympy.Order(x**order, x)


def _is_natural(exponent: sympy.Expr) -> bool:
    return bool(exponent.is_Integer and exponent > 0)


def _degree(expr: sympy.Basic, u: sympy.Symbol) -> int:
    """Its degree as a polynomial, if each function stood for its argument."""
    if not expr.args:
        return int(expr == u)
    degrees = [_degree(arg, u) for arg in expr.args]
    if expr.is_Pow and _is_natural(expr.exp):
        return degrees[0] * int(expr.exp)
    return sum(degrees) if expr.is_Mul else max(degrees)


def _require_smooth(mean: Average, integrand: sympy.Expr, u: sympy.Symbol) -> None:
    t = mean.args[1]
    if any(part.has(u) and part.has(t) for part in _hidden_jumps(integrand, t)):
        raise ValueError(f"no series of {shown(mean)} is known: a breakpoint moves with the parameter")
    for part in sympy.postorder_traversal(integrand):
        if isinstance(part, (*SWITCHES, *STAIRS, sympy.DiracDelta)) and part.has(u):
            raise ValueError(f"no series of {shown(mean)} is known: a breakpoint moves with the parameter")
        if isinstance(part, sympy.Expr) and part.has(u) and part.subs(u, 0).has(*_UNDEFINED):
            raise ValueError(f"no series of {shown(mean)} is known: its integrand is singular in the parameter there")
