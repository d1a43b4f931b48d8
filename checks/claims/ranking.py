"""The ranking perceptron against enumeration and real training."""

import numpy as np
from sympy import Rational, oo

from numerics import Estimate, ranking
from theory import ranking as shares
from theory import spherical

from ..judging import Agreement, Bound, Equality, Identity, Lab, Trend, digits, simulation, symbolic

TRAINING = "numerics.ranking.learning_curve"


def _accuracy(J: np.ndarray) -> Rational:
    """By asking every question."""
    numbers = np.arange(1024)
    signs = 2.0 * (numbers[:, None] >> np.arange(10)[::-1] & 1) - 1
    right = ((signs @ J[:10])[:, None] + signs @ J[10:] > 0) == (numbers[:, None] > numbers)
    return Rational(int(right.sum() - right.trace()), 1024 * 1023)


def _leading(count: int, others: np.ndarray | float = 0) -> np.ndarray:
    return np.where(np.arange(20) % 10 < count, ranking.perfect(), others)


@symbolic(shares.decided, shares.accuracy)
def fifteen_sixteenths(lab: Lab) -> Identity:
    """Three digits of long numbers decide 7/8 of the pairs, and with a fair guess on the rest give 15/16."""
    three = [x.expr.subs(shares.leading, 3) for x in (shares.decided, shares.accuracy)]
    found = [x.subs(shares.bits, bits) for bits in (oo, 10) for x in three]
    return Identity(found, [Rational(7, 8), Rational(15, 16), Rational(896, 1023), Rational(1919, 2046)])


@digits(shares.accuracy, "numerics.ranking.perfect")
def leading_couplings(lab: Lab) -> Agreement:
    """Perfect couplings on 1, 3 or all 10 digits have the derived accuracy: with all 10, no mistake (Eq. 1.4)."""
    counts = [1, 3, 10]
    return Agreement(shares.accuracy(counts, digits=lab.digits), [_accuracy(_leading(k)) for k in counts], lab.digits)


@digits("numerics.ranking.error")
def exact_error(lab: Lab) -> Agreement:
    """The fast count of mistakes equals asking all 2^20 questions, for real couplings and for integers with ties."""
    rng = lab.rng()
    students = np.vstack([rng.standard_normal((3, 20)), rng.integers(-3, 4, (3, 20))])
    return Agreement(ranking.error(students), [1 - _accuracy(J) for J in students], 15)


@simulation(shares.decided)
def others_must_be_small(lab: Lab) -> Bound:
    """Three perfect pairs guarantee 896/1023 whatever small couplings the other digits have, but not 15/16."""
    others = [-ranking.perfect(), *lab.rng().uniform(-18, 18, (lab.samples(100), 20))]
    measured = 1 - ranking.error([_leading(3, x) for x in others])
    return Bound(shares.decided(3), measured, wrong=15 / 16, lower=True)


@simulation(shares.probed, shares.decided, shares.accuracy)
def deciding_digits(lab: Lab) -> Equality:
    """On random examples, each digit decides half as often as the one before: the last is rarely probed."""

    def counted(rng: np.random.Generator) -> list[float]:
        X, y = ranking.examples(rng, 5000)
        first = (X[:, :10] != X[:, 10:]).argmax(axis=1) + 1
        accuracy = np.mean((X @ _leading(3) > 0) == (y > 0))
        return [*(np.mean(first == j) for j in (1, 3, 10)), np.mean(first <= 3), accuracy]

    return Equality([*shares.probed([1, 3, 10]), shares.decided(3), shares.accuracy(3)], lab.measure(counted, 100))


@simulation(TRAINING)
def guessing_at_first(lab: Lab) -> Equality:
    """With no examples the error is 1/2."""
    return Equality(0.5, ranking.learning_curve([0], **lab.options(3000)).epsilon)


@simulation(TRAINING)
def error_falls(lab: Lab) -> Trend:
    """Training ends without mistakes, and the error falls as the examples grow to 200 of the million inputs."""
    return Trend(ranking.learning_curve([0, 20, 50, 100, 200], **lab.options(100)).epsilon)


@simulation(TRAINING, spherical.quenched.epsilon)
def near_the_quenched_curve(lab: Lab) -> Bound:
    """The randomized rule keeps within 5% of the quenched curve, and not of the annealed one (Fig. 1.4)."""
    p, sides = [20, 50, 200], np.array([[1], [-1]])
    measured = Estimate.of(sides[..., None] * ranking.learning_curve(p, **lab.options(300)).epsilon.samples)
    band, wrong = (x.epsilon(np.divide(p, 20)) * (sides + 0.05) for x in (spherical.quenched, spherical.annealed))
    return Bound(band, measured, wrong)


@simulation(TRAINING, spherical.quenched.epsilon)
def the_rule_matters(lab: Lab) -> Trend:
    """After 50 examples the plain perceptron rule errs less than the quenched curve says."""
    plain = ranking.learning_curve([50], variance=0, **lab.options(300)).epsilon.samples[0]
    return Trend(Estimate.of(np.broadcast_arrays(spherical.quenched.epsilon(50 / 20), plain)))


@simulation(TRAINING)
def leading_are_learnt_first(lab: Lab) -> Trend:
    """After 200 examples, the couplings of digits 1 and 2, 5 and 6, 9 and 10 have the right sign ever less often."""
    right = ranking.learning_curve([200], **lab.options(200)).couplings[0] * ranking.perfect() > 0
    return Trend(Estimate.of([right[:, [j, j + 1, j + 10, j + 11]].mean(axis=1) for j in (0, 4, 8)]))


@simulation(shares.probed, "numerics.ranking.scaled")
def first_coupling_sign(lab: Lab) -> Trend:
    """The first coupling is often negative after 20 examples, so that it cannot be scaled to 2^9; after 50 rarely."""
    return Trend(Estimate.of(ranking.learning_curve([20, 50], **lab.options(1500)).couplings[..., 0] <= 0))
