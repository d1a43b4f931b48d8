"""What the derivation of an ensemble hands over: its steps, its formulas and its saddle point.

Each step is recorded first, and the calculation goes on with what was recorded.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

import sympy
from sympy import S

from ...core.results.derivation import Derivation
from ...core.symbolic import symbols
from ...core.symbolic.functions import Floored
from ...core.symbolic.symbols import Label, R, alpha, q
from ...saddle.system import Equation, Saddle, Sheet, Stage, closed_sheet
from ..notation import DELTA, G_E, G_S, PHI, PHI_BETTER, PHI_POOR, Block, Q, V, W, m, r, written_out
from ..parts.channels import Likelihood
from ..parts.priors import Prior
from ..parts.stand_ins import typical
from ..terms import energetic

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
    """

    def __init__(
        self,
        derivation: Derivation,
        formulas: Formulas,
        saddle: Callable[[Formulas], Saddle],
        conditions: Mapping[str, tuple[sympy.Expr, sympy.Expr]] = _CONDITIONS,
        lemmas: Mapping[str, str] = _LEMMAS,
    ) -> None:
        self.derivation, self._saddle = derivation, saddle
        self.endings = {name: Derivation(derivation._topic) for name in (*formulas, *conditions)}
        for name, value in formulas.items():
            last, step = self.endings[name], ("On that branch the result is", SYMBOLS[name], value)
            last.conclusion = last.lemma(lemmas[name], *step) if name in lemmas else last.step(*step)
        self.formulas = {name: self.endings[name].conclusion for name in formulas}
        self._conditions = {
            kind: (left, self.endings[kind].step(_EVENTS[kind], left, right))
            for kind, (left, right) in conditions.items()
        }

    def conclude(self, d: Derivation, kind: str) -> None:
        """Add the condition that fixes alpha at the transition or at the spinodal."""
        left, right = self._conditions[kind]
        if left == PHI_POOR:  # the condition speaks of the potential, so show it
            d.equations[PHI] = d.unfolded(self.formulas["potential"])
        d.use(self.endings[kind])
        d.equations[left] = right

    def saddle(self) -> Saddle:
        return dataclasses.replace(self._saddle(self.formulas), events=self._conditions)


def state_equations(d: Derivation, text: str, equations: Stage) -> dict[sympy.Symbol, sympy.Expr]:
    """Record {unknown: right-hand side} after one sentence, and return what was recorded."""
    recorded: dict[sympy.Symbol, sympy.Expr] = {}
    for unknown, value in equations.items():
        recorded[unknown] = (
            d.step("and", unknown, value) if recorded else d.lemma("replica.stationarity", text, unknown, value)
        )
        d.equations[unknown] = d.unfolded(recorded[unknown])
    return recorded


def potential_from_replicas(
    d: Derivation, exponent: sympy.Expr, closed: Callable[[sympy.Expr], sympy.Expr], relation: str = "="
) -> sympy.Expr:
    """Record the replicated exponent, take its slope at zero replicas, and name the terms of that.

    `closed` takes the averages of the entropic term, where they have a closed form.
    """
    text = "One Gaussian variable $t$ decouples the replicas of each weight, and another those of each example."
    replicated = d.lemma("replica.decoupling", text, REPLICATED, exponent, relation)
    # At m = 0 each logarithm is that of a total probability, which is one.
    logs = {e: e.args[0] for e in replicated.atoms(sympy.log) if e.has(m)}
    slope = replicated.xreplace(logs).diff(m).xreplace({m: S.Zero})
    slope = d.lemma("replica.zero_replicas", "The potential is the slope at $m = 0$.", PHI, slope)
    weights, examples = slope.as_independent(alpha, as_Add=True)
    coupling, entropic = weights.as_independent(Block, as_Add=True)
    d.define("It has an entropic term", G_S, closed(entropic))
    d.define("and an energetic term,", G_E, examples / alpha)
    return d.step("so that", PHI, coupling + G_S + alpha * G_E)


def named_terms(d: Derivation) -> dict[sympy.Symbol, sympy.Expr]:
    return {name: value for name, value in d.definitions.items() if name.is_Symbol}


def numerical(d: Derivation, quantities: Mapping[Any, sympy.Expr]) -> dict[Any, sympy.Expr]:
    """Quantities with their named functions and the terms of the potential written out, ready to compile."""

    def divides_by_chance(e: sympy.Basic) -> bool:
        return bool(e.is_Pow and e.exp.is_negative and isinstance(e.base, Block) and e.base.letter == "Z")

    def ready(value: sympy.Expr) -> sympy.Expr:
        value = sympy.sympify(value).xreplace({x: d.definitions[x] for x in (G_S, G_E) if x in d.definitions})
        # Where a chance is below rounding, so is the square that it divides: the floor avoids 0/0 at no cost.
        return written_out(d, value.replace(divides_by_chance, lambda e: Floored(e.base) ** e.exp))

    return {name: ready(value) for name, value in quantities.items()}


def drives(equations: Stage, *hats: sympy.Symbol) -> dict[sympy.Symbol, sympy.Expr]:
    """What one example adds to each hat, by its equation."""
    return {hat: equations[hat].xreplace({alpha: S.One}) for hat in hats}


def uncancelled(d: Derivation, forms: Mapping[sympy.Expr, sympy.Expr], *names: sympy.Symbol) -> Stage:
    """The definitions of these names, in `forms` that keep their digits near the teacher."""
    return {name: d.definitions[name].xreplace(forms) for name in names if name in d.definitions}


def printed(d: Derivation, equations: Stage, *also: Equation) -> tuple[Equation, ...]:
    """What every solution must satisfy: the equations, and the definitions of the symbols in them."""
    named = {name: value for name, value in named_terms(d).items() if name not in (G_S, G_E)}
    return (*(Equation.of(*pair) for pair in numerical(d, {**equations, **named}).items()), *also)


def with_weights_as(
    d: Derivation, formulas: Formulas, potential: sympy.Expr, form: sympy.Expr
) -> tuple[dict[str, sympy.Expr], Equation]:
    """The formulas with `form` for all of the potential but its energetic term, and the equation that allows it."""
    weights = potential.xreplace({G_E: S.Zero})
    found = {name: x - weights + form if x.has(G_S) else x for name, x in formulas.items()}
    return found, Equation.of(form, numerical(d, {PHI: weights})[PHI], str(PHI))


def of_the_prior(prior: Prior) -> dict[str, Any]:
    """What the prior alone tells the solver: the state at zero hats, and the scales on which it shapes the curve."""
    parts = [tuple(map(typical, component)) for component in prior.components]
    gaps = [(a[1] - b[1]) ** 2 for a in parts for b in parts] + [variance for _, _, variance in parts]
    largest = max(mean**2 + variance for _, mean, variance in parts)
    power, shared = prior._power, prior._mean**2
    return {
        "finest": min(filter(None, gaps)) * min(part[0] for part in parts),
        "smallest_hat": 1e-6 / largest,
        "discrete": prior.discrete,
        "at_prior": {R: shared, q: shared, V: power - shared, Q: power},
        "unaligned": unaligned(power) if shared == 0 else {W: q - R**2 / power},
    }


def unaligned(power: sympy.Expr) -> Stage:
    """The geometry of students who have no overlap with the teacher."""
    return {R: S.Zero, W: q, r: S.Zero, DELTA: power}


def teacher_sheet(prior: Prior, channel: Likelihood, potential: sympy.Expr, entropy: sympy.Expr = S.Zero) -> Sheet:
    """The solution in which the student is the teacher."""
    floor = energetic.noise_floor(channel, prior._power)
    return closed_sheet(
        {
            "overlap": 1,
            "epsilon": 0,
            "test_error": floor,
            "nu": floor,
            "entropy": entropy,
            "potential": potential,
            "replicon": 0,
        }
    )


def limit_sheet(prior: Prior, channel: Likelihood) -> Sheet:
    """With endless examples the student becomes the teacher."""
    finite = prior.discrete and channel.deterministic
    return teacher_sheet(
        prior, channel, -prior._entropy if finite else -S.Infinity, S.Zero if prior.discrete else -S.Infinity
    )
