"""The points at which the search says that two formulas may differ, however narrowly."""

import itertools
from collections.abc import Iterator, Sequence

import sympy

from theory.core import shown
from theory.core.compiler import search
from theory.core.compiler.program import BINDERS

from .points import Point, Spans

_SLICES = 3  # settings of the other symbols at which the line along one is searched
_PER_LINE = 3  # points that are handed on, the worst first
_PER_LINE_WITH_INTEGRALS = 12
_SPOT_CELLS = 400
_SOME_VALUE = sympy.Rational(3, 101)  # of a bound variable
_ROUNDING = sympy.Rational(1, 10**13)


class Suspects:
    """`near` gives the points. Afterwards `gaps` names what could not be searched.

    Closed forms are searched as one difference. Of a formula with integrals only the parts can be, so `typed` has
    those that a user wrote, and each narrow feature of theirs is a suspect.
    """

    def __init__(
        self, closed: list[sympy.Expr] | None, typed: list[sympy.Expr], spans: Spans, digits: int, has_floats: bool
    ) -> None:
        self._spans, self._digits, self._has_floats = spans, digits, has_floats
        self._size = sympy.Add(*(sympy.Abs(x, evaluate=False) for x in closed), evaluate=False) if closed else None
        self._formulas = [closed[0] - closed[1]] if closed else [part for x in typed for part in _closed_parts(x)]
        self.gaps: list[str] = []

    def near(self, points: Sequence[Point]) -> Iterator[Point]:
        """Along lines through some of these points, and through each spot that is narrow in every symbol."""
        varying = {name for name, span in self._spans.items() if span.low != span.high}
        for formula in self._formulas:
            symbols = sorted((x for x in formula.free_symbols if x.name in varying), key=str)
            try:
                through = list(points[:1])
                if symbols[1:]:
                    spots = (*self._spots(formula, symbols, points[0]), *self._extremes(formula, symbols, points[0]))
                    through = [*points[:_SLICES], *spots]
                for x, point in itertools.product(symbols, through):
                    yield from (point | {x.name: value} for value in self._along(formula, x, point))
            except search.Unbounded as error:
                self.gaps.append(str(error))

    def _along(self, formula: sympy.Expr, x: sympy.Symbol, point: Point) -> list[sympy.Expr]:
        span = self._spans[x.name]
        given = {s: point[s.name] for s in sympy.Tuple(formula, self._size or 0).free_symbols - {x}}
        survey = search.Survey(formula, x, (span.low, span.high), given, self._digits + 2, beside=self._size)
        if not survey.complete and not span.whole:
            self.gaps.append(f"{shown(formula)} has too many features in {x.name}={span} to search; narrow the range")
        if self._size is None:
            marks = survey.landmarks(widest=min(float(span.high - span.low) / 64, 1))
            edges = [span.low, *(centre for centre, width in marks if not width), span.high]
            found = [centre + side * width for centre, width in marks if width for side in (0, -1)]
            found += [(a + b) / 2 for a, b in itertools.pairwise(edges) if edges[2:] and (b - a).is_finite]
            found = found[:: len(found) // _PER_LINE_WITH_INTEGRALS + 1]
        else:
            found = survey.away_from_zero(self._digits, _ROUNDING if self._has_floats else 0)[:_PER_LINE]
            found += survey.unreal[:1]
        if span.whole:
            return [span.near(value + up, span.high) for value in found for up in (0, 1)]
        return [value for value in found if span.low < value < span.high]

    def _spots(self, formula: sympy.Expr, symbols: list[sympy.Symbol], point: Point) -> Iterator[Point]:
        """Each term is searched along one symbol while those still to be placed take their whole ranges."""
        for term in sympy.Add.make_args(formula):
            spot, waiting = dict(point), [x for x in symbols if x in term.free_symbols]
            while waiting[1:]:
                x = waiting.pop()
                given: dict[sympy.Symbol, object] = {s: spot[s.name] for s in term.free_symbols - {x}}
                given |= {s: (self._spans[s.name].low, self._spans[s.name].high) for s in waiting}
                span = self._spans[x.name]
                survey = search.Survey(term, x, (span.low, span.high), given, self._digits, budget=_SPOT_CELLS)
                if span.whole or (peak := survey.narrow_peak()) is None or not span.low < peak < span.high:
                    break
                spot[x.name] = peak
            if spot != point:
                yield spot

    def _extremes(self, formula: sympy.Expr, symbols: list[sympy.Symbol], point: Point) -> Iterator[Point]:
        """Where some function's argument is largest or least, as it is in the middle of a small region."""
        spans = {x: self._spans[x.name] for x in symbols if not self._spans[x.name].whole}
        ranges = {
            x: (span.low if span.low.is_finite else span.at(1e-3), span.high if span.high.is_finite else span.at(0.999))
            for x, span in spans.items()
        }
        given = {x: point[x.name] for x in formula.free_symbols - ranges.keys()}
        for place in search.extremes(formula, ranges, given):
            yield point | {x.name: value for x, value in place.items()}


def _closed_parts(formula: sympy.Expr) -> Iterator[sympy.Expr]:
    """The formula with each integrand, at one value of its variable, in place of its integral."""

    def body(binder: sympy.Expr) -> sympy.Expr:
        return binder.args[0].xreplace(dict.fromkeys(binder.args[0].free_symbols - binder.free_symbols, _SOME_VALUE))

    flat = formula.replace(lambda e: isinstance(e, BINDERS), body)
    if not flat.has(sympy.nan, sympy.zoo, sympy.I):
        yield flat
