"""Dilution against real perceptrons whose weights are cut."""

import dataclasses
import functools
from typing import Any

from numerics import Estimate, effects, rules
from numerics.core import stacked
from theory import dilution, hebb

from ..judging import Agreement, Bound, Equality, Lab, Trend, digits, simulation
from ._effects import hebb_limit
from ._printed import NEAR, as_printed

SIZES = [50, 100, 200]


@simulation(dilution.epsilon)
def cut_weights(lab: Lab) -> Equality:
    """Real Hebb students cut to their largest weights: worse with a dense teacher, better with a sparse one."""
    cases: list[dict[str, Any]] = [{"kept": 0.3, "density": 1}, {"kept": 0.3, "density": 0.2}]
    labs = (dataclasses.replace(lab, seed=lab.seed + k) for k in range(2))
    found = [hebb_limit(own, "dilution", SIZES, 500, alpha=2, **case) for own, case in zip(labs, cases, strict=True)]
    return Equality([[dilution.epsilon(2, **case)] for case in cases], stacked(found))


@simulation(dilution.epsilon)
def hebb_retrained(lab: Lab) -> Equality:
    """Retraining the kept weights by the Hebb rule leaves the error of the cut student."""
    found = hebb_limit(lab, "dilution", SIZES, 300, alpha=1, kept=0.5, retrain=True)
    return Equality(dilution.epsilon(1, 0.5), found)


@simulation(dilution.random_epsilon)
def random_cuts(lab: Lab) -> Equality:
    """Real Hebb students that keep a random half of their weights."""
    found = hebb_limit(lab, "dilution", SIZES, 200, alpha=1, kept=0.5, at_random=True)
    return Equality(dilution.random_epsilon(1, 0.5), found)


@digits(dilution.epsilon)
def dense_teacher_loses(lab: Lab) -> Bound:
    """With a dense teacher no cut lowers the Hebb error, although some do not reach the error of a random cut."""
    loads, shares = [[0.1], [2], [100]], [0.05, 0.5, 0.9]
    wrong = dilution.random_epsilon(loads, shares)
    return Bound(hebb.epsilon(loads), dilution.epsilon(loads, shares), wrong=wrong, lower=True)


def _changes(lab: Lab, density: float, cases: list[tuple[float, bool]]) -> Estimate:
    """The error at maximal stability for each (kept, retrain), less that of the uncut student on the same examples."""
    cut = functools.partial(effects.dilution, rules.max_stability, density=density, n=100, alpha=1.5)
    errors = [cut(kept, retrain=retrain, **lab.options(150)).samples[0, 0] for kept, retrain in [(1, False), *cases]]
    return Estimate.of(errors - errors[0])


@simulation("numerics.effects.dilution")
def retraining_helps(lab: Lab) -> Trend:
    """With a sparse teacher, the student of maximal stability gains from a cut, and again from retraining."""
    return Trend(_changes(lab, 0.1, [(0.3, False), (0.3, True)]))


@simulation("numerics.effects.dilution")
def dense_retraining_hurts(lab: Lab) -> Trend:
    """With a dense teacher, the student of maximal stability loses by a cut, even if it is retrained."""
    return Trend(_changes(lab, 1, [(0.6, True)]), rising=True)


@digits(dilution.epsilon)
def limits(lab: Lab) -> Agreement:
    """With no examples, or with no weight cut, the error is the limit of its printed formula."""
    return as_printed((dilution.epsilon, [(0, NEAR), "1/2", "1/5"]), (dilution.epsilon, [2, (1, "0.999999"), "1/5"]))
