"""Grids of 50 loads by 50 values of a parameter, each as the first call of a new process, derivation included."""

from collections.abc import Iterator

from ._release import gain
from ._timing import Ratio

SETUP = """
import warnings
from theory import ValidityWarning
warnings.simplefilter("ignore", ValidityWarning)
eta, lam, beta = sympy.symbols("eta lam beta")
loads = np.linspace(0.1, 5, 50)[:, None]
"""
FLIP = "Perceptron(priors.{}(), channels.Flip(eta)).quenched.epsilon(alpha=loads, eta=np.linspace(0.01, 0.4, 50))"
RIDGE = (
    "Perceptron(priors.Spherical(), channels.Sign()).minimise(losses.Logistic(), lam)"
    ".epsilon(alpha=loads, lam=np.geomspace(0.01, 10, 50))"
)
THERMAL = (
    "Perceptron(priors.Spherical(), channels.Flip('0.1')).thermal(beta)"
    ".epsilon(alpha=loads, beta=np.linspace(0.2, 5, 50))"
)


def ratios() -> Iterator[Ratio]:
    yield gain("50 × 50 sweep of `Flip(eta)`, spherical weights", FLIP.format("Spherical"), SETUP, target=5)
    yield gain("50 × 50 sweep of `Flip(eta)`, Ising weights", FLIP.format("Ising"), SETUP, target=5)
    yield gain("50 × 50 sweep of `minimise(Logistic(), lam)`", RIDGE, SETUP, target=5)
    yield gain("50 × 50 sweep of `thermal(beta)`", THERMAL, SETUP)
