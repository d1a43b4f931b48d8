"""The manual is true: its examples run, its names exist and its generated pages are fresh."""

import ast
import doctest
import importlib
import pkgutil
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from checks.figures._drawing import all_drawings
from checks.judging.claim import all_claims
from checks.judging.evidence import proves
from checks.publishing.manual import refresh
from theory import spherical
from theory.core import find

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(x for x in ROOT.glob("docs/**/*.md") if "node_modules" not in x.parts)]
SOURCES = [path for name in ("theory", "numerics", "checks") for path in sorted((ROOT / name).rglob("*.py"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def text_of(path):
    return path.read_text(encoding="utf-8")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(ROOT)))


@pytest.fixture(autouse=True)
def away_from_the_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


def assert_examples_hold(tests):
    runner, failures = doctest.DocTestRunner(optionflags=FLAGS, verbose=False), []
    assert sum(runner.run(test, out=failures.append).attempted for test in tests)
    assert not failures, "".join(failures)


@each([path for path in PAGES if ">>>" in text_of(path)])
def test_examples_in_a_page(path):
    text = re.sub(r"^ *```.*$", "", text_of(path), flags=re.MULTILINE)  # a fence ends the expected output
    assert_examples_hold([doctest.DocTestParser().get_doctest(text, {}, path.name, str(path), 0)])


@each([path for path in SOURCES if re.search(r"^ *>>> ", text_of(path), re.MULTILINE)])
def test_examples_in_docstrings(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    # Read from the source: doctest's own finder passes over results, and whatever is published under another module.
    nodes = (
        x for x in ast.walk(ast.parse(text_of(path))) if isinstance(x, ast.Module | ast.ClassDef | ast.FunctionDef)
    )
    texts, namespace = filter(None, map(ast.get_docstring, nodes)), vars(importlib.import_module(name))
    assert_examples_hold([doctest.DocTestParser().get_doctest(x, namespace, name, str(path), 0) for x in texts])


@each(sorted(ROOT.glob("examples/*.py")))
@pytest.mark.slow
def test_an_example_script(path, capsys, monkeypatch):
    monkeypatch.setattr("sys.argv", [str(path)])
    try:
        runpy.run_path(str(path), run_name="__main__")
    except SystemExit as end:
        assert not end.code
    assert capsys.readouterr().out or any(Path().iterdir())


def test_the_precision_check_fails_a_wrong_formula():
    main = runpy.run_path(str(ROOT / "examples/precision_check.py"))["main"]
    main.__globals__["FORMULA"] *= 1 + 1e-15
    main.__globals__["POINTS"] = ["2"]
    assert main() == 1


@each(PAGES)
def test_links_lead_somewhere(path):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text_of(path), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)[^)]*\)", prose)
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_the_readme_shows_the_gibbs_equations_as_they_are_generated():
    assert f"```math\n{spherical.quenched.overlap.latex()}\n```" in text_of(ROOT / "README.md")


def test_every_headline_number_of_the_readme_is_proved_to_its_last_digit():
    table = text_of(ROOT / "README.md").partition("## Headline numbers")[2].partition("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("| ")][1:]
    assert len(rows) >= 5
    for _, _, computed, proved in rows:
        result, figure = find(re.fullmatch(r"yes: `(.+)`", proved)[1]), re.search(r"[0-9.]+", computed)[0]
        assert proves(result, figure)
    assert not proves(result, figure[:-1] + str((int(figure[-1]) + 1) % 10))


def test_the_generated_pages_are_fresh():
    assert refresh.main(["--check", str(ROOT / "docs")]) == 0


def test_a_stale_page_is_noticed_and_left_alone(tmp_path):
    assert refresh.main([str(tmp_path)]) == 0
    assert "quenched check hebb.squared_length" in text_of(tmp_path / "reference/errata.md")
    (tmp_path / "reference/errata.md").write_text("old")
    assert refresh.main(["--check", str(tmp_path)]) == 1
    assert text_of(tmp_path / "reference/errata.md") == "old"


def test_a_stale_formula_is_noticed_and_only_the_named_page_is_mended(tmp_path):
    page, other = tmp_path / "page.md", tmp_path / "other.md"
    old = "Before.\n\n<!-- latex: hebb.epsilon -->\n\n$$\n\\varepsilon = 0\n$$\n\nAfter.\n\n$$\nx\n$$\n"
    for path in (page, other):
        path.write_text(old)
    assert refresh.main(["--check", str(page)]) == 1
    assert text_of(page) == old
    assert refresh.main([str(page)]) == 0
    assert text_of(page) == old.replace("\\varepsilon = 0", find("hebb.epsilon").latex())
    assert refresh.main(["--check", str(page)]) == 0
    assert text_of(other) == old


def test_a_formula_of_no_result_is_refused(tmp_path, capsys):
    (tmp_path / "page.md").write_text("<!-- latex: hebb.epsilom -->\n")
    with pytest.raises(SystemExit):
        refresh.main(["page.md"])
    assert "page.md: no result is named" in capsys.readouterr().err


def test_every_drawing_has_its_picture_in_the_gallery():
    shown = re.findall(r"\]\(figures/(.+)\.png\)", text_of(ROOT / "docs/gallery.md"))
    assert sorted(shown) == sorted(all_drawings())
    assert [name for name in shown if not (ROOT / f"docs/figures/{name}.png").is_file()] == []


def exists(name):
    if name in all_claims() or name in all_drawings():
        return True
    try:
        pkgutil.resolve_name(name if name.startswith(("theory.", "numerics.", "checks.")) else f"theory.{name}")
    except (ImportError, AttributeError, ValueError):
        return False
    return True


def test_every_name_in_the_table_of_sources_exists():
    rows = [
        line for line in text_of(ROOT / "docs/reference/sources.md").splitlines() if re.match(r"\| (?!Where)", line)
    ]
    names = [re.findall(r"`([^`]+)`", row) for row in rows]
    assert all(names)
    assert [name for found in names for name in found if not exists(name)] == []
    assert not exists("hebb.no_such_thing")


def test_the_table_of_sources_has_every_equation_and_figure():
    places = re.findall(r"^\| ([^|]*) \|", text_of(ROOT / "docs/reference/sources.md"), re.MULTILINE)
    listed = {place.strip() for cell in places for place in cell.split(",")}
    equations = [*range(1, 32), *(f"1.{k}" for k in range(1, 9))]
    figures = [1, 2, "3a", "3b", 4, 5, 6, *(f"1.{k}" for k in range(1, 6))]
    assert {*(f"Eq. {x}" for x in equations), *(f"Fig. {x}" for x in figures)} - listed == set()
