"""Ranking two binary numbers with a perceptron (Engel and Van den Broeck 2001, section 1.2).

The numbers are random and unequal, and the first digit in which they differ decides.
"""

import itertools

import sympy
from sympy import Rational, Sum, oo

from . import core
from .core import Argument, Derivation, Label, chapter, result

digit = Label("digit", "j", positive=True)
leading = Label("leading", "k", nonnegative=True)
bits = Label("bits", "b", positive=True)
SAME, PROBED, DECIDED, ACCURACY = sympy.symbols("s P D A")
_MOST = 10**6
BITS = Argument(bits, 1, _MOST, integer=True, default=10, also=(oo,))
DIGIT, LEADING = Argument(digit, 1, _MOST, integer=True), Argument(leading, 0, _MOST, integer=True)

SIXTEENTHS = core.Erratum(
    chapter("section 1.2"),
    "three right pairs of couplings give 15/16",
    "they decide 7/8 (896/1023 without ties)",
    "The 15/16 adds a fair guess on the rest, and needs the other couplings too small to outvote the third pair.",
    claim="ranking.others_must_be_small",
)
EXACT = core.Erratum(
    chapter("Fig. 1.4"),
    "the quenched curve is exact",
    "it is exact for the Gibbs rule with infinitely many inputs",
    "With 20 inputs the rule matters: the randomized one lies within 5%, and the plain one up to a fifth below.",
    claim="ranking.the_rule_matters",
)
SCALE = core.Erratum(
    chapter("Fig. 1.5"),
    "couplings scaled to J_1 = 2^9",
    "this needs J_1 > 0",
    "The figure's sizes almost always have it, but about one run in ten does not after 20 examples.",
    claim="ranking.first_coupling_sign",
)


@result(PROBED, DIGIT, BITS, source=chapter("section 1.2"), status="exact", errata=[SCALE])
def probed(d: Derivation) -> sympy.Expr:
    """Share of the examples that one digit decides; the first digit is the highest."""
    d.require(digit <= bits, "the numbers have no such digit")
    pairs = list(itertools.product((-1, 1), repeat=2))
    same = d.step(
        "Two random binary digits agree with the chance", SAME, Rational(sum(a == b for a, b in pairs), len(pairs))
    )
    text = (
        "Digit $j$ is the first to differ with the chance $(1 - s) s^{j-1}$, and ties of all $b$ digits are left out:"
    )
    share = sympy.powsimp(same ** (digit - 1) * (1 - same) / (1 - same**bits))
    return d.lemma("ranking.deciding_digits", text, PROBED, share)


@result(DECIDED, LEADING, BITS, source=chapter("section 1.2"), status="exact", errata=[SIXTEENTHS])
def decided(d: Derivation) -> sympy.Expr:
    """Share of the examples that the leading digits decide.

    Perfect couplings on those digits guarantee it, if the others together cannot outvote the last pair.
    """
    d.require(leading <= bits, "the numbers have fewer digits than that")
    d.steps += probed.derivation.steps
    text = "Only one digit decides an example, so the shares of the $k$ leading digits add."
    total = d.step(text, DECIDED, Sum(probed.expr, (digit, 1, leading)))

    def geometric(term: sympy.Expr, limits: sympy.Tuple) -> sympy.Expr:
        ties, share = term.as_independent(digit)
        return ties * sympy.expand(Sum(share, limits).doit())

    return d.step("The sum is geometric.", DECIDED, total.replace(Sum, geometric))


@result(ACCURACY, LEADING, BITS, source=chapter("section 1.2"), status="exact", errata=[SIXTEENTHS, EXACT])
def accuracy(d: Derivation) -> sympy.Expr:
    """Share of right answers with perfect couplings on the leading digits, and zero on the others."""
    share = d.use(decided)
    text = (
        "Perfect couplings on those digits answer that share rightly. On the rest the field is zero and the answer "
        "$-1$, and swapping the two numbers shows that half of these are right."
    )
    return d.lemma("ranking.leading_couplings", text, ACCURACY, share + (1 - share) / 2)


core.publish(globals())
