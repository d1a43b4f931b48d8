"""The verification report: for each subject its derivations, numbers, figures and verdicts."""

import functools
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from numerics.core import in_parallel
from theory.core import catalogue, latex, matches

from ...figures._drawing import Drawing, all_drawings, find
from ...judging import Lab, Verdict, as_json, judge_all, select
from ..document import PAGE_WIDTH, document, section
from ..sentences import code
from ..subjects import reading_order, subject_of
from ..writer import Writer
from . import _numbers, _tables
from ._folder import Folder

_TYPESET = ("report.pdf", "report.log")
_CONTENTS = r"\begin{multicols}{2}[\section*{Contents}]\makeatletter\@starttoc{toc}\makeatother\end{multicols}"
_PASSES = 3  # the contents take up pages of their own, and so move what they list


class Contents:
    """What a pattern selects: claims, the results that match or that they bear on, and the subjects' figures."""

    def __init__(self, pattern: str) -> None:
        self.claims = select(pattern)
        borne = {name for claim in self.claims if matches(claim.name, pattern) for name in claim.names}
        self.results = [x for name, x in catalogue().items() if name in borne or matches(name, pattern)]
        self.drawings = [x for x in all_drawings().values() if matches(f"{x.subject}.", pattern)]


def write_report(directory: Path, pattern: str | None, lab: Lab, perturb: float) -> tuple[list[Verdict], str | None]:
    """Returns the verdicts, and why there is no PDF, if TeX failed; with no TeX, only the sources are written."""
    contents, tex = Contents(pattern or ""), shutil.which("pdflatex")
    pictures = [f"figures/{x.name}.{suffix}" for x in contents.drawings for suffix in ("pdf", "csv")]
    sources = ["report.tex", "verdicts.json", *pictures]
    folder = Folder(directory, [*sources, *(_TYPESET if tex else ())])
    one = replace(lab, jobs=1, thorough=False)  # the captions state the numbers of samples
    drawn = in_parallel([functools.partial(_drawn, x.name, one) for x in contents.drawings], lab.jobs, unit="figure")
    tasks = [functools.partial(_numbers.tabulated, x.name, lab.digits) for x in contents.results]
    numbers = dict(zip((x.name for x in contents.results), in_parallel(tasks, lab.jobs, unit="result"), strict=True))
    verdicts = judge_all(contents.claims, lab, perturb)
    texts = (_source(contents, numbers, verdicts, lab, perturb), as_json(verdicts, lab.seed) + "\n")
    files = dict(zip(sources, [*(x.encode() for x in texts), *(x for pair in drawn for x in pair)], strict=True))
    typeset, failure = _compiled(tex, files) if tex else ({}, None)
    folder.replace_with(files | typeset)
    return verdicts, failure


def _drawn(name: str, lab: Lab) -> list[bytes]:
    """A figure as PDF and as CSV."""
    from ...figures._canvas import save

    fig = find(name).render(lab)
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"figure.{suffix}") for suffix in ("pdf", "csv")]
        for path in paths:
            save(fig, path)
        return [path.read_bytes() for path in paths]


def _source(contents: Contents, numbers: dict[str, str], verdicts: list[Verdict], lab: Lab, perturb: float) -> str:
    writer = Writer(PAGE_WIDTH, steps=True, pasted=False)
    body = [_tables.summary(verdicts, perturb), _CONTENTS, r"\clearpage"]
    names = [x.name for x in (*contents.results, *verdicts)] + [x.subject for x in contents.drawings]  # type: ignore[attr-defined]
    for subject in reading_order(names):
        rows = [row for name, row in numbers.items() if subject_of(name) == subject]
        body += [section(writer, subject, contents.results), _numbers.table(rows)]
        body += [_figure(x) for x in contents.drawings if x.subject == subject]
        body.append(_tables.verdict_table([x for x in verdicts if subject_of(x.name) == subject]))
    body += [_tables.against_print(contents.results, verdicts), _tables.provenance(lab)]
    return document("Verification report", list(filter(None, body)))


def _figure(drawing: Drawing) -> str:
    width = min(0.85 * drawing.size[0], 6.2)
    size = f"width={width:.2f}in,height=7.5in,keepaspectratio"
    picture = rf"\includegraphics[{size}]{{{{figures/{drawing.name}}}.pdf}}"
    caption = rf"\caption[]{{{latex.prose(drawing.caption)} ({code(drawing.name)})}}"
    return "\n".join([r"\begin{figure}[H]\centering", picture, caption, r"\end{figure}"])


def _compiled(tex: str, files: dict[str, bytes]) -> tuple[dict[str, bytes], str | None]:
    """Run TeX in a scratch folder, so that its own files clutter and overwrite nothing."""
    with tempfile.TemporaryDirectory() as scratch:
        for name, data in files.items():
            Path(scratch, name).parent.mkdir(exist_ok=True)
            Path(scratch, name).write_bytes(data)
        command = [tex, "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "report.tex"]
        for _ in range(_PASSES):
            run = subprocess.run(command, cwd=scratch, stdin=subprocess.DEVNULL, capture_output=True)
            if run.returncode:
                break
        made = {name: Path(scratch, name).read_bytes() for name in _TYPESET if Path(scratch, name).exists()}
    if not run.returncode and "report.pdf" in made:
        return made, None
    errors = (line[2:] for line in run.stdout.decode(errors="replace").splitlines() if line.startswith("! "))
    made.pop("report.pdf", None)
    return made, next(errors, f"it ended with status {run.returncode}")
