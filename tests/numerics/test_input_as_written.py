"""Truth tables, saved runs and numbers, as people, editors and systems write them."""

import functools
import io
import json
import math

import numpy as np
import pandas as pd
import pytest

from numerics import boolean, bounds, load, rules, simulate
from numerics.boolean._targets import read_table
from numerics.core.saving.fingerprint import described

RUN = {"n": 8, "alpha": [1, 2], "samples": 3}
TEXTS = ["0111\n", " 0111\r\n", "0 1 1 1", "0,1,1,1", "0, 1, 1, 1,", "0;1;1;1", "0\t1\t1\t1", "0\n1\n1\n1\n", "01 11"]
TEXTS += ["01_11", "[0, 1, 1, 1]", "[0. 1. 1. 1.]", "\ufeff0111", b"0111\n", "FTTT", "False True True True", "'0111'"]
COLUMNS = [["0\n", "1\n", "1\n", "1\n"], ["0.0", "1.0", "1.0", "1.0"], ["0111\n"], [[0], [1], [1], [1]]]
FRAMES = [
    pd.read_csv(io.StringIO("y\n0\n1\n1\n1\n")),
    pd.DataFrame([0, 1, 1, 1]),
    pd.Series([0, 1, 1, 1], list("abcd")),
]


@pytest.mark.parametrize("table", TEXTS + COLUMNS + FRAMES + [FRAMES[0] > 0, FRAMES[0].astype(str)])
def test_a_truth_table_is_read(table):
    assert read_table(table).tolist() == [[0, 1, 1, 1]]
    assert boolean.Network(2, [("OR", 0, 1)]).error(table) == 0


def test_each_text_of_a_list_is_an_output():
    assert read_table(["0 1 1 0\n", "0,0,0,1"]).tolist() == [[0, 1, 1, 0], [0, 0, 0, 1]]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("0110\n0001", "one row or one column"),
        ("0110,0001", "one row or one column"),
        ("0 0\n1 1", "one row or one column"),
        ("[[0, 1], [1, 1]]", "one row or one column"),
        (pd.DataFrame({"x": [0, 1], "y": [1, 0]}), "one column"),
        (pd.DataFrame({"y": [0, 1, None, 1]}), "only 0 and 1"),
        ("0b0110", "not '0b0110'"),
        ("0 1 x 0", "not 'x'"),
        ("0120", "only 0 and 1"),
        ("", "0 rows"),
    ],
)
def test_a_table_that_could_mean_something_else_is_refused(table, words):
    with pytest.raises(ValueError, match=words):
        read_table(table)


@pytest.fixture
def saved(tmp_path):
    simulate(rules.hebb, **RUN, resume=tmp_path / "run").save(tmp_path / "saved.json")
    return tmp_path / "saved.json", tmp_path / "run" / "run.json"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_run_saved_again_by_an_editor_loads_and_resumes(saved, encoding):
    for file in saved:
        file.write_text(file.read_text().replace('"format": 1', '"format": "1"'), encoding=encoding, newline="\r\n")
    runs = load(saved[0]), load(saved[1].parent), simulate(rules.hebb, **RUN, resume=saved[1].parent)
    assert all(np.array_equal(run.epsilon.samples, simulate(rules.hebb, **RUN).epsilon.samples) for run in runs)


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"alpha": [1, math.inf]}, "alpha=inf"),
        ({"alpha": [1, math.nan]}, "alpha=nan"),
        ({"alpha": [1, 1e300]}, "alpha=1e\\+300"),
        ({"alpha": [1, -2]}, "alpha=-2"),
        ({"n": [8.5]}, "n=8.5"),
        ({"n": None}, "n=None"),
    ],
)
def test_an_impossible_point_is_named(saved, changed, words):
    for file, path in zip(saved, (saved[0], saved[1].parent), strict=True):
        record = json.loads(file.read_text())
        file.write_text(json.dumps(record | {"parameters": record["parameters"] | changed}))
        with pytest.raises(ValueError, match=words):
            load(path)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("]]]}}", "]]],}}", "line 1, column .*a trailing comma"),
        ("]]]}}", "", "not valid JSON at line"),
        ('"format": 1', '"format": "2"', 'has format "2"'),
        ('"seed": 0', '"seed": null', '"seed" is missing'),
        ('"nu": [[[', '"nu": [[[0, ', "nu must list equally many"),
    ],
)
def test_a_fault_in_a_saved_run_is_named(saved, old, new, words):
    saved[0].write_text(saved[0].read_text().replace(old, new))
    with pytest.raises(ValueError, match=words):
        load(saved[0])


@pytest.mark.parametrize("sample", [math.inf, math.nan, True, 10**400])
def test_a_saved_sample_must_be_a_finite_number(saved, sample):
    record = json.loads(saved[0].read_text())
    record["outcomes"]["nu"][0][0][0] = sample
    saved[0].write_text(json.dumps(record))
    with pytest.raises(ValueError, match="the outcomes of nu must be"):
        load(saved[0])


def test_files_of_the_system_do_not_make_a_folder_anothers(tmp_path):
    for name in ("desktop.ini", "Thumbs.db", ".DS_Store"):
        (tmp_path / name).write_text("")
    assert simulate(rules.hebb, **RUN, resume=tmp_path).samples == load(tmp_path).samples == 3


@pytest.mark.parametrize("legacy", ["1.13", "1.25"])
def test_print_options_change_no_number_and_no_fingerprint(legacy, tmp_path):
    x = np.float64(1.2345678901234567)
    options = [x, np.float32(x), np.complex128(x), np.True_, np.str_("a"), np.array([x])]

    def read():
        run = simulate(functools.partial(rules.nearest_neighbour, fraction=x / 2), n=4, alpha=x, samples=2)
        run.save(tmp_path / "run.json")
        labellings = bounds.dichotomies([[np.float64(1), x], [np.float64(1), x + 1e-14]])
        return [*map(described, options), (tmp_path / "run.json").read_text(), len(labellings)]

    usual = read()
    with np.printoptions(legacy=legacy, precision=3):
        assert read() == usual
    assert (usual[0], usual[-1]) == ("1.2345678901234567", 4)
