"""Formulas and derivations as LaTeX, in the field's notation. It needs amsmath and amssymb, and nothing else."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy

from ...symbolic import Constant, Evident, Extremum, count, shown
from ..passage import Passage
from ..passage import Row as Row
from ._breaking import broken
from ._breaking import unmarked as unmarked
from ._measure import width as _width
from ._naming import names_in, with_named_sums
from ._printer import Printer as Printer
from ._text import escaped as escaped
from ._text import prose, wrapped

WIDTH = 310  # points: a line of the article class, less an equation's number
RELATIONS = {"=": "=", "<=": r"\le", ">=": r"\ge", "~": r"\simeq", "<": "<", ">": ">"}

_MARGINS = (16, 45, 80)  # left beside a fraction or root for signs and brackets; the least that works is taken
_FEW_LINES = 6  # beyond which saving a line matters more than the order of the equations
_ALIGNMENT = re.compile(r"(?<!\\)&")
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


def lines(
    rows: Sequence[Row], notation: bool = False, width: float = WIDTH, compact: bool | None = None
) -> list[list[str]]:
    """The lines of each equation, every one with an & to align at. `notation` adds rows that define it.

    If `compact`, as a saddle point is by default, an equation that fits beside the one before joins its lines.
    """
    room = count("width", width, 150, 10**5)
    if notation:
        rows = [*rows, *((c.label, c.definition, "=") for c in constants(rows))]
    taken = names_in(rows)
    groups = [with_named_sums(row, taken) for row in _chained(rows)]
    for margin in _MARGINS:
        blocks, widest = _laid_out([row for group in groups for row in group], notation, room, margin)
        if widest <= room:
            break
    rest = iter(blocks)
    found = [*([line for _ in group for line in next(rest)] for group in groups), *rest]
    compact = any(isinstance(row[1], Extremum) for row in rows) if compact is None else compact
    if not compact:
        return found
    in_order = _side_by_side(found, room, reach=1)
    return in_order if sum(map(len, in_order)) <= _FEW_LINES else _side_by_side(found, room, reach=len(found))


def _chained(rows: Sequence[Row]) -> list[Row]:
    """A left side that repeats the one above is left out."""
    pairs = zip([None, *(row[0] for row in rows)], rows, strict=False)
    return [
        (None, *row[1:]) if row[0] == above and not (above is None or above.is_Number) else row for above, row in pairs
    ]


def _side_by_side(blocks: list[list[str]], room: float, reach: int) -> list[list[str]]:
    """An equation of one line joins the nearest that has room for it, up to `reach` equations before."""
    sides = [[_ALIGNMENT.split(line, maxsplit=1) for line in block] for block in blocks]
    column, found = max(_width(left) for block in sides for left, _ in block), [list(blocks[0])]
    for block, ((left, right), *others) in zip(blocks[1:], sides[1:], strict=True):
        chained = not left and right.partition(" ")[0] in RELATIONS.values()
        for earlier in found[::-1][: 0 if others else 1 if chained else reach]:
            joined = f"{earlier[-1]} {right}" if chained else rf"{earlier[-1]}, \qquad {left}{right}"
            if column + _width(_ALIGNMENT.split(joined, maxsplit=1)[1]) <= room and r"\begin" not in joined:
                earlier[-1] = joined
                break
        else:
            found.append(list(block))
    return found


def _laid_out(rows: Sequence[Row], notation: bool, room: float, margin: float) -> tuple[list[list[str]], float]:
    """Aligned at the relations if the left sides are short, and else at the left; and the longest line."""

    def sides(indent: float) -> list[tuple[str, str]]:
        printer = Printer(room - indent - margin)
        pairs = [
            ("" if left is None else printer.marked(left), f"{RELATIONS.get(sign, sign)} {printer.marked(right)}")
            for left, right, sign in rows
        ]
        standard = [_TAIL] * printer.uses_tail + [_MEASURE] * (printer.uses_measure or printer.uses_tail)
        return [*pairs, *printer.own_notation.values(), *standard] if notation else pairs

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
        for constant in sorted(expr.atoms(Constant) - expr.atoms(Evident) - set(found), key=str):
            found.append(constant)
            waiting.append(constant.definition)
    return [c for c in found if not any(row[0] in (c, c.label) and row[1] != c for row in rows)]


def aligned(rows: Sequence[Row], notation: bool = False, width: float = WIDTH, compact: bool | None = None) -> str:
    """Equations one under another, with no math delimiters."""
    return stacked([line for block in lines(rows, notation, width, compact) for line in block])


def stacked(found: Sequence[str]) -> str:
    """Lines from `lines` as one piece of mathematics."""
    if len(found) == 1:
        return _ALIGNMENT.sub("", found[0], count=1)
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
            found.append(rf"&\qquad {aligned(passage.rows, False, room - 20, True)}")
            rows += passage.rows
    if notation and rows and (extra := lines(rows, True, room - 20, False)[len(rows) :]):
        found += [r"&\text{Here}", *(rf"&\qquad {stacked(block)}" for block in extra)]
    return stacked(found)
