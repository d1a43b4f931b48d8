"""The condition of each event as mathematics, with its branches named in words."""

import re
from collections.abc import Sequence

import sympy
from sympy import S

from ..core import Label, Remarked, Step, latex

_JUMP = "At the transition the poor branch, which was the equilibrium, is overtaken by a better one:"
SIGN_CHANGE = "The event is the first change of sign along the equilibrium:"
_WHERE = {
    "spinodal": ("At the spinodal the poor branch stops being stable", "where the poor branch ends"),
    "birth": (
        "At its birth the branch that the equilibrium jumps to first becomes stable",
        "where the better branch starts",
    ),
    "onset": (
        "At the onset a solution stops being stable, and another carries on from it",
        "where the new branch parts",
    ),
}


def critical(control: sympy.Symbol) -> sympy.Symbol:
    """The control at a transition."""
    letter = latex.formula(control)
    alone = re.fullmatch(r"\\?[A-Za-z]+", letter)
    return Label(f"{control}_c", f"{letter}_{{c}}" if alone else f"({letter})_{{c}}")


def at_transition(potential: sympy.Symbol, control: sympy.Symbol, branch: str = "") -> sympy.Symbol:
    text = rf"{latex.formula(potential)}{f'_{{{branch}}}' if branch else ''}({latex.formula(critical(control))})"
    return Label(text, text)


def equal_potentials(potential: sympy.Symbol, control: sympy.Symbol) -> Step:
    before, after = (at_transition(potential, control, branch) for branch in "12")
    return Step(_JUMP, before, Remarked(after, "for the poor branch and the better one"))


def first_zero(expr: sympy.Expr) -> Step:
    return Step(SIGN_CHANGE, expr, Remarked(S.Zero, "at its first change of sign"))


def marginal(kind: str, potential: sympy.Symbol, unknowns: Sequence[sympy.Symbol], bounded: bool = False) -> Step:
    """A branch loses or gains its stability where its potential is flat in some direction.

    If the unknowns are `bounded`, a branch may also meet or leave an end of a range.
    """
    name, variables = latex.formula(potential), ", ".join(map(latex.formula, unknowns))
    second = rf"\frac{{\partial^{{2}} {name}}}{{\partial ({variables})^{{2}}}}"
    text = rf"\det {second}" if unknowns[1:] else second.replace(f"({variables})", f"{{{variables}}}")
    event, remark = _WHERE[kind]
    reason = (
        ", so inside the ranges the potential is flat in one direction:"
        if bounded
        else ", so the potential is flat in one direction:"
    )
    return Step(event + reason, Label(text, text), Remarked(S.Zero, remark + _unless(bounded)))


def marginal_iteration(kind: str, unknowns: Sequence[sympy.Symbol]) -> Step:
    """Damped iteration converges while every eigenvalue of the right sides' Jacobian has a real part below one."""
    event, remark = _WHERE[kind]
    variables = ", ".join(map(latex.formula, unknowns))
    text = rf"\frac{{\partial (\text{{right side}})}}{{\partial {variables}}}"
    if unknowns[1:]:
        jacobian = rf"\frac{{\partial (\text{{right sides}})}}{{\partial ({variables})}}"
        text = rf"\max \operatorname{{Re}} \operatorname{{eig}} {jacobian}"
    reason = ", so inside the ranges iteration stops contracting in one direction:"
    return Step(event + reason, Label(text, text), Remarked(S.One, remark + _unless(True)))


def _unless(bounded: bool) -> str:
    return ", unless at an end of a range" * bounded
