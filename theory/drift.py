"""A drifting teacher, tracked by on-line Hebb steps with weight decay.

After each example the teacher turns at random, keeping the overlap 1 - eta/n with itself.
"""

import functools

import sympy
from sympy import acos, cos, cot, oo, sin, sqrt

from . import core
from .core import Argument, Derivation, Label, R, our_reading, result, symbols, theta
from .dynamics.equations import derive
from .dynamics.rule import Dynamics
from .dynamics.variables import length
from .special.angle import error_at

eta = sympy.Symbol("eta", positive=True)
decay = Label("decay", r"\Lambda", positive=True)
ETA, DECAY = Argument(eta, 0, oo, "[)"), Argument(decay, 0, oo, "[)")
SOURCE = our_reading("section 2.6")

_DOC = "Hebb steps with weight decay follow a drifting teacher."
hebb = Dynamics(_DOC, lambda d: 1, source=SOURCE, parameters=[ETA, DECAY], drift=eta, decay=decay)


@functools.cache
def _stationary_square() -> Derivation:
    """The square of the overlap at which both rates vanish."""
    d = Derivation()
    derive(d, lambda d: sympy.S.One, queries=False, drift=eta, decay=decay)
    turning, growing = (rate.subs(cot(theta), cos(theta) / sin(theta)) for rate in d.equations.values())
    d.equations.clear()
    along, square = sympy.symbols("rho Q", positive=True)
    rates = (growing * cos(theta) - length * sin(theta) * turning, 2 * length * growing)
    polar = {sin(theta): sqrt(1 - along**2 / square), cos(theta): along / sqrt(square), length: sqrt(square)}
    text = r"With these means the equations are linear in $\rho = \ell \cos\theta$ and $Q = \ell^2$."
    linear = [
        d.step(
            text, Label(f"d{x}/dalpha", rf"\frac{{d{letter}}}{{d\alpha}}"), sympy.expand(sympy.expand(rate).subs(polar))
        )
        for x, letter, rate in zip((along, square), (r"\rho", "Q"), rates, strict=True)
    ]
    (rest,) = sympy.linsolve(linear, along, square)
    text = r"At large $\alpha$ both come to rest."
    along, square = (d.step(text, x, sympy.factor(value)) for x, value in zip((along, square), rest, strict=True))
    d.conclusion = d.step(r"The overlap is $R = \rho/\sqrt{Q}$.", R**2, sympy.factor(along**2 / square))
    return d


@result(symbols.epsilon, ETA, DECAY, source=SOURCE, status="exact")
def epsilon(d: Derivation) -> sympy.Expr:
    """The error at which a Hebb student with weight decay settles. With drift and no decay it is 1/2."""
    return error_at(d, acos(sqrt(d.use(_stationary_square()))))


@core.special_values(epsilon)
def _plain_hebb(eta: sympy.Expr, decay: sympy.Expr) -> int | None:
    return 0 if eta == decay == 0 else None


@result(decay, ETA, source=SOURCE, status="exact")
def _best_decay(d: Derivation) -> sympy.Expr:
    """The weight decay that tracks a drifting teacher best."""
    slope = sympy.numer(sympy.factor(d.use(_stationary_square()).diff(decay)))
    (best,) = sympy.solve(slope, decay)
    return d.define(r"The overlap is largest where $dR^2/d\Lambda$ vanishes.", decay, best)


@result(symbols.epsilon, ETA, source=SOURCE, status="exact")
def _best_epsilon(d: Derivation) -> sympy.Expr:
    """The least error with which Hebb steps track a drifting teacher."""
    best = d.unfolded(d.use(_best_decay))
    excess = sympy.expand(1 / d.use(_stationary_square()) - 1)
    pole = excess.coeff(decay, -1)
    excess = sympy.factor(excess - pole / decay + pole * decay / best**2)
    excess = d.step(r"At that decay $\tan^2\theta = 1/R^2 - 1$ is linear in $\Lambda$.", sympy.tan(theta) ** 2, excess)
    return error_at(d, sympy.atan(sqrt(excess)), "With this angle the least error is")


best = core.Group("The best weight decay, and its error.", decay=_best_decay, epsilon=_best_epsilon)

core.publish(globals(), keywords={"*": "concept drift, tracking, on-line, special effects"})
