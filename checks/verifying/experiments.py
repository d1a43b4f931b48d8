"""The simulation that suits a result: which sampler, on which model, at which sizes.

Only the model's definition crosses over to `numerics`.
"""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy

from numerics import Teacher, rules, simulate
from numerics.perceptron import _learners
from numerics.perceptron._model import Definition
from numerics.perceptron._study import Study, study
from numerics.teaching.run import OBSERVABLES
from numerics.teaching.student import sees_teacher
from theory import margin, z
from theory.core.arithmetic.backends import FLOATS
from theory.core.compiler.program import compiled
from theory.core.symbolic.symbols import match_names
from theory.replica.about import About, Annealed, Minimum, Thermal
from theory.replica.model import ensemble_of

from ..comparing.points import marks
from ..judging.evidence import Inconclusive

Values = Mapping[str, sympy.Expr]
MAX_ALPHA = 1000
_MAX_GROWTH = 5
_MIN_CELLS = 4  # of the table of a likelihood, between two of its breakpoints
_ISING_RULES = ("clipped_hebb",)  # their teacher and their students have weights +-1


@dataclass(frozen=True)
class Experiment:
    """`perform(n, alpha, samples, seed, jobs)`, with the largest n and the samples that suit it near alpha = 2."""

    method: str
    perform: Callable[..., Study]
    largest: int
    samples: int
    local: bool = False  # whether it stays on the poor branch for as long as that is stable
    span: float = 6  # the largest size over the smallest
    model: Definition = field(default_factory=Definition)
    discrete: bool = False  # whether the students' weights take the values of a discrete prior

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


def is_modelled(result: Any) -> bool:
    """Whether the result belongs to an ensemble of a `Perceptron`."""
    return isinstance(result.about, About)


def siblings(result: Any) -> Any:
    return ensemble_of(result.about.model, result.about.ensemble)


def quantity_of(result: Any) -> str:
    """What a simulation has to measure for this result, such as "epsilon"."""
    return str(result.about.quantity if is_modelled(result) else result.name.rpartition(".")[2])


def experiment_for(result: Any, values: Values) -> Experiment | None:
    """The experiment for a result of a model, or of a rule of the same name; else None."""
    if not is_modelled(result):
        subject, _, observable = result.name.partition(".")
        rule = getattr(rules, subject, None)
        # An adversary's search gives only a bound on the error.
        if not rule or sees_teacher(rule) or observable not in OBSERVABLES or result.arguments != ("alpha",):
            return None
        if subject not in _ISING_RULES:
            return _by_rule(f"rules.{subject}", rule, None, 120, 200)
        found = _by_rule(f"rules.{subject}", rule, Teacher("ising"), 120, 200)
        return replace(found, model=Definition([(1, -1, 0), (1, 1, 0)]), discrete=True)
    model, ensemble = numerical_model(result.about.model, values), result.about.ensemble
    whole = quantity_of(result) in ("potential", "entropy")
    if isinstance(ensemble, Minimum):
        loss = _set(ensemble.loss.expr, values)
        slope = match_names(loss, margin).rewrite(sympy.Piecewise).diff(margin)
        ridge = float(_set(ensemble.ridge, values))
        options: dict[str, Any] = {"loss": _function(loss, margin), "slope": _function(slope, margin), "ridge": ridge}
        found = replace(_by_learner("L-BFGS", _learners.minimiser, model, 96, 100, **options), discrete=False)
        # A small training set is often separable, and then only a ridge gives the loss a minimum.
        return found if ridge else replace(found, largest=192, span=3)
    if isinstance(ensemble, Thermal):
        beta = float(_set(ensemble.beta, values))
        return _by_learner("Metropolis", _learners.thermal, model, 96, 100, local=True, beta=beta, potential=whole)
    if isinstance(ensemble, Annealed):
        found = _by_learner("annealed Metropolis", _learners.averaged, model, 72, 30, local=True, potential=whole)
        # Small discrete students fall onto the teacher too early.
        return replace(found, largest=168, span=3.5) if model.discrete else found
    if quantity_of(result).startswith("transition"):
        return _by_learner("message passing from both sides", _learners.coexistence, model, 720, 50, local=True)
    if model.isotropic and model.noiseless and model.answers_sign and quantity_of(result) in OBSERVABLES:
        rule = functools.partial(rules.bayes, draws=64) if ensemble.vote else rules.gibbs
        return _by_rule("a billiard in the version space", rule, None, 96, 200)
    largest = 480 if model.discrete else 240
    return _by_learner("message passing", _learners.posterior, model, largest, 100, local=True, vote=ensemble.vote)


def numerical_model(model: Any, values: Values) -> Definition:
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


def _set(expr: Any, values: Values) -> sympy.Expr:
    expr = sympy.sympify(expr)
    return expr.subs({symbol: values[symbol.name] for symbol in expr.free_symbols if symbol.name in values})


def _function(expr: sympy.Expr, variable: sympy.Symbol) -> Callable[[np.ndarray], Any]:
    return functools.partial(_evaluate, match_names(expr, variable), variable)


def _evaluate(expr: sympy.Expr, variable: sympy.Symbol, x: np.ndarray) -> Any:
    return compiled((variable,), expr)(FLOATS, x)[0]  # an expression, unlike its code, can be sent to a worker


def _by_learner(
    method: str, learner: Any, model: Definition, largest: int, samples: int, local: bool = False, **options: Any
) -> Experiment:
    perform = functools.partial(study, method, functools.partial(learner, model, **options))
    return Experiment(method, perform, largest, samples, local, model=model, discrete=model.discrete)


def _by_rule(method: str, rule: Any, teacher: Teacher | None, largest: int, samples: int) -> Experiment:
    def perform(n: Sequence[int], alpha: Sequence[float], samples: int, seed: int, jobs: int) -> Study:
        return Study(simulate(rule, teacher, n=n, alpha=alpha, samples=samples, seed=seed, jobs=jobs), {})

    return Experiment(method, perform, largest, samples)
