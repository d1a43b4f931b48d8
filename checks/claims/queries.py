"""Queries against real students that ask about their own decision boundary."""

from numerics import online as simulated
from theory import online, queries

from ..judging import Agreement, Equality, Lab, digits, simulation
from ._effects import as_integrated, observables, online_limit, power_law


@digits(queries.hebb.constant)
def half_the_error(lab: Lab) -> Agreement:
    """At alpha = 1e24 queries have reached their power law, which is half that of random examples."""
    integrated = queries.hebb.epsilon(1e24) * 1e12
    return Agreement([queries.hebb.constant()] * 2, [integrated, online.hebb.constant() / 2], 11)


@digits(*observables(queries.hebb))
def printed_equations(lab: Lab) -> Agreement:
    """SciPy's solution of the printed equations gives the error, the overlap and the length."""
    return as_integrated([queries.hebb])


@digits(queries.optimal.epsilon)
def optimal_solution(lab: Lab) -> Agreement:
    """The closed form for the best steps equals the integrated equations of those steps."""
    F = next(step.rhs for step in queries.optimal.epsilon.derivation if str(step.lhs) == "F")
    wanted = min(lab.digits, 60)
    integrated = online.Rule(F, queries=True).epsilon(5, start_overlap="1/2", digits=wanted)
    return Agreement(queries.optimal.epsilon(5, "1/2", digits=wanted), integrated, wanted)


@simulation(*observables(queries.hebb))
def hebb_steps(lab: Lab) -> Equality:
    """Error, overlap and length of real students that add each query."""
    found = online_limit(lab, simulated.hebb, 384, alpha=[1, 3], queries=True)
    return Equality([result([1, 3]) for result in observables(queries.hebb)], found)


@simulation(queries.hebb.constant)
def hebb_law(lab: Lab) -> Equality:
    """At alpha = 50 real students that add each query follow the power law."""
    return power_law(lab, simulated.hebb, queries.hebb.constant(), 1 / 2, 50, 128, queries=True)


@simulation(queries.optimal.epsilon)
def optimal_steps(lab: Lab) -> Equality:
    """With queries and steps of the best size, the error of real students falls exponentially."""
    found = online_limit(lab, simulated.optimal, 512, "epsilon", alpha=[1, 2, 4], queries=True, start_overlap=0.7)
    return Equality(queries.optimal.epsilon([1, 2, 4], 0.7), found)
