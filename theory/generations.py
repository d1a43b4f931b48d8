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
        r"Let $R_g$ be the overlap of generation $g$ with the first teacher. A student is $R_1$ times its own teacher "
        r"plus a part across that. This part has no preferred direction, so it adds nothing to the mean."
    )
    mean = d.step(text, LAST, Average(one_step * before + sqrt(1 - one_step**2) * spread * t, t).doit())
    text = "Each generation brings the same factor, and the first teacher has $R_0 = 1$."
    return d.lemma("generations.overlaps_multiply", text, LAST, (mean / before) ** generation)


@result(symbols.epsilon, ALPHA, GENERATION, source=SOURCE, status="exact", limits={0: sympy.S.Half})
def epsilon(d: Derivation) -> sympy.Expr:
    """Error against the first teacher, if every generation learns by the Hebb rule from alpha n examples."""
    cosine = d.use(hebb.overlap)
    last = d.use(overlap).subs(one_step, cosine)
    return error_at(d, acos(last), r"Here $\cos\theta = R_g$, and $R_1$ is the Hebb overlap, so the error is")


core.publish(globals(), keywords={"*": "iterated learning, special effects"})
