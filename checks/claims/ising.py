"""The Ising perceptron against enumeration, message passing and Metropolis."""

import functools
import math
import operator

import numpy as np
from scipy import optimize, special

from numerics import Estimate
from numerics.perceptron import _learners
from numerics.perceptron._enumeration import shells
from numerics.perceptron._labels import TwoLabels
from theory import ising

from ..judging import MESSAGE_PASSING, Equality, Lab, Trend, simulation
from ..verifying import Comparison, bracketed_by, measured_by

annealed, quenched, bayes, hot = ising.annealed, ising.quenched, ising.bayes, ising.high_temperature


def _shells(lab: Lab, n: int, p: int, samples: int) -> Estimate:
    return lab.measure(functools.partial(shells, n, p), samples, n, p)


def _dying_load(lab: Lab, n: int, p: int, k: np.ndarray) -> Estimate:
    """The alpha at which each shell would die out at large n, from the rate at which examples thin it out."""
    count = _shells(lab, n, p, 2500)[k]
    loss = np.log(special.comb(n, k) / count.mean)
    load = (special.entr(k / n) + special.entr(1 - k / n)) * p / loss
    return Estimate(load, load / loss * count.error / count.mean)


@simulation(annealed.mean_count, annealed.exponent)
def survivors_by_shell(lab: Lab) -> Equality:
    """The mean number of enumerated survivors with k wrong weights is the finite-n count behind Eq. 13."""
    n, p, k = 12, 9, np.arange(1, 8)
    # The exponent is the log of that count over n, with Stirling's entropy in place of the binomial coefficient.
    stirling = special.entr(k / n) + special.entr(1 - k / n)
    by_exponent = special.comb(n, k) * np.exp(n * (annealed.exponent(p / n, k / n) - stirling))
    return Equality([annealed.mean_count(n, p, k), by_exponent], _shells(lab, n, p, 17000)[k])


@simulation(annealed.transition.alpha, annealed.transition.epsilon)
def last_shell_dies(lab: Lab) -> Equality:
    """The shell at the error before the jump, with about 2 wrong weights in 13, dies out at the annealed transition."""
    n = 13
    k = round(n * math.sin(math.pi * annealed.transition.epsilon() / 2) ** 2)
    return Equality(annealed.transition.alpha(), _dying_load(lab, n, 10, np.array([k])))


@simulation(annealed.worst_epsilon)
def worst_shell_dies(lab: Lab) -> Equality:
    """Enumerated shells die out at the alpha where the worst student's error has fallen to theirs."""
    n, k = 12, np.array([3, 4, 6])
    errors = np.arccos(1 - 2 * k / n) / np.pi
    loads = [optimize.brentq(lambda load, e=e: annealed.worst_epsilon(load) - e, 0.5, 1.44, xtol=1e-6) for e in errors]
    return Equality(loads, _dying_load(lab, n, 6, k))


@simulation(annealed.epsilon, annealed.test_error, annealed.overlap)
def annealed_error(lab: Lab) -> Comparison:
    """Students that are annealed together with their examples have the error of the dominant shell."""
    return measured_by(lab, [annealed.epsilon, annealed.test_error, annealed.overlap], 0.75, [28, 40, 80], 100)


@simulation(annealed.potential, annealed.entropy)
def annealed_potential(lab: Lab) -> Comparison:
    """The mean count, built up example by example from the chance that annealed students survive one more."""
    return measured_by(lab, [annealed.potential, annealed.entropy], 0.5, [24, 32, 64], 70)


@simulation(quenched.entropy, quenched.potential)
def entropy_by_enumeration(lab: Lab) -> Equality:
    """The mean logarithm of the enumerated count grows with n at the rate of the quenched entropy."""
    found = lab.limit(lambda n, rng: math.log(shells(n, n // 2, rng).sum()) / n, [8, 12, 20], 1200)
    return Equality([quenched.entropy(0.5), quenched.potential(0.5) + math.log(2)], found)


@simulation(quenched.entropy)
def logarithm_self_averages(lab: Lab) -> Trend:
    """The variance of ln(count)/n between training sets falls with n."""

    def variance(n: int, rng: np.random.Generator) -> float:
        return float(np.var([math.log(shells(n, 3 * n // 4, rng).sum()) / n for _ in range(10)], ddof=1))

    return Trend(Estimate.of([lab.measure(functools.partial(variance, n), 100, n).samples for n in (4, 8, 20)]))


@simulation(quenched.entropy)
def count_does_not_self_average(lab: Lab) -> Trend:
    """The count itself does not: the typical count falls ever further behind the mean."""

    def lag(n: int, rng: np.random.Generator) -> float:
        counts = [shells(n, 3 * n // 4, rng).sum() for _ in range(10)]
        return float(np.log(np.mean(counts)) - np.mean(np.log(counts)))

    samples = [lab.measure(functools.partial(lag, n), 150, n).samples for n in (4, 8, 20)]
    return Trend(Estimate.of(samples), rising=True)


@simulation(quenched.epsilon, quenched.test_error, quenched.overlap, by=MESSAGE_PASSING)
def gibbs_error(lab: Lab) -> Comparison:
    """The error of students drawn from the beliefs of message passing."""
    return measured_by(lab, [quenched.epsilon, quenched.test_error, quenched.overlap], 0.75, [48, 96, 192], 60)


@simulation(bayes.epsilon, bayes.test_error, bayes.overlap, by=MESSAGE_PASSING)
def bayes_error(lab: Lab) -> Comparison:
    """The error of the posterior mean, found by message passing."""
    return measured_by(lab, [bayes.epsilon, bayes.test_error, bayes.overlap], 0.75, [48, 96, 192], 200)


@simulation(quenched.transition.alpha, by=MESSAGE_PASSING)
def quenched_transition(lab: Lab) -> Comparison:
    """The Bethe entropy of real training sets reaches zero at the quenched transition."""
    return measured_by(lab, quenched.transition.alpha, None, [200, 300, 600], 150)


@simulation(quenched.transition.epsilon, by=MESSAGE_PASSING)
def error_before_the_jump(lab: Lab) -> Comparison:
    """The error of message passing at the quenched transition."""
    return measured_by(lab, quenched.transition.epsilon, None, [160, 240, 600], 220)


@simulation(quenched.spinodal.alpha, by=MESSAGE_PASSING)
def spinodal(lab: Lab) -> Trend:
    """Message passing finds the teacher in under half its runs 10% below the spinodal, and in over half 10% above."""
    return bracketed_by(lab, quenched.spinodal.alpha, 600, 60)


def _hot(lab: Lab, alpha_beta: float, names: list[str], sizes: list[int], samples: int) -> Estimate:
    thermal = functools.partial(_learners.thermal, TwoLabels([(1, -1, 0), (1, 1, 0)]), potential="potential" in names)
    counted = operator.itemgetter(*names)
    return lab.limit(lambda n, rng: counted(thermal(n, n * n // 8, rng, beta=8 * alpha_beta / n)), sizes, samples)


@simulation(hot.epsilon, hot.overlap)
def high_temperature(lab: Lab) -> Equality:
    """Metropolis at alpha beta = 1, with beta falling as n grows, tends to the high-temperature error."""
    return Equality([hot.epsilon(1), hot.overlap(1)], _hot(lab, 1, ["epsilon", "overlap"], [32, 48, 80], 100))


@simulation(hot.potential)
def high_temperature_potential(lab: Lab) -> Equality:
    """Its mistakes, integrated over beta, tend to the high-temperature potential."""
    return Equality(hot.potential(0.5), _hot(lab, 0.5, ["potential"], [24, 32, 64], 50))
