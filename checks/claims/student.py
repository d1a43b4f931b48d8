"""A student who assumes the wrong prior or channel."""

import sympy

from theory import Perceptron, channels, losses, priors, storage, z

from ..judging import Agreement, Lab, digits, simulation
from ..verifying import Comparison, measured_by


@simulation("Perceptron.student")
def wrong_noise(lab: Lab) -> Comparison:
    """A Gaussian student of a sparse teacher, who overrates the noise of a linear label, by linear algebra."""
    model = Perceptron(priors.Sparse("1/2"), channels.Real(z, variance="1/4"))
    student = model.student(priors.Gaussian(), channels.Real(z, variance=1))
    return measured_by(lab, [student.entropy, student.potential, student.overlap, student.mse], 2, [20, 32, 56], 100)


@simulation("Perceptron.student")
def wrong_flips(lab: Lab) -> Comparison:
    """Metropolis on an Ising student of a spherical teacher, who overrates the flips."""
    student = Perceptron(priors.Spherical(), channels.Flip("1/10")).student(priors.Ising(), channels.Flip("1/5"))
    return measured_by(lab, [student.overlap, student.epsilon, student.test_error], 1.5, [16, 24, 40], 60)


@digits("Perceptron.student")
def mean_is_ridge(lab: Lab) -> Agreement:
    """The mean of a Gaussian student who assumes a linear label is ridge regression, at the noise that it assumes."""
    model = Perceptron(priors.Sparse("1/2"), channels.Real(sympy.tanh(z), variance="1/4"))
    student, ridge = model.student(priors.Gaussian(), channels.Real(z, 2)), model.minimise(losses.Square(), 2)
    return Agreement([student.mse(3) - student.V(3), student.R(3)], [ridge.mse(3), ridge.R(3)], 12)


@digits("Perceptron.student")
def flips_are_a_temperature(lab: Lab) -> Agreement:
    """To assume flips at the rate eta is to count mistakes at beta = ln((1 - eta)/eta)."""
    model = Perceptron(priors.Ising(), channels.Flip("1/10"))
    both = model.student(channel=channels.Flip("1/5")), model.thermal(sympy.log(4))
    found, expected = ([x.epsilon(1), x.entropy(1), x.transition.alpha()] for x in both)
    return Agreement(found, expected, 12)


@digits("Perceptron.student")
def storage_limit(lab: Lab) -> Agreement:
    """A door's labels are random to an Ising student of signs, whose entropy vanishes at the capacity for those."""
    student = Perceptron(priors.Spherical(), channels.Door(1)).student(priors.Ising(), channels.Sign())
    return Agreement(student.where(sympy.Symbol("entropy")).alpha(), storage.ising(0), 12)
