"""One expression as LaTeX, in the notation of statistical physics."""

import contextlib
import re
from collections.abc import Iterator, Sequence

import sympy
from sympy import S
from sympy.core.function import AppliedUndef
from sympy.printing.latex import LatexPrinter

from ...symbolic import Average, Blurred, H, Total, phi, t, without_numerical_forms
from . import _order, _text
from ._breaking import broken
from ._measure import PAUSE, ROOMY, SIGNS, TIMES, nesting, outside, width

_NAMES = {name: rf"\{name}" for name in _order.BARE}
_NAMES |= {"log": r"\ln", "acos": r"\arccos", "asin": r"\arcsin", "atan": r"\arctan", "Max": r"\max", "Min": r"\min"}
_NAMES |= {name: rf"\operatorname{{{name}}}" for name in ("erf", "erfc", "sech")} | {"sign": r"\operatorname{sgn}"}
_NAMES |= {name: rf"\operatorname{{ar{name[1:]}}}" for name in ("asinh", "acosh", "atanh")}
_NAMES |= {f"{name}inv": rf"\operatorname{{{name}}}^{{-1}}" for name in ("erf", "erfc")}
_NAMES |= {"H": "H", "gamma": r"\Gamma", "Heaviside": r"\Theta", "DiracDelta": r"\delta", "loggamma": r"\ln\Gamma"}
_TALL = re.compile(r"\\(frac|int|sum|prod|binom|begin|left)")
_HIGH_ROOT = re.compile(r"\\sqrt\{(?:[^{}]|\{[^{}]*\})*?(\^|\\hat|\()")
_BRACKETS = (("(", ")"), ("[", "]"), (r"\{", r"\}"))
_WORDS = [_NAMES[name] for name in _order.BARE]
_THIN = r"\,"


class Printer(LatexPrinter):
    """Sets no fraction or root wider than `room`, and notes the notation that it uses, for defining."""

    def __init__(self, room: float) -> None:
        super().__init__({"ln_notation": True, "inv_trig_style": "full"})
        self.room, self.in_script = room, False
        self.variables: set[sympy.Symbol] = {t}  # and those of the averages around what is being printed
        self.uses_measure = self.uses_tail = False
        self.own_notation: dict[object, tuple[str, str]] = {}  # the definitions that functions leave, each once

    def marked(self, expr: sympy.Basic) -> str:
        """The LaTeX, with marks where a line may break."""
        return self._print(textbook(expr) if isinstance(expr, sympy.Basic) else expr)

    def _print(self, expr: sympy.Basic, **options: object) -> str:
        if isinstance(expr, Average):
            self.uses_measure = True
            with self._setting(variables={*self.variables, expr.args[1]}):
                return self._operator(rf"\int D{self._variable(expr.args[1])}\,", expr.args[0])
        if hasattr(expr, "averaged_over"):  # a mean with a notation of its own
            with self._setting(variables={*self.variables, expr.averaged_over}):
                return str(super()._print(expr, **options))
        if isinstance(expr, AppliedUndef) and not hasattr(expr, "_latex"):
            return self._applied(_text.symbol(expr.name), expr.args)
        if _has_name(expr):
            return self._function(expr)
        return str(super()._print(expr, **options))

    @contextlib.contextmanager
    def _setting(self, **state: object) -> Iterator[None]:
        before = {name: getattr(self, name) for name in state}
        self.__dict__.update(state)
        yield
        self.__dict__.update(before)

    def _script(self, expr: sympy.Basic) -> str:
        with self._setting(in_script=True):
            return self._print(expr).replace(r"\!\left", r"\left")  # a script has no gap there to close

    def _print_Symbol(self, symbol: sympy.Symbol, style: str = "plain") -> str:
        return _text.symbol(symbol.name)

    _print_Dummy = _print_Symbol

    def _print_Rational(self, number: sympy.Rational) -> str:
        return str(number) if self.in_script or number.q == 1 else self._print_Mul(number)

    def _print_Add(self, expr: sympy.Expr, order: str | None = None) -> str:
        if _order.shared_divisor(expr) > 1:
            return self._print_Mul(expr)
        text = ""
        for term in _order.terms(expr, self.variables):
            part = bracketed(self._print(term)) if term.is_Add else self._print(term)
            minus = part.startswith("-")
            text += part if not text else f" - {part[1:].lstrip()}" if minus else f" + {part}"
        return text

    def _print_Mul(self, expr: sympy.Expr) -> str:
        if not expr.is_commutative:
            return str(super()._print_Mul(expr))
        parts = _order.quotient(expr)
        top, bottom = (self._factors(side) for side in (parts.top, parts.bottom))
        if parts.root_top or parts.root_bottom:
            side = top if parts.root_top else bottom
            root = self._root(parts.root_top, parts.root_bottom) if parts.root_top else self._root(parts.root_bottom)
            after = 3 if any(x.free_symbols for x in (*parts.root_top, *parts.root_bottom)) else 1
            side.insert(sum(rank <= after for rank, _ in side), (3, root))
        text = self._fraction(top, bottom) if bottom else _product(top, alone=not parts.negative)
        return f"-{text}" if parts.negative else text

    def _factors(self, factors: Sequence[sympy.Expr]) -> list[tuple[int, str]]:
        """A variable of integration comes after the letters and the root that multiply it."""
        places = {x: _order.place(x) for x in factors}
        places |= {
            x: (4, *key[1:]) for x, key in places.items() if key[0] == 2 and x.as_base_exp()[0] in self.variables
        }
        return [(places[x][0], self._print(x)) for x in sorted(factors, key=lambda x: (places[x][0], _order.place(x)))]

    def _root(self, top: Sequence[sympy.Expr], bottom: Sequence[sympy.Expr] = ()) -> str:
        if len(bottom) == 1 and all(x.is_Atom for x in (*top, *bottom)):
            inner = _slashed(self._factors(top), self._factors(bottom))
        else:
            inner = self._print(sympy.Mul(*top, *(1 / x for x in bottom)))
        return rf"\sqrt{{{inner}}}" if width(inner) + 10 <= self.room else f"{bracketed(inner)}^{{1/2}}"

    def _fraction(self, top: list[tuple[int, str]], bottom: list[tuple[int, str]]) -> str:
        if self.in_script:
            return _slashed(top, bottom)
        below = _product(bottom)
        towering = bottom[-1][0] == 9 and r"\frac" in below and all(rank < 9 for rank, _ in top)
        if towering or width(below) > self.room:
            before = sum(rank < 8 for rank, _ in top)
            return _product([*top[:before], (7, f"{bracketed(below)}^{{-1}}"), *top[before:]])
        # Over a short denominator, what is tall or long stands beside the fraction instead.
        short = width(below) < 60 and not _TALL.search(below)
        beside = [
            (rank, text)
            for rank, text in top
            if (rank == 9 and bottom[-1][0] < 9)
            or (below.isdigit() and text.startswith((r"\ln", r"\delta(", r"\delta\!", r"\Theta(")))
            or (short and rank > 0 and (_TALL.search(text) or width(text) > 110))
        ]
        if width(_product([x for x in top if x not in beside])) > self.room:
            beside = [x for x in top if x[0] > 2 or x in beside]
        return _product([(0, rf"\frac{{{_product([x for x in top if x not in beside])}}}{{{below}}}"), *beside])

    def _print_Pow(self, expr: sympy.Expr) -> str:
        base, exponent = expr.args
        if exponent is S.Half:
            return self._root([base])
        if exponent.is_Number and exponent.is_negative:
            return self._print_Mul(expr)
        if base.is_Rational and base.p == 1:
            return f"{base.q}^{{{self._script(-exponent)}}}"
        if _has_name(base) and type(base).__name__ in _order.BARE and exponent.is_Integer:
            return self._function(base, f"^{{{exponent}}}")
        if base.func in (sympy.cosh, H) and exponent.is_Symbol:
            return self._function(base, f"^{{{self._script(exponent)}}}")
        text, power = self._print(base), self._script(exponent)
        if width(power, True) > 0.9 * self.room and base.is_positive:
            return self._applied(r"\exp", [exponent * sympy.log(base)])
        tight = base.func is sympy.Abs or (_is_tight(text) and not base.is_Mul)  # x (1 - x) only looks like f(x)
        return f"{text if tight else bracketed(text)}^{{{power}}}"

    def _print_ExpBase(self, expr: sympy.Expr, exp: str | None = None) -> str:
        power = self._script(expr.args[0])
        small = width(power, True) < 65 and not re.search(r"\\(int|sum|begin)|\(.*\(", power)
        return f"e^{{{power}}}" if small else self._applied(r"\exp", expr.args)

    def _print_Abs(self, expr: sympy.Expr, exp: str | None = None) -> str:
        inner = self._print(expr.args[0])
        return f"|{inner}|" if expr.args[0].is_Atom else rf"\left|{inner}\right|"

    def _function(self, expr: sympy.Expr, power: str = "") -> str:
        kind = type(expr).__name__
        self.uses_tail |= isinstance(expr, H)
        arguments = expr.args[:1] if kind == "Heaviside" else expr.args
        name, x = _NAMES[kind] + power, arguments[0]
        simple = x.is_Integer and x > 0 if x.is_Number else x.is_Atom and len(outside(self._print(x))) == 1
        if kind in _order.BARE and (simple or isinstance(x, AppliedUndef) or (kind == "log" and _has_name(x))):
            return f"{name} {self._print(x)}"
        return self._applied(name, arguments)

    def _applied(self, name: str, arguments: Sequence[sympy.Basic]) -> str:
        inner = ", ".join(map(self._print, arguments))
        text = bracketed(inner, square=name.startswith((r"\exp", r"\ln")))
        return name + (r"\!" if text.startswith(r"\left") else "") + text

    def _variable(self, x: sympy.Symbol) -> str:
        text = self._print(x)
        return f"({text})" if _is_word(text) else text

    def _print_betainc_regularized(self, expr: sympy.Expr, exp: str | None = None) -> str:
        a, b, start, end = expr.args
        limits = ", ".join(map(self._script, [end] if start == 0 else [start, end]))
        return self._applied(f"I_{{{limits}}}", [a, b])

    def _print_Extremum(self, expr: sympy.Expr) -> str:
        body, *unknowns = expr.args
        over = ", ".join(map(self._script, unknowns))
        return rf"\operatorname*{{{expr.operator}}}_{{{over}}} \left\{{{self._print(body)}\right\}}"

    def _print_Remarked(self, expr: sympy.Expr) -> str:
        words = (
            rf"\text{{ {line}}}" for line in _text.wrapped(_text.prose(str(expr.args[1])), min(self.room, 300) - 30)
        )
        return rf"{self._print(expr.args[0])} {PAUSE}\;{PAUSE.join(words)}"

    def _print_Derivative(self, expr: sympy.Derivative) -> str:
        """Partial, unless it is that of a function of one variable."""
        named = expr.expr.is_Symbol or isinstance(expr.expr, AppliedUndef)
        if not named or expr.derivative_count != 1:
            return str(super()._print_Derivative(expr))
        d = "d" if len(expr.expr.args) == 1 else r"\partial "
        return rf"\frac{{{d}{self._print(expr.expr)}}}{{{d}{self._print(expr.variables[0])}}}"

    def _operator(self, head: str, body: sympy.Expr) -> str:
        number, rest = body.args[0].as_coeff_Mul() if body.func is sympy.log else (1, body)
        text = rf"\ln 2 {self._print(rest)}" if number == 2 and rest.func is sympy.cosh else self._print(body)
        return f"{head}{PAUSE}{bracketed(text) if _is_sum(text) else text}"

    def _print_Integral(self, expr: sympy.Integral) -> str:
        *inner, (x, *ends) = expr.limits
        body = sympy.Integral(expr.function, *inner) if inner else expr.function
        factors, measure = sympy.Mul.make_args(body), "d"
        if sympy.exp(-(x**2) / 2) in factors and 1 / sympy.sqrt(sympy.pi) in factors:
            body, measure, self.uses_measure = body / phi(x), "D", True
        scripts = zip("_^"[2 - len(ends) :], map(self._script, ends), strict=True)
        limits = "".join(f"{mark}{{{end}}}" for mark, end in scripts)
        head = rf"\int{limits} {measure}{self._variable(x)}"
        return head if body == 1 else self._operator(head + _THIN, body)

    def _print_Total(self, expr: Total) -> str:
        return self._operator(rf"\int d{self._variable(expr.args[1])}{_THIN}", expr.args[0])

    def _print_Joint(self, expr: sympy.Expr) -> str:
        self.uses_measure = True
        return self._operator(rf"\int \prod_{{k}} Dt_{{k}}{_THIN}", expr.args[0])

    def _print_Sum(self, expr: sympy.Basic) -> str:
        *inner, (k, low, high) = expr.limits
        sign = r"\sum" if isinstance(expr, sympy.Sum) else r"\prod"
        head = rf"{sign}_{{{self._print(k)}={self._script(low)}}}^{{{self._script(high)}}}"
        return self._operator(head, expr.func(expr.function, *inner) if inner else expr.function)

    _print_Product = _print_Sum

    def _print_Piecewise(self, expr: sympy.Piecewise) -> str:
        (first, test), *others = expr.args
        if len(others) == 1 and others[0].cond is sympy.true and hasattr(test, "lts"):
            smaller_first = {(first, others[0].expr): r"\min", (others[0].expr, first): r"\max"}
            if name := smaller_first.get((test.lts, test.gts)):
                return self._applied(name, [first, others[0].expr])
            if first == -others[0].expr == -test.lts and test.gts == 0:
                return self._print(sympy.Abs(test.lts, evaluate=False))
        tests = [r"\text{otherwise}" if x is sympy.true else rf"\text{{if }} {self._print(x)}" for _, x in expr.args]
        column = max(map(width, tests)) + 22
        with self._setting(room=max(self.room - column, 0.6 * self.room)):
            values = [broken(self._print(value), self.room) for value, _ in expr.args]
        beside = column + max(width(line) for lines in values for line in lines) <= self.room + 12
        rows = (
            r" \\ ".join(rf"\displaystyle {line}" if _TALL.search(line) or line[0] == "[" else line for line in lines)
            + (f" & {test}" if beside else r" \\ \qquad " + r" \\ \qquad ".join(broken(test, self.room - 42)))
            for lines, test in zip(values, tests, strict=True)
        )
        gap = ROOMY if any(_TALL.search(line) for lines in values for line in lines) else ""
        return r"\begin{cases} " + rf" \\{gap} ".join(rows) + r" \end{cases}"

    def _print_And(self, expr: sympy.Basic) -> str:
        word = rf" \text{{ {type(expr).__name__.lower()} }}{PAUSE}"
        parts = ((x, self._print(x)) for x in sorted(expr.args, key=sympy.default_sort_key))
        return word.join(bracketed(text) if isinstance(x, sympy.And | sympy.Or) else text for x, text in parts)

    _print_Or = _print_And


def textbook(expr: sympy.Basic) -> sympy.Basic:
    """Without the forms that only serve the numerics, and with numbers in front of averages."""
    expr = without_numerical_forms(expr.replace(lambda e: isinstance(e, Blurred), Blurred.plain))
    return expr.replace(lambda e: isinstance(e, Average) and e.args[0].is_Mul, _with_numbers_in_front)


def bracketed(text: str, square: bool = True) -> str:
    """In brackets as tall as need be: round ones, or with `square` the next in the order {[( )]}."""
    inner = text.replace(ROOMY, "")
    depth = max((i for i, (left, _) in enumerate(_BRACKETS, 1) if square and left in inner), default=0)
    left, right = _BRACKETS[depth % len(_BRACKETS)]
    tall = _TALL.search(text) or _HIGH_ROOT.search(text)
    return rf"\left{left}{text}\right{right}" if tall else f"{left}{text}{right}"


def _has_name(expr: sympy.Basic) -> bool:
    own = isinstance(expr, H) or str(type(expr).__module__).startswith("sympy.functions")
    return own and type(expr).__name__ in _NAMES and not (isinstance(expr, sympy.DiracDelta) and expr.args[1:])


def _with_numbers_in_front(mean: Average) -> sympy.Expr:
    """Letters stay inside, since a named term may hide the variable."""
    integrand, variable = mean.args
    number, rest = integrand.as_independent(*integrand.free_symbols, as_Add=False)
    return number * Average(rest, variable)


def _is_word(text: str) -> bool:
    return text.startswith((r"\mathrm", r"\text"))


def _is_sum(text: str) -> bool:
    return any(piece[0] in SIGNS - {r"\cdot", r"\times"} | {r"\bmod"} for piece in outside(text))


def _is_tight(text: str) -> bool:
    """Whether a power may follow with no brackets: a whole number, a letter, a bracket or f(x)."""
    parts = outside(text)
    closed = parts[-1][0] in (")", "]", r"\right", r"\rangle")
    loose = parts[0][0].startswith((r"\frac", r"\sqrt", r"\begin", "-", r"\int", r"\sum", r"\exp", *_WORDS))
    loose |= len(parts) == 2 and parts[-1][0] == r"\right"  # after a tall bracket it would seem the argument's power
    return text.isdigit() or (len(parts) <= 1 + closed and "^" not in parts[-1] and not loose)


def _is_closed_call(text: str) -> bool:
    """As ln(3/2) is, and neither ln 2 nor ln H(x)."""
    parts = outside(text)
    return len(parts) == 2 and nesting(parts[-1]) < 0


def _product(factors: Sequence[tuple[int, str]], alone: bool = True) -> str:
    """Factors, each with its rank from `place`, side by side. A lone sum needs no brackets if `alone`."""
    if not factors or (alone and len(factors) == 1):
        return factors[0][1] if factors else "1"
    text = ""
    for i, (rank, part) in enumerate(factors):
        open_ended = i < len(factors) - 1 and (rank == 9 or ("/",) in outside(part))
        part = bracketed(part) if _is_sum(part) or open_ended else part
        previous, before = factors[i - 1]
        apart = previous == 3 or _is_word(part) or _is_word(before) or (previous > 1 and rank in (6, 7))
        text += _THIN if i and apart and rank < 8 else ""
        text += part if i == 0 else rf" \cdot {part}" if part[0].isdigit() else (" " if rank <= 2 else TIMES) + part
    return text


def _slashed(top: Sequence[tuple[int, str]], bottom: Sequence[tuple[int, str]]) -> str:
    above, below = _product(top, alone=False), _product(bottom)
    open_ended = top and (top[-1][0] == 9 or (top[-1][0] == 8 and not _is_closed_call(top[-1][1])))
    above = bracketed(above) if open_ended else above
    single = len(bottom) == 1 and not _is_sum(below) and bottom[0][0] < 9 and ("/",) not in outside(below)
    return f"{above}/{below if single else bracketed(below)}"
