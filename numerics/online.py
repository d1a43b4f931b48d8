"""On-line learning: each example changes the student once, by J -> J + F label pattern / sqrt(n).

A rule is its modulation `F(margin, length, overlap, theta, alpha)`, a function of NumPy arrays with one entry
for each student. It names only the arguments that it needs. The margin is the label times the field of
the student scaled to unit length, the length is |J| / sqrt(n), and theta is the angle to the teacher.

>>> from numerics import online
>>> run = online.simulate(lambda margin: margin < 0.5, n=50, alpha=[1, 2, 4], samples=20)
>>> run.epsilon.mean.shape
(1, 3)
"""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from .core import MAX_SAMPLES, Estimate, Grid, real, sweep, switch, whole
from .teaching import name_of, sgn

__all__ = ["Trajectory", "adatron", "hebb", "optimal", "perceptron", "simulate"]
__dir__ = __all__.copy  # so that dir() lists the public names alone

_MAX_INPUTS = 10**5
_MAX_STEPS = 10**7
_LEAST_ANGLE = 1e-13  # below it, rounding moves the student as much as the examples do
_VARIABLES = ("margin", "length", "overlap", "theta", "alpha")
_CLASS = 64  # students that take their steps together, each with its own teacher and patterns


def hebb() -> float:
    """Add every example."""
    return 1.0


def perceptron(margin: np.ndarray) -> np.ndarray:
    """Add the examples that the student gets wrong."""
    return margin < 0


def adatron(margin: np.ndarray, length: np.ndarray, eta: float = 1.0) -> np.ndarray:
    """Correct a wrong field by eta times its size."""
    return real("eta", eta, ends="()") * length * np.maximum(-margin, 0)


def optimal(margin: np.ndarray, length: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """The step that turns the student fastest. It is told its angle, and its overlap must not start at zero."""
    tangent = np.tan(theta)
    return length * tangent * np.sqrt(2 / np.pi) / special.erfcx(-margin / tangent / np.sqrt(2))


@dataclass(frozen=True)
class Trajectory:
    """The outcome of `simulate`. Each estimate has shape (len(n), len(alpha)), after p = round(alpha n) steps.

    One student passes through every alpha, so the entries of a row are correlated.
    """

    n: np.ndarray
    alpha: np.ndarray
    p: np.ndarray
    epsilon: Estimate
    overlap: Estimate
    length: Estimate


def simulate(
    modulation: Callable[..., ArrayLike],
    *,
    n: ArrayLike,
    alpha: ArrayLike,
    queries: bool = False,
    drift: float = 0,
    decay: float = 0,
    start_overlap: float = 0,
    start_length: float = 1,
    samples: int = 100,
    seed: int = 0,
    jobs: int = 1,
) -> Trajectory:
    """Follow `samples` students through fresh Gaussian patterns, for each n.

    With `queries`, each pattern is made orthogonal to the student. Each step shrinks the student by the factor
    1 - decay/n, and then turns the teacher at random, keeping the overlap 1 - drift/n with itself.
    """
    grid = Grid.of(n, alpha, 2, _MAX_INPUTS, _MAX_STEPS)
    name, wants, queries = name_of(modulation), _wanted(modulation), switch("queries", queries)
    drift, decay = real("drift", drift, 0, min(grid.n)), real("decay", decay, 0, min(grid.n), "[)")
    overlap, length = real("start_overlap", start_overlap, -1, 1, "()"), real("start_length", start_length, 1e-30, 1e30)
    if modulation is optimal and not overlap > 0:
        raise ValueError(f"start_overlap={start_overlap}: the optimal rule needs a positive one, such as 0.5")
    samples = whole("samples", samples, 1, MAX_SAMPLES)
    sizes, loads, students = np.array(grid.n), np.array(grid.alpha), min(samples, _CLASS)

    def follow(n: int, rng: np.random.Generator) -> np.ndarray:
        """Epsilon, overlap and length of each student, at each load."""
        steps = [round(n * alpha) for alpha in grid.alpha]
        T = _unit(rng.standard_normal((students, n)))
        J = length * np.sqrt(n) * _turned(T, overlap, rng)
        found, done, size = np.empty((len(steps), 3, students)), 0, _lengths(J)
        for row in np.argsort(steps):
            for step in range(done, steps[row]):
                X = rng.standard_normal((students, n))
                field = np.vecdot(J, X) / size
                if queries:
                    X, field = X - J * (field / size)[:, None], np.zeros(students)
                label = sgn(np.vecdot(T, X))
                theta = _angles(J, T, step / n) if "theta" in wants else None
                cosine = np.vecdot(J, T) / size if "overlap" in wants else None
                state = (label * field, size / np.sqrt(n), cosine, theta, np.full(students, step / n))
                X *= (_modulated(modulation, wants, state) * label / np.sqrt(n))[:, None]
                if decay:
                    J *= 1 - decay / n
                J += X
                with np.errstate(over="ignore"):
                    size = _lengths(J)
                if not 1e-150 < size.min() <= size.max() < 1e150:
                    raise ValueError(f"{name} makes the student overflow or vanish by alpha={step / n:g}")
                if drift:
                    T = _turned(T, 1 - drift / n, rng)
            done, angle = steps[row], _angles(J, T, steps[row] / n)
            found[row] = angle / np.pi, np.cos(angle), np.linalg.norm(J, axis=1) / np.sqrt(n)
        return found

    outcomes = sweep(follow, sizes[:, None], -(-samples // students), seed, jobs)
    table = outcomes.swapaxes(-1, -2).reshape(len(sizes), len(loads), 3, -1)[..., :samples]
    return Trajectory(sizes, loads, grid.points[..., 1], *(Estimate.of(table[:, :, k]) for k in range(3)))


def _wanted(modulation: Callable[..., ArrayLike]) -> tuple[str, ...]:
    """The variables that a modulation asks for by name, and that `functools.partial` has not fixed."""
    wrong = f"the modulation must be a function of any of {', '.join(_VARIABLES)}"
    try:
        parameters = inspect.signature(modulation).parameters.values()
    except (TypeError, ValueError):
        raise ValueError(f"{wrong}, not {modulation!r}") from None
    for parameter in parameters:
        known = parameter.name in _VARIABLES and parameter.kind is not parameter.POSITIONAL_ONLY
        if not known and parameter.default is parameter.empty:
            raise ValueError(f"{wrong}, but {name_of(modulation)} needs {parameter.name}")
    fixed = modulation.keywords if isinstance(modulation, functools.partial) else {}
    return tuple(x.name for x in parameters if x.name in _VARIABLES and x.name not in fixed)


def _angles(J: np.ndarray, T: np.ndarray, alpha: float) -> np.ndarray:
    """From the part of each student across its unit teacher, which keeps the digits of a small angle."""
    along = np.vecdot(J, T)
    across = J - along[:, None] * T
    angles = np.arctan2(_lengths(across), along)
    if angles.min() < _LEAST_ANGLE:
        raise ValueError(f"by alpha={alpha:g} a student is within rounding of its teacher; ask for a smaller alpha")
    return angles


def _modulated(modulation: Callable[..., ArrayLike], wants: tuple[str, ...], state: tuple[Any, ...]) -> np.ndarray:
    subject = f"the modulation {name_of(modulation)}"
    try:
        F = np.asarray(modulation(**{name: state[_VARIABLES.index(name)] for name in wants}))
    except (TypeError, ValueError) as error:
        raise ValueError(f"{subject} is given NumPy arrays, one entry a student, but: {error}") from error
    if F.dtype.kind not in "biuf" or F.shape not in ((), state[0].shape):
        fault = f"shape {F.shape}" if F.dtype.kind in "biuf" else "something that is not a real number"
    elif not np.isfinite(F).all():
        fault = "NaN or infinity"
    else:
        return F
    raise ValueError(f"{subject} returned {fault}; it must give a finite number for each margin")


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(rows, rows))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / _lengths(rows)[:, None]


def _turned(T: np.ndarray, overlap: float, rng: np.random.Generator) -> np.ndarray:
    """Random unit vectors with exactly this overlap with the rows of T."""
    noise = rng.standard_normal(T.shape)
    return _unit(overlap * T + np.sqrt(1 - overlap**2) * _unit(noise - T * np.vecdot(noise, T)[:, None]))
