"""Keeping a user's parameters apart from the letters that a derivation uses for itself."""

import dataclasses
from collections.abc import Iterable, Sequence

import sympy
from sympy.core.function import AppliedUndef

from ...printing import latex
from ...symbolic import H, Label
from ..record import Step

_ACCENTS = ("tilde", "bar", "check", "breve")
_BUILT_IN = {sympy.exp: "e", sympy.E: "e", sympy.pi: r"\pi", H: "H"}
ACCENTED = "A parameter whose letter has another use here takes an accent:"


def letters_in(steps: Iterable[Step], besides: Iterable[sympy.Symbol] = ()) -> set[str]:
    """The LaTeX of each symbol, and of each function's name. Two spellings of a name print alike."""
    sides = sympy.Tuple(*(side for step in steps if step.lhs is not None for side in (step.lhs, step.rhs)))
    symbols = sides.atoms(sympy.Symbol) - set(besides)
    symbols |= {sympy.Symbol(call.name.rstrip("'")) for call in sides.atoms(AppliedUndef)}
    return {*map(latex.formula, symbols), *(letter for part, letter in _BUILT_IN.items() if sides.has(part))}


def kept_apart(steps: Sequence[Step], parameters: Sequence[sympy.Symbol], others: Iterable[str] = ()) -> list[Step]:
    """With an accent on each parameter that prints like something else in the steps, or like one of the `others`."""
    used = letters_in(steps, parameters) | set(others) if parameters else set()
    accented, notes = {}, []
    for x in (x for x in parameters if latex.formula(x) in used):
        letter, own = latex.formula(x), set(map(latex.formula, parameters))
        text = next(text for accent in _ACCENTS if (text := rf"\{accent}{{{letter}}}") not in used | own)
        accented[x] = Label(x.name, text, **x.assumptions0)
        notes.append(Step(ACCENTED, accented[x], Label("parameter", rf"\text{{the parameter }} {letter}")))

    def renamed(step: Step) -> Step:
        sides = {} if step.lhs is None else {"lhs": step.lhs.xreplace(accented), "rhs": step.rhs.xreplace(accented)}
        return dataclasses.replace(step, **sides)

    return [*notes, *map(renamed, steps)] if accented else list(steps)
