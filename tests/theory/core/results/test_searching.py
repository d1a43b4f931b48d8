"""`minimum`, `maximum` and `solve`, against places and values that are known in closed form."""

import warnings

import pytest
from sympy import Abs, Max, N, Piecewise, Rational, S, Symbol, acos, cosh, cot, exp, log, oo, pi, sign, sin, sqrt

from theory import NoSolution, PrecisionError, ValidityWarning, hebb, ising
from theory.core.results.methods import Method
from theory.core.results.result import Result
from theory.core.symbolic.arguments import Argument

x, y = Symbol("x", real=True), Symbol("y", real=True)
TINY = Rational(1, 10**20)


def curve(formula, low=-oo, ends="[]", max_digits=2000, integer=False, holds=None, valid=None):
    def derive(d):
        if holds is not None:
            d.require(holds, "it has no value here")
        if valid is not None:
            d.valid_if(valid, "it is in doubt here")
        return formula

    arguments = [Argument(x, low, oo, ends, integer), *[Argument(y)] * formula.has(y)]
    return Result(derive, Symbol("f"), arguments, source="", status="exact", max_digits=max_digits)


def assert_close(found, expected, digits):
    assert isinstance(found, float) == (digits is None)
    if expected in (0, oo, -oo):
        assert found == float(expected) if digits is None else found == expected
    else:
        assert abs(N(Rational(found) / expected - 1, 5)) < (10.0 ** (1 - digits) if digits else 1e-12)


WELL = 2 * pi - acos(Rational(1, 100))
MINIMA = {
    "smooth": (curve(x * log(x), 0), (0, oo), exp(-1), -exp(-1), 60),
    "smooth, in floats": (curve(x * log(x), 0), (0, 5), exp(-1), -exp(-1), None),
    "with few digits to spare": (curve(x * log(x), 0, max_digits=30), (0, 5), exp(-1), -exp(-1), None),
    "as flat as x^4": (curve((x**2 - 2) ** 4 + 1), (0, 3), sqrt(2), 1, None),
    "the deeper well": (curve(sin(x) - x / 100), (0, 13), 2 * pi + WELL, sin(WELL) - (2 * pi + WELL) / 100, 20),
    "deeper by less than floats see": (curve(sin(x) - TINY * x), (0, 13), 7 * pi / 2, -1, None),
    "the first of equals": (curve(sin(x)), (0, 13), 3 * pi / 2, -1, None),
    "a narrow well near an end": (
        curve((x - 5) ** 2 * (10**4 * x - 1) ** 2 + Abs(10**4 * x - 1) / 10**6),
        (0, 9),
        S(1) / 10**4,
        0,
        None,
    ),
    "far out": (curve(x / 10**9 + 10**9 / x, 0), (0, oo), 10**9, 2, None),
    "at zero": (curve(cosh(x)), (-1, 3), 0, 1, None),
    "almost at an end": (curve(cosh(x - Rational(1, 10**15))), (0, 3), Rational(1, 10**15), 1, None),
    "at an irrational end": (curve(cosh(x)), (pi, 4), pi, cosh(pi), 20),
    "at infinity": (curve(1 + 1 / (1 + x), 0), (0, oo), oo, 1, None),
    "fading into the last digit": (curve(1 + exp(-x), 0), (0, 1000), 1000, 1, None),
    "towards an open end": (curve(1 - x * log(x), 0, "()"), (0, "1/2"), 0, 1, None),
    "at the edge of its values": (curve(1 + sqrt(2 - x**2), holds=x**2 <= 2), (0, 3), sqrt(2), 1, None),
    "a kink": (curve(Abs(x**2 - 2) + 1), (0, 3), sqrt(2), 1, 25),
    "an exact zero": (curve((3 * x - 1) ** 2), (0, 3), S(1) / 3, 0, None),
    "a flat stretch": (curve(Max(2 - x**2, S.Half, x - 2)), (0, 3), sqrt(S(3) / 2), S.Half, 20),
    "before a jump": (curve(Piecewise((-x, x**2 < 2), (0, True))), (0, 3), sqrt(2), -sqrt(2), 20),
    "after a jump": (curve(Piecewise((0, x**2 <= 2), (x - 5, True))), (0, 3), sqrt(2), sqrt(2) - 5, None),
    "below a terrace": (curve(Piecewise((1, x < 2), (1 - TINY, True))), (0, 3), 2, 1, None),
}


@pytest.mark.parametrize(("f", "span", "at", "value", "digits"), MINIMA.values(), ids=MINIMA)
def test_a_minimum(f, span, at, value, digits):
    found = f.minimum(x=span, digits=digits)
    assert_close(found.at, at, digits)
    assert_close(found.value, value, digits)


ROOTS = {
    "smooth": (curve(x**2), 2, (0, oo), sqrt(2), 50),
    "an irrational value": (curve(exp(x)), pi, (-oo, oo), log(pi), None),
    "at an end": (curve(x**2), 4, (0, 2), 2, None),
    "at infinity": (curve(1 / (1 + x), 0), 0, (0, oo), oo, None),
    "far out": (curve(x**2), "1e40", (0, oo), 10**20, None),
    "nearer to zero than floats see": (curve(1 + x), 1 + TINY**2, (0, 2), TINY**2, None),
    "towards an open end": (curve(log(x), 0, "()"), -50, (0, oo), exp(-50), None),
    "a touch": (curve((3 * x - 1) ** 2), 0, (0, 3), S(1) / 3, None),
    "a level crossing": (curve((x**2 - 2) ** 3), 0, (0, 3), sqrt(2), None),
    "just before a jump": (
        curve(Piecewise((x**2, x**2 < 2), (5, True))),
        2 - S(1) / 10**11,
        (0, 3),
        sqrt(2 - S(1) / 10**11),
        20,
    ),
    "just before an edge": (curve(sqrt(2 - x**2), holds=x**2 <= 2), "1e-7", (0, 3), sqrt(2 - S(1) / 10**14), 20),
    "beside a pole": (curve(1 / (x**2 - 2)), "1e20", (0, 3), sqrt(2 + TINY), 25),
}


@pytest.mark.parametrize(("f", "value", "span", "root", "digits"), ROOTS.values(), ids=ROOTS)
def test_a_solution(f, value, span, root, digits):
    assert_close(f.solve(value, x=span, digits=digits), root, digits)


@pytest.mark.parametrize(
    ("f", "value", "error", "message"),
    [
        (curve(x**2), -1, NoSolution, "never -1 from x = -1 to 3: it stays above"),
        (curve(1 + (x**2 - 2) ** 2), 1 - TINY, NoSolution, "stays above"),
        (curve(Piecewise((x, x**2 < 2), (x + 1, True))), 2, NoSolution, "jumps over that value at x = 1.41421356"),
        (curve(x + sign(x)), "0.5", NoSolution, "jumps over that value at x = 0"),
        (curve(1 / (x**3 - 2)), 0, NoSolution, "jumps over"),
        (curve(x, holds=(x - 1) ** 2 > S.Half), 1, NoSolution, "no value where it would cross"),
        (curve(x, holds=x > 5), 1, NoSolution, "has no value from x = -1 to 3"),
        (curve(1 / (x**3 - 2)), "1e40", PrecisionError, "too steep"),
        (curve(x**2), "1/4", ValueError, "at 2 places, x = -0.5, 0.5; narrow"),
        (curve(1 + (x**2 - 2) ** 2), 1 + TINY, ValueError, "x = 1.414213562338, 1.414213562408;"),
        (curve(Max(2 - x, 0)), 0, ValueError, "all the way from about x = 2 to 3"),
    ],
)
def test_no_single_solution(f, value, error, message):
    with pytest.raises(error, match=message) as caught:
        f.solve(value, (-1, 3))
    assert caught.type is error


@pytest.mark.parametrize(
    ("f", "digits", "error", "message"),
    [
        (curve(log(x), 0, "()"), None, NoSolution, "falling without bound towards x = 0"),
        (curve(1 / (x**2 - 2), 0), None, NoSolution, "without bound towards x = 1.41421356"),
        (curve(1 / (1 + x), 0, "[)"), None, PrecisionError, "still falling .* give a finite range"),
        (curve(x * log(x), 0, max_digits=30), 20, PrecisionError, "it has only 30, so ask for fewer"),
        (curve((x**2 - 2) ** 8 + 1, 0), None, PrecisionError, "too flat near x = 1.41421356"),
        (curve(Abs(x**2 - 2), 0), None, PrecisionError, "it may be zero"),
    ],
)
def test_a_minimum_that_cannot_be_vouched_for(f, digits, error, message):
    with pytest.raises(error, match=message):
        f.minimum((0, oo), digits=digits)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"x": 1, "y": 1}, "give the unknown of f as a pair"),
        ({"x": (0, 1), "y": [1, 2]}, "x and y each have several values"),
        ({"x": (0, 1, 2), "y": 1}, "must be a pair"),
        ({"x": (1, 1), "y": 1}, "the range is empty"),
        ({"x": 1, "y": (-1, 1)}, r"y=-1: y must be a number in \[0, oo\]"),
        ({"x": (0, 1), "y": -1}, "y=-1"),
        ({"x": (0, 1)}, "f needs y"),
        ({"x": (0, 1), "y": 1, "digits": 0}, "digits must be"),
    ],
)
def test_bad_input(given, message):
    with pytest.raises(ValueError, match=message):
        curve(x * y).maximum(**given)


def test_integers_are_tried_one_by_one():
    f = curve((x - S(37) / 10) ** 2, integer=True)
    assert (f.minimum((0, 10)).at, f.maximum((0, 10)).at, f.solve("1.69", (0, 10))) == (4, 10, 5)
    with pytest.raises(NoSolution, match="just after x = 4"):
        f.solve(1, (4, 10))
    with pytest.raises(ValueError, match="at most 10000"):
        f.minimum((0, oo))


def test_only_a_doubt_about_the_answer_is_passed_on():
    f = curve(x**2, valid=x < 2)
    with warnings.catch_warnings(action="error"):
        assert f.solve(1, (0, 3)) == 1
    with pytest.warns(ValidityWarning, match="in doubt") as doubts:
        assert f.maximum((0, 3)).value == 9
    assert [doubt.filename for doubt in doubts] == [__file__]


def test_the_examples_that_the_hebb_rule_needs():
    assert_close(hebb.epsilon.solve("0.05", alpha=(0, 1000), digits=20), pi / 2 * cot(pi / 20) ** 2, 20)


def test_a_transition_is_no_solution():
    with pytest.raises(NoSolution, match=r"jumps over that value at alpha = 1\.447966"):
        ising.annealed.epsilon.solve("0.1", alpha=(1, 2))


def test_a_parameter_of_a_solver_is_scanned_sparingly():
    calls = []

    class Solver(Method):
        def digits(self, values, digits):
            calls.append(values[y])
            return (values[y] ** 2 - values[x]) ** 2 + 1

    f = Result(lambda d: x, Symbol("f"), [Argument(x), Argument(y)], source="", status="exact", method=Solver())
    assert_close(f.minimum(y=(0, 10), x=2, digits=20).at, sqrt(2), 20)
    assert len(calls) < 70
