"""Where one label is rare, the students near the teacher lie on a curve that the prior's never meets."""

import numpy as np
import pytest
import sympy
from scipy import integrate, optimize, special

from theory import NoSolution, Perceptron, PrecisionError, channels, priors, z

THRESHOLD = Perceptron(priors.Gaussian(), channels.Likelihood(sympy.Heaviside(z - 2)))
BAND = sympy.Piecewise((0, abs(z) < 0.5), (1, abs(z) < 1.6), (0, True))


def annealed_maximum(low, high, load):
    """The potential and the cosine, maximised directly, for a Gaussian prior and the label +1 on (low, high)."""

    def potential(x):
        cosine, sine, length = np.tanh(x[0]), 1 / np.cosh(x[0]), np.exp(x[1])

        def inside(mean, width):
            return special.ndtr((high - mean) / width) - special.ndtr((low - mean) / width)

        both = integrate.quad(lambda t: np.exp(-t * t / 2) * inside(length * cosine * t, length * sine), low, high)[0]
        agree = 1 - inside(0, 1) - inside(0, length) + 2 * both / np.sqrt(2 * np.pi)
        return np.log(sine * length) + (1 - length**2) / 2 + load * np.log(agree)

    found = [optimize.minimize(lambda x: -potential(x), start) for start in ([0, -0.5], [0, 0.5], [2.5, 0])]
    best = min(found, key=lambda x: x.fun)
    return -best.fun, np.tanh(best.x[0])


@pytest.mark.parametrize(
    ("model", "low", "high"),
    [
        (THRESHOLD, 2, np.inf),
        (Perceptron(priors.Gaussian(), channels.Door(2)), -2, 2),
        (Perceptron(priors.Gaussian(), channels.Door("0.2")), -0.2, 0.2),
    ],
)
def test_the_annealed_equilibrium_is_the_highest_maximum(model, low, high):
    annealed = model.annealed
    for load in annealed.transition.alpha() * np.array([0.99, 1.01]):
        potential, cosine = annealed_maximum(low, high, load)
        assert annealed.potential(load) == pytest.approx(potential, rel=1e-7)
        assert annealed.overlap(load) == pytest.approx(cosine, abs=1e-3)


def test_a_branch_that_gives_up_never_ends():
    annealed = THRESHOLD.annealed
    informed, poor, unstable = annealed.branches(100)
    assert (informed.stable, poor.stable, unstable.stable) == (True, True, False)
    assert poor.overlap < unstable.overlap < informed.overlap
    with pytest.raises(NoSolution, match="never ends"):
        annealed.spinodal.alpha()


def test_a_jump_out_of_reach_is_not_denied():
    rare = Perceptron(priors.Discrete([-1, 0, 1]), channels.Likelihood(sympy.Heaviside(z - sympy.Rational(9, 2))))
    with pytest.raises(PrecisionError, match="may be one beyond"):
        rare.annealed.transition.alpha()


def test_a_hot_student_follows_the_annealed_curve_beyond_the_jump():
    """As beta goes to zero at fixed alpha beta, the potential is the entropy less alpha beta times the error."""
    hot = THRESHOLD.thermal("0.001")
    assert hot.overlap(100_000) == pytest.approx(annealed_maximum(2, np.inf, 100)[1], abs=5e-3)


def test_a_jump_in_length_at_zero_overlap_is_refused():
    """Maximised directly, the length is 1.2 at alpha = 8 and 0.3 at alpha = 11, long before the overlap jumps."""
    inner, outer = sympy.Rational(7, 10), sympy.Rational(9, 10)
    bands = sympy.Piecewise((1, (abs(z) > inner) & (abs(z) < outer)), (0, True))
    annealed = Perceptron(priors.Gaussian(), channels.Likelihood(bands)).annealed
    assert annealed.potential(8) == pytest.approx(-1.7985732, abs=1e-7)
    for ask in (annealed.transition.alpha, annealed.spinodal.alpha, lambda: annealed.potential(9.3)):
        with pytest.raises(PrecisionError, match="could not be traced"):
            ask()


def test_a_door_with_a_free_length_leaves_zero_overlap_quadratically():
    """There alpha barely moves with the first hat. At the jump the poor branch meets the teacher's potential."""
    annealed = Perceptron(priors.Discrete([-1, 0, 1]), channels.Door(1)).annealed
    jump = annealed.transition.alpha()
    assert annealed.overlap(1.7) == 0 < annealed.overlap(1.75) < annealed.overlap(jump * 0.999) < 1
    assert annealed.potential(jump * (1 - 1e-9)) == pytest.approx(-np.log(3), rel=1e-8)
    assert annealed.epsilon(jump * 1.001) == 0


def test_mostly_zero_weights_have_the_annealed_maximum():
    """The student keeps a share of the teacher's non-zero weights, flips some, and fills some of its zeros."""
    prior = np.array([0.1, 0.8, 0.1])

    def potential(x):
        on, off = special.softmax([x[0], 0, x[1]]), special.softmax([x[2], 0, x[2]])
        cost = 0.2 * special.rel_entr(on, prior).sum() + 0.8 * special.rel_entr(off, prior).sum()
        cosine = 0.2 * (on[2] - on[0]) / np.sqrt(0.2 * (1 - 0.2 * on[1] - 0.8 * off[1]))
        return np.log(1 - np.arccos(cosine) / np.pi) / 2 - cost

    annealed = Perceptron(priors.Discrete([-1, 0, 1], [1, 8, 1]), channels.Sign()).annealed
    best = optimize.minimize(lambda x: -potential(x), [-2, -2, -2])
    assert annealed.potential(0.5) == pytest.approx(-best.fun, rel=1e-7)
    assert annealed.epsilon(3) == 0


@pytest.mark.parametrize("channel", [channels.Door("0.6745"), channels.Likelihood(BAND)])
def test_a_shallow_fold_beside_the_bifurcation_is_located(channel):
    model = Perceptron(priors.Ising(), channel)
    ensemble = model.thermal(1) if isinstance(channel, channels.Door) else model.quenched
    end = ensemble.spinodal.alpha()
    assert ensemble.transition.alpha() < end
    stable = [sum(b.stable for b in ensemble.branches(end * factor)) for factor in (0.99, 1.01)]
    assert stable == [2, 1]
