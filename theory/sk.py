"""The spin glass of Sherrington and Kirkpatrick (1975): couplings of mean J/n and variance 1/n, in a field h."""

import functools

import sympy
from sympy import oo, sech, sqrt, tanh

from . import core
from .core import Argument, Average, Derivation, result, t
from .replica.breaking.rule import STATUS
from .replica.breaking.spins import cold, glass, terms, warm
from .replica.breaking.spins.terms import J, Spins, beta, h, k, replicated, symmetric
from .saddle.potential import Axis, Definition, Details, Doubt, Observable, OnRanges

q_, m_ = core.q, terms.m
FIELD = beta * (J * m_ + h + sqrt(q_) * t)
MEAN, QUARTIC = Average(tanh(FIELD), t), Average(sech(FIELD) ** 4, t)
REPLICON = 1 - beta**2 * QUARTIC


def _replicas(d: Derivation) -> Spins:
    text = (
        r"Average $k$ replicas over the couplings, and let each have the magnetisation $m$ and each two the overlap "
        r"$q$. Then $\ln\langle Z^k \rangle/n$ is $k G_S$ for small $k$, plus a sum over the replicas and their pairs,"
    )
    pairs = k * (beta**2 / 4 - beta * J * m_**2 / 2) - k * (k - 1) * beta**2 * q_**2 / 4
    return replicated(d, "sk.energy", text, pairs, FIELD)


def _potential(d: Derivation) -> sympy.Expr:
    return symmetric(d, _replicas(d))


_SOURCE = "Sherrington and Kirkpatrick (1975)"
_ARGUMENTS = Argument(beta, ends="()"), [Argument(J, ends="[)", default=0), Argument(h, -oo, oo, "()", default=0)]
_BROKEN = Doubt(
    "replica symmetry is unstable here (de Almeida-Thouless), so the value is an approximation; "
    "one step is solved for the energy, in sk.one_step.energy",
    -REPLICON,
)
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
    Details(f"{_SOURCE}; de Almeida and Thouless (1978)", "replica-symmetric", 100),
)
instability = model.where("replicon")  # the de Almeida-Thouless line
m, q, energy, potential = model.m, model.q, model.energy, model.potential
replicon, susceptibility = model.replicon, model.susceptibility

_GUERRA = "By the bound of Guerra (2003) this is a lower estimate: the true ground state lies no lower."


@result(cold.ENERGY, *_ARGUMENTS[1], source=_SOURCE, status="replica-symmetric")
def ground_state(d: Derivation) -> sympy.Expr:
    """The energy per spin at zero temperature, with replica symmetry. It lies below the true one."""
    d.valid_if(sympy.false, "replica symmetry is unstable at zero temperature; see sk.one_step.ground_state")
    return glass.symmetric_ground_state(d, _replicas(d))


_broken = functools.partial(result, source="Parisi (1980); Guerra (2003)", status=STATUS, max_digits=glass.MAX_DIGITS)
_GROUND = glass.GroundState(_replicas)
_ENERGY = warm.Energy(_GROUND, *(core.internals(x).method for x in (energy, replicon, instability.beta)))


@_broken(cold.ENERGY, *_ARGUMENTS[1], method=_GROUND)
def _broken_ground_state(d: Derivation) -> sympy.Expr:
    """The energy per spin at zero temperature, with one step of breaking: a lower estimate, proved to be one."""
    return glass.ground_state(d, _replicas, _GUERRA)


@_broken(cold.ENERGY, Argument(beta, ends="(]"), *_ARGUMENTS[1], method=_ENERGY)
def _broken_energy(d: Derivation) -> sympy.Expr:
    """The energy per spin with one step of breaking: thought exact where symmetry is stable, and else an estimate.

    At beta = oo it is the ground state, a lower estimate. At other temperatures the bound is on the free energy.
    Where symmetry is broken, a finite beta is solved up to 40, in a mean field J m + |h| of up to 1.5.
    """
    found = d.use(warm.derivation(_replicas))
    d.say(r"As $\beta \to \infty$ with $x \beta$ fixed, it becomes the ground state of one step.")
    d.say(
        r"Where replica symmetry is stable, $q_0 = q_1$ and this is thought exact. Elsewhere it is an estimate, "
        "whose free energy is a lower one by the bound of Guerra (2003)."
    )
    return found


one_step = core.Group(
    "The spin glass with one step of replica symmetry breaking.",
    ground_state=_broken_ground_state,
    energy=_broken_energy,
)

core.publish(
    globals(),
    keywords={
        "*": "Sherrington-Kirkpatrick, spin glass",
        "instability": "de Almeida-Thouless, Almeida-Thouless, AT line",
        "replicon": "de Almeida-Thouless, AT line",
        "q": "Edwards-Anderson order parameter",
        "m": "magnetization",
        "one_step": "Parisi",
    },
)
