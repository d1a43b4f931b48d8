"""Real labels with noise: the posterior of a teacher whose label is any function of its field, plus Gaussian noise."""

from dataclasses import replace

from sympy import Abs, Max, tanh

from theory import Perceptron, channels, priors, z

from ..judging import MESSAGE_PASSING, Lab, simulation
from ..verifying import Comparison, measured_by

SMALL, LARGE = [20, 32, 56], [80, 140, 280]


@simulation("Perceptron.bayes")
def gaussian_posterior(lab: Lab) -> Comparison:
    """The mean of a Gaussian posterior, by linear algebra, for a label with a slope and an intercept."""
    bayes = Perceptron(priors.Gaussian(), channels.Real(2 * z + 1, variance=1)).bayes
    return measured_by(lab, [bayes.mse, bayes.overlap], [0.5, 2], SMALL, 100)


@simulation("Perceptron.quenched")
def gaussian_evidence(lab: Lab) -> Comparison:
    """The potential of that posterior is a determinant, and its entropy follows from exact draws."""
    quenched = Perceptron(priors.Gaussian(), channels.Real(2 * z + 1, variance=1)).quenched
    return measured_by(lab, [quenched.potential, quenched.entropy, quenched.mse], 2, SMALL, 100)


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def sparse_linear(lab: Lab) -> Comparison:
    """Sparse linear estimation, with fewer examples than weights."""
    bayes = Perceptron(priors.Sparse("2/5"), channels.Real(z, variance="1/10")).bayes
    return measured_by(lab, [bayes.mse, bayes.overlap], 0.75, LARGE, 60)


@simulation("Perceptron.bayes", "Perceptron.quenched", "Perceptron.student")
def test_error(lab: Lab) -> Comparison:
    """The squared error on a fresh label, of the posterior mean and of single students, by linear algebra."""
    model = Perceptron(priors.Gaussian(), channels.Real(z, variance="1/2"))
    ensembles = model.bayes, model.quenched, model.student(channel=channels.Real(z, variance=2))
    mean, single, wrong = (measured_by(lab, x.test_error, 1.5, SMALL, 60) for x in ensembles)
    return replace(mean, points=[*mean.points, *single.points, *wrong.points])


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def rectified(lab: Lab) -> Comparison:
    """The posterior mean of a fresh label, which is a noisy ReLU of the field."""
    bayes = Perceptron(priors.Gaussian(), channels.Real(Max(z, 0), variance="1/10")).bayes
    return measured_by(lab, [bayes.test_error, bayes.mse], 1.5, LARGE, 30)


@simulation("Perceptron.quenched")
def sampled_students(lab: Lab) -> Comparison:
    """Metropolis on the posterior of a noisy tanh, which assumes nothing of replicas."""
    quenched = Perceptron(priors.Gaussian(), channels.Real(tanh(z), variance="1/4")).quenched
    return measured_by(lab, [quenched.test_error, quenched.mse, quenched.overlap], 2, [16, 24, 40], 40, direct=True)


@simulation("Perceptron.quenched")
def sampled_evidence(lab: Lab) -> Comparison:
    """The potential and the entropy of Ising weights under a noisy tanh, by integration over the temperature."""
    quenched = Perceptron(priors.Ising(), channels.Real(tanh(z), variance="1/2")).quenched
    return measured_by(lab, [quenched.potential, quenched.entropy], 1, [16, 24, 40], 30, direct=True)


@simulation("Perceptron.quenched", by=MESSAGE_PASSING)
def onset(lab: Lab) -> Comparison:
    """With a noisy |z| for a label, a faint overlap neither grows nor shrinks at the onset of learning."""
    quenched = Perceptron(priors.Gaussian(), channels.Real(Abs(z), variance="1/4")).quenched
    return measured_by(lab, quenched.onset.alpha, None, [16, 28, 64], 160)
