"""The replica equations of a model, typed in NumPy and SciPy. It shares no code with `theory`, and bounds no error."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize
from scipy.special import expit, logsumexp, ndtr

from ._models import Model

_X, _W = np.polynomial.legendre.leggauss(16)
_GRADES = np.array([0, *(side * 2.5**k for k in range(7) for side in (1, -1))])
_TINY = 1e-300


@dataclass(frozen=True)
class Found:
    epsilon: float
    potential: float = 0.0
    doubtful: bool = False  # whether it fails the de Almeida-Thouless condition, or its entropy is negative


def _density(x: np.ndarray) -> np.ndarray:
    return np.exp(-x * x / 2) / np.sqrt(2 * np.pi)


def _rule(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights of a standard normal, on panels that also end at these edges along the last axis."""
    even = np.broadcast_to(np.linspace(-9, 9, 7), (*edges.shape[:-1], 7))
    edges = np.sort(np.concatenate([even, edges.clip(-9, 9)], -1))
    edges = np.unique(edges) if edges.ndim == 1 else edges
    half = np.diff(edges)[..., None] / 2
    nodes = edges[..., :-1, None] + half * (1 + _X)
    return nodes.reshape(*edges.shape[:-1], -1), (half * _W * _density(nodes)).reshape(*edges.shape[:-1], -1)


def _around(*features: tuple[Sequence[float], float, float]) -> tuple[np.ndarray, np.ndarray]:
    """A rule in t for functions of `slope * t` that change over a `width` at some `places`."""
    edges = [(np.add.outer(at, width * _GRADES) / (slope or _TINY)).ravel() for at, width, slope in features]
    return _rule(np.concatenate(edges))


def _steps(f: Callable, breaks: Sequence[float], mean: np.ndarray, variance: float) -> np.ndarray:
    """The mean of a step function of a Gaussian, and its first two derivatives in the Gaussian's mean."""
    ends, spread = np.array([-np.inf, *breaks, np.inf]), np.sqrt(variance)
    levels = f(np.array([breaks[0] - 1, *(ends[1:-2] + ends[2:-1]) / 2, breaks[-1] + 1]))
    u = (ends - mean[:, None]) / spread
    masses = np.where(u[:, :-1] > 0, -np.diff(ndtr(-u)), np.diff(ndtr(u)))
    jumps = _density(u[:, 1:-1]) * np.diff(levels)
    return np.array([masses @ levels, jumps.sum(1) / spread, (jumps * u[:, 1:-1]).sum(1) / variance])


class Solver:
    def __init__(self, model: Model) -> None:
        self.model, self.channel, self.power = model, model.channel, model.prior.power
        self.share, self.mean, self.variance = np.array(model.prior.components, dtype=float).T
        self.discrete, self.spherical = not self.variance.any(), "Spherical" in model.prior.text
        self.count = -self.share @ np.log(self.share)
        self.places = sorted({*self.channel.edges, *self.channel.breaks})

    def says(self, z: np.ndarray) -> np.ndarray:
        return 1.0 * (self.channel.chance(z) > 0.5)

    def labels(self, mean: np.ndarray, variance: float) -> np.ndarray:
        """The chances of +1 and -1 for a Gaussian field, each with its first two derivatives in the mean."""
        c, spread = self.channel, np.sqrt(variance)
        if not c.width:
            return np.array([_steps(f, c.breaks, mean, variance) for f in (c.chance, lambda z: 1 - c.chance(z))])
        edges = np.array(c.breaks or np.mean(c.edges) + c.width * np.array([-20, -8, -3, 0, 3, 8, 20]))
        s, w = _rule((edges - mean[:, None]) / spread)
        p = c.chance(mean[:, None] + spread * s)
        yes = np.array([(p * w).sum(1), (p * w * s).sum(1) / spread, (p * w * (s * s - 1)).sum(1) / variance])
        return np.array([yes, [((1 - p) * w).sum(1), -yes[1], -yes[2]]])

    def teacher(self, slope: float, variance: float, *others: tuple) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Nodes t, their weights, and the teacher's labels when its field has the mean `slope * t`."""
        width = np.sqrt(variance + (0 if self.channel.breaks else self.channel.width**2))
        t, w = _around((self.places, width, slope), *others)
        return t, w, self.labels(slope * t, variance)

    def weights(self, R_hat: float, q_hat: float, V_hat: float) -> tuple[float, ...]:
        """R, q, V, the entropic term, the mean square of a weight's variance, and the mean of -ln P(w)."""
        m, v = self.mean[:, None], self.variance[:, None]
        spread = np.sqrt(q_hat + R_hat**2 * v)
        step = min(0.4, 0.3 / max(spread.max() * (np.ptp(m) if self.discrete else 1), _TINY)) if len(m) > 1 else 0.5
        t = np.linspace(-9, 9, min(int(18 / step), 3000) + 2)
        w, B = self.share[:, None] * _density(t) * (t[1] - t[0]), R_hat * m + spread * t
        true = m + v * R_hat * t / np.maximum(spread, _TINY)
        m, v, cost = m[..., None], v[..., None], -np.log(self.share)[:, None, None]
        shrink = 1 + V_hat * v
        logs = (v * B**2 + 2 * m * B - V_hat * m**2) / (2 * shrink) - np.log(shrink) / 2 - cost
        total = logsumexp(logs, 0)
        p, means = np.exp(logs - total), (m + v * B) / shrink
        mean = (p * means).sum(0)
        variance = (p * ((means - mean) ** 2 + v / shrink)).sum(0)
        return tuple((w * x).sum() for x in (true * mean, mean**2, variance, total, variance**2, (p * cost).sum(0)))

    def error(self, R: float, length: float, says: Callable, edges: Sequence[float]) -> float:
        slope, rest = R / np.sqrt(length), max(self.power - R * R / length, _TINY)
        t, w = _around((self.channel.edges, np.sqrt(rest), slope), (edges, 0, np.sqrt(length)))
        return w @ abs(_steps(self.says, self.channel.edges, slope * t, rest)[0] - says(np.sqrt(length) * t))

    def at_the_teacher(self, f: Callable) -> float:
        t, w = _around((self.places, self.channel.width / 2, np.sqrt(self.power)))
        p = self.channel.chance(np.sqrt(self.power) * t)
        return w @ (f(p) + f(1 - p))

    def posterior(self, hats: np.ndarray) -> tuple[np.ndarray, Callable[[], Found]]:
        """This and the next three give the hats that follow from these, and what a fixed point predicts."""
        (q_hat,), alpha = hats, self.model.alpha
        _, q, V, entropic, _, _ = self.weights(q_hat, q_hat, q_hat)
        _, w, Z = self.teacher(np.sqrt(q), V)
        chance = np.maximum(Z[:, 0], 1e-17)

        def found() -> Found:
            potential = entropic - q * q_hat / 2 + alpha * w @ (chance * np.log(chance)).sum(0)
            if self.model.ensemble == "quenched":
                return Found(self.error(q, self.power, self.says, self.channel.edges), potential)
            t = np.linspace(-9, 9, 400001)
            yes = _steps(self.says, self.channel.edges, np.sqrt(q) * t, V)[0]
            return Found(np.trapezoid(np.minimum(yes, 1 - yes) * _density(t), t), potential)

        return alpha * np.array([w @ (Z[:, 1] ** 2 / chance).sum(0)]), found

    def thermal(self, hats: np.ndarray) -> tuple[np.ndarray, Callable[[], Found]]:
        (R_hat, q_hat, V_hat), alpha, beta = hats, self.model.alpha, self.model.beta
        if self.spherical:
            V_hat = np.sqrt(0.25 + R_hat**2 + q_hat) - 0.5
        R, q, V, entropic, squares, surprise = self.weights(R_hat, q_hat, V_hat)
        root, edges = np.sqrt(max(q, _TINY)), self.channel.edges
        t, w, Z = self.teacher(R / root, max(self.power - (R / root) ** 2, 1e-14), (edges, np.sqrt(V), root))
        right = np.array([_steps(f, edges, root * t, V) for f in (self.says, lambda z: 1 - self.says(z))])
        weight = np.exp(-beta) - np.expm1(-beta) * right[:, 0]
        slope = -np.expm1(-beta) * right[:, 1] / weight
        bend = -np.expm1(-beta) * right[:, 2] / weight - slope**2

        def mean(x: np.ndarray, order: int = 0) -> float:
            return alpha * w @ (Z[:, order] * x).sum(0)

        def found() -> Found:
            potential = entropic - R * R_hat + ((q + V) * V_hat - V * q_hat) / 2 + mean(np.log(weight))
            entropy = potential + beta * mean(np.exp(-beta) * right[::-1, 0] / weight) + surprise
            doubtful = squares * mean(bend**2) > 1 or (self.discrete and entropy < 0)
            return Found(self.error(R, q + V, self.says, edges), potential, bool(doubtful))

        return np.array([mean(slope, 1), mean(slope**2), V_hat if self.spherical else -mean(bend)]), found

    def minimise(self, hats: np.ndarray) -> tuple[np.ndarray, Callable[[], Found]]:
        (R_hat, q_hat, chi_hat), loss = hats, self.model.loss
        chi = 1 / (self.model.ridge + chi_hat)
        R, root = self.power * R_hat * chi, np.sqrt(self.power * R_hat**2 + q_hat) * chi
        kinks = ([1, -1, 1 - chi, chi - 1], 0, root) if loss == "Hinge" else ([0, chi, -chi], 1, root)
        t, w, Z = self.teacher(R / root, q_hat * chi**2 * self.power / root**2, kinks)
        y = np.array([[1], [-1]])
        margin = y * root * t
        if loss == "Square":
            pull, bend = (1 - margin) / (1 + chi), 1 / (1 + chi)
        elif loss == "Hinge":
            pull, bend = np.clip((1 - margin) / chi, 0, 1), ((margin < 1) & (margin > 1 - chi)) / chi
        else:
            x, step = margin, chi / 2
            for _ in range(55):
                x, step = x + step * (x + step - margin < chi * expit(-x - step)), step / 2
            pull, bend = expit(-x), 1 / (chi + 2 + 2 * np.cosh(x))
        sums = np.array([(Z[:, 1] * y * pull).sum(0), (Z[:, 0] * pull**2).sum(0), (Z[:, 0] * bend).sum(0)])
        return self.model.alpha * sums @ w, lambda: Found(self.error(R, root**2, lambda z: z > 0, [0]))

    def annealed(self, hats: np.ndarray) -> tuple[np.ndarray, Callable[[], Found]]:
        R_hat, V_hat = hats[0], np.sqrt(0.25 + hats[0] ** 2) - 0.5 if self.spherical else hats[1]
        R, q, V, entropic, _, _ = self.weights(R_hat, 0, V_hat)
        length = q + V
        rest = max(self.power - R * R / length, 1e-14)
        own = self.places, self.channel.width / 2, np.sqrt(length)
        t, w, Z = self.teacher(R / np.sqrt(length), rest, own)
        p = self.channel.chance(np.sqrt(length) * t)
        agree, by_mean, by_variance = (Z[0] * p + Z[1] * (1 - p)) * w
        # The slopes of the agreement, through the mean and variance of the teacher's field given the student's.
        by_R = (by_mean @ t - by_variance.sum() * R / np.sqrt(length)) / np.sqrt(length)
        by_length = (agree @ (t * t - 1) - by_mean @ t * R / np.sqrt(length) - R * by_R) / (2 * length)
        gain = self.model.alpha / agree.sum()
        potential = entropic - R * R_hat + length * V_hat / 2 + self.model.alpha * np.log(agree.sum())
        following = np.array([gain * by_R, V_hat if self.spherical else -2 * gain * by_length])
        return following, lambda: Found(self.error(R, length, self.says, self.channel.edges), potential)

    def solutions(self, hint: Sequence[float] | None) -> Iterator[Found]:
        """The stable ones that iteration reaches from starts of its own, and the one that is nearest to the `hint`."""
        kind, power = self.model.ensemble, self.power
        step = getattr(self, "posterior" if kind in ("quenched", "bayes") else kind)
        size = {"thermal": 3, "minimise": 3, "annealed": 2}.get(kind, 1)
        gap = np.diff(self.mean).min() ** 2 if self.discrete else power
        sizes = [1.0] if kind == "minimise" else [1e-3 / power, 3 / power, 10 / gap]
        starts = [np.full(size, x) for x in sizes]
        if kind in ("thermal", "annealed"):  # a student may be shorter or longer than the teacher, or point away
            starts += [np.array([a, 1, b][:: 4 - size]) * 3 / power for a, b in itertools.product((1, -1), (0.3, 3))]
        for hats in starts:
            for _ in range(300):
                move = step(hats)[0] - hats
                hats = hats + move / 2
                if not (abs(move).max() > 1e-4 * abs(hats).max() > 1e-12 and abs(hats).max() < 1e4 / gap):
                    break
            if abs(move).max() < 1e-2 * abs(hats).max() + 1e-8:
                yield from self._polished(step, hats)
        if hint is not None:
            yield from self._polished(step, np.array(hint))
        yield from self._teacher_itself()

    def _polished(self, step: Callable, hats: np.ndarray) -> Iterator[Found]:
        def at(x: np.ndarray) -> np.ndarray:
            """q_hat is never negative."""
            return np.where(np.arange(len(x)) == {1: 0, 3: 1}.get(len(x)), abs(x), x)

        hats = at(optimize.root(lambda x: step(at(x))[0] - x, hats, tol=1e-13).x)
        following, found = step(hats)
        bounded = self.model.ensemble != "minimise" or self.model.ridge + hats[2] > 1e-6
        if bounded and abs(following - hats).max() < 1e-9 * abs(hats).max() + 1e-11:
            yield found()

    def _teacher_itself(self) -> Iterator[Found]:
        """A discrete prior can reach it, and it is a solution if the likelihood jumps."""
        gains = {
            "annealed": lambda: np.log(self.at_the_teacher(np.square)),
            "thermal": lambda: -self.model.beta * self.at_the_teacher(lambda p: p * (p < 0.5)),
        }
        if self.discrete and not self.channel.width and self.model.ensemble != "minimise":
            gain = gains.get(self.model.ensemble, lambda: self.at_the_teacher(lambda p: p * np.log(p + _TINY)))()
            yield Found(0.0, self.model.alpha * gain - self.count)


@np.errstate(all="ignore")
def equilibria(model: Model, hint: Sequence[float] | None = None) -> list[Found]:
    """The solutions that tie for the largest potential; none, if there is no solution."""
    found = [x for x in Solver(model).solutions(hint) if np.isfinite(x.potential + x.epsilon)]
    return [x for x in found if x.potential > max(y.potential for y in found) - 1e-8]
