"""Results one after another, as sentences and numbered equations. What was derived before is only referred to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from theory.core import Result, internals, latex
from theory.core.printing.passage import Passage, Row
from theory.core.results import showing
from theory.core.results.result import shown_rows
from theory.core.symbolic import Extremum

from . import displays
from .sentences import code, listed

_WORTH_A_REFERENCE = 3  # passages


@dataclass(frozen=True)
class _Written:
    """A derivation, with the label of each passage's equation, wherever that was printed, and of its result."""

    passages: Sequence[Passage]
    labels: Sequence[str]
    result: str


@dataclass(frozen=True)
class _Borrowed:
    """Passages that were printed before, by their labels. If they are a whole derivation, `result` is its label."""

    labels: Sequence[str] = ()
    result: str = ""


class Writer:
    """`pasted` is for a paper of someone else's, whose notation, sentences and equation numbers we do not know."""

    def __init__(self, width: int, steps: bool, pasted: bool) -> None:
        self.width, self.steps, self.pasted = width, steps, pasted
        self.labels: dict[Result, str] = {}
        self._earlier: list[_Written] = []
        self._defined: set[tuple[object, ...]] = set()
        self._numbers: dict[str, int] = {}

    def body(self, result: Result) -> str:
        """Its equation is labelled with its name, and with a number too if another result has that name."""
        label = "eq:" + re.sub(r"[^\w.]+", "-", result.name, flags=re.ASCII)
        label += f":{len(self.labels)}" * (label in self._numbers)
        self.labels[result] = label
        if self.steps:
            return self._derivation(result, label)
        return self._display(shown_rows(result, definitions=True), label, None if self.pasted else ".")

    def reference(self, label: str) -> str:
        """In our own documents the number is known, and is printed even by the first run of TeX."""
        return rf"\eqref{{{label}}}" if self.pasted else rf"\numbered{{{label}}}{{{self._numbers[label]}}}"

    def _derivation(self, result: Result, label: str) -> str:
        passages = showing.passages(result.derivation)
        borrowed = self._borrowings(passages)
        skipped = {start + i for start, stretch in borrowed.items() for i in range(len(stretch.labels))}
        stating = _stating(result, passages)
        labelled = max(stating - skipped, default=None)
        # A result that an earlier derivation printed is said again, before anything that is made of it.
        later = range(max(stating, default=len(passages)) + 1, len(passages))
        starts = (i for i in later if i not in skipped and passages[i].rows and not _runs_on(passages, i))
        again = next(starts, len(passages)) if labelled is None else None
        said = [row for i in sorted(stating) for row in passages[i].rows if row[0] == internals(result).symbol]
        found, labels = [], list[str]()
        while (i := len(labels)) < len(passages):
            if i in borrowed:
                found.append(self._recalled(borrowed[i], first=i == 0))
                labels += borrowed[i].labels
                continue
            found += [self._restated(result, label, said) if i == again else "", _words(passages[i])]
            own = label if i == labelled else f"step:{label.removeprefix('eq:')}:{i + 1}"
            labels.append(own if passages[i].rows else "")
            if passages[i].rows:
                found.append(self._display(passages[i].rows, own, "," if _runs_on(passages, i + 1) else "."))
        if again == len(passages):
            found.append(self._restated(result, label, said))
        self._earlier.append(_Written(passages, labels, label))
        return "\n".join(filter(None, found))

    def _restated(self, result: Result, label: str, said: list[Row]) -> str:
        """As the derivation `said` it, if it did, so that each name keeps the meaning that it has there."""
        rows = said[-1:] or _own_rows(result) or shown_rows(result, definitions=False)
        words = "The result is" if rows[0][0] == internals(result).symbol else "The result follows from"
        return f"{words}\n{self._display(rows, label, '.')}"

    def _borrowings(self, passages: Sequence[Passage]) -> dict[int, _Borrowed]:
        """Each stretch that was printed before, by where it starts."""
        found, start = {}, 0
        while start < len(passages):
            offers = (_borrowed(passages, start, earlier) for earlier in self._earlier)
            best = max(offers, key=lambda offer: len(offer.labels), default=_Borrowed())
            if best.labels:
                found[start] = best
            start += len(best.labels) or 1
        return found

    def _recalled(self, borrowed: _Borrowed, first: bool) -> str:
        """The sentence that stands for them. Equations that follow one another make a range."""
        labels = (
            [borrowed.result]
            if borrowed.result
            else sorted(filter(None, borrowed.labels), key=self._numbers.__getitem__)
        )
        runs = ([x for _, x in run] for _, run in groupby(enumerate(labels), lambda x: self._numbers[x[1]] - x[0]))
        ranges = ["--".join(map(self.reference, dict.fromkeys([run[0], run[-1]]))) for run in runs]
        return f"{'Start from' if first else 'Recall'} {'Eqs' if labels[1:] else 'Eq'}.~{listed(ranges)}."

    def _display(self, rows: Sequence[Row], label: str, stop: str | None) -> str:
        """With the definition of any constant that is new."""
        self._numbers[label] = len(self._numbers) + 1
        self._defined.update(row[:2] for row in rows)
        new = [x for x in latex.constants(rows) if not {(x, x.definition), (x.label, x.definition)} & self._defined]
        self._defined.update((x, x.definition) for x in new)
        blocks = latex.lines(
            [*rows, *((x.label, x.definition, "=") for x in new)], stop is None, self.width, bool(stop) or None
        )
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


def _stating(result: Result, passages: Sequence[Passage]) -> set[int]:
    """Which passages give the result's formula, or if it has none, an equation that fixes it."""
    symbol, derivation, rows = internals(result).symbol, result.derivation, shown_rows(result, definitions=True)
    solved = derivation.conclusion == symbol and symbol not in derivation.definitions
    shown = [(i, row) for i, passage in enumerate(passages) for row in passage.rows]
    if solved and (own := _own_rows(result)):
        return {i for i, row in shown if row in own}
    if solved:
        fixing = [row[0] for row in shown_rows(result, definitions=False)]
        last = {i for i, _ in shown[-1:] if symbol in derivation.roots}  # its terms may have changed sides
        return {i for i, row in shown if row[0] in fixing} or last
    # The statement may write out a name that the derivation keeps. Later equations for the symbol may be its limits.
    alike = [i for i, row in shown if (row[0], row[2]) == (symbol, rows[0][2])]
    forms = {rows[0][1], *(x.args[0] for x in rows[0][1].atoms(Extremum))}
    return {i for i, row in shown if forms & {*row[:2]}} or set(alike[:1])


def _own_rows(result: Result) -> list[Row]:
    """Its formula, or else the equation for it or for its derivative."""
    symbol, rows = internals(result).symbol, shown_rows(result, definitions=True)
    rate = rf"\frac{{d{latex.formula(symbol)}}}"
    rates = [row for row in rows if row[0] is not None and latex.formula(row[0]).startswith(rate)]
    return [row for row in rows if row[0] == symbol][:1] or rates


def _borrowed(passages: Sequence[Passage], start: int, earlier: _Written) -> _Borrowed:
    """The passages from `start` on that repeat an earlier derivation from its beginning, to the end of a sentence.

    They end with an equation, since what follows may lean on a sentence that has none.
    """
    labels, best = list[str](), _Borrowed()
    for i, (passage, label) in enumerate(zip(earlier.passages, earlier.labels, strict=True)):
        end = start + len(labels)
        if end < len(passages) and passages[end] == passage:
            labels.append(label)
        elif passage not in passages[:end]:
            break
        if not (labels and labels[-1]) or _runs_on(passages, start + len(labels)):
            continue
        if not any(earlier.labels[i + 1 :]):
            best = _Borrowed([*labels], earlier.result)
        elif len(labels) >= _WORTH_A_REFERENCE:
            best = _Borrowed([*labels])
    return best
