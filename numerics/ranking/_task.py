"""The questions, and the couplings that answer them."""

import numpy as np
from numpy.typing import ArrayLike

from ..core import finite, generator, whole
from ..teaching import patterns

MAX_BITS = 1000
MAX_ENTRIES = 10**8  # of one training set, and of the couplings that a curve keeps


def perfect(bits: int = 10) -> np.ndarray:
    """The couplings that rank every pair rightly (Eq. 1.4)."""
    powers = 2.0 ** np.arange(whole("bits", bits, 1, MAX_BITS))[::-1]
    return np.concatenate([powers, -powers])


def encode(left: int, right: int, bits: int = 10) -> np.ndarray:
    """The input that asks whether left > right."""
    bits = whole("bits", bits, 1, MAX_BITS)
    numbers = whole("left", left, 0, 2**bits - 1), whole("right", right, 0, 2**bits - 1)
    return np.array([2.0 * (number >> k & 1) - 1 for number in numbers for k in reversed(range(bits))])


def examples(rng: np.random.Generator, p: int, bits: int = 10) -> tuple[np.ndarray, np.ndarray]:
    """p random pairs of unequal numbers, one to a row, and their labels: +1 where the left one is larger."""
    bits = whole("bits", bits, 1, MAX_BITS)
    X = patterns.binary(generator(rng), whole("p", p, 0, MAX_ENTRIES // (2 * bits)), 2 * bits)
    while (tied := (X[:, :bits] == X[:, bits:]).all(axis=1)).any():
        X[tied] = patterns.binary(rng, int(tied.sum()), 2 * bits)
    return X, X[np.arange(len(X)), (X[:, :bits] != X[:, bits:]).argmax(axis=1)]


def read_couplings(J: ArrayLike) -> np.ndarray:
    array = finite("couplings", J)
    if array.ndim not in (1, 2) or not array.size or array.shape[-1] % 2:
        raise ValueError(f"couplings must be 2 x bits numbers, or rows of them, not of shape {array.shape}")
    return array


def scaled(J: ArrayLike) -> np.ndarray:
    """Couplings, or each row of them, scaled so that the first is 2**(bits - 1), as in Fig. 1.5."""
    array = read_couplings(J)
    if (array[..., 0] <= 0).any():
        raise ValueError(
            "the first coupling is not positive, so scaling it to a positive value would change the answers"
        )
    return array / array[..., :1] * perfect(array.shape[-1] // 2)[0]
