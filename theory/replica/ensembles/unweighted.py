"""`overlap` and `mse` under a spectrum: the order parameters weigh by the variances, and these do not."""

from dataclasses import dataclass, field

import sympy
from sympy import sqrt

from ...core import Label, R, q
from ...saddle.system import Stage
from ..notation import Q, V
from ..terms.entropic import Entropic, fixed_norm, mean_of, power_of

# Each order parameter without the factor of the variance.
PLAIN = {x: Label(f"{x}(w)", f"{x}_{{0}}", real=True) for x in (R, Q, q, V)}
WITHOUT_THE_VARIANCE = "The weights themselves are compared by the same averages without the variance of the input:"


@dataclass(frozen=True)
class Unweighted:
    """The two `formulas`, the `stage` that computes their terms, and their values once the examples tell all they can.

    `uncancelled` has the forms that keep their digits there.
    """

    formulas: dict[str, sympy.Expr] = field(default_factory=dict)
    stage: Stage = field(default_factory=dict)
    at_teacher: dict[str, sympy.Expr] = field(default_factory=dict)
    uncancelled: dict[sympy.Expr, sympy.Expr] = field(default_factory=dict)


def of_the_posterior(weights: Entropic, vote: bool) -> Unweighted:
    if weights.spectrum.isotropic:
        return Unweighted()
    plain, power = weights.unweighted, power_of(weights.prior)
    shared, left = PLAIN[q], PLAIN[V]
    stage = _defined(weights, {shared: plain.shared, left: plain.variance})
    formulas = {"overlap": sqrt(shared / power) if vote else shared / power, "mse": left if vote else 2 * left}
    unknown = weights.spectrum.silent * (power - mean_of(weights.prior) ** 2)
    return Unweighted(formulas, stage, _at(formulas, {shared: power - unknown, left: unknown}))


def of_a_student(weights: Entropic) -> Unweighted:
    """One who need not be typical of the posterior."""
    if weights.spectrum.isotropic:
        return Unweighted()
    plain, teacher, student = weights.unweighted, weights.prior, weights.student or weights.prior
    power, silent = power_of(teacher), weights.spectrum.silent
    overlap, length = PLAIN[R], power_of(student) if fixed_norm(student) else PLAIN[Q]
    stage = _defined(weights, {overlap: plain.aligned} | ({} if fixed_norm(student) else {length: plain.length}))
    formulas = {"overlap": overlap / sqrt(power * length), "mse": power - 2 * overlap + length}
    learned = (1 - silent) * power
    limits = {
        overlap: learned + silent * mean_of(teacher) * mean_of(student),
        PLAIN[Q]: learned + silent * power_of(student),
    }
    return Unweighted(formulas, stage, _at(formulas, limits), {formulas["mse"]: plain.distance})


def _defined(weights: Entropic, terms: Stage) -> Stage:
    d = weights.d
    return {name: d.definitions[d.define(WITHOUT_THE_VARIANCE, name, value)] for name, value in terms.items()}


def _at(formulas: dict[str, sympy.Expr], values: Stage) -> dict[str, sympy.Expr]:
    return {name: sympy.expand(formula.xreplace(values)) for name, formula in formulas.items()}
