"""What a reader is shown of a derivation, in any medium."""

from dataclasses import dataclass

import sympy

Row = tuple[sympy.Basic | None, sympy.Basic, str]  # left, right, relation


@dataclass(frozen=True)
class Passage:
    """A sentence, which may hold $mathematics$, and the equations that it leads to. `lemma` names their claim."""

    text: str
    rows: tuple[Row, ...] = ()
    lemma: str | None = None
