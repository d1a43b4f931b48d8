"""Rows of mathematics as a numbered display."""

import re
from collections.abc import Sequence

from theory.core import latex

_MOST_ON_ONE_PAGE = 8  # lines


def bare(blocks: Sequence[Sequence[str]], label: str) -> str:
    """With no punctuation, for a sentence that is not ours. The number stands by the first block."""
    lines = [line for block in blocks for line in block]
    return _equation(lines, label) if len(lines) == 1 else _align(lines, label, len(blocks[0]) - 1)


def punctuated(blocks: Sequence[Sequence[str]], label: str, stop: str) -> str:
    """As part of a sentence: a comma after each equation, and `stop` after the last. They share one number."""
    lines = [line for block in blocks for line in block]
    marks = [*("" if _goes_on(line) else "," for line in lines[1:]), stop]
    lines = [_closed(line, mark) for line, mark in zip(lines, marks, strict=True)]
    return _equation(lines, label) if len(lines) <= _MOST_ON_ONE_PAGE else _align(lines, label, len(lines) - 1)


def _goes_on(line: str) -> bool:
    """With more terms, or with another relation."""
    return re.match(r"&\s*([=<>]|\\(q?quad|simeq|approx|le|ge)\b)", line) is not None


def _closed(line: str, mark: str) -> str:
    """The mark goes inside the last of several cases, and takes the place of one that is there."""
    return re.sub(r"((?<!\\)(?<!\\right)[.,])?( \\end\{cases\})?$", rf"{mark}\2", line, count=1) if mark else line


def _equation(lines: Sequence[str], label: str) -> str:
    return f"\\begin{{equation}}\\label{{{label}}}\n{latex.stacked(lines)}\n\\end{{equation}}"


def _align(lines: Sequence[str], label: str, numbered: int) -> str:
    """It may break across pages, but not within an equation."""
    marked = (line + (rf" \label{{{label}}}" if i == numbered else r" \notag") for i, line in enumerate(lines))
    ends = [*(" \\\\*\n" if _goes_on(line) else " \\\\\n" for line in lines[1:]), ""]
    return "\\begin{align}\n" + "".join(line + end for line, end in zip(marked, ends, strict=True)) + "\n\\end{align}"
