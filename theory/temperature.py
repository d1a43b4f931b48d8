"""Learning at a finite temperature: a student from the sphere, whose weight falls by exp(-beta) with each mistake."""

import sympy
from sympy import atan, log, oo, pi, sin, tan

from .core import ALPHA, Argument, Derivation, alpha, our_reading, publish, result, special_values, symbols, theta
from .replica.model import BuiltIn, Notes
from .replica.parts import channels, priors
from .replica.setup import MAX_BETA

beta = sympy.Symbol("beta", positive=True)
SOURCE = our_reading("section 2.6")

_NOTES = Notes(source=SOURCE, ranges={"beta": (0, MAX_BETA)})
_model = BuiltIn(priors.Spherical(), channels.Sign(), f"{__name__}:_model", thermal=_NOTES)
_students = _model.thermal(sympy.Symbol("beta"))
epsilon, nu, overlap = _students.epsilon, _students.nu, _students.overlap


@result(symbols.epsilon, ALPHA, Argument(beta, 0, oo, "[)"), source=SOURCE, status="estimate")
def hot_epsilon(d: Derivation) -> sympy.Expr:
    """Generalization error at high temperature: exact as beta -> 0 with alpha beta fixed, and else too low."""
    text = r"With many examples, the share of them on which a student at the angle $\theta$ errs is"
    mistakes = d.lemma("temperature.hot_limit", text, sympy.Symbol("nu"), theta / pi, "~")
    text = r"Such students fill a part $e^{n s}$ of the sphere, with"
    entropy = d.lemma("temperature.hot_limit", text, sympy.Symbol("s"), log(sin(theta)), "~")
    weight = entropy - alpha * beta * mistakes
    text = r"Each of the $\alpha n \nu$ mistakes costs a factor $e^{-\beta}$, so they have the weight $e^{n \Phi}$ with"
    potential = d.step(text, sympy.Symbol("Phi"), weight)
    (slope,) = sympy.solve(potential.diff(theta).subs(sympy.cos(theta), sin(theta) / tan(theta)), tan(theta))
    slope = d.step(r"The angle of largest weight dominates, and there $d\Phi/d\theta$ vanishes.", tan(theta), slope)
    return d.step(r"The generalization error is that angle over $\pi$.", symbols.epsilon, atan(slope) / pi)


@special_values(hot_epsilon)
def _a_guess(alpha: sympy.Expr, beta: sympy.Expr) -> sympy.Expr | None:
    return sympy.S.Half if alpha == 0 or beta == 0 else None


publish(globals(), keywords={"*": "Gibbs, thermal, Boltzmann"})
