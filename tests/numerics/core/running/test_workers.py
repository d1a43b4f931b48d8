"""Serial, joblib and Dask: the same samples, whatever happens to a worker."""

import importlib
import json
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import psutil
import pytest
import threadpoolctl
from joblib.externals.loky import get_reusable_executor

import numerics
from checks.commands import main
from numerics import bounds, rules, simulate
from numerics.core.running import cluster, memory
from numerics.core.running.trials import repeat
from numerics.core.running.workers import worker_count

GRID = {"n": [10, 30], "alpha": [1, 4], "samples": 40, "seed": 3}


@pytest.fixture(scope="module")
def serial():
    return simulate(rules.hebb, **GRID).epsilon.samples


def dying_once(marker):
    """The Hebb rule, which kills the first worker to get beyond its first few trials."""
    parent = os.getpid()

    def rule(X, y, rng):
        with open(f"{marker}.log", "a") as log:
            log.write(".")
        if os.getpid() != parent and os.path.getsize(f"{marker}.log") > 20 and not os.path.exists(marker):
            open(marker, "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return rules.hebb(X, y, rng)

    return rule


def blas_threads():
    return lambda rng: max(pool["num_threads"] for pool in threadpoolctl.threadpool_info())


def test_one_blas_thread_in_a_trial_and_the_callers_setting_afterwards():
    repeat(blas_threads(), 1)
    with threadpoolctl.threadpool_limits(2):
        assert repeat(blas_threads(), 2).tolist() == [1, 1]
        assert blas_threads()(None) == 2


def test_one_blas_thread_in_any_thread_and_in_calls_that_overlap():
    threads = blas_threads()
    repeat(threads, 1)
    first_began, second_began, first_ended = (threading.Event() for _ in range(3))

    def waiting(began, go_on):
        return lambda rng: began.set() or (go_on.wait(60) and threads(rng))

    with threadpoolctl.threadpool_limits(2), ThreadPoolExecutor(2) as pool:
        assert (repeat(threads, 1).item(), pool.submit(repeat, threads, 1).result().item(), threads(None)) == (1, 1, 2)
        first = pool.submit(repeat, waiting(first_began, second_began), 1)
        first_began.wait(60)
        second = pool.submit(repeat, waiting(second_began, first_ended), 1)
        inside = [first.result().item()]
        first_ended.set()
        assert [*inside, second.result().item(), threads(None)] == [1, 1, 2]
        with threadpoolctl.threadpool_limits(1):
            assert threads(None) == 1
        assert threads(None) == 2


@pytest.mark.parametrize("backend", ["multiprocessing", "threading", "sequential", "loky"])
def test_every_joblib_backend_gives_the_serial_samples(serial, backend):
    with joblib.parallel_config(backend=backend):
        assert np.array_equal(simulate(lambda X, y, rng: y @ X, **GRID, jobs=2).epsilon.samples, serial)
        gaps = [bounds.threshold_gap(9, samples=8, jobs=jobs).samples for jobs in (1, 2)]
        assert repeat(blas_threads(), 4, jobs=2).tolist() == [1] * 4
    assert np.array_equal(*gaps)


def test_fewer_workers_run_when_memory_is_short(serial, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 12)
    monkeypatch.setattr(memory, "available", lambda: 1.4e9)
    assert worker_count(-1, 100) == worker_count(12, 100) == 9
    monkeypatch.setattr(memory, "available", lambda: 3.2e8)  # room for two idle workers, but not for their patterns
    callers = []
    simulate(lambda X, y, rng: callers.append(os.getpid()) or y @ X, n=1000, alpha=1, samples=2, jobs=2)
    assert callers == [os.getpid()] * 2
    monkeypatch.setattr(memory, "available", lambda: 1e8)
    assert np.array_equal(simulate(rules.hebb, **GRID, jobs=-1).epsilon.samples, serial)


@pytest.mark.posix
def test_joblib_gives_the_serial_samples_and_a_killed_worker_loses_nothing(serial, tmp_path):
    assert np.array_equal(simulate(rules.hebb, **GRID, jobs=2).epsilon.samples, serial)
    assert os.getpid() not in repeat(lambda rng: os.getpid(), 4, jobs=2)
    assert repeat(blas_threads(), 2, jobs=2).tolist() == [1, 1]
    buffer = np.empty(200_000)  # large enough for joblib to map it from a file
    assert repeat(lambda rng: rng.random(out=buffer)[0], 2, jobs=2).tolist() == repeat(lambda x: x.random(), 2).tolist()
    rule = dying_once(str(tmp_path / "killed"))
    with pytest.raises(ChildProcessError, match="a worker was killed"):
        simulate(rule, **GRID, jobs=2, resume=tmp_path / "run")
    assert np.array_equal(simulate(rule, **GRID, resume=tmp_path / "run").epsilon.samples, serial)


def test_workers_run_the_callers_version_of_an_imported_rule(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    get_reusable_executor().shutdown()  # earlier workers do not know the new path
    source = tmp_path / "own_rules.py"
    for sign in ("1", "-1"):
        source.write_text(f"SIGN = {sign}\ndef rule(X, y, rng): return SIGN * y @ X")
        own = importlib.reload(importlib.import_module("own_rules"))
        runs = [simulate(own.rule, n=9, alpha=1, samples=4, jobs=jobs).epsilon.samples for jobs in (1, 2)]
        assert np.array_equal(*runs)
    own.SIGN = 1
    with pytest.raises(ValueError, match="own_rules.rule, or something it uses, is not the same on a worker"):
        simulate(own.rule, n=9, alpha=1, samples=4, jobs=2)


@pytest.mark.posix
def test_on_a_dask_cluster(serial, tmp_path, capsys):
    """One test, since starting the workers is most of its cost."""
    distributed = pytest.importorskip("distributed")
    settings = {"host": "127.0.0.1", "processes": True, "dashboard_address": None, "memory_limit": "2GB"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, local_directory=tmp_path, **settings) as local:
        address = local.scheduler_address
        assert np.array_equal(simulate(rules.hebb, **GRID, scheduler=address).epsilon.samples, serial)
        with numerics.cluster(local):
            workers = set(repeat(lambda rng: os.getpid(), 50).astype(int).tolist())
            with pytest.raises(ValueError, match="the rule <lambda> returned only zeros"):
                simulate(lambda X, y, rng: 0 * X[0], **GRID)
            with pytest.raises(ValueError, match="needs about 9.6 GB of memory, but 2 GB is a Dask worker's share"):
                simulate(rules.hebb, n=20000, alpha=1)
            own = np.random.default_rng(0)
            with pytest.raises(ValueError, match="global or captured random generator"):
                simulate(lambda X, y, rng: own.normal(size=X.shape[1]), **GRID)
        assert os.getpid() not in workers
        sockets = [c for pid in (os.getpid(), *workers) for c in psutil.Process(pid).net_connections()]
        assert {c.laddr.ip for c in sockets} == {"127.0.0.1"}

        words = ["simulate", "hebb", "n=10,30", "alpha=1,4", "--samples=40", "--seed=3", f"--resume={tmp_path}/run"]
        assert main([*words, "--scheduler", address]) == 0
        assert np.array_equal(numerics.load(tmp_path / "run").epsilon.samples, serial)
        capsys.readouterr()
        tables = []
        for where in (["--scheduler", address], ["--jobs", "1"]):
            assert main(["check", "hebb.squared_length", "--json", *where]) == 0
            tables.append(json.loads(capsys.readouterr().out))
        assert tables[0] == tables[1]

        run = simulate(dying_once(str(tmp_path / "killed")), **GRID, scheduler=address)
        assert (tmp_path / "killed").exists()
        assert np.array_equal(run.epsilon.samples, serial)


@pytest.mark.parametrize("scheduler", ["", "somewhere", 8786, True])
def test_a_scheduler_must_be_an_address(scheduler):
    pytest.importorskip("distributed")
    with pytest.raises(ValueError, match="must be an address"):
        simulate(rules.hebb, **GRID, scheduler=scheduler)


def test_a_silent_scheduler_is_reported(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        with pytest.raises(ConnectionError, match="no Dask scheduler answers"):
            simulate(rules.hebb, **GRID, scheduler=f"tcp://127.0.0.1:{ours.getsockname()[1]}")


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ValueError, match="cluster extra"):
        simulate(rules.hebb, **GRID, scheduler="anything")
