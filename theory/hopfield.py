"""Attractor networks of formal neurons (Engel and Van den Broeck 2001, section 1.1).

The energy theorem holds for any couplings. The rest is about alpha n random patterns under the Hebb rule.
"""

import functools

import numpy as np
import sympy
from sympy import oo, sqrt

from . import core
from .core import (
    ALPHA,
    Argument,
    Average,
    Derivation,
    Erratum,
    Label,
    alpha,
    chapter,
    q,
    q_hat,
    result,
    special_values,
    t,
    z,
)
from .core.errors import NoSolution
from .core.results.methods import Columns, Exact
from .replica.breaking.rule import STATUS
from .replica.breaking.spins import network
from .replica.breaking.spins.terms import Spins, beta, k, replicated
from .saddle.events import Event
from .saddle.methods import AtControl, AtEvent
from .saddle.potential import PHI, Axis, Definition, Doubt
from .special.balance import solve_balance
from .special.gaussian_tail import signed_moment

S, theta, m = sympy.symbols("S_i theta_i m", real=True)
y, sigma, C = sympy.symbols("y sigma C", positive=True)
field = Label("field", "u", real=True)
self_coupling = Label("self_coupling", "J_{ii}", real=True)
asymmetry = Label("asymmetry", "A", real=True)
cue = Label("cue", "m_0", real=True)
incoming, outgoing = (Label(f"h_{x}", rf"h_\mathrm{{{x}}}", real=True) for x in ("in", "out"))
ENERGY, CHANGE = sympy.Symbol("E"), Label("Delta_E", r"\Delta E")
FIRST, EDGE, CAPACITY = sympy.Symbol("m_1"), sympy.Symbol("y_c", positive=True), sympy.Symbol("alpha_c")
_NAMED = f"{chapter('section 1.1')} names the topic; the model is Hopfield's"
_UNSTABLE = (
    "replica symmetry is slightly unstable at zero temperature; the digits are those of the symmetric solution, "
    "and hopfield.one_step has those of one step of breaking"
)

CONDITIONS = Erratum(
    chapter("Eq. 1.2"),
    "H never rises under Eq. 1.1 if J is symmetric",
    "H + 2 sum theta_i S_i never rises if, also, J_ii >= 0 and neurons update one at a time",
    "In parallel, J_13 = 1, J_23 = 2 and J_12 = 0 take (+,-,+) to (+,+,-), and H from 2 to 6.",
    claim="hopfield.conditions_are_needed",
)
LOCAL = Erratum(
    chapter("section 1.1"),
    "the dynamics is chaotic, or else minimizes H",
    "it ends in a cycle, or else in a local minimum of H",
    "The words are meant loosely: a finite network has finitely many states, and descent can stop early.",
    claim="hopfield.cycles_and_local_minima",
)


@result(
    CHANGE,
    Argument(field, -oo, oo, "()"),
    Argument(self_coupling, -oo, oo, "()", default=0),
    Argument(asymmetry, -oo, oo, "()", default=0),
    source=chapter("Eq. 1.1 and 1.2"),
    status="exact",
    errata=[CONDITIONS, LOCAL],
)
def energy_change(d: Derivation) -> sympy.Expr:
    """Change of the energy when one neuron flips to follow its field: the energy theorem.

    `field` includes the threshold, and `asymmetry` is S_i sum_j (J_ji - J_ij) S_j before the flip.
    """
    text = r"Neurons $S_j = \pm 1$ with couplings $J_{jk}$ and thresholds $\theta_j$ have the energy"
    d.state(text, ENERGY, Label("-sum J S S + 2 sum theta S", r"-\sum_{j,k} J_{jk} S_j S_k + 2 \sum_j \theta_j S_j"))
    text = "The other neurons enter the terms of neuron $i$ only through two sums."
    d.state(text, incoming, Label("sum of J_ij S_j", r"\sum_{j \neq i} J_{ij} S_j"))
    d.state(text, outgoing, Label("sum of J_ji S_j", r"\sum_{j \neq i} J_{ji} S_j"))
    energy = -S * incoming - S * outgoing - self_coupling * S**2 + 2 * theta * S
    text = "If this neuron alone flips, only its terms that are odd in $S_i$ change."
    change = d.step(text, CHANGE, sympy.factor(energy.subs(S, -S) - energy))
    text = "The neuron follows the sign of its field $u$, and $A$ vanishes for symmetric couplings."
    meanings = {
        field: d.step(text, field, incoming + self_coupling * S - theta),
        asymmetry: d.step(text, asymmetry, S * (outgoing - incoming)),
    }
    sums = sympy.solve([name - value for name, value in meanings.items()], [incoming, outgoing])
    change = d.step(
        "These two replace the sums, and $S_i^2 = 1$.", CHANGE, sympy.expand(change.subs(sums)).subs(S**2, 1)
    )
    return d.step(
        r"It flips only if $S_i u = -|u|$, so $E$ cannot rise if $A = 0$ and $J_{ii} \geq 0$. "
        r"A flip at constant $E$ then has $u = 0$ and goes from $+1$ to $-1$, so a fixed point is reached.",
        CHANGE,
        change.subs(S * field, -abs(field)),
    )


@result(FIRST, ALPHA, Argument(cue, -1, 1, default=1), source=_NAMED, status="exact")
def first_step(d: Derivation) -> sympy.Expr:
    """Overlap with a stored pattern after one parallel step from a cue, under the crosstalk of the others."""
    noise = d.lemma(
        "hopfield.interference",
        r"Store $\alpha n$ patterns by $J_{ij} = \sum_\mu \xi_i^\mu \xi_j^\mu / n$, and start at the overlap $m_0$ "
        r"with one of them. A field along it is $m_0$ plus crosstalk. Each other pattern adds its own overlap, of "
        r"variance $1/n$, so the crosstalk is Gaussian with the spread",
        sigma,
        sqrt(alpha * Average(t**2, t).doit()),
    )
    text = r"Each neuron takes the sign of $m_0 + \sigma t$, with $t$ standard normal, and the new overlap is the mean."
    return d.step(text, FIRST, signed_moment(0, cue / noise))


@special_values(first_step)
def _without_crosstalk(alpha: sympy.Expr, cue: sympy.Expr) -> sympy.Expr | None:
    return sympy.sign(cue) if alpha == 0 or cue == 0 else None


def _potential(d: Derivation) -> sympy.Expr:
    mean = d.step(
        r"In a fixed point near one of $\alpha n$ patterns, a neuron takes the sign of the overlap $m$ plus Gaussian "
        r"crosstalk of spread $\sigma$. The mean of that sign is the overlap itself.",
        m,
        signed_moment(0, m / sigma),
    )
    response = d.step("Its mean response to a small field is", C, mean.diff(m))
    root = d.lemma(
        "hopfield.crosstalk",
        r"The response feeds back into each other pattern's overlap, and with replica symmetry "
        r"multiplies the crosstalk $\sqrt{\alpha}$ by $1/(1-C)$.",
        sqrt(alpha),
        sigma * (1 - C),
    )
    along_m = sympy.expand(m * mean + sigma**2 * response - m**2 / 2)  # the integral of mean - m, by parts
    along_sigma = sympy.expand(sqrt(alpha) - root.subs(C, response) - along_m.diff(sigma)).subs(m, 0)
    text = r"The equations for $m$ and $\sigma$ make a potential stationary, whose maxima are the stable states."
    return d.step(text, PHI, along_m + sympy.Poly(along_sigma, sigma).integrate().as_expr())


_NETWORK = Definition(
    _potential, [Axis(m, 0, 1), Axis(sigma)], Argument(alpha, ends="[)"), doubts=[Doubt(_UNSTABLE, sympy.S.One)]
)
_END = AtEvent(_NETWORK.problem, Event("spinodal"), "alpha")


def _retrieval(d: Derivation) -> tuple[sympy.Expr, sympy.Expr, sympy.Symbol]:
    """The overlap and the load of a retrieval state along their common parameter y, and the y at which they end."""
    steps = _NETWORK.derivation.steps
    d.steps += steps[: 1 + [step.lhs for step in steps].index(PHI)]  # its slopes only give the two equations back
    along = {x: right.subs(m, sqrt(2) * sigma * y) for x, right in _NETWORK.derivation.equations.items()}
    text = r"Both equations are explicit in the ratio $y = m/(\sqrt{2}\,\sigma)$ of signal to crosstalk."
    overlap = d.step(text, m, along[m])
    root = sympy.expand(sigma - along[sigma] + sqrt(alpha)).subs(sigma, overlap / (sqrt(2) * y))
    load = d.step(text, alpha, sympy.expand(sqrt(2) * root) ** 2 / 2)
    slope = sympy.expand(root.diff(y)).subs(y, EDGE)
    text = r"Retrieval states end at the $y_c$ where this load is largest, and $d\alpha/dy$ vanishes."
    return overlap, load, solve_balance(d, text, slope, EDGE, (0, oo), sqrt(2) * EDGE**2)


@result(CAPACITY, source=_NAMED, status="replica-symmetric", method=_END)
def capacity(d: Derivation) -> sympy.Expr:
    """The most patterns per neuron that the Hebb rule stores with a fixed point close to each."""
    _, load, edge = _retrieval(d)
    return d.step("The load there is the capacity.", CAPACITY, load.subs(y, edge))


class _Recall(AtControl):
    """The solution that is followed from alpha = 0, until it ends."""

    def floats(self, columns: Columns, size: int) -> np.ndarray:
        found = super().floats({alpha: np.clip(columns[alpha], 1e-3, 1)}, size)
        return np.where(found > 0, found, np.nan)

    def digits(self, values: Exact, digits: int) -> object:
        if values[alpha] * 5 * (digits + 10) < 1:  # a neuron errs with a chance below exp(-1/(2 alpha))
            return sympy.S.One
        if (found := super().digits({alpha: min(values[alpha], sympy.S.One)}, digits)) == 0:
            raise NoSolution(f"no retrieval state exists past the capacity, alpha = {_END.floats({}, 1)[0]:.4f}")
        return found

    def doubts(self, columns: Columns) -> list[str]:
        return [_UNSTABLE] if (columns[alpha] > 0).any() else []


@result(
    m, _NETWORK.problem.control, source=_NAMED, status="replica-symmetric", method=_Recall(_NETWORK.problem, m, True)
)
def overlap(d: Derivation) -> sympy.Expr:
    """Overlap of a stored pattern with the fixed point close to it. Past the capacity there is none."""
    found, load, edge = _retrieval(d)
    d.solve("Of the two states at a smaller load, the attractor has the larger $y$.", alpha, load, y, (edge, oo))
    return d.step("At that $y$ the overlap is", m, found)


def _replicas(d: Derivation) -> Spins:
    text = (
        r"Take $k$ replicas at the inverse temperature $\beta$. Each has the overlap $m$ with one pattern, and "
        r"each two the overlap $q$, with a multiplier $\hat q$. Each of the $\alpha n$ other patterns has a Gaussian "
        r"overlap $z/\sqrt{n}$ with a replica, and the weight $e^{\beta z^2/2}$. Then $\ln\langle Z^k \rangle/n$ is "
        r"$k (G_S + \alpha G_E)$ for small $k$, plus a sum over the replicas and their pairs,"
    )
    pairs = -k * beta * (m**2 + alpha) / 2 - k * (k - 1) * q * q_hat / 2
    return replicated(d, "hopfield.symmetric_limit", text, pairs, beta * m + sqrt(q_hat) * t, beta * z**2 / 2)


_STATES = network.Retrieval(_replicas, "One step gives an estimate, which is not known to be a bound on either side.")
_STEFFAN = "Steffan and Kühn (1994)"
_broken = functools.partial(result, source=_STEFFAN, status=STATUS, max_digits=network.MAX_DIGITS)


@_broken(CAPACITY, method=_STATES.capacity)
def _broken_capacity(d: Derivation) -> sympy.Expr:
    """The capacity with one step of symmetry breaking: an estimate, not known to be a bound on either side."""
    return _STATES.derive(d, at_the_end=True)


@_broken(m, network.LOAD, method=_STATES.overlap)
def _broken_overlap(d: Derivation) -> sympy.Expr:
    """Overlap of a pattern with its retrieval state, with one step of breaking: an estimate of no known side."""
    return _STATES.derive(d, at_the_end=False)


one_step = core.Group(
    "Retrieval with one step of replica symmetry breaking.", capacity=_broken_capacity, overlap=_broken_overlap
)

core.publish(
    globals(),
    keywords={
        "*": "associative memory, attractor neural network",
        "capacity": "storage capacity, Amit-Gutfreund-Sompolinsky, AGS",
        "overlap": "retrieval, Amit-Gutfreund-Sompolinsky, AGS",
        "one_step.capacity": "storage capacity",
        "energy_change": "Lyapunov function",
    },
)
