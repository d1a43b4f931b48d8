"""Results one after another, as sentences and numbered equations. What was derived before is only referred to."""

from collections.abc import Sequence
from dataclasses import dataclass

from sympy import Derivative

from theory.core import Result, internals, latex
from theory.core.printing.passage import Passage, Row
from theory.core.results import showing
from theory.core.results.result import shown_rows

from . import displays
from .sentences import code

_WORTH_A_REFERENCE = 3  # passages


@dataclass(frozen=True)
class _Written:
    """A derivation, and for each passage a reference to the last equation so far, wherever that was printed."""

    name: str
    passages: Sequence[Passage]
    references: Sequence[str]
    result: str  # the reference to its result


class Writer:
    """`pasted` is for a paper of someone else's, whose notation, sentences and equation numbers we do not know."""

    def __init__(self, width: int, steps: bool, pasted: bool) -> None:
        self.width, self.steps, self.pasted = width, steps, pasted
        self._earlier: list[_Written] = []
        self._defined: set[tuple[object, ...]] = set()
        self._labels: list[str] = []

    def body(self, result: Result) -> str:
        """Its equation is labelled with its name."""
        label = f"eq:{result.name}"
        if self.steps:
            return self._derivation(result, label)
        return self._display(shown_rows(result, definitions=True), label, None if self.pasted else ".")

    def reference(self, label: str) -> str:
        """In our own documents the number is known, and is printed even by the first run of TeX."""
        return rf"\eqref{{{label}}}" if self.pasted else rf"\numbered{{{label}}}{{{self._labels.index(label) + 1}}}"

    def _derivation(self, result: Result, label: str) -> str:
        passages = showing.passages(result.derivation)
        borrowed = self._borrowings(passages)
        skipped = {start + i for start, (_, references) in borrowed.items() for i in range(len(references))}
        stating = _stating(result, {i: x for i, x in enumerate(passages) if i not in skipped})
        found, references = [], list[str]()
        while (i := len(references)) < len(passages):
            if i in borrowed:
                found.append(borrowed[i][0])
                references += borrowed[i][1]
                continue
            found.append(_words(passages[i]))
            if passages[i].rows:
                own = label if i == stating else f"step:{label.removeprefix('eq:')}:{i + 1}"
                found.append(self._display(passages[i].rows, own, "," if _runs_on(passages, i + 1) else "."))
            references.append(self.reference(own) if passages[i].rows else "".join(references[-1:]))
        if stating is None:
            words, rows = _restated(result)
            found += [words, self._display(rows, label, ".")]
        self._earlier.append(_Written(result.name, passages, references, self.reference(label)))
        return "\n".join(filter(None, found))

    def _borrowings(self, passages: Sequence[Passage]) -> dict[int, tuple[str, list[str]]]:
        """By where it starts, each stretch that was printed before: a sentence in its place, and its references."""
        found, start = {}, 0
        while start < len(passages):
            offers = (_borrowed(passages, start, earlier) for earlier in self._earlier)
            words, references = max(offers, key=lambda offer: len(offer[1]), default=("", []))
            if references:
                found[start] = words, references
            start += len(references) or 1
        return found

    def _display(self, rows: Sequence[Row], label: str, stop: str | None) -> str:
        """With the definition of any constant that is new."""
        self._labels.append(label)
        self._defined.update(row[:2] for row in rows)
        new = [x for x in latex.constants(rows) if not {(x, x.definition), (x.label, x.definition)} & self._defined]
        self._defined.update((x, x.definition) for x in new)
        blocks = latex.lines([*rows, *((x.label, x.definition, "=") for x in new)], stop is None, self.width)
        return displays.bare(blocks, label) if stop is None else displays.punctuated(blocks, label, stop)


def _runs_on(passages: Sequence[Passage], i: int) -> bool:
    """Whether a passage goes on with the sentence of the one before."""
    return i < len(passages) and passages[i].text[:1].islower()


def _words(passage: Passage) -> str:
    """Its sentence, with its lemma before any closing punctuation."""
    text = latex.prose(passage.text)
    if not passage.lemma:
        return text
    words = text.rstrip(".,:")
    return rf"{words} {{\small(lemma {code(passage.lemma)})}}{text[len(words) :]}"


def _stating(result: Result, passages: dict[int, Passage]) -> int | None:
    """The last of these passages that gives the result's formula, or if it has none, an equation that fixes it."""
    symbol, derivation, rows = internals(result).symbol, result.derivation, shown_rows(result, definitions=True)
    solved = derivation.conclusion == symbol and symbol not in derivation.definitions

    def states(row: Row) -> bool:
        if solved:
            return row in (_own_rows(result) or rows)
        return row[1] == rows[0][1] or (row[0], row[2]) == (symbol, rows[0][2])

    return max((i for i, passage in passages.items() if any(map(states, passage.rows))), default=None)


def _own_rows(result: Result) -> list[Row]:
    """Its formula, or else the equation for it or for its derivative."""
    symbol, rows = internals(result).symbol, shown_rows(result, definitions=True)
    rates = [row for row in rows if isinstance(row[0], Derivative) and row[0].expr == symbol]
    return [row for row in rows if row[0] == symbol][:1] or rates


def _restated(result: Result) -> tuple[str, list[Row]]:
    """For a derivation that has printed no equation for its result."""
    rows = _own_rows(result) or shown_rows(result, definitions=False)
    return "The result is" if rows[0][0] == internals(result).symbol else "The result follows from", rows


def _borrowed(passages: Sequence[Passage], start: int, earlier: _Written) -> tuple[str, list[str]]:
    """How the passages from `start` on repeat an earlier derivation from its beginning: a sentence, and references."""
    references, best = list[str](), ("", list[str]())
    for i, (passage, reference) in enumerate(zip(earlier.passages, earlier.references, strict=True)):
        end = start + len(references)
        if end < len(passages) and passages[end] == passage:
            references.append(reference)
        elif passage not in passages[:end]:
            break
        if not (reference and references) or _runs_on(passages, start + len(references)):
            continue
        if i == len(earlier.passages) - 1:
            verb = "Recall" if start else "Start from"
            best = f"{verb} Eq.~{earlier.result} for {code(earlier.name)}.", [*references]
        elif len(references) >= _WORTH_A_REFERENCE:
            best = f"Proceed as for {code(earlier.name)}, up to Eq.~{reference}.", [*references]
    return best
