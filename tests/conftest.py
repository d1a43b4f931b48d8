import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import matplotlib
import pytest
import sympy

matplotlib.use("Agg")
REFERENCE = json.loads((Path(__file__).parent / "reference-values.json").read_text())


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("needs POSIX")


@pytest.fixture
def matches_constant():
    """Assert that `value(digits)`, or an exact expression, is a reference constant to its last digit."""

    def check(name, value):
        text = REFERENCE["constants"][name]
        expected = sympy.Rational(text)
        digits = len(text.lstrip("-0.").replace(".", "")) or 30
        found = sympy.N(value, digits + 5) if isinstance(value, sympy.Expr | int) else value(digits=digits)
        assert abs(sympy.Rational(str(found)) - expected) <= abs(expected) * sympy.Rational(10) ** (1 - digits)

    return check


@pytest.fixture
def pdflatex(tmp_path):
    """Compile a document, assert that TeX has no complaint, and return its log."""
    if not shutil.which("pdflatex"):
        pytest.skip("needs TeX")

    def compile_cleanly(source):
        (tmp_path / "paper.tex").write_text(source, encoding="utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", "paper.tex"]
        run = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
        log = (tmp_path / "paper.log").read_text(errors="replace")
        assert re.findall(r"^(?:!|Overfull|Missing character).*\n.*\n.*", log, re.MULTILINE) == []
        assert run.returncode == 0
        return log

    return compile_cleanly
