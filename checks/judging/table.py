"""Verdicts as a table for an 80-column terminal."""

import collections
import itertools
import math
import re
import textwrap
from collections.abc import Sequence
from decimal import Decimal

from theory.core import catalogue

from .verdicts import Verdict

WIDTH = 80
_ROW = "{:<31} {:<6} {:>11} {:>14} {:>8} {:>4}"
_KINDS = {"symbolic": "sympy", "digits": "digits", "simulation": "sim"}
_MARKS = {"pass": "pass", "fail": "FAIL", "inconclusive": "????"}


def table(verdicts: Sequence[Verdict], seed: int) -> str:
    errata = collections.defaultdict(list)
    for erratum in dict.fromkeys(e for result in catalogue().values() for e in result.errata):
        errata[erratum.claim].append(f"Erratum. {erratum}")
    lines = [_ROW.format("claim", "by", "theory", "evidence", "resolves", "").rstrip(), "-" * (WIDTH - 1)]
    for subject, rows in itertools.groupby(verdicts, lambda verdict: verdict.name.partition(".")[0]):
        lines.append(subject)
        for verdict in rows:
            lines += _row(verdict)
            reasons = [] if verdict.passed else [f"{verdict.verdict}: {verdict.finding.note or verdict.statement}"]
            for note in (*reasons, *verdict.finding.remarks, *errata[verdict.name]):
                lines += textwrap.wrap(note, WIDTH - 1, initial_indent="      ", subsequent_indent="      ")
    legend = "0.123(4) is 0.123 +- 0.004; resolves: the smallest relative error it would catch"
    if any(cells(verdict)[0][:1] in ("<", ">") for verdict in verdicts):
        legend += "\n< or >: a bound or a trend, which the evidence must keep to within its error"
    marks = (f"{by.mark}: {by.name}, {by.caveat}" for by in dict.fromkeys(x.by for x in verdicts if x.by))
    wrapped = (textwrap.fill(mark, WIDTH - 1, subsequent_indent="  ") for mark in marks)
    return "\n".join([*lines, "-" * (WIDTH - 1), legend, *wrapped, tally(verdicts, seed)])


def tally(verdicts: Sequence[Verdict], seed: int) -> str:
    counts = collections.Counter(verdict.verdict for verdict in verdicts)
    return f"Seed {seed}: {counts['pass']} pass, {counts['fail']} fail, {counts['inconclusive']} inconclusive."


def cells(verdict: Verdict) -> tuple[str, str, str]:
    """The theory's value, the evidence and the resolution, each in a few characters."""
    finding = verdict.finding
    if verdict.kind == "symbolic" and finding.expected == "0":
        return "", "identical" if finding.passed else "differs", "exact"
    resolution = finding.resolution
    resolves = "" if resolution is None else f"{resolution:.1%}" if resolution >= 1e-3 else f"{resolution:.0e}"
    misprint = finding.printed if finding.printed and verdict.passed and not finding.printed.matches else None
    theory = f"{finding.side} {finding.expected:.3g}" if finding.side else _brief(finding.expected)
    evidence = f"not {misprint.figure}" if misprint else _measured(finding.observed, finding.error)
    return theory, evidence, resolves.replace("0e+00", "<1e-300")


def _row(verdict: Verdict) -> list[str]:
    name = "  " + verdict.name.partition(".")[2]
    by = verdict.by.mark if verdict.by else _KINDS[verdict.kind]
    row = _ROW.format(name if len(name) <= 31 else "", by, *cells(verdict), _MARKS[verdict.verdict])
    return [row] if len(name) <= 31 else [name, row]


def _brief(value: float | str | None) -> str:
    if isinstance(value, str) and len(value) <= 11:
        return value
    if isinstance(value, str) and re.fullmatch(r"-?[\d.]+e[+-]?(3\d\d|[4-9]\d\d|\d{4,})", value):  # no float holds it
        return f"{Decimal(value):.3g}"
    try:
        texts = (f"{float(value):.{digits}g}" for digits in range(9 if isinstance(value, str) else 5, 0, -1))  # type: ignore[arg-type]
        return next(text for text in texts if len(text) <= 11)
    except (TypeError, ValueError):
        return str(value or "")[:11]


def _measured(value: float | str | None, error: float | None) -> str:
    if not (error and math.isfinite(error) and isinstance(value, float)):
        return _brief(value)
    places = 1 - math.floor(math.log10(error))
    text = f"{value:.{max(places, 0)}f}({round(error * 10 ** max(places, 0))})"
    return text if len(text) <= 14 else _brief(value)
