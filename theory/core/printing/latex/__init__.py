"""Formulas and derivations as LaTeX, in the field's notation. It needs amsmath and amssymb, and nothing else."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy

from ...symbolic import Constant, count, shown
from ..passage import Passage
from ..passage import Row as Row
from ._breaking import broken, unmarked
from ._measure import width as _width
from ._naming import names_in, with_named_sums
from ._printer import Printer as Printer
from ._text import escaped as escaped
from ._text import prose, wrapped

WIDTH = 310  # points: a line of the article class, less an equation's number
RELATIONS = {"=": "=", "<=": r"\le", ">=": r"\ge", "~": r"\simeq", "<": "<", ">": ">"}

_MARGINS = (16, 45, 80)  # left beside a fraction or root for signs and brackets; the least that works is taken
_MEASURE = ("Dt", r"= \frac{dt}{\sqrt{2 \pi}} \, e^{-t^{2}/2}")
_TAIL = ("H(x)", r"= \int_{x}^{\infty} Dt")


def formula(expr: sympy.Basic) -> str:
    """One expression on one line."""
    return unmarked(Printer(math.inf).marked(expr))


def latex(expr: Any, definitions: bool = False, *, width: int = WIDTH) -> str:
    r"""Any SymPy expression, such as a series, as LaTeX in the field's notation, with no math delimiters.

    A mapping, such as the `equations` of a result, is set as aligned equations.
    `definitions` adds those of named constants, of Dt and of H. Lines are broken at `width` points.

    >>> import sympy, theory
    >>> print(theory.latex(theory.hebb.epsilon.series(sympy.oo, 1)))
    \frac{1}{\sqrt{2 \pi \alpha}}
    """
    if not isinstance(expr, Mapping | sympy.Dict):
        return aligned([(None, _expression(expr), "")], definitions, width)
    if not expr:
        raise ValueError("latex was given no equations; a closed form has none")
    lefts = (sympy.Symbol(key) if isinstance(key, str) else _expression(key) for key in expr)
    return aligned([(x, _expression(expr[key]), "=") for x, key in zip(lefts, expr, strict=True)], definitions, width)


def _expression(expr: object) -> sympy.Basic:
    if not isinstance(expr, sympy.Basic | sympy.MatrixBase | numbers.Number):
        hint = "; call its own .latex()" if hasattr(expr, "latex") else ""
        raise ValueError(f"latex needs a SymPy expression, not {type(expr).__name__} {shown(expr)}{hint}")
    return sympy.sympify(expr, strict=True)


def label(symbol: sympy.Symbol) -> str:
    """A symbol for Matplotlib, which knows less than TeX: a name that is not mathematics stays plain text."""
    text = formula(symbol)
    return str(symbol.name).replace("$", r"\$") if text.startswith(r"\text{") else f"${text}$"


def lines(rows: Sequence[Row], notation: bool = False, width: float = WIDTH) -> list[list[str]]:
    """The lines of each equation, every one with an & to align at. `notation` adds rows that define it."""
    room = count("width", width, 150, 10**5)
    if notation:
        rows = [*rows, *((c.label, c.definition, "=") for c in constants(rows))]
    taken = names_in(rows)
    groups = [with_named_sums(row, taken) for row in rows]
    for margin in _MARGINS:
        blocks, widest = _laid_out([row for group in groups for row in group], notation, room, margin)
        if widest <= room:
            break
    rest = iter(blocks)
    return [*([line for _ in group for line in next(rest)] for group in groups), *rest]


def _laid_out(rows: Sequence[Row], notation: bool, room: float, margin: float) -> tuple[list[list[str]], float]:
    """Aligned at the relations if the left sides are short, and else at the left; and the longest line."""

    def sides(indent: float) -> list[tuple[str, str]]:
        printer = Printer(room - indent - margin)
        pairs = [
            ("" if left is None else printer.marked(left), f"{RELATIONS.get(sign, sign)} {printer.marked(right)}")
            for left, right, sign in rows
        ]
        standard = [_TAIL] * printer.uses_tail + [_MEASURE] * (printer.uses_measure or printer.uses_tail)
        return [*pairs, *printer.own_notation, *standard] if notation else pairs

    pairs = sides(0)
    column = max(_width(left) for left, _ in pairs)
    fits = all(column + _width(right) <= room for _, right in pairs)
    if rows[0][0] is not None and (fits or column <= room / 5):
        blocks = [(unmarked(left), broken(right, room - column)) for left, right in (pairs if fits else sides(column))]
    else:
        column, blocks = 0, [("", broken(f"{left} {right}", room)) for left, right in pairs]
    found = [[f"{_guarded(left)} &{first}".lstrip(), *(f"&{x}" for x in rest)] for left, (first, *rest) in blocks]
    return found, column + max(_width(line) for _, parts in blocks for line in parts)


def _guarded(text: str) -> str:
    return f"{{}}{text}" if text[:1] in ("[", "*") else text  # or it would be read as an option of \\


def constants(rows: Iterable[Sequence[sympy.Basic | str]]) -> list[Constant]:
    """The named constants in these equations, and in their own definitions, that the equations do not define."""
    rows = list(rows)
    found: list[Constant] = []
    waiting = [side for row in rows for side in row[:2] if isinstance(side, sympy.Basic)]
    for expr in waiting:
        for constant in sorted(expr.atoms(Constant) - set(found), key=str):
            found.append(constant)
            waiting.append(constant.definition)
    return [c for c in found if not any(row[0] in (c, c.label) and row[1] != c for row in rows)]


def aligned(rows: Sequence[Row], notation: bool = False, width: float = WIDTH) -> str:
    """Equations one under another, with no math delimiters."""
    return stacked([line for block in lines(rows, notation, width) for line in block])


def stacked(found: Sequence[str]) -> str:
    """Lines from `lines` as one piece of mathematics."""
    if len(found) == 1:
        return re.sub(r"(?<!\\)&", "", found[0], count=1)
    return "\\begin{aligned}\n" + " \\\\\n".join(found) + "\n\\end{aligned}"


def shows_equation(step: Any) -> bool:
    """Not if a step has none, or only gives a quantity the letter that it already has."""
    return step.lhs is not None and not (step.rhs.is_Atom and formula(step.lhs) == formula(step.rhs))


def with_steps(passages: Iterable[Passage], notation: bool = False, width: float = WIDTH) -> str:
    """A derivation as one piece of mathematics, sentences included."""
    room, found, rows = count("width", width, 170, 10**5), [], list[Row]()
    for passage in passages:
        found += [rf"&\text{{{line}}}" for line in wrapped(prose(passage.text), 0.97 * room)]
        if passage.rows:
            rows += passage.rows
            found.append(rf"&\qquad {aligned(passage.rows, width=room - 20)}")
    if notation and rows and (extra := lines(rows, True, room - 20)[len(rows) :]):
        found += [r"&\text{Here}", *(rf"&\qquad {stacked(block)}" for block in extra)]
    return stacked(found)
