"""A whole run of the claims on one screen: the headline numbers, one line a subject, and whatever did not pass."""

import collections
import itertools
import statistics
import textwrap
from collections.abc import Sequence

from theory.core.results.catalogue import subject_of

from ..judging import WIDTH, Verdict, tally
from .subjects import reading_order

MAX_LINES = 60
_HEADLINE = "{:<39} {:>7}  {:<14} {:<6} {}"
_SUBJECT = "{:<19} {:>6} {:>6} {:>4} {:>9} {:>9}  {}"


def summary(verdicts: Sequence[Verdict], seed: int) -> str:
    order = reading_order(x.name for x in verdicts)
    verdicts = sorted(verdicts, key=lambda x: order.index(subject_of(x.name)))
    lines = [*_headlines(verdicts), *_subjects(verdicts)]
    end = [*_legend(verdicts), tally(verdicts, seed)]
    return "\n".join([*lines, *_not_passed(verdicts, MAX_LINES - len(lines) - len(end)), *end])


def _headlines(verdicts: Sequence[Verdict]) -> list[str]:
    rows = []
    for verdict in verdicts:
        if (printed := verdict.finding.printed) and printed.title:
            outcome = "NOT PASSED" if not verdict.passed else "agrees" if printed.matches else "erratum"
            proved = "yes" if printed.proved else "no"
            rows.append(_HEADLINE.format(printed.title, printed.figure, printed.computed, proved, outcome))
    return (
        [_HEADLINE.format("headline number", "printed", "computed", "proved", "").rstrip(), *rows, ""] if rows else []
    )


def _subjects(verdicts: Sequence[Verdict]) -> list[str]:
    lines = [_SUBJECT.format("subject", "sympy", "digits", "sim", "indirect", "resolves", "").rstrip()]
    for subject, group in itertools.groupby(verdicts, lambda x: subject_of(x.name)):
        own = list(group)
        kinds = collections.Counter("indirect" if x.by else x.kind for x in own)
        counts = (kinds[kind] or "" for kind in ("symbolic", "digits", "simulation", "indirect"))
        sharpness = [x.finding.resolution for x in own if x.kind == "simulation" and x.finding.resolution]
        resolves = f"{max(statistics.median(sharpness), 0.001):.1%}" if sharpness else ""
        passed = sum(x.passed for x in own)
        outcome = "pass" if passed == len(own) else f"{len(own) - passed} NOT PASSED"
        lines.append(_SUBJECT.format(subject, *counts, resolves, outcome))
    return lines


def _legend(verdicts: Sequence[Verdict]) -> list[str]:
    text = "resolves: the least relative error that the median simulation would catch."
    if indirect := dict.fromkeys(x.by.name for x in verdicts if x.by):
        text += f" indirect: {' or '.join(indirect)}, which share an assumption with the theory."
    if remarked := sum(bool(x.finding.remarks) for x in verdicts):
        text += f" Claims with a remark (see without --summary): {remarked}."
    return textwrap.wrap(text, WIDTH - 1)


def _not_passed(verdicts: Sequence[Verdict], room: int) -> list[str]:
    """Failures first, each with its reason if there is room."""
    rest = sorted((x for x in verdicts if not x.passed), key=lambda x: x.verdict != "fail")
    texts = [f"{x.verdict}: {x.name}: {x.finding.comment or x.statement}" for x in rest]
    whole = [line for text in texts for line in textwrap.wrap(text, WIDTH - 1, subsequent_indent="  ")]
    if len(whole) <= room:
        return whole
    short = [textwrap.shorten(text, WIDTH - 1, placeholder=" ...") for text in texts]
    shown = max(room - 1, 0)
    return short if len(short) <= room else [*short[:shown], f"{len(short) - shown} more did not pass."]
