"""The terminal shows the notation of the LaTeX on one line, and that line has one reading."""

import contextlib
import io
import re

import mpmath
import pytest
import sympy
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Integral, Piecewise, Rational, Sum, Symbol, cosh, exp, log, oo, pi, sin, sqrt

from theory import Average, H, alpha, hebb, losses, q, q_hat, spherical, t
from theory.core import Extremum, Label, Remarked, spelt, terminal

x, y, k = sympy.symbols("x y k", positive=True)
N = Symbol("N", integer=True)


def text(expr, width=10**4):
    return terminal.equation(None, expr, width=width)


@contextlib.contextmanager
def stream(encoding):
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)):
        yield


@pytest.mark.parametrize(
    ("expr", "expected"),
    [
        (alpha / (pi * sqrt(1 - q)) * Average(exp(-q * t**2 / 2) / H(t), t), "α/(π√(1 − q)) ∫Dt e^(−qt²/2)/H(t)"),
        (alpha / pi * Average(H(t), t), "(α/π) ∫Dt H(t)"),
        (Average(log(2 * cosh(q_hat)) * H(t), t), "∫Dt H(t) ln(2 cosh q̂)"),
        (Average(log(2 * cosh(t)), t), "∫Dt ln 2cosh t"),
        (log(2) * cosh(t), "cosh t ln 2"),
        (sqrt(2) * y, "√2 y"),
        (sqrt(2 * y), "√(2y)"),
        (sqrt(y) / 3, "(√y)/3"),
        (x**3 * sqrt(y), "x³ √y"),
        (sin(x) / 2, "(sin x)/2"),
        (sin(x / 2), "sin(x/2)"),
        (x / (2 * y), "x/(2y)"),
        (x * (1 + y), "x (1 + y)"),
        (sympy.Function("x")(1 + y), "x(1 + y)"),
        (Symbol("l") * Symbol("n"), "l n"),
        (Symbol("m") * Symbol("u"), "m u"),
        (Sum(sympy.binomial(N, k), (k, 0, N - 1)), "∑ₖ₌₀ᴺ⁻¹ (N choose k)"),
        (Sum(x**k, (k, N + 1, 2 * N)), "∑_(k=N+1)^(2N) xᵏ"),
        (Integral(exp(-x), (x, -1, oo)), "∫₋₁^∞ dx e⁻ˣ"),
        (Symbol("alpha_c") * Symbol("h_out") * x**q, "α_c h_out x^q"),
        (Extremum(x - y, x, y), "extr_(x,y) {x − y}"),
        (Remarked(x, r"at $\hat q = 0$, 5% off"), "x  at q̂ = 0, 5% off"),
        (sympy.polylog(3, x), "Li₃(x)"),
        (sympy.Matrix([[1, x], [y, 2]]), "[1, x; y, 2]"),
        (H(Piecewise((x, x < 1), (2, True))), "H({x if x < 1; 2 otherwise})"),
    ],
)
def test_notation(expr, expected):
    assert text(expr) == expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"\lim_{n \to 0} \frac{\langle Z^n \rangle - 1}{n}", "lim_(n→0) (⟨Zⁿ⟩ − 1)/n"),
        (r"\int \prod_{a<b} dq_{ab}\, \delta(\mathbf{w}^a \cdot \mathbf{w}^b)", "∫ ∏_(a<b) dq_(ab) δ(𝐰ᵃ·𝐰ᵇ)"),
        (r"\tfrac12 \ln\det C + \ln\frac{a}{b}", "½ ln det C + ln(a/b)"),
        (r"\frac{1}{p(p-1)} - \frac{\partial \Phi}{\partial \hat q}", "1/(p(p − 1)) − ∂Φ/∂q̂"),
        (r"P(y | z) \in [0, 1)", "P(y | z) ∈ [0, 1)"),
        (r"\sqrt[3]{1 + x} \sqrt{x}^2", "(1 + x)^(1/3) (√x)²"),
        (r"x \text{ in name only}", "x in name only"),
        (r"2\frac{1}{3}", "2 (1/3)"),
    ],
)
def test_whatever_has_latex_needs_no_second_printer(source, expected):
    assert text(Label(" in name only", source)) == terminal.prose(f"${source}$") == expected


COMMANDS = r"\frac \sqrt \left \right \hat \text \begin{cases} \end{cases} \\ \int \mathrm \substack \zz \;"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from([*COMMANDS.split(), *"{}()[]|^_'&!/-=.d2 "]), max_size=8))
def test_broken_latex_is_still_shown(tokens):
    assert text(Label("name", f"Q + {' '.join(tokens)}"), 20).startswith("Q")


class Reader:
    """Reads a line back, knowing nothing of how it was set. It refuses what people could read in two ways."""

    RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ˣʸᵏ", "0123456789+−xyk")
    FUNCTIONS = ("ln", "exp", "sin", "H", "A")

    def __init__(self, line):
        line = re.sub("[⁰¹²³⁴-⁹⁺⁻ˣʸᵏ]+", lambda m: f"^({m[0].translate(self.RAISED)})", line)
        line = re.sub(r"(?<![^ (\[{/−])\|", "A(", line).replace("|", ")")
        self.tokens = [*re.findall(r"ln|exp|sin|q̂|\d+|\S", line.translate(str.maketrans("[]{}", "()()"))), ")"]

    def take(self, *wanted):
        return self.tokens.pop(0) if self.tokens[0] in wanted else None

    def sum(self):
        total = (-1 if self.take("−") else 1) * self.term()
        while sign := self.take("+", "−"):
            total += self.term() * (1 if sign == "+" else -1)
        assert self.take(")"), "a factor follows a quotient"
        return total

    def term(self):
        value = 1
        while self.tokens[0] not in "+−)/":
            self.take("·", "×")
            self.open_ended = False
            value *= self.power()
        if self.take("/"):
            assert not self.open_ended, "a slash follows a root or a function without brackets"
            return value / self.power()
        return value

    def power(self):
        root = self.tokens[0] == "√"
        base = self.atom()
        if self.take("^"):
            assert not root, "a power follows a root"
            return base ** self.atom()
        return base

    def atom(self):
        token = self.tokens.pop(0)
        if token == "(":
            value, self.open_ended = self.sum(), False
            return value
        if token not in (*self.FUNCTIONS, "√"):
            return {"½": Rational(1, 2), "π": pi, "e": sympy.E, **LETTERS}.get(token) or sympy.Integer(token)
        exponent = self.atom() if self.take("^") else 1
        bare = self.tokens[0] != "("
        argument = self.power() if bare and token != "√" else self.atom()
        if bare and token != "√":
            assert self.tokens[0] in (*"+−)×", "ln", "sin"), "a factor follows a function without brackets"
        self.open_ended = bare
        return {"ln": log, "exp": exp, "sin": sin, "H": H, "A": abs, "√": sqrt}[token](argument) ** exponent


LETTERS = {"α": alpha, "q": q, "q̂": q_hat, "x": x, "y": y, "k": k}
FORMS = [
    lambda a, b: a + b,
    lambda a, b: a * b,
    lambda a, b: a / b,
    lambda a, b: (a - b) ** 2 + 1,
    lambda a, b: sqrt(a) * b,
    lambda a, b: sqrt(a) / b,
    lambda a, b: a / sqrt(b),
    lambda a, b: a ** (1 / (1 + b)),
    lambda a, b: a ** Rational(-3, 2) * b**k,
    lambda a, b: exp(-sqrt(a) / (1 + b)) * b,
    lambda a, b: log(1 + a) / b,
    lambda a, b: a * sin(b) ** 2,
    lambda a, b: a / log(b) ** 2,
    lambda a, b: H(1 / (1 + a)) / b,
]
POSITIVE = st.recursive(
    st.sampled_from([*LETTERS.values(), pi, sqrt(2), sympy.Integer(3), Rational(1, 2), Rational(2, 3)]),
    lambda parts: st.builds(lambda form, a, b: form(a, b), st.sampled_from(FORMS), parts, parts),
    max_leaves=10,
)


def number(expr):
    return expr.xreplace({s: sympy.Float(0.31 + 0.107 * i, 30) for i, s in enumerate(LETTERS.values())}).evalf(30)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(POSITIVE, POSITIVE)
def test_the_text_has_the_value_of_the_expression(a, b):
    assume(not (a - b).has(sympy.zoo, sympy.nan))
    for width in (10**4, 30):
        line = text(a - b, width)
        assert mpmath.almosteq(number(Reader(line).sum()), number(a - b), 1e-12, 1e-12), line


def test_a_long_line_breaks_before_a_sign_and_then_between_factors():
    terms = [i * H(i * q_hat + t * sqrt(q_hat)) for i in range(2, 12)]
    lines = terminal.equation(y, sum(terms)).splitlines()
    assert len(lines) == 3 and all(line.startswith("    + ") for line in lines[1:])
    exact = terminal.columns(text(sum(terms)))
    assert "\n" not in text(sum(terms), exact) and exact == len(text(sum(terms))) - 20  # a hat takes no column
    lines = terminal.equation(y, sympy.prod(terms)).splitlines()
    assert all(line.startswith("    × H(") for line in lines[1:]) and max(map(terminal.columns, lines)) <= 79


def test_cases_have_a_line_each():
    cases = Piecewise((q_hat / 2, x < 1), (y, x < 2), (0, True))
    assert terminal.equation(y, cases) == "y = ⎧ q̂/2   if x < 1\n    ⎪ y     if x < 2\n    ⎩ 0     otherwise"
    long = Piecewise((sum(H(i * x) for i in range(1, 20)), x < 1), (0, True))
    assert max(map(terminal.columns, terminal.equation(y, Average(long * H(t), t) / pi).splitlines())) <= 79


@pytest.mark.parametrize("name", [r"a\b", "50%", "a+b", "x^y^z", "{", "$x$", "noise level", 'a"b', r"\input x", "a–η"])
def test_an_odd_name_stays_text(name):
    assert text(2 * Symbol(name) ** 2) == f"2 “{name}”²"
    assert text(sympy.Function(name)(x)) == f"“{name}”(x)"


def test_a_name_is_one_word_and_cannot_steer_the_terminal():
    assert text(Symbol("größe") / Symbol("温度")) == "größe/温度"
    assert text(Symbol("a\x1b[2J\x01")) == "“a(U+001B)[2J(U+0001)”"
    assert text(Symbol("bc") / (Symbol("b") * Symbol("c"))) == "bc/(b c)"


def test_sentences_are_set_like_equations():
    sentence = r"As $\hat q \to \infty$, $\frac{1}{2\pi}\sqrt{1-R^{2}} \le e^{-\alpha\beta}$ in 5\% of cases."
    assert terminal.prose(sentence) == "As q̂ → ∞, (1/(2π)) √(1 − R²) ≤ e^(−αβ) in 5% of cases."
    assert spelt(sentence) == "As q_hat -> oo, (1/(2pi))sqrt(1-R^2) <= e^(-alpha beta) in 5% of cases."
    assert terminal.prose("It is $at$ plus $np$.") == "It is a t plus np."
    assert terminal.prose("From $5 to $6.") == "From $5 to $6."
    plain = r"-alpha ln(1 - epsilon) = .25/sqrt(2 pi), as `alpha` in hebb.epsilon and a\_b say."
    assert terminal.paragraph(plain, "f(alpha): ").replace("\n", " ") == (
        r"f(alpha): −α ln(1 − ε) = .25/√(2π), as `alpha` in hebb.epsilon and a\_b say."
    )


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_without_unicode_a_formula_is_spelt_out(encoding):
    with stream(encoding):
        found = text(alpha / (pi * sqrt(1 - q_hat)) * Average(exp(-q * t**2 / 2) / H(t), t))
        whole = f"{hebb.nu}{hebb.nu.derivation}{hebb.nu_max}{text(Symbol('größe 温'))}"
    assert found == "alpha/(pi sqrt(1 - q_hat)) integral Dt e^(-q t^2/2)/H(t)"
    assert whole.isascii() and whole.endswith('"grosse (U+6E29)"')


def test_a_result_says_what_a_function_of_our_own_means():
    assert "prox(ω, χ) = x where ω = " in repr(spherical.minimise(losses.Logistic(), 1).epsilon)
