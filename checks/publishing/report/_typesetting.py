"""A report's files in their folder, and the PDF that TeX makes of them."""

import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..bibliography import bibtex, cited_in
from ._folder import Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TYPESET = ("report.pdf", "report.log")
_PICTURES = ("pdf", "csv")
_PASSES = 2  # the second puts the pages in the contents


class Typesetter:
    """Refuses at once, before the work, if the report, its `figures` or the `others` could not be written."""

    def __init__(self, directory: Path, figures: Sequence[str], others: Sequence[str] = ()) -> None:
        self._directory, self._tex = directory, shutil.which("pdflatex")
        pictures = [f"figures/{name}.{suffix}" for name in figures for suffix in _PICTURES]
        typeset = _TYPESET if self._tex else ()
        self._folder = Folder(directory, ["report.tex", "report.bib", *others, *pictures, *typeset])

    def write(self, source: str, others: Mapping[str, bytes]) -> str | None:
        """Returns why there is no PDF, if TeX failed. The sources are written then too, and with no TeX."""
        works = cited_in(source)
        files = {"report.tex": source.encode(), **({"report.bib": bibtex(works).encode()} if works else {}), **others}
        typeset, failure = _compiled(self._tex, files) if self._tex else ({}, None)
        self._folder.replace_with(files | typeset)
        return failure and f"pdflatex failed on {self._directory / 'report.tex'} (see report.log): {failure}"


def without_tex(directory: Path) -> str | None:
    """What was written and what is missing, if there is no TeX."""
    if shutil.which("pdflatex"):
        return None
    return (
        f"Wrote {directory / 'report.tex'} and its figures. There is no pdflatex here. To compile them, install "
        f"TeX (on Debian, texlive-latex-recommended) and run twice:\n"
        f"  (cd {shlex.quote(str(directory))} && pdflatex report.tex)"
    )


def figure_files(name: str, fig: "Figure") -> dict[str, bytes]:
    """A figure as PDF and as CSV."""
    from ...figures._canvas import save

    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"figure.{suffix}") for suffix in _PICTURES]
        for path in paths:
            save(fig, path)
        return {f"figures/{name}{path.suffix}": path.read_bytes() for path in paths}


def included(name: str, inches: float, caption: str) -> str:
    """The figure of this name, which was drawn so many inches wide."""
    size = f"width={min(0.85 * inches, 6.2):.2f}in,height=7.5in,keepaspectratio"
    picture = rf"\includegraphics[{size}]{{{{figures/{name}}}.pdf}}"
    return "\n".join([r"\begin{figure}[H]\centering", picture, rf"\caption[]{{{caption}}}", r"\end{figure}"])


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
