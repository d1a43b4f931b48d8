"""What a reader sees of the subjects whose steps are written out one by one."""

import pytest
import sympy

from theory import H, hebb, hopfield, margin, modest, nearest_neighbour, online, storage, t
from theory.core import catalogue, phi
from theory.core.results.catalogue import subjects
from theory.core.results.showing import passages
from theory.special.gaussian_tail import signed_moment, tail_moment

GENERATED = ("ising", "sk", "spherical", "temperature")


@pytest.mark.parametrize("subject", [name for name in subjects() if name not in GENERATED])
def test_each_passage_has_a_sentence_and_no_equation_starts_with_zero(subject):
    for name, result in catalogue(subject).items():
        for passage in passages(result.derivation):
            assert passage.text[0].isupper() and len(passage.text.split()) >= 4, (name, passage.text)
            assert all(left != 0 for left, _, _ in passage.rows), (name, passage.text)


@pytest.mark.parametrize(
    "result", [hebb.nu_max.alpha, modest.best.kappa, nearest_neighbour.best_vote.factor, hopfield.capacity]
)
def test_a_balance_is_shown_with_the_root_that_is_computed(result):
    d = result.derivation
    (shown,) = next(step for step in d if step.lhs == 0).restated()
    at = {unknown: root.evalf(17) for unknown, root in d.roots.items()}
    assert float(d.unfolded(shown.lhs / shown.rhs).subs(at)) == pytest.approx(1, rel=1e-12)


def test_the_ising_capacity_is_stated_as_krauth_and_mezard_have_it():
    shown = storage.ising.latex()
    assert all(part in shown for part in ("{extr}", r"\tanh^{2}", r"\frac{\alpha}{1 - q}", r"s(\alpha_{c})"))


def test_the_margin_takes_no_letter_of_a_parameter():
    shown = online.Rule(sympy.Symbol("u") - margin).epsilon.latex(steps=True)
    assert "F = u - u_{1}" in shown and r"\mathrm{margin}" not in shown


@pytest.mark.parametrize("order", range(4))
def test_tail_moments_have_their_integrand_as_slope_and_vanish_far_out(order):
    moment = tail_moment(order, t)
    assert sympy.expand(moment.diff(t) + t**order * phi(t)) == 0
    assert 0 < moment.subs(t, 20).evalf() < 1e-80
    assert signed_moment(0, t) == sympy.expand((1 - 2 * H(t)).rewrite(sympy.erf))
