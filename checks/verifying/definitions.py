"""A model of `theory` as `numerics` takes it. Only its definition crosses over, as plain callables and numbers."""

import functools
from collections.abc import Mapping

import numpy as np
import sympy

from numerics.perceptron._convex import VANISHING, Objective
from numerics.perceptron._definition import Definition
from numerics.perceptron._labels import ManyLabels, TwoLabels
from numerics.perceptron._profile import CELLS, Function
from numerics.perceptron._real_labels import RealLabels, Unresolved
from theory import margin, residual, z
from theory.core import FLOATS, compiled, match_names
from theory.replica.about import Minimum, Student
from theory.replica.model import Perceptron
from theory.replica.parts.channels import Real

from ..comparing.points import marks
from ..judging import Inconclusive

Values = Mapping[str, sympy.Expr]
_MIN_CELLS = 4  # of the table of a likelihood, between two of its breakpoints


def numerical_model(model: Perceptron, values: Values, assumed: Student | None = None) -> Definition:
    """With its parameters set. `assumed` gives the model that a student takes it for."""
    prior, channel = (assumed.prior, assumed.channel) if assumed else (model.prior, model.channel)
    components = [[number(x, values) for x in part] for part in prior.components]
    spectrum: dict[float, float] = {}
    for variance, share in ((number(x, values) for x in pair) for pair in model.spectrum):
        spectrum[variance] = spectrum.get(variance, 0) + share
    found: Definition
    if isinstance(channel, Real):
        formulas, noise = [channel.f], number(channel.variance, values)
        try:
            found = RealLabels(components, numerical_function(channel.f, z, values), noise, prior.spherical, spectrum)
        except Unresolved as reason:
            raise Inconclusive(str(reason)) from None
    else:
        formulas = list(channel.chances.values())
        chances = {number(y, values): numerical_function(chance, z, values) for y, chance in channel.chances.items()}
        if set(chances) == {-1, 1}:
            found = TwoLabels(components, chances[1], prior.spherical, spectrum)
        else:
            found = ManyLabels(components, chances, prior.spherical, spectrum)
    for formula in formulas:
        marked = marks(match_names(with_values(formula, values), z), "z", {})
        breaks = np.unique(np.round([place for place, width in marked if not width], 12))
        if (np.diff(breaks) < _MIN_CELLS * 2 * found.reach / CELLS).any():
            raise Inconclusive(
                "two breakpoints of the likelihood are too close, beside the field's spread, to be simulated"
            )
    return found


def numerical_objective(learning: Minimum, values: Values) -> Objective:
    expr = match_names(with_values(learning.loss.expr, values), margin, residual)
    variable = residual if expr.has(residual) else margin
    slope = expr.rewrite(sympy.Piecewise).diff(variable).replace(sympy.ITE, lambda *parts: sympy.ITE(*parts).to_nnf())
    ridge = VANISHING if learning.vanishing == "ridge" else number(learning.ridge, values)
    lasso = VANISHING if learning.vanishing == "lasso" else number(learning.lasso, values)
    return Objective(
        numerical_function(expr, variable, {}),
        numerical_function(slope, variable, {}),
        ridge,
        lasso,
        variable == residual,
    )


def number(expr: sympy.Expr, values: Values) -> float:
    return float(with_values(expr, values))


def with_values(expr: sympy.Expr, values: Values) -> sympy.Expr:
    return expr.subs({symbol: values[symbol.name] for symbol in expr.free_symbols if symbol.name in values})


def numerical_function(expr: sympy.Expr, variable: sympy.Symbol, values: Values) -> Function:
    return functools.partial(_evaluate, match_names(with_values(expr, values), variable), variable)


def _evaluate(expr: sympy.Expr, variable: sympy.Symbol, x: np.ndarray) -> np.ndarray:
    return compiled((variable,), expr)(FLOATS, x)[0]  # an expression, unlike its code, can be sent to a worker
