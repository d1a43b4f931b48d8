"""`verify` on patterns with no labels."""

import pytest
from sympy import exp

from checks import verify
from theory import Unsupervised, priors, unsupervised, z
from theory.core.results.spoiling import Part, watching

SPIKE = Unsupervised(priors.Spherical(), exp(-(z**2)))


def test_a_squeezed_direction_is_the_last_principal_component():
    found = verify(SPIKE.bayes.mse, 10, n=[24, 36, 64], samples=60)
    assert (found.verdict, found.method) == ("pass", "the principal component")


def test_a_wrong_entropy_fails():
    entropy = Unsupervised(priors.Ising(), exp(-((z - 1) ** 2))).quenched.entropy
    options = {"n": [48, 72, 120], "samples": 30}
    assert verify(entropy, 0.5, **options).verdict == "pass"
    with watching(Part(entropy.name, "value"), 2):
        assert verify(entropy, 0.5, **options).verdict == "fail"


def test_an_onset_is_measured_at_the_parameters_given():
    found = verify(unsupervised.clusters.onset.alpha, offset=2, width=1)
    assert found.verdict == "pass"
    assert found.measured.mean == pytest.approx(1 / 16, rel=0.1)


def test_a_heavy_tail_has_no_experiment():
    found = verify(Unsupervised(priors.Spherical(), (1 + (z - 1) ** 2) ** -2).bayes.overlap, 0)
    assert found.verdict == "inconclusive"
    assert "tails" in found.reason
