"""Inputs with a spectrum of variances, against real students."""

from sympy import Piecewise, Rational

from theory import Perceptron, channels, priors, z

from ..judging import MESSAGE_PASSING, Lab, simulation
from ..verifying import Comparison, measured_by

SPECTRUM = {"1/4": 2, 3: 1}


@simulation("Perceptron.bayes", by=MESSAGE_PASSING)
def sparse_signs(lab: Lab) -> Comparison:
    """The overlap, which counts all weights alike, and the error, which does not, of the vote on a sparse teacher."""
    bayes = Perceptron(priors.Sparse("1/2"), channels.Sign(), SPECTRUM).bayes
    return measured_by(lab, [bayes.overlap, bayes.epsilon], 2, [60, 96, 192], 70)


@simulation("Perceptron.thermal")
def on_the_sphere(lab: Lab) -> Comparison:
    """Metropolis on a sphere, where a threshold off the origin pulls at the length of the students' fields."""
    threshold = channels.Likelihood(Piecewise((1, z > Rational(1, 2)), (0, True)))
    students = Perceptron(priors.Spherical(), threshold, SPECTRUM).thermal(1)
    return measured_by(lab, [students.overlap, students.nu], 4, [24, 36, 72], 60)
