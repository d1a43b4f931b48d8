"""`theory.search`, and the table in which a terminal or a notebook shows what it found."""

import html
import itertools
import textwrap
from collections.abc import Iterator, Sequence
from typing import overload

from ...printing import terminal
from ...symbolic import shown
from ..catalogue import subject_of, suggestions
from ..result import Result, internals
from .names import misspelt
from .ranking import aliases_of, hints, named, ranked, title

_FEW, _EACH = 12, 4  # of more than a few results, a table shows so many from each subject


class Found(Sequence[Result]):
    """The results of a search, the best first. Take one by its place, `found[0]`, or by its name.

    It holds every result that was found, even where its table leaves some out.
    """

    def __init__(self, query: str, everything: bool) -> None:
        self._query, self._results = query, {result.name: result for result in ranked(query)}
        self._always = set(self._results.values() if everything or len(self) <= _FEW else named(query))

    @property
    def names(self) -> list[str]:
        """The names of the results, in order."""
        return list(self._results)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, key: int | str) -> Result: ...
    @overload
    def __getitem__(self, key: slice) -> list[Result]: ...
    def __getitem__(self, key: int | str | slice) -> Result | list[Result]:
        if not isinstance(key, str):
            return list(self._results.values())[key]
        if key not in self._results:
            raise KeyError(f"the search found no {shown(key)}{suggestions(key, self._results)}")
        return self._results[key]

    def _sections(self) -> Iterator[tuple[str, list[Result], str]]:
        """For each subject its heading, the results to show, and a remark on the others."""
        for subject, group in itertools.groupby(self._results.values(), lambda x: subject_of(x.name)):
            results = list(group)
            room = _EACH + (len(results) == _EACH + 1)  # a remark would take the place of the one that it hides
            kept = [x for place, x in enumerate(results) if place < room or x in self._always]
            left = len(results) - len(kept)
            yield _text(title(subject)), kept, f"and {left} more in {subject}" * bool(left)

    def _notes(self) -> list[str]:
        if not self:
            return [f"no result matches {shown(self._query)}{misspelt(self._query)}"]
        hidden = any(remark for _, _, remark in self._sections())
        advice = f"{len(self)} results in all. Add a word to narrow the search, or see every one with --all"
        return [*hints(self._query), *[f"{advice} (in Python, all=True)."] * hidden]

    def __repr__(self) -> str:
        parts = []
        for heading, results, remark in self._sections():
            lines = [_filled(heading, "", "")]
            for result in results:
                lines.append(f"  {_call(result)}  {result.status}")
                lines.append(_filled(_text(internals(result).summary), " " * 6, " " * 6, 3))
                if aliases := aliases_of(result):
                    lines.append(_filled(f"Alias: {', '.join(aliases)}", " " * 6, " " * 6))
            parts.append("\n".join([*lines, *[f"  ... {remark}"] * bool(remark)]))
        return terminal.legible("\n\n".join([*parts, *(_filled(note, "", "") for note in self._notes())]))

    def _repr_html_(self) -> str:
        rows = [_row("th", "result", "description", "status", "alias")] * bool(self)
        for heading, results, remark in self._sections():
            rows.append(_row("th", heading))
            for x in results:
                rows.append(_row("td", _call(x), _text(internals(x).summary), x.status, ", ".join(aliases_of(x))))
            rows += [_row("td", f"... {remark}")] * bool(remark)
        return f"<table>{''.join(rows)}</table>" + "".join(f"<p>{html.escape(note)}</p>" for note in self._notes())


def search(words: str, *, all: bool = False) -> Found:
    """Find built-in results by their common names, as `quenched list WORDS` does.

    Every word must occur in a result's name, alias, keywords, description or source. What comes back prints as a
    table, and is a sequence of the results with the best first. A long table shows only the best of each subject,
    unless `all` is true.

    >>> import theory
    >>> found = theory.search("Gardner capacity")
    >>> found[0].name
    'storage.spherical'
    >>> found[0](kappa=0)
    2.0
    """
    if not isinstance(words, str):
        raise ValueError(f'search takes text, such as "gardner", not {shown(repr(words))}')
    return Found(words, all)


def _call(result: Result) -> str:
    return f"{result.name}({', '.join(result.arguments)})"


def _text(sentence: str) -> str:
    return " ".join(terminal.paragraph(sentence).split())


def _filled(text: str, first: str, others: str, most: int | None = None) -> str:
    wrapper = textwrap.TextWrapper(terminal.WIDTH, first, others, break_on_hyphens=False, break_long_words=False)
    wrapper.max_lines, wrapper.placeholder = most, " ..."
    return wrapper.fill(text)


def _row(tag: str, *cells: str) -> str:
    """A single cell spans the table."""
    opening = f'<{tag} style="text-align: left" colspan="{4 // len(cells)}">'
    return f"<tr>{''.join(f'{opening}{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"
