"""Every reference call, to its last digit and in floats."""

import json
import warnings
from decimal import Context, Decimal
from pathlib import Path

import pytest
import sympy

import theory

CALLS = json.loads((Path(__file__).parents[1] / "reference-values.json").read_text())["calls"]


class Names(dict):
    def __missing__(self, name):
        return sympy.oo if name == "oo" else getattr(theory, name)


@pytest.mark.parametrize("entry", CALLS, ids=lambda entry: entry["call"])
def test_reference_value(entry):
    call, digits, expected = entry["call"], entry["digits"], sympy.Rational(entry["value"])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", theory.ValidityWarning)
        precise = eval(f"{call[:-1]}{'' if call.endswith('()') else ', '}digits={digits})", {}, Names())
        rough = eval(call, {}, Names())
    assert Decimal(str(precise)) == Context(prec=digits).create_decimal(entry["value"])
    assert rough == pytest.approx(float(expected), rel=1e-12, abs=0)
