import itertools

import numpy as np
import pytest

from numerics import neurons
from numerics.neurons._layers import gradients

SQUARE, XOR = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1]


def test_a_tie_gives_minus_one_whatever_the_rounding():
    network = neurons.Network([[0.1, 0.2, -0.3]] * 3)
    for update in ("sequential", "parallel"):
        assert network.step([1, 1, 1], update, order=0).tolist() == [-1, 1, 1]
    assert neurons.Layers([[0.1, 0.2, -0.3]])([1, 1, 1]) == -1


def test_sweeps_follow_the_definition():
    rng = np.random.default_rng(0)
    J, theta, order = rng.standard_normal((30, 30)), rng.standard_normal(30), rng.permutation(30)
    state = rng.choice([-1, 1], 30)
    run = neurons.Network(J, theta).run(state, order=order)
    for found in run.states[1:]:
        for i in order:
            state[i] = 1 if J[i] @ state > theta[i] else -1
        assert np.array_equal(found, state)
    assert np.array_equal(run.states[run.transient], run.final)


def test_couplings_cannot_be_replaced_behind_the_dynamics():
    with pytest.raises(AttributeError):
        neurons.Network(np.eye(2)).couplings = -np.eye(2)


def test_parallel_updates_can_cycle_uphill():
    network = neurons.Network(np.eye(3) - 1)
    run = network.run([1, 1, -1], "parallel")
    assert (run.transient, run.period, network.energy(run.states).tolist()) == (1, 2, [-2, 6, 6, 6])
    assert network.run([1, 1, 1]).period == 1
    with pytest.raises(neurons.NotFound, match="max_steps=2"):
        network.run([1, 1, -1], "parallel", max_steps=2)


def test_the_projection_rule_stores_correlated_patterns():
    patterns = np.where(np.random.default_rng(0).random((20, 60)) < 0.8, 1, -1)
    stable = [
        sum(np.array_equal(network.step(x), x) for x in patterns)
        for network in (neurons.store(patterns), neurons.store([*patterns, patterns[0]], "projection"))
    ]
    assert stable == [0, 20]


def test_recall_with_a_rule_of_ones_own():
    run = neurons.recall(100, [0.02, 0.03], [1, 0.8, -1], rule=lambda X: np.sign(X.T @ X), samples=2)
    assert run.overlap.mean.tolist() == [[1, 1, -1]] * 2
    assert len(repr(run).splitlines()) == 7


def test_backpropagation_gives_the_gradient():
    rng = np.random.default_rng(0)
    layers = [rng.standard_normal(shape) for shape in ((3, 3), (4, 4), (2, 5))]
    X, y = rng.standard_normal((5, 2)), rng.choice([-1, 1], (5, 2))
    nudges = [1e-6 * rng.standard_normal(layer.shape) for layer in layers]

    def loss(side):
        margins = gradients([layer + side * x for layer, x in zip(layers, nudges, strict=True)], X, y)[0]
        return np.logaddexp(0, -margins).sum() / len(X)

    expected = sum((slope * x).sum() for slope, x in zip(gradients(layers, X, y)[1], nudges, strict=True))
    assert (loss(1) - loss(-1)) / 2 == pytest.approx(expected, rel=1e-6)


def test_backpropagation_learns_several_outputs_of_unscaled_inputs():
    cube = np.array(list(itertools.product((-1, 1), repeat=3)))
    X, y = 1000 + 50 * cube, np.column_stack([cube.prod(axis=1), np.sign(cube.sum(axis=1))])
    assert np.array_equal(neurons.backpropagate(X, y, hidden=[6, 4])(X), y)


def test_linear_programming_finds_the_104_threshold_functions_of_three_inputs():
    cube, found = list(itertools.product((0, 1e-9), repeat=3)), 0
    for y in itertools.product((-1, 1), repeat=7):
        try:
            found += 2 * np.array_equal(neurons.separate(cube, (1, *y))(cube), (1, *y))
        except neurons.NotFound:
            continue
    assert found == 104


def test_failed_searches_say_so():
    with pytest.raises(neurons.NotFound, match="no perceptron"):
        neurons.separate(SQUARE, [-1, -1, -1, 1], threshold=False)
    with pytest.raises(neurons.NotFound, match="centre them"):
        neurons.separate([[1e15], [1e15 + 1]], [1, -1])
    with pytest.raises(neurons.NotFound, match="2 runs of 50 epochs"):
        neurons.backpropagate(SQUARE, XOR, hidden=1, epochs=50, restarts=2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: neurons.Network(np.ones((2, 3))), "square"),
        (lambda: neurons.Network([[1, 2], [3]]), "rows of one length"),
        (lambda: neurons.Network([[np.inf]]), "finite"),
        (lambda: neurons.Network(np.broadcast_to(0, (10**5, 10**5))), "neurons=100000"),
        (lambda: neurons.Network(np.eye(2), [1, 2, 3]), "thresholds"),
        (lambda: neurons.Network([[0, 1], [2, 0]]).energy([1, 1]), "symmetric"),
        (lambda: neurons.Network(np.eye(2)).step([1, 1, 1]), "2 neurons"),
        (lambda: neurons.Network(np.eye(2)).step([1, 2]), r"only \+1 and -1"),
        (lambda: neurons.Network(np.eye(2)).step([1, 1], order=2), "order"),
        (lambda: neurons.Network(np.eye(2)).run([1, 1], "async"), "update='async'"),
        (lambda: neurons.store([[1, 0]]), "patterns"),
        (lambda: neurons.recall(100, 0.1, rule="oja"), "rule='oja'"),
        (lambda: neurons.recall(100, 0), "alpha=0"),
        (lambda: neurons.recall(10**5, 0.1), "n=100000"),
        (lambda: neurons.Layers([np.ones((2, 2)), np.ones((1, 3))]), "each layer"),
        (lambda: neurons.separate(SQUARE, XOR, threshold=0.5), "True or False"),
        (lambda: neurons.separate(SQUARE, [1, -1]), "a label for each row"),
        (lambda: neurons.backpropagate(SQUARE, [0, 1, 1, 0]), "y must hold"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
