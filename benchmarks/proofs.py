"""Each headline enclosure in a fresh process, with its derivation and its solve, beside the second allowed."""

from collections.abc import Iterator

from ._release import MAX_MEGABYTES, timed
from ._timing import Growth, Ratio

ALLOWED = 1.0
_SETUP = """
from sympy import cosh, log, symbols
from theory import Average, Potential, committee, hebb, ising, spherical, storage, t
m, beta = symbols("m beta")
magnet = Potential(-beta * m**2 / 2 + Average(log(2 * cosh(beta * (m + t / 2))), t), maximise={m: (0, 1)}, control=beta)
"""
_CALLS = {
    "hebb.epsilon": "2, ",
    "ising.annealed.transition.alpha": "",
    "ising.quenched.transition.alpha": "",
    "spherical.quenched.overlap": "1, ",
    "spherical.gibbs_constant": "",
    "spherical.bayes_constant": "",
    "storage.spherical": "1, ",
    "storage.ising": "0, ",
    "committee.fixed_point": "1, 2, ",
    "magnet.m": "2, ",
}


def ratios() -> Iterator[Ratio | Growth]:
    for name, arguments in _CALLS.items():
        runs = {d: timed(f"float({name}.enclose({arguments}digits={d}).low)", _SETUP) for d in (30, 100, 300)}
        megabytes = max(run.megabytes for run in runs.values())
        assert megabytes < MAX_MEGABYTES, name
        yield Ratio(f"{name}.enclose, 30 digits", "the limit", runs[30].seconds, ALLOWED, 1, f"{megabytes:.0f} MB.")
        yield Growth(f"{name}.enclose, by digits", {digits: run.seconds for digits, run in runs.items()})
