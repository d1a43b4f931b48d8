"""Gibbs and Bayes learning against real students from the version space."""

import numpy as np

from numerics import Estimate
from numerics.perceptron import version_space
from numerics.teaching import sgn
from theory import spherical
from theory.core.results.result import results_in

from ..judging import MESSAGE_PASSING, Agreement, Equality, Lab, digits, simulation
from ..verifying import Comparison, measured_by
from ._saddles import as_printed

quenched, bayes, annealed = spherical.quenched, spherical.bayes, spherical.annealed
SIZES = [20, 32, 64]
CURVES = [x for ensemble in (quenched, bayes, annealed) for x in results_in(ensemble)]


def _lesson(n: int, p: int, rng: np.random.Generator, draws: int) -> tuple[np.ndarray, np.ndarray]:
    """A teacher of unit length, and draws from the version space of its examples."""
    teacher, X = rng.standard_normal(n), rng.standard_normal((p, n))
    return teacher / np.linalg.norm(teacher), version_space(X, sgn(X @ teacher), rng, draws)


@digits(*CURVES)
def printed_curves(lab: Lab) -> Agreement:
    """Plain iteration of each ensemble's printed equations, put into its printed formulas, gives its numbers."""
    return as_printed(CURVES, 1.5)


@simulation("rules.gibbs")
def billiard_is_uniform(lab: Lab) -> Equality:
    """The teacher is one more uniform draw: students overlap with it as they do with each other, at any n."""

    def overlaps(rng: np.random.Generator) -> tuple[float, float]:
        teacher, students = _lesson(10, 30, rng, 32)
        return np.mean(students @ teacher), np.mean(students[:12] @ students[20:].T)

    with_teacher, mutual = lab.measure(overlaps, 400).samples
    return Equality(1, Estimate.of(1 + (with_teacher - mutual) / mutual.mean()))


@simulation(quenched.epsilon, quenched.test_error)
def gibbs_error(lab: Lab) -> Comparison:
    """The error of students drawn from the version space by the billiard (Eq. 8)."""
    return measured_by(lab, [quenched.epsilon, quenched.test_error], [0.5, 2], SIZES, 1300)


@simulation(quenched.overlap)
def gibbs_overlap(lab: Lab) -> Comparison:
    """Their overlap with the teacher, with fewer examples than weights and with many more."""
    return measured_by(lab, quenched.overlap, [0.75, 5], SIZES, 100)


@simulation(bayes.epsilon, bayes.test_error, bayes.overlap)
def centre_of_mass(lab: Lab) -> Comparison:
    """The error of the centre of the version space, corrected for its few draws (Eq. 9)."""
    return measured_by(lab, [bayes.epsilon, bayes.test_error, bayes.overlap], [0.5, 2], SIZES, 1000)


@simulation(bayes.epsilon)
def majority_vote(lab: Lab) -> Equality:
    """Real votes on fresh questions have that error too. The excess of few voters is extrapolated away."""

    def error(n: int, rng: np.random.Generator) -> float:
        teacher, students = _lesson(n, n // 2, rng, 126)
        questions = rng.standard_normal((n, 500))
        right = (students[::2] @ questions > 0) == (teacher @ questions > 0)
        voters = np.array([63, 21, 9])
        errors = [np.mean(right.reshape(-1, count, 500).mean(axis=1) < 0.5) for count in voters]
        return float(np.polyfit(1 / voters, errors, 2)[-1])

    return Equality(bayes.epsilon(0.5), lab.limit(error, [12, 20, 48], 600))


@simulation(quenched.entropy, quenched.potential, by=MESSAGE_PASSING)
def volume(lab: Lab) -> Comparison:
    """The logarithm of the volume of real version spaces, by its Bethe estimate."""
    return measured_by(lab, [quenched.entropy, quenched.potential], 1, [32, 64, 160], 130)


@simulation(annealed.epsilon, annealed.test_error, annealed.overlap)
def annealed_error(lab: Lab) -> Comparison:
    """The error of students that are annealed together with their examples."""
    return measured_by(lab, [annealed.epsilon, annealed.test_error, annealed.overlap], 1, [16, 24, 48], 100)


@simulation(annealed.entropy, annealed.potential)
def annealed_volume(lab: Lab) -> Comparison:
    """The mean volume, built up example by example from the chance that annealed students survive one more."""
    return measured_by(lab, [annealed.entropy, annealed.potential], 1, [12, 20, 40], 50)
