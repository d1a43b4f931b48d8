"""Regression with a convex loss: double descent, the best ridge, and the two lines that linear programmes draw.

Each result solves the equations that `Perceptron.minimise` derives for its model. The lines are those of Donoho and
Tanner (2009), and of Candès and Sur (2020).
"""

import functools
from typing import Any

import sympy
from sympy import S, cos, oo, sin, sqrt

from . import core
from .core import ALPHA, Argument, Average, Derivation, H, Label, R, Sigmoid, alpha, q, q_hat, result, t, theta, z
from .replica.about import Minimum
from .replica.ensembles.calculation import SYMBOLS, Calculation
from .replica.gardner import I_2, partial_moment, x
from .replica.notation import DELTA, G_E, G_S, R_hat, block, chi, chi_hat, r
from .replica.parts import channels, losses, priors
from .replica.setup import Setup

variance, power = Label("variance", r"\Delta", positive=True), Label("power", r"\rho", positive=True)
density, signal = Label("density", "d", positive=True), Label("signal", r"\gamma", positive=True)
ridge = Label("ridge", r"\lambda", positive=True)
k, CRITICAL = sympy.symbols("k alpha_c", real=True)
VARIANCE, POWER = Argument(variance, 0, ends="[)"), Argument(power, 0, ends="()", default=1)
_DETAILS: dict[str, Any] = {"source": "derived from the model's definition", "status": "replica-symmetric"}


def _use(d: Derivation, calculation: Calculation, *names: str) -> list[sympy.Expr]:
    """Take over the steps of a minimum, and return these results. Its equations are then solved here."""
    d.use(calculation.derivation)
    found = [d.use(calculation.endings[name]) for name in names]
    d.equations.clear()
    return found


@functools.cache
def _least_squares(learning: Minimum) -> Calculation:
    return Setup(priors.Prior([(1, 0, power)]), channels.Real(z, variance), learning).derive()


_SQUARE = losses.of_the_residual(losses.Square())
_RIDGELESS, _RIDGE = Minimum(_SQUARE, S.Zero, vanishing="ridge"), Minimum(_SQUARE, ridge)


def _ridgeless(d: Derivation, name: str) -> sympy.Expr:
    d.require(sympy.Ne(alpha, 1), "at the interpolation threshold the weights have no bound")
    return _use(d, _least_squares(_RIDGELESS), name)[0]


@result(SYMBOLS["mse"], ALPHA, VARIANCE, POWER, **_DETAILS)
def ridgeless_mse(d: Derivation) -> sympy.Expr:
    """Double descent: squared distance to a linear teacher, per weight, of the shortest least-squares fit."""
    return _ridgeless(d, "mse")


@result(SYMBOLS["test_error"], ALPHA, VARIANCE, POWER, **_DETAILS)
def ridgeless_test_error(d: Derivation) -> sympy.Expr:
    """Double descent: mean squared error on a fresh label of the shortest least-squares fit."""
    return _ridgeless(d, "test_error")


@core.special_values(ridgeless_mse)
@core.special_values(ridgeless_test_error)
def _noise_free_fit(alpha: sympy.Expr, variance: sympy.Expr, power: sympy.Expr) -> int | None:
    """With no noise there is no pole, and the two sides meet."""
    return 0 if alpha == 1 and variance == 0 else None


@functools.cache
def _tuned() -> tuple[Derivation, sympy.Expr, sympy.Expr]:
    """Ends in the best ridge; with the test error and the ridge as functions of chi."""
    d, calculation = Derivation(), _least_squares(_RIDGE)
    (error,) = _use(d, calculation, "test_error")
    equation = calculation.statement.solved[0]
    (by_chi,), (load,) = (sympy.solve(equation.lhs - equation.rhs, unknown) for unknown in (ridge, alpha))
    error = d.unfolded(error).subs(ridge, by_chi)
    text = r"Each $\chi$ belongs to one ridge. Along that curve the test error has the slope"
    slope = sympy.factor(error.diff(chi).subs(alpha, load))
    slope = d.step(text, sympy.Derivative(SYMBOLS["test_error"], chi, evaluate=False), slope)
    (factor,) = (x for x in sympy.Mul.make_args(slope) if x.has(variance))
    d.conclusion = d.step(r"At every $\alpha$, that changes its sign only where", ridge, *sympy.solve(factor, ridge))
    return d, error, by_chi


@result(ridge, VARIANCE, POWER, **_DETAILS)
def best_ridge(d: Derivation) -> sympy.Expr:
    """The ridge at which least squares predicts a linear teacher best, whatever the number of examples."""
    return d.use(_tuned()[0])


@result(SYMBOLS["test_error"], ALPHA, Argument(variance, 0, ends="()"), POWER, **_DETAILS)
def best_test_error(d: Derivation) -> sympy.Expr:
    """Mean squared error on a fresh label at the best ridge, where double descent has no peak."""
    tuned, error, by_chi = _tuned()
    balance = sympy.numer(sympy.together(by_chi - d.use(tuned)))
    least = sympy.factor(error.subs(alpha, *sympy.solve(balance, alpha)))
    least = d.step("There the test error is", SYMBOLS["test_error"], least)
    a, b, c = (sympy.collect(x, power) for x in sympy.Poly(-balance, chi).all_coeffs())
    root = (sqrt(b**2 - 4 * a * c) - b) / (2 * a)
    root = d.step(r"The equation of $\chi$ is quadratic, and its positive root is", chi, root)
    return d.step(
        "So the least test error is",
        SYMBOLS["test_error"],
        sympy.together(sympy.expand_mul(least.subs(chi, root), deep=False)),
    )


@result(CRITICAL, Argument(density, 0, 1), limits={0: 0, 1: 1}, **_DETAILS)
def donoho_tanner(d: Derivation) -> sympy.Expr:
    """The Donoho-Tanner line: examples per weight from which basis pursuit finds a sparse teacher exactly."""
    learning = Minimum(_SQUARE, S.Zero, vanishing="lasso")
    gap, width = sympy.symbols("gap width", positive=True, cls=sympy.Dummy)
    calculation = Setup(priors.Sparse(density), channels.Real(z), learning).derive()
    right = {name: value.subs(R_hat, chi_hat) for name, value in calculation.derivation.equations.items()}
    _use(d, calculation)

    def at_the_teacher(load: sympy.Expr) -> sympy.Expr:
        """The field of a weight that is not zero grows as 1/gap, so its tail is expanded about zero."""
        load = load.subs({x: right[x] for x in (R, q, chi)}).subs(chi_hat, sqrt(1 / gap**2 - q_hat))
        load = load.replace(H, lambda u: H(u).series(gap, 0, 3).removeO() if u.has(gap) else H(u))
        return _by_tails(sympy.limit(load.subs(q_hat, width**-2), gap, 0).subs(width, k))

    (free,) = sympy.solve(right[chi_hat] - chi_hat, alpha)
    text = (
        r"The solution runs off, with $\hat R = \hat\chi \to \infty$, while $k = 1/\sqrt{\hat q}$ stays finite. "
        r"The equations of $\hat\chi$ and of $\hat q$ then tend to"
    )
    count = d.step(text, alpha, at_the_teacher(free))
    noise = d.step(text, alpha, at_the_teacher(free**2 * right[q_hat] / (alpha * q_hat)))
    text = "Both hold at one positive $k$, which is also where the second is least."
    d.solve(text, density * k, _by_tails(density * k - (noise - count) / k), k, (0, oo))
    return d.step("So the teacher is found exactly from", CRITICAL, count)


def _by_tails(expr: sympy.Expr) -> sympy.Expr:
    return sympy.collect(sympy.expand(expr), [H(k), sympy.exp(-(k**2) / 2)], sympy.factor)


@result(CRITICAL, Argument(signal, 0, 1000), max_digits=100, limits={0: 2}, **_DETAILS)
def separability(d: Derivation) -> sympy.Expr:
    """The Candes-Sur line: examples per weight up to which logistic labels are separable, and have no best fit."""
    chance, learning = Sigmoid(signal * z), Minimum(losses.Hinge(), S.Zero, vanishing="ridge")
    calculation = Setup(priors.Gaussian(), channels.Likelihood(chance), learning).derive()
    _use(d, calculation)
    potential = calculation.statement.written_out().rhs.subs(G_S, d.definitions[G_S]).subs(G_E, d.definitions[G_E])
    potential = potential.replace(block("M", 1), lambda field, _: d.unfolded(block("M", 1)(field, chi)))
    potential = potential.subs({r: cos(theta), DELTA: sin(theta) ** 2, R: sqrt(q) * cos(theta)})
    pole = sympy.trigsimp(sympy.limit(2 * chi * potential.subs(alpha, 0) / q, chi, 0))
    shortfall = 2 * potential.diff(alpha).replace(Average, lambda f, _: Average(_without_margin(f), t))
    text = (
        r"At the end of separability $\chi \to 0$ and $q \to \infty$, with $R = \sqrt{q}\cos\theta$. The potential "
        r"stays stationary only if its pole $q/(2\chi)$ has no residue:"
    )
    shortfall = d.step(text, pole, -alpha * shortfall) / alpha
    d.define(
        r"By parts, the mean of $\max(x + z, 0)^2$ over $z$ is",
        I_2(x),
        partial_moment(2),
        "regression.lines_are_minima",
    )
    text = r"Given the teacher's field in place of the student's, and with $k = \cot\theta$, $1/\alpha$ is"
    mean = d.lemma(
        "regression.exchanged_fields", text, shortfall / pole, 2 * Average(chance.subs(z, t) * I_2(-k * t), t)
    )
    rise = sympy.expand(d.definitions[I_2(x)].diff(x))
    slope = mean.replace(I_2, lambda u: u.diff(k) * rise.subs(x, u))
    d.solve(r"The best angle makes that least, so its slope in $k$ vanishes:", slope, 0, k, (0, oo))
    return d.step("The labels are separable up to", CRITICAL, 1 / mean)


def _without_margin(integrand: sympy.Expr) -> sympy.Expr:
    """The leading order in q, times chi/q: beside fields that large, the margin of the hinge is nothing."""
    (cases,) = integrand.atoms(sympy.Piecewise)
    return integrand.subs(cases, sympy.limit(chi * cases.args[0].expr / q, q, oo) * sympy.Heaviside(-t))


core.publish(
    globals(),
    aliases={
        "double-descent": "ridgeless_test_error",
        "donoho-tanner": "donoho_tanner",
        "basis-pursuit": "donoho_tanner",
        "candes-sur": "separability",
    },
    keywords={
        "*": "generalized linear model, GLM",
        "ridgeless": "linear regression, interpolation, minimum norm, overparametrized, overfitting",
        "best": "ridge, ridge regression, linear regression, L2 regularization, Tikhonov, weight decay",
        "donoho_tanner": "lasso, L1 regularization, compressed sensing, sparse recovery",
        "separability": "logistic regression, maximum likelihood",
    },
    hints={
        "lasso, L1, elastic net": (
            "In Python, Perceptron(prior, channel).minimise(losses.Square(), lasso=...) is the lasso at any penalty, "
            "and takes a ridge as well."
        ),
        "ridge, L2, Tikhonov": (
            "In Python, Perceptron(prior, channel).minimise(losses.Square(), ridge=...) is ridge regression at any "
            "penalty."
        ),
        "logistic": (
            "In Python, Perceptron(prior, channel).minimise(losses.Logistic(), ridge=...) is logistic regression."
        ),
    },
)
