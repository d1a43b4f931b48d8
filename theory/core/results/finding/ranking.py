"""Which results some words describe, and how well."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from ..catalogue import at_path, catalogue, matches, subject_of, subjects, vocabulary
from ..result import Group, Result, internals
from .words import phrases, typed, words

Words = tuple[str, ...]

# What a word is worth, by where it stands; and what a query gains by being an alias, or a phrase of the result's.
_NAME, _KEYWORD, _SUMMARY, _CONTEXT, _SOURCE = 8, 6, 4, 2, 1
_ALIAS, _PHRASE = 100, 6
_SHORTEST_STEM = 4  # letters; a shorter word must match whole, or "sk" would find "skew"
_OPTIONAL = frozenset(words("a an and for in of on the to with learning machine model network problem rule theory"))
_USUAL_WORDS = {  # for the parts of names, and the statuses, that every subject shares
    "epsilon": "generalization error, learning curve",
    "nu": "training error",
    "mse": "mean squared error",
    "potential": "free energy, free entropy",
    "transition": "first-order phase transition",
    "onset": "continuous second-order phase transition",
    "bayes": "Bayesian, Bayes-optimal",
    "one-step": "RSB, 1RSB, replica symmetry breaking, broken",
    "replica-symmetric": "RS",
}
_USUAL_WORDS["one_step"] = _USUAL_WORDS["one-step"]


@dataclass(frozen=True)
class _Entry:
    """What is known of one result, as words."""

    result: Result
    aliases: frozenset[Words]
    keywords: frozenset[Words]
    summary: Words
    weights: dict[str, int]


def ranked(query: str) -> list[Result]:
    """The results that have every word of the query, a subject at a time, and the best first.

    Those whose names begin with the query come before all others, in the order of the catalogue.
    """
    terms = typed(query)
    scored = [sorted(_scored(subject, terms), key=lambda pair: -pair[0]) for subject in subjects()]
    found = [result for pairs in sorted(filter(None, scored), key=lambda x: -x[0][0]) for _, result in pairs]
    found = list(dict.fromkeys([*named(query), *found]))
    order = list(dict.fromkeys(subject_of(result.name) for result in found))
    return sorted(found, key=lambda result: order.index(subject_of(result.name)))


def named(query: str) -> list[Result]:
    """The results that the query selects as a pattern."""
    return [x for name, x in catalogue().items() if matches(name, query) or matches(name, as_name(query))]


def as_name(query: str) -> str:
    """The query as names are spelt: "Phase retrieval" is phase_retrieval."""
    return re.sub(r"[\s-]+", "_", query.strip().lower())


def hints(query: str) -> list[str]:
    """How to build what the query names, where the catalogue has only a special case of it."""
    terms = set(typed(query))
    declared = (pair for subject in subjects() for pair in vocabulary(subject).hints.items())
    return [hint for keys, hint in declared if any(terms >= set(words(key)) for key in phrases(keys))]


def title(subject: str) -> str:
    """The first sentence of the subject's docstring, less its citation."""
    paragraph = " ".join((at_path(subject).__doc__ or "").split("\n\n")[0].split())
    return re.sub(r" \([^()]*\d{4}[^()]*\)", "", paragraph).split(". ")[0].removesuffix(".") + "."


def aliases_of(result: Result) -> list[str]:
    return [alias for alias, name in vocabulary(subject_of(result.name)).aliases.items() if meant(name) == result.name]


def meant(name: str) -> str:
    """An alias of a group stands for the group's generalization error."""
    return f"{name}.epsilon" if isinstance(at_path(name), Group) else name


def _scored(subject: str, terms: Words) -> Iterator[tuple[float, Result]]:
    entries, heading = _entries(subject), dict.fromkeys(words(title(subject)), _CONTEXT)
    needed = tuple(term for term in terms if term not in _OPTIONAL) or terms
    # A title speaks for all of a subject's results only in the words that single out none of them.
    shared = {x: _worth(x, heading) for x in terms if not any(_worth(x, entry.weights) for entry in entries)}
    for entry in entries:
        worth = {term: shared.get(term) or _worth(term, entry.weights) for term in terms}
        if needed and all(worth[term] for term in needed):
            quoted = len(terms) > 1 and f" {' '.join(terms)} " in f" {' '.join(entry.summary)} "
            whole = _ALIAS * bool({terms, needed} & entry.aliases) + _PHRASE * (quoted or terms in entry.keywords)
            yield whole + sum(worth.values()) + _prominence(entry), entry.result


def _worth(term: str, weights: dict[str, int]) -> float:
    """A word that only begins with the term counts for half."""
    stems = (x / 2 for word, x in weights.items() if len(term) >= _SHORTEST_STEM and word.startswith(term))
    return max([weights.get(term, 0), *stems])


def _prominence(entry: _Entry) -> float:
    """Breaks ties: first what has an alias, then an error, then what lies least deep in its subject."""
    name = entry.result.name
    return 0.3 * bool(entry.aliases) + 0.15 * name.endswith(("epsilon", "mse")) - 0.1 * max(name.count("."), 2)


@functools.cache
def _entries(subject: str) -> list[_Entry]:
    return [_entry(result) for result in catalogue(subject).values()]


def _entry(result: Result) -> _Entry:
    parts, aliases, summary = result.name.split("."), aliases_of(result), internals(result).summary
    declared = vocabulary(parts[0]).keywords.items()
    keywords = [x for pattern, text in declared if matches(result.name, pattern) for x in phrases(text)]
    groups = (at_path(".".join(parts[:end])).__doc__ or "" for end in range(2, len(parts)))
    labels = {*parts, result.status, *(part.rpartition("_")[2] for part in parts)}
    keywords += [x for label in labels & _USUAL_WORDS.keys() for x in phrases(_USUAL_WORDS[label])]
    texts = {
        _SOURCE: [result.source.partition(" names the topic")[0], result.status],
        _CONTEXT: groups,
        _SUMMARY: [summary],
        _KEYWORD: keywords,
        _NAME: [result.name, *aliases],
    }
    weights = {word: weight for weight, some in texts.items() for text in some for word in words(text)}
    return _Entry(result, frozenset(map(words, aliases)), frozenset(map(words, keywords)), words(summary), weights)
