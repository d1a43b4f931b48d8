"""Runs that are saved, interrupted, killed and taken up again."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import numerics
from numerics import Teacher, load, rules, simulate
from numerics.core.saving.outcomes import Folder

SAVED = Path(__file__).parent / "saved"
GRID = {"n": [8, 12], "alpha": [1, 2.5], "seed": 7}


def samples_of(run):
    return np.stack([x.samples for x in (run.epsilon, run.nu, run.overlap, run.test_error)])


def counting():
    """The Hebb rule, the list of its calls, and a list of the counts at which it is interrupted."""
    calls, stops = [], []

    def rule(X, y, rng):
        if len(calls) in stops:
            stops.clear()
            raise KeyboardInterrupt
        calls.append(X.shape)
        return rules.hebb(X, y, rng)

    return rule, calls, stops


def test_more_samples_compute_only_the_new_ones(tmp_path):
    rule, calls, _ = counting()
    simulate(rule, **GRID, samples=10, resume=tmp_path)
    more = simulate(rule, **GRID, samples=25, resume=tmp_path)
    fewer = simulate(rule, **GRID, samples=5, resume=tmp_path)
    assert len(calls) == 4 * 25
    assert np.array_equal(samples_of(more), samples_of(simulate(rules.hebb, **GRID, samples=25)))
    assert np.array_equal(samples_of(fewer), samples_of(more)[..., :5])
    assert np.array_equal(samples_of(load(tmp_path)), samples_of(more))


def test_an_interrupted_run_goes_on_to_the_same_result(tmp_path):
    rule, calls, stops = counting()
    stops.append(100)
    with pytest.raises(KeyboardInterrupt):
        simulate(rule, **GRID, samples=40, resume=tmp_path)
    kept = load(tmp_path).samples
    assert 0 < kept < 40
    resumed = simulate(rule, **GRID, samples=40, resume=tmp_path)
    assert len(calls) - 100 <= 4 * (40 - kept)
    assert np.array_equal(samples_of(resumed), samples_of(simulate(rules.hebb, **GRID, samples=40)))


KILLED = """
import os, signal, sys
from numerics import rules, simulate

replace, writes = os.replace, []

def dying(source, target):
    writes.append(target)
    if len(writes) == 6:
        os.truncate(source, 100)
        os.kill(os.getpid(), signal.SIGKILL)
    replace(source, target)

os.replace = dying
simulate(rules.hebb, n=[8, 12], alpha=[1, 2.5], seed=7, samples=60, resume=sys.argv[1])
"""


@pytest.mark.posix
def test_a_run_killed_in_the_middle_of_a_write_goes_on_to_the_same_result(tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED, tmp_path]).returncode == -signal.SIGKILL
    assert 0 < load(tmp_path).samples < 60
    resumed = simulate(rules.hebb, **GRID, samples=60, resume=tmp_path)
    assert np.array_equal(samples_of(resumed), samples_of(simulate(rules.hebb, **GRID, samples=60)))
    assert [file.name for file in tmp_path.glob(".*")] == [".lock"]


def test_gaps_left_by_workers_are_filled(tmp_path):
    whole = simulate(rules.hebb, **GRID, samples=12, resume=tmp_path)
    folder = Folder(tmp_path, json.loads((tmp_path / "run.json").read_text())["id"])
    indices, outcomes = folder.read((8, 8))
    folder.write((8, 8), indices[[0, 1, 5, 11]], outcomes[:, [0, 1, 5, 11]])
    assert load(tmp_path).samples == 2
    assert np.array_equal(samples_of(simulate(rules.hebb, **GRID, samples=12, resume=tmp_path)), samples_of(whole))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"seed": 8}, "seed was 7, and is now 8"),
        ({"n": [8]}, r"n was \[8, 12\], and is now \[8\]"),
        ({"alpha": [1, 3], "patterns": "binary"}, "patterns was gaussian, and is now binary; alpha was"),
        ({"rule": lambda X, y, rng: y @ X}, "rule was hebb, and is now <lambda>"),
        ({"teacher": Teacher(probability=lambda z: 0.1 + 0.8 * (z > 0))}, "teacher.probability was None"),
    ],
)
def test_a_folder_from_other_parameters_is_refused(tmp_path, change, words):
    simulate(rules.hebb, **GRID, samples=2, resume=tmp_path)
    with pytest.raises(ValueError, match=words):
        simulate(**{"rule": rules.hebb, **GRID, **change}, samples=2, resume=tmp_path)


def test_a_setting_changed_in_a_dict_is_refused(tmp_path):
    settings = {"used": 3}

    def rule(X, y, rng):
        return y[: settings["used"]] @ X[: settings["used"]]

    simulate(rule, **GRID, samples=2, resume=tmp_path)
    settings["used"] = 4
    with pytest.raises(ValueError, match="rule was rule#"):
        simulate(rule, **GRID, samples=2, resume=tmp_path)


def test_a_bad_folder_is_refused_before_the_work(tmp_path):
    rule, calls, _ = counting()
    (tmp_path / "thesis.tex").touch()
    for folder, words in [(tmp_path, "other files"), (tmp_path / "thesis.tex", "cannot write"), (True, "path")]:
        with pytest.raises(ValueError, match=words):
            simulate(rule, **GRID, resume=folder)
    assert not calls


@pytest.mark.posix
def test_a_folder_in_use_is_refused_but_can_be_watched(tmp_path):
    def second_run(X, y, rng):
        with pytest.raises(ValueError, match="another run is using the folder"):
            simulate(second_run, n=4, alpha=1, samples=1, resume=tmp_path)
        if (tmp_path / "trials-4-4.npz").exists():
            watched.append(load(tmp_path).samples)
        return y @ X

    watched = []
    simulate(second_run, n=4, alpha=1, samples=2, resume=tmp_path)
    assert watched == [1]


def test_trials_of_another_run_are_refused_and_a_moved_folder_is_not(tmp_path):
    first, _ = (simulate(rules.hebb, n=8, alpha=1, samples=2, seed=k, resume=tmp_path / str(k)) for k in (0, 1))
    moved = (tmp_path / "0").rename(tmp_path / "moved")
    first.save(moved / "run.json")
    assert simulate(rules.hebb, n=8, alpha=1, samples=3, resume=moved).samples == 3
    shutil.copy(tmp_path / "1" / "trials-8-8.npz", moved)
    with pytest.raises(ValueError, match="trials-8-8.npz is from another run"):
        load(moved)


def test_a_rule_may_change_the_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulate(lambda X, y, rng: os.chdir(tmp_path / "run") or y @ X, **GRID, samples=2, resume="run")
    assert load(tmp_path / "run").samples == 2


def test_a_damaged_file_is_named(tmp_path):
    simulate(rules.hebb, **GRID, samples=20, resume=tmp_path)
    file = tmp_path / "trials-8-8.npz"
    whole = file.read_bytes()
    for damaged in (b"", whole[:300], whole[:700] + bytes(8) + whole[708:], whole.replace(b"<f8", b"<f4")):
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match="trials-8-8.npz is damaged"):
            load(tmp_path)


def test_a_file_holds_the_whole_run(tmp_path):
    run = simulate(rules.hebb, **GRID, samples=1)
    run.save(tmp_path / "run.json")
    record = json.loads((tmp_path / "run.json").read_text(), parse_constant=pytest.fail)
    assert (record["format"], record["seed"], record["versions"]["numpy"]) == (1, 7, np.__version__)
    again = load(tmp_path / "run.json")
    assert np.array_equal(samples_of(again), samples_of(run))
    assert (again.parameters, again.versions, repr(again)) == (run.parameters, run.versions, repr(run))


@pytest.mark.parametrize(("text", "words"), [("{", "not a saved"), ('{"format": 2}', "2"), ('{"format": 1}', "whole")])
def test_other_files_are_refused(tmp_path, text, words):
    (tmp_path / "x.json").write_text(text)
    with pytest.raises(ValueError, match=words):
        load(tmp_path / "x.json")


@pytest.mark.parametrize("spoilt", ["null", '"0.1"', "0.1, 0.1"])
def test_a_saved_sample_that_is_not_one_number_is_refused(tmp_path, spoilt):
    (tmp_path / "x.json").write_text((SAVED / "format-1.json").read_text().replace("0.125", spoilt))
    with pytest.raises(ValueError, match="not a whole saved run"):
        load(tmp_path / "x.json")


@pytest.mark.parametrize("name", ["format-1.json", "format-1"])
def test_format_one_still_loads(name):
    run = numerics.load(SAVED / name)
    assert (run.rule, run.seed, run.samples, run.p.tolist()) == ("hebb", 7, 3, [[8, 20]])
    assert samples_of(run) == pytest.approx(samples_of(simulate(rules.hebb, n=8, alpha=[1, 2.5], seed=7, samples=3)))


def test_format_one_still_resumes_and_warns_of_other_versions(tmp_path):
    folder = shutil.copytree(SAVED / "format-1", tmp_path / "run")
    header = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(header | {"versions": header["versions"] | {"numpy": "1.0"}}))
    with pytest.warns(UserWarning, match="numpy was 1.0"):
        run = simulate(rules.hebb, n=8, alpha=[1, 2.5], seed=7, samples=5, resume=folder)
    assert np.array_equal(samples_of(run)[..., :3], samples_of(load(SAVED / "format-1")))


def test_the_patterns_of_finished_trials_are_not_kept(tmp_path):
    simulate(rules.hebb, n=2, alpha=1, samples=1)
    tracemalloc.start()
    simulate(rules.hebb, n=200, alpha=2, samples=40, resume=tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * (400 * 200 * 8)
