"""What an expert would write for the same numbers: a fixed trapezoid rule and a secant, with no error bound."""

import math

import flint
import numpy as np
from flint import arb
from scipy import special

_NODES = np.linspace(-9, 9, 61)
_WEIGHTS = np.exp(-_NODES * _NODES / 2) / np.exp(-_NODES * _NODES / 2).sum()


def gibbs_curve(loads: np.ndarray) -> np.ndarray:
    """The overlaps in doubles, by a secant in ln q_hat for all the loads at once."""

    def residual(u: np.ndarray) -> np.ndarray:
        variance = 1 / (1 + np.exp(u))
        drive = (1 / special.erfcx(np.sqrt((1 - variance) / 2)[:, None] * _NODES)) @ _WEIGHTS
        return u - np.log(loads * 2 / math.pi * drive / np.sqrt(variance))

    before = np.log(loads)
    old, u = residual(before), before + 0.5
    while np.abs(new := residual(u)).max() > 1e-13:
        step = np.divide(new * (u - before), new - old, out=np.zeros(len(u)), where=new != old)
        before, old, u = u, new, u - step
    return special.expit(u)


def _secant(f: object, a: arb, b: arb, digits: int) -> arb:
    fa = f(a)
    while abs(b - a) > arb(10) ** -(0.7 * digits):
        fb = f(b)
        a, fa, b = b, fb, (b - fb * (b - a) / (fb - fa)).mid()
    return b


def _rule(digits: int, strip: float) -> tuple[list[arb], list[arb]]:
    """For an integrand that is analytic within `strip` of the real line."""
    depth = digits * math.log(10)
    step = arb(2 * math.pi * strip / depth)
    reach = int(math.sqrt(2 * depth) / float(step)) + 1
    nodes = [step * k for k in range(-reach, reach + 1)]
    return nodes, [(-t * t / 2).exp() * step / (2 * arb.pi()).sqrt() for t in nodes]


def _tail(x: arb) -> arb:
    return (x / arb(2).sqrt()).erfc() / 2


def _drive(q: arb, nodes: list[arb], weights: list[arb]) -> arb:
    scale = (q / 2).sqrt()
    total = sum(w * (-(x := scale * t) * x).exp() / x.erfc() for t, w in zip(nodes, weights, strict=True))
    return 2 * total / arb.pi() / (1 - q).sqrt()


def gibbs_overlap(load: int, digits: int) -> str:
    with flint.ctx.workdps(digits + 5):
        rule, start = _rule(digits + 5, 2.8), arb(gibbs_curve(np.array([float(load)]))[0])
        found = _secant(lambda q: q / (1 - q) - load * _drive(q, *rule), start, start + 1e-14, int(digits * 1.2))
        return found.str(digits, radius=False)


def ising_transition(digits: int) -> str:
    """With alpha and q explicit in q_hat, one unknown is left, and it is given a good guess."""
    with flint.ctx.workdps(digits + 5):
        nodes, weights = _rule(digits + 2, 1.3)

        def mean(f: object) -> arb:
            return sum(w * f(t) for t, w in zip(nodes, weights, strict=True))

        def state(hat: arb) -> tuple[arb, arb]:
            root = hat.sqrt()
            q = mean(lambda t: (hat + root * t).tanh())
            load, slope = hat / _drive(q, nodes, weights), (q / (1 - q)).sqrt()
            energy = 2 * mean(lambda t: (chance := _tail(slope * t)) * chance.log())
            return load, -hat * (1 + q) / 2 + mean(lambda t: (2 * (hat + root * t).cosh()).log()) + load * energy

        return state(_secant(lambda hat: state(hat)[1], arb(1.5), arb(1.7), digits))[0].str(digits, radius=False)
