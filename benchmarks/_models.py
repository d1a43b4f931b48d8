"""Random ordinary models, each as the text of a call and as plain numbers for an independent solver."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr


@dataclass(frozen=True)
class Prior:
    text: str
    components: list[tuple[float, float, float]]  # weight, mean and variance

    @property
    def power(self) -> float:
        return sum(weight * (mean**2 + variance) for weight, mean, variance in self.components)


@dataclass(frozen=True)
class Channel:
    """`chance` is that of the label +1. It passes one half at the `edges`, and is smooth between the `breaks`."""

    text: str
    chance: Callable[[np.ndarray], np.ndarray]
    edges: list[float]
    breaks: list[float]
    width: float = 0.0  # over which it changes; zero if it is constant between its breaks


@dataclass(frozen=True)
class Model:
    prior: Prior
    channel: Channel
    ensemble: str
    alpha: float
    beta: float
    loss: str
    ridge: float

    @property
    def text(self) -> str:
        given = {"thermal": f"({self.beta})", "minimise": f"(losses.{self.loss}(), {self.ridge})"}
        return f"Perceptron({self.prior.text}, {self.channel.text}).{self.ensemble}{given.get(self.ensemble, '')}"


def drawn(seed: int, index: int) -> Model:
    rng = random.Random(f"{seed} {index}")
    prior = _prior(rng)
    channel = _channel(rng, math.sqrt(prior.power))
    ensemble = rng.choice(["quenched", "bayes", "annealed", "thermal", "minimise"])
    loss, ridge = rng.choice(["Square", "Hinge", "Logistic"]), _between(rng, 0.01, 3) if rng.random() < 0.9 else 0
    return Model(prior, channel, ensemble, _between(rng, 0.2, 10), _between(rng, 0.2, 5), loss, ridge)


def _between(rng: random.Random, low: float, high: float) -> float:
    """Evenly in the logarithm, to two digits."""
    return float(f"{low * (high / low) ** rng.random():.2g}")


def _prior(rng: random.Random) -> Prior:
    kind = rng.choice(["Spherical", "Gaussian", "Ising", "Sparse", "even", "uneven", "biased"])
    if kind in ("Spherical", "Gaussian"):
        return Prior(f"priors.{kind}()", [(1, 0, 1)])
    if kind == "Ising":
        return Prior("priors.Ising()", [(0.5, -1, 0), (0.5, 1, 0)])
    if kind == "Sparse":
        density = _between(rng, 0.05, 0.9)
        return Prior(f"priors.Sparse({density})", [(1 - density, 0, 0), (density, 0, 1)])
    count = rng.randint(2, 9)
    values = [(2 * k - count + 1) // (1 + count % 2) for k in range(count)]
    if kind == "biased":
        values = sorted(rng.sample(range(-4, 7), count))
    weights = [1 if kind == "even" else rng.randint(1, 9) for _ in values]
    components = [(weight / sum(weights), value, 0) for weight, value in zip(weights, values, strict=True)]
    return Prior(f"priors.Discrete({values}, {weights})", components)


def _channel(rng: random.Random, spread: float) -> Channel:
    """On the scale of the teacher's field, whose standard deviation is `spread`."""
    eta, other = _between(rng, 0.01, 0.4), _between(rng, 0.01, 0.4)
    width, edge = _between(rng, 0.2 * spread, 1.5 * spread), _between(rng, 0.3 * spread, 2 * spread)
    at, gain, variance = _between(rng, 0.1 * spread, spread), float(f"{1 / width:.2g}"), float(f"{width**2:.2g}")
    named = [
        Channel("channels.Sign()", lambda z: 1.0 * (z > 0), [0], [0]),
        Channel(f"channels.Flip({eta})", lambda z: np.where(z > 0, 1 - eta, eta), [0], [0]),
        Channel(f"channels.FieldNoise({variance})", lambda z: ndtr(z / variance**0.5), [0], [], width),
        Channel(f"channels.Door({edge})", lambda z: 1.0 * (abs(z) < edge), [-edge, edge], [-edge, edge]),
        Channel(f"channels.Likelihood(1/(1 + exp(-{gain}*z)))", lambda z: expit(gain * z), [0], [], width),
    ]
    half = width * math.sqrt(math.log(2))
    written = {
        f"Heaviside(z - {at})": (lambda z: 1.0 * (z > at), [at], [at]),
        f"Piecewise((1 - Rational('{eta}'), z > 0), ({other}, True))": (
            lambda z: np.where(z > 0, 1 - eta, other),
            [0],
            [0],
        ),
        f"H(({at} - z)/Rational('{width}'))": (lambda z: ndtr((z - at) / width), [at], [], width),
        f"(1 + tanh({gain}*z)*(1 - 2*Rational('{eta}')))/2": (
            lambda z: (1 + np.tanh(gain * z) * (1 - 2 * eta)) / 2,
            [0],
            [],
            width / 2,
        ),
        f"Piecewise((0, z < -{width}), ((1 + z/Rational('{width}'))/2, z < {width}), (1, True))": (
            lambda z: np.clip((1 + z / width) / 2, 0, 1),
            [0],
            [-width, width],
            width,
        ),
        f"exp(-(z/Rational('{width}'))**2)": (lambda z: np.exp(-((z / width) ** 2)), [-half, half], [], width / 2),
    }
    text, form = rng.choice(list(written.items()))
    return rng.choice([*named, *[Channel(f"channels.Likelihood({text})", *form)] * 2])
