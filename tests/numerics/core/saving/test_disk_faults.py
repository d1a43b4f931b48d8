"""A locked file, a full disk, a closed pipe or a damaged cache loses no finished work."""

import errno
import importlib.util
import io
import os
import sys

import numpy as np
import pytest

from checks.commands import main
from numerics import load, rules, simulate
from numerics.core import jit
from numerics.core.saving import files

GRID = {"n": 8, "alpha": [1, 2], "seed": 7}
COMMAND = ["simulate", "hebb", "n=8", "alpha=1", "--samples=3"]


@pytest.fixture
def lock(monkeypatch):
    """`lock(suffix, times)` refuses to replace such files, as Windows does while they are open."""
    replace, left = os.replace, {}

    def refusing(source, target):
        if left.get(suffix := os.path.splitext(target)[1], 0) > 0:
            left[suffix] -= 1
            raise PermissionError(errno.EACCES, "Access is denied", str(source), 5, str(target))
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    monkeypatch.setattr(files, "_WAITS", (0, 0, 0))
    return left.__setitem__


def test_a_file_that_is_locked_briefly_is_written(lock, tmp_path):
    for suffix in (".npz", ".json", ".csv"):
        lock(suffix, 2)
    assert main([*COMMAND, f"--resume={tmp_path}/run", "-o", f"{tmp_path}/out.csv"]) == 0
    assert sorted(x.name for x in tmp_path.rglob("*")) == [".lock", "out.csv", "run", "run.json", "trials-8-8.npz"]
    assert load(tmp_path / "run").samples == 3


@pytest.mark.parametrize("suffix", [".csv", ".json"])
def test_a_result_is_kept_beside_a_file_that_stays_locked(lock, tmp_path, capsys, suffix):
    path = tmp_path / f"out{suffix}"
    assert main([*COMMAND, "-o", str(path)]) == 0
    result = path.read_text()
    path.write_text("earlier")
    lock(suffix, np.inf)
    assert main([*COMMAND, "-o", str(path)]) == 2
    (kept,) = set(tmp_path.iterdir()) - {path}
    message = capsys.readouterr().err
    assert str(path) in message and str(kept) in message
    assert (path.read_text(), kept.read_text(), kept.suffix) == ("earlier", result, suffix)


def test_trials_are_kept_and_resumed_while_their_file_is_locked(lock, tmp_path):
    simulate(rules.hebb, **GRID, samples=2, resume=tmp_path)
    lock(".npz", np.inf)
    with pytest.warns(UserWarning, match="cannot replace .*trials-8-8.npz"):
        run = simulate(rules.hebb, **GRID, samples=30, resume=tmp_path)
    assert np.array_equal(load(tmp_path).epsilon.samples, run.epsilon.samples)
    assert len(list(tmp_path.glob("*.npz"))) == 4
    lock(".npz", 0)
    more = simulate(rules.hebb, **GRID, samples=31, resume=tmp_path)
    assert np.array_equal(more.epsilon.samples, simulate(rules.hebb, **GRID, samples=31).epsilon.samples)
    assert sorted(x.name for x in tmp_path.glob("*.npz")) == ["trials-8-16.npz", "trials-8-8.npz"]


def test_a_folder_whose_header_was_refused_can_be_used_later(lock, tmp_path):
    lock(".json", np.inf)
    with pytest.raises(ValueError, match="cannot write .*run.json"):
        simulate(rules.hebb, **GRID, samples=2, resume=tmp_path)
    lock(".json", 0)
    assert simulate(rules.hebb, **GRID, samples=2, resume=tmp_path).samples == 2


def full(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


def test_a_full_disk_is_named_and_the_result_is_returned(tmp_path, monkeypatch):
    monkeypatch.setattr(np, "savez", full)
    with pytest.warns(UserWarning, match="No space left.*trials-8-8.npz"):
        assert simulate(rules.hebb, **GRID, samples=5, resume=tmp_path).samples == 5
    assert not list(tmp_path.glob("*.npz"))


@pytest.mark.parametrize(("code", "status"), [(errno.EPIPE, 0), (errno.EINVAL, 0), (errno.ENOSPC, 2)])
def test_a_closed_pipe_leaves_the_status_alone(monkeypatch, code, status):
    class Closed(io.StringIO):
        def write(self, text):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(sys, "stdout", Closed())
    assert main(COMMAND) == status


def compiled(folder, factor=None):
    """A kernel as a new process would find it, its value at 1, and whether that came from the cache."""
    source = folder / "own_kernel.py"
    if factor:
        source.write_text(f"from numerics.core.jit import kernel\n@kernel\ndef times(x): return {factor} * x\n")
    spec = importlib.util.spec_from_file_location("own_kernel", source)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "own_kernel", module)
        return module.times(1), bool(module.times.stats.cache_hits)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    assert [compiled(tmp_path, 2), compiled(tmp_path)] == [(2, False), (2, True)]
    return tmp_path


@pytest.mark.parametrize("suffix", [".nbi", ".nbc"])
def test_a_damaged_cache_is_compiled_again_and_mended(cache, suffix):
    (file,) = cache.rglob(f"*{suffix}")
    whole = file.read_bytes()
    half = len(whole) // 2
    for damaged in (b"", whole[:half], bytes(len(whole)), whole[:half] + b"\xff" * 64 + whole[half + 64 :]):
        file.write_bytes(damaged)
        assert [compiled(cache), compiled(cache)] == [(2, False), (2, True)]


def test_a_cache_that_cannot_be_written_is_done_without_and_serves_no_older_code(cache, monkeypatch):
    monkeypatch.setattr(jit._CheckedFiles, "_save_data", full)
    assert [compiled(cache, 300), compiled(cache)] == [(300, False), (300, False)]
