"""Real labels, many labels and spectra: each sampler against an exact answer on one training set."""

import itertools

import numpy as np
import pytest
from scipy import integrate, special, stats

from numerics.core.saving.fingerprint import described
from numerics.perceptron import CannotMix, Model, message_passing, metropolis, posterior_students
from numerics.perceptron._gaussian_posterior import GaussianPosterior
from numerics.perceptron._model import definition_of

SPARSE, THREE_VALUES = [(4, 0, 0), (1, 0, 1)], [(1, -1, 0), (2, 0, 0), (3, 2, 0)]
BANDS = {-1: lambda z: z < -0.5, 0: lambda z: np.abs(z) <= 0.5, 2: lambda z: z > 0.5}
SOFTMAX = {y: lambda z, y=y: np.exp(y * z) / (1 + 2 * np.cosh(z)) for y in (-1, 0, 1)}


def relu(z):
    return np.maximum(z, 0)


def lesson(model, n, p):
    rng = np.random.default_rng(0)
    return *model.examples(n, p, rng), rng


def evidence(model, y, centre, variance):
    return np.ravel(definition_of(model).witness(np.array([y]))(np.array([centre]), variance))


def by_differences(density, centre, h=1e-3):
    low, middle, high = (np.log(density(centre + k * h)) for k in (-1, 0, 1))
    return [middle, (high - low) / (2 * h), (2 * middle - low - high) / h**2]


@pytest.mark.parametrize("f", [lambda z: 1 - 2 * z, relu, np.square, lambda z: np.sin(3 * z), lambda z: z + (z > 0)])
@pytest.mark.parametrize(("noise", "variance"), [(0.3, 0.5), (1e-3, 0.5), (0.3, 1e-2)])
def test_a_noisy_label_is_integrated_over_its_field(f, noise, variance):
    z, y = np.linspace(-6, 6, 40_000), f(np.array(0.6)) + noise**0.5

    def density(centre):
        return integrate.trapezoid(stats.norm.pdf(z, centre, variance**0.5) * stats.norm.pdf(y, f(z), noise**0.5), z)

    found = evidence(Model(f=f, variance=noise), y, 0.4, variance)
    assert found == pytest.approx(by_differences(density, 0.4), rel=0.02, abs=0.02)


@pytest.mark.parametrize(
    ("f", "y", "density"),
    [
        (np.square, 0.49, lambda normal: normal.pdf([-0.7, 0.7]).sum() / 1.4),
        (np.square, 1e-10, lambda normal: normal.pdf(0) / 1e-5),
        (lambda z: z**3 - z, 0, lambda normal: normal.pdf([-1, 0, 1]) @ [0.5, 1, 0.5]),
        (relu, 0, lambda normal: normal.cdf(0)),
        (relu, 0.2, lambda normal: normal.pdf(0.2)),
        (lambda z: np.clip(z, -1, 0.3), 0.3, lambda normal: normal.sf(0.3)),
        (np.floor, 1, lambda normal: normal.cdf(2) - normal.cdf(1)),
        (lambda z: z - (z > 0.5), 0.2, lambda normal: normal.pdf([0.2, 1.2]).sum()),
        (lambda z: z * (np.abs(z) < 1), 0, lambda normal: normal.cdf(-1) + normal.sf(1)),
    ],
)
def test_an_exact_label_is_a_sum_over_its_preimages(f, y, density):
    expected = by_differences(lambda centre: density(stats.norm(centre, 0.8)), 0.4)
    assert evidence(Model(f=f), y, 0.4, 0.64) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("noise", "p"), [(0.3, 9), (0.3, 4), (0, 4)])
def test_a_gaussian_posterior_is_exact(noise, p):
    model = Model([(1, 0.5, 2)], f=lambda z: 3 * z - 1, variance=noise)
    _, X, y, rng = lesson(model, 6, p)
    A = 3 * X / np.sqrt(6)
    centre, covariance = A.sum(axis=1) / 2 - 1, 2 * A @ A.T + noise * np.eye(p)
    gain = 2 * np.linalg.solve(covariance, A).T
    students = posterior_students(model, X, y, rng, 40_000)
    assert students.mean(axis=0) == pytest.approx(0.5 + gain @ (y - centre), abs=0.03)
    assert np.cov(students.T) == pytest.approx(2 * (np.eye(6) - gain @ A), abs=0.05)
    potential = GaussianPosterior(definition_of(model), X, y).potential
    assert 6 * potential == pytest.approx(stats.multivariate_normal(centre, covariance).logpdf(y))


def test_message_passing_heeds_a_spectrum():
    model = Model(f=np.positive, variance=0.2, spectrum={0.1: 2, 3: 1})
    _, X, y, rng = lesson(model, 150, 200)
    assert np.quantile(np.mean(X**2, axis=0), [0.33, 0.83]) == pytest.approx([0.1, 3], rel=0.05)
    beliefs, exact = message_passing(model, X, y, rng), GaussianPosterior(definition_of(model), X, y)
    assert beliefs.mean == pytest.approx(exact.mean, abs=0.03)
    assert beliefs.variance == pytest.approx(exact.variance, rel=0.15)
    assert beliefs.potential == pytest.approx(exact.potential, abs=0.01)


@pytest.mark.parametrize(
    ("model", "p"),
    [(Model(SPARSE, f=np.positive), 120), (Model(f=np.square), 500), (Model(THREE_VALUES, f=relu), 400)],
)
def test_exact_labels_give_the_teacher_exactly(model, p):
    teacher, X, y, rng = lesson(model, 200, p)
    beliefs = message_passing(model, X, y, rng)
    assert beliefs.certain
    assert np.abs(beliefs.mean) == pytest.approx(np.abs(teacher), abs=1e-5)


def test_too_few_exact_labels_do_not():
    assert not message_passing(Model(SPARSE, f=np.positive), *lesson(Model(SPARSE, f=np.positive), 200, 50)[1:]).certain


def test_message_passing_on_many_labels_agrees_with_sampling():
    model = Model(chances=SOFTMAX)
    _, X, y, rng = lesson(model, 40, 80)
    centre = posterior_students(model, X, y, rng, 600).mean(axis=0)
    assert np.mean((message_passing(model, X, y, rng).mean - centre) ** 2) < 0.005


@pytest.mark.parametrize(
    ("channel", "likelihood"),
    [
        ({"f": np.tanh, "variance": 0.5}, lambda y, z: np.exp(-((y - np.tanh(z)) ** 2))),
        ({"chances": SOFTMAX}, lambda y, z: np.exp(y * z) / (1 + 2 * np.cosh(z))),
        ({"chances": BANDS}, lambda y, z: y == np.select([z < -0.5, z > 0.5], [-1, 2])),
        (
            {"probability": lambda z: 0.2 + 0.6 * (z > 0)},
            lambda y, z: 0.2 + 0.6 * (y * z > 0) + 0.6 * (z == 0) * (y < 0),
        ),
    ],
)
def test_students_follow_the_posterior(channel, likelihood):
    model = Model(THREE_VALUES, **channel)
    _, X, y, rng = lesson(model, 5, 2 if channel.get("chances") is BANDS else 6)
    everyone = np.array(list(itertools.product([-1, 0, 2], repeat=5)))
    weights = np.select([everyone < 0, everyone > 0], [1, 3], 2).prod(axis=1)
    weights = weights * likelihood(y, everyone @ X.T / np.sqrt(5)).prod(axis=1)
    found = posterior_students(model, X, y, rng, 20_000).mean(axis=0)
    assert found == pytest.approx(weights @ everyone / weights.sum(), abs=0.06)


def test_metropolis_counts_mistakes_on_many_labels():
    model = Model([(1, -1, 0), (1, 1, 0)], chances=BANDS)
    _, X, y, rng = lesson(model, 5, 8)
    everyone = np.array(list(itertools.product([-1, 1], repeat=5)))
    z = everyone @ X.T / np.sqrt(5)
    weights = special.softmax(-0.7 * (np.select([z < -0.5, z > 0.5], [-1, 2]) != y).sum(axis=1))
    assert metropolis(model, X, y, rng, 0.7, 20_000).mean(axis=0) == pytest.approx(weights @ everyone, abs=0.05)


@pytest.mark.parametrize("student", [Model(), Model([(1, -1, 0), (1, 1, 0)]), Model(f=np.positive)])
def test_labels_that_no_student_gives_are_refused(student):
    _, X, y, rng = lesson(Model(probability=lambda z: 0.5), 6, 60)
    with pytest.raises(CannotMix, match="no (student|perceptron) with 6 weights"):
        posterior_students(student, X, y, rng)


def test_a_teacher_has_its_shares_and_its_length_exactly():
    teacher = lesson(Model(SPARSE, f=np.positive), 50, 0)[0]
    assert (np.count_nonzero(teacher), teacher @ teacher) == pytest.approx((10, 10))


def test_a_spectrum_of_ones_leaves_saved_runs_as_they_were():
    assert described(Model(spectrum={1: 3}).teacher.weights) == described(Model().teacher.weights)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Model(probability=special.expit, f=np.tanh), "one channel"),
        (lambda: Model(variance=1), "needs f"),
        (lambda: Model(f=np.tanh, variance=-1), "variance=-1"),
        (lambda: Model(f=np.log), "finite"),
        (lambda: Model(f=lambda z: 0 * z), "constant"),
        (lambda: Model(f=lambda z: special.erf(5 * z)), "rounding"),
        (lambda: Model(chances={0: special.expit, 1: special.expit}), "sum to one"),
        (lambda: Model(chances={0: 0.5, 1: 0.5}), "function"),
        (lambda: Model(spectrum={-1: 1}), "negative"),
        (lambda: Model(spectrum=[1, 2]), "dict"),
        (lambda: Model(f=np.tanh).teacher, "examples"),
        (lambda: message_passing(Model(chances=BANDS), [[1.0]], [1], None), r"\+2, \+0 or -1"),
        (lambda: message_passing(Model(f=np.tanh), [[1.0]], [np.nan], None), "finite"),
        (lambda: metropolis(Model(f=np.tanh), [[1.0]], [0.5], None, 1), "posterior_students"),
        (lambda: posterior_students(Model(f=np.tanh), [[1.0]], [0.5], np.random.default_rng(0)), "no sampler"),
    ],
)
def test_bad_input_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
