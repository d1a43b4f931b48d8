"""The perceptron of maximal stability, by non-negative least squares."""

import numpy as np

MAX_GAP = 1e-3  # a larger one leaves the margin lost in rounding


class NotSeparable(ValueError):
    """No perceptron through the origin gets every example right."""


def max_margin(A: np.ndarray) -> tuple[np.ndarray, float, float]:
    """The unit vector w that maximises kappa = min(A @ w), with kappa and a certificate.

    The rows of A are patterns times their labels. No margin exceeds the length of a convex combination
    of them, so the best one lies in [kappa, kappa / (1 - gap)]. With no rows, kappa is infinite.
    """
    from scipy.optimize import nnls

    p, n = A.shape
    if p == 0:
        return np.full(n, n**-0.5), np.inf, 0.0
    if not np.isfinite(A).all():
        raise ValueError("the patterns must be finite")
    scale = float(np.abs(A).max()) or 1.0
    E = np.vstack([A.T / scale, np.ones(p)])
    u = nnls(E, np.append(np.zeros(n), 1.0), maxiter=30 * (p + n))[0]
    w = E[:-1] @ u
    if (length := float(np.linalg.norm(w))) > 1e-13 * u.sum():
        ceiling = scale * length / u.sum()
        w /= length
        if (A @ w).min() < ceiling * (1 - 1e-10):
            # In a narrow cone the sum above cancels; the support vectors alone fix w more sharply.
            w = np.linalg.lstsq(A[u > 0], np.ones(np.count_nonzero(u)))[0]
            w /= np.linalg.norm(w) or 1.0
        kappa = float((A @ w).min())
        if (gap := max(1 - kappa / ceiling, 0.0)) <= MAX_GAP:
            return w, kappa, float(gap)
    raise NotSeparable(f"no perceptron with {n} weights gets all {p} examples right")
