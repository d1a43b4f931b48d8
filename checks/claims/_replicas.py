"""Replicated exponents at a whole number of replicas, taken directly: no variable decouples anything here.

A prior is an array of rows (weight, mean, variance), and a point gives the order parameters and hats by name.
"""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import mpmath
import numpy as np
from scipy import integrate, optimize, special

Point = Mapping[str, float]


class Steps(NamedTuple):
    """A function of a field that is constant between its edges."""

    edges: np.ndarray
    levels: np.ndarray

    def mean(self, centre: float, variance: float) -> float:
        below = special.ndtr((self.edges - centre) / np.sqrt(variance))
        return float(self.levels @ np.diff([0, *below, 1]))

    def likelier(self) -> "Steps":
        return Steps(self.edges, 1.0 * (self.levels > 0.5))

    def majority(self, variance: float) -> "Steps":
        """The commoner value among fields that scatter about the argument."""
        grid = np.linspace(-7, 7.1, 100)
        above = np.array([self.mean(x, variance) > 0.5 for x in grid])
        changes = np.nonzero(np.diff(above))[0]
        edges = [optimize.brentq(lambda x: self.mean(x, variance) - 0.5, *grid[i : i + 2], xtol=1e-15) for i in changes]
        return Steps(np.array(edges), 1.0 * above[[0, *(changes + 1)]])


SIGN = Steps(np.zeros(1), np.array([0.0, 1.0]))


def _gaussian_mean(f: Callable[[float], float], low: float = -np.inf, high: float = np.inf) -> float:
    ends = np.clip([low, high], -10, 10)
    total = integrate.quad(lambda x: f(x) * np.exp(-x * x / 2), *ends, epsabs=1e-13, epsrel=1e-13)[0]
    return total / np.sqrt(2 * np.pi)


def agreement(teacher: Steps, student: Steps, power: float, length: float, overlap: float) -> float:
    """The chance of equal labels, each drawn at its own field. The last three are the fields' covariances."""
    edges, total = np.array([-np.inf, *teacher.edges, np.inf]) / np.sqrt(power), 0.0
    across = length - overlap**2 / power
    for level, (low, high) in zip(teacher.levels, itertools.pairwise(edges), strict=True):
        yes = _gaussian_mean(lambda x: student.mean(overlap * x / np.sqrt(power), across), low, high)
        total += level * yes + (1 - level) * (special.ndtr(high) - special.ndtr(low) - yes)
    return total


def _same_sign(covariance: np.ndarray) -> float:
    """The chance that three Gaussian fields have one sign."""
    size = np.sqrt(np.diag(covariance))
    return float(1 - np.arccos((covariance / np.outer(size, size))[np.triu_indices(3, 1)]).sum() / (2 * np.pi))


def _symmetric(replicas: int, teacher: float, with_teacher: float, own: float, between: float) -> np.ndarray:
    matrix = between + (own - between) * np.eye(replicas + 1)
    matrix[0], matrix[:, 0], matrix[0, 0] = with_teacher, with_teacher, teacher
    return matrix


def _coupled(couplings: np.ndarray, *priors: np.ndarray) -> float:
    """The mean of exp(w J w / 2) over independent weights, one from each prior."""
    total = 0.0
    for parts in itertools.product(*priors):
        weights, means, variances = np.transpose(parts)
        matrix = np.eye(len(parts)) - variances[:, None] * couplings
        exponent = means @ couplings @ np.linalg.solve(matrix, means) / 2
        total += weights.prod() * np.exp(exponent) / np.sqrt(np.linalg.det(matrix))
    return total


def _power(prior: np.ndarray) -> float:
    return float(prior[:, 0] @ (prior[:, 1] ** 2 + prior[:, 2]))


def _exponent(prior: np.ndarray, overlaps: np.ndarray, couplings: np.ndarray, examples: float) -> float:
    return float(-(overlaps * couplings).sum() / 2 + np.log(_coupled(couplings, *[prior] * len(overlaps))) + examples)


def posterior(prior: np.ndarray, chance: Steps, x: Point, replicas: int) -> float:
    """Two replicas need the sign for a channel."""
    power = _power(prior)
    overlaps = _symmetric(replicas, power, x["q"], power, x["q"])
    agree = agreement(chance, chance, power, power, x["q"]) if replicas == 1 else _same_sign(overlaps)
    return _exponent(prior, overlaps, _symmetric(replicas, 0, x["q_hat"], 0, x["q_hat"]), x["alpha"] * np.log(agree))


def thermal(prior: np.ndarray, chance: Steps, x: Point, beta: float, replicas: int) -> float:
    """Two replicas need the sign for a channel."""
    power, length, wrong = _power(prior), x["q"] + x["V"], np.exp(-beta)
    overlaps = _symmetric(replicas, power, x["R"], length, x["q"])
    right = agreement(chance, chance.likelier(), power, length, x["R"])
    weight = wrong + (1 - wrong) * right
    if replicas == 2:
        weight = wrong**2 + 2 * wrong * (1 - wrong) * right + (1 - wrong) ** 2 * _same_sign(overlaps)
    couplings = _symmetric(replicas, 0, x["R_hat"], x["q_hat"] - x["V_hat"], x["q_hat"])
    return _exponent(prior, overlaps, couplings, x["alpha"] * np.log(weight))


def flipping_student(prior: np.ndarray, own: np.ndarray, x: Point, rate: float, replicas: int) -> float:
    """Students with a prior of their `own`, who think that the teacher's sign is flipped at this rate."""
    overlaps = _symmetric(replicas, _power(prior), x["R"], x["q"] + x["V"], x["q"])
    right = agreement(SIGN, SIGN, _power(prior), x["q"] + x["V"], x["R"])
    weight = rate + (1 - 2 * rate) * right
    if replicas == 2:
        weight = rate**2 + 2 * rate * (1 - 2 * rate) * right + (1 - 2 * rate) ** 2 * _same_sign(overlaps)
    couplings = _symmetric(replicas, 0, x["R_hat"], x["q_hat"] - x["V_hat"], x["q_hat"])
    weights = np.log(_coupled(couplings, prior, *[own] * replicas))
    return float(-(overlaps * couplings).sum() / 2 + weights + x["alpha"] * np.log(weight))


def annealed(prior: np.ndarray, chance: Steps, x: Point) -> float:
    """One replica, for a teacher whose weights are typical of the prior."""
    couplings = _symmetric(1, 0, x["R_hat"], -x["V_hat"], 0)

    def log_weight(mean: float, variance: float, u: float) -> float:
        return np.log(_coupled(couplings, np.array([[1, mean + variance**0.5 * u, 0]]), prior))

    entropic = sum(weight * _gaussian_mean(functools.partial(log_weight, *rest)) for weight, *rest in prior)
    examples = x["alpha"] * np.log(agreement(chance, chance, _power(prior), x["Q"], x["R"]))
    return float(-x["R"] * x["R_hat"] + x["Q"] * x["V_hat"] / 2 + entropic + examples)


def least_squares(prior: np.ndarray, x: Point, ridge: float, count: float) -> float:
    """The square loss on the sign, for count/beta replicas as beta grows. Every integral is then Gaussian."""
    power, stiffness = _power(prior), ridge + x["chi_hat"]
    weights = -np.log(1 - count * (power * x["R_hat"] ** 2 + x["q_hat"]) / stiffness) / 2
    across = count * (x["q"] - x["R"] ** 2 / power)

    def given(field: float) -> float:
        return np.exp(-count * (1 - x["R"] * field / np.sqrt(power)) ** 2 / (2 * (1 + x["chi"] + across)))

    example = 2 * _gaussian_mean(given, 0) / np.sqrt(1 + across / (1 + x["chi"]))
    coupling = -x["R"] * x["R_hat"] + (x["q"] * x["chi_hat"] - (x["chi"] + count * x["q"]) * x["q_hat"]) / 2
    return float(count * coupling + weights + x["alpha"] * np.log(example))


def least(convex: Callable[[Any], Any], ctx: mpmath.MPContext) -> Any:
    """Where a convex function is least, between -9 and 9, by bisection on the sign of its slope."""
    low, high, step = ctx.mpf(-9), ctx.mpf(9), ctx.mpf(10) ** -19
    while high - low > 10 * step:
        middle = (low + high) / 2
        low, high = (low, middle) if convex(middle - step) < convex(middle + step) else (middle, high)
    return low
