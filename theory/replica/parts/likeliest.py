"""Which of several chances is the largest, at each field."""

from collections.abc import Iterator

import sympy
from sympy import Piecewise, S, exp

from .breakpoints import Piece, is_simple, smooth_parts
from .pieces import Pieces, gathered
from .stand_ins import Assumptions


def likeliest(table: Pieces) -> Pieces:
    """The place of the largest entry, counted from the end, in pieces that hold tuples. A tie goes to the later."""
    assumed, found = Assumptions(table.stand_ins), []
    assumed.conditions = dict.fromkeys(table.conditions)
    for piece in table.parts:
        chances, leaders = piece.expr[::-1], [Piece(piece.low, piece.high, S.Zero)]
        for rank in range(1, len(chances)):
            parts = (part for leader in leaders for part in _contest(leader, rank, chances, table.x, assumed))
            leaders = list(gathered(table.x, parts, assumed).parts)
        found += leaders
    return gathered(table.x, iter(found), assumed)


def _contest(leader: Piece, rank: int, chances: sympy.Tuple, x: sympy.Symbol, assumed: Assumptions) -> Iterator[Piece]:
    """The leaders of a piece, once the chance of this rank has had its turn."""

    def cut(piece: Piece, lead: sympy.Expr) -> Iterator[Piece]:
        ahead = lead > 0 if lead.has(x) else assumed.sign(lead) > 0
        return smooth_parts(Piece(piece.low, piece.high, Piecewise((rank, ahead), (leader.expr, True))), x, assumed)

    lead = _lead(chances[rank], chances[leader.expr])
    # Two tails may be too close to tell apart, but so small a chance is not the largest.
    hopeful = S.One if is_simple(lead, x) else chances[rank] - sympy.Rational(10, 11 * len(chances))
    for part in cut(leader, hopeful):
        yield from cut(part, lead) if part.expr == rank else [part]


def _lead(one: sympy.Expr, other: sympy.Expr) -> sympy.Expr:
    """Something with the sign of their difference. In a softmax that of the exponents has zeros in closed form."""
    if one.has(exp) and other.has(exp):
        factor, growth = sympy.powsimp(one / other).as_coeff_Mul()
        if isinstance(growth, exp) and factor > 0:
            return sympy.expand(growth.exp) + sympy.log(factor)
    return one - other
