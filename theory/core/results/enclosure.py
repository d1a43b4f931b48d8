"""Proved bounds on a result, as a user gets them."""

import decimal
import html
import math
import textwrap
from dataclasses import dataclass

import sympy

from ..printing.terminal import WIDTH
from ..symbolic import exact


@dataclass(frozen=True, repr=False)
class Enclosure:
    """A value lies between the exact rationals `low` and `high`. `statement` says what is proved, and what is not.

    `x in enclosure` compares exactly, and a float there means its shortest decimal.
    """

    low: sympy.Rational
    high: sympy.Rational
    statement: str

    def __contains__(self, value: object) -> bool:
        return bool(self.low <= (value if isinstance(value, sympy.Rational) else exact(value)) <= self.high)

    def _bounds(self) -> str:
        return f"low  = {written(self.low)}\nhigh = {written(self.high)}"

    def __repr__(self) -> str:
        paragraphs = (textwrap.fill(text, WIDTH, break_on_hyphens=False) for text in self.statement.split("\n\n"))
        return "\n\n".join([self._bounds(), *paragraphs])

    def _repr_html_(self) -> str:
        paragraphs = (f"<p>{html.escape(text)}</p>" for text in self.statement.split("\n\n"))
        return f'<pre style="white-space: pre-wrap; word-break: break-all">{self._bounds()}</pre>{"".join(paragraphs)}'


def written(x: sympy.Rational) -> str:
    """Exactly: as a decimal if it is one, and else as a fraction."""
    top, bottom = int(x.p), int(x.q)
    twos = (bottom & -bottom).bit_length() - 1
    fives = round(math.log(bottom >> twos, 5))
    if bottom != 2**twos * 5**fives:
        return f"{decimal.Decimal(top)}/{decimal.Decimal(bottom)}"  # Python will not print a very long integer
    places = max(twos, fives)
    top *= 2 ** (places - twos) * 5 ** (places - fives)
    zeros = sympy.multiplicity(10, top) if abs(top) > 10**20 else 0
    sign, digits, _ = decimal.Decimal(top // 10**zeros).as_tuple()
    return str(decimal.Decimal((sign, digits, zeros - places))).lower()
