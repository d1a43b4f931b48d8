"""Random input patterns, one to a row."""

from collections.abc import Callable

import numpy as np

Patterns = Callable[[np.random.Generator, int, int], np.ndarray]


def gaussian(rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    return rng.standard_normal((p, n))


def binary(rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    """Fair signs (Engel and Van den Broeck, Eq. 1.5)."""
    bits = np.unpackbits(rng.integers(0, 256, -(-p * n // 8), dtype=np.uint8), count=p * n)
    return (2.0 * bits - 1).reshape(p, n)


def spherical(rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    """Uniform on the sphere of squared radius n."""
    X = gaussian(rng, p, n)
    return X * (np.sqrt(n) / np.linalg.norm(X, axis=1, keepdims=True))  # type: ignore[no-any-return]


KINDS: dict[str, Patterns] = {"gaussian": gaussian, "binary": binary, "spherical": spherical}


def chosen(patterns: str | Patterns) -> Patterns:
    """A kind of pattern by name, or the user's own `f(rng, p, n)`."""
    if callable(patterns):
        return patterns
    if patterns not in KINDS:
        raise ValueError(f"patterns={patterns!r}: it must be {', '.join(KINDS)} or a function f(rng, p, n)")
    return KINDS[patterns]
