import math

import numpy as np
import pytest
import sympy
from sympy import Rational, oo

from theory import (
    ValidityWarning,
    alpha,
    clipped_hebb,
    max_stability,
    nearest_neighbour,
    pseudo_inverse,
    storage,
    worst_student,
)


def test_reference_constants(matches_constant):
    matches_constant("max_stability.large_alpha.c1", max_stability.epsilon.series(oo, 1) * alpha)
    matches_constant("max_stability.large_alpha.kappa_times_alpha", max_stability.kappa.series(oo, 1) * alpha)
    matches_constant("knn.best_fraction", nearest_neighbour.best_vote.fraction)
    matches_constant("knn.best_alpha_factor", nearest_neighbour.best_vote.factor)


def test_ends_of_the_ranges():
    ends = [0, np.inf]
    for result in (max_stability.epsilon, pseudo_inverse.epsilon, clipped_hebb.epsilon):
        assert result(ends).tolist() == [0.5, 0]
    assert max_stability.kappa(ends).tolist() == [np.inf, 0]
    assert storage.spherical(ends).tolist() == [2, 0]
    assert nearest_neighbour.exponential_epsilon(ends).tolist() == [0.5, 0]
    assert nearest_neighbour.vote_epsilon([0, 3, 3, np.inf], [0.5, 0, 1, 0.5]).tolist() == [0.5, 0.5, 0.5, 0]
    assert (worst_student.epsilon(0), pseudo_inverse.epsilon(1)) == (1, 0.5)
    assert nearest_neighbour.epsilon(50, 1) == pytest.approx(0.5, rel=1e-12)
    assert clipped_hebb.gaussian_epsilon(np.inf) == pytest.approx(math.acos(math.sqrt(2 / math.pi)) / math.pi)


def test_the_worst_student_warns_only_beyond_two():
    assert worst_student.epsilon.status == "estimate"
    assert worst_student.epsilon(2) == pytest.approx(0.5, rel=1e-12)
    with pytest.warns(ValidityWarning, match="upper estimate"):
        assert worst_student.epsilon([1, 1e9])[1] == pytest.approx(1.5e-9, rel=1e-12, abs=0)


@pytest.mark.filterwarnings("ignore::theory.ValidityWarning")
@pytest.mark.parametrize(("at", "near"), [(0, Rational(1, 10**8)), (oo, 10**8)])
@pytest.mark.parametrize(
    "result", [worst_student.epsilon, pseudo_inverse.epsilon, clipped_hebb.gaussian_epsilon, storage.spherical]
)
def test_series_meet_the_values(result, at, near):
    series = result.series(at, 3)
    (variable,) = series.free_symbols
    assert abs(series.subs(variable, near).evalf(25) / result(near, digits=25) - 1) < 1e-15


def test_the_peak_of_the_projection_rule_is_resolved():
    gap = Rational(1, 10**30)
    for side in (1, -1):
        drop = Rational(1, 2) - pseudo_inverse.epsilon(1 + side * gap, digits=40)
        assert float(drop) == pytest.approx(math.sqrt(2e-30 / (math.pi - 2)) / math.pi, rel=1e-12, abs=0)


def test_maximal_stability_at_extreme_loads():
    assert max_stability.epsilon(1e12) == pytest.approx(0.50048893177741853e-12, rel=1e-12, abs=0)
    assert max_stability.kappa(1e-100) == pytest.approx(1e50, rel=1e-12)


def test_covers_count_is_exact_at_any_size():
    assert storage.cover([1, 3, 7], [1, 5, 1]).tolist() == [2, 8, 2]
    expected = 2 * sum(math.comb(199, j) for j in range(150))
    assert Rational(str(storage.cover(200, 150, digits=70))) == expected
    assert storage.separable(20000, 10000) == 0.5


@pytest.mark.parametrize(("n", "p"), [(2, 10**15), (300, 5000)])
def test_nearest_neighbour_floats_agree_with_digits(n, p):
    assert nearest_neighbour.epsilon(n, p) == pytest.approx(
        float(nearest_neighbour.epsilon(n, p, digits=15)), rel=1e-12, abs=0
    )


def test_the_vote_falls_as_a_square_root():
    assert nearest_neighbour.vote_epsilon.series(oo, 1, fraction="1/2") == 1 / sympy.sqrt(2 * alpha)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: storage.spherical(-1), "kappa=-1"),
        (lambda: storage.ising(6), "kappa=6"),
        (lambda: storage.cover(2.5, 3), "p=2.5"),
        (lambda: storage.cover(4, 0), "d=0"),
        (lambda: nearest_neighbour.epsilon(1, 5), "n=1"),
        (lambda: nearest_neighbour.vote_epsilon(2, 1.5), "fraction=1.5"),
        (lambda: max_stability.epsilon(1e200), "alpha="),
        (lambda: max_stability.epsilon.series(oo, 9), "at most 4 terms"),
        (lambda: max_stability.epsilon.series(1), "no expansion"),
    ],
)
def test_refusals(call, named):
    with pytest.raises(ValueError, match=named):
        call()
