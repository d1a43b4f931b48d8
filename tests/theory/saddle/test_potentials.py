"""Potentials whose phases are known: each has its events, and no others.

The values in reference-potentials.json are those on which two passes of a separately written solver agreed.
"""

import functools
import json
import re
from pathlib import Path

import pytest
import sympy
from sympy import atanh, cosh, exp, log, sqrt

import theory
from theory import NoSolution, Potential, ValidityWarning, sk

m, beta, h, T, D, e, p, x, alpha = sympy.symbols("m beta h T D e p x alpha")
ENTROPY = -(1 + m) / 2 * log((1 + m) / 2) - (1 - m) / 2 * log((1 - m) / 2)
CALLS = json.loads(Path(__file__).with_name("reference-potentials.json").read_text())
NAMES = {name: sympy.Symbol(name) for name in "m beta h T D e J c s r x".split()}  # noqa: SIM905
NAMES |= {name: getattr(sympy, name) for name in ("log", "cosh", "sqrt", "exp", "acos", "pi", "oo")}
NAMES |= {
    name: getattr(theory, name) for name in ("Potential", "Equations", "Average", "H", "R", "alpha", "q", "q_hat", "t")
}


@functools.cache
def built(definition):
    return eval(definition, NAMES)


def parts(call):
    """The model, which tests share, and what is asked of it."""
    definition, asked = re.fullmatch(r"(.*control=\w+\))(\..*)", call).groups()
    return built(definition), asked


def model(fragment):
    return next(parts(row["call"])[0] for row in CALLS if fragment in row["call"])


def close(value, digits=6):
    return pytest.approx(value, rel=5 * 10.0**-digits)


@pytest.mark.parametrize("row", CALLS, ids=range(len(CALLS)))
def test_a_reference_value_in_floats_and_in_digits(row):
    solved, asked = parts(row["call"])
    wanted, digits = sympy.Float(row["value"], 30), row["digits"]
    assert eval(f"solved{asked}") == pytest.approx(float(wanted), rel=1e-12)
    found = eval(f"solved{asked[:-1]}{'' if asked.endswith('()') else ', '}digits={digits})", {"solved": solved})
    assert abs(found / wanted - 1) < 10 ** (1 - digits)


def test_curie_weiss_has_an_onset_only_with_no_field():
    magnet = model("h*m")
    assert magnet.onset.beta(h=0, digits=30) == sympy.Float(1, 30)
    for event, field in ((magnet.onset, "0.1"), (magnet.transition, "0.1"), (magnet.transition, 0)):
        with pytest.raises(NoSolution):
            event.beta(h=field)


def test_the_p_spin_magnet_has_a_spinodal_only_on_heating():
    heated = model("m**3/T")
    assert [heated.transition.T(), heated.spinodal.T()] == close([1.48791, 1.74775])
    cooled = Potential(beta * m**3 + ENTROPY, maximise={m: (0, 1)}, control=beta)
    assert cooled.birth.beta() == pytest.approx(1 / heated.spinodal.T(), rel=1e-12)
    with pytest.raises(NoSolution, match="no spinodal"):
        cooled.spinodal.beta()


def test_blume_capel_jumps_beyond_its_tricritical_point():
    magnet = model("beta*D")
    onset = magnet.onset.beta(D="0.3")
    assert onset == pytest.approx(1 + float(exp(onset * 0.3)) / 2, rel=1e-12)
    assert magnet.onset.beta(D=log(4) / 3) == pytest.approx(3, rel=1e-12)
    # Here m = 0 is unstable only for 3.037 < beta < 3.293.
    assert magnet.transition.beta(D="0.4625") < magnet.spinodal.beta(D="0.4625") == close(3.037, 4)
    assert magnet.transition.m(D="0.49") == 0
    for event, anisotropy in ((magnet.onset, "0.4625"), (magnet.transition, "0.3"), (magnet.transition, "0.51")):
        with pytest.raises(NoSolution):
            event.beta(D=anisotropy)


def test_the_potts_spinodal_is_a_branch_point():
    potts = model("1 + 2*m**2")
    assert abs(potts.transition.beta(digits=40) - 4 * log(2)) < 1e-38
    assert (potts.spinodal.beta(), potts.spinodal.m()) == (pytest.approx(3, rel=1e-12), 0)


def test_a_random_field_of_two_values():
    spins = (log(2 * cosh(beta * (m + h))) + log(2 * cosh(beta * (m - h)))) / 2
    magnet = Potential(-beta * m**2 / 2 + spins, maximise={m: (0, 1)}, control=beta)
    assert magnet.onset.beta(h=atanh(1 / sqrt(3)) * 2 / 3) == pytest.approx(1.5, rel=1e-12)
    assert magnet.transition.beta(h="0.46") == close(1.78567)
    assert magnet.m(1000, h="0.46") == 1  # cosh overflows


def test_random_energies_freeze_by_reaching_an_end():
    glass, edge = model("e**2"), float(sqrt(log(2)))
    assert glass.e([1, 2 * edge - 1e-9, 3]) == pytest.approx([0.5, edge - 5e-10, edge], rel=1e-12)
    assert glass.onset.e() == pytest.approx(edge, rel=1e-12)


def test_the_annealed_perceptron_jumps_to_an_end():
    annealed = model("acos(m)")
    assert annealed.spinodal.alpha() == close(1.73011)
    assert (annealed.m("1.45"), annealed.potential("1.45")) == (1, 0)
    assert annealed.transition.m() == pytest.approx(theory.ising.annealed.transition.overlap(), rel=1e-12)


def test_the_spin_glass_and_its_instability():
    ferro = model("control=J")
    assert 2 * ferro.onset.J(beta=2) * (1 - ferro.onset.q(beta=2)) == pytest.approx(1, rel=1e-12)
    assert sk.instability.beta(h="1/2") == close(1.86879)
    with pytest.warns(ValidityWarning, match="de Almeida-Thouless"):
        assert sk.q(2, h="1/2") == pytest.approx(0.62152329429212242152, rel=1e-12)


def test_the_hopfield_network_jumps_to_the_glass():
    network = model("c: (0, 1)")
    assert network.spinodal.alpha(beta=4) == close(0.113556)
    assert network.transition.m(beta=4) > 0.99 and network.m("0.05", beta=4) == 0


def test_a_spike_may_set_in_and_then_jump():
    spike = model("control=s")
    assert spike.spinodal.s(r="0.05") == pytest.approx(1, rel=1e-12)
    assert spike.onset.s(r="0.09") == pytest.approx(1, rel=1e-12)
    assert spike.transition.s(r="0.09") > 1.01 and spike.transition.m(r="0.09") > 0


def test_the_gibbs_student_overlaps_with_others_as_with_the_teacher():
    gibbs = model("R**2")
    R, share = gibbs.R(2), gibbs.x(2)
    assert R**2 + share * (1 - R**2) == pytest.approx(R, rel=1e-11)
    for event in (gibbs.transition, gibbs.onset):
        with pytest.raises(NoSolution):
            event.alpha()


def test_the_spherical_glass_jumps_with_no_kink():
    glass = model("q**3")
    at = glass.transition.beta()
    assert 1 / at == close(0.586054)
    assert glass.q(at - 1e-3) == 0 and glass.q(at + 1e-3) > 0.64
    assert 0 < (at + 1e-3) ** 2 / 4 - glass.potential(at + 1e-3) < 1e-6  # of second order
    with pytest.raises(NoSolution, match="does not depend on it"):
        glass.x(1)


def test_an_event_is_described_by_the_names_that_it_was_given():
    line = sk.instability.beta
    assert line.__doc__.startswith("The value of beta where replicon first changes sign.")
    assert line.latex().splitlines()[-2].count(r"\int") == 1  # m stays m inside the average
    half = sk.model.where(sympy.Symbol("q") > sympy.S.Half).beta
    assert "The value of β where q − 1/2 first changes sign." in " ".join(repr(half).split())
