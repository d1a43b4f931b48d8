"""The claims as a whole: they pass, and they can fail."""

import pytest

from checks.judging.claim import Lab, all_claims
from checks.judging.evidence import MAX_SIMULATION_CLAIMS, Agreement, Equality, Identity, Misprint, Published
from theory.core.results.catalogue import catalogue

CLAIMS, RESULTS = all_claims(), catalogue()


@pytest.mark.parametrize("name", [name for name, claim in CLAIMS.items() if claim.kind != "simulation"])
def test_a_claim_passes_and_fails_when_perturbed(name):
    """Simulation claims take minutes, so CI runs them through `quenched check` instead."""
    evidence = CLAIMS[name].evidence(Lab(digits=15))
    assert evidence.judge(1).passed
    if isinstance(evidence, Agreement | Equality | Identity | Misprint | Published):
        assert not evidence.judge(2).passed


@pytest.mark.parametrize("name", RESULTS)
def test_every_lemma_and_erratum_names_a_claim(name):
    named = {step.lemma for step in RESULTS[name].derivation if step.lemma}
    assert (named | {erratum.claim for erratum in RESULTS[name].errata}) - set(CLAIMS) == set()


def test_a_whole_run_keeps_false_alarms_below_one_percent():
    assert sum(claim.kind == "simulation" for claim in CLAIMS.values()) <= MAX_SIMULATION_CLAIMS
