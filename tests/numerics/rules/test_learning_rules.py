import functools
import itertools

import numpy as np
import pytest

from checks.commands import main
from numerics import Teacher, learning, rules, simulate, storage
from numerics.learning import NotSeparable, Student, training_error, training_set

SEPARATING = ["max_stability", "perceptron", "randomized_perceptron", "worst_student"]
OTHERS = ["hebb", "committee", "clipped_hebb", "pseudo_inverse", "nearest_neighbour"]


def learn(name, X, y, **options):
    told = {"teacher": np.ones(np.shape(X)[-1])} if name == "worst_student" else {}
    return getattr(rules, name)(X, y, np.random.default_rng(0), **told | options)


@pytest.mark.parametrize("name", dir(rules))
def test_the_command_runs_every_rule(name, capsys):
    assert not main(["simulate", name, "n=20", "alpha=1", "--samples", "2"])
    assert name in capsys.readouterr().out


def test_the_command_takes_a_teacher(capsys):
    assert not main(["simulate", "clipped_hebb", "n=10", "alpha=100", "teacher=ising", "--samples", "2"])
    assert "0.00000 +- 0.00000" in capsys.readouterr().out


@pytest.mark.parametrize("patterns", ["gaussian", "binary"])
@pytest.mark.parametrize("name", SEPARATING + OTHERS)
def test_tiny_and_degenerate_training_sets(name, patterns):
    run = simulate(getattr(rules, name), n=[1, 2, 3, 8], alpha=[0, 1, 4], samples=8, patterns=patterns)
    assert np.isfinite(run.epsilon.samples).all()
    assert name in OTHERS or not run.nu.samples.any()


@pytest.mark.parametrize("name", SEPARATING)
@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[1, 1], [1, -1], [-1, 1], [-1, -1]], [-1, 1, 1, -1]),
        ([[0, 0]], [1]),
        training_set(10, 60, Teacher(probability=lambda z: 0.5))[:2],
    ],
)
def test_inseparable_examples_are_refused(name, X, y):
    with pytest.raises(NotSeparable, match="no perceptron"):
        learn(name, X, y)


@pytest.mark.parametrize("name", SEPARATING + OTHERS)
@pytest.mark.parametrize(("X", "y"), [([[1, np.nan]], [1]), ([[1, 2]], [0]), ([[1, 2]], [1, 1])])
def test_bad_examples_are_refused(name, X, y):
    with pytest.raises(ValueError, match="must"):
        learn(name, X, y)


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("nearest_neighbour", "fraction", 1.5),
        ("randomized_perceptron", "variance", -1),
        ("perceptron", "start", np.nan),
        ("perceptron", "max_sweeps", 1),
        ("worst_student", "starts", 0),
    ],
)
def test_bad_options_are_named(name, option, value):
    with pytest.raises(ValueError, match=f"{option}="):
        learn(name, *training_set(10, 40)[:2], **{option: value})


@pytest.mark.parametrize(
    "answer", [np.ones(4), np.zeros(3), [1, np.nan, 1], None, Student(np.zeros(3)), Student(np.ones(3), np.nan)]
)
def test_a_faulty_rule_is_named(answer):
    def my_rule(X, y, rng):
        return answer

    with pytest.raises(ValueError, match="the rule my_rule returned"):
        simulate(my_rule, n=3, alpha=1)


@pytest.mark.parametrize(("n", "p", "patterns"), [(200, 1000, "gaussian"), (9, 60, "binary"), (30, 1, "spherical")])
def test_the_certificate_of_maximal_stability_proves_it(n, p, patterns):
    X, y, _ = training_set(n, p, patterns=patterns)
    best = learning.stability(X, y)
    assert best.multipliers.min() >= 0
    assert [best.multipliers.sum(), np.linalg.norm(best.weights)] == pytest.approx([1, 1], rel=1e-12)
    bounds = [(y * (X @ best.weights)).min(), np.linalg.norm((best.multipliers * y) @ X), best.ceiling]
    assert bounds == pytest.approx([best.kappa] * 3, rel=1e-9)
    assert np.array_equal(learn("max_stability", X, y), best.weights)


@pytest.mark.parametrize("p", [5, 12, 30])
def test_the_projection_rule_is_the_pseudo_inverse(p):
    X, y, _ = training_set(6, p, patterns="binary")
    X, y = np.vstack([X, -X[:1]]), np.append(y, -y[0])
    assert learn("pseudo_inverse", X, y) == pytest.approx(np.linalg.pinv(X) @ y)


@pytest.mark.parametrize(("n", "p"), [(2, 12), (3, 15), (4, 16), (7, 14)])
@pytest.mark.parametrize("seed", range(3))
def test_the_worst_student_is_the_worst_corner(n, p, seed):
    X, y, teacher = training_set(n, p, seed=seed)
    A = X * y[:, None]
    lines = np.linalg.svd(A[list(itertools.combinations(range(p), n - 1))])[2][:, -1]
    worst = max(learning.exact_error(w, teacher) for w in (*lines, *-lines) if (A @ w).min() > -1e-12)
    found = learn("worst_student", X, y, teacher=teacher.weights, starts=60)
    assert training_error(found, X, y) == 0
    error = learning.exact_error(found, teacher)
    assert error == pytest.approx(worst, abs=1e-7) if worst < 0.5 else error > worst - 1e-7


def test_the_worst_student_of_a_noisy_teacher_still_fits():
    run = simulate(rules.worst_student, Teacher(probability=lambda z: 0.9 - 0.8 * (z < 0)), n=12, alpha=1, samples=20)
    assert not run.nu.samples.any()


def test_neighbours_are_near_in_angle_and_vote():
    X, y = np.array([[1, 0], [9, 9], [0, 5], [-1, 0]]), np.array([1, -1, -1, 1])
    answers = [learn("nearest_neighbour", X, y, fraction=f).predict(np.array([[1, 0.1]]))[0] for f in (0, 0.5, 0.75)]
    assert answers == [1, 1, -1]


@pytest.mark.parametrize("name", ["max_stability", "worst_student", *OTHERS])
@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_the_scale_of_the_patterns_does_not_matter(name, scale):
    X, y, teacher = training_set(5, 20)
    one, other = (learning.distance(learn(name, (X * s).tolist(), y.tolist()), teacher, X + 0.5) for s in (1, scale))
    assert one.tolist() == other.tolist()


@pytest.mark.parametrize("name", ["perceptron", "gibbs", "bayes", "clipped_hebb"])
def test_a_seed_is_not_a_generator(name):
    with pytest.raises(ValueError, match="rng=0"):
        getattr(rules, name)([[1, 2]], [1], 0)


def test_random_labels_are_stored_but_teach_nothing():
    rng = np.random.default_rng(1)
    X, y = rng.standard_normal((4020, 40)), rng.choice([-1, 1], 4020)
    w = rules.max_stability(X[:20], y[:20], rng)
    assert (training_error(w, X[:20], y[:20]), training_error(w, X[20:], y[20:])) == (0, pytest.approx(0.5, abs=0.03))


def test_storage_in_cases_that_need_no_statistics():
    assert storage.separable(6, 6, samples=20).mean == 1
    assert storage.capacity(5, 50, samples=5).mean == storage.capacity(5, 50, "ising", samples=5).mean == 0
    # With one weight, a sign is all that a sphere has.
    assert storage.capacity(1, 0.3, samples=30).mean == storage.capacity(1, 0.3, "ising", samples=30).mean > 0


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (functools.partial(storage.capacity, 25, 0, "ising"), "n=25"),
        (functools.partial(storage.capacity, 5, -1), "kappa=-1"),
        (functools.partial(storage.capacity, 5, 0, "real"), "weights="),
        (functools.partial(storage.separable, 0, 5), "p=0"),
    ],
)
def test_storage_refusals(call, named):
    with pytest.raises(ValueError, match=named):
        call()
