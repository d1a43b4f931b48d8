"""Polynomials in the index of evenly spaced nodes, whose exponentials and Gaussian tails follow from recurrences."""

import functools
import itertools
import math
from typing import TypeAlias

import flint
import numpy as np
from flint import arb, arb_poly

Operand: TypeAlias = "Progression | np.ndarray | arb | int"
_MAX_SPAN = 4  # of x times half the step; beyond it the series for a mass is longer than that of erfc
_FAR = arb(1000)  # beyond which Arb overstates what the radius of an argument does to erfc


class Progression:
    """c0 + c1 k + c2 k**2 for `size` whole numbers k from `first` on. It becomes an array where it must."""

    __array_ufunc__ = None  # so that an array leaves its sums and products with us to us
    __slots__ = ("_values", "coefficients", "first", "size")

    def __init__(self, coefficients: list[arb], first: int, size: int) -> None:
        self.coefficients, self.first, self.size = coefficients, first, size
        self._values: np.ndarray | None = None

    @property
    def shape(self) -> tuple[int]:
        return (self.size,)

    @property
    def values(self) -> np.ndarray:
        if self._values is None:
            at = map(arb_poly(self.coefficients), range(self.first, self.first + self.size))
            self._values = np.fromiter(at, object, self.size)
        return self._values

    def __array__(self, dtype: object = None, copy: bool | None = None) -> np.ndarray:
        return self.values

    def _with(self, coefficients: list[arb]) -> "Progression":
        return Progression(coefficients, self.first, self.size)

    def __neg__(self) -> "Progression":
        return self._with([-c for c in self.coefficients])

    def __add__(self, other: Operand) -> "Progression | np.ndarray":
        if isinstance(other, np.ndarray):
            return self.values + other
        theirs = other.coefficients if isinstance(other, Progression) else [other]
        return self._with([a + b for a, b in itertools.zip_longest(self.coefficients, theirs, fillvalue=0)])

    def __mul__(self, other: Operand) -> "Progression | np.ndarray":
        if isinstance(other, Progression) and len(self.coefficients) == len(other.coefficients) == 2:
            (a, b), (c, d) = self.coefficients, other.coefficients
            return self._with([a * c, a * d + b * c, b * d])
        if isinstance(other, np.ndarray | Progression):
            return self.values * np.asarray(other)
        return self._with([c * other for c in self.coefficients])

    __radd__, __rmul__ = __add__, __mul__

    def exp(self) -> np.ndarray:
        """Each value is the last times a ratio, and each ratio is the last times a constant."""
        (c0, c1, c2), k = [*self.coefficients, arb(0)][:3], self.first
        if c1.is_zero() and k < 0 < k + self.size - 1:  # even, so one side gives the other
            sizes = np.abs(np.arange(k, k + self.size))
            return Progression(self.coefficients, 0, int(sizes.max()) + 1).exp()[sizes]
        factors = np.full(self.size, (2 * c2).exp(), dtype=object)
        factors[1:2] = (c1 + c2 * (2 * k + 1)).exp()
        if not c2.is_zero():
            np.multiply.accumulate(factors[1:], out=factors[1:])
        else:
            factors[2:] = factors[1:2]
        factors[0] = (c0 + (c1 + c2 * k) * k).exp()
        return np.multiply.accumulate(factors, out=factors)


def upper_tail(x: Progression | np.ndarray | arb) -> np.ndarray | arb:
    """H(x). Along a line of nodes it takes one erfc, and adds up the masses between them from the small end."""
    if not isinstance(x, Progression) or len(x.coefficients) > 2:
        return _by_erfc(x)
    (offset, step), last = x.coefficients, x.first + x.size - 1
    if step < 0:
        return upper_tail(Progression([offset, -step], -last, x.size))[::-1]
    # Below -edge, H is one. Well above it, the asymptotic series of erfc is short.
    edge, start, spacing = math.sqrt(2 * math.log(2) * flint.ctx.prec), float(offset), float(step)
    if not (1e-30 < spacing < 2 * _MAX_SPAN / edge and abs(start) < 1e9):
        return _by_erfc(x)
    low = min(max(math.floor((-edge - start) / spacing), x.first), last + 1)
    high = max(min(math.ceil((1.3 * edge - start) / spacing), last), low - 1)
    found = np.empty(x.size, dtype=object)
    if low > x.first:
        found.fill(arb(1, flint.fmpq(1, 2**flint.ctx.prec)))
    if high < last:
        found[high + 1 - x.first :] = _by_erfc(Progression(x.coefficients, high + 1, last - high))
    if low <= high:
        centre = min(max(round(-start / spacing), low), high)
        masses = _masses(offset + step * centre, step / 2, low - centre, high - low)
        sums = found[low - x.first : high + 1 - x.first]
        sums[:-1], sums[-1] = masses, _by_erfc(offset + step * high)
        sums[::-1] = np.add.accumulate(sums[::-1])
    return found


def _by_erfc(x: Progression | np.ndarray | arb) -> np.ndarray | arb:
    scaled = x * arb(2).rsqrt()
    return _erfc(scaled.values if isinstance(scaled, Progression) else scaled) * arb(0.5)


@functools.partial(np.frompyfunc, nin=1, nout=1)
def _erfc(x: arb) -> arb:
    return x.mid().erfc() * arb(0, 3 * x * x.rad()).exp() if x > _FAR else x.erfc()


def _masses(centre: arb, half: arb, first: int, size: int) -> np.ndarray:
    """The Gaussian mass within `half` of each m = centre + s half, where s = 2k + 1: phi(m) times a series in s."""
    if not size:
        return np.empty(0, dtype=object)
    s = np.arange(2 * first + 1, 2 * (first + size), 2)
    sizes = np.abs(s)  # s and -s share the work
    least, most = int(sizes.min()), int(sizes.max())
    reach = (abs(float(centre)) + float(half) * most) * float(half)
    series = _mass_series(centre * half, half * half, _degree(math.ceil(8 * reach) / 8, float(half), flint.ctx.prec))
    which, squares = (sizes - least) // 2, [x * x for x in range(least, most + 1, 2)]

    def part(coefficients: list[arb]) -> np.ndarray:
        return np.fromiter(map(arb_poly(coefficients), squares), object, len(squares))

    def density(first: int, size: int) -> np.ndarray:
        middle = Progression([centre + half, 2 * half], first, size)
        return (middle * middle * arb(-0.5) + (half * (2 * arb.pi()).rsqrt()).log()).exp()

    if centre.is_zero():
        return (part(series[::2]) * density(least // 2, len(squares)))[which]
    return (part(series[::2])[which] + part(series[1::2])[which] * s.astype(object)) * density(first, size)


def _mass_series(a: arb, b: arb, degree: int) -> list[arb]:
    """The integral of exp(-(a + b s) v - b v**2/2) over -1 < v < 1, in powers of s.

    Integration by parts gives each moment in v from the next two, and downwards that recurrence forgets its start.
    """
    right, left = (-a - b / 2).exp(), (a - b / 2).exp()
    ends, moments = (right + left, right - left), [arb(0), arb(0)]
    for n in range(degree, -1, -1):
        moments.append((ends[n % 2] + a * moments[-1] + b * moments[-2]) / (n + 1))
    factors = itertools.accumulate(range(1, degree + 1), lambda factor, n: factor * b / -n, initial=arb(1))
    return [moment * factor for moment, factor in zip(moments[:1:-1], factors, strict=True)]


@functools.lru_cache(maxsize=256)
def _degree(reach: float, half: float, bits: int) -> int:
    """Where Cauchy's bound on the coefficients of exp(reach v + (half v)**2/2) has fallen below the precision."""
    n = np.arange(4, bits, 2)
    radius = 2 * n / (reach + np.sqrt(reach**2 + 4 * n * half**2))
    logs = reach * radius + (half * radius) ** 2 / 2 - n * np.log(radius)
    return int(n[np.argmax(logs < -bits * math.log(2))])
