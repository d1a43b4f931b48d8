"""Spoiling lemmas. A lemma is spoiled as it is recorded, so all that follows from it is derived and solved anew."""

import contextlib
import importlib
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction

from numerics.core.running.replay import Recording
from theory.core import Result, catalogue, find
from theory.core.results.result import results_in
from theory.core.results.spoiling import Lemma, watching

from ..claim import Lab, claims_of
from .results import notices

_ENSEMBLES = ("quenched", "bayes", "annealed", "thermal", "minimise", "student")


def owners() -> list[str]:
    """The built-in results, and the families of results that a user's own model gives."""
    return [*catalogue(), *(f"Perceptron.{kind}" for kind in _ENSEMBLES), "Unsupervised.quenched", "online.Rule"]


def inside(names: Sequence[str]) -> list[Lemma]:
    """The lemmas in the derivations of these owners."""
    with _imported_anew(), watching() as watch:
        for name in names:
            for result in _examples(name):
                _ = result.derivation
    return [x for x in watch.read if isinstance(x, Lemma)]


def label(lemma: Lemma) -> str:
    """Such as "hebb: epsilon"."""
    place = lemma.module.rpartition(".")[2]
    return f"{place}{f' ({lemma.topic})' if lemma.topic not in place else ''}: {lemma.lhs}"


def trial(lemmas: Sequence[Lemma], lab: Lab) -> dict[Lemma, bool]:
    """Whether the one claim that these lemmas name notices each. None counts if it does not pass to begin with."""
    recording: Recording = {}
    sound = not _stops(lemmas[0].claim, lab, recording, None)
    return {lemma: sound and _stops(lemma.claim, lab, recording, lemma) for lemma in lemmas}


def _stops(name: str, lab: Lab, recording: Recording, lemma: Lemma | None) -> bool:
    factor = Fraction(1, 3) if lemma and lemma.relation == "<=" else Fraction(3)  # a looser bound would still be true
    with _imported_anew():
        with watching(lemma, factor):  # a subject may derive as it is imported
            try:
                claim = claims_of(name.partition(".")[0])[name]
            except Exception:
                return True
        return notices(claim, lab, recording, lemma, factor)


def _examples(name: str) -> list[Result]:
    """The result of this name, or for a family those of models that between them take every path of its derivation."""
    theory = importlib.import_module("theory")
    if name == "online.Rule":
        return list(results_in(theory.online.Rule(1 - theory.margin, drift="1/10", decay="1/5")))
    if name == "Unsupervised.quenched":
        return [theory.Unsupervised(theory.priors.Spherical(), 2 ** -abs(theory.z)).quenched.potential]
    if not name.startswith("Perceptron."):
        return [find(name)]
    priors, channels, kind = theory.priors, theory.channels, name.partition(".")[2]
    weights = priors.Discrete([-1, 0, 2]), priors.Sparse("1/2"), priors.Spherical()
    parts = zip(weights, (channels.Sign(), channels.Door(1), channels.Flip("1/10")), strict=True)
    arguments = {
        "student": (priors.Discrete([-1, 1, 3]),),
        "thermal": (1,),
        "minimise": (theory.losses.Hinge(), 1),
    }.get(kind)
    real = [(priors.Gaussian(), channels.Real(theory.z, variance=1))] * (kind in ("quenched", "bayes"))
    real += [(priors.Sparse("1/2"), channels.Real(theory.z, variance=1))] * (kind == "student")
    ensembles = (getattr(theory.Perceptron(*pair), kind) for pair in (*parts, *real))
    found = [x(*arguments) if arguments else x for x in ensembles]
    if kind == "minimise":
        losses, labels = theory.losses, (channels.Sign(), channels.Real(theory.z + 1, 1))
        signs, linear = (theory.Perceptron(priors.Gaussian(), channel) for channel in labels)
        found += [linear.minimise(losses.Huber(1), 1, 1), signs.minimise(losses.Hinge(), "0+")]
        found += [model.minimise(losses.Absolute(), "0+") for model in (signs, linear)]
    return [result for x in found for result in results_in(x)]


@contextlib.contextmanager
def _imported_anew() -> Iterator[None]:
    """Subjects and claims that hold nothing derived, and that are forgotten afterwards with all that they cached."""

    def take() -> dict[str, object]:
        names = [x for x in sys.modules if f"{x}.".startswith(("theory.", "checks.claims.", "checks.verifying."))]
        return {name: sys.modules.pop(name) for name in names if not f"{name}.".startswith("theory.core.")}

    usual = take()
    try:
        yield
    finally:
        take()
        sys.modules.update(usual)  # type: ignore[arg-type]
        for name in ("claims", "verifying"):  # which chooses an experiment by the classes of the theory
            if f"checks.{name}" in usual:
                vars(sys.modules["checks"])[name] = usual[f"checks.{name}"]
