"""On-line learning: each example changes the student once, by F times its label and its pattern, over sqrt(n).

A rule is its modulation F. `Rule(F)` derives and integrates the equations of your own.
`SoftCommittee(K, M)` does so for gradient descent in a network with hidden units.
"""

import sympy
from sympy import Piecewise, oo

from . import core
from .core import Argument, Derivation, margin, result, theta
from .dynamics.equations import best_modulation
from .dynamics.rule import Dynamics, Law, Rule
from .dynamics.soft.committee import SoftCommittee
from .dynamics.trajectory import QUADRATURE_DIGITS
from .dynamics.variables import START_OVERLAP, length

__all__ = ["Rule", "SoftCommittee", "length", "theta"]

eta = sympy.Symbol("eta", positive=True)
SOURCE = "derived from the update rule"
_LAWS = "online.power_laws"

hebb = Dynamics(
    "The on-line Hebb rule adds every example.",
    lambda d: 1,
    source=SOURCE,
    law=Law(_LAWS, "The limit of sqrt(alpha) times the error of the on-line Hebb rule."),
)

perceptron = Dynamics(
    "The on-line perceptron rule adds the examples that it gets wrong.",
    lambda d: Piecewise((1, margin < 0), (0, True)),
    source=SOURCE,
    law=Law(_LAWS, "The limit of alpha^(1/3) times the error of the on-line perceptron rule."),
)

adatron = Dynamics(
    "On-line AdaTron corrects a wrong field by eta times its size.",
    lambda d: Piecewise((-eta * length * margin, margin < 0), (0, True)),
    source=SOURCE,
    parameters=[Argument(eta, 0, oo, "()", default=1)],
    law=Law(
        _LAWS,
        "The limit of alpha times the error of on-line AdaTron, which learns perfectly only for eta < 3.",
        [Argument(eta, 0, 3, "()", default=1)],
    ),
)

optimal = Dynamics(
    "The optimal on-line rule turns the student fastest. It must know its own overlap, and cannot start at zero.",
    best_modulation,
    source=SOURCE,
    start=Argument(START_OVERLAP, 0.001, 1, "[)", default=0.5),
    max_digits=QUADRATURE_DIGITS,
    law=Law(_LAWS, "The limit of alpha times the error of the optimal on-line rule."),
)


@result(eta, source=SOURCE, status="exact")
def best_eta(d: Derivation) -> sympy.Expr:
    """The learning rate at which on-line AdaTron is best at large alpha."""
    (best,) = sympy.solve(d.use(adatron.constant).diff(eta), eta)
    return d.step(r"The constant is least where $dc/d\eta$ vanishes.", eta, best)


core.publish(
    globals(), *__all__, keywords={"perceptron": "Rosenblatt", "optimal": "Kinouchi-Caticha", "hebb": "Hebbian"}
)
