"""Aliases, keywords and the search."""

import re
from pathlib import Path

import pytest

import theory
from theory.core import Result, catalogue, find, matches, select
from theory.core.results.catalogue import at_path, subjects, vocabulary
from theory.core.results.finding.names import aliases
from theory.core.results.finding.words import words


def test_aliases_are_unique_and_hide_no_name():
    declared = [alias for subject in subjects() for alias in vocabulary(subject).aliases]
    assert len({words(alias) for alias in declared}) == len(declared) > 0
    spellings = {words(".".join(name.split(".")[:end])) for name in catalogue() for end in range(1, 6)}
    for alias in declared:
        assert re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", alias)
        assert words(alias) not in spellings and not any(matches(name, alias) for name in catalogue())


def test_every_alias_resolves_says_so_and_heads_its_search(capsys):
    for alias, name in aliases().items():
        found = find(alias)
        assert found.name in (name, f"{name}.epsilon") and found.name in catalogue()
        out, err = capsys.readouterr()
        assert not out and err.startswith(f"quenched: {alias} stands for {found.name}: ")
        assert theory.search(alias)[0] is found


def test_the_manual_lists_every_alias_beside_its_result():
    page = (Path(__file__).parents[4] / "docs/how-to/find.md").read_text(encoding="utf-8")
    rows = [line for line in page.splitlines() if line.startswith("| `")]
    assert [x for x in aliases() if not any(f"`{x}`" in row and f"`{find(x).name}`" in row for row in rows)] == []


def test_every_keyword_describes_a_result():
    for subject in subjects():
        for pattern in vocabulary(subject).keywords:
            assert any(matches(name, pattern) for name in catalogue(subject)), pattern


def test_names_stay_distinct_without_their_case_and_punctuation():
    assert len({words(name) for name in catalogue()}) == len(catalogue())


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Gibbs", "spherical.quenched.epsilon"),
        ("gibbs.overlap", "spherical.quenched.overlap"),
        ("bayes", "spherical.bayes.epsilon"),
        ("ising-gibbs.transition.alpha", "ising.quenched.transition.alpha"),
        ("Gardner's capacity", "storage.spherical"),
        ("Krauth–Mézard", "storage.ising"),
        ("double descent", "regression.ridgeless_test_error"),
        ("Hopfield capacity", "hopfield.capacity"),
    ],
)
def test_an_alias_may_be_spelt_as_in_a_paper(typed, name):
    assert find(typed) is at_path(name) and select(typed) == [at_path(name)]


@pytest.mark.parametrize(
    ("word", "candidates"),
    [
        ("capacity", ["storage.spherical", "storage.ising", "hopfield.capacity"]),
        ("adatron", ["max_stability.epsilon", "online.adatron.epsilon"]),
        ("lasso", ["regression.donoho_tanner", "lasso=..."]),
        ("hebb", ["hebb.epsilon", "hebb.nu"]),
        ("gardener", ["gardner"]),
        ("gardner.ising", []),
        ("gibbs.derivation", []),
        ("gibbs*", []),
        ("", []),
    ],
)
def test_a_word_that_names_no_one_result_is_refused(word, candidates, capsys):
    with pytest.raises(ValueError, match="no result is named") as refusal:
        find(word)
    assert all(name in str(refusal.value) for name in candidates) and not capsys.readouterr().err


@pytest.mark.parametrize(
    ("query", "best", "also"),
    [
        ("Gibbs learning", "spherical.quenched.epsilon", "ising.quenched.epsilon"),
        ("Bayesian", "spherical.bayes.epsilon", "trees.majority_bayes.epsilon"),
        ("capacity", "storage.spherical", "hopfield.capacity"),
        ("lasso", "regression.donoho_tanner", "regression.donoho_tanner"),
        ("committee", "committee.", "trees.majority.epsilon"),
        ("SHERRINGTON", "sk.", "sk.one_step.energy"),
        ("AT line", "sk.", "sk.instability.beta"),
        ("adatron online", "online.adatron.epsilon", "online.adatron.constant"),
        ("support vector machines", "max_stability.epsilon", "max_stability.kappa"),
        ("vc", "bounds.vc", "bounds.sauer"),
        ("ridge", "regression.best_", "regression.ridgeless_mse"),
        ("rsb capacity", "", "storage.sphere.one_step.capacity"),
        ("phase retrieval", "phase_retrieval.", "phase_retrieval.bayes.mse"),
        ("Hebb generalisation error", "hebb.epsilon", "online.hebb.epsilon"),
        ("ising transition α", "ising.", "ising.quenched.transition.alpha"),
    ],
)
def test_a_search_puts_the_best_first(query, best, also):
    found = theory.search(query)
    assert found[0].name.startswith(best) and found[also] is at_path(also)


def test_a_search_needs_every_word_and_a_short_word_whole():
    assert {name.partition(".")[0] for name in theory.search("sk").names} == {"sk"}
    assert "trees.parity.epsilon" not in theory.search("committee").names
    assert not theory.search("hopfield lasso")


def test_what_is_found_is_a_sequence_that_prints_as_a_table():
    found = theory.search("committee")
    assert all(isinstance(x, Result) for x in found) and [x.name for x in found[:3]] == found.names[:3]
    for table in (repr(found), found._repr_html_()):
        assert all(f"more in {subject}" in table for subject in ("specialisation", "trees", "soft_committee"))
        assert all(f"{name}(" in table for name in catalogue("committee"))
    whole = repr(theory.search("committee", all=True))
    assert all(f"{name}(" in whole for name in found.names) and max(map(len, whole.splitlines())) <= 79
    with pytest.raises(KeyError, match="did you mean committee.vote"):
        found["committee.vot"]


def test_a_search_that_finds_nothing_says_so():
    assert repr(theory.search("hopfeld")).startswith("no result matches hopfeld; did you mean hopfield")
    assert "losses.Hinge()" in repr(theory.search("soft margin"))
    assert "&lt;b&gt;" in theory.search("<b>nothing")._repr_html_()
    with pytest.raises(ValueError, match="search takes text"):
        theory.search(2)
