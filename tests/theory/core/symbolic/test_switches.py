import pytest
import sympy
from sympy import Max, Piecewise, Rational, sign

from theory import Average, channels, t, z
from theory.core.symbolic.switches import branches, gaps, resolved


def test_a_formula_has_a_branch_for_each_way_that_its_switches_go():
    u = Piecewise((abs(t), z < 0), (Max(t, z), True)) + sign(z)
    assert branches(u) == {way + side for way in (t, -t, z) for side in (1, -1)}


@pytest.mark.parametrize("switch", [abs(t - 1), sign(2 - t), sympy.Heaviside(t), Max(t, 1), sympy.Min(t, 1), t < 1])
@pytest.mark.parametrize("point", [-3, 3])
def test_a_switch_is_what_its_side_resolves_it_to(switch, point):
    side = sign(gaps(switch)[0].subs(t, point))
    assert resolved(switch, side).subs(t, point) == switch.subs(t, point)


@pytest.mark.parametrize("saw", [sympy.frac, lambda x: sympy.Mod(x, 1)])
def test_both_spellings_of_a_remainder_are_averaged_and_refused_alike(saw):
    assert abs(Average(saw(t), t).evalf(15) - Rational(1, 2)) < 1e-14
    with pytest.raises(ValueError, match="finitely many smooth pieces"):
        channels.Likelihood(saw(z))
