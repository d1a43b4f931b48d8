"""`simulate`: its seeds, its estimates, and what it refuses."""

import io
import sys

import numpy as np
import pytest

import numerics
from numerics import Estimate, Teacher, extrapolated, rules, simulate
from numerics.core.running import memory
from numerics.core.running.trials import repeat
from numerics.core.running.workers import in_parallel
from numerics.learning import Student


def never(X, y, rng):
    pytest.fail("the run has started")


def test_a_point_does_not_depend_on_the_rest_of_the_grid():
    grid = simulate(rules.hebb, n=[10, 20], alpha=[1, 2, 2.01], samples=9)
    alone = simulate(rules.hebb, n=20, alpha=2, samples=5)
    assert np.array_equal(grid.nu.samples[1, 1, :5], alone.nu.samples[0, 0])
    assert np.array_equal(grid.nu.samples[:, 1], grid.nu.samples[:, 2])
    assert len(set(grid.epsilon.samples[:, :2].ravel())) == 36
    assert grid.to_frame()["p"].tolist() == [10, 20, 20, 20, 40, 40]


def test_sample_i_has_the_ith_generator_of_its_key():
    expected = [np.random.default_rng(np.random.SeedSequence(5, spawn_key=(2, i))).random() for i in range(100)]
    assert repeat(lambda rng: rng.random(), 100, seed=5, key=[2]).tolist() == expected


def test_a_trial_may_reuse_its_buffer():
    buffer = np.empty(2)
    assert len(set(repeat(lambda rng: rng.random(out=buffer), 30)[0])) == 30


def test_a_rule_may_spoil_its_examples_and_patterns_may_reuse_a_buffer():
    buffer = np.empty((1000, 5))

    def spoiling(X, y, rng):
        w = y @ X
        X[:], y[:] = 0, 1
        return w

    grid = {"n": 5, "alpha": 4, "samples": 3}
    run = simulate(spoiling, patterns=lambda rng, p, n: rng.standard_normal(out=buffer[:p]), **grid)
    assert np.array_equal(run.nu.samples, simulate(rules.hebb, **grid).nu.samples)


def machine(**methods):
    return lambda X, y, rng: type("Machine", (Student,), methods)(y @ X)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (lambda X, y, rng: y @ X + 1j, "complex weights"),
        (machine(predict=lambda self, X: X @ self.weights > 0), r"Machine.predict\(X\) must give \+1 or -1"),
        (machine(predict=lambda self, X: np.sign(X[:, :1])), "in a flat array"),
        (machine(overlap=lambda self, teacher: np.nan), "is nan"),
    ],
)
def test_an_answer_that_would_be_scored_wrongly_is_refused(rule, words):
    with pytest.raises(ValueError, match=words):
        simulate(rule, n=5, alpha=4, samples=1)


def test_label_noise_shows_in_the_test_error_alone():
    noisy = Teacher(lambda rng, n: np.ones(n), lambda z: np.where(z > 0, 0.75, 0.25))
    run = simulate(lambda X, y, rng: np.ones(5), noisy, n=5, alpha=1, samples=3)
    assert (run.epsilon.mean.item(), run.test_error.mean.item()) == (0, 0.25)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"n": 2.5}, "n must be an integer in"),
        ({"n": 10**6 + 1}, r"\[1, 1000000\]"),
        ({"n": []}, "non-empty"),
        ({"n": range(10**30)}, "at most"),
        ({"alpha": -1}, r"alpha must be a number in \[0, oo\)"),
        ({"alpha": np.nan}, "alpha=nan"),
        ({"samples": 10**8 + 1}, "samples must be"),
        ({"seed": -1}, "seed must be"),
        ({"jobs": 0}, "jobs must be"),
        ({"patterns": "ising"}, "gaussian, binary"),
        ({"n": range(1, 1000), "alpha": range(1000)}, "at most 100000 points"),
        ({"n": 10**6}, "needs about 24 TB of memory"),
        ({"alpha": 1e308}, "an unbounded amount of memory"),
    ],
)
def test_bad_input_is_refused_before_the_work(given, words):
    with pytest.raises(ValueError, match=words):
        simulate(never, **{"n": 10, "alpha": 1, **given})


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"n": 7000}, "needs about 1.18 GB of memory, but 1 GB is available"),
        ({"n": 7000, "jobs": 2}, "needs about 1.18 GB of memory, but 1 GB is available"),
        ({"n": 2, "samples": 10**8}, "needs about 9.6 GB"),
    ],
)
def test_memory_counts_patterns_workers_and_samples(monkeypatch, given, words):
    monkeypatch.setattr(memory, "available", lambda: 1e9)
    with pytest.raises(ValueError, match=words):
        simulate(never, alpha=1, **given)


def test_large_outcomes_are_refused_after_one_trial(monkeypatch):
    monkeypatch.setattr(memory, "available", lambda: 1e9)
    with pytest.raises(ValueError, match="keeping 100000 trials needs about 24 GB"):
        repeat(lambda rng: np.zeros(10**4), 10**5)


def test_the_limit_of_a_batch_job_counts(monkeypatch, tmp_path):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/memory.max").write_text("4000\n")
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "membership").write_text("1:cpu:/other\n0::/job/step\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory._cgroup_limits(tmp_path / "membership") == [4000]


@pytest.mark.parametrize(
    ("controller", "limit", "use", "prefix"),
    [("", "max", "current", ""), ("memory", "limit_in_bytes", "usage_in_bytes", "total_")],
)
def test_what_a_container_uses_is_subtracted_but_not_its_cached_files(
    monkeypatch, tmp_path, controller, limit, use, prefix
):
    (group := tmp_path / controller).mkdir(exist_ok=True)
    (group / f"memory.{limit}").write_text("4000\n")
    (group / f"memory.{use}").write_text("3000\n")
    (tmp_path / "membership").write_text(f"0:{controller}:/\n")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory._cgroup_limits(tmp_path / "membership") == [1000]
    (group / "memory.stat").write_text(f"anon 2300\n{prefix}active_file 200\n{prefix}inactive_file 500\n")
    assert memory._cgroup_limits(tmp_path / "membership") == [1700]


def test_extrapolation_removes_the_bias_and_reports_its_true_error():
    sizes = np.array([10, 20, 80])
    noise = np.random.default_rng(0).standard_normal((3, 2000, 50)) / np.sqrt(sizes)[:, None, None]
    found = extrapolated(sizes, Estimate.of((1 + 3 / sizes)[:, None, None] + noise))
    scores = (found.mean - 1) / found.error
    assert abs(scores.mean()) < 0.08
    assert scores.std() == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize(("sizes", "words"), [([1, 2], "one row"), ([1, 1, 2], "3 different"), ([0, 1, 2], "size=0")])
def test_extrapolation_refuses_bad_sizes(sizes, words):
    with pytest.raises(ValueError, match=words):
        extrapolated(sizes, Estimate.of(np.eye(3)))


def test_extrapolation_refuses_samples_counted_twice_and_masked_means():
    with pytest.raises(ValueError, match="none twice"):
        extrapolated([1, 1, 2, 3], Estimate.of(np.eye(4)))
    with pytest.raises(ValueError, match="finite means"):
        extrapolated([1, 2, 3], Estimate(np.ma.array([1.0, 1, 0], mask=[0, 0, 1]), np.ones(3)))


def test_only_the_outermost_work_draws_a_bar_and_only_on_a_terminal(monkeypatch):
    import tqdm

    bars, real = [], tqdm.tqdm
    monkeypatch.setattr(tqdm, "tqdm", lambda **options: bars.append(real(**options)) or bars[-1])
    for terminal in (False, True):
        monkeypatch.setattr(sys, "stderr", type("Stream", (io.StringIO,), {"isatty": lambda _, x=terminal: x})())
        in_parallel([lambda: repeat(lambda rng: 0, 5)] * 3, 1)
    assert [(bar.n, bar.total) for bar in bars] == [(3, 3)]


def test_every_public_module_is_an_attribute():
    assert all(getattr(numerics, name) is not None for name in dir(numerics))
    with pytest.raises(AttributeError, match="it has .*simulate"):
        numerics.simulat  # noqa: B018
