import functools

import numpy as np
import pytest

from numerics import online

SMALL = {"n": 20, "alpha": 1, "samples": 3}


def test_a_student_starts_where_it_is_told():
    run = online.simulate(online.hebb, n=[5, 9], alpha=[2, 0], start_overlap=-0.3, start_length=4, samples=70)
    assert run.overlap.samples.shape == (2, 2, 70)
    assert run.overlap.samples[:, 1] == pytest.approx(-0.3) and run.length.samples[:, 1] == pytest.approx(4)
    assert len(np.unique(run.epsilon.samples[0, 0])) == 70


def test_a_point_does_not_depend_on_the_grid():
    alone = online.simulate(online.perceptron, **SMALL, drift=0.2)
    among = online.simulate(online.perceptron, n=[10, 20], alpha=[3, 1], samples=3, drift=0.2)
    assert alone.epsilon.mean[0, 0] == among.epsilon.mean[1, 1]


def test_a_modulation_gets_what_it_names():
    seen = []
    online.simulate(
        lambda alpha, margin: seen.append((alpha[0], abs(margin).max())) or 1, n=4, alpha=1, queries=True, samples=2
    )
    assert seen == [(0, 0), (0.25, 0), (0.5, 0), (0.75, 0)]


@pytest.mark.parametrize(
    ("modulation", "options", "message"),
    [
        ("hebb", {}, "must be a function"),
        (lambda u: u, {}, "<lambda> needs u"),
        (lambda margin: margin[:2], {}, r"<lambda> returned shape \(2,\)"),
        (lambda margin: margin * np.nan, {}, "<lambda> returned NaN"),
        (lambda margin: 1 if margin < 0 else 0, {}, "<lambda> is given NumPy arrays"),
        (online.optimal, {"queries": True, "start_overlap": 0.5, "alpha": 120}, "within rounding"),
        (lambda: None, {}, "not a real number"),
        (lambda length: 1e20 * length, {}, "overflow"),
        (functools.partial(online.adatron, eta=-1), {}, "eta=-1"),
        (online.optimal, {}, "start_overlap=0"),
        (online.hebb, {"start_overlap": 1}, "start_overlap=1"),
        (online.hebb, {"drift": -1}, "drift=-1"),
        (online.hebb, {"decay": 20}, "decay=20"),
        (online.hebb, {"alpha": 1e9}, "alpha=1000000000"),
    ],
)
def test_a_bad_on_line_run_is_refused(modulation, options, message):
    with pytest.raises(ValueError, match=message):
        online.simulate(modulation, **SMALL | options)


def test_a_keyword_that_is_fixed_stays_fixed():
    run = online.simulate(functools.partial(lambda alpha: alpha, alpha=0), **SMALL)
    assert run.length.samples == pytest.approx(1)


def test_optimal_queries_are_followed_past_the_digits_of_the_overlap():
    run = online.simulate(online.optimal, queries=True, start_overlap=0.5, n=40, alpha=70, samples=8)
    assert -np.log(np.pi * run.epsilon.samples).mean() == pytest.approx(70 / np.pi, rel=0.1)
