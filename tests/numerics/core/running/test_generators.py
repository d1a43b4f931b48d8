"""A function that draws from any generator but its rng is refused wherever its numbers would repeat."""

import functools
import importlib
import random
import sys

import joblib
import numpy as np
import pytest
import scipy.stats

from numerics import Teacher, bounds, effects, neurons, online, rules, simulate

GLOBAL = np.random.default_rng(0)
GRID = {"n": 6, "alpha": 1, "samples": 6}


def refused(name=""):
    return pytest.raises(ValueError, match=f"draws from a global or captured random generator \\(.*{name}")


class Source:
    def __init__(self):
        self.held = {"deep": [np.random.RandomState(0)]}

    def __call__(self):
        return self.held["deep"][0].rand()


class Late:
    @functools.cached_property
    def made(self):
        return np.random.default_rng(0)

    def draw(self):
        return self.made.random()


def sources():
    own, seeds, legacy = random.Random(0), np.random.SeedSequence(0), np.random.RandomState(0)
    array = np.array([np.random.default_rng(0)])
    return {
        "global": lambda: GLOBAL.random(),
        "captured": lambda: own.random(),
        "default": lambda bits=np.random.PCG64(0): np.random.Generator(bits).random(),  # noqa: B008
        "numpy": lambda: np.random.rand(),
        "random": lambda: random.random(),
        "method": legacy.standard_normal,
        "partial": functools.partial(np.random.default_rng(0).uniform, 0, 1),
        "attribute": Source(),
        "made in the first trial": Late().draw,
        "spawned": lambda: np.random.default_rng(seeds.spawn(1)[0]).random(),
        "in an array": lambda: array[0].random(),
        "scipy": scipy.stats.norm().rvs,
    }


def noisy(draw):
    return lambda X, y, rng: y @ X + draw()


def test_workers_refuse_a_teacher_and_patterns_from_a_global_generator():
    own = {
        "teacher": Teacher(lambda rng, n: GLOBAL.normal(size=n)),
        "patterns": lambda rng, p, n: GLOBAL.normal(size=(p, n)),
    }
    assert len(np.unique(simulate(rules.hebb, **GRID, **own).epsilon.samples)) == 6
    with refused("GLOBAL"):
        simulate(rules.hebb, **GRID, **own, jobs=2)


@pytest.mark.parametrize("kind", sources())
def test_a_generator_is_found_wherever_it_is(kind, tmp_path):
    with refused({"numpy": "numpy.random", "captured": "own"}.get(kind, "")):
        simulate(noisy(sources()[kind]), **GRID, resume=tmp_path)


def test_a_generator_of_a_file_that_the_function_imports_is_found(tmp_path, monkeypatch):
    (tmp_path / "own_noise.py").write_text("import numpy\nsource = numpy.random.default_rng(0)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with refused("own_noise.source"):
        simulate(noisy(lambda: importlib.import_module("own_noise").source.random()), **GRID, resume=tmp_path / "run")
    del sys.modules["own_noise"]


class Uniform:
    def rvs(self, size, random_state):
        return GLOBAL.random(size)

    def cdf(self, x):
        return x


@pytest.mark.parametrize(
    "call",
    [
        lambda **run: simulate(rules.hebb, Teacher(probability=lambda z: GLOBAL.random(z.shape)), n=6, alpha=4, **run),
        lambda **run: simulate(functools.partial(rules.committee, member=noisy(GLOBAL.random)), n=6, alpha=2, **run),
        lambda **run: effects.generations(noisy(GLOBAL.random), 2, n=6, alpha=1, **run),
        lambda **run: online.simulate(lambda: GLOBAL.random(), n=[6, 7], alpha=1, **run),
        lambda **run: neurons.recall(20, 0.2, rule=lambda X: GLOBAL.normal(size=(20, 20)), **run),
        lambda **run: bounds.threshold_gap(5, Uniform(), **run),
    ],
)
def test_every_function_with_jobs_refuses(call):
    with joblib.parallel_config(backend="threading"), refused("GLOBAL"):
        call(samples=6, jobs=2)


def test_a_generator_may_be_held_or_seeded_from_rng_or_ignored():
    held = [np.random.default_rng(0), np.random.RandomState(0), random.Random(0), scipy.stats.norm()]

    def rule(X, y, rng):
        np.random.seed(rng.integers(2**32))
        held[0].random()
        return y @ X + len(held) * np.random.rand() + held[-1].rvs(random_state=rng)

    for function in (lambda X, y, rng: len(held) * y @ X, rule):
        assert np.array_equal(*(simulate(function, **GRID, jobs=jobs).epsilon.samples for jobs in (1, 2)))
