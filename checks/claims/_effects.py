"""What the claims on `numerics.effects` and on on-line rules share."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import sympy
from scipy import integrate, special

from numerics import Estimate, effects, online, rules
from numerics.core import extrapolated, stacked
from theory import Average, H, margin
from theory.core import Result, internals
from theory.dynamics.rule import Dynamics
from theory.online import length, theta

from ..judging import Agreement, Equality, Lab

Modulation = Callable[..., Any]


def hebb_limit(lab: Lab, scenario: str, sizes: Sequence[int], samples: int, **options: Any) -> Estimate:
    """The error of the Hebb rule in a scenario, extrapolated to infinite n."""
    return extrapolated(sizes, getattr(effects, scenario)(rules.hebb, n=sizes, **lab.options(samples), **options))


def online_limit(
    lab: Lab, modulation: Modulation, samples: int, *names: str, n: Sequence[int] = (30, 60, 120), **options: Any
) -> Estimate:
    """The named observables of an on-line rule, or else all three, one a row, extrapolated to infinite n."""
    run = online.simulate(modulation, n=n, **lab.options(samples), **options)
    return stacked([extrapolated(n, getattr(run, name)) for name in names or ("epsilon", "overlap", "length")])


def observables(rule: Dynamics) -> list[Result]:
    """The results of an on-line rule, in the order of `online_limit`."""
    return [rule.epsilon, rule.overlap, rule.length]


def power_law(
    lab: Lab, modulation: Modulation, constant: float, power: float, alpha: float, samples: int, **options: Any
) -> Equality:
    """The error of real students against constant / alpha^power, where the caller knows that law to have set in.

    A start close to the teacher stands for the examples after which the law would arrive there.
    """
    start = options.get("start_overlap", 0)
    earlier = (constant * np.pi / np.arccos(start)) ** (1 / power) if start else 0
    found = online_limit(lab, modulation, samples, "epsilon", n=[12, 20, 40], alpha=alpha, **options)
    return Equality(constant / (earlier + alpha) ** power, found)


def as_integrated(rules: Sequence[Dynamics], **parameters: float) -> Agreement:
    """On-line rules at alpha = 2, against their printed formulas on SciPy's solution of their equations."""
    found, shown = [], []
    for rule in rules:
        own = {x.symbol: parameters[x.name] for x in internals(rule.epsilon).arguments if x.name in parameters}
        rates = _numerical([rate.subs(own) for rate in rule.equations.values()])
        path = integrate.solve_ivp(rates, (0, 2), [np.pi / 3, 1], "DOP853", rtol=1e-9, atol=0).y
        found += [result(2, *own.values(), start_overlap=0.5) for result in observables(rule)]
        shown += _numerical([result.expr for result in observables(rule)])(2, path[:, -1])
    return Agreement(found, shown, 7)


def _numerical(formulas: list[sympy.Expr]) -> Callable[..., list[float]]:
    """A function of alpha and of the state, which is the angle and the length. Averages are summed on a plain grid."""
    x = np.linspace(-9, 9, 181)
    weights = np.exp(-(x**2) / 2) / np.exp(-(x**2) / 2).sum()
    mean, tail = sympy.symbols("mean tail", cls=sympy.Function)
    on_grid = [f.replace(Average, lambda body, _: mean(body)).replace(H, tail) for f in formulas]
    functions = {"mean": weights.dot, "tail": lambda y: special.ndtr(-y)}
    function = sympy.lambdify([margin, theta, length], on_grid, [functions, "scipy"])
    return lambda _, state: function(x, *state)
