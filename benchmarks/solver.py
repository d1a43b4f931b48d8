"""The replica solver against the textbook way, adaptive quadrature inside an iteration, and against an expert's."""

import itertools
import math
import subprocess
import sys
from collections.abc import Callable, Iterator

import mpmath
import numpy as np
from scipy import integrate, special

from theory import ising, spherical
from theory.core import Result
from theory.core.solvers import averages
from theory.replica.ensembles.starts import FromThePrior
from theory.saddle.events import Event, located
from theory.saddle.phases import Phases
from theory.saddle.saddle_point import phases_of

from . import _expert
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


def in_turn(*works: Callable[[], object], rounds: int) -> list[float]:
    """The least seconds of each, when they take turns."""
    return np.min([[seconds(work, 1) for work in works] for _ in range(rounds)], axis=0).tolist()


def afresh(result: Result) -> Phases:
    """A solver for the derived and compiled equations of a result, which has found nothing yet."""
    averages._experience.cache_clear()
    return Phases(FromThePrior(phases_of(result).starts.saddle))


def curves() -> Iterator[Ratio]:
    overlap, work, expected = spherical.quenched.overlap, "100-point Gibbs curve in floats", []
    textbook = seconds(lambda: expected.extend(map(gibbs_by_iteration, LOADS)), 1)
    assert np.allclose([expected, _expert.gibbs_curve(LOADS)], overlap(LOADS), rtol=1e-11)
    traced = seconds(lambda: afresh(overlap).floats("overlap", LOADS))
    # Ten calls at a time, as in a figure: a single one would mostly measure the processor's cold cache.
    tens = (lambda f=f: [f(LOADS) for _ in range(10)] for f in (overlap, _expert.gibbs_curve))
    ours, expert = (x / 10 for x in in_turn(*tens, rounds=30))
    note = f"With the tracing of the model's branches, which is done once: {traced:.3g} s."
    yield Ratio(work, "scipy quad with damped iteration", ours, textbook, 300, note)
    yield Ratio(work, "an expert's trapezoid rule and secant in NumPy", ours, expert, 0.5)


def overlaps() -> Iterator[Ratio]:
    overlap, loads = spherical.quenched.overlap, (f"3.{k:03}" for k in itertools.count(1))
    expected, ours = [], {d: seconds(lambda d=d: overlap(next(loads), digits=d), 15) for d in (30, 300)}
    textbook = seconds(lambda: expected.append(gibbs_by_findroot(3)), 1)
    assert mpmath.nstr(expected[-1], 28) == str(overlap(3, digits=28))
    yield Ratio("Gibbs overlap, 30 digits, at a new alpha", "mpmath.quad inside findroot", ours[30], textbook, 250)
    for digits, time in ours.items():
        expert = seconds(lambda d=digits: expected.append(_expert.gibbs_overlap(3, d)), 5 if digits < 100 else 1)
        assert expected[-1] == str(overlap(3, digits=digits))
        work = f"Gibbs overlap, {digits} digits, at a new alpha"
        yield Ratio(work, "an expert's trapezoid rule and secant on Arb", time, expert)


def transitions() -> Iterator[Ratio]:
    first = textbook = 0.0
    expected = []
    for _ in range(ROUNDS):
        time, value = first_call()
        first += time / ROUNDS
        textbook += seconds(lambda: expected.append(transition_by_findroot()), 1) / ROUNDS
        assert mpmath.nstr(expected[-1], 30) == value

    def once_derived() -> None:
        point = located(afresh(ising.quenched.overlap).starts, Event("transition"))
        assert mpmath.nstr(point.value("alpha", 30), 30) == value

    once_derived()
    assert _expert.ising_transition(30) == value
    ours, expert = in_turn(once_derived, lambda: _expert.ising_transition(30), rounds=9)
    work, name = "Quenched Ising transition, 30 digits", "an expert's trapezoid rule and secant on Arb"
    yield Ratio(f"{work}, first call with derivation", "mpmath.quad inside findroot", first, textbook, 10)
    yield Ratio(f"{work}, first call with derivation", name, first, expert)
    yield Ratio(f"{work}, once derived and compiled", name, ours, expert, 0.5, "Ours surveys the branches anew.")


def ratios() -> Iterator[Ratio]:
    yield from itertools.chain(curves(), overlaps(), transitions())
