"""Models that only these tests name."""

import numpy as np
import pytest
import sympy
from scipy import integrate, optimize, special
from sympy import Piecewise, exp

from theory import NoSolution, Perceptron, channels, losses, margin, priors, spherical, z
from theory.saddle.saddle_point import phases_of

DOOR = Perceptron(priors.Ising(), channels.Door("0.67448975019608174320222701454130718538690441504986"))
LOGISTIC = 1 / (1 + exp(-3 * z))


def test_the_door(matches_constant):
    assert DOOR.quenched.transition.alpha(digits=20) == sympy.Float(1, 20)
    assert DOOR.quenched.overlap([0.5, 1.1]).tolist() == [0, 1]
    fork = next(branch.ends[1] for branch in phases_of(DOOR.quenched.overlap).starts.branches)
    from theory.core.arithmetic.confirm import confirmed

    matches_constant("door.alpha_stability", lambda digits: confirmed(lambda a: a.ctx.exp(fork.refined(a)[0]), 49))


def overlap_by_iteration(values, weights, chance, load):
    """The same equations by brute force: Gauss-Hermite rules and damped iteration."""
    t, w = np.polynomial.hermite_e.hermegauss(120)
    w, values, weights = w / w.sum(), np.array(values, float), np.array(weights) / np.sum(weights)
    power, q = weights @ values**2, (weights @ values) ** 2 + 0.01
    for _ in range(200):
        chances = chance(np.sqrt(q) * t[:, None] + np.sqrt(power - q) * t)
        Z, slope = chances @ w, chances @ (w * t) / np.sqrt(power - q)
        hat = load * w @ (slope**2 / np.clip(Z * (1 - Z), 1e-15, 1))
        tilt = special.softmax(
            np.log(weights) + (hat * values[:, None, None] + np.sqrt(hat) * t[:, None]) * values - hat * values**2 / 2,
            axis=2,
        )
        q = weights @ (tilt @ values) ** 2 @ w
    return q / power


@pytest.mark.parametrize(
    ("values", "weights", "likelihood", "chance"),
    [
        ([-1, 0, 2], [1, 3, 2], (1 + sympy.tanh(z / 2 - 1)) / 2, lambda z: (1 + np.tanh(z / 2 - 1)) / 2),
        ([0, 1], [1, 1], exp(-(z**2)) * 9 / 10, lambda z: 0.9 * np.exp(-(z**2))),
    ],
)
def test_asymmetric_models_agree_with_brute_force(values, weights, likelihood, chance):
    found = Perceptron(priors.Discrete(values, weights), channels.Likelihood(likelihood)).quenched.overlap(1.5)
    assert found == pytest.approx(overlap_by_iteration(values, weights, chance, 1.5), rel=1e-8)


@pytest.mark.parametrize(
    "likelihood",
    [
        sympy.Heaviside(z),
        (1 + sympy.sign(sympy.Symbol("z"))) / 2,
        Piecewise((0.0, z**3 <= 0), (1.0, True)),
        Piecewise((1, z < 0), (0, True)),
    ],
)
def test_any_spelling_of_the_sign_is_the_sign(likelihood):
    assert Perceptron(priors.Gaussian(), channels.Likelihood(likelihood)).quenched.epsilon(2) == pytest.approx(
        spherical.quenched.epsilon(2), rel=1e-12
    )


def test_a_ramp_keeps_its_digits_at_both_ends():
    ramp = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Max(0, sympy.Min(1, (1 + z) / 2)))).bayes
    assert ramp.epsilon([1e-6, 1e6]) == pytest.approx(ramp.epsilon([1e-6, 1e6], digits=16).astype(float), rel=1e-12)
    floor = 2 * integrate.quad(lambda x: (1 - x) / 2 * np.exp(-x * x / 2) / np.sqrt(2 * np.pi), 0, 1)[0]
    assert ramp.test_error([0, np.inf]) == pytest.approx([0.5, floor])


def test_the_scale_of_the_prior_does_not_matter_to_a_sign():
    small, large = (
        Perceptron(priors.Discrete([-k, 0, k]), channels.Sign()).quenched for k in (sympy.Rational(1, 1000), 500)
    )
    assert small.transition.alpha() == pytest.approx(large.transition.alpha(), rel=1e-12)


def test_a_sweep_broadcasts_and_masks():
    eta = sympy.Symbol("eta")
    model = Perceptron(priors.Ising(), channels.Flip(eta))
    found = model.quenched.transition.alpha(eta=[0, 0.1, 0.5])
    assert found.mask.tolist() == [False, False, True]
    assert found[0] == pytest.approx(1.2446839898506903, rel=1e-12)
    assert model.quenched.epsilon(alpha=[[1], [3]], eta=[0, 0.1]).shape == (2, 2)
    assert "eta" in model.quenched.potential.latex(definitions=True)
    with pytest.raises(ValueError, match="needs eta"):
        model.quenched.epsilon(1)
    with pytest.raises(ValueError, match=r"eta must be a number in \[0, 1\]"):
        model.quenched.epsilon(1, eta=2)


def test_smooth_noise_leaves_an_exponentially_small_error():
    noisy = Perceptron(priors.Ising(), channels.FieldNoise("0.3")).quenched
    assert 0 < noisy.epsilon(10**6, digits=10) < sympy.Float("1e-100000")
    assert 0 < noisy.entropy(100) < 1e-20


def test_weak_smooth_noise_jumps_between_two_imperfect_branches():
    noisy = Perceptron(priors.Ising(), channels.FieldNoise("0.01")).quenched
    before, after = noisy.epsilon(noisy.transition.alpha() * np.array([1 - 1e-6, 1 + 1e-6]))
    assert before == pytest.approx(noisy.transition.epsilon(), rel=1e-4)
    assert 0 < after < before / 2


def test_ridge_regression_has_its_closed_form():
    load, ridge = 0.7, 0.3
    chi = optimize.brentq(lambda chi: chi * (ridge + load / (1 + chi)) - 1, 0, 100)
    R, share = load * np.sqrt(2 / np.pi) * chi / (1 + chi), load * (chi / (1 + chi)) ** 2
    length = (R**2 + share * (1 - 2 * R * np.sqrt(2 / np.pi))) / (1 - share)
    assert spherical.minimise(losses.Square(), ridge).overlap(load) == pytest.approx(R / np.sqrt(length), rel=1e-10)


def test_a_loss_of_ones_own():
    huber = Piecewise((0, margin > 1), ((1 - margin) ** 2 / 4, margin > -1), (-margin, True))
    for loss in (huber, exp(-margin)):
        result = spherical.minimise(losses.Convex(loss), "0.5").epsilon
        assert result(2) == pytest.approx(float(result(2, digits=16)), rel=1e-12)
        assert spherical.bayes.epsilon(2) < result(2) < 0.24


def test_no_ridge_needs_enough_noisy_examples():
    found = Perceptron(priors.Gaussian(), channels.Flip("0.1")).minimise(losses.Hinge(), 0).epsilon([1, 10])
    assert found.mask.tolist() == [True, False]
    with pytest.raises(NoSolution, match="separable"):
        spherical.minimise(losses.Logistic(), 0)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: channels.Likelihood(z), r"lie in \[0, 1\]"),
        (lambda: channels.Likelihood(Piecewise((2, z > 5), (0, True))), r"lie in \[0, 1\]"),
        (lambda: channels.Likelihood(Piecewise((1, z > 0))), r"lie in \[0, 1\]"),
        (lambda: channels.Likelihood("z"), "SymPy expression"),
        (lambda: channels.Likelihood(sympy.Symbol("q") * LOGISTIC), "needs that name"),
        (lambda: channels.Likelihood(2 * exp(-(10**8) * (z - 1) ** 2)), r"lie in \[0, 1\]"),
        (lambda: priors.Prior(3), "weight, mean, variance"),
        (lambda: losses.Convex(abs(margin)), "least at margin 0"),
        (lambda: channels.Door(-1), "K must be"),
        (lambda: priors.Discrete([0, 1], [1, -1]), "weight must be"),
        (lambda: priors.Discrete([0, 1], [0, 0]), "all be zero"),
        (lambda: priors.Discrete([1, 1]), "no variance"),
        (lambda: priors.Discrete(range(100)), "at most 16"),
        (lambda: priors.Sparse(0), "density must be"),
        (lambda: losses.Convex(-(margin**2)), "not convex"),
        (lambda: losses.Convex(Piecewise((1, margin < 0), (0, True))), "not convex"),
        (lambda: losses.Convex(sympy.Min(1, sympy.Max(0, 1 - margin))), "not convex"),
        (lambda: spherical.thermal(-1), "beta must be"),
        (lambda: spherical.minimise(losses.Square(), -1), "ridge must be"),
        (lambda: Perceptron(priors.Ising, channels.Sign()), "priors.Ising()"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_the_reversed_wedge_learns_nothing_until_its_jump():
    width = sympy.sqrt(2 * sympy.log(2))
    wedge = channels.Likelihood(Piecewise((0, z < -width), (1, z < 0), (0, z < width), (1, True)))
    ising = Perceptron(priors.Ising(), wedge)
    assert ising.quenched.overlap([0.1, 1.1]).tolist() == ising.annealed.overlap([0.1, 1.1]).tolist() == [0, 1]
    assert ising.quenched.entropy(0.1) == pytest.approx(0.9 * np.log(2))
    assert ising.quenched.transition.alpha() == pytest.approx(1)
    assert Perceptron(priors.Gaussian(), wedge).quenched.overlap(2.4) == 0
    assert Perceptron(priors.Gaussian(), wedge).bayes.epsilon(1) == pytest.approx(0.5)
    assert Perceptron(priors.Gaussian(), wedge).minimise(losses.Square(), 1).overlap(2) == 0


@pytest.mark.parametrize("prior", [priors.Gaussian(), priors.Ising()])
def test_a_nearly_symmetric_door_is_not_taken_for_a_symmetric_one(prior):
    doors = (Piecewise((0, z < -1), (1, z < 1 + sympy.Rational(1, 10**k)), (0, True)) for k in (3, 5))
    wide, narrow = (Perceptron(prior, channels.Likelihood(door)).quenched.overlap(0.1) for door in doors)
    assert wide == pytest.approx(3.0318e-8, rel=1e-4)
    assert narrow / wide == pytest.approx(1e-4, rel=1e-2)


def test_a_tiny_entropy_keeps_its_digits():
    found = Perceptron(priors.Ising(), channels.FieldNoise(1)).quenched.entropy(220, digits=30)
    assert str(found) == "1.32024386071177133525143259302e-24"


def test_the_annealed_entropy_of_the_teacher_is_the_limit_of_its_formula():
    teacher, nearly = sorted(
        Perceptron(priors.Ising(), channels.Flip("0.1")).annealed.branches(0.1), key=lambda b: b.epsilon
    )[:2]
    assert teacher.entropy == pytest.approx(nearly.entropy, rel=0.01)


def test_a_door_jumps_from_the_branch_that_leaves_zero_overlap():
    assert 1.10 < Perceptron(priors.Ising(), channels.Door(1)).quenched.transition.alpha() < 1.11


def test_with_no_examples_the_vote_gives_the_commoner_label():
    threshold = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Heaviside(z - 1))).bayes
    assert threshold.epsilon([0, 1e-6]) == pytest.approx(special.ndtr(-1))


@pytest.mark.parametrize("loss", [losses.Hinge(), losses.Convex(-margin)])
def test_a_strong_ridge_gives_the_hebb_student(loss):
    assert spherical.minimise(loss, 1000).overlap(2) == pytest.approx(1 / np.sqrt(1 + np.pi / 4), rel=1e-12)
