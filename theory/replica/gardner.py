"""Gardner's volume of students with a margin, at the point where it shrinks to nothing.

Storage, maximal stability and the worst student are three cases of this one condition.
"""

import functools

import sympy
from sympy import Max, log, sqrt

from ..core import Average, Derivation, H, Label, R, alpha, average, phi, q, t

kappa = sympy.Symbol("kappa", nonnegative=True)
s, x = sympy.symbols("s x", real=True)
ENTROPY = Label("entropy", r"\Sigma")
I_1, I_2 = sympy.Function("I_1"), sympy.Function("I_2")


@functools.cache
def partial_moment(order: int) -> sympy.Expr:
    """I_j(x), the mean of (x - s)**j over the standard normal s that lie below x; by parts."""
    if order == 0:
        return H(-x)
    lower = phi(x) if order == 1 else (order - 1) * partial_moment(order - 2)
    return sympy.collect(sympy.expand(x * partial_moment(order - 1) + lower), [H(-x), sympy.exp(-(x**2) / 2)])


@functools.cache
def last_student() -> Derivation:
    """Ends in an expression in alpha, kappa and R that vanishes where one student is left."""
    d = Derivation()
    d.say(
        r"Count the unit students that have overlap $R$ with the teacher, and label times field above $\kappa$ "
        r"on every example. Two of them have overlap $q$."
    )
    room, missing = log(1 - q) / 2 + (q - R**2) / (2 * (1 - q)), kappa - R * abs(t) - sqrt(q - R**2) * s
    examples = Average(Average(log(H(missing / sqrt(1 - q))), s), t)
    text = "With replica symmetry, the logarithm of their volume, for each weight, is stationary in $q$."
    entropy = d.lemma("storage.gardner_entropy", text, ENTROPY, room + alpha * examples)
    width = sympy.Dummy("width", positive=True)
    left = sympy.expand(2 * width * entropy.subs({alpha: 0, q: 1 - width})).subs(width * log(width), 0).subs(width, 0)
    tail = sympy.limit(2 * log(H(1 / width).as_leading_term(width)).expand(force=True) * width**2, width, 0)
    pole = entropy.diff(alpha).replace(log, lambda chance: Max((chance.args[0] * sqrt(1 - q)).subs(q, 1), 0) ** 2)
    text = (
        r"They shrink to one as $q \to 1$. There $\ln H$ is quadratic in a positive argument and zero otherwise, "
        r"and the pole of $\Sigma$ must vanish."
    )
    d.conclusion = d.step(text, 0, left + alpha * tail * pole)
    return d


@functools.cache
def in_units_of_noise() -> Derivation:
    """Ends in the mean square shortfall G, such that one student is left where alpha G = 1."""
    d = Derivation()
    condition = d.use(last_student())
    text = r"The mean of $\max(x - s, 0)^2$ over $s$ is"
    d.define(text, I_2(x), partial_moment(2), lemma="storage.partial_moments")

    def averaged(f: sympy.Expr, variable: sympy.Symbol) -> sympy.Expr:
        if variable != s:
            return average(f, variable)
        (missing,) = set(f.base.args) - {0}
        noise = -missing.diff(s)
        return noise**2 * I_2(missing.subs(s, 0) / noise)

    factor, mean = condition.diff(alpha).replace(Average, averaged).as_independent(Average)
    d.conclusion = d.step("Divide by $1 - R^2$.", 1 / alpha, sympy.cancel(-factor / condition.subs(alpha, 0)) * mean)
    return d
