"""The spin glass of Sherrington and Kirkpatrick (1975): couplings of mean J/n and variance 1/n, in a field h."""

import sympy
from sympy import cosh, log, oo, sech, sqrt, tanh

from . import core
from .core import Argument, Average, Derivation, t
from .saddle.potential import PHI, Axis, Definition, Details, Doubt, Observable, OnRanges

beta, q_ = sympy.symbols("beta q", positive=True)
J, h, m_ = sympy.symbols("J h m", real=True)
FIELD = beta * (J * m_ + h + sqrt(q_) * t)
MEAN, QUARTIC = Average(tanh(FIELD), t), Average(sech(FIELD) ** 4, t)
REPLICON = 1 - beta**2 * QUARTIC


def _potential(d: Derivation) -> sympy.Expr:
    text = r"With replica symmetry, the magnetisation $m$ and the overlap $q$ of two replicas give $\ln Z/n$ as"
    spins = Average(log(2 * cosh(FIELD)), t)
    return d.lemma("sk.energy", text, PHI, -beta * J * m_**2 / 2 + beta**2 * (1 - q_) ** 2 / 4 + spins)


_ARGUMENTS = Argument(beta, ends="()"), [Argument(J, ends="[)", default=0), Argument(h, -oo, oo, "()", default=0)]
_BROKEN = Doubt("replica symmetry is unstable here (de Almeida-Thouless), so the value is an approximation", -REPLICON)
model = OnRanges(
    "The replica-symmetric solution of the Sherrington-Kirkpatrick model.",
    Definition(_potential, [Axis(m_, -1, 1), Axis(q_, 0, 1, sense=-1)], *_ARGUMENTS, [_BROKEN]),
    {
        "m": Observable(m_, "The magnetisation", MEAN),
        "q": Observable(q_, "The overlap of two replicas", q_),
        "energy": Observable(
            sympy.Symbol("e"), "The energy per spin", -(J * MEAN / 2 + h) * MEAN - beta * (1 - q_**2) / 2
        ),
        "replicon": Observable(
            sympy.Symbol("lambda"), "The replicon, which is positive while replica symmetry holds", REPLICON
        ),
        "susceptibility": Observable(sympy.Symbol("chi_SG"), "The spin-glass susceptibility", QUARTIC / REPLICON),
    },
    Details("Sherrington and Kirkpatrick (1975); de Almeida and Thouless (1978)", "replica-symmetric", 100),
)
instability = model.where("replicon")  # the de Almeida-Thouless line
m, q, energy, potential = model.m, model.q, model.energy, model.potential
replicon, susceptibility = model.replicon, model.susceptibility

core.publish(globals())
