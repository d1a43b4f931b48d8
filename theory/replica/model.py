"""A perceptron model: a prior for the teacher's weights, and a channel for its labels."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import sympy

from ..core.methods import Exact
from ..core.result import rename
from . import annealed, bayes_optimal, convex, thermal
from .calculation import Calculation
from .channels import Likelihood
from .ensembles import Ensemble
from .losses import Convex
from .parts import parameter
from .priors import Prior

MAX_BETA = 300
MAX_DIGITS, MAX_NESTED_DIGITS = 1000, 60
ERRORS = ("overlap", "epsilon", "test_error")
STATE = (*ERRORS, "potential", "entropy")


class Perceptron:
    """A teacher with weights from `prior`, whose field becomes a label through `channel`.

    Its ensembles are `quenched`, `annealed`, `bayes`, `thermal(beta)` and `minimise(loss, ridge)`.
    A free symbol in any part becomes a keyword argument of their results.

    >>> from theory import Perceptron, channels, priors
    >>> Perceptron(priors.Gaussian(), channels.Flip("0.1")).quenched.overlap(1, digits=10)
    0.3216246091
    """

    __module__ = "theory"

    def __init__(self, prior: Prior, channel: Likelihood) -> None:
        if not isinstance(prior, Prior):
            raise ValueError(f"the prior must be one of theory.priors, such as priors.Ising(), not {prior!r}")
        if not isinstance(channel, Likelihood):
            raise ValueError(f"the channel must be one of theory.channels, such as channels.Sign(), not {channel!r}")
        self.prior, self.channel = prior, channel
        self._details: dict[str, dict[str, Any]] = {}  # a built-in subject's sources and errata, by ensemble

    @functools.cached_property
    def quenched(self) -> Ensemble:
        """One student from the posterior; without noise, from the version space (the Gibbs rule)."""
        return self._ensemble("quenched", STATE, lambda values: bayes_optimal.derive(*self._at(values), vote=False))

    @functools.cached_property
    def bayes(self) -> Ensemble:
        """The majority vote of the posterior's students."""
        return self._ensemble("bayes", ERRORS, lambda values: bayes_optimal.derive(*self._at(values), vote=True))

    @functools.cached_property
    def annealed(self) -> Ensemble:
        """The posterior's weight, averaged over the examples before its logarithm is taken."""
        return self._ensemble("annealed", STATE, lambda values: annealed.derive(*self._at(values)))

    def thermal(self, beta: Any) -> Ensemble:
        """One student from the prior times exp(-beta mistakes). `beta` is a number up to 300, or a symbol."""
        return self._thermal(self._read_beta(beta))

    def minimise(self, loss: Convex, ridge: Any) -> Ensemble:
        """The real weights that minimise the summed loss plus ridge times half their squared length."""
        if not isinstance(loss, Convex):
            raise ValueError(f"the loss must be one of theory.losses, such as losses.Hinge(), not {loss!r}")
        ridge = parameter("ridge", ridge, 0, ends="[)")

        def calculate(values: Exact) -> Calculation:
            return convex.derive(
                *self._at(values), loss._at(values), parameter("ridge", ridge.subs(values), 0, ends="[)")
            )

        found = self._ensemble("minimise", ERRORS, calculate, f"({loss}, {ridge})", loss._symbols | ridge.free_symbols)
        found._loss, found._ridge = loss, ridge  # type: ignore[attr-defined]
        if ridge == 0 and not found._parameters:
            found._solved(())  # refuses at once if the data are always separable
        return found

    def _read_beta(self, beta: Any) -> sympy.Expr:
        endless = self.channel.deterministic and str(beta) in ("oo", "inf")
        return sympy.oo if endless else parameter("beta", beta, 0, MAX_BETA, "[]")

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def _thermal(self, beta: sympy.Expr) -> Ensemble:
        if beta is sympy.oo:
            return self.quenched

        def calculate(values: Exact) -> Calculation:
            return thermal.derive(*self._at(values), parameter("beta", beta.subs(values), 0, MAX_BETA, "[]"))

        found = self._ensemble("thermal", (*STATE, "nu"), calculate, f"({beta})", beta.free_symbols)
        found._beta = beta  # type: ignore[attr-defined]
        return found

    def _at(self, values: Exact) -> tuple[Prior, Likelihood]:
        return (self.prior._at(values), self.channel._at(values)) if values else (self.prior, self.channel)

    def _ensemble(
        self,
        kind: str,
        quantities: Sequence[str],
        calculate: Callable[[Exact], Calculation],
        call: str = "",
        symbols: Any = (),
    ) -> Ensemble:
        details: dict[str, Any] = {
            "source": "derived from the model's definition",
            "status": "annealed" if kind == "annealed" else "replica-symmetric",
            "max_digits": MAX_NESTED_DIGITS if self.channel._needs_quadrature else MAX_DIGITS,
            "parameters": sorted({*self.prior._symbols, *self.channel._symbols, *symbols}, key=str),
        }
        doc = getattr(type(self), kind).__doc__
        found: Any = Ensemble(doc, calculate, quantities, **details | self._details.get(kind, {}))
        found._kind, found._model = kind, self
        rename(found, f"{self!r}.{kind}{call}")
        return found

    def __repr__(self) -> str:
        return f"Perceptron({self.prior!r}, {self.channel!r})"
