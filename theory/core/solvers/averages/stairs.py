"""Which landmarks of a staircase matter. Its steps are alike, so the Gaussian's weight alone tells."""

import numpy as np

from .integrand import Landmarks

_NEGLIGIBLE = 70  # in the square of a step's place, beyond that of the nearest: a factor exp(-35)


def leading_steps(marks: Landmarks) -> Landmarks:
    """The same in doubles, with the nearest step in place of each that does not count."""
    squares = marks.centres**2
    order = np.argsort(squares, axis=0)
    counts = ~(np.take_along_axis(squares, order, 0) > squares.min(axis=0) + _NEGLIGIBLE)
    order = np.where(counts, order, order[0])[: counts.sum(axis=0).max()]
    centres, widths = (np.take_along_axis(x, order, 0) for x in (marks.centres, marks.widths))
    return Landmarks(centres, widths, np.full(len(order), marks.strips.min()))
