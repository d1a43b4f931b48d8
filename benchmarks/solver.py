"""The replica solver against the usual way: adaptive quadrature inside an iteration or a root finder."""

import math
import subprocess
import sys
from collections.abc import Iterator

import mpmath
import numpy as np
from scipy import integrate, special

from theory import spherical
from theory.replica.ensembles.starts import FromThePrior
from theory.saddle.phases import Phases
from theory.saddle.saddle_point import phases_of

from ._timing import Ratio, seconds

LOADS = np.linspace(0.1, 10, 100)
ROUNDS = 5  # of a first call and its baseline in turn, since a machine's speed drifts
FIRST_CALL = """
import gc, time, sympy, scipy.special, theory
gc.collect()
start = time.process_time()
print(theory.ising.quenched.transition.alpha(digits=30), time.process_time() - start)
"""


def gibbs_by_iteration(load: float) -> float:
    """The overlap to 1e-12, by damped iteration from 1/2."""
    R, change = 0.5, 1.0
    while change > 1e-13:
        width = math.sqrt(R / 2)
        mean = integrate.quad(
            lambda t, w=width: math.exp(-t * t / 2) / special.erfcx(w * t), -np.inf, np.inf, epsabs=0, epsrel=1e-12
        )[0]
        hat = load * 2 / math.pi * mean / math.sqrt(2 * math.pi * (1 - R))
        change, R = abs(hat / (1 + hat) - R), (R + hat / (1 + hat)) / 2
    return R


def _mean(f: object) -> mpmath.mpf:
    return mpmath.quad(lambda t: mpmath.npdf(t) * f(t), [-mpmath.inf, 0, mpmath.inf])


def _drive(q: mpmath.mpf) -> mpmath.mpf:
    root = mpmath.sqrt(q)
    return mpmath.sqrt(2 / mpmath.pi / (1 - q)) * _mean(lambda t: mpmath.npdf(root * t) / mpmath.ncdf(root * t))


def gibbs_by_findroot(load: int) -> mpmath.mpf:
    with mpmath.workdps(32):
        return mpmath.findroot(lambda R: R / (1 - R) - load * _drive(R), (0.8, 0.85))


def transition_by_findroot() -> mpmath.mpf:
    """With alpha and q explicit in q_hat, one unknown is left: the best case for this method."""

    def state(hat: mpmath.mpf) -> tuple[mpmath.mpf, mpmath.mpf]:
        root = mpmath.sqrt(hat)
        q = _mean(lambda t: mpmath.tanh(hat + root * t))
        load, slope = hat / _drive(q), mpmath.sqrt(q / (1 - q))
        energy = 2 * _mean(lambda t: (chance := mpmath.ncdf(slope * t)) * mpmath.log(chance))
        return load, -hat * (1 + q) / 2 + _mean(lambda t: mpmath.log(2 * mpmath.cosh(hat + root * t))) + load * energy

    with mpmath.workdps(32):
        return state(mpmath.findroot(lambda hat: state(hat)[1], (1.5, 1.7)))[0]


def first_call() -> tuple[float, str]:
    """The seconds and the digits of the transition in a new process, the import of its subject included."""
    value, time = subprocess.check_output([sys.executable, "-c", FIRST_CALL], text=True).split()
    return float(time), value


def ratios() -> Iterator[Ratio]:
    gibbs = spherical.quenched
    gibbs.overlap(1, digits=30)
    saddle = phases_of(gibbs.overlap).starts.saddle

    def retraced() -> None:
        fresh = Phases(FromThePrior(saddle))
        fresh.floats("overlap", LOADS)

    expected = []
    theirs = seconds(lambda: expected.extend(map(gibbs_by_iteration, LOADS)), 1)
    assert np.allclose(gibbs.overlap(LOADS), expected, rtol=1e-11)
    note = (
        f"Tracing the model's branches, once for each model, and compiling: {seconds(retraced):.3g} s with the curve."
    )
    yield Ratio(
        "100-point Gibbs curve in floats",
        "scipy quad with damped iteration",
        seconds(lambda: gibbs.overlap(LOADS), 9),
        theirs,
        300,
        note,
    )

    loads = iter(["3.01", "3.02", "3.03", "3.04", "3.05"])
    ours, theirs = (
        seconds(lambda: gibbs.overlap(next(loads), digits=30), 5),
        seconds(lambda: expected.append(gibbs_by_findroot(3)), 1),
    )
    assert mpmath.nstr(expected[-1], 28) == str(gibbs.overlap(3, digits=28))
    yield Ratio("Gibbs overlap, 30 digits, at a new alpha", "mpmath.quad inside findroot", ours, theirs, 30)

    first = theirs = 0.0
    for _ in range(ROUNDS):
        time, value = first_call()
        first += time / ROUNDS
        theirs += seconds(lambda: expected.append(transition_by_findroot()), 1) / ROUNDS
        assert mpmath.nstr(expected[-1], 30) == value
    yield Ratio(
        "Quenched Ising transition, 30 digits, first call with derivation",
        "mpmath.quad inside findroot",
        first,
        theirs,
        10,
    )
