"""Random input patterns, one to a row."""

from collections.abc import Callable, Iterator

import numpy as np

from ..core import one_of

Patterns = Callable[[np.random.Generator, int, int], np.ndarray]
Kind = str | Patterns  # as a user gives them


def gaussian(rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    return rng.standard_normal((p, n))


def binary(rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    """Fair signs (Engel and Van den Broeck, Eq. 1.5)."""
    bits = np.unpackbits(rng.integers(0, 256, -(-p * n // 8), dtype=np.uint8), count=p * n)
    return (2.0 * bits - 1).reshape(p, n)


def spherical(rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    """Uniform on the sphere of squared radius n."""
    X = gaussian(rng, p, n)
    return X * (np.sqrt(n) / np.linalg.norm(X, axis=1, keepdims=True))


def every_binary(n: int) -> Iterator[np.ndarray]:
    """All 2**n patterns of signs, in blocks."""
    low = min(n, 14)
    signs = 2.0 * (np.arange(2**low)[:, None] >> np.arange(low) & 1) - 1
    for high in range(2 ** (n - low)):
        yield np.hstack([signs, np.tile(2.0 * (high >> np.arange(n - low) & 1) - 1, (len(signs), 1))])


def drawn(patterns: Patterns, rng: np.random.Generator, p: int, n: int) -> np.ndarray:
    """`patterns(rng, p, n)`, or an error if a user's function gave something else."""
    X = np.asarray(patterns(rng, p, n), dtype=float)
    if X.shape != (p, n):
        raise ValueError(f"patterns(rng, p, n) must have shape {(p, n)}, not {X.shape}")
    if patterns not in KINDS.values() and not np.isfinite(X).all():
        raise ValueError("patterns(rng, p, n) must be finite")
    return X


KINDS: dict[str, Patterns] = {"gaussian": gaussian, "binary": binary, "spherical": spherical}


def chosen(patterns: Kind) -> Patterns:
    """A kind of pattern by name, or the user's own `f(rng, p, n)`."""
    return one_of("patterns", patterns, KINDS, "f(rng, p, n)")
