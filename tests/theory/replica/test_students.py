"""Students who assume the wrong model, against damped iteration on grids in NumPy alone."""

import itertools
import pickle

import numpy as np
import pytest
import sympy
from scipy.optimize import brentq
from scipy.special import logsumexp, ndtr, xlogy
from sympy import Heaviside, Rational, tanh

from theory import H, NoSolution, Perceptron, ValidityWarning, channels, priors, z

T = np.linspace(-8, 8, 121)
DT = np.exp(-T * T / 2) / np.exp(-T * T / 2).sum()


def panels(edges, reach, width):
    cuts = np.union1d(np.arange(-reach, reach + width / 2, width), edges)
    nodes, weights = np.polynomial.legendre.leggauss(12)
    pairs = [((a + b + (b - a) * nodes) / 2, (b - a) * weights / 2) for a, b in itertools.pairwise(cuts)]
    return map(np.concatenate, zip(*pairs, strict=True))


def kernels(z, dz, mean, variance):
    """The Gaussian and its first two derivatives in the mean, with a column for each mean."""
    u = (z[:, None] - mean) / variance
    found = dz[:, None] * np.exp(-u * u * variance / 2) / np.sqrt(2 * np.pi * variance)
    return found, found * u, found * (u * u - 1 / variance)


def one_weight(teacher, student, R_hat, q_hat, V_hat):
    """R, q, V, the entropic term, the mean of -ln P(w), and the mean square of the variance."""
    p, m, v = np.array(student, dtype=float).T[:, :, None]
    total = np.zeros(6)
    for share, mean, variance in teacher:
        B = R_hat * mean + np.sqrt(q_hat + R_hat**2 * variance) * T
        logs = np.log(p) - np.log1p(V_hat * v) / 2 + (v * B**2 + 2 * m * B - V_hat * m**2) / (2 + 2 * V_hat * v)
        chances, means = np.exp(logs - logsumexp(logs, axis=0)), (m + v * B) / (1 + V_hat * v)
        w = (chances * means).sum(axis=0)
        spread = (chances * (v / (1 + V_hat * v) + (means - w) ** 2)).sum(axis=0)
        surprise = -(chances * np.log(p)).sum(axis=0) * (not v.any())
        rows = mean * w + variance * R_hat * spread, w * w, spread, logsumexp(logs, axis=0), surprise, spread**2
        total += share * np.array(rows) @ DT
    return total


def solve(teacher, true, student, assumed, alpha, edges=(), sphere=False, width=0.5, reach=14):
    """Priors are (weight, mean, variance). `true(z)` and `assumed(z)` have a row for each label.

    For real labels the rows are those of a grid, and `true` holds its spacing as a factor.
    """
    z, dz = panels(edges, reach, width)
    ours, theirs, rho = assumed(z), true(z), sum(p * (m * m + v) for p, m, v in teacher)
    hats = np.array([0.2, 0.3, 0.3])

    def too_long(multiplier):
        return sum(one_weight(teacher, student, *hats[:2], multiplier)[1:3]) - 1

    for _ in range(2000):
        if sphere:
            hats[2] = brentq(too_long, -0.9, 1e4, xtol=1e-14)
        R, q, V, entropic, surprise, soft = one_weight(teacher, student, *hats)
        Z, slope, _ = (theirs @ k for k in kernels(z, dz, R * T / np.sqrt(q), rho - R * R / q))
        own = kernels(z, dz, np.sqrt(q) * T, V)
        weight, first, second = (ours @ k for k in own)
        weight += 1e-300
        pull, bend = first / weight, second / weight - (first / weight) ** 2
        new = alpha * np.array([slope * pull, Z * pull**2, -Z * bend]).sum(axis=1) @ DT
        if np.abs(new - hats)[: 3 - sphere].max() < 1e-12 * np.abs(hats).max():
            break
        hats += 0.7 * (new - hats)
    else:
        raise ArithmeticError("no convergence")
    Q = q + V
    potential = -R * hats[0] + (Q * hats[2] - V * hats[1]) / 2 + entropic + alpha * (Z * np.log(weight)).sum(0) @ DT
    fit = (Z * (xlogy(ours, ours) @ own[0]) / weight).sum(axis=0) @ DT
    # The joint density of the teacher's field, in rows, and the student's.
    joint = kernels(z, dz, R * z / Q, rho - R * R / Q)[0] * kernels(z, dz, 0, Q)[0].T
    answer = ours.argmax(axis=0)
    return {
        "overlap": R / np.sqrt(rho * Q),
        "mse": rho - 2 * R + Q,
        "potential": potential,
        "entropy": potential - alpha * fit + surprise,
        "epsilon": (joint * (theirs.argmax(axis=0)[:, None] != answer)).sum(),
        "test_error": 1 - (joint * theirs[answer].T).sum(),
        "replicon": alpha * soft * (Z * bend**2).sum(axis=0) @ DT,
        "joint": (z, joint),
    }


GAUSSIAN, SPHERICAL, ISING, SIGN = priors.Gaussian(), priors.Spherical(), priors.Ising(), channels.Sign()
HALF = Rational(1, 2)
Y = np.arange(-8, 8, 0.25)  # real labels


def flips(rate):
    return channels.Flip(rate), lambda x: np.array([x < 0, x > 0]) * (1 - 2 * rate) + rate


def bands(low, high):
    chances = Heaviside(low - z), Heaviside(z - low) * Heaviside(high - z), Heaviside(z - high)
    a, b = float(low), float(high)
    return channels.Labels(dict(enumerate(chances))), lambda x: 1.0 * np.array([x < a, (x > a) & (x < b), x > b])


def ordinal(step, numeric):
    chances = 1 - step(z + 1), step(z + 1) - step(z - HALF), step(z - HALF)

    def rows(x):
        away = abs(x + 0.25)  # from the middle of the band, whose chance then does not cancel
        return np.array([numeric(-x - 1), numeric(0.75 - away) - numeric(-0.75 - away), numeric(x - 0.5)])

    return channels.Labels(dict(enumerate(chances))), rows


def noisy(f, variance, labels):
    numeric = sympy.lambdify(z, f)
    density = lambda x: np.exp(-((labels[:, None] - numeric(x)) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)  # noqa: E731
    return channels.Real(f, variance), density


PROBIT = ordinal(lambda x: H(-2 * x), lambda x: ndtr(2 * x))
FIELD_NOISE = channels.FieldNoise("1/25"), lambda x: ndtr(np.array([-x, x]) * 5)
SKEWED = priors.Discrete([0, 1, 2], [2, 1, 1]), priors.Discrete([-1, 0, 1], [1, 2, 3])
DISCRETE_LABELS = {
    "a sharp probit student of flipped labels": (GAUSSIAN, flips(0.1), GAUSSIAN, FIELD_NOISE),
    "skewed priors": (SKEWED[0], flips(0.1), SKEWED[1], flips(0.2)),
    "wrong thresholds": (priors.Sparse("1/2"), bands(-HALF, HALF), GAUSSIAN, bands(-1, HALF)),
    "regression on signs": (GAUSSIAN, flips(0.1), GAUSSIAN, noisy(z, 0.5, np.array([-1, 1]))),
    "the posterior of an ordinal probit": (ISING, PROBIT, ISING, PROBIT),
}


def components(prior):
    return np.array(prior.components, dtype=float)


def crossings(rows):
    """Where the likeliest label changes."""
    grid = np.linspace(-3.001, 3, 300)
    best = rows(grid).argmax(axis=0)
    gap = lambda x, k: np.diff(rows(np.array([x]))[best[k : k + 2], 0])[0]  # noqa: E731
    return [brentq(gap, *grid[k : k + 2], args=(k,), xtol=1e-15) for k in np.nonzero(np.diff(best))[0]]


@pytest.mark.parametrize("parts", DISCRETE_LABELS.values(), ids=DISCRETE_LABELS)
def test_discrete_labels_against_iteration(parts):
    prior, (channel, true), own, (assumed, rows) = parts
    edges = [*crossings(true), *crossings(rows)]
    expected = solve(components(prior), true, components(own), rows, 0.75, edges, own.spherical)
    student = Perceptron(prior, channel).student(own, assumed)
    for name in ("overlap", "mse", "epsilon", "test_error", "potential", "entropy"):
        assert getattr(student, name)(0.75) == pytest.approx(expected[name], rel=1e-8), name


@pytest.mark.parametrize(("f", "own", "g"), [(z, priors.Sparse("1/2"), z / 2 + HALF), (tanh(z), SPHERICAL, z)])
def test_real_labels_against_iteration(f, own, g):
    (channel, true), (assumed, rows) = noisy(f, 0.25, Y), noisy(g, 0.5, Y)
    expected = solve(components(ISING), lambda x: true(x) / 4, components(own), rows, 1.5, (), own.spherical, 1)
    fields, joint = expected["joint"]
    answers = sympy.lambdify(z, f)(fields)[:, None] - sympy.lambdify(z, g)(fields)
    expected["test_error"] = 0.25 + (joint * answers**2).sum()
    student = Perceptron(ISING, channel).student(own, assumed)
    for name in ("overlap", "mse", "test_error", "potential", "entropy"):
        assert getattr(student, name)(1.5) == pytest.approx(expected[name], rel=1e-8), name


ISING_STUDENT = Perceptron(SPHERICAL, SIGN).student(prior=ISING)
STORING = Perceptron(SPHERICAL, channels.Door(1)).student(channel=SIGN)


def test_reference_values():
    assert str(ISING_STUDENT.overlap("1/2", digits=20)) == "0.27889130846283845450"
    assert str(ISING_STUDENT.entropy("1/2", digits=20)) == "0.37077301139055153212"
    assert str(STORING.entropy(1, digits=20)) == "-0.85582059671476164903"
    flipped = Perceptron(SPHERICAL, channels.Flip("1/10")).student(channel=channels.Flip("1/5"))
    assert str(flipped.overlap(2, digits=20)) == "0.44224131274098130997"
    sparse = Perceptron(priors.Sparse("1/5"), channels.Real(z, variance="1/4"))
    assert str(sparse.student(GAUSSIAN, channels.Real(z, variance=1)).overlap(2, digits=20)) == "0.35592983610475800607"


@pytest.mark.slow
def test_a_non_linear_student():
    student = Perceptron(GAUSSIAN, channels.Real(tanh(z), "1/10")).student(channel=channels.Real(tanh(z), "3/10"))
    assert student.overlap(2) == pytest.approx(0.6796531062, abs=1e-10)
    (_, true), (_, rows), normal = noisy(tanh(z), 0.1, Y / 2), noisy(tanh(z), 0.3, Y / 2), components(GAUSSIAN)
    expected = solve(normal, lambda x: true(x) / 8, normal, rows, 2, reach=10)
    assert student.entropy(2) == pytest.approx(expected["entropy"], rel=1e-8)


def test_no_ising_student_fits_past_zero_entropy():
    edge = ISING_STUDENT.where(sympy.Symbol("entropy")).alpha()
    assert edge == pytest.approx(1.15186, abs=5e-6)
    assert ISING_STUDENT.overlap([1, edge - 1e-10, edge + 1e-10, 5]).mask.tolist() == [False, False, True, True]
    for call in (ISING_STUDENT.overlap, ISING_STUDENT.uninformed.mse, ISING_STUDENT.branches):
        with pytest.raises(NoSolution, match="no student fits the data beyond alpha = 1.15186"):
            call(1.2)


def test_random_labels_are_stored_up_to_two_for_each_weight():
    assert (STORING.overlap(1), STORING.epsilon(1)) == (0, 0.5)
    assert STORING.q([1.9999, 2.0001]).mask.tolist() == [False, True]
    uneven = Perceptron(GAUSSIAN, channels.Door(1), spectrum={1: 1, 3: 1}).student(channel=SIGN)
    assert uneven.mse([0, 1.999, 2.001]).tolist() == [2, pytest.approx(2), None]


def test_a_discrete_student_can_become_a_multiple_of_the_teacher():
    model = Perceptron(ISING, SIGN)
    doubled = model.student(priors.Discrete([-2, 2]))
    assert doubled.transition.alpha() == pytest.approx(model.quenched.transition.alpha(), rel=1e-11)
    assert (doubled.mse(2), doubled.epsilon(2), doubled.R(2), doubled.overlap(sympy.oo)) == (1, 0, 2, 1)


def test_students_of_a_door_may_overlap_with_one_another_before_they_do_with_the_teacher():
    own, door = priors.Sparse("1/2"), lambda x: 1.0 * np.array([abs(x) > 1, abs(x) < 1])
    student = Perceptron(ISING, channels.Door(1)).student(own)
    expected = solve(components(ISING), door, components(own), door, 1.5, [-1, 1], reach=10)
    assert student.overlap(0.3) == 0 and expected["replicon"] > 1
    with pytest.warns(ValidityWarning, match="Thouless"):
        assert student.overlap(1.5) == pytest.approx(expected["overlap"], rel=1e-6)


def test_a_warning_where_replica_symmetry_fails():
    with pytest.warns(ValidityWarning) as caught:
        Perceptron(GAUSSIAN, SIGN).student(ISING, channels.Flip("1/10")).overlap(10)
    assert ["Thouless" in str(x.message) for x in caught] == [True, False]


def test_a_student_that_matches_is_the_posterior():
    model = Perceptron(ISING, channels.Flip("1/10"))
    same = model.student(priors.Discrete([1, -1]), channels.Labels({y: Heaviside(y * z) * 0.8 + 0.1 for y in (1, -1)}))
    assert (same.epsilon(1), same.R(1), same.mse(1)) == (model.quenched.epsilon(1), same.q(1), model.quenched.mse(1))
    assert Perceptron(GAUSSIAN, channels.Real(z)).student().mse([0.5, 2]) == pytest.approx([1, 0])


def test_a_symbol_passes_through_the_teacher_and_through_no_noise():
    model = Perceptron(SPHERICAL, channels.Flip("1/10"))
    student = pickle.loads(pickle.dumps(model.student(channel=channels.Flip(sympy.Symbol("eta")))))
    found = student.overlap(2, eta=[0, 0.1, 0.2, 0.5])
    expected = [model.student(channel=SIGN).overlap(2), model.quenched.overlap(2), 0.44224131274098]
    assert found.tolist() == [*map(pytest.approx, expected), None]


@pytest.mark.parametrize(
    ("channel", "given", "error", "cause"),
    [
        (SIGN, {"prior": SIGN}, ValueError, "the prior must be one of theory.priors"),
        (SIGN, {"channel": ISING}, ValueError, "the channel must be one of theory.channels"),
        (PROBIT[0], {"channel": SIGN}, NoSolution, "gives the label 2 no chance"),
        (channels.Real(z, 1), {"channel": SIGN}, NoSolution, "the teacher's labels are real"),
        (channels.Real(z, 1), {"channel": channels.Real(z)}, ValueError, "free of noise"),
    ],
)
def test_bad_students(channel, given, error, cause):
    with pytest.raises(error, match=cause):
        Perceptron(GAUSSIAN, channel).student(**given).overlap(1)


def test_an_ising_student_who_expects_noise_where_there_is_none():
    mse = Perceptron(priors.Ising(), channels.Real(z)).student(channel=channels.Real(z, "1/2")).mse
    R = q = 0.5
    for _ in range(200):
        pull = 2 / (1.5 - q)
        mean = np.tanh(pull + pull * np.sqrt((1 - 2 * R + q) / 2) * T)
        R, q = DT @ mean, DT @ mean**2
    assert mse([2, 20]) == pytest.approx([2 - 2 * R, 4 * np.exp(-80)], rel=1e-10, abs=0)


def test_the_teacher_is_still_found_after_a_losing_branch_has_run_off():
    ternary = Perceptron(priors.Ising(), channels.Sign()).student(priors.Discrete([-1, 0, 1]))
    assert ternary.mse([6, 20]).tolist() == [0, 0]
