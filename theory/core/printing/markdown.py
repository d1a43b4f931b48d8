"""Derivations and results for a notebook, in the part of LaTeX that both MathJax and KaTeX know."""

import re
import textwrap
from collections.abc import Iterable

from . import latex
from .passage import Passage
from .unescaping import rewritten

WIDTH = 450  # points

# MathJax reads no command inside \text, and KaTeX needs one for each of these, so they are set outside it.
_SPECIAL = {x: rf"\{x}" for x in "&%$#_{}"} | {"\\": r"\backslash ", "~": r"{\sim}", "^": r"\hat{\ }"}
_TEXT = r"\text{"


def numbered(passages: Iterable[Passage]) -> str:
    """A list with the numbers that the terminal gives the steps."""
    items = []
    for i, passage in enumerate(passages, 1):
        sentence = rewritten(" ".join(passage.text.split()), _words, lambda source: f"${portable(source)}$")
        lemma = f" (Lemma `{passage.lemma}`.)" if passage.lemma else ""
        items.append(f"{i}. {sentence}{lemma}")
        if passage.rows:
            items.append(
                textwrap.indent(f"$${portable(latex.aligned(passage.rows, width=WIDTH, compact=True))}$$", "    ")
            )
    return "\n\n".join(items)


def portable(source: str) -> str:
    """Mathematics with nothing but plain characters inside each \\text."""
    before, found, rest = source.partition(_TEXT)
    if not found:
        return source
    depth = 1
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += {"{": 1, "}": -1}.get(brace[0], 0)
        if depth == 0:
            text = rewritten(rest[: brace.start()], _upright, lambda inner: f"{{{portable(inner)}}}")
            whole = text if re.fullmatch(r"\\text\{[^{}]*\}", text) else f"{{{text}}}"
            return before + whole + portable(rest[brace.end() :])
    return source


def _upright(words: str) -> str:
    parts = filter(None, re.split(f"([{re.escape(''.join(_SPECIAL))}])", words))
    return "".join(_SPECIAL.get(part, f"{_TEXT}{part}}}") for part in parts)


def _words(text: str) -> str:
    """Markdown removes an escape before the mathematics is looked for, so a delimiter is also set apart."""
    escaped = re.sub(r"[\\$`*_\[\]<>&~|#]", r"\\\g<0>", text)
    return re.sub(r"\\.", lambda x: f"<span>{x[0]}</span>" if x[0][1] in "\\$" else x[0], escaped)
