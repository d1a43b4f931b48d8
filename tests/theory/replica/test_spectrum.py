"""Inputs with a spectrum of variances."""

import pickle

import numpy as np
import pytest
import sympy
from scipy import optimize, special
from sympy import Piecewise, Rational, oo

from theory import NoSolution, Perceptron, channels, priors, z

GAUSSIAN, SIGN = priors.Gaussian(), channels.Sign()
HALF = Rational(1, 2)
c = sympy.Symbol("c")


@pytest.mark.parametrize(
    "given",
    [{"1/2": 3, 1.5: 3, 7: 0}, [1.5, 0.5, "3/2", HALF], np.diag([0.5, 1.5]), sympy.Matrix([[1, HALF], [HALF, 1]])],
)
def test_a_spectrum_is_read_as_exact_pairs(given):
    assert Perceptron(GAUSSIAN, SIGN, spectrum=given).spectrum == ((HALF, HALF), (3 * HALF, HALF))


def test_a_spectrum_survives_a_pickle_and_shows_in_the_name():
    model = pickle.loads(pickle.dumps(Perceptron(GAUSSIAN, SIGN, spectrum=[[2, 1], [1, 2]])))
    assert repr(model) == "Perceptron(Gaussian(), Sign(), spectrum={1: 1/2, 3: 1/2})"
    assert model.spectrum.rotated
    assert repr(Perceptron(GAUSSIAN, SIGN, spectrum={1: 5})) == "Perceptron(Gaussian(), Sign())"


@pytest.mark.parametrize(
    ("prior", "given", "words"),
    [
        (GAUSSIAN, {-1: 1}, "variance=-1"),
        (GAUSSIAN, {1: -1, 2: 2}, "share=-1"),
        (GAUSSIAN, {}, "empty"),
        (GAUSSIAN, {1: 0}, "empty"),
        (GAUSSIAN, {0: 1}, "every variance"),
        (GAUSSIAN, range(1, 18), "at most 16"),
        (GAUSSIAN, 2, "a spectrum is"),
        (GAUSSIAN, [(1, 2), (3, 4)], "symmetric"),
        (GAUSSIAN, [(1, 2), (2, 1)], "negative eigenvalue"),
        (GAUSSIAN, [(1, 2)], "square"),
        (priors.Ising(), [(2, 1), (1, 2)], "no scalar theory with the prior Ising"),
    ],
)
def test_a_bad_spectrum_is_refused(prior, given, words):
    with pytest.raises(ValueError, match=words):
        Perceptron(prior, SIGN, spectrum=given)


VARIANCES, SHARES = np.array([0.25, 3]), np.array([2, 1]) / 3
SPECTRUM = {"1/4": 2, 3: 1}
T, DT = special.roots_hermitenorm(200)
DT = DT / DT.sum()


def test_ising_weights_against_iteration():
    power, hat = SHARES @ VARIANCES, 1.0
    for _ in range(200):
        hats = VARIANCES[:, None] * hat
        learned = np.tanh(hats + np.sqrt(hats) * T) @ DT
        q = SHARES * VARIANCES @ learned
        x = np.sqrt(q / (power - q)) * T
        hat = 0.8 / (np.pi * (power - q)) * DT @ np.exp(-(x**2) - special.log_ndtr(x))
    model = Perceptron(priors.Ising(), SIGN, SPECTRUM)
    assert model.quenched.overlap(0.8) == pytest.approx(SHARES @ learned, rel=1e-9)
    assert model.quenched.epsilon(0.8) == pytest.approx(np.arccos(q / power) / np.pi, rel=1e-9)
    assert model.bayes.mse(0.8) == pytest.approx(1 - SHARES @ learned, rel=1e-9)


def test_a_spherical_student_of_the_wrong_noise_against_its_own_equations():
    """The teacher is linear with the noise 1/10, and the student assumes 1."""

    def state(x):
        stiffness, hat, shift = x
        left = 1 / (1 + shift + VARIANCES * stiffness)
        aligned, shared = VARIANCES * stiffness * left, VARIANCES * (VARIANCES * stiffness**2 + hat) * left**2
        spread, missed = SHARES * VARIANCES @ left, SHARES * VARIANCES @ (1 - 2 * aligned + shared) + 0.1
        gaps = stiffness - 2 / (1 + spread), hat - 2 * missed / (1 + spread) ** 2, SHARES @ (shared + left) - 1
        return gaps, SHARES @ aligned, missed + spread

    _, overlap, error = state(optimize.fsolve(lambda x: state(x)[0], [1, 1, 0], xtol=1e-13))
    model = Perceptron(GAUSSIAN, channels.Real(z, "1/10"), SPECTRUM)
    student = model.student(priors.Spherical(), channels.Real(z, 1))
    assert student.overlap([0, 2]).tolist() == pytest.approx([0, overlap], rel=1e-10)
    assert student.mse(2) == pytest.approx(2 - 2 * overlap, rel=1e-10)
    assert student.test_error(2) == pytest.approx(error, rel=1e-10)


def test_one_variance_only_rescales_the_field():
    def above(edge):
        return channels.Likelihood(Piecewise((1, z > edge), (0, True)))

    wide, plain = Perceptron(priors.Spherical(), above(HALF), [4]), Perceptron(priors.Spherical(), above(HALF / 2))
    assert wide.annealed.overlap(2) == pytest.approx(plain.annealed.overlap(2), rel=1e-11)
    assert wide.annealed.potential(2) == pytest.approx(plain.annealed.potential(2), rel=1e-11)


def test_weights_on_silent_inputs_keep_their_prior():
    half, whole = Perceptron(priors.Ising(), SIGN, [0, 4]).quenched, Perceptron(priors.Ising(), SIGN).quenched
    assert half.transition.alpha() == pytest.approx(whole.transition.alpha() / 2, rel=1e-11)
    assert half.overlap([0.5, 1, oo]) == pytest.approx([whole.overlap(1) / 2, 0.5, 0.5], rel=1e-11)
    assert half.entropy(1) == pytest.approx(np.log(2) / 2, rel=1e-14)
    sensing = Perceptron(priors.Sparse("1/5"), channels.Real(z), {0: 1, 1: 1, 3: 2})
    assert (sensing.quenched.transition.alpha(), sensing.bayes.mse(1)) == pytest.approx((0.15, 0.05), rel=1e-14)


def test_silent_inputs_add_nothing_to_a_capacity():
    with pytest.raises(NoSolution, match=r"beyond alpha = 0\.5759"):
        Perceptron(GAUSSIAN, SIGN, [0, 1]).student(priors.Ising()).overlap(0.6)


def test_a_covariance_counts_by_its_eigenvalues():
    def by_hand(matrix):
        s = np.linalg.eigvalsh(matrix)
        hat = optimize.brentq(lambda x: x * (0.1 + np.mean(s / (1 + s * x))) - 1, 0, 100, xtol=1e-14)
        return np.mean(1 / (1 + s * hat))

    linear, cubic = channels.Real(z, "1/10"), [[2, 1, 0], [1, 3, 1], [0, 1, 5]]
    assert Perceptron(GAUSSIAN, linear, cubic).bayes.mse(1) == pytest.approx(by_hand(cubic), rel=1e-12)
    swept = Perceptron(GAUSSIAN, linear, sympy.Matrix([[1, c], [c, 1]])).bayes.mse
    assert swept(1, c=[0, 0.5, 1]) == pytest.approx([by_hand([[1, x], [x, 1]]) for x in (0, 0.5, 1)], rel=1e-12)
    with pytest.raises(ValueError, match="variance=-1"):
        swept(1, c=2)
