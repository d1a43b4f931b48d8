"""The report's tables of verdicts, of printed against computed values, and of versions."""

import collections
import platform
import re
from collections.abc import Sequence
from importlib.metadata import version

from theory.core import Result, latex

from ...judging import Lab, Verdict, cells
from ..bibliography import with_citations
from ..document import Section
from ..sentences import code, number, sentence
from ..subjects import errata_of
from ..tables import long_table, paragraph

_PACKAGES = ("quenched", "sympy", "mpmath", "gmpy2", "numpy", "scipy", "numba", "matplotlib")
_MARKS = {"pass": "pass", "fail": r"\textbf{FAIL}", "inconclusive": r"\textbf{????}"}


def summary(verdicts: Sequence[Verdict], perturb: float) -> str:
    counts = collections.Counter(verdict.verdict for verdict in verdicts)
    text = (
        "A claim sets a result against independent evidence: an identity, a second method or a simulation. "
        rf"Of {len(verdicts)} claims, \textbf{{{counts['pass']} pass, {counts['fail']} fail and "
        rf"{counts['inconclusive']} are inconclusive}}. In the tables 0.123(4) is $0.123 \pm 0.004$, of several "
        "points the one shown agrees least, and ``resolves'' is the smallest relative error that would be caught. "
        "The sign $<$ or $>$ marks a bound or a trend, which the evidence must keep to within its error."
    )
    for by in dict.fromkeys(verdict.by for verdict in verdicts if verdict.by):
        text += f" Some claims rest on {by.name}, {by.caveat}."
    if perturb:
        text += rf" \textbf{{In the verdicts every theoretical value was multiplied by {float(1 + perturb):g}.}}"
    doubtful = [code(verdict.name) for verdict in verdicts if not verdict.passed]
    return text + (f"\n\n{{\\raggedright Not passed: {', '.join(doubtful)}.\\par}}" if doubtful else "")


def _cell(text: str) -> str:
    return f"${number(text)}$" if re.fullmatch(r"[<> ]*-?[\d.()]+(e[+-]?\d+)?", text) else sentence(text)


def verdict_table(verdicts: Sequence[Verdict]) -> str:
    rows = []
    for verdict in verdicts:
        reason = "" if verdict.passed else rf" \textbf{{{verdict.verdict}}} {sentence(verdict.finding.note[:300])}"
        remarks = "".join(f" {sentence(f'({remark}.)')}" for remark in verdict.finding.remarks)
        by = verdict.by.name if verdict.by else verdict.kind
        claim = rf"{code(verdict.name)} ({by})\newline {sentence(verdict.statement)}{reason}{remarks}"
        rows.append(" & ".join([claim, *map(_cell, cells(verdict)), _MARKS[verdict.verdict]]))
    columns = paragraph(8.0) + paragraph(2.3) + paragraph(2.3) + paragraph(1.5) + "l"
    return long_table("Verdicts", columns, "claim & theory & evidence & resolves &", rows)


def against_print(results: Sequence[Result], verdicts: Sequence[Verdict]) -> list[Section]:
    marks = {verdict.name: _MARKS[verdict.verdict] for verdict in verdicts}
    figures = [
        rf"{code(x.name)}\newline {sentence(x.statement)} & {_cell(printed.figure)} & "
        f"{_cell(printed.computed)} & {_MARKS[x.verdict] if printed.matches or not x.passed else 'differs'}"
        for x in verdicts
        if (printed := x.finding.printed)
    ]
    errata = [
        f"{with_citations(x.where)} & {sentence(x.printed)} & {sentence(x.correct)} & {sentence(x.explanation)} "
        f"Shown by {code(x.claim)} ({marks.get(x.claim, 'not run here')})."
        for x in errata_of(results)
    ]
    caveat = "Our copies of the sources are conversions to text, so a slip may belong to the conversion."
    tables = [
        long_table("Published figures", paragraph(8.8) + "lll", "claim & printed & computed &", figures),
        long_table("Errata", "".join(map(paragraph, (3.1, 3.4, 3.6, 4.9))), "where & printed & computed & why", errata),
    ]
    return [Section("Printed against computed", [caveat, *tables])] if any(tables) else []


def provenance(lab: Lab) -> Section:
    samples = "thorough" if lab.thorough else "default"
    run = f"Seed {lab.seed}; {lab.digits} digits for second methods; {samples} samples."
    versions = ", ".join([f"Python~{platform.python_version()}", *(f"{x}~{version(x)}" for x in _PACKAGES)])
    system = latex.escaped(f"{platform.system()} on {platform.machine()}")
    return Section("Seed and versions", [run, f"{versions}; {system}."])
