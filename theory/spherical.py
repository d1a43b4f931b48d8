"""The spherical perceptron with a noise-free teacher: Gibbs and Bayes learning (Van den Broeck 1994, section 2.4)."""

import sympy

from .core import Constant, Derivation, Result, alpha, chapter, lecture, publish, result
from .replica.model import BuiltIn, Notes
from .replica.parts import channels, priors

_JUMPS = ("transition", "spinodal")  # there are none: learning is smooth
model = BuiltIn(
    priors.Spherical(),
    channels.Sign(),
    f"{__name__}:model",
    quenched=Notes(source=lecture("Eq. 8"), unlisted=_JUMPS),
    bayes=Notes(source=lecture("Eq. 9")),
    annealed=Notes(source=chapter("Fig. 1.4"), unlisted=_JUMPS),
)
quenched, bayes, annealed = model.quenched, model.bayes, model.annealed
thermal, minimise = model.thermal, model.minimise

_CONSTANT = sympy.Symbol("c", positive=True)


def _constant(d: Derivation, error: Result) -> sympy.Expr:
    text = r"At large $\alpha$ the student nears the teacher. The saddle-point equations, expanded about it, give"
    leading = error.series(sympy.oo, 1)
    leading = leading.xreplace({integral: integral.definition for integral in leading.atoms(Constant)})
    leading = d.step(text, sympy.Symbol("epsilon"), leading, "~")
    return d.step(r"So the error falls as $c/\alpha$, with", _CONSTANT, leading * alpha)


@result(_CONSTANT, max_digits=1000, source=lecture("Eq. 8"), status="replica-symmetric")
def gibbs_constant(d: Derivation) -> sympy.Expr:
    """The limit of alpha times the Gibbs error."""
    return _constant(d, quenched.epsilon)


@result(_CONSTANT, max_digits=1000, source=lecture("Eq. 9"), status="replica-symmetric")
def bayes_constant(d: Derivation) -> sympy.Expr:
    """The limit of alpha times the Bayes error."""
    return _constant(d, bayes.epsilon)


publish(
    globals(),
    "model",
    "thermal",
    "minimise",
    aliases={"gibbs": "quenched", "bayes": "bayes"},
    keywords={
        "*": "perceptron, teacher-student",
        "quenched": "Gibbs, version space, zero temperature",
        "bayes": "Bayes point, Opper-Haussler",
    },
)
