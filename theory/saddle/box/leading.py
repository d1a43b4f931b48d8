"""The exact root of a few equations that lies beside a numerical one: the leading terms of a series."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import sympy

from ...core.symbolic.average import Average
from ...core.symbolic.constant import Constant
from ...core.symbolic.power_series import NoExpansion, tidy
from ...core.symbolic.root import Root
from ..system import digits_written, vanishes

Values = dict[sympy.Expr, sympy.Expr]
_MAX_SOLVED = 20  # operations in an equation that SymPy is asked to solve


@dataclass(frozen=True)
class Guess:
    """A root is within `error` of `value`. If it has no closed form, it takes the `name`."""

    name: str
    value: float
    error: float


def leading_root(equations: Sequence[sympy.Expr], guesses: Mapping[sympy.Symbol, Guess]) -> tuple[Values, Values]:
    """The root, by elimination, and what the equation of a named constant says of the function in it."""
    if not equations:
        return {}, {}
    numerators = [sympy.numer(sympy.together(x)) for x in equations]
    for k in sorted(range(len(equations)), key=lambda k: len(equations[k].free_symbols)):
        own, identities = [y for y in guesses if equations[k].has(y)], Values()
        linear = (y for y in own if (slope := numerators[k].diff(y)) != 0 and not slope.has(y))
        if y := next(linear, None):
            value = -numerators[k].subs(y, 0) / numerators[k].diff(y)
        elif len(own) == 1:
            value, identities = _single(numerators[k], y := own[0], guesses[y])
        else:
            continue
        others = [x.xreplace({y: value}) for j, x in enumerate(equations) if j != k]
        found, more = leading_root(others, {x: guess for x, guess in guesses.items() if x != y})
        found[y] = tidy(value.xreplace(found).xreplace(more))
        if not _is_near(found[y], guesses[y]):
            break
        return found, identities | more
    raise NoExpansion("the leading terms of the equations have no root that can be written down")


def _is_near(value: sympy.Expr, guess: Guess) -> bool:
    number = sympy.N(value)
    return bool(number.is_Number and number.is_finite and abs(number - guess.value) <= guess.error)


def _single(equation: sympy.Expr, y: sympy.Symbol, guess: Guess) -> tuple[sympy.Expr, Values]:
    if equation.has(Average):  # each digit of a coefficient would need the root of a quadrature
        raise NoExpansion("there the solution has no closed form, and its equation holds an average")
    for value in _candidates(equation, y, guess):
        plain = not value.has(sympy.CRootOf, sympy.LambertW, sympy.I) and _is_near(value, guess)
        if plain and vanishes(left := equation.subs(y, value), 60) and sympy.simplify(left) == 0:
            return value, {}
    unit = sympy.S(10) ** sympy.floor(sympy.log(guess.error, 10))
    low, high = (unit * round((guess.value + side * 2 * guess.error) / unit) for side in (-1, 1))
    if not sympy.N(equation.subs(y, low)) * sympy.N(equation.subs(y, high)) < 0:
        raise NoExpansion("the leading terms of the equations have no simple root")
    constant = Constant(sympy.Symbol(f"{guess.name}_0"), Root(equation, y, low, high))
    functions, part = [f for f in equation.atoms(sympy.Function) if f.has(y)], sympy.Dummy()
    solved = equation.xreplace(dict.fromkeys(functions, part)).xreplace({y: constant})
    if len(functions) != 1 or solved.diff(part).has(part):
        return constant, {}
    return constant, {functions[0].xreplace({y: constant}): -solved.subs(part, 0) / solved.diff(part)}


def _candidates(equation: sympy.Expr, y: sympy.Symbol, guess: Guess) -> Iterator[sympy.Expr]:
    """SymPy turns the factor of a logarithm into a power, so it is given only short equations with small numbers."""
    yield sympy.Rational(guess.value).limit_denominator(1000)
    content, varying = equation.as_independent(y, as_Add=True)[1].primitive()
    if equation.is_polynomial(y):
        yield from sympy.roots(equation, y, cubics=False, quartics=False)
    elif digits_written(varying, equation / content) == 1 and sympy.count_ops(varying) < _MAX_SOLVED:
        with contextlib.suppress(NotImplementedError):
            yield from sympy.solve(equation / content, y, check=False, simplify=False, cubics=False, quartics=False)
