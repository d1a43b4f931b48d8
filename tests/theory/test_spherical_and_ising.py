import numpy as np
import pytest
import sympy
from sympy import Rational, oo

from theory import NoSolution, ValidityWarning, alpha, ising, q, q_hat, spherical

TRANSITION = "1.24468398985069027909205815"  # the quenched transition, cut short


@pytest.mark.parametrize(
    ("ensemble", "end", "powers"),
    [
        ("annealed", "large", 2),
        ("annealed", "small", 2),
        ("quenched", "large", 3),
        ("quenched", "small", 2),
        ("bayes", "large", 3),
    ],
)
def test_series_coefficients(matches_constant, ensemble, end, powers):
    series = getattr(spherical, ensemble).epsilon.series(oo if end == "large" else 0, 3)
    for k in range(1, powers + 1):
        matches_constant(f"spherical.{ensemble}.{end}_alpha.c{k}", series.coeff(alpha, -k if end == "large" else k))


def test_bayes_starts_as_hebb_does(matches_constant):
    matches_constant(
        "spherical.bayes.small_alpha.coeff[alpha^1/2]", spherical.bayes.epsilon.series(0, 2).coeff(sympy.sqrt(alpha))
    )


@pytest.mark.parametrize(
    ("result", "at", "load"),
    [
        (spherical.quenched.epsilon, oo, 1000),
        (spherical.quenched.entropy, oo, 1000),
        (spherical.annealed.entropy, oo, 10**5),
        (spherical.quenched.entropy, 0, Rational(1, 10**4)),
        (ising.quenched.overlap, 0, Rational(1, 10**4)),
        (ising.annealed.epsilon, 0, Rational(1, 10**4)),
    ],
)
def test_a_series_meets_the_digits(result, at, load):
    assert abs(result.series(at, 3).subs(alpha, load).evalf(20) / result(load, digits=20) - 1) < 1e-10


def test_high_temperature(matches_constant):
    for name in ("transition", "spinodal"):
        point = getattr(ising.high_temperature, name)
        matches_constant(f"ising.high_t.{name}.alpha_beta", point.alpha_beta)
        matches_constant(f"ising.high_t.{name}.eps", point.epsilon)


@pytest.mark.parametrize(
    "result",
    [spherical.quenched.epsilon, spherical.bayes.epsilon, spherical.annealed.epsilon, spherical.quenched.entropy],
)
def test_floats_agree_with_digits_over_twelve_decades(result):
    loads = [1e-6, 1e-2, 30.0, 1e6]
    assert result(loads) == pytest.approx(result(loads, digits=18).astype(float), rel=1e-12, abs=0)


def test_limits():
    assert spherical.quenched.epsilon([0, np.inf]).tolist() == [0.5, 0]
    assert spherical.quenched.potential(0, digits=5) is sympy.S.Zero
    assert ising.quenched.entropy(0) == ising.annealed.entropy(0) == pytest.approx(np.log(2))
    assert ising.annealed.worst_epsilon([0, 1.5, np.inf]).tolist() == [1, 0, 0]


def test_a_thousand_digits_of_the_annealed_transition():
    assert (
        str(ising.annealed.transition.alpha(digits=1020))[:1000]
        == str(ising.annealed.transition.alpha(digits=1005))[:1000]
    )


def test_equilibrium_jumps_to_exactly_zero():
    assert ising.quenched.epsilon(TRANSITION) == pytest.approx(0.255952750605296)
    assert ising.quenched.epsilon(TRANSITION + "9", digits=30) is sympy.S.Zero


def test_branches_hold_the_false_roots_in_their_place():
    poor, unstable, teacher = ising.quenched.branches(1.2)
    assert (poor.overlap, poor.stable) == (pytest.approx(0.669, abs=1e-3), True)
    assert (unstable.overlap, unstable.entropy, unstable.stable) == (
        pytest.approx(0.981, abs=1e-3),
        pytest.approx(-0.043, abs=1e-3),
        False,
    )
    assert teacher.epsilon == 0
    teacher, metastable, _ = ising.quenched.branches(1.4)
    assert (teacher.epsilon, metastable.entropy) == (0, pytest.approx(-0.056, abs=1e-3))


def test_both_sides_of_a_spinodal():
    below = "1.730111815067642831068799632"
    _, stable, unstable = ising.annealed.branches(below, digits=20)
    assert 0 < stable.epsilon - ising.annealed.spinodal.epsilon(digits=20) < 1e-13
    assert 0 < ising.annealed.spinodal.epsilon(digits=20) - unstable.epsilon < 1e-13
    assert len(ising.annealed.branches(below + "2")) == 1


def test_the_equations_hold_at_the_solution():
    overlap = spherical.quenched.overlap(2, digits=20)
    point = {alpha: 2, q: Rational(str(overlap))}
    hat = spherical.quenched.equations[sympy.Symbol("q_hat")].subs(point).evalf(20)
    assert abs(spherical.quenched.equations[q].subs(q_hat, hat) - overlap) < 1e-18


def test_the_sphere_has_no_transition():
    with pytest.raises(NoSolution, match="no jump"):
        spherical.quenched.transition.alpha()


def test_a_cold_student_of_a_noisy_teacher_breaks_replica_symmetry():
    from theory import Perceptron, channels, priors

    cold = Perceptron(priors.Spherical(), channels.Flip("0.2")).thermal(10)
    assert cold.epsilon(0.1) < 0.5
    with pytest.warns(ValidityWarning, match="Almeida"):
        cold.epsilon(8)


def test_the_entropy_at_a_jump_to_the_teacher_is_exactly_zero():
    assert ising.quenched.transition.entropy(digits=20) == 0
    assert ising.annealed.transition.entropy() == 0
    assert ising.quenched.spinodal.entropy() < -0.05
