"""A mismatched student by damped iteration on grids, in NumPy alone. It shares no code with `theory`."""

import itertools

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, xlogy

T = np.linspace(-8, 8, 201)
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
