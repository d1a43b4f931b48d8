"""The trapezoid rule on Arb, for one smooth integrand at a time.

Its error is the integrand's spectrum at the frequency of the nodes. Sums over every seventh node give that spectrum at
three lower frequencies, from which it is extrapolated. More digits always give a finer step, so a pole too weak to
show there is caught by the pass that confirms the result.
"""

import functools
import math
from dataclasses import dataclass, field

import numpy as np
from flint import acb, arb

from ...arithmetic import Arb, Digits, Imprecise, Mpf, Progression, digits_arithmetic, log_sizes, on_arb, written_out
from .integrand import Grid, Integrand, Landmarks
from .spacing import first_step, probes, sharp, support

FAR = 1e9  # beyond which a landmark is ignored
_CLASSES = 7
_MARGIN = 11  # in the logarithm of the error, for the residue of a pole
_BITS_AT_ONCE = 2**26  # of one array, which bounds the memory


@dataclass
class Experience:
    """What was learnt of one integrand, so that Newton's next step, or the next pass, need not learn it again."""

    digits: int = 0  # up to which the probes speak
    probed: tuple[np.ndarray, np.ndarray] | None = None  # the points, and the logarithms of the integrands there
    guesses: dict[int, tuple[float, float, float]] = field(default_factory=dict)  # the step and range, by digits
    widening: tuple[float, float] = (0, 0)  # of the range, at each end
    refinement: float = 1  # of the step


def depth_of(balls: Arb) -> float:
    """Minus the logarithm of the error aimed for."""
    return balls.digits * math.log(10)


def step_for(marks: Landmarks, balls: Arb) -> float:
    depth = depth_of(balls)
    return float(first_step(marks, depth + _MARGIN, math.sqrt(2 * _CLASSES / 3 * (depth + _MARGIN)), FAR)[0])


def averages(
    integrand: Integrand, row: int, marks: Landmarks, plain: Digits, known: Experience
) -> tuple[list[Mpf], list[Mpf]] | None:
    """Each average and its size, for the one entry that `marks` describes; or None if panels must do it."""
    return on_arb(plain, functools.partial(_attempts, integrand, row, marks, known))


def _attempts(
    integrand: Integrand, row: int, marks: Landmarks, known: Experience, balls: Arb
) -> tuple[list[Mpf], list[Mpf]] | None:
    if balls.digits not in known.guesses:
        step = step_for(marks, balls)
        known.guesses[balls.digits] = step, *_range(integrand, row, marks, known, balls, step)
    coarsest, start, end = known.guesses[balls.digits]
    for attempt in range(5):
        low, high = start - known.widening[0] * (end - start), end + known.widening[1] * (end - start)
        if not high - low < (step := coarsest / known.refinement) * most_nodes(balls):
            break
        first, last = math.floor(low / step), math.ceil(high / step)
        sums = _summed(integrand, row, Grid(arb(step), first, last - first + 1), balls)
        found = [balls.rounded_off(x.total, x.size) for x in sums], [balls.rounded_off(x.size, x.size) for x in sums]
        left, right = map(any, zip(*(x.open_ends(balls, step) for x in sums), strict=True))
        if left or right:
            more = 0.04 * 3**attempt
            known.widening = known.widening[0] + left * more, known.widening[1] + right * more
        elif (factor := max(x.refinement(balls) for x in sums)) > 1:
            known.refinement *= factor
        else:
            return found
    return None


def _range(
    integrand: Integrand, row: int, marks: Landmarks, known: Experience, balls: Arb, step: float
) -> tuple[float, float]:
    """Where the integrands matter, or NaN."""
    reach = math.sqrt(2 * depth_of(balls)) + 1
    if not step > 1e-9 * np.abs(sharp(marks, FAR)[0]).max(initial=1e-100):  # doubles could not place the nodes
        return math.nan, math.nan
    if integrand.convolves and (np.abs(marks.centres) < reach / 2).all() and 2 * reach < step * most_nodes(balls):
        return -reach, reach  # probes off the grid would cost more than they save

    def probed(balls: Arb) -> tuple[np.ndarray, np.ndarray]:
        x = probes(*sharp(marks, FAR), math.sqrt(2 * depth_of(balls)))
        values = (np.broadcast_to(value, x.shape)[0] for value in integrand(balls, row, balls.array(x)))
        return x.T, (np.array([log_sizes(value) for value in values]) - x * x / 2)[:, :, None]

    if not known.digits / 2 <= balls.digits <= known.digits:
        digits = balls.digits + 7  # enough for the confirming pass too
        known.probed, known.digits, known.widening = on_arb(digits_arithmetic(digits), probed), digits, (0, 0)
    if (profile := known.probed) is None:
        return math.nan, math.nan
    (low,), (high,) = support(*profile, depth_of(balls) + 3 - math.log(step), from_within=True)
    return low, high


def most_nodes(balls: Arb) -> float:
    """Beyond this many, panels are cheaper."""
    return 12 * balls.digits**1.5


class Sums:
    """The terms of one rule, added up by their place modulo seven. They may come in several runs."""

    def __init__(self) -> None:
        self._classes, self.size, self._ends = np.full(_CLASSES, arb(0), dtype=object), arb(0), list[arb]()

    def add(self, terms: np.ndarray) -> "Sums":
        """Each run but the last has a multiple of seven terms."""
        padded = np.concatenate([terms, np.full(-len(terms) % _CLASSES, arb(0), dtype=object)])
        self._classes += padded.reshape(-1, _CLASSES).sum(axis=0)
        self.size += 2 * abs(terms[::2]).sum()
        self._ends = [self._ends[0] if self._ends else abs(terms[:2]).sum(), abs(terms[-2:]).sum()]
        return self

    @property
    def total(self) -> arb:
        return self._classes.sum()

    def open_ends(self, balls: Arb, step: float) -> list[bool]:
        """At which ends the terms are not yet negligible."""
        return [not end.mid() <= (self.size * balls.eps * (200 * step)).mid() for end in self._ends]

    def refinement(self, balls: Arb) -> float:
        """The factor by which the step must shrink, or one."""
        if self.size.is_zero():
            return 1
        size, *spectrum = log_sizes([self.size, *(abs(self._classes @ wave) for wave in _waves(balls))])
        (second, third), wanted = (size - x for x in spectrum), depth_of(balls)
        if third > wanted - 5:
            return 1
        expected = third + (_CLASSES - 3) * max(min(third / 3, third - second), 0)
        return 1 if expected > wanted else min(max((wanted + _MARGIN) / max(expected, 1), 1.15), 10)


@functools.lru_cache(maxsize=64)
def _waves(balls: Arb) -> list[np.ndarray]:
    turns = [(acb(2 * k) / _CLASSES).exp_pi_i() for k in range(_CLASSES)]
    return [np.array([turns[k * frequency % _CLASSES] for k in range(_CLASSES)]) for frequency in (2, 3)]


def gaussian_weights(grid: Grid) -> np.ndarray:
    scale = (abs(grid.step) * (2 * arb.pi()).rsqrt()).log()
    return Progression([scale, arb(0), grid.step * grid.step / -2], int(grid.first), grid.size).exp()


def _summed(integrand: Integrand, row: int, grid: Grid, balls: Arb) -> list[Sums]:
    run, sums = _CLASSES * min(_BITS_AT_ONCE // balls.bits // _CLASSES, 3000), list[Sums]()
    for start in range(0, grid.size, run):
        part = Grid(grid.step, grid.first + start, min(run, grid.size - start))
        weights, values = gaussian_weights(part), integrand.on_grid(balls, row, part)
        sums = sums or [Sums() for _ in values]
        for total, value in zip(sums, values, strict=True):
            if not total.add(written_out(value) * weights).size.is_finite():
                raise Imprecise
    return sums
