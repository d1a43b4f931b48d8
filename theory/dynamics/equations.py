"""From an update rule to the differential equations of the student's angle and length."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy
from scipy import special
from sympy import cos, cot, exp, pi, sin, sqrt

from ..core import Arithmetic, Array, Derivation, Digits, Mpf, Scalar, average, latex
from ..core.symbolic import Average, H, Label, Special, in_plain_terms, margin, phi, plain, theta
from .features import marks
from .variables import length

_MAX_POWER = 12  # of the margin in F^2; closed forms swell beyond
ANGLE_RATE = Label("dtheta/dalpha", r"\frac{d\theta}{d\alpha}")
LENGTH_RATE = Label("dlength/dalpha", r"\frac{d\ell}{d\alpha}")
F, V, B, C = sympy.symbols("F V B C", real=True)
_SHORT = 40  # operations in a rate that is shown with its averages written out
_n = Label("n", "n")
_precision, _tilt, _cot = sympy.Dummy(positive=True), sympy.Dummy(real=True), sympy.Dummy(real=True)

# For each average, the power of F and its weight once the teacher's field is integrated out.
_KERNELS = {
    V: (1, 2 * phi(margin * cot(theta))),
    B: (1, 2 * margin * H(-margin * cot(theta))),
    C: (2, 2 * H(-margin * cot(theta))),
}


class Wedge(Special):
    """`Wedge(k, x)` is the integral of sin^k from 0 to x. Its elementary form cancels at small x."""

    nargs = 2

    def _as_plain(self) -> sympy.Expr:
        k, x = self.args
        if k < 2:
            return 1 - cos(x) if k else x
        return ((k - 1) * in_plain_terms(Wedge(k - 2, x)) - sin(x) ** (k - 1) * cos(x)) / k

    @staticmethod
    def _numeric(arithmetic: Arithmetic, k: Scalar, x: Array) -> Array:
        k, square = int(k), arithmetic.function("sin")(x / 2) ** 2
        a = (k + 1) / 2
        if isinstance(arithmetic, Digits):
            ctx = arithmetic.ctx

            def scalar(x: Mpf) -> Mpf:
                with ctx.extraprec(10 + (k + 2) * max(0, -ctx.mag(x))):
                    cosine, sine = ctx.cos_sin(x)
                    total = 1 - cosine if k % 2 else x
                    for j in range(2 + k % 2, k + 1, 2):
                        total = ((j - 1) * total - sine ** (j - 1) * cosine) / j
                return +total

            return arithmetic.elementwise(scalar)(x)
        if k < 2:
            return 2 * square if k else x
        near = special.betainc(a, a, square)
        far = 1 - special.betainc(a, a, arithmetic.function("cos")(x / 2) ** 2)
        return 2**k * special.beta(a, a) * (near * (square < 0.5) + far * (square >= 0.5))


@dataclass(frozen=True)
class Flow:
    """The rates of the angle and the length in terms of V, B and C, and those in a form that does not cancel."""

    angle: sympy.Expr
    length: sympy.Expr
    averages: dict[sympy.Symbol, sympy.Expr]
    drift: sympy.Expr
    decay: sympy.Expr


@functools.cache
def _general_rates() -> tuple[sympy.Expr, sympy.Expr]:
    """The mean change of J.T and J.J in one step, and from them the rates, by the chain rule."""
    step, v, drift, decay = sympy.symbols("step v drift decay")  # step = 1/n
    along, square = length * cos(theta), length**2
    shrink = 1 - decay * step
    new_along = (1 - drift * step) * (shrink * along + F * (margin * cos(theta) + v * sin(theta)) * step)
    new_square = shrink**2 * square + (2 * shrink * F * length * margin + F**2) * step
    balance = [
        sympy.expand(new.diff(step).subs(step, 0)).subs({F * v: V, F * margin: B, F**2: C})
        - (old.diff(theta) * ANGLE_RATE + old.diff(length) * LENGTH_RATE)
        for old, new in ((along, new_along), (square, new_square))
    ]
    ((angle_rate, length_rate),) = sympy.linsolve(balance, ANGLE_RATE, LENGTH_RATE)
    return sympy.expand(angle_rate).subs(cos(theta) / sin(theta), cot(theta)), sympy.expand(length_rate)


def _rates(drift: sympy.Expr, decay: sympy.Expr) -> list[sympy.Expr]:
    given = {sympy.Symbol("drift"): sympy.S(drift), sympy.Symbol("decay"): sympy.S(decay)}
    return [rate.xreplace(given) for rate in _general_rates()]


def best_modulation(d: Derivation, queries: bool = False) -> sympy.Expr:
    """The F that turns the student fastest; the rate is a quadratic in F at each margin."""
    rate = _rates(0, 0)[0].subs({name: F**power * kernel for name, (power, kernel) in _KERNELS.items()})
    text = "With $v$ integrated out, the rate of the angle is a quadratic in $F$"
    if queries:
        rate = d.step(f"{text}. The best step is at its minimum.", ANGLE_RATE, rate.subs(margin, 0))
    else:
        u = _margin_letter()
        text = f"{text} at each margin. The best step is at its minimum."
        rate = d.step(text, ANGLE_RATE, Average(rate.xreplace({margin: u}), u)).args[0].xreplace({u: margin})
    return -rate.coeff(F, 1) / (2 * rate.coeff(F, 2))


def _margin_letter(*parameters: sympy.Symbol) -> Label:
    """The margin as it is shown, by a letter that no parameter of the rule has."""
    taken = {symbol.name for symbol in parameters}
    letter = next(x for k in itertools.count() if (x := f"u_{k}" if k else "u") not in taken)
    return Label(margin.name, latex.formula(sympy.Symbol(letter)), real=True)


def derive(
    d: Derivation,
    modulation: Callable[[Derivation], sympy.Expr],
    queries: bool,
    drift: sympy.Expr,
    decay: sympy.Expr,
    parameters: Sequence[sympy.Symbol] = (),
) -> Flow:
    """Record the equations of a rule in `d`. `modulation(d)` gives its F, and may record how."""
    u = _margin_letter(*parameters)
    _state_the_step(d, u, queries, drift, decay)
    text = (
        r"As $n \to \infty$, $\mathbf{J}\cdot\mathbf{T}$ and $|\mathbf{J}|^2$ follow their mean changes, and the chain "
        r"rule gives those of the angle and the length."
    )
    rates = {
        left: d.lemma("online.user_rule", text, left, right)
        for left, right in zip((ANGLE_RATE, LENGTH_RATE), _rates(drift, decay), strict=True)
    }
    shown = sympy.S(modulation(d)).xreplace({margin: u})
    size = d.step("This rule has the modulation", F, shown)
    size, averages = size.xreplace({u: margin}), {}
    text = "For this modulation the three means are"
    for name, (power, kernel) in _KERNELS.items():
        if queries:
            averages[name] = shown = (size**power * kernel).subs(margin, 0)
        else:
            averages[name], shown = _averaged(size**power, name, marks(size))
        d.define(text, name, shown.xreplace({margin: u}), lemma="online.averages")
    for left, rate in rates.items():
        d.equations[left] = sympy.expand_mul(d.unfolded(rate)).xreplace({u: margin})
    return Flow(rates[ANGLE_RATE], rates[LENGTH_RATE], averages, drift, decay)


def _state_the_step(d: Derivation, u: Label, queries: bool, drift: sympy.Expr, decay: sympy.Expr) -> None:
    student, letter = Label("J", r"\mathbf{J}"), u.latex
    text = (
        r"The student $\mathbf{J}$ has the length $\ell \sqrt{n}$, and the angle $\theta$ to the unit teacher "
        r"$\mathbf{T}$. Each of $\alpha n$ patterns $\boldsymbol{\xi}$, with its label $\sigma$, is used for one "
        r"step, whose size is the modulation $F$."
    )
    text += " The student also decays a little." if decay != 0 else ""
    step = F * Label("sigma", r"\sigma") * Label("xi", r"\boldsymbol{\xi}") / sqrt(_n)
    d.state(text, Label("J'", r"\mathbf{J}'"), (1 - decay / _n) * student + step)
    if drift != 0:
        text = "After each step the teacher turns at random, and keeps with itself the overlap"
        d.state(text, Label("T.T'", r"\mathbf{T}\cdot\mathbf{T}'"), 1 - drift / _n)
    text = (
        rf"Let $\sigma\boldsymbol{{\xi}}$ have the component ${letter}$ along the student, the margin, and $v$ "
        "across it, towards the teacher. "
        + (
            rf"A query has ${letter} = 0$, and its label confines the Gaussian $v$ to $v > 0$."
            if queries
            else rf"Both are Gaussian, but the label confines them to ${letter} \cos\theta + v \sin\theta > 0$."
        )
        + " Three means describe a step."
    )
    for name, mean in ((V, "F v"), (B, f"F {letter}"), (C, "F^2")):
        d.state(text, name, Label(f"<{mean}>", rf"\langle {mean} \rangle"))


def write_out(d: Derivation, parameters: Sequence[sympy.Symbol]) -> None:
    """Record the two equations with their means put in, if that leaves them short."""
    if all(sympy.count_ops(rate) < _SHORT for rate in d.equations.values()):
        u = _margin_letter(*parameters)
        for left, rate in d.equations.items():
            plainer = rate.subs(sin(theta) * cot(theta), cos(theta))
            factored = sympy.factor_terms(plainer)
            shorter = sympy.count_ops(factored) < 0.75 * sympy.count_ops(plainer)  # enough to pay for the brackets
            shown = (factored if shorter else plainer).xreplace({margin: u})
            shown = d.step("With these means the equations of motion are", left, shown)
            d.equations[left] = shown.xreplace({u: margin})


def _averaged(f: sympy.Expr, name: sympy.Symbol, marked: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """One of the three averages, for computing and for reading."""
    x = sympy.Dummy("x", positive=True)
    halves = {side: f.subs(margin, side * x) for side in (1, -1)}
    small = not any(p.base.has(margin) and (p.exp - _MAX_POWER).is_positive for p in f.atoms(sympy.Pow))
    if small and all(half.is_polynomial(x) for half in halves.values()):
        return _polynomial_average(halves, x, name)
    integrand = f * _KERNELS[name][1]
    if integrand.subs(margin, -margin) == -integrand:
        return sympy.S.Zero, sympy.S.Zero
    closed = _gaussian_closed_form(f, name) if small else None
    return average(integrand * marked, margin), average(integrand, margin) if closed is None else closed


def _polynomial_average(
    halves: dict[int, sympy.Expr], x: sympy.Symbol, name: sympy.Symbol
) -> tuple[sympy.Expr, sympy.Expr]:
    """As `_averaged`, for a polynomial in x = |margin| on each side of zero."""
    # Multiplied out, a schedule such as exp(-(alpha - 5)^2) would overflow or cancel.
    parts = set().union(*(half.atoms(sympy.Function, sympy.Pow) for half in halves.values()))
    hidden = {part: sympy.Dummy() for part in parts if part.has(sympy.Add, exp) and not part.has(x)}
    polynomials = {side: sympy.Poly(half.xreplace(hidden), x) for side, half in halves.items()}
    total = sympy.Add(*(c * _half_moment(name, side, k) for side, p in polynomials.items() for (k,), c in p.terms()))
    back = {dummy: part for part, dummy in hidden.items()}
    return total.xreplace(back), sympy.factor_terms(sympy.expand(plain(total))).xreplace(back)


def _half_moment(name: sympy.Symbol, side: int, k: int) -> sympy.Expr:
    """An average of |margin|^k over one sign of the margin, which is a wedge of the Gaussian plane."""
    if name == V:
        return _radial(k) * sin(theta) ** (k + 1) / pi
    k, sign = (k + 1, side) if name == B else (k, 1)
    return sign * _radial(k + 1) * Wedge(k, pi - theta if side > 0 else theta) / pi


def _radial(k: int) -> sympy.Expr:
    """The integral of r^k exp(-r^2/2) over r > 0."""
    return sqrt(2) ** (k - 1) * sympy.gamma(sympy.Rational(k + 1, 2))


def _gaussian_closed_form(f: sympy.Expr, name: sympy.Symbol) -> sympy.Expr | None:
    """The average of polynomials times Gaussians, as derivatives of that of one Gaussian; else None."""
    total = sympy.S.Zero
    for term in sympy.Add.make_args(sympy.expand(f * margin if name == B else f)):
        exponent = sympy.Add(*(x.exp for x in sympy.Mul.make_args(term) if x.func is exp))
        factor, k = sympy.Mul(*(x for x in sympy.Mul.make_args(term) if x.func is not exp)).as_coeff_exponent(margin)
        quadratic = exponent.is_polynomial(margin) and sympy.degree(exponent, margin) <= 2
        if factor.has(margin) or not (k.is_Integer and 0 <= k <= _MAX_POWER // 2 and quadratic):
            return None
        constant, linear, square = (sympy.Poly(exponent, margin).nth(j) for j in range(3))
        if (1 - 2 * square).is_nonpositive:
            return None
        at = {_precision: 1 - 2 * square, _tilt: linear, _cot: cot(theta)}
        total += factor * exp(constant) * _gaussian_moment(C if name == B else name, k).xreplace(at)
    return total


@functools.cache
def _gaussian_moment(name: sympy.Symbol, k: int) -> sympy.Expr:
    """The average of margin^k times a tilted Gaussian."""
    if k:
        return sympy.expand_mul(_gaussian_moment(name, k - 1).diff(_tilt), deep=False)
    kernel = _KERNELS[name][1].subs(cot(theta), _cot)
    return Average(exp(_tilt * margin + (1 - _precision) * margin**2 / 2) * kernel, margin).doit()
