"""Channels with more than two labels."""

from sympy import Heaviside, Rational

from theory import H, Perceptron, channels, ising, priors, z

from ..judging import MESSAGE_PASSING, Agreement, Lab, digits, simulation
from ..verifying import Comparison, measured_by

HALF = Rational(1, 2)


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def ordinal(lab: Lab) -> Comparison:
    """The best guess at three ordered labels, whose thresholds are blurred by Gaussian noise."""
    chances = {0: H(2 * z + 2), 1: H(-2 * z - 2) - H(1 - 2 * z), 2: H(1 - 2 * z)}
    bayes = Perceptron(priors.Gaussian(), channels.Labels(chances)).bayes
    return measured_by(lab, [bayes.mse, bayes.epsilon, bayes.test_error], 2, [50, 100, 200], 40)


@simulation("Perceptron.quenched")
def quantiser(lab: Lab) -> Comparison:
    """Metropolis on the posterior of a quantiser with three levels, one label in four of which is drawn at random."""
    bands = Heaviside(-z - HALF), Heaviside(HALF - abs(z)), Heaviside(z - HALF)
    chances = {y: band * Rational(3, 4) + Rational(1, 12) for y, band in enumerate(bands)}
    quenched = Perceptron(priors.Gaussian(), channels.Labels(chances)).quenched
    results = [quenched.overlap, quenched.epsilon, quenched.test_error]
    return measured_by(lab, results, 1.5, [16, 24, 40], 80, direct=True)


@digits("Perceptron.quenched")
def erasures(lab: Lab) -> Agreement:
    """To erase a share of the labels is to lose that share of the examples."""
    kept = Rational(3, 4)
    channel = channels.Labels({1: kept * Heaviside(z), 0: 1 - kept, -1: kept * Heaviside(-z)})
    erased, plain = Perceptron(priors.Ising(), channel).quenched, ising.quenched
    found = [erased.transition.alpha() * 0.75, erased.entropy(1), erased.epsilon(1)]
    return Agreement(found, [plain.transition.alpha(), plain.entropy(0.75), plain.epsilon(0.75)], 12)
