"""The power law that a rule follows at large alpha, by dominant balance."""

import itertools

import sympy
from sympy import Integral, cot, oo, pi

from ..core import Average, Constant, Derivation, NoExpansion, alpha, epsilon, phi, theta
from .equations import ANGLE_RATE, LENGTH_RATE, B, C, Flow, V
from .variables import length

_a, _b = sympy.symbols("a b", positive=True)
_p, _q = sympy.symbols("p q", real=True)


def power_law(d: Derivation, flow: Flow, claim: str) -> sympy.Expr:
    """The leading term of epsilon. `claim` must show that the solution does approach it."""
    angle_rate = _small_angle(d, flow.angle)
    for constant in angle_rate.atoms(Constant):
        text = (
            r"At large $\alpha$ only margins of order $\theta$ count. With $x = u \cot\theta$ the means hold the number"
        )
        value = d.step(text, constant.label, constant.definition)
        angle_rate = angle_rate.xreplace({constant: Constant(constant.label, value)})
    text = r"At large $\alpha$ the angle is small, and only the leading term of each mean counts."
    angle_rate = d.step(text, ANGLE_RATE, angle_rate, "~")
    ansatz = {theta: _a * alpha**-_p, length: _b * alpha**_q}
    equations = [(ansatz[theta], angle_rate)]
    if angle_rate.has(length):
        equations.append((ansatz[length], d.step(text, LENGTH_RATE, _small_angle(d, flow.length), "~")))
    (angle,) = _balances([[_split(-x.diff(alpha)), *_terms(rate, ansatz)] for x, rate in equations])
    text = r"Only one choice of powers of $\alpha$ balances the largest terms, and the error $\theta/\pi$ falls as"
    return d.lemma(claim, text, epsilon, angle / pi, "~")


def _small_angle(d: Derivation, rate: sympy.Expr) -> sympy.Expr:
    leading = {name: _leading(d.definitions[name]) for name in (V, B, C) if rate.has(name)}
    return sympy.expand(rate.xreplace({**leading, cot(theta): 1 / theta}))


def _leading(average: sympy.Expr) -> sympy.Expr:
    factor, integral = average.as_independent(Average, as_Add=False)
    if isinstance(integral, Average):  # only margins of order theta count, where the Gaussian is flat
        x = sympy.Symbol("x", real=True)
        shape = integral.args[0].subs(integral.args[1], x / cot(theta))
        if shape.has(theta):
            raise NoExpansion("the modulation does not scale with the angle")
        return _leading(factor) * theta * phi(0) * Constant(sympy.Symbol("K"), Integral(shape, (x, -oo, oo)))
    if not average.has(theta):
        return average
    return average.subs(cot(theta), sympy.cos(theta) / sympy.sin(theta)).series(theta, 0, 5).as_leading_term(theta)


def _terms(rate: sympy.Expr, ansatz: dict[sympy.Expr, sympy.Expr]) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """Each kind of term as (amplitude, power of alpha)."""
    kinds: dict[sympy.Expr, sympy.Expr] = {}
    for term in sympy.Add.make_args(rate):
        amplitude, power = _split(term.subs(ansatz))
        kinds[power] = kinds.get(power, 0) + amplitude
    return [(amplitude, power) for power, amplitude in kinds.items()]


def _split(term: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    return term.subs(alpha, 1), sympy.expand(term.diff(alpha).subs(alpha, 1) / term.subs(alpha, 1)).cancel()


def _balances(equations: list[list[tuple[sympy.Expr, sympy.Expr]]]) -> set[sympy.Expr]:
    """Every decaying power law for theta at which the largest terms of each equation cancel."""
    powers, amplitudes, found = [_p, _q][: len(equations)], [_a, _b][: len(equations)], set()
    pairs = itertools.product(*(itertools.combinations(terms, 2) for terms in equations))
    choices = {x for pair in pairs for x in sympy.linsolve([one[1] - other[1] for one, other in pair], powers)}
    for choice in choices:
        if not all(x.is_positive for x in choice):
            continue
        chosen, balance = dict(zip(powers, choice, strict=True)), []
        for terms in equations:
            top = max(power.subs(chosen) for _, power in terms)
            balance.append(sum(amplitude.subs(chosen) for amplitude, power in terms if power.subs(chosen) == top))
        for solution in sympy.solve(balance, amplitudes, dict=True):
            found.add(sympy.factor(solution[_a]) * alpha ** -chosen[_p])
    return found
