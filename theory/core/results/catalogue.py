"""The built-in results by name. A subject is any module of `theory` that calls `publish`."""

import difflib
import fnmatch
import importlib
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from .result import Group, Result, members, rename, results_in

_PACKAGE = "theory"


@dataclass(frozen=True)
class Vocabulary:
    """The common names that a subject declares in `publish`, with its own name put in front of each path."""

    aliases: Mapping[str, str]
    keywords: Mapping[str, str]
    hints: Mapping[str, str]


def publish(
    namespace: dict[str, Any],
    *others: str,
    aliases: Mapping[str, str] = {},
    keywords: Mapping[str, str] = {},
    hints: Mapping[str, str] = {},
) -> None:
    """End a subject's file with this. It names the results, and makes them and `others` its public names.

    `aliases` maps a common name to the one result that it can mean, or to a group, whose `epsilon` it then means.
    `keywords` maps a prefix or glob of the subject's results to further words that a search finds them by.
    `hints` maps words to a sentence on how to build what they name. Lists of words are written with commas.
    """
    subject = namespace["__name__"].removeprefix(f"{_PACKAGE}.")
    found = members(sys.modules[namespace["__name__"]])
    for name, member in found.items():
        rename(member, f"{subject}.{name}")
    namespace["__all__"] = public = [*found, *others]
    namespace["__dir__"] = lambda: public
    namespace["_vocabulary"] = Vocabulary(
        {alias: f"{subject}.{path}" for alias, path in aliases.items()},
        {f"{subject}.{pattern}": words for pattern, words in keywords.items()},
        hints,
    )


def vocabulary(subject: str) -> Vocabulary:
    return vars(importlib.import_module(f"{_PACKAGE}.{subject}"))["_vocabulary"]


def subjects() -> list[str]:
    modules = pkgutil.iter_modules(importlib.import_module(_PACKAGE).__path__)
    return [module.name for module in modules if not module.ispkg and module.name[0] != "_"]


def subject_of(name: str) -> str:
    return name.partition(".")[0]


def catalogue(subject: str | None = None) -> dict[str, Result]:
    """Every built-in result by name, or those of one subject."""
    modules = (importlib.import_module(f"{_PACKAGE}.{name}") for name in ([subject] if subject else subjects()))
    return {found.name: found for module in modules for found in results_in(module)}


def at_path(name: str) -> Result | Group | ModuleType | None:
    """What has this name in `theory`, whether or not the catalogue lists it."""
    subject, *path = name.split(".")
    found: object = importlib.import_module(f"{_PACKAGE}.{subject}") if subject in subjects() else None
    for part in path:
        found = getattr(found, part, None) if found and not part.startswith("_") else None
        if not isinstance(found, Result | Group):
            return None
    return found  # type: ignore[return-value]


def matches(name: str, pattern: str) -> bool:
    """A pattern is a name, a prefix or a glob."""
    return name.startswith(pattern) or fnmatch.fnmatchcase(name, pattern)


def suggestions(name: str, known: Iterable[str]) -> str:
    """The end of an error message, listing near names."""
    names = list(known)
    choices = {*names, *map(subject_of, names)}
    near = [x for x in names if x.startswith(f"{name}.")] or difflib.get_close_matches(name[:99], choices, 3)
    return f"; did you mean {', '.join(near[:3])}?" if near else ""
