"""Phase retrieval against message passing, a search of all signs, and state evolution on a plain grid."""

import numpy as np
from scipy import optimize

from theory import phase_retrieval
from theory.core.results.result import results_in

from ..judging import MESSAGE_PASSING, Agreement, Lab, Trend, digits, simulation
from ..verifying import Comparison, bracketed_by, measured_by
from ._identifying import other_signs_fit
from ._saddles import as_printed, at, curve

quenched, bayes = phase_retrieval.quenched, phase_retrieval.bayes
CURVES = [
    *(getattr(x, name) for x in (quenched, bayes) for name in ("overlap", "mse", "test_error")),
    quenched.potential,
]
EVENTS = [quenched.onset.alpha, quenched.onset.mse, quenched.transition.mse, *results_in(quenched.spinodal)]
_GRID = np.linspace(-8, 8, 321)
_WEIGHTS = np.exp(-_GRID * _GRID / 2) / np.exp(-_GRID * _GRID / 2).sum()


def _textbook(q: float) -> tuple[float, float]:
    """Alpha and the potential, by a double sum over the students' mean field and the teacher's."""
    variance, mean = 1 - q, np.sqrt(q) * _GRID[:, None]
    field = mean + np.sqrt(variance) * _GRID
    score = (field * np.tanh(field * mean / variance) - mean) / variance
    density = np.logaddexp(*(-((x - mean) ** 2) / (2 * variance) for x in (field, -field)))
    load = q / variance / (_WEIGHTS @ score**2 @ _WEIGHTS)
    energy = _WEIGHTS @ density @ _WEIGHTS - np.log(2 * np.pi * variance) / 2
    return load, (np.log(variance) + q) / 2 + load * energy


@digits(*CURVES)
def state_evolution(lab: Lab) -> Agreement:
    """A point of each curve, from the textbook's equations and the mean of |x y| for two Gaussians."""
    q = 0.25
    (load, potential), missed = _textbook(q), 1 - 2 * (np.sqrt(1 - q * q) + q * np.arcsin(q)) / np.pi
    return Agreement([x(load) for x in CURVES], [q, 2 - 2 * q, 2 * missed, np.sqrt(q), 1 - q, missed, potential], 11)


@digits(*EVENTS)
def events_by_state_evolution(lab: Lab) -> Agreement:
    """The alpha of a vanishing overlap, the error at alpha = 1, and the largest alpha along those equations."""
    jump = optimize.brentq(lambda q: _textbook(q)[0] - 1, 0.1, 0.7, xtol=1e-12)
    end = optimize.brentq(lambda q: _textbook(q + 1e-4)[0] - _textbook(q - 1e-4)[0], 0.6, 0.9, xtol=1e-9)
    return Agreement([x() for x in EVENTS], [_textbook(1e-8)[0], 2, 2 - 2 * jump, _textbook(end)[0], 2 - 2 * end], 6)


@digits(*CURVES)
def printed_curves(lab: Lab) -> Agreement:
    """Plain iteration of the printed equations, put into the printed formulas, gives the numbers."""
    return as_printed(CURVES, 0.8)


@digits(quenched.transition.alpha, *EVENTS)
def printed_events(lab: Lab) -> Agreement:
    """The printed formulas of the events, at the hat that each has."""
    found, expected = [], []
    for event in (quenched.onset, quenched.transition, quenched.spinodal):
        point = curve(quenched.equations, "alpha")(max(event.q_hat(), 1e-14))
        found += [event.alpha(), event.mse()]
        expected += [at(event.alpha.expr, point), at(event.mse.expr, point)]
    return Agreement(found, expected, 11)


@digits(quenched.transition.alpha)
def all_signs(lab: Lab) -> Agreement:
    """By linear algebra on every choice of signs, only the teacher and its opposite fit beyond that many examples."""
    sizes = (4, 7)
    last = [max(p for p in range(2, 12) if other_signs_fit(n, p, lab.rng(n, p))) / n for n in sizes]
    return Agreement([quenched.transition.alpha()] * len(sizes), last, 12)


@simulation(quenched.onset.alpha, by=MESSAGE_PASSING)
def weak_recovery(lab: Lab) -> Comparison:
    """From the onset on, one step of message passing makes a faint overlap grow."""
    return measured_by(lab, quenched.onset.alpha, None, [24, 40, 64], 400)


@simulation(quenched.spinodal.alpha, by=MESSAGE_PASSING)
def spinodal_by_message_passing(lab: Lab) -> Trend:
    """Message passing finds the teacher in under half its runs 20% below the spinodal, and in over half 20% above."""
    return bracketed_by(lab, quenched.spinodal.alpha, 160, 48, 0.2)
