"""Every work that is cited is in the bibliography, and BibTeX can read it."""

import re
import shutil
import subprocess

import pytest

from checks.commands import main
from checks.publishing.bibliography import WORKS, bibtex, cited_in, references, with_citations
from checks.publishing.subjects import introduction, reading_order
from theory.core import catalogue, internals

YEAR = re.compile(r"[A-Z]\w+(?: et al\.)?,? \(?(?:18|19|20)\d\d\b")


def test_no_result_cites_a_work_that_the_bibliography_lacks():
    results = catalogue()
    texts = {text for x in results.values() for text in (x.source, internals(x).summary, *(e.where for e in x.errata))}
    texts |= set(map(introduction, reading_order(results)))
    assert [text for text in texts if YEAR.search(with_citations(text))] == []
    assert YEAR.search(with_citations("Gardner (1987), Eq. 2")) and YEAR.search(with_citations("(Parisi 1979)"))


def test_the_bibliography_has_no_work_that_nothing_cites(capsys):
    assert main(["latex", "--bibtex"]) == 0
    assert sorted(re.findall(r"@\w+\{(\w+),", capsys.readouterr().out)) == sorted(work.key for work in WORKS)


def test_a_pattern_selects_the_works_of_its_document(capsys):
    assert main(["latex", "storage.cover", "--bibtex"]) == 0
    assert re.findall(r"@\w+\{(\w+),", capsys.readouterr().out) == ["vandenbroeck1994", "cover1965"]


@pytest.mark.parametrize(
    ("plain", "expected"),
    [
        ("Van den Broeck (1994), Eq. 5-7", r"Van den Broeck~\cite[Eq.~5--7]{vandenbroeck1994}"),
        ("Engel and Van den Broeck (2001), Fig. 1.4.", r"Engel and Van den Broeck~\cite[Fig.~1.4]{engel2001}."),
        ("-1 (Gardner 1988, sections 2 and 3)", r"$-1$ (Gardner~\cite[sections~2 and 3]{gardner1988})"),
        ("Krauth and Mezard (1989); 5%", r"Krauth and M\'{e}zard~\cite{krauth1989}; 5\%"),
    ],
)
def test_a_citation_keeps_its_place_in_the_work(plain, expected):
    assert with_citations(plain) == expected
    assert len(cited_in(expected)) == 1


@pytest.mark.skipif(not shutil.which("bibtex"), reason="needs BibTeX")
def test_bibtex_reads_every_work_with_no_warning(tmp_path, pdflatex):
    (tmp_path / "works.bib").write_text(bibtex(WORKS), encoding="ascii")
    (tmp_path / "all.aux").write_text("\\citation{*}\n\\bibstyle{plain}\n\\bibdata{works}\n")
    run = subprocess.run(["bibtex", "all"], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0 and "Warning" not in run.stdout
    found = (tmp_path / "all.bbl").read_text()
    assert found.count(r"\bibitem") == len(WORKS) and "{Sherrington}" in found
    preamble = r"\documentclass{article}\usepackage{hyperref}\begin{document}"
    pdflatex(preamble + found + references(WORKS) + r"\end{document}")
