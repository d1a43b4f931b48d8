"""The subjects as a reader meets them: their order, titles, introductions and their errata."""

import importlib.util
import re
from collections.abc import Iterable

from theory.core import Erratum, Group, Result
from theory.core.results.catalogue import subject_of, subjects

_FIRST = ("hebb", "spherical", "ising", "transitions", "replica", "committee", "bounds", "storage", "online")
_ENSEMBLES = {"quenched": "Gibbs learning", "bayes": "Bayes learning", "annealed": "The annealed approximation"}


def reading_order(names: Iterable[str]) -> list[str]:
    """The subjects of these names: first those that the others build on."""
    return sorted(set(map(subject_of, names)), key=lambda x: (_FIRST.index(x) if x in _FIRST else len(_FIRST), x))


def errata_of(results: Iterable[Result]) -> list[Erratum]:
    return sorted({erratum for result in results for erratum in result.errata}, key=_place)


def _place(erratum: Erratum) -> tuple[object, ...]:
    """Sources by year; in each, equations, then figures, then sections, by number."""
    source, _, where = erratum.where.partition(", ")
    kind = next((i for i, word in enumerate(("Eq", "Fig")) if word in where), 2)
    side = where.lower().startswith("after") - where.lower().startswith("before")
    return source[-6:], source, kind, [int(x) for x in re.findall(r"\d+", where)], side, str(erratum)


def introduction(subject: str) -> str:
    """The docstring of a subject's theory, or else of its claims or figures, as plain paragraphs."""
    packages = ("theory", "checks.claims", "checks.figures")
    modules = (importlib.util.find_spec(f"{package}.{subject}") for package in packages)
    found = next((importlib.import_module(spec.name).__doc__ for spec in modules if spec), None) or ""
    return "\n\n".join(" ".join(part.split()) for part in found.partition(">>>")[0].strip().split("\n\n"))


def title(description: str) -> str:
    """The opening phrase of a docstring."""
    phrase = re.split(r" \(|[:;.](?:\s|$)", " ".join(description.split()))[0]
    return phrase if ", or " in phrase else phrase.partition(", ")[0]


def group_title(group: Group) -> str:
    return _ENSEMBLES.get(group.name.rpartition(".")[2]) or title(group.__doc__ or "")


def solved_together(result: Result) -> Group | None:
    """The ensemble or the rule of a subject that a result belongs to."""
    subject, *path = result.name.split(".")
    if subject not in subjects() or len(path) < 2:
        return None
    found = getattr(importlib.import_module(f"theory.{subject}"), path[0], None)
    return found if isinstance(found, Group) and hasattr(type(found), "equations") else None
