"""What was released keeps working: names, signatures, flags, values, random streams and saved runs.

Each folder in `released/` is one release, and is never edited. It holds `interface.json`, and for some rules a saved
run `RULE.json` with its resume folder `RULE/`. `python tests/released/record.py NAME` adds the folder of a new release.
"""

import importlib
import inspect
import json
import operator
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import numerics
from checks.commands import main

RELEASES = sorted(file.parent for file in (Path(__file__).parent / "released").glob("*/interface.json"))
INTERFACES = {folder.name: json.loads((folder / "interface.json").read_text()) for folder in RELEASES}
OBSERVABLES = ("epsilon", "nu", "overlap", "test_error")
ROUNDING = {"gibbs": 1e-4}  # its billiard flies in single precision, which rounds differently on each processor

every_run = pytest.mark.parametrize(
    "folder",
    [pytest.param(x.parent, id=f"{r.name}-{x.parent.name}") for r in RELEASES for x in sorted(r.glob("*/run.json"))],
)


def every(part):
    rows = [(release, *row) for release, interface in INTERFACES.items() for row in interface[part].items()]
    return pytest.mark.parametrize(("name", "promised"), [pytest.param(*x[1:], id=f"{x[0]}-{x[1]}") for x in rows])


def named(path):
    package, _, rest = path.partition(".")
    return operator.attrgetter(rest)(importlib.import_module(package))


def broken_call(promised, function):
    """Why some call that the promised parameters allowed would now fail or mean something else, if one would."""
    now = inspect.signature(function)
    now = now.replace(parameters=[p for p in now.parameters.values() if p.name != "self"])
    by_place = [name for name, kind, _ in promised if kind.startswith("POSITIONAL")]
    by_name = [name for name, kind, _ in promised if kind in ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")]
    needed = [name for name, kind, default in promised if not (default or kind.startswith("VAR"))]
    if lost := {kind for _, kind, _ in promised if kind.startswith("VAR")} - {
        p.kind.name for p in now.parameters.values()
    }:
        return f"it no longer takes {lost}"
    for given in (needed, by_place + by_name):
        for placed in (by_place, [name for name in by_place if name not in by_name]):
            first = [name for name in placed if name in given]
            try:
                bound = now.bind(*first, **{name: name for name in given if name not in first}).arguments
            except TypeError as error:
                return str(error)
            if moved := [name for name in given if bound.get(name) != name]:
                return f"{moved} moved"
    return None


def test_there_is_a_release_with_every_kind_of_promise():
    assert RELEASES
    for folder in RELEASES:
        assert all(INTERFACES[folder.name][part] for part in ("names", "flags", "calls"))
        assert list(folder.glob("*/run.json"))


@pytest.mark.parametrize(
    ("function", "kept"),
    [
        (lambda a, b=1, *, c=2: 0, True),
        (lambda a, b=1, c=2, d=3: 0, True),
        (lambda b, a=1, *, c=2: 0, False),
        (lambda a, b, *, c=2: 0, False),
        (lambda a, /, b=1, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda a, b=1: 0, False),
        (lambda a, b=1, *, c=2, d: 0, False),
    ],
)
def test_a_changed_signature_is_noticed(function, kept):
    promised = [
        ["a", "POSITIONAL_OR_KEYWORD", False],
        ["b", "POSITIONAL_OR_KEYWORD", True],
        ["c", "KEYWORD_ONLY", True],
    ]
    assert (broken_call(promised, function) is None) == kept


@pytest.mark.parametrize("release", INTERFACES)
def test_names_exist_and_accept_their_calls(release):
    found = {path: (promised, named(path)) for path, promised in INTERFACES[release]["names"].items()}
    faults = {path: broken_call(*pair) for path, pair in found.items() if pair[0] is not None}
    assert {path: fault for path, fault in faults.items() if fault} == {}


@every("flags")
def test_flags(name, promised, capsys):
    with pytest.raises(SystemExit):
        main([name, "--help"])
    assert set(promised) <= set(re.findall(r"(?<![\w-])-[\w-]+", capsys.readouterr().out))


@every("calls")
@pytest.mark.filterwarnings("ignore::theory.ValidityWarning")
def test_values(name, promised):
    value = float(named(f"theory.{name}")(**promised["arguments"]))
    assert value == pytest.approx(promised["value"], rel=1e-11, abs=0)


def stored(folder):
    return json.loads(folder.with_suffix(".json").read_text())


def outcomes(run, samples=None):
    return {name: getattr(run, name).samples[..., :samples].tolist() for name in OBSERVABLES}


def again(record, more=0, **options):
    grid = {name: record["parameters"][name] for name in ("n", "alpha")}
    samples = record["points"][0]["samples"] + more
    return numerics.simulate(
        named(f"numerics.rules.{record['rule']}"), **grid, samples=samples, seed=record["seed"], **options
    )


@every_run
def test_saved_runs_load(folder):
    record = stored(folder)
    for path in (folder, folder.with_suffix(".json")):
        run = numerics.load(path)
        assert (run.rule, run.seed, run.parameters) == (record["rule"], record["seed"], record["parameters"])
        assert outcomes(run) == record["outcomes"]


@every_run
@pytest.mark.filterwarnings("ignore:.*new trials may differ")
def test_saved_runs_resume_and_their_seed_gives_the_same_samples(folder, tmp_path):
    record = stored(folder)
    resumed, fresh = again(record, 2, resume=shutil.copytree(folder, tmp_path / "run")), again(record, 2)
    assert outcomes(resumed, -2) == record["outcomes"]
    assert np.array_equal(resumed.epsilon.samples[..., -2:], fresh.epsilon.samples[..., -2:])
    for name, samples in outcomes(fresh, -2).items():
        np.testing.assert_allclose(samples, record["outcomes"][name], rtol=0, atol=ROUNDING.get(record["rule"], 1e-11))
