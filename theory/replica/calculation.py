"""What the derivation of an ensemble hands over: its steps, its formulas and its saddle point."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import S

from ..core.derivation import Derivation
from ..core.special import Floored
from ..core.symbols import Label
from . import energetic
from .blocks import Block, m, written_out
from .channels import Likelihood
from .pieces import typical
from .priors import Prior
from .saddle import Saddle, Sheet, Stage, closed_sheet

PHI, G_S, G_E = sympy.symbols("Phi G_S G_E", real=True)
REPLICATED = Label("ln<Z^m>/n", r"\tfrac{1}{n}\ln\langle Z^m\rangle")
_CONDITIONS = {
    "transition": (Label("Phi_poor", r"\Phi_{\mathrm{poor}}"), Label("Phi_better", r"\Phi_{\mathrm{better}}")),
    "spinodal": (Label("d(alpha)/d(theta)", r"\frac{d\alpha}{d\theta}"), 0),
}


@dataclass(frozen=True)
class Calculation:
    """`formulas` are the observables as a reader sees them. `saddle()` needs every parameter set."""

    derivation: Derivation
    formulas: Mapping[str, sympy.Expr]
    saddle: Callable[[], Saddle]
    conditions: Mapping[str, tuple[sympy.Expr, Any]] | None = None  # of the transition and the spinodal

    def conclude(self, d: Derivation, kind: str) -> None:
        """Add the condition that fixes alpha at the transition or at the spinodal."""
        texts = {
            "transition": "At the transition the poor branch is overtaken by a better one, or by the teacher itself.",
            "spinodal": "At the spinodal the poor branch turns back, and the solution is a double root.",
        }
        if kind == "transition" and not self.conditions:  # the condition speaks of the potential, so show it
            d.equations[PHI] = d.unfolded(self.formulas["potential"])
        left, right = (self.conditions or _CONDITIONS)[kind]
        d.equations[left] = d.step(texts[kind], left, right)


def state_equations(d: Derivation, text: str, equations: Mapping[sympy.Symbol, sympy.Expr], lemma: str = "") -> None:
    """Record {unknown: right-hand side}, after one sentence."""
    for index, (unknown, value) in enumerate(equations.items()):
        sentence = "and" if index else text
        _ = d.lemma(lemma, sentence, unknown, value) if lemma and not index else d.step(sentence, unknown, value)
        d.equations[unknown] = d.unfolded(value)


def slope_at_zero_replicas(replicated: sympy.Expr) -> sympy.Expr:
    """The derivative at m = 0, where each logarithm is that of a total probability, which is one."""
    logs = [e for e in replicated.atoms(sympy.log) if e.has(m)]
    return replicated.xreplace({e: e.args[0] for e in logs}).diff(m).xreplace({m: S.Zero})


def numerical(d: Derivation, quantities: Mapping[Any, sympy.Expr]) -> Stage:
    """Quantities with their named functions written out, ready to compile."""

    def divides_by_chance(e: sympy.Basic) -> bool:
        return bool(e.is_Pow and e.exp.is_negative and isinstance(e.base, Block) and e.base.letter == "Z")

    # Where a chance is below rounding, so is the square that it divides: the floor avoids 0/0 at no cost.
    floored = (
        sympy.sympify(x).replace(divides_by_chance, lambda e: Floored(e.base) ** e.exp) for x in quantities.values()
    )
    return {name: written_out(d, value) for name, value in zip(quantities, floored, strict=True)}


def scales(prior: Prior) -> dict[str, Any]:
    """Between which hats, and down to which variance, the prior can shape the curve."""
    parts = [tuple(map(typical, component)) for component in prior.components]
    gaps = [(a[1] - b[1]) ** 2 for a in parts for b in parts] + [variance for _, _, variance in parts]
    largest = max(mean**2 + variance for _, mean, variance in parts)
    return {
        "finest": min(filter(None, gaps)) * min(part[0] for part in parts),
        "smallest_hat": 1e-6 / largest,
        "discrete": prior.discrete,
    }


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
