"""The fully connected committee: K hidden units that all see the same inputs, and vote."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from ..core import count, rename
from ..saddle.saddle_point import Undefined
from .about import About, Posterior
from .breaking import groups
from .ensembles import many_units
from .ensembles.calculation import Calculation
from .ensembles.committee import members, posterior
from .ensembles.ensemble import Ensemble
from .model import MAX_DIGITS, MAX_NESTED_DIGITS, Notes, OfASubject
from .parts.channels import Sign
from .parts.priors import Prior, require_for_units
from .setup import Setup

MAX_UNITS = 1000
_REACH = 9  # digits of a float, since the averages over several units are taken in doubles alone
_STATE = ("overlap", "epsilon", "potential", "entropy")
_UNSPECIALISED = "The branch on which all units have the same overlaps with the teacher's, whether it is stable or not."


class Committee:
    """A teacher whose label is the sign of the sum of the signs of `K` units, each with weights from `prior`.

    A tie is a third label, 0. Alpha counts examples per input; with K = oo it counts them per weight.
    Its ensembles are `quenched` and `bayes`. Each has the branch on which the units stay alike as `unspecialised`.

    >>> from theory import Committee, priors
    >>> Committee(priors.Gaussian(), 2).quenched.onset.alpha(digits=10)
    2.052382430
    """

    __module__ = "theory"
    _notes: Mapping[str, Notes] = {}

    def __init__(self, prior: Prior, K: object) -> None:
        require_for_units(prior, "committee")
        self.prior, self.K = prior, sympy.oo if str(K) in ("oo", "inf") else count("K", K, 1, MAX_UNITS)

    @functools.cached_property
    def quenched(self) -> Ensemble:
        """One committee from those that give every example its label (the Gibbs rule)."""
        return self._ensemble("quenched", Posterior(vote=False), _STATE)

    @functools.cached_property
    def bayes(self) -> Ensemble:
        """The best guess that those committees allow: their mean weights, and their vote on a fresh label."""
        return self._ensemble("bayes", Posterior(vote=True), _STATE[:2])

    @property
    def annealed(self) -> None:
        """Raises `ValueError`, since a committee has no annealed ensemble here. Use `quenched` or `bayes`."""
        raise Undefined("the annealed approximation of a committee is out of scope; use quenched or bayes")

    def _derive(self, learning: Posterior, specialises: bool) -> Calculation:
        if self.K is sympy.oo:
            return many_units.of_a_committee(self.prior, learning)
        if self.K == 1:
            return Setup(self.prior, Sign(), learning).derive()
        return posterior.derive(self.prior, self.K, vote=learning.vote, specialises=specialises)

    def _ensemble(self, name: str, learning: Posterior, quantities: Sequence[str]) -> Ensemble:
        shared = Notes(source="derived from the model's definition") | self._notes.get(name, {})
        exact = self.K in (1, sympy.oo)  # then one example needs a single average
        details: dict[str, Any] = {
            "quantities": quantities,
            "status": "replica-symmetric",
            "max_digits": MAX_DIGITS if exact else MAX_NESTED_DIGITS,
            "reach": None if exact else {"equations": _REACH},
        }
        kind = members.OfACommittee if self.K <= posterior.MAX_SPECIALISED else members.WithoutEquilibrium
        found = (members.OfManyUnits if self.K is sympy.oo else kind)(
            getattr(Committee, name).__doc__,
            lambda _: self._derive(learning, specialises=True),
            about=functools.partial(About, self, learning),
            recipe=(getattr, (self, name)),
            one_step=functools.partial(groups.of_a_posterior, self, "committees"),
            **details,
            **shared,
        )
        if self.K is not sympy.oo:
            vars(found)["unspecialised"] = members.Unspecialised(
                _UNSPECIALISED,
                lambda _: self._derive(learning, specialises=False),
                about=lambda quantity: About(self, learning, f"unspecialised.{quantity}"),
                recipe=(getattr, (found, "unspecialised")),
                source=shared["source"],
                **details,
            )
        rename(found, f"{self!r}.{name}")
        return found

    def __reduce__(self) -> tuple[object, ...]:
        return Committee, (self.prior, self.K)

    def __repr__(self) -> str:
        return f"Committee({self.prior!r}, {self.K})"


class BuiltInCommittee(OfASubject, Committee):
    pass
