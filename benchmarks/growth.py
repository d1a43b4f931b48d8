"""How cost grows with digits, with grid points, with the number of inputs and with the rows of a table."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas

import checks
from numerics import rules, simulate
from theory import committee, hebb, ising, spherical

from ._timing import Growth, seconds

DIGITS = (30, 100, 300, 1000)


def ratios() -> Iterator[Growth]:
    loads = (f"2.{k:03}" for k in itertools.count(1))  # never the same answer twice
    for result, fixed in (
        (hebb.epsilon, {}),
        (hebb.nu, {}),
        (committee.fixed_point, {"N": 2}),
        (spherical.quenched.overlap, {}),
    ):
        result(next(loads), **fixed, digits=15)
        costs = {d: seconds(lambda d=d, f=result, k=fixed: f(next(loads), **k, digits=d), 1) for d in DIGITS}
        yield Growth(f"{result.name}, by digits", costs)
    transition = ising.annealed.transition.alpha
    transition()
    yield Growth(f"{transition.name}, by digits", {d: seconds(lambda d=d: transition(digits=d), 1) for d in DIGITS})
    for result in (hebb.nu, spherical.quenched.epsilon):
        grids = {points: np.linspace(0.1, 10, points) for points in (100, 1000, 10000)}
        yield Growth(
            f"{result.name}, by grid points", {k: seconds(lambda x=x, f=result: f(x), 2) for k, x in grids.items()}
        )
    for rule in (rules.hebb, rules.max_stability, rules.gibbs):
        simulate(rule, n=20, alpha=2, samples=2)
        costs = {n: seconds(lambda n=n, f=rule: simulate(f, n=n, alpha=2, samples=2), 1) / 2 for n in (100, 300, 1000)}
        yield Growth(f"one {rule.__name__} student at alpha = 2, by n", costs)
    yield from tables()


def tables() -> Iterator[Growth]:
    """`compare` on a file of single samples, beside what pandas alone takes to read and average it."""
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as folder:
        files = {rows: Path(folder, f"{rows}.csv") for rows in (10**4, 10**5, 10**6)}
        for rows, path in files.items():
            n, alpha = rng.choice([100, 200, 400], rows), rng.choice([0.5, 1, 2, 4], rows)
            table = pandas.DataFrame({"n": n, "alpha": alpha, "epsilon": rng.normal(hebb.epsilon(alpha), 0.01)})
            table.to_csv(path, index=False)
        for name, read in (
            ("checks.compare", lambda path: checks.compare(hebb.epsilon, path)),
            ("pandas alone", lambda path: pandas.read_csv(path).groupby(["n", "alpha"]).agg(["mean", "sem"])),
        ):
            yield Growth(f"{name}, by rows", {k: seconds(lambda x=x, f=read: f(x), 2) for k, x in files.items()})
