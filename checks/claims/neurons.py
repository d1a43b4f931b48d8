"""Feed-forward networks of formal neurons: XOR needs a hidden layer."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from numerics import neurons

from ..judging import Identity, Lab, Trend, simulation, symbolic

SQUARE, XOR = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]), np.array([-1, 1, 1, -1])


def _learns(method: Callable[..., neurons.Layers], labels: Any, **options: Any) -> int:
    try:
        return int(np.array_equal(method(SQUARE, labels, **options)(SQUARE), labels))
    except neurons.NotFound:
        return 0


@symbolic("numerics.neurons.separate")
def no_perceptron_does_xor(lab: Lab) -> Identity:
    """Linear programming finds a perceptron for every table of two inputs but XOR and its negation."""
    tables = list(itertools.product((-1, 1), repeat=4))
    return Identity([_learns(neurons.separate, y) for y in tables], [int(abs(XOR @ y) != 4) for y in tables])


@symbolic("numerics.neurons.Layers")
def hidden_layer_does_xor(lab: Lab) -> Identity:
    """Threshold neurons compute XOR in two layers, as OR but not AND."""
    return Identity(neurons.Layers([[[1, 1], [1, 1]], [[1, -1]]], [[-1, 1], 1])(SQUARE).tolist(), XOR.tolist())


@simulation("numerics.neurons.backpropagate")
def backpropagation_learns_xor(lab: Lab) -> Trend:
    """Backpropagation learns XOR from most starts with four hidden neurons, and not with one."""

    def solved(rng: np.random.Generator) -> list[float]:
        options = {"restarts": 1, "epochs": 200, "seed": int(rng.integers(2**63))}
        four, one = (_learns(neurons.backpropagate, XOR, hidden=k, **options) for k in (4, 1))
        return [four, 0.5, one]

    return Trend(lab.measure(solved, 40))
