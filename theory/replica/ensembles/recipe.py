"""The steps from a potential to a saddle point, which every ensemble takes, and what it then hands over.

Each step is recorded first, and the calculation goes on with what was recorded.
"""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import sympy
from sympy import S, acos, atan2, log, sqrt

from ...core import Derivation, Floored, Label, R, alpha, q, symbols, theta
from ...saddle.starts import PHI_BETTER, PHI_POOR
from ...saddle.system import Equation, Stage, System, closed_system
from ..notation import DELTA, G_E, G_S, PHI, Block, Q, V, V_hat, W, m, r, written_out
from ..parts.priors import Prior
from ..parts.stand_ins import typical
from ..terms.energetic import Channel, over_examples
from ..terms.entropic import entropy_of, mean_of, power_of
from .hats import HatForm

Name = TypeVar("Name", str, sympy.Symbol)
Formulas = Mapping[str, sympy.Expr]
REPLICATED = Label("ln<Z^m>/n", r"\tfrac{1}{n}\ln\langle Z^m\rangle")
SYMBOLS = {
    "overlap": Label("cos(theta)", r"\cos\theta"),
    "epsilon": symbols.epsilon,
    "test_error": sympy.Symbol("epsilon_test"),
    "nu": sympy.Symbol("nu"),
    "potential": PHI,
    "entropy": sympy.Symbol("s"),
}
_LEMMAS = {"epsilon": "replica.disagreement", "test_error": "replica.disagreement"}
_EVENTS = {
    "transition": "At the transition the poor branch is overtaken by a better one, or by the teacher itself.",
    "spinodal": "At the spinodal the poor branch turns back, and the solution is a double root.",
}
_CONDITIONS = {
    "transition": (PHI_POOR, PHI_BETTER),
    "spinodal": (Label("d(alpha)/d(theta)", r"\frac{d\alpha}{d\theta}"), S.Zero),
}


class Calculation:
    """A derivation with its last steps: one for each of the `formulas`, and one for each event.

    `saddle(formulas)` needs every parameter set. `conditions` fix the transition and the spinodal in the unknowns.
    A replica calculation gives its `topic`, and its errors then rest on a lemma.
    """

    def __init__(
        self,
        derivation: Derivation,
        formulas: Formulas,
        saddle: Callable[[Formulas], HatForm],
        conditions: Mapping[str, tuple[sympy.Expr, sympy.Expr]] = _CONDITIONS,
        topic: str = "",
    ) -> None:
        self.derivation, self._saddle = derivation, saddle
        self.endings = {name: Derivation(topic) for name in (*formulas, *conditions)}
        for name, value in formulas.items():
            last, step = self.endings[name], ("On that branch the result is", SYMBOLS[name], value)
            last.conclusion = last.lemma(_LEMMAS[name], *step) if topic and name in _LEMMAS else last.step(*step)
        self.formulas = {name: self.endings[name].conclusion for name in formulas}
        self._conditions = dict(conditions)
        for kind, (left, right) in conditions.items():
            self._conditions[kind] = left, self.endings[kind].step(_EVENTS[kind], left, right)

    def conclude(self, d: Derivation, kind: str) -> None:
        """Add the condition that fixes alpha at the transition or at the spinodal."""
        left, right = self._conditions[kind]
        if left == PHI_POOR:  # the condition speaks of the potential, so show it
            d.equations[PHI] = d.unfolded(self.formulas["potential"])
        d.use(self.endings[kind])
        d.equations[left] = right

    def saddle(self) -> HatForm:
        found, unknowns = self._saddle(self.formulas), {x.name: x for x in self.derivation.equations}
        return dataclasses.replace(found, observables={**unknowns, **found.observables}, events=self._conditions)


class Recipe:
    """One replica calculation, with the potential and the equations that `d` has recorded so far."""

    def __init__(self, topic: str, prior: Prior, channel: Channel, opening: str) -> None:
        self.d, self._topic, self._prior, self._channel = Derivation(topic), topic, prior, channel
        self.d.say(opening)
        self.potential: sympy.Expr = S.NaN
        self.equations: dict[sympy.Symbol, sympy.Expr] = {}

    def from_replicas(
        self, weights: sympy.Expr, example: sympy.Expr, closed: Callable[[sympy.Expr], sympy.Expr], relation: str = "="
    ) -> sympy.Expr:
        """Record the exponent of m replicas, take its slope at zero replicas, and name the terms of that.

        `weights` is the exponent with no examples, and `example` the replicas' weight on one label, given t.
        `closed` takes the averages of the entropic term, where they have a closed form.
        """
        d, exponent = self.d, weights + alpha * log(over_examples(self._channel, example))
        text = "One Gaussian variable $t$ decouples the replicas of each weight, and another those of each example."
        replicated = d.lemma("replica.decoupling", text, REPLICATED, exponent, relation)
        # At m = 0 each logarithm is that of a total probability, which is one.
        logs = {e: e.args[0] for e in replicated.atoms(log) if e.has(m)}
        slope = replicated.xreplace(logs).diff(m).xreplace({m: S.Zero})
        slope = d.lemma("replica.zero_replicas", "The potential is the slope at $m = 0$.", PHI, slope)
        rest, examples = slope.as_independent(alpha, as_Add=True)
        coupling, entropic = rest.as_independent(Block, as_Add=True)
        d.define("It has an entropic term", G_S, closed(entropic))
        d.define("and an energetic term,", G_E, examples / alpha)
        self.potential = d.step("so that", PHI, coupling + G_S + alpha * G_E)
        return self.potential

    @property
    def named(self) -> dict[sympy.Symbol, sympy.Expr]:
        """The terms that a symbol stands for."""
        return {name: value for name, value in self.d.definitions.items() if name.is_Symbol}

    def state_equations(self, text: str, equations: Stage) -> None:
        """Record {unknown: right-hand side} after one sentence."""
        d = self.d
        for k, (unknown, value) in enumerate(equations.items()):
            found = d.step("and", unknown, value) if k else d.lemma("replica.stationarity", text, unknown, value)
            self.equations[unknown], d.equations[unknown] = found, d.unfolded(found)

    def keep_on_the_sphere(self, pull: sympy.Expr) -> Stage:
        """Record the V_hat at which Gaussian weights have unit length: V + pull V^2 = 1 with V = 1/(1 + V_hat)."""
        self.state_equations("The students have unit length where", {V_hat: 2 * pull / (1 + sqrt(1 + 4 * pull))})
        return self.solved_for(V_hat)

    def sphere_entropy(self) -> sympy.Expr:
        """The entropic term of the sphere at its saddle point, from the volume of replicas with given overlaps."""
        text = (
            r"On the sphere the hats can be eliminated. Replicas with given overlaps fill a volume $(\det C)^{n/2}$, "
            r"where $C$ holds their overlaps $q$ and the teacher's overlap $R$ with each; with $W = q - R^2$,"
        )
        determinant = self.d.lemma("replica.determinant", text, sympy.Symbol("det_C"), V ** (m - 1) * (V + m * W))
        text = r"The slope of $\tfrac12\ln\det C$ at zero replicas can then stand for all of $\Phi$ but $\alpha G_E$."
        return self.d.step(text, sympy.Symbol("S"), sympy.expand((log(determinant) / 2).diff(m).subs(m, 0)))

    def overlap(self, who: str, cosine: sympy.Expr) -> sympy.Expr:
        """Define theta, and return its cosine."""
        self.d.define(f"{who} meets the teacher at the angle", theta, acos(cosine))
        return sympy.cos(self.d.definitions[theta])

    def calculation(self, formulas: Formulas, saddle: Callable[[Formulas], HatForm]) -> Calculation:
        return Calculation(self.d, formulas, saddle, topic=self._topic)

    def solved_for(self, *unknowns: sympy.Symbol) -> dict[sympy.Symbol, sympy.Expr]:
        return {x: self.equations[x] for x in unknowns}

    def drives(self, *hats: sympy.Symbol) -> dict[sympy.Symbol, sympy.Expr]:
        """What one example adds to each hat, by its equation."""
        return {hat: self.equations[hat].xreplace({alpha: S.One}) for hat in hats}

    def uncancelled(self, forms: Mapping[sympy.Expr, sympy.Expr], *names: sympy.Symbol) -> Stage:
        """The definitions of these names, in `forms` that keep their digits near the teacher."""
        return {name: self.d.definitions[name].xreplace(forms) for name in names if name in self.d.definitions}

    def geometry(self, length: sympy.Expr, spread: sympy.Expr) -> Stage:
        """r, Delta and theta by W = q - R^2/rho, for students of this squared length whose variance is `spread`."""
        power = self._channel.power
        angle = atan2(sqrt(power * (spread + W)), R, evaluate=False)
        forms = {power - R**2 / q: power * W / q, acos(R / sqrt(power * length)): angle}
        return self.uncancelled(forms, r, DELTA, theta)

    def saddle(
        self, formulas: Formulas, drives: Stage, stages: Sequence[Stage], sphere: sympy.Expr | None = None, **rest: Any
    ) -> HatForm:
        """The equations ready to compile, with those that every solution must satisfy. `rest` goes to `HatForm`.

        `sphere` stands in for all of the potential but its energetic term, and the two must then agree.
        """
        d, named = self.d, {name: value for name, value in self.named.items() if name not in (G_S, G_E)}
        printed = [Equation.of(*pair) for pair in numerical(d, self.equations | named).items()]
        if sphere is not None:
            weights = self.potential.xreplace({G_E: S.Zero})
            formulas = {name: x - weights + sphere if x.has(G_S) else x for name, x in formulas.items()}
            printed.append(Equation.of(sphere, numerical(d, {PHI: weights})[PHI], str(PHI)))
        ready = tuple(numerical(d, stage) for stage in stages)
        return HatForm(numerical(d, drives), ready, numerical(d, formulas), printed=tuple(printed), **rest)

    def teacher(self, gain: sympy.Expr, entropy: sympy.Expr = S.Zero) -> System:
        """The teacher itself, which a discrete prior can reach. The examples add `gain` to its potential."""
        return self._as_the_teacher(gain - entropy_of(self._prior), entropy)

    def limit(self) -> System:
        """With endless examples the student becomes the teacher."""
        discrete = self._prior.discrete
        potential = -entropy_of(self._prior) if discrete and self._channel.deterministic else -S.Infinity
        return self._as_the_teacher(potential, S.Zero if discrete else -S.Infinity)

    def _as_the_teacher(self, potential: sympy.Expr, entropy: sympy.Expr) -> System:
        order = dict.fromkeys("qRQ", self._channel.power) | {"V": 0, "q_hat": S.Infinity, "R_hat": S.Infinity}
        return teacher_system(self._channel.noise_floor(), potential, entropy, **order)


def numerical(d: Derivation, quantities: Mapping[Name, sympy.Expr]) -> dict[Name, sympy.Expr]:
    """Quantities with their named functions and the terms of the potential written out, ready to compile."""

    def divides_by_chance(e: sympy.Basic) -> bool:
        return bool(e.is_Pow and e.exp.is_negative and isinstance(e.base, Block) and e.base.letter == "Z")

    def ready(value: sympy.Expr) -> sympy.Expr:
        value = sympy.sympify(value).xreplace({x: d.definitions[x] for x in (G_S, G_E) if x in d.definitions})
        # Where a chance is below rounding, so is the square that it divides: the floor avoids 0/0 at no cost.
        return written_out(d, value.replace(divides_by_chance, lambda e: Floored(e.base) ** e.exp))

    return {name: ready(value) for name, value in quantities.items()}


def of_the_prior(prior: Prior) -> dict[str, Any]:
    """What the prior alone tells the solver: the state at zero hats, and the scales on which it shapes the curve."""
    parts = [tuple(map(typical, component)) for component in prior.components]
    gaps = [(a[1] - b[1]) ** 2 for a in parts for b in parts] + [variance for _, _, variance in parts]
    largest = max(mean**2 + variance for _, mean, variance in parts)
    power, shared = power_of(prior), mean_of(prior) ** 2
    return {
        "finest": min(filter(None, gaps)) * min(part[0] for part in parts),
        "smallest_hat": 1e-6 / largest,
        "discrete": prior.discrete,
        "spread": V,
        "at_prior": {R: shared, q: shared, V: power - shared, Q: power},
        "unaligned": unaligned(power) if shared == 0 else {W: q - R**2 / power},
    }


def unaligned(power: sympy.Expr) -> Stage:
    """The geometry of students who have no overlap with the teacher."""
    return {R: S.Zero, W: q, r: S.Zero, DELTA: power}


def teacher_system(floor: sympy.Expr, potential: sympy.Expr, entropy: sympy.Expr = S.Zero, **order: object) -> System:
    """The solution in which the student is the teacher, whose test error is `floor`."""
    errors = {"overlap": 1, "epsilon": 0, "test_error": floor, "nu": floor}
    return closed_system({**errors, **order, "entropy": entropy, "potential": potential, "replicon": 0})
