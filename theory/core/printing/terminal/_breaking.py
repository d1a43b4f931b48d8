"""Breaking text into lines: a formula before a relation or a sign if possible, and inside few brackets."""

import itertools
import re

from ._characters import OPERATORS, RELATIONS, SIGNS, columns

# Beside any plain space, a line may break between factors, which touch or stand apart, and before a slash.
TOUCH, TIMES, OVER = "\x01", "\x02", "\x03"
TIE = "\xa0"  # a space at which no line breaks

_INDENT = "    "
_LINE, _OVERFULL = 4, 1000  # what a line costs, and a line too long
# What a bracket around a break costs. Braces hold a whole potential, which may well break.
_DEPTHS = dict.fromkeys("([⟨⌊⌈", 16) | dict.fromkeys(")]⟩⌋⌉", -16) | {"{": 4, "}": -4}
_COSTS = {TOUCH: 17, TIMES: 15, OVER: 15}
_UNMARKED = str.maketrans({TOUCH: "", TIMES: " ", OVER: "", TIE: " "})


def unmarked(text: str) -> str:
    return text.translate(_UNMARKED)


def broken(text: str, room: int, times: str) -> list[str]:
    """Lines of at most `room` columns, if it can be done. One that goes on with a product starts with `times`."""
    if columns(unmarked(text)) <= room:
        return [unmarked(text)]
    parts = re.split(f"(?<=[^ ])(?=[ {TOUCH}{TIMES}{OVER}])", text)
    edges = [0, *itertools.accumulate(columns(unmarked(part)) for part in parts)]
    depths = itertools.accumulate(sum(_DEPTHS.get(character, 0) for character in part) for part in parts)
    costs = [0, *(_cost(a, b) + n for (a, b), n in zip(itertools.pairwise(parts), depths, strict=False)), 0]
    leads = ["", *(_INDENT + f"{times} " * (part[0] in (TOUCH, TIMES)) for part in parts[1:])]
    best: list[tuple[float, int]] = [(0, 0)]  # the least cost up to each part, and where that last line starts

    def through(start: int, end: int) -> tuple[float, int]:
        dropped = parts[start][0] in (" ", TIMES)
        slack = (room - len(leads[start]) + dropped - edges[end] + edges[start]) / room
        badness = _OVERFULL * (1 - 10 * slack) if slack < 0 else 3 * slack**2 * (end < len(parts))
        return best[start][0] + _LINE + costs[end] + badness, start

    for end in range(1, len(parts) + 1):
        best.append(min(through(start, end) for start in range(max(0, end - room), end)))
    cuts = [len(parts)]
    while cuts[0]:
        cuts.insert(0, best[cuts[0]][1])
    return [leads[a] + unmarked("".join(parts[a:b])).lstrip() for a, b in itertools.pairwise(cuts)]


def _cost(before: str, after: str) -> int:
    if after[0] == TIMES and after[1:2] in OPERATORS.values():
        return 14
    if after[0] in _COSTS:
        return _COSTS[after[0]]
    first = after.lstrip().partition(TIE)[0]
    if first in (*RELATIONS.values(), "<=", ">=", "~"):
        return 0
    return 1 if first in (*SIGNS, *SIGNS.values()) else 2 if before.endswith((",", ";")) else 17


def wrapped(text: str, room: int) -> list[str]:
    """A sentence as full lines."""
    lines: list[str] = []
    for word in map(unmarked, filter(None, text.split(" "))):
        if lines and columns(f"{lines[-1]} {word}") <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines
