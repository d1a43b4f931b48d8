import json
from pathlib import Path

import matplotlib
import pytest
import sympy

matplotlib.use("Agg")
REFERENCE = json.loads((Path(__file__).parent / "reference-values.json").read_text())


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
