"""Convex regression: the lemmas of `minimise` beyond a margin and a ridge, and its results against real fits."""

from collections.abc import Callable
from typing import Any

import numpy as np
import sympy
from scipy import integrate, optimize, special
from sympy import Heaviside, Max, tanh

from numerics import perceptron
from numerics.core import extrapolated, stacked
from theory import Perceptron, R, channels, losses, priors, q, regression, residual, z
from theory.core import Result, theta
from theory.core.results.record import unfolded
from theory.replica.notation import REPLICATED, A, B, V, chi, omega

from ..judging import Agreement, Equality, Lab, digits, simulation
from ..verifying import Comparison, measured_by
from . import _replicas as direct
from ._printed import lemmas
from ._saddles import at

SPARSE, NOISY = priors.Sparse("1/5"), channels.Real(z, "1/4")
LINEAR, SIGN = Perceptron(priors.Gaussian(), NOISY), Perceptron(priors.Gaussian(), channels.Sign())
SHIFTED = Perceptron(priors.Gaussian(), channels.Real(z + 1, "1/4"))
# A loss with a floor between two kinks, of which one side is curved.
LOPSIDED = losses.Convex(Max(0, -2 * residual - 1) + Max(0, residual) + Max(0, residual) ** 2 / 2)
SIZES, WIDTH = [20, 40, 80], 0.75
Loss = Callable[[Any], Any]


def _lopsided(x: Any) -> Any:
    return max(0, -2 * x - 1) + max(0, x) + max(0, x) ** 2 / 2


def _settled(lab: Lab, loss: Loss, start: float) -> list[Any]:
    """Minus the least of loss plus displacement, its two derivatives in the start, and the loss where it is least."""
    ctx = lab.context(45)

    def least(shift: float) -> Any:
        return direct.least(lambda x: loss(x) + (x - start - shift) ** 2 / (2 * WIDTH), ctx)

    x, above, below = map(least, (0, 1e-6, -1e-6))
    values = -loss(x) - (x - start) ** 2 / (2 * WIDTH), (x - start) / WIDTH, ((above - below) / 2e-6 - 1) / WIDTH
    return [float(value) for value in (*values, loss(x))]


def _envelopes(lab: Lab, claim: str, *cases: tuple[Result, Loss, Callable[..., Any]]) -> Agreement:
    """Each case has a result, its loss, and the argument of that loss as a function of the label and the field."""
    pairs = []
    for result, loss, argument in cases:
        for step in lemmas(result, claim):
            y = step.lhs.label
            for field in (-3.1, -0.9, 0.4, 1.2, 3.3):
                start, sign = (argument(y, field), argument(y, 1) - argument(y, 0)) if y else (field, 1)
                expected = _settled(lab, loss, start)[step.lhs.order] * sign**step.lhs.order
                pairs.append((at(step.rhs, {omega: field, chi: WIDTH}), expected))
    found, expected = np.transpose(pairs)
    return Agreement(found - 10, expected - 10, 10)  # a zero has no significant digits


@digits("Perceptron.minimise")
def one_example(lab: Lab) -> Agreement:
    """The envelope of a loss of the residual is the least of loss plus displacement, as bisection finds it."""
    cases = ((model.minimise(LOPSIDED, 1).mse, _lopsided, np.subtract) for model in (LINEAR, SIGN))
    return _envelopes(lab, "regression.one_example", *cases)


@digits("Perceptron.minimise")
def vanishing_penalty(lab: Lab) -> Agreement:
    """The envelope that is printed for a vanishing penalty is that of the loss times 1e12."""
    cases: list[Any] = [
        (x.minimise(LOPSIDED, "0+").mse, lambda x: 10**12 * _lopsided(x), np.subtract) for x in (LINEAR, SIGN)
    ]
    cases.append((SIGN.minimise(losses.Hinge(), "0+").mse, lambda x: 10**12 * max(0, 1 - x), np.multiply))
    found = _envelopes(lab, "regression.vanishing_penalty", *cases)
    return Agreement(found.theory, found.other, 7)


@digits("Perceptron.minimise")
def gaussian_residual(lab: Lab) -> Agreement:
    """The closed means over a Gaussian residual equal SciPy's quadrature, with the example settled by its formula."""

    def settled(u: float) -> dict[str, float]:
        x = min(u + 2 * WIDTH, -0.5) if u < -0.5 else u if u < 0 else max(u - WIDTH, 0) / (1 + WIDTH)
        moves = 1 if u < -0.5 - 2 * WIDTH or -0.5 < u < 0 else 1 / (1 + WIDTH) if u > WIDTH else 0
        value, slope = -_lopsided(x) - (x - u) ** 2 / (2 * WIDTH), (x - u) / WIDTH
        return {"U": value, "U'": slope, "U''": (moves - 1) / WIDTH, "F": slope**2, "E": _lopsided(x)}

    pairs, kinks = [], (-0.5 - 2 * WIDTH, -0.5, 0, WIDTH)
    for model, mean in ((LINEAR, 0), (SHIFTED, 1)):
        d = model.minimise(LOPSIDED, 1).train_loss.derivation
        for name in (x for x in d.definitions if getattr(x, "letter", "") in ("U", "F", "E")):

            def integrand(u: float, name: str = name.name, mean: int = mean) -> float:
                return settled(u)[name] * np.exp(-((u - mean) ** 2) / 4) / np.sqrt(4 * np.pi)

            expected = integrate.quad(integrand, -16, 16, points=kinks, epsabs=1e-13, epsrel=1e-13)[0]
            pairs.append((at(d.definitions[name], {omega: mean, V: 2, chi: WIDTH}), expected))
    found, expected = np.transpose(pairs)
    return Agreement(found, expected, 11)


@digits("Perceptron.minimise")
def one_weight(lab: Lab) -> Agreement:
    """The gain of one weight under a ridge and a lasso is the largest that bisection finds."""
    (step,), ctx, fields = (
        lemmas(LINEAR.minimise(LOPSIDED, 1, 2).mse, "regression.one_weight"),
        lab.context(60),
        (-5, 1, 3),
    )
    costs = [lambda w, field=field: (1 + WIDTH) * w**2 / 2 + 2 * abs(w) - field * w for field in fields]
    return Agreement(1 + at(step.rhs, {B: fields, A: WIDTH}), [1 - cost(direct.least(cost, ctx)) for cost in costs], 13)


@digits("Perceptron.minimise")
def fresh_label(lab: Lab) -> Agreement:
    """The test error of a label that jumps, as printed, is a direct average over the teacher's field."""
    model = Perceptron(priors.Prior([(1, 1, 3)]), channels.Real(z + Heaviside(z), "1/4"))

    def squared(t: float) -> float:
        """The teacher's field is 2 t, and R = 1 and q = 2."""
        return ((2 * t + (t > 0) - t / 2) ** 2 + 1.75 + 0.25) * np.exp(-t * t / 2) / np.sqrt(2 * np.pi)

    found = at(model.minimise(losses.Huber(1), 1).test_error.expr, {R: 1, q: 2})
    return Agreement(found, integrate.quad(squared, -10, 10, points=[0], epsrel=1e-13)[0], 12)


@digits("Perceptron.minimise")
def few_replicas(lab: Lab) -> Agreement:
    """With real labels, a lasso and a spectrum, the replicated exponent over m tends to the closed potential."""
    point = {"alpha": 1.5, "R": 0.1, "q": 0.7, "chi": 0.8, "R_hat": 0.2, "q_hat": 0.1, "chi_hat": 0.6}
    model = Perceptron(priors.Prior([(1, 0, 0), (1, 1, 1)]), channels.Real(Max(z, 0), 1), {1: 1, 2: 1})
    found, expected = [], []
    for loss in (losses.Square(), losses.Huber(1)):
        d = model.minimise(loss, 1, "1/5").mse.derivation
        steps = {str(step.lhs): d.unfolded(step.rhs) for step in d if str(step.lhs) in (REPLICATED, "Phi")}
        above, below = at(steps[REPLICATED], {**point, "m": [1e-5, -1e-5]})
        found.append(at(steps["Phi"], point))
        expected.append((above - below) / 2e-5)
    return Agreement(found, expected, 9)


@digits(regression.separability)
def exchanged_fields(lab: Lab) -> Agreement:
    """The mean square shortfall of a student is the same, whichever of the two fields is given first."""
    d, point = regression.separability.derivation, {theta: 0.7, "k": 1 / np.tan(0.7), "signal": 2}
    (step,) = lemmas(regression.separability, "regression.exchanged_fields")
    functions = {name: value for name, value in d.definitions.items() if not name.is_Symbol}
    return Agreement(at(unfolded(step.rhs, functions), point), at(unfolded(step.lhs, functions), point), 11)


@digits(regression.ridgeless_mse, regression.ridgeless_test_error)
def ridgeless_is_a_limit(lab: Lab) -> Agreement:
    """On either side of the threshold, the closed forms are what the solver finds with a ridge of 1e-12."""
    fit, loads = Perceptron(priors.Prior([(1, 1, 1)]), NOISY).minimise(losses.Square(), "1e-12"), ("1/3", 3)
    results = regression.ridgeless_mse, regression.ridgeless_test_error
    found = [result(x, "1/4", 2) for result in results for x in loads]
    return Agreement(found, [result(x) for result in (fit.mse, fit.test_error) for x in loads], 11)


@digits(regression.best_ridge, regression.best_test_error)
def best_ridge_is_bayes(lab: Lab) -> Agreement:
    """A search finds the best ridge, and its test error is that of the posterior's mean."""
    model = Perceptron(priors.Prior([(1, 0, 2)]), NOISY)
    best = model.minimise(losses.Square(), sympy.Symbol("lam")).test_error.minimum(alpha=1.5, lam=(0.01, 1))
    error = regression.best_test_error(1.5, 0.25, 2)
    return Agreement(
        [regression.best_ridge(0.25, 2), error, error], [best.at, best.value, model.bayes.test_error(1.5)], 11
    )


def _least(f: Callable[[float], float]) -> float:
    return float(optimize.minimize_scalar(f, bounds=(0, 5), options={"xatol": 1e-9}).fun)


def _beyond(x: Any) -> Any:
    """The mean of max(t - x, 0)^2."""
    return (1 + x * x) * special.ndtr(-x) - x * np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


@digits(regression.donoho_tanner, regression.separability)
def lines_are_minima(lab: Lab) -> Agreement:
    """Both lines follow from the least mean square distance of a Gaussian vector to a cone, as SciPy finds it."""
    t = np.linspace(-12, 12, 481)
    weights = 2 * special.expit(3 * t) * np.exp(-t * t / 2) / np.exp(-t * t / 2).sum()

    def sparse(density: float) -> float:
        return _least(lambda k: density * (1 + k * k) + 2 * (1 - density) * _beyond(k))

    expected = [sparse(0.01), sparse(0.5), 1 / _least(lambda k: weights @ _beyond(k * t))]
    return Agreement([*regression.donoho_tanner([0.01, 0.5]), regression.separability(3)], expected, 12)


def _least_squares(n: int, rng: np.random.Generator) -> np.ndarray:
    """The mse and the test error of two ridgeless fits, whose labels have noise of the variance 1/4."""
    teacher, X = rng.choice([-1.0, 1.0], n), rng.standard_normal((2 * n, n)) / np.sqrt(n)
    y, fresh = X @ teacher + rng.standard_normal(2 * n) / 2, rng.standard_normal((8 * n, n)) / np.sqrt(n)
    labels = fresh @ teacher + rng.standard_normal(8 * n) / 2
    fits = np.array([np.linalg.lstsq(X[:p], y[:p])[0] for p in (n // 2, 2 * n)])
    return np.array([*np.mean((fits - teacher) ** 2, axis=1), *np.mean((fits @ fresh.T - labels) ** 2, axis=1)])


@simulation(regression.ridgeless_mse, regression.ridgeless_test_error)
def double_descent(lab: Lab) -> Equality:
    """The shortest least-squares fit, by NumPy, on either side of the interpolation threshold."""
    results = regression.ridgeless_mse, regression.ridgeless_test_error
    return Equality(np.concatenate([x([0.5, 2], 0.25) for x in results]), lab.limit(_least_squares, SIZES, 100))


def _tuned(n: int, rng: np.random.Generator) -> np.ndarray:
    """The ridge that predicts best from one training set at alpha = 1, and its test error."""
    teacher, X = rng.choice([-1.0, 1.0], n), rng.standard_normal((n, n)) / np.sqrt(n)
    values, vectors = np.linalg.eigh(X.T @ X)
    pull = vectors.T @ X.T @ (X @ teacher + rng.standard_normal(n) / 2)

    def error(log_ridge: float) -> float:
        return float(0.25 + np.mean((pull / (values + np.exp(log_ridge)) - vectors.T @ teacher) ** 2))

    best = optimize.minimize_scalar(error, bounds=(-6, 3))
    return np.array([np.exp(best.x), best.fun])


@simulation(regression.best_ridge, regression.best_test_error)
def tuned_ridge(lab: Lab) -> Equality:
    """The ridge that is best for each training set at the interpolation threshold, and its test error."""
    found = lab.limit(_tuned, [40, 64, 128], 100)
    return Equality([regression.best_ridge(0.25), regression.best_test_error(1, 0.25)], found)


@simulation(regression.donoho_tanner)
def basis_pursuit(lab: Lab) -> Equality:
    """The number of examples from which a linear programme finds a teacher half of whose weights are zero."""
    model = perceptron.Model([(1, 0, 0), (1, 0, 1)])
    found = stacked([perceptron.recovery_load(model, n, **lab.options(36)) for n in SIZES])
    return Equality(regression.donoho_tanner("1/2"), extrapolated(SIZES, found))


def _logistic(field: np.ndarray) -> np.ndarray:
    return special.expit(3 * field)


@simulation(regression.separability)
def separable_labels(lab: Lab) -> Equality:
    """The number of logistic labels that some perceptron can still give."""
    model, sizes = perceptron.Model(probability=_logistic), [10, 20, 40]
    found = stacked([perceptron.separability_load(model, n, **lab.options(100)) for n in sizes])
    return Equality(regression.separability(3), extrapolated(sizes, found))


def _fitted(lab: Lab, fit: Any, alpha: float, samples: int) -> Comparison:
    return measured_by(lab, [fit.mse, fit.overlap, fit.test_error, fit.train_loss], alpha, SIZES, samples)


@simulation("Perceptron.minimise")
def lasso(lab: Lab) -> Comparison:
    """The lasso on a sparse teacher, with fewer examples than weights."""
    return _fitted(lab, Perceptron(SPARSE, NOISY).minimise(losses.Square(), 0, "1/2"), 0.75, 80)


@simulation("Perceptron.minimise")
def least_absolute_deviations(lab: Lab) -> Comparison:
    """The absolute loss with no penalty."""
    return _fitted(lab, LINEAR.minimise(losses.Absolute(), 0), 3, 30)


@simulation("Perceptron.minimise")
def elastic_huber(lab: Lab) -> Comparison:
    """Huber's loss under both penalties, for a teacher whose weights have a mean and whose label saturates."""
    model = Perceptron(priors.Discrete([0, 1]), channels.Real(tanh(2 * z), "1/10"))
    return _fitted(lab, model.minimise(losses.Huber("1/2"), "1/5", "1/10"), 1.5, 30)


@simulation("Perceptron.minimise")
def sparse_logistic_regression(lab: Lab) -> Comparison:
    """The logistic loss with a lasso, on labels that are separable."""
    fit = Perceptron(SPARSE, channels.Sign()).minimise(losses.Logistic(), 0, "1/2")
    return measured_by(lab, [fit.overlap, fit.train_loss], 2, SIZES, 40)
