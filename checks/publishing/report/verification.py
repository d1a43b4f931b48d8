"""The verification report: for each subject its derivations, numbers, figures and verdicts."""

import functools
from dataclasses import replace
from pathlib import Path

from numerics.core import in_parallel
from theory.core import catalogue, latex, matches
from theory.core.results.catalogue import subject_of

from ...figures._drawing import Drawing, all_drawings, find
from ...judging import Lab, Verdict, as_json, judge_all, select
from ..document import PAGE_WIDTH, Section, document
from ..paper import entry, section
from ..sentences import code
from ..subjects import reading_order
from ..writer import Writer
from . import _numbers, _tables
from ._typesetting import Typesetter, figure_files, included


class Contents:
    """What a pattern selects: claims, the results that match or that they bear on, and the subjects' figures."""

    def __init__(self, pattern: str) -> None:
        self.claims = select(pattern)
        borne = {name for claim in self.claims if matches(claim.name, pattern) for name in claim.names}
        self.results = [x for name, x in catalogue().items() if name in borne or matches(name, pattern)]
        self.drawings = [x for x in all_drawings().values() if matches(f"{x.subject}.", pattern)]


def write_report(directory: Path, pattern: str | None, lab: Lab, perturb: float) -> tuple[list[Verdict], str | None]:
    """Returns the verdicts, and why there is no PDF, if TeX failed; with no TeX, only the sources are written."""
    contents = Contents(pattern or "")
    typesetter = Typesetter(directory, [x.name for x in contents.drawings], ["verdicts.json"])
    one = replace(lab, jobs=1, thorough=False)  # the captions state the numbers of samples
    drawn = in_parallel([functools.partial(_drawn, x.name, one) for x in contents.drawings], lab.jobs, unit="figure")
    tasks = [functools.partial(_numbers.tabulated, x.name, lab.digits) for x in contents.results]
    numbers = dict(zip((x.name for x in contents.results), in_parallel(tasks, lab.jobs, unit="result"), strict=True))
    verdicts = judge_all(contents.claims, lab, perturb)
    files = {name: data for figure in drawn for name, data in figure.items()}
    files["verdicts.json"] = (as_json(verdicts, lab.seed) + "\n").encode()
    return verdicts, typesetter.write(_source(contents, numbers, verdicts, lab, perturb), files)


def _drawn(name: str, lab: Lab) -> dict[str, bytes]:
    return figure_files(name, find(name).render(lab))


def _source(contents: Contents, numbers: dict[str, str], verdicts: list[Verdict], lab: Lab, perturb: float) -> str:
    writer, sections = Writer(PAGE_WIDTH, steps=True, pasted=False), []
    names = [x.name for x in (*contents.results, *verdicts)] + [x.subject for x in contents.drawings]  # type: ignore[attr-defined]
    for subject in reading_order(names):
        derived = section(subject, contents.results, lambda x: entry(writer, x, x.name, {}, None))
        table = _numbers.table([row for name, row in numbers.items() if subject_of(name) == subject])
        figures = [_figure(x) for x in contents.drawings if x.subject == subject]
        judged = _tables.verdict_table([x for x in verdicts if subject_of(x.name) == subject])
        sections.append(Section(derived.title, [*derived.parts, table, *figures, judged]))
    sections += [*_tables.against_print(contents.results, verdicts), _tables.provenance(lab)]
    return document("Verification report", contents.results, sections, [_tables.summary(verdicts, perturb)])


def _figure(drawing: Drawing) -> str:
    return included(drawing.name, drawing.size[0], f"{latex.prose(drawing.caption)} ({code(drawing.name)})")
