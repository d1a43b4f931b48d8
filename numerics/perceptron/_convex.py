"""The student that minimises a convex loss, by SciPy's L-BFGS."""

import functools

import numpy as np
from numpy.typing import ArrayLike

from ..core import examples, real
from ._margins import NotSeparable, max_margin
from ._mixing import CannotMix
from ._nonnegative import minimum
from ._profile import Function, jumps, values

_WIDTHS = 0.05 * 0.06 ** np.arange(6)  # over which a kink is rounded, one after the other
_REACH = 50.0  # of the margins at which kinks are looked for
_kinks = functools.lru_cache(maxsize=16)(jumps)


class NoMinimum(ValueError):
    """The loss never rises along some direction."""


def minimise(X: ArrayLike, y: ArrayLike, loss: Function, slope: Function, ridge: float) -> np.ndarray:
    """The weights that minimise the sum of loss(y w.x / sqrt(n)) plus ridge |w|^2 / 2. `slope` is its derivative."""
    from scipy import optimize

    X, y = examples(X, y)
    ridge, n = real("ridge", ridge), X.shape[1]
    A = X * (y / np.sqrt(n))[:, None]
    if ridge == 0 and _unbounded(A, slope):
        raise NoMinimum("ridge=0: the examples are separable, so the loss has no single minimum; give a ridge above 0")
    kinks, bends = _kinks(slope, _REACH)

    def objective(w: np.ndarray, width: float) -> tuple[float, np.ndarray]:
        margins = A @ w
        past = margins[:, None] - kinks
        near = np.maximum(width - np.abs(past), 0)
        # The side of a kink is read off the slope itself, so that a margin right on it is treated consistently.
        margins = margins + 1e-9 * (np.abs(past) < 1e-10).any(axis=1)
        slopes = values(slope, margins) - (near * np.sign(margins[:, None] - kinks)) @ bends / (2 * width)
        total = values(loss, margins).sum() + np.sum(near**2 @ bends) / (4 * width)
        return total + ridge * (w @ w) / 2, slopes @ A + ridge * w

    w = np.zeros(n)
    scale = np.linalg.norm(objective(w, _WIDTHS[0])[1])
    tolerance = min(1e-5 * scale / np.sqrt(n), 1e-3 * ridge or np.inf)  # a weak ridge leaves the minimum flat
    for stage, width in enumerate(_WIDTHS):
        options = {"maxiter": 20000, "maxfun": 40000, "ftol": 1e-14, "gtol": tolerance}
        found = optimize.minimize(objective, w, (width,), "L-BFGS-B", jac=True, options=options)
        w = found.x
        # A loss may have its own scale, beside which the rounding must be small.
        if not len(kinks) or (stage and width < 0.02 * np.sqrt(np.mean((A @ w) ** 2) if len(A) else 1)):
            break
    if not np.linalg.norm(found.jac) <= 1e-3 * scale:
        raise CannotMix(f"L-BFGS did not reach the minimum of the loss: {found.message}")
    return w


def _unbounded(A: np.ndarray, slope: Function) -> bool:
    """Whether the loss never rises along some direction."""
    if len(A) < A.shape[1]:
        return True
    far = values(slope, np.array([-_REACH, _REACH]))
    if far[0] < 0 < far[1]:
        return False
    try:
        max_margin(A)
    except NotSeparable:
        # With +-1 patterns some direction may raise a few margins and leave all the others at zero.
        total = A.sum(axis=0)
        return bool(np.linalg.norm(total + minimum(A.T, -total) @ A) > 1e-9 * np.linalg.norm(A))
    return True
