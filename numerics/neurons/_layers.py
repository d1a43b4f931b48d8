"""Layered feed-forward networks: what one neuron can separate, and what backpropagation teaches to several."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..core import NotFound, listed, real, seeded, switch, whole
from ..teaching import sgn
from ._arrays import TIE, finite, one_each, signs

MAX_ENTRIES = 10**7  # of the examples, or of one layer's couplings or activities
_MOMENTUM = 0.9


class Layers:
    """`couplings[l]` has a row for each neuron of layer l + 1, and a column for each of layer l.

    Neurons take the sign of their field. If `smooth`, hidden ones take its tanh instead.
    """

    def __init__(
        self, couplings: Sequence[ArrayLike], thresholds: Sequence[ArrayLike] | None = None, smooth: bool = False
    ) -> None:
        layers = couplings if np.iterable(couplings) else ()
        self.couplings, self.smooth = [np.atleast_2d(finite("couplings", J)) for J in layers], switch("smooth", smooth)
        shapes = [J.shape for J in self.couplings]
        matrices = bool(shapes) and all(len(shape) == 2 and all(shape) for shape in shapes)
        if not matrices or any(a[0] != b[1] for a, b in itertools.pairwise(shapes)):
            raise ValueError(f"each layer needs a matrix with a column for each row of the one before, not {shapes}")
        thresholds = [0] * len(shapes) if thresholds is None else thresholds
        if not np.iterable(thresholds) or len(thresholds) != len(shapes):
            raise ValueError(f"thresholds must have one entry for each of the {len(shapes)} layers")
        self.thresholds = [one_each(x, shape[0]) for x, shape in zip(thresholds, shapes, strict=True)]

    def __call__(self, X: ArrayLike) -> np.ndarray:
        """The outputs for an input, or for each row; a single output neuron adds no axis."""
        S = finite("inputs", X)
        if S.shape[-1:] != self.couplings[0].shape[1:]:
            raise ValueError(f"an input has {self.couplings[0].shape[1]} entries, not shape {S.shape}")
        for depth, (J, theta) in enumerate(zip(self.couplings, self.thresholds, strict=True), 1):
            fields, soft = S @ J.T - theta, self.smooth and depth < len(self.couplings)
            S = np.tanh(fields) if soft else sgn(fields - TIE * (np.abs(S) @ np.abs(J).T))
        return (S[..., 0] if S.shape[-1] == 1 else S).astype(int)

    def __repr__(self) -> str:
        return f"Layers({'-'.join(map(str, [self.couplings[0].shape[1], *map(len, self.couplings)]))} neurons)"


def _examples(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    X, y = finite("X", X), signs("y", y)
    if X.ndim != 2 or not X.size or y.shape[:1] != X.shape[:1] or y.ndim > 2 or not y.size:
        raise ValueError(f"X must have shape (p, n) and y a label for each row, not {X.shape} and {y.shape}")
    if X.size > MAX_ENTRIES:
        raise ValueError(f"X has shape {X.shape}; the examples hold at most {MAX_ENTRIES:.0e} numbers")
    return X, y.reshape(len(X), -1)


def _centred(X: np.ndarray, shift: bool = True) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each input moved and scaled into [-1, 1], with its centre and its scale."""
    centre = (X.max(axis=0) + X.min(axis=0)) / 2 * shift
    scale = np.abs(X - centre).max(axis=0)
    scale[scale == 0] = 1
    return (X - centre) / scale, centre, scale


def separate(X: ArrayLike, y: ArrayLike, threshold: bool = True) -> Layers:
    """A perceptron that gives every row of X its label, by linear programming; NotFound if there is none.

    The answer is tested on the examples. A gap below about 1e-7 of the range of the inputs counts as none.
    """
    from scipy.optimize import linprog

    X, y = _examples(X, y)
    if y.shape[1] != 1:
        raise ValueError(f"a perceptron has one output, not {y.shape[1]}")
    (p, n), (Z, centre, scale) = X.shape, _centred(X, switch("threshold", threshold))
    # The unknowns are the couplings, the threshold and the margin, which is maximised.
    bounds = [*[(-1, 1)] * n, (None, None) if threshold else (0, 0), (None, 1)]
    best = linprog(-np.eye(1, n + 2, n + 1)[0], np.hstack([-y * Z, y, np.ones((p, 1))]), np.zeros(p), bounds=bounds)
    if best.status:
        raise NotFound(f"the linear program failed, so a perceptron may still exist: {best.message}")
    if best.x[-1] <= 1e-9:
        raise NotFound(f"no perceptron separates these {p} examples: the linear program allows no positive margin")
    J = best.x[:n] / scale
    return _tested(Layers([J], [best.x[n] + J @ centre]), X, y)


def _tested(layers: Layers, X: np.ndarray, y: np.ndarray) -> Layers:
    """A solution for the centred inputs, if it still is one for the inputs as given."""
    if (layers(X).reshape(y.shape) != y).any():
        raise NotFound("a solution was found, but rounding spoils it; if the inputs are far from 0, centre them")
    return layers


def gradients(layers: Sequence[np.ndarray], X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """Label times output field, and the gradient of the mean of sum ln(1 + exp(-that)) by the chain rule.

    The last column of a layer holds its thresholds.
    """
    activities = [X]
    for layer in layers:
        fields = activities[-1] @ layer[:, :-1].T - layer[:, -1]
        activities.append(np.tanh(fields))
    delta, found = y * (np.tanh(y * fields / 2) - 1) / (2 * len(X)), []
    for layer, below in zip(layers[::-1], activities[-2::-1], strict=True):
        found.append(np.column_stack([delta.T @ below, -delta.sum(axis=0)]))
        delta = delta @ layer[:, :-1] * (1 - below**2)
    return y * fields, found[::-1]


def backpropagate(
    X: ArrayLike,
    y: ArrayLike,
    hidden: int | Sequence[int] = 4,
    *,
    rate: float = 0.3,
    epochs: int = 2000,
    restarts: int = 10,
    seed: int = 0,
) -> Layers:
    """Train tanh layers of these widths by gradient descent with momentum, until every example is right.

    A run that has not got there in `epochs` steps starts afresh; NotFound after `restarts` such runs.
    """
    X, y = _examples(X, y)
    widths = [X.shape[1], *(whole("hidden", k, 1, 1000) for k in listed("hidden", hidden)), y.shape[1]]
    if max(max(len(X), a) * b for a, b in itertools.pairwise(widths)) > MAX_ENTRIES:
        raise ValueError(f"hidden={hidden}: a layer's couplings or activities hold at most {MAX_ENTRIES:.0e} numbers")
    rate, epochs = real("rate", rate, 0, 100, "(]"), whole("epochs", epochs, 1, 10**7)
    rng, (Z, centre, scale) = seeded(seed), _centred(X)
    for _ in range(restarts := whole("restarts", restarts, 1, 10**4)):
        layers = [rng.standard_normal((b, a + 1)) / np.sqrt(a) for a, b in itertools.pairwise(widths)]
        velocities = [np.zeros_like(layer) for layer in layers]
        for _ in range(epochs):
            margins, slopes = gradients(layers, Z, y)
            if margins.min() > 0.1:
                first = layers[0][:, :-1] / scale
                thresholds = [layers[0][:, -1] + first @ centre, *(layer[:, -1] for layer in layers[1:])]
                return _tested(Layers([first, *(layer[:, :-1] for layer in layers[1:])], thresholds, smooth=True), X, y)
            for layer, velocity, slope in zip(layers, velocities, slopes, strict=True):
                velocity[:] = _MOMENTUM * velocity - rate * slope
                layer += velocity
    raise NotFound(
        f"backpropagation still makes mistakes after {restarts} runs of {epochs} epochs; "
        "more hidden neurons or epochs, or another rate, may help"
    )
