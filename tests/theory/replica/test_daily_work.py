"""What every ensemble has beside its observables: order parameters, the uninformed branch, events and pictures."""

import pickle

import numpy as np
import pytest
import sympy

from theory import NoSolution, Perceptron, PrecisionError, channels, ising, losses, priors, q, spherical


def test_the_order_parameters_solve_the_printed_equations():
    gibbs = spherical.quenched
    assert gibbs.q(1) == pytest.approx(0.48626363701611648853, rel=1e-12)
    assert gibbs.q_hat(1) == pytest.approx(gibbs.q(1) / (1 - gibbs.q(1)), rel=1e-12)
    assert ising.quenched.q([0, 2]).tolist() == [0, 1] and ising.quenched.q_hat(2) == np.inf
    ridge = Perceptron(priors.Gaussian(), channels.Sign()).minimise(losses.Square(), 1)
    assert ridge.chi([0, 1]) == pytest.approx([1, (5**0.5 - 1) / 2], rel=1e-12)
    assert pickle.loads(pickle.dumps(ridge.chi))(1) == ridge.chi(1)


def test_the_uninformed_branch_lasts_until_the_spinodal():
    teacher, poor, _ = ising.quenched.branches("1.3")
    assert (teacher.q, ising.quenched.uninformed.q_hat("1.3")) == (1, pytest.approx(poor.q_hat, rel=1e-12))
    assert ising.bayes.uninformed.epsilon("1.3") == pytest.approx(np.arccos(poor.q**0.5) / np.pi, rel=1e-12)
    assert ising.bayes.uninformed.epsilon(["1.4926", "1.4927"]).tolist() == [pytest.approx(0.107, abs=0.002), 0]


def test_where_a_quantity_changes_sign():
    assert spherical.quenched.q(spherical.quenched.where(q - 0.5).alpha()) == pytest.approx(0.5, rel=1e-12)
    target = spherical.quenched.where(sympy.Symbol("epsilon") - sympy.Symbol("wanted")).alpha(wanted="0.05")
    assert spherical.quenched.epsilon(target) == pytest.approx(0.05, rel=1e-12)
    assert ising.quenched.where(q - 0.9).alpha() == ising.quenched.transition.alpha()  # it is jumped over


def test_a_birth_is_where_the_better_branch_appears():
    noisy = Perceptron(priors.Ising(), channels.FieldNoise("0.001")).quenched
    birth = noisy.birth.alpha()
    assert [len(noisy.branches(birth * k)) for k in (0.999, 1.001)] == [1, 3]


def test_the_onset_of_a_door_has_a_closed_form():
    width = sympy.Rational(3, 2)
    inside, density = sympy.erf(width / sympy.sqrt(2)), sympy.exp(-(width**2) / 2) / sympy.sqrt(2 * sympy.pi)
    found = Perceptron(priors.Spherical(), channels.Door(width)).quenched.onset.alpha(digits=25)
    assert abs((found * (2 * width * density) ** 2 / inside / (1 - inside)).evalf(30) - 1) < 1e-24


def test_a_branch_that_doubles_lose_is_good_up_to_there():
    ridge = Perceptron(priors.Gaussian(), channels.Sign()).minimise(losses.Square(), 1e-20)
    assert ridge.epsilon(0.5) == pytest.approx(np.arccos((2 * np.pi - 2) ** -0.5) / np.pi, rel=1e-12)
    with pytest.raises(PrecisionError, match="could not be followed"):
        ridge.epsilon(2)


@pytest.mark.parametrize("event", ["birth", "onset"])
def test_an_event_that_does_not_happen(event):
    with pytest.raises(NoSolution, match=f"no {event}"):
        getattr(ising.quenched, event).alpha()


def test_the_pictures_mark_the_events():
    lines = {line.get_label(): line for line in ising.quenched.epsilon.plot(0, 2, branches=True).lines}
    assert lines["spinodal"].get_xdata() == pytest.approx([1.4926318182303513])
    assert np.nanmax(lines["unstable"].get_xdata()) == pytest.approx(1.4926, abs=1e-3)
    with pytest.raises(ValueError, match="needs a parameter to vary"):
        ising.quenched.phase_diagram()
