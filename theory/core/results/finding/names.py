"""The result that a name or an alias stands for. A word that could mean several is refused, with the candidates."""

import shlex
import sys

from ...printing.spelling import spelt
from ...symbolic import shown
from ..catalogue import at_path, catalogue, matches, subject_of, subjects, suggestions, vocabulary
from ..result import Result, internals
from .ranking import hints, meant, ranked
from .words import phrases, typed, words

_CANDIDATES = 6  # that one message names


def aliases() -> dict[str, str]:
    """Every alias, with the name of its result or group."""
    return {alias: name for subject in subjects() for alias, name in vocabulary(subject).aliases.items()}


def find(name: str) -> Result:
    """The result of this name or alias, or a ValueError that suggests others. An alias is explained on stderr."""
    if isinstance(found := at_path(name), Result):
        return found
    if found := _by_alias(name):
        return found
    raise ValueError(f"no result is named {shown(name)}{_instead(name)}")


def select(pattern: str | None) -> list[Result]:
    """The results that match; a whole name or an alias selects that result alone."""
    if found := matching(pattern):
        return found
    if result := _by_alias(pattern or ""):
        return [result]
    raise ValueError(f"no result matches {shown(pattern)}{_instead(pattern or '')}")


def matching(pattern: str | None) -> list[Result]:
    """The results that a name, a prefix or a glob selects, if any."""
    known = catalogue()
    return [known[pattern]] if pattern in known else [x for name, x in known.items() if matches(name, pattern or "")]


def announce(word: str, result: Result) -> None:
    """Say what was taken for a word, so that no number is mistaken for another's."""
    print(f"quenched: {shown(word)} stands for {result.name}: {spelt(internals(result).summary)}", file=sys.stderr)


def misspelt(word: str) -> str:
    """The end of an error message, with the nearest names, aliases and keywords, or how to build what is meant."""
    texts = (text for subject in subjects() for text in vocabulary(subject).keywords.values())
    keywords = (phrase.lower() for text in texts for phrase in phrases(text))
    near = suggestions(word.lower(), [*catalogue(), *aliases(), *keywords])
    return " ".join([".", *advice]) if (advice := hints(word)) else near


def _by_alias(word: str) -> Result | None:
    """Also a member of an alias's group, as in gibbs.overlap, and a name that is spelt with spaces or capitals."""
    known = {words(alias): name for alias, name in aliases().items()}
    head, _, member = word.partition(".")
    if typed(word) in known:
        names = [meant(known[typed(word)])]
    elif typed(head) in known:
        names = [f"{known[typed(head)]}.{member}"]
    else:
        names = [name for name in catalogue() if words(name) == typed(word)]
    if len(names) != 1 or set(word) & set("*?[") or not isinstance(found := at_path(names[0]), Result):
        return None
    announce(word, found)
    return found


def _instead(word: str) -> str:
    """The end of an error message: the results that the word describes, or else near spellings."""
    inside = [x for name, x in catalogue().items() if name.startswith(f"{word}.")]
    found = inside or (ranked(word) if word.strip() and "." not in word else [])
    if not found:
        return misspelt(word)
    places = {x: [y for y in found if subject_of(y.name) == subject_of(x.name)].index(x) for x in found}
    chosen = sorted(found, key=lambda x: places[x] // 2)[:_CANDIDATES]  # two from each subject in turn
    rest = f" or {len(found) - len(chosen)} more" * (len(found) > len(chosen))
    names = ", ".join(x.name for x in found if x in chosen)
    return " ".join([f"; did you mean {names}{rest}? See quenched list {shlex.quote(shown(word))}.", *hints(word)])
