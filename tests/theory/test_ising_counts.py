import math

import pytest
import sympy

from theory import ising


def test_a_large_shell_is_counted_to_the_last_digits_of_a_float():
    assert ising.annealed.mean_count(657616, 0, 34) == pytest.approx(math.comb(657616, 34), rel=1e-13)


def test_the_teachers_opposite_survives_no_example():
    assert ising.annealed.mean_count(5000, [0, 3, 10**9], 5000).tolist() == [1, 0, 0]


@pytest.mark.parametrize("ensemble, load", [(ising.annealed, "alpha"), (ising.high_temperature, "alpha_beta")])
def test_the_equations_shown_for_the_spinodal_hold_there(ensemble, load):
    at = getattr(ensemble.spinodal, load)
    x = sympy.sin(sympy.pi * ensemble.spinodal.epsilon(digits=30) / 2) ** 2
    values = {load: at(digits=30), "x": x, "h": sympy.log(1 / x - 1)}
    assert len(at.equations) == 3
    for left, right in at.equations.items():
        gap = left - right
        assert abs(sympy.N(gap.subs({symbol: values[symbol.name] for symbol in gap.free_symbols}), 30)) < 1e-25
