"""A new potential in two unknowns, from its definition to a number, against solving it by hand.

The model is Sherrington and Kirkpatrick's. Both baselines are given its equations, a guess and a bracket.
"""

import math
import subprocess
import sys
from collections.abc import Callable, Iterator

import numpy as np
from scipy import integrate, optimize

from ._timing import Ratio, seconds

BETA, COUPLING, FIELD = 2, 1.5, 0.1
FIRST_CALL = """
import time, scipy.special
from sympy import cosh, log, sqrt, symbols
from theory import Average, Potential, q, t
m, beta, J, h = symbols("m beta J h")
start = time.process_time()
spins = Average(log(2 * cosh(beta * (J * m + h + sqrt(q) * t))), t)
energy = -beta * J * m**2 / 2 + beta**2 * (1 - q)**2 / 4
glass = Potential(energy + spins, maximise={m: (0, 1)}, minimise={q: (0, 1)}, control=J)
print(%s, time.process_time() - start)
"""
Mean = Callable[[Callable[[np.ndarray], np.ndarray]], float]


def adaptive(f: Callable[[np.ndarray], np.ndarray]) -> float:
    return integrate.quad(lambda t: f(t) * math.exp(-t * t / 2), -12, 12, epsabs=1e-14)[0] / math.sqrt(2 * math.pi)


def on_a_grid(f: Callable[[np.ndarray], np.ndarray]) -> float:
    t = np.linspace(-9, 9, 241)
    return float(np.average(f(t), weights=np.exp(-t * t / 2)))


def moments(mean: Mean, m: float, q: float, coupling: float, field: float) -> np.ndarray:
    return np.array([mean(lambda t, k=k: np.tanh(BETA * (coupling * m + field + q**0.5 * t)) ** k) for k in (1, 2)])


def iterated(m: float, coupling: float, field: float) -> np.ndarray:
    x, change = np.array([m, 0.5]), 1.0
    while change > 1e-13:
        change = np.abs((new := moments(adaptive, *x, coupling, field)) - x).max()
        x = new
    return x


def by_newton() -> float:
    return optimize.fsolve(lambda x: moments(on_a_grid, *x, COUPLING, FIELD) - x, [0.8, 0.8], xtol=1e-13)[0]


def onset_by_hand() -> float:
    """Knowing that it lies where beta J (1 - q) = 1."""
    return 1 / BETA / (1 - optimize.brentq(lambda q: moments(on_a_grid, 0, q, 0, 0)[1] - q, 0.1, 1, xtol=1e-15))


def first_call(call: str) -> tuple[float, float]:
    """The value and the least seconds of three new processes, the derivation included."""
    runs = [subprocess.check_output([sys.executable, "-c", FIRST_CALL % call], text=True).split() for _ in range(3)]
    return float(runs[0][0]), min(float(time) for _, time in runs)


def ratios() -> Iterator[Ratio]:
    for work, call, budget, textbook, expert in (
        (
            "a first float",
            f"glass.m({COUPLING}, {BETA}, {FIELD})",
            1,
            lambda: iterated(1, COUPLING, FIELD)[0],
            by_newton,
        ),
        ("an onset", f"glass.onset.J({BETA}, 0)", 5, lambda: 1 / BETA / (1 - iterated(0, 0, 0)[1]), onset_by_hand),
    ):
        value, ours = first_call(call)
        assert np.allclose([textbook(), expert()], value, rtol=1e-10)
        work = f"{work} of a new potential in two unknowns"
        yield Ratio(work, "the time aimed for", ours, budget, 1)
        yield Ratio(work, "scipy quad with iteration, from given equations", ours, seconds(textbook))
        yield Ratio(work, "a fixed grid and a root finder, from given equations and a guess", ours, seconds(expert))
