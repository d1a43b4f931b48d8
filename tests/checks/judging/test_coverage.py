"""The coverage experiment: its record leaves no gap, a seeded sample of it repeats, and it can find a gap."""

import dataclasses
import random
import sys
import threading
from fractions import Fraction

import pytest

from checks.claims import hebb as hebb_claims
from checks.judging.caught import Caught, recorded
from checks.judging.claim import Lab, all_claims
from checks.judging.coverage import gaps, lemmas, results
from checks.judging.evidence import Agreement, Bound
from numerics.core.running.replay import replaying
from theory import committee, hebb
from theory.core.results.catalogue import catalogue
from theory.core.results.spoiling import Part, watching

CLAIMS, LAB = all_claims(), Lab(digits=15)


def sample(items, count):
    return random.Random(0).sample(sorted(items), count)


def test_every_claim_has_been_through_the_experiment():
    assert set(recorded()) == set(CLAIMS), "run: quenched coverage NAME --record"


def test_no_result_can_be_wrong_unnoticed_and_no_label_is_empty():
    assert gaps.of_results(catalogue(), recorded()) + gaps.of_labels(CLAIMS.values(), recorded()) == []


@pytest.mark.parametrize(
    "name",
    [
        *sample((name for name, claim in CLAIMS.items() if claim.kind != "simulation"), 12),
        *sample((name for name, claim in CLAIMS.items() if claim.kind == "simulation"), 5),
    ],
)
@pytest.mark.slow
def test_a_sample_of_the_claims_catches_what_is_recorded(name):
    assert results.trial(name, LAB) == results.Trial(True, recorded()[name].results)


@pytest.mark.slow
def test_every_lemma_is_recorded_as_caught_and_a_sample_is_caught_again():
    found = lemmas.inside(lemmas.owners())
    assert [x for x in found if lemmas.label(x) not in recorded()[x.claim].lemmas] == []
    for lemma in sample(found, 5):
        assert lemmas.trial([lemma], LAB) == {lemma: True}
    assert sys.modules["theory.hebb"] is hebb


def test_a_lemma_that_names_the_wrong_claim_is_a_gap():
    lemma = next(x for x in lemmas.inside(["hebb.epsilon"]) if x.claim == "hebb.angle_law")
    recording = {}
    assert lemmas._stops("hebb.printed_error", LAB, recording, lemma)
    assert not lemmas._stops("hebb.printed_training_error", LAB, recording, lemma)
    assert "hebb.angle_law does not notice" in gaps.of_lemmas({lemma: False})[0]


@pytest.mark.parametrize(
    ("evidence", "noticed"),
    [
        (lambda lab: Agreement(hebb.epsilon(0), 0.5, 9), ["value * 3", "value / 3"]),
        (lambda lab: Agreement(hebb.epsilon(1), hebb.epsilon(1), 9), None),
        (lambda lab: Bound(hebb.epsilon(1), 0.2, wrong=0), ["value / 3"]),
    ],
)
def test_a_label_counts_for_nothing(monkeypatch, evidence, noticed):
    claim = dataclasses.replace(CLAIMS["hebb.printed_error"], about=("hebb.nu", "hebb.epsilon"), evidence=evidence)
    monkeypatch.setattr(hebb_claims, "printed_error", claim)
    found = results.trial(claim.name, LAB).noticed
    assert found == ({"hebb.epsilon": noticed} if noticed else {})
    record = {claim.name: Caught(found)}
    assert bool(gaps.of_labels([claim], record)) == (noticed is None)
    assert len(gaps.of_results(["hebb.epsilon"], record)) == 2 - len(noticed or ())


def test_spoiling_reaches_no_other_thread_no_other_result_and_no_cache():
    true, seen = (hebb.nu(1), hebb.nu_max.nu()), []
    with watching(Part("hebb.nu", "value"), Fraction(3)):
        thread = threading.Thread(target=lambda: seen.append(hebb.nu(1)))
        thread.start()
        thread.join()
        assert (hebb.nu(1), hebb.nu_max.nu()) == (3 * true[0], true[1])
        assert committee.iterate(hebb.nu, N=1)(3) == pytest.approx(committee.vote(true[0], 1))
    assert seen == [hebb.nu(1)] == [true[0]]


def test_trials_are_replayed_only_while_they_are_the_same():
    recording = {}

    def means(scale):
        with replaying(recording):
            return [LAB.measure(trial, 9).mean for trial in (lambda rng: scale * rng.random(), lambda rng: 5 * scale)]

    first = means(1)
    assert (means(1), len(recording)) == (first, 2)
    assert (means(2), len(recording)) == (pytest.approx([2 * first[0], 10]), 4)
