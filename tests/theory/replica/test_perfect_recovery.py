"""The teacher as a boundary solution of noise-free real labels, and the transitions of a small noise."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sympy import Abs, Max, Min, Rational, Symbol, erf, oo, sqrt

from theory import NoSolution, Perceptron, PrecisionError, alpha, channels, priors, z

TINY = Rational(1, 10**30)


def model(prior, f=z, variance=0, **options):
    return Perceptron(prior, channels.Real(f, variance=variance), **options)


SPARSE, GAUSSIAN, ISING = (model(x) for x in (priors.Sparse("1/5"), priors.Gaussian(), priors.Ising()))


def test_reference_values():
    assert str(SPARSE.bayes.mse("3/20", digits=20)) == "0.15929814740147164991"
    assert str(SPARSE.quenched.spinodal.alpha(digits=20)) == "0.35541082795759831015"
    assert str(ISING.quenched.spinodal.alpha(digits=20)) == "0.47951597063513348438"


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (SPARSE, Rational(1, 5)),
        (ISING, 0),
        (model(priors.Gaussian(), Abs(z)), 1),
        (model(priors.Sparse("2/5"), Max(z, 0)), Rational(4, 5)),
        (model(priors.Sparse("1/4"), Max(-1, Min(z, 1))), 1 / (4 * erf(sqrt(2)))),
        (model(priors.Prior([(3, 1, 0), (1, 0, 2)])), Rational(1, 4)),
        (model(priors.Sparse("1/5"), spectrum={0: 1, 2: 1}), Rational(1, 10)),
    ],
)
def test_the_transition_is_the_share_of_smooth_weights_over_that_of_telling_labels(found, expected):
    transition = found.quenched.transition.alpha
    assert abs(transition(digits=40) - expected) < 1e-39
    assert abs(transition.expr - expected).evalf(20, chop=True) == 0


def test_at_the_jump_and_on_either_side():
    mse, jump = SPARSE.bayes.mse, Rational(1, 5)
    poor = SPARSE.bayes.transition.mse()
    assert poor > 0.1
    assert mse([jump - TINY, jump, jump + TINY, 1, oo]) == pytest.approx([poor, poor, 0, 0, 0], rel=1e-12, abs=0)
    assert mse(jump + TINY, digits=20) == 0 and mse.series(oo, 2) == 0
    assert SPARSE.quenched.potential(0.3) == np.inf
    with pytest.raises(ValueError, match="fill no volume"):
        SPARSE.quenched.entropy(0.3)
    assert SPARSE.bayes.uninformed.mse(0.35) > 0.01 and SPARSE.bayes.uninformed.mse(0.36) == 0
    assert SPARSE.quenched.birth.alpha() == 0.2 and SPARSE.quenched.onset.alpha() == 0


def test_every_branch_is_listed():
    below, above = (SPARSE.quenched.branches(x) for x in (0.1, 0.3))
    assert [(x.stable, x.mse == 0) for x in below] == [(True, False), (False, True)]
    assert [(x.stable, x.mse == 0) for x in above] == [(True, True), (True, False), (False, False)]
    assert (below[1].potential, above[0].potential) == (-np.inf, np.inf)
    assert 0 < SPARSE.bayes.branches("0.200000001")[2].mse < 1e-18  # far beyond where doubles follow the curve


def test_every_branch_at_the_very_threshold():
    poor, teacher = model(priors.Gaussian(), Abs(z - Rational(1, 2))).quenched.branches(1)
    assert poor.mse == pytest.approx(2 * 0.335283373792981, rel=1e-12)
    assert teacher.potential == pytest.approx(-np.log(2 * np.pi) / 2, rel=1e-12)
    teacher = SPARSE.quenched.branches("1/5")[-1]
    assert teacher.potential == pytest.approx(np.log(0.2 / (2 * np.pi)) / 10 + 0.8 * np.log(0.8), rel=1e-12)


@pytest.mark.parametrize(
    ("noise", "end"), [("0.000781831885", 0.3686396456088486), ("0.000782058684", 0.36864564463957655)]
)
def test_two_folds_that_have_nearly_merged_are_told_apart(noise, end):
    events = model(priors.Sparse("1/5"), variance=noise).quenched
    assert events.spinodal.alpha() == pytest.approx(end, rel=1e-12)
    assert events.birth.alpha() < events.transition.alpha() < events.spinodal.alpha()


def test_a_gaussian_teacher_is_reached_with_no_jump():
    assert GAUSSIAN.bayes.mse([0, 0.5, 1 - 2.0**-30, 1, 2]) == pytest.approx([1, 0.5, 2.0**-30, 0, 0], rel=1e-7, abs=0)
    assert str(GAUSSIAN.bayes.mse(1 - TINY, digits=5)) == "1.0000e-30"
    assert GAUSSIAN.quenched.potential(1) == pytest.approx(-np.log(2 * np.pi) / 2, rel=1e-12)
    relu = model(priors.Gaussian(), Max(z, 0))
    assert relu.bayes.mse("1.999") > 0 == relu.bayes.mse(2) == relu.bayes.uninformed.mse(2)
    with pytest.raises(NoSolution, match="continuously, at alpha = 2"):
        relu.quenched.transition.alpha()
    with pytest.raises(NoSolution, match="no spinodal"):
        relu.quenched.spinodal.alpha()


def test_exactly_at_the_onset_nothing_is_learned_yet():
    bayes = model(priors.Gaussian(), Abs(z)).bayes
    assert list(bayes.overlap([0.25, 0.5])) == [0, 0] and bayes.uninformed.mse(0.5) == 1
    assert 0 < bayes.overlap(Rational(1, 2) + TINY) < 1e-14


def test_series():
    assert str(SPARSE.bayes.mse.series(0, 2)) == "1/5 - alpha/5"
    assert SPARSE.bayes.mse.series(0, 3).subs(alpha, 1e-3) == pytest.approx(SPARSE.bayes.mse(1e-3), abs=1e-10)
    with pytest.raises(ValueError, match="one-to-one"):
        model(priors.Gaussian(), z**2 + z).bayes.mse.series(0, 2)


def test_one_exact_label_tells_a_discrete_teacher():
    assert list(ISING.bayes.mse([0, 1e-9, 1])) == [1, 0, 0]
    assert ISING.bayes.transition.mse() == 1 and ISING.bayes.uninformed.mse(0.4) > 0.3


def test_a_fold_beyond_doubles_is_not_taken_for_none():
    with pytest.raises(PrecisionError, match="too near"):
        model(priors.Sparse("0.999999"), Max(z, 0)).quenched.spinodal.alpha()


def test_the_density_may_be_a_symbol():
    quenched = model(priors.Sparse(Symbol("d")), Max(z, 0)).quenched
    assert str(quenched.transition.alpha.expr) == "2*d"
    found = quenched.transition.alpha(d=[0.1, 0.4, 1])
    assert list(found[:2]) == [0.2, 0.8] and found.mask[2]
    assert quenched.spinodal.alpha(d=0.4) == pytest.approx(1.02027, abs=5e-6)
    assert list(quenched.mse(0.5, d=[0.1, 0.25, 0.4]) > 0) == [False, True, True]


def test_pictures():
    ax = SPARSE.bayes.mse.plot(0, 0.5, Figure().subplots(), branches=True)
    marked = {line.get_label(): line.get_xdata() for line in ax.lines}
    assert marked["transition"] == pytest.approx([0.2]) and {"unstable", "metastable", "spinodal"} <= set(marked)
    ax = model(priors.Sparse(Symbol("d"))).quenched.phase_diagram(Figure().subplots(), d=(0.1, 0.9))
    lines = {line.get_label(): line.get_data() for line in ax.lines}
    assert lines["transition"][1] == pytest.approx(lines["transition"][0]) and "onset" not in lines
    assert (lines["spinodal"][1] > lines["spinodal"][0]).all()


@pytest.mark.parametrize(("digits", "expected"), [(4, 0.332), (8, 0.259), (12, 0.236)])
def test_a_small_noise_has_an_ordinary_transition(digits, expected):
    quenched = model(priors.Sparse("1/5"), variance=Rational(1, 10**digits)).quenched
    load = quenched.transition.alpha()
    assert load == pytest.approx(expected, abs=5e-4)
    first, second = (x for x in quenched.branches(load) if x.stable)
    assert first.potential == pytest.approx(second.potential, rel=1e-11)
    assert 0 < min(first.mse, second.mse) < 100 * 10.0**-digits
