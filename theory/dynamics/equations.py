"""From an update rule to the differential equations of the student's angle and length."""

import functools
from dataclasses import dataclass

import sympy
from scipy import special
from sympy import cos, cot, exp, pi, sin, sqrt

from ..core import Arithmetic, Array, Derivation, Digits, Mpf, Scalar, average
from ..core.symbolic import Average, H, Label, Special, in_plain_terms, margin, phi, plain, theta
from .features import marks
from .variables import length

_MAX_POWER = 12  # of the margin in F^2; closed forms swell beyond
ANGLE_RATE = Label("dtheta/dalpha", r"\frac{d\theta}{d\alpha}")
LENGTH_RATE = Label("dlength/dalpha", r"\frac{d\ell}{d\alpha}")
F, V, B, C = sympy.symbols("F V B C", real=True)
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


def best_modulation(d: Derivation) -> sympy.Expr:
    """The F that turns the student fastest; the rate is a quadratic in F at each margin."""
    gain = _rates(0, 0)[0].subs({name: F**power * kernel for name, (power, kernel) in _KERNELS.items()})
    d.say(r"At each margin, the integrand of $d\theta/d\alpha$ below is a quadratic in $F$. Take its minimum.")
    return -gain.coeff(F, 1) / (2 * gain.coeff(F, 2))


def derive(d: Derivation, modulation: sympy.Expr, queries: bool, drift: sympy.Expr, decay: sympy.Expr) -> Flow:
    """Record the equations of a rule in `d`."""
    text = (
        r"The student $\mathbf{J}$ has length $\ell \sqrt{n}$ and angle $\theta$ to the teacher. Each pattern $\xi$, "
        r"with its label $\sigma$, is used once: $\mathbf{J} \to \mathbf{J} + F \sigma \xi / \sqrt{n}$. The margin "
        r"is the component of $\sigma\xi$ along the student, and this rule has the modulation"
    )
    modulation = d.step(text, F, modulation)
    if decay != 0:
        text = r"Each step also shrinks the student by the factor $1 - \Lambda/n$."
        decay = d.step(text, sympy.Symbol("Lambda"), decay)
    if drift != 0:
        text = r"After each step the teacher turns at random, keeping the overlap $1 - D/n$ with itself, where"
        drift = d.step(text, sympy.Symbol("D"), drift)
    d.say(
        r"Let $v$ be the component of $\sigma\xi$ across the student, towards the teacher. The label confines it to "
        r"$v \sin\theta > -\text{margin} \cos\theta$, and it is integrated out. "
        + ("A query is orthogonal to the student: its margin is zero." if queries else "The margin is Gaussian.")
    )
    averages = {}
    for name, meaning in ((V, "$F v$"), (B, "$F$ times the margin"), (C, "$F^2$")):
        power, kernel = _KERNELS[name]
        if queries:
            averages[name] = shown = (modulation**power * kernel).subs(margin, 0)
        else:
            averages[name], shown = _averaged(modulation**power, name, marks(modulation))
        d.define(f"The mean of {meaning} is", name, shown, lemma="online.averages")
    first = r"As $n \to \infty$, $\mathbf{J}\cdot\mathbf{T}$ and $|\mathbf{J}|^2$ follow their mean changes. So"
    rates = []
    for text, left, right in zip((first, "and"), (ANGLE_RATE, LENGTH_RATE), _rates(drift, decay), strict=True):
        rates.append(d.lemma("online.user_rule", text, left, right))
        d.equations[left] = sympy.expand_mul(d.unfolded(rates[-1]))
    return Flow(rates[0], rates[1], averages, drift, decay)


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
