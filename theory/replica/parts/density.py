"""The density of a pattern's field along the teacher, where patterns have no labels."""

import dataclasses
import functools
import itertools

import numpy as np
import sympy
from sympy import S, oo

from ...core import Floored, Label, NoSolution, latex, shown, z
from ...core.compiler.landmarks import landmarks_in_doubles, values_on
from ...core.symbolic import Evident
from ...core.symbolic.convergence import exists
from ...saddle.system import vanishes
from .breakpoints import Piece
from .exponentials import terms_of
from .part import Part, formula
from .pieces import Pieces
from .priors import MAX_VALUES
from .stand_ins import stood_in, typical

Component = tuple[sympy.Expr, sympy.Expr, sympy.Expr]  # a weight, a mean and a variance
_FAR = np.geomspace(1e-3, 1e24, 2701)
_NEGLIGIBLE = 1e-120  # of the peak, for any number of digits that nested quadrature gives
_PROBED = 40  # further digits, after which a moment that shows none counts as zero
_NO_NORM = "the density cannot be normalised: "


class Density(Part):
    """`expr`, in `z`, up to a factor."""

    deterministic = False

    def __init__(self, expr: object) -> None:
        self.expr = formula("the density", expr, z)
        self._parameters = (self.expr,)
        if self.expr.has(sympy.zoo, sympy.nan):
            raise ValueError("the density has no value, since it divides by zero")
        if self.expr.has(sympy.DiracDelta):
            raise ValueError("the density has a point mass, which one pattern would nearly give away; give it a width")
        if self.known and not self.mixture:
            self._check()

    def __reduce__(self) -> tuple[object, ...]:
        """A copy forgets its pieces, which depend on the stand-ins."""
        return Density, (self.expr,)

    @property
    def known(self) -> bool:
        """Whether every symbol is set."""
        return bool(self.expr.free_symbols <= {z})

    @functools.cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(sympy.powsimp(self.expr, combine="exp"), z)

    @functools.cached_property
    def mixture(self) -> tuple[Component, ...]:
        """Its normal components, if it is a sum of such."""
        terms = terms_of(self.pieces) or []
        if not all(term.is_normal for term in terms) or len(terms) > MAX_VALUES:
            return ()
        areas: dict[tuple[sympy.Expr, sympy.Expr], sympy.Expr] = {}
        for term in terms:
            area, mean, variance = term.bell
            areas[mean, variance] = areas.get((mean, variance), S.Zero) + term.polynomial * area
        total = sympy.Add(*areas.values())
        parts = ((sympy.cancel(area / total), *key) for key, area in areas.items())
        return tuple(sorted(parts, key=lambda part: stood_in(part[1]).subs(dict.fromkeys(part[1].free_symbols, 1))))

    @functools.cached_property
    def norm(self) -> sympy.Expr:
        return _named(self._integral(self.pieces), latex.formula(self.expr))

    @functools.cached_property
    def mean(self) -> sympy.Expr:
        """It is exactly zero where no digit of it can be found."""
        if self.pieces.mirrors(self.pieces):
            return S.Zero
        found = self.moment(1)
        return S.Zero if self.known and vanishes(found, max_extra=_PROBED) else _named(found, "z P(z)")

    @functools.cached_property
    def power(self) -> sympy.Expr:
        """The mean square of the field."""
        return _named(self.moment(2), "z^{2} P(z)")

    def has_power(self, power: sympy.Expr) -> bool:
        """In the same sense."""
        gap = sympy.expand(self.power - power)
        return bool(gap == 0 or (not gap.free_symbols and vanishes(gap, max_extra=_PROBED)))

    def moment(self, order: int, centre: sympy.Expr = S.Zero) -> sympy.Expr:
        """The first or the second."""
        if self.mixture:
            return sympy.expand(sum(w * ((mean - centre) ** order + (order - 1) * v) for w, mean, v in self.mixture))
        return self._integral(self.pieces.map(lambda e: e * (z - centre) ** order)) / self.norm

    @property
    def mean_log(self) -> sympy.Expr:
        """The mean of the logarithm of the normalised density."""

        def times_log(p: sympy.Expr) -> sympy.Expr:
            own = sympy.expand_log(sympy.log(p), force=True) if p != 0 else S.Zero
            return p * (own if own.is_polynomial(z) and not own.has(sympy.I) else sympy.log(Floored(p, S(10) ** -250)))

        return _named(self._integral(self.pieces.map(times_log)) / self.norm - sympy.log(self.norm), r"P(z) \ln P(z)")

    def _integral(self, integrand: Pieces) -> sympy.Expr:
        """Over all z, of a function that has this density as a factor."""
        if (terms := terms_of(integrand)) is not None:
            return integrand.where(sympy.Add(*(term.integral() for term in terms)))
        total = S.Zero
        for piece in (piece for piece in integrand.parts if piece.expr != 0):
            low = self._edge(-1) if piece.low is -oo else piece.low
            high = self._edge(1) if piece.high is oo else piece.high
            ranges = itertools.pairwise([low, *(x for x in self._peaks if typical(low) < x < typical(high)), high])
            total += sympy.Add(*(sympy.Integral(piece.expr, (z, *ends)) for ends in ranges))
        return integrand.where(total)

    def _edge(self, side: int) -> sympy.Expr:
        """Where a tail has become negligible, beyond which its formula may overflow; infinite for a heavy one."""
        if not self.known:
            return side * oo
        fields, values = (x[::side] for x in self._samples)
        bulk, matters = (np.nonzero(values > values.max() * share)[0] for share in (1e-3, _NEGLIGIBLE))
        edge = fields[min(matters[-1] + 1, len(fields) - 1)]
        light = abs(edge - fields[bulk[0]]) < 1e4 * abs(fields[bulk[-1]] - fields[bulk[0]])
        return sympy.Rational(f"{edge:.12g}") if light else side * oo

    @functools.cached_property
    def _peaks(self) -> list[sympy.Expr]:
        """Short numbers near its maxima. Quadrature crowds its nodes at the ends of a range."""
        if not self.known:
            return []
        fields, values = self._samples
        tops, found = np.nonzero((values[1:-1] > values[:-2]) & (values[1:-1] >= values[2:]))[0] + 1, set()
        for _ in range(4 * MAX_VALUES):
            if not tops.size:
                break
            k = tops[values[tops].argmax()]
            width = np.abs(fields[values < 0.9 * values[k]] - fields[k]).min()
            tops = tops[np.abs(fields[tops] - fields[k]) > width]  # rounding makes many on a flat top
            unit = sympy.Integer(10) ** int(np.floor(np.log10(width + 1e-12 * abs(fields[k]) + 1e-300)))
            found.add(round(fields[k] / float(unit)) * unit)
        return sorted(found)

    @functools.cached_property
    def _samples(self) -> tuple[np.ndarray, np.ndarray]:
        """From left to right, and far into the tails. An overflow beyond where it has died out counts as zero."""
        fields, values = self.pieces.samples()
        far = np.concatenate([-_FAR, _FAR])
        fields, places = np.unique(np.concatenate([fields, far]), return_index=True)
        values = np.concatenate([values, values_on(self.pieces.at(z), z, far).value])[places]
        sound = np.nonzero(np.isfinite(values))[0]
        top = np.abs(values[sound]).max(initial=0)
        for beyond in (np.arange(sound[0])[::-1], np.arange(sound[-1] + 1, len(fields))) if top else ():
            first = self.expr.evalf(subs={z: fields[beyond[0]]}) if beyond.size else S.NaN
            if first.is_real and abs(first) < top * _NEGLIGIBLE**0.5:
                values[beyond] = 0
        return fields, values

    def _check(self) -> None:
        fields, values = self._samples

        def nearest(bad: np.ndarray) -> str:
            return f"z = {min(fields[bad], key=abs):.4g}"

        if (bad := values < -1e-14 * np.abs(values[np.isfinite(values) & (np.abs(fields) < 30)]).max(initial=0)).any():
            raise ValueError(f"the density must not be negative, but is at {nearest(bad)}")
        if np.isinf(values).any() or self.tail >= -1.001:
            raise ValueError(_NO_NORM + "its integral is infinite")
        if (bad := np.isnan(values)).any():
            raise ValueError(f"the density must be real, but is not at {nearest(bad)}")
        if not (values > 0).any():
            raise ValueError(_NO_NORM + f"{shown(self.expr)} is zero everywhere")
        if terms_of(self.pieces) is None and exists(self.within_reach.at(z), z) is False:
            raise ValueError(_NO_NORM + "it has a pole")
        if self.tail >= -3.001:
            raise ValueError(
                "the tails of the density leave the field no finite variance, so a pattern carries infinite information"
            )

    @functools.cached_property
    def tail(self) -> float:
        """The power of z as which the heavier tail falls; minus infinity if it falls faster than any that matters."""
        fields, values = self._samples
        decades = ((side * fields > low) & (side * fields <= 10 * low) for side in (-1, 1) for low in (1e13, 1e23))
        heights = np.array([np.nan_to_num(values[where]).max() for where in decades]).reshape(2, 2)
        slopes = [np.log10(far / near) / 10 if near > 0 else 0 for near, far in heights if far > 0]
        return float(max(slopes, default=-np.inf))

    @functools.cached_property
    def within_reach(self) -> Pieces:
        """Zero in a tail where it is negligible, if it or its slope would overflow there."""
        parts = list(self.pieces.parts)
        for side in (-1, 1):
            last, cut = parts[min(-side, 0)], self._edge(side)
            beyond = side * _FAR[float(side * cut) < _FAR]
            if all(np.isfinite(values_on(x, z, beyond).value).all() for x in (last.expr, last.expr.diff(z))):
                continue
            if side < 0:
                parts[:1] = Piece(-oo, cut, S.Zero), Piece(cut, last.high, last.expr)
            else:
                parts[-1:] = Piece(last.low, cut, last.expr), Piece(cut, oo, S.Zero)
        return dataclasses.replace(self.pieces, parts=tuple(parts))

    @property
    def places(self) -> list[float]:
        """Where it has a kink or a peak."""
        centres = [mean for _, mean, _ in self.mixture] or self._peaks
        return [typical(x) for x in (*centres, *(piece.high for piece in self.pieces.parts[:-1]))]

    def reaches(self, centre: float, distance: float) -> bool:
        """Whether it still counts so far out."""
        fields, values = self._samples
        return bool((values[np.abs(fields - centre) > distance] > values.max() * _NEGLIGIBLE).any())

    def features(self, spread: float) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """The centre and the width of each that is narrow beside the spread of the whole."""
        known = (mark for piece in self.pieces.parts for mark in landmarks_in_doubles(piece.expr, z))
        narrow = [
            (sympy.Rational(f"{at:.15g}"), sympy.Rational(f"{size:.3g}")) for at, size in known if 0 < size < spread
        ]
        found = dataclasses.replace(self.pieces, unit=spread / 8).features
        return list(dict.fromkeys([*narrow, *found]))

    def require_structure(self, power: sympy.Expr) -> None:
        """`power` is the variance that the field has along any other direction."""
        if len(self.mixture) == 1 and self.mixture[0][1] == 0 and sympy.expand(self.mixture[0][2] - power) == 0:
            raise NoSolution(
                "the density is that of any other direction, so the patterns say nothing about the teacher"
            )


def _named(value: sympy.Expr, integrand: str) -> sympy.Expr:
    """A number that needs quadrature is shown as one integral, however that was cut, and SymPy leaves it alone."""
    shown = rf"\left[\int dz\, {integrand}\right]"
    return Evident(Label(shown, shown), value) if value.has(sympy.Integral) and not value.free_symbols else value
