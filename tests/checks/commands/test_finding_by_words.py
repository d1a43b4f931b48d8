"""Words and aliases on the command line."""

import json
import shlex

import pytest

from checks.commands import main
from theory.core import catalogue


@pytest.fixture
def run(capsys):
    def outputs(line, status=0):
        assert main(shlex.split(line)) == status
        return capsys.readouterr()

    return outputs


def test_an_alias_leaves_standard_output_as_the_name_would(run):
    for command in ("value {} kappa=0", "curve {} kappa=0,1", "latex {}", "show {}"):
        by_name, by_alias = run(command.format("storage.spherical")), run(command.format("Gardner"))
        assert by_alias.out == by_name.out and not by_name.err
        assert by_alias.err.startswith("quenched: Gardner stands for storage.spherical: Gardner's capacity")


def test_an_ambiguous_word_gives_no_number(run):
    for command in ("value capacity", "show capacity", "curve capacity kappa=0,1", "latex capacity"):
        out, err = run(command, 2)
        assert not out and "storage.spherical" in err and "hopfield.capacity" in err


def test_show_takes_the_only_result_that_a_word_describes(run):
    out, err = run("show union bound")
    assert out.startswith("bounds.finite_class(") and "union bound stands for bounds.finite_class" in err


def test_a_prefix_in_json_selects_those_names_alone(run):
    out, err = run("list committee --json")
    assert [x["name"] for x in json.loads(out)] == list(catalogue("committee")) and "--all adds" in err
    records = json.loads(run("list committee --json --all").out)
    assert {x["name"].partition(".")[0] for x in records} == {"committee", "specialisation", "trees", "soft_committee"}
    assert list(records[0]) == ["name", "arguments", "status", "source", "description"]
    assert json.loads(run("list double descent --json").out)[0]["name"] == "regression.ridgeless_test_error"


@pytest.mark.parametrize("prefix", ["ising", "s", "hop"])
def test_a_prefix_lists_all_its_names_before_any_other(run, prefix):
    listed = [line.split("(")[0].strip() for line in run(f"list {prefix}").out.splitlines()]
    expected = [name for name in catalogue() if name.startswith(prefix)]
    assert [name for name in listed if name in catalogue()][: len(expected)] == expected
