"""A perceptron model: a prior for the teacher's weights, and a channel for its labels."""

import functools
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

import sympy

from ..core.results.methods import Exact
from ..core.results.result import rename
from .ensembles import annealed, minimum, posterior, thermal
from .ensembles.ensemble import Ensemble
from .ensembles.recipe import Calculation
from .parts.channels import Likelihood
from .parts.losses import Convex
from .parts.part import parameter
from .parts.priors import Prior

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
        self._address = ""  # where a built-in model is found, as "module:name"

    @functools.cached_property
    def quenched(self) -> Ensemble:
        """One student from the posterior; without noise, from the version space (the Gibbs rule)."""
        return self._ensemble("quenched", STATE, lambda values: posterior.derive(*self._at(values), vote=False))

    @functools.cached_property
    def bayes(self) -> Ensemble:
        """The majority vote of the posterior's students."""
        return self._ensemble("bayes", ERRORS, lambda values: posterior.derive(*self._at(values), vote=True))

    @functools.cached_property
    def annealed(self) -> Ensemble:
        """The posterior's weight, averaged over the examples before its logarithm is taken."""
        return self._ensemble("annealed", STATE, lambda values: annealed.derive(*self._at(values)))

    def thermal(self, beta: Any) -> Ensemble:
        """One student from the prior times exp(-beta mistakes). `beta` is a number up to 300, or a symbol."""
        return self._thermal(_read_beta(beta, self.channel))

    def minimise(self, loss: Convex, ridge: Any) -> Ensemble:
        """The real weights that minimise the summed loss plus ridge times half their squared length."""
        if not isinstance(loss, Convex):
            raise ValueError(f"the loss must be one of theory.losses, such as losses.Hinge(), not {loss!r}")
        ridge = parameter("ridge", ridge, 0, ends="[)")

        def calculate(values: Exact) -> Calculation:
            return minimum.derive(
                *self._at(values), loss._at(values), parameter("ridge", ridge.subs(values), 0, ends="[)")
            )

        found = self._ensemble("minimise", ERRORS, calculate, (loss, ridge), loss._symbols | ridge.free_symbols)
        found._loss, found._ridge = loss, ridge  # type: ignore[attr-defined]
        if ridge == 0 and not found._parameters:
            found._solved(())  # refuses at once if the data are always separable
        return found

    @functools.lru_cache(maxsize=64)  # noqa: B019
    def _thermal(self, beta: sympy.Expr) -> Ensemble:
        if beta is sympy.oo:
            return self.quenched

        def calculate(values: Exact) -> Calculation:
            prior, channel = self._at(values)
            known = _read_beta(_from_above(beta, values), channel)
            if known is sympy.oo:
                return posterior.derive(prior, channel, vote=False, cold=True)
            return thermal.derive(prior, channel, known)

        found = self._ensemble("thermal", (*STATE, "nu"), calculate, (beta,), beta.free_symbols)
        found._beta = beta  # type: ignore[attr-defined]
        return found

    def _at(self, values: Exact) -> tuple[Prior, Likelihood]:
        return (self.prior._at(values), self.channel._at(values)) if values else (self.prior, self.channel)

    def _ensemble(
        self,
        kind: str,
        quantities: Sequence[str],
        calculate: Callable[[Exact], Calculation],
        given: tuple[Any, ...] = (),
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
        found._recipe = (getattr(self, kind), given) if given else (getattr, (self, kind))
        rename(found, f"{self!r}.{kind}" + (f"({', '.join(map(str, given))})" if given else ""))
        return found

    def __reduce__(self) -> tuple[Any, ...]:
        """Generated code cannot be pickled, so a copy derives its own."""
        return (pkgutil.resolve_name, (self._address,)) if self._address else (Perceptron, (self.prior, self.channel))

    def __repr__(self) -> str:
        return f"Perceptron({self.prior!r}, {self.channel!r})"


def _read_beta(beta: Any, channel: Likelihood) -> sympy.Expr:
    endless = channel.deterministic and str(beta) in ("oo", "inf")
    return sympy.oo if endless else parameter("beta", beta, 0, MAX_BETA, "[]")


def _from_above(beta: sympy.Expr, values: Exact) -> sympy.Expr:
    """Beta at these values. Where it divides by one of them, as 1/T does at T = 0, it is the limit from above."""
    for symbol, value in values.items():
        direct = beta.subs(symbol, value)
        beta = sympy.limit(beta, symbol, value, "+") if direct.has(sympy.zoo, sympy.nan) else direct
    return beta
