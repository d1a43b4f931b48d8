"""Generations: each student becomes the teacher of the next, on fresh patterns."""

import sympy
from sympy import acos, oo, sqrt

from . import core, hebb
from .core import ALPHA, Argument, Average, Derivation, Label, our_reading, result, symbols, t
from .special.angle import error_at

generation = Label("generation", "g", integer=True, positive=True)
one_step = Label("overlap", "R_1", real=True)
LAST = Label("R_g", "R_g", real=True)
GENERATION = Argument(generation, 1, oo, "[)", integer=True)
SOURCE = our_reading("section 2.6")


@result(LAST, Argument(one_step, -1, 1), GENERATION, source=SOURCE, status="exact")
def overlap(d: Derivation) -> sympy.Expr:
    """Overlap with the first teacher, if each student has `overlap` with its own. For any isotropic rule."""
    before, spread = Label("R_(g-1)", "R_{g-1}", real=True), sympy.Symbol("s", positive=True)
    text = (
        r"A student is $R_1$ times its teacher plus a part across it. That part has no preferred direction, so "
        r"its component along the first teacher is a standard normal $t$ times a spread $s$, and has mean zero."
    )
    mean = d.step(text, LAST, Average(one_step * before + sqrt(1 - one_step**2) * spread * t, t).doit())
    text = "Each generation brings the same factor."
    return d.lemma("generations.overlaps_multiply", text, LAST, (mean / before) ** generation)


@result(symbols.epsilon, ALPHA, GENERATION, source=SOURCE, status="exact", limits={0: sympy.S.Half})
def epsilon(d: Derivation) -> sympy.Expr:
    """Error against the first teacher, if every generation learns by the Hebb rule from alpha n examples."""
    cosine = d.use(hebb.overlap)
    last = d.use(overlap).subs(one_step, cosine)
    return error_at(d, acos(last), r"Insert $\theta = \arccos R_g$, with the Hebb overlap for $R_1$.")


core.publish(globals())
