"""The one lemma that turns a student's angle to its teacher into its generalization error."""

import functools

import sympy

from ..core import Derivation, epsilon, theta

_BY_OVERLAP = r"The overlap is $R = \cos\theta$, so the generalization error is"


@functools.cache
def angle_law() -> Derivation:
    d = Derivation()
    text = r"Two perceptrons at an angle $\theta$ disagree on a wedge of patterns, whose share is"
    d.conclusion = d.lemma("hebb.angle_law", text, epsilon, theta / sympy.pi)
    return d


def error_at(d: Derivation, angle: sympy.Expr, text: str = _BY_OVERLAP) -> sympy.Expr:
    """Record the law, and the error at this angle."""
    return d.step(text, epsilon, d.use(angle_law()).subs(theta, angle))
