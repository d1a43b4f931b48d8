"""A step that is no lemma is part of the computation: spoil it, and the formula that is solved changes."""

import dataclasses
import functools

import pytest
import sympy

from checks.judging.coverage.lemmas import _imported_anew
from theory.core import find
from theory.core.results import catalogue
from theory.core.results.derivation import Derivation
from theory.core.results.record import Role
from theory.core.symbolic.symbols import margin

REPLICA = ("compressed_sensing", "ising", "phase_retrieval", "regression", "spherical", "temperature", "unsupervised")
# Deriving the soft committees anew for each of their steps would take minutes.
SUBJECTS = [name for name in catalogue.subjects() if name not in REPLICA and name != "soft_committee"]
SLOW = ("hopfield", "sk", "specialisation", "storage", "trees", "worst_student")
# So simple that no later solve hangs on it. It is the margin because some on-line errors ignore a constant step size.
WRONG = margin


def solved(result):
    d = result.derivation
    # To order its terms, str would evaluate them.
    sides = (side for equation in d.equations.items() for side in equation)
    return sympy.sstr([*map(d.solved, (d.conclusion, *sides))], order="none")


def place(step):
    return step.text, str(step.lhs)


def unchanged_by(target, before, names, monkeypatch):
    """The results whose solved formula stays the same when one step is wrong. An error shows that it was used."""
    record = Derivation._record

    def spoiling(self, step):
        return record(self, dataclasses.replace(step, rhs=WRONG) if place(step) == target else step)

    with monkeypatch.context() as patch, _imported_anew():
        patch.setattr(Derivation, "_record", spoiling)
        for name in names:
            try:
                after = solved(find(name))
            except Exception:
                continue
            if after == before[name]:
                yield name


@pytest.mark.parametrize("subject", [pytest.param(x, marks=[pytest.mark.slow] * (x in SLOW)) for x in SUBJECTS])
def test_every_step_that_is_no_lemma_feeds_the_result(subject, monkeypatch):
    monkeypatch.setattr(sympy.Integral, "doit", functools.cache(sympy.Integral.doit))  # most of the time goes there
    with _imported_anew():
        results = catalogue.catalogue(subject)
        before = {name: solved(result) for name, result in results.items()}
    holders = {}
    for name, result in results.items():
        for step in result.derivation:
            if step.lhs is not None and not step.lemma and step.role is not Role.STATED:
                holders.setdefault(place(step), {})[name] = None
    assert list(unchanged_by(("no such step", ""), before, results, monkeypatch)) == list(results)
    idle = [
        (name, target) for target, names in holders.items() for name in unchanged_by(target, before, names, monkeypatch)
    ]
    assert idle == []
