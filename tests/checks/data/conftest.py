import numpy as np
import pandas
import pytest

from theory import hebb


@pytest.fixture
def measured():
    """Samples that scatter about Hebb's error, times `factor`, with a term in 1/n."""

    def made(factor=1, n=(100, 200, 400), alpha=(0.5, 1.25, 2), samples=40, spread=0.01, slope=0.5, seed=0):
        index = pandas.MultiIndex.from_product([n, alpha, range(samples)], names=["n", "alpha", "sample"])
        table = index.to_frame(index=False).drop(columns="sample")
        noise = np.random.default_rng(seed).normal(0, spread, len(table))
        return table.assign(epsilon=(factor * hebb.epsilon(table.alpha) + slope / table.n + noise).round(9))

    return made


@pytest.fixture
def averaged():
    def means(table):
        found = table.groupby(["n", "alpha"]).epsilon.agg(epsilon="mean", error="sem", samples="size")
        return found.reset_index().round(12)

    return means
