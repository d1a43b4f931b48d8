"""Breaking a long formula into lines: before a sign if possible, and inside as few brackets as possible."""

import itertools
import re

from ._measure import PAUSE, RELATIONS, SIGNS, TIMES, nesting, piece_width, pieces

INDENT = 12  # of a continued line
_LINE, _DEPTH, _OVERFULL = 4, 3, 1000  # what a line costs, and a bracket around a break, and a line too long


def unmarked(text: str) -> str:
    return re.sub(f" *[{TIMES}{PAUSE}] *", " ", text).strip()


def broken(text: str, room: float) -> list[str]:
    """Lines of at most `room` points, if it can be done. All but the first come indented."""
    parts = pieces(text)
    edges = [0.0, *itertools.accumulate(map(piece_width, parts))]
    if edges[-1] <= room:
        return [unmarked(text)]
    costs = {0: 0.0, **_breaks(parts, edges, room), len(parts): 0.0}
    best: dict[int, tuple[float, list[int]]] = {0: (0, [0])}

    def through(start: int, end: int) -> tuple[float, list[int]]:
        lead = (INDENT + 12 * (parts[start][0] == TIMES)) if start else 0
        slack = (room - lead - edges[end] + edges[start]) / room
        badness = _OVERFULL * (1 - 10 * slack) if slack < 0 else 3 * slack**2
        return best[start][0] + _LINE + costs[end] + badness, [*best[start][1], end]

    for end in list(costs)[1:]:
        best[end] = min(through(start, end) for start in list(best)[-80:])
    cuts = best[len(parts)][1]
    words = _with_fixed_brackets(parts, cuts)
    leads = ["", *(r"\quad{}\times " if parts[cut][0] == TIMES else r"\quad{}" for cut in cuts[1:-1])]
    return [lead + unmarked("".join(words[a:b])) for lead, (a, b) in zip(leads, itertools.pairwise(cuts), strict=True)]


def _breaks(parts: tuple[tuple[str, ...], ...], edges: list[float], room: float) -> dict[int, float]:
    """The cost of a break before each piece that allows one."""
    costs: dict[int, float] = {}
    opened: list[int] = []
    expecting = True
    for i, piece in enumerate(parts):
        head = piece[0]
        kinds = {-2: head in RELATIONS, 0: head in SIGNS, 11: head == TIMES, 12: head == PAUSE}
        kinds[-1] = i > 0 and parts[i - 1][0] == ","
        for cost in (cost for cost, applies in kinds.items() if applies and not expecting):
            costs[i] = float(cost + _DEPTH * len(opened))
        if nesting(piece) > 0:
            opened.append(i)
        elif nesting(piece) < 0 and opened and edges[i] - edges[start := opened.pop()] < 0.7 * room:
            costs |= {cut: cost + 3 * _DEPTH for cut, cost in costs.items() if cut > start}  # it would fit on a line
        if head != " ":  # a sign after a bracket or a relation belongs to what follows
            expecting = nesting(piece) > 0 or head in RELATIONS or head in SIGNS
    return costs


def _with_fixed_brackets(parts: tuple[tuple[str, ...], ...], cuts: list[int]) -> list[str]:
    r"""\left and \right must share a line, so a pair that is parted gets a size of its own."""
    words, opened = ["".join(piece) for piece in parts], []
    for i, piece in enumerate(parts):
        if piece[0] == r"\left":
            opened.append(i)
        elif piece[0] == r"\right" and opened:
            start = opened.pop()
            if any(start < cut <= i for cut in cuts):
                words[start] = words[start].replace(r"\left", r"\biggl", 1)
                words[i] = words[i].replace(r"\right", r"\biggr", 1)
    return words
