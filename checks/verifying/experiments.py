"""The simulation that suits a result: which sampler, on which model, at which sizes.

Only the model's definition crosses over to `numerics`.
"""

import enum
import functools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, cast

import numpy as np
import sympy

from numerics import Teacher, rules, simulate
from numerics.perceptron._learners import Counts, averaged, coexistence, minimiser, posterior, thermal
from numerics.perceptron._model import Definition
from numerics.perceptron._study import Study, study
from numerics.teaching import OBSERVABLES, Rule, sees_teacher
from theory import margin, z
from theory.core import FLOATS, Result, compiled, match_names
from theory.replica.about import About, Annealed, Minimum, Posterior, Thermal
from theory.replica.ensembles.ensemble import Ensemble
from theory.replica.model import Perceptron, ensemble_of

from ..comparing.points import marks
from ..judging import MESSAGE_PASSING, Inconclusive, Indirect

Values = Mapping[str, sympy.Expr]
MAX_ALPHA = 1000
_MAX_GROWTH = 5
_MIN_CELLS = 4  # of the table of a likelihood, between two of its breakpoints
_ISING_RULES = ("clipped_hebb",)  # their teacher and their students have weights +-1
_ERRORS = ("overlap", "epsilon", "test_error")
INTEGRATED = ("potential", "entropy")  # Metropolis gets these only by integrating along a path


class Design(enum.Enum):
    """Where the runs that test a result are made."""

    CURVE = enum.auto()  # at the loads given
    TRANSITION = enum.auto()  # on both branches, at the predicted load
    SPINODAL = enum.auto()  # on either side of the predicted load
    CLAIMS = enum.auto()  # nowhere: the event has no sampler, though claims may bear on it


_EVENTS = {
    "transition.alpha": Design.TRANSITION,
    "transition.epsilon": Design.TRANSITION,
    "spinodal.alpha": Design.SPINODAL,
    "spinodal.epsilon": Design.CLAIMS,
}


class Budget(NamedTuple):
    n: Sequence[int]
    samples: int
    seed: int
    jobs: int


@dataclass(frozen=True)
class Experiment:
    """`sampler(n, alpha, samples, seed, jobs)`, with the largest n and the samples that suit it near alpha = 2."""

    method: str
    sampler: Callable[..., Study]
    largest: int
    samples: int
    local: bool = False  # whether it stays on the poor branch for as long as that is stable
    span: float = 6  # the largest size over the smallest
    model: Definition = field(default_factory=Definition)
    discrete: bool = False  # whether the students' weights take the values of a discrete prior
    values: Values = field(default_factory=dict)  # of the model's parameters
    by: Indirect | None = None  # what its evidence takes for granted

    def perform(self, loads: Iterable[float], budget: Budget) -> Study:
        return self.sampler(budget.n, list(loads), budget.samples, budget.seed, budget.jobs)

    def sizes(self, loads: Sequence[float], wanted: float = 0) -> list[int]:
        """The sizes that suit these loads, raised within reason until the largest is `wanted`."""
        if max(loads) > MAX_ALPHA:
            raise Inconclusive(f"no simulation is set up beyond alpha = {MAX_ALPHA}; give n to choose your own sizes")
        # Smaller for many examples, to bound the cost; larger for few, so that the smallest size has some.
        fewest, most = min((load for load in loads if load), default=1), max(*loads, 0.1)
        scale = math.sqrt(3 / max(most, 3)) * max(1, 40 / (fewest * self.largest))
        largest = max(self.largest * min(scale, 8 / math.sqrt(most)), 36)
        largest = max(largest, min(wanted + 2, _MAX_GROWTH * largest))
        return [4 * round(size / 4) for size in np.geomspace(max(largest / self.span, 12), largest, 4)]


def about(result: Result) -> About[Perceptron]:
    """For a result of a `Perceptron`."""
    return cast(About[Perceptron], result.about)


def siblings(result: Result) -> Ensemble:
    return ensemble_of(about(result).model, about(result).ensemble)


def quantity_of(result: Result) -> str:
    """What a simulation has to measure for this result, such as "epsilon", or "alpha" at an event."""
    return (result.about.quantity if isinstance(result.about, About) else result.name).rpartition(".")[2]


def design_of(result: Result) -> Design | None:
    """None unless a sampler is known to measure just this quantity: a study counts zero for any other."""
    known: Sequence[str]
    match result.about:
        case About(_, ensemble, quantity) if quantity in _EVENTS:
            return _EVENTS[quantity] if ensemble == Posterior(vote=False) else Design.CLAIMS
        case About(_, Posterior(vote=True) | Minimum(), quantity):
            known = _ERRORS
        case About(_, Posterior() | Annealed(), quantity):
            known = (*_ERRORS, *INTEGRATED)
        case About(_, Thermal(), quantity):
            known = (*_ERRORS, *INTEGRATED, "nu")
        case _:
            subject, _, quantity = result.name.partition(".")
            rule = getattr(rules, subject, None)
            # An adversary's search gives only a bound on the error.
            known = OBSERVABLES if rule and not sees_teacher(rule) and result.arguments == ("alpha",) else ()
    return Design.CURVE if quantity in known else None


def experiment_for(result: Result, values: Values) -> Experiment:
    """The experiment for a result that has a design: that of its model, or the rule of the same name."""
    if not isinstance(result.about, About):
        subject = result.name.partition(".")[0]
        teacher = Teacher("ising") if subject in _ISING_RULES else None
        found = _by_rule(f"rules.{subject}", getattr(rules, subject), teacher, 120, 200)
        return replace(found, model=Definition([(1, -1, 0), (1, 1, 0)]), discrete=True) if teacher else found
    model, quantity = numerical_model(result.about.model, values), quantity_of(result)
    integrated, on_errors = quantity in INTEGRATED, quantity in _ERRORS

    def by(method: str, learner: Callable[..., Counts], largest: int, samples: int, **options: object) -> Experiment:
        sampler = functools.partial(study, method, functools.partial(learner, model, **options))
        return Experiment(method, sampler, largest, samples, True, model=model, discrete=model.discrete, values=values)

    match result.about.ensemble:
        case Minimum(loss, penalty):
            expr, ridge = match_names(_set(loss.expr, values), margin), float(_set(penalty, values))
            value, slope = (_function(x, margin) for x in (expr, expr.rewrite(sympy.Piecewise).diff(margin)))
            found = by("L-BFGS", minimiser, 96, 100, loss=value, slope=slope, ridge=ridge)
            found = replace(found, local=False, discrete=False)
            # A small training set is often separable, and then only a ridge gives the loss a minimum.
            return found if ridge else replace(found, largest=192, span=3)
        case Thermal(beta):
            return by("Metropolis", thermal, 96, 100, beta=float(_set(beta, values)), potential=integrated)
        case Annealed():
            found = by("annealed Metropolis", averaged, 72, 30, potential=integrated)
            # Small discrete students fall onto the teacher too early.
            return replace(found, largest=168, span=3.5) if model.discrete else found
        case Posterior() if design_of(result) is Design.TRANSITION:
            found = by("message passing from both sides", coexistence, 720, 50)
        case Posterior(vote) if model.isotropic and model.noiseless and model.answers_sign and on_errors:
            rule = functools.partial(rules.bayes, draws=64) if vote else rules.gibbs
            return replace(_by_rule("a billiard in the version space", rule, None, 96, 200), values=values)
        case Posterior(vote):
            found = by("message passing", posterior, 480 if model.discrete else 240, 100, vote=vote)
    return replace(found, by=MESSAGE_PASSING)


def numerical_model(model: Perceptron, values: Values) -> Definition:
    """A `theory.Perceptron` with its parameters set, as `numerics` takes it."""
    components = [[float(_set(x, values)) for x in part] for part in model.prior.components]
    likelihood = match_names(_set(model.channel.likelihood, values), z)
    found = Definition(components, _function(likelihood, z), model.prior.spherical)
    breaks = np.unique(np.round([place for place, width in marks(likelihood, "z", {}) if not width], 12))
    if (np.diff(breaks) < _MIN_CELLS * found.chance.cell).any():
        raise Inconclusive(
            "two breakpoints of the likelihood are too close, beside the field's spread, to be simulated"
        )
    return found


def _set(expr: sympy.Expr, values: Values) -> sympy.Expr:
    return expr.subs({symbol: values[symbol.name] for symbol in expr.free_symbols if symbol.name in values})


def _function(expr: sympy.Expr, variable: sympy.Symbol) -> Callable[[np.ndarray], np.ndarray]:
    return functools.partial(_evaluate, match_names(expr, variable), variable)


def _evaluate(expr: sympy.Expr, variable: sympy.Symbol, x: np.ndarray) -> np.ndarray:
    return compiled((variable,), expr)(FLOATS, x)[0]  # an expression, unlike its code, can be sent to a worker


def _by_rule(method: str, rule: Rule, teacher: Teacher | None, largest: int, samples: int) -> Experiment:
    def sampler(n: Sequence[int], alpha: Sequence[float], samples: int, seed: int, jobs: int) -> Study:
        return Study(simulate(rule, teacher, n=n, alpha=alpha, samples=samples, seed=seed, jobs=jobs), {})

    return Experiment(method, sampler, largest, samples)
