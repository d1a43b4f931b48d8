"""Compressed sensing against message passing, a search of all supports, and the textbook's state evolution."""

import numpy as np
from scipy import integrate, optimize

from theory import Perceptron, channels, priors, z
from theory import compressed_sensing as sensing

from ..judging import MESSAGE_PASSING, Agreement, Lab, Trend, digits, simulation
from ..verifying import Comparison, bracketed_by, measured_by
from ._identifying import other_supports_fit
from ._saddles import as_printed, at, curve

quenched, bayes, noisy = sensing.quenched, sensing.bayes, sensing.noisy
GIBBS, BAYES, NOISY = ([x.overlap, x.mse, x.test_error] for x in (quenched, bayes, noisy))
CURVES = [*GIBBS, quenched.potential, *BAYES]
EVENTS = [quenched.transition.mse, quenched.spinodal.alpha, quenched.spinodal.mse]
DENSITY = 0.25


def _textbook(hat: float, noise: float = 0) -> tuple[float, float, float]:
    """Alpha, the mse and the potential, from the density of x = sqrt(hat) w + t and the mean of w given x."""

    def parts(x: float) -> np.ndarray:
        zero, other = (np.exp(-x * x / (2 * v)) / np.sqrt(2 * np.pi * v) for v in (1, 1 + hat))
        density = (1 - DENSITY) * zero + DENSITY * other
        mean = DENSITY * other / density * np.sqrt(hat) * x / (1 + hat)
        return 2 * density * np.array([mean**2, -np.log(density)])

    q, spread = integrate.quad_vec(parts, 0, 10 * np.sqrt(1 + hat), epsrel=1e-13)[0]
    error, information = DENSITY - q, spread - (1 + np.log(2 * np.pi)) / 2
    load = hat * (error + noise)
    return load, error, hat * error / 2 - information - load * (1 + np.log(2 * np.pi * (error + noise))) / 2


@digits(*CURVES, *NOISY)
def state_evolution(lab: Lab) -> Agreement:
    """A point of each curve, from the textbook's equations by SciPy's quadrature."""
    (load, error, potential), (more, left, _) = _textbook(0.8), _textbook(20, 0.01)
    found = [*(x(load, DENSITY) for x in CURVES), *(x(more, DENSITY, 0.01) for x in NOISY)]
    known, seen = 1 - error / DENSITY, 1 - left / DENSITY
    expected = [known, 2 * error, 2 * error, potential, np.sqrt(known), error, error, np.sqrt(seen), left, left + 0.01]
    return Agreement(found, expected, 11)


@digits(*EVENTS)
def events_by_state_evolution(lab: Lab) -> Agreement:
    """The error just before the jump, and the largest alpha along the textbook's equations."""
    jump = optimize.brentq(lambda hat: _textbook(hat)[0] - DENSITY, 0.5, 4, xtol=1e-13)
    end = optimize.brentq(lambda hat: _textbook(hat + 1e-3)[0] - _textbook(hat - 1e-3)[0], 5, 40, xtol=1e-9)
    load, error, _ = _textbook(end)
    return Agreement([x(DENSITY) for x in EVENTS], [2 * _textbook(jump)[1], load, 2 * error], 7)


@digits(*CURVES, *NOISY)
def printed_curves(lab: Lab) -> Agreement:
    """Plain iteration of the printed equations, put into the printed formulas, gives the numbers."""
    one, other = as_printed(CURVES, 0.2, DENSITY), as_printed(NOISY, 0.6, DENSITY, 0.01)
    return Agreement(one.theory + other.theory, one.other + other.other, one.digits)


@digits(quenched.transition.alpha, *EVENTS)
def printed_events(lab: Lab) -> Agreement:
    """The printed formulas of the events, at the hat that each has."""
    found, expected = [], []
    for event in (quenched.transition, quenched.spinodal):
        point = curve(quenched.equations, "alpha", density=DENSITY)(event.q_hat(DENSITY))
        found += [event.alpha(DENSITY), event.mse(DENSITY)]
        expected += [at(event.alpha.expr, point), at(event.mse.expr, point)]
    return Agreement(found, expected, 11)


@digits(quenched.transition.alpha)
def all_supports(lab: Lab) -> Agreement:
    """By linear algebra on every support, the teacher is the only sparse solution beyond that many examples."""
    n, sizes = 10, (2, 3, 5)
    last = [max(p for p in range(1, n) if other_supports_fit(n, k, p, lab.rng(k, p))) for k in sizes]
    return Agreement([quenched.transition.alpha(k / n) for k in sizes], [p / n for p in last], 12)


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def noisy_estimate(lab: Lab) -> Comparison:
    """The error of message passing on a sparse teacher's noisy labels."""
    model = Perceptron(priors.Sparse("1/5"), channels.Real(z, variance="1/100"))
    return measured_by(lab, model.bayes.mse, 0.25, [60, 120, 300], 90)


@simulation("Perceptron.quenched", by=MESSAGE_PASSING)
def spinodal_by_message_passing(lab: Lab) -> Trend:
    """Message passing finds the teacher in under half its runs 15% below the spinodal, and in over half 15% above."""
    return bracketed_by(lab, Perceptron(priors.Sparse("2/5"), channels.Real(z)).quenched.spinodal.alpha, 250, 48, 0.15)
