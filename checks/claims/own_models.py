"""Models that no source names, each derived by the engine and simulated as `verify` would."""

import sympy
from sympy import Piecewise, Rational, exp

from theory import Perceptron, channels, ising, losses, margin, priors, z

from ..judging import MESSAGE_PASSING, Lab, simulation
from ..verifying import Comparison, measured_by

SMALL, LARGE = [24, 40, 80], [48, 96, 192]


@simulation("Perceptron.quenched", by=MESSAGE_PASSING)
def lopsided_prior(lab: Lab) -> Comparison:
    """Weights -1, 0 and 2 with chances 3:2:1, and labels flipped one time in ten."""
    model = Perceptron(priors.Discrete([-1, 0, 2], [3, 2, 1]), channels.Flip("0.1"))
    return measured_by(lab, model.quenched.epsilon, 1.5, LARGE, 140)


@simulation("Perceptron.quenched", by=MESSAGE_PASSING)
def five_values(lab: Lab) -> Comparison:
    """The entropy of five values with a mean that is not zero, under noise in the field."""
    model = Perceptron(priors.Discrete([-2, -1, 0, 1, 3]), channels.FieldNoise(1))
    return measured_by(lab, model.quenched.entropy, 1, LARGE, 40)


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def sparse_logistic(lab: Lab) -> Comparison:
    """The vote on a sparse teacher whose likelihood is a logistic curve off the origin."""
    model = Perceptron(priors.Sparse("0.5"), channels.Likelihood(1 / (1 + exp(1 - 4 * z))))
    return measured_by(lab, model.bayes.test_error, 1, LARGE, 90)


@simulation("Perceptron.quenched", by=MESSAGE_PASSING)
def ramp_and_jump(lab: Lab) -> Comparison:
    """A likelihood that rises along a ramp and then jumps."""
    ramp = Piecewise((0, z < -1), ((1 + z) / 2, z < Rational(1, 2)), (1, True))
    model = Perceptron(priors.Gaussian(), channels.Likelihood(ramp))
    return measured_by(lab, model.quenched.epsilon, 2, [32, 64, 128], 100)


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def window(lab: Lab) -> Comparison:
    """The vote on a teacher with weights 0 and 1, who says yes inside a window off the origin."""
    inside = Piecewise((0, z < 0), (1, z < 1), (0, True))
    model = Perceptron(priors.Discrete([0, 1]), channels.Likelihood(inside))
    return measured_by(lab, model.bayes.epsilon, 0.25, [96, 160, 320], 50)


@simulation("Perceptron.annealed")
def annealed_noisy_states(lab: Lab) -> Comparison:
    """Annealed students of three unequally likely values, under flipped labels."""
    model = Perceptron(priors.Discrete([-1, 0, 1], [2, 1, 2]), channels.Flip("0.1"))
    return measured_by(lab, model.annealed.epsilon, 1, [24, 32, 64], 85)


@simulation("Perceptron.thermal")
def thermal_ising(lab: Lab) -> Comparison:
    """Metropolis on Ising students at beta = 1."""
    return measured_by(lab, ising.thermal(1).epsilon, 1.5, [32, 48, 96], 130)


@simulation("Perceptron.thermal")
def thermal_noisy_sphere(lab: Lab) -> Comparison:
    """The potential of spherical students who do not know how noisy their labels are."""
    model = Perceptron(priors.Spherical(), channels.Flip("0.2"))
    return measured_by(lab, model.thermal(1).potential, 2, SMALL, 160)


@simulation("Perceptron.minimise")
def logistic_regression(lab: Lab) -> Comparison:
    """Ridge logistic regression on flipped labels."""
    model = Perceptron(priors.Gaussian(), channels.Flip("0.1"))
    return measured_by(lab, model.minimise(losses.Logistic(), "0.5").overlap, 4, SMALL, 120)


@simulation("Perceptron.minimise")
def kinked_loss(lab: Lab) -> Comparison:
    """A loss with a kink, the distance of the margin from one, learning an Ising teacher."""
    loss = losses.Convex(sympy.Abs(1 - margin))
    return measured_by(lab, ising.minimise(loss, 1).overlap, 6, [12, 16, 32], 50)
