"""A grid of hats, at each of which the annealed potential is a lower bound on that of the equilibrium."""

import numpy as np
from sympy import S

from ...core import FLOATS, alpha
from ...saddle.system import System
from .hat_curves import unsaturated
from .hats import HatForm, lines


class Grid:
    """At each point the potential is an offset plus alpha times a slope, which is the logarithm of a chance.

    So a point whose offset is already too low needs no slope, and is spared its quadrature.
    """

    @np.errstate(all="ignore")
    def __init__(self, saddle: HatForm, system: System) -> None:
        sizes = np.log(saddle.smallest_hat) + np.linspace(12, 22, 21)
        hats = np.array([axis.ravel() for axis in np.meshgrid(sizes, np.sinh(np.linspace(-2, 2, 33)))])
        # Where all weights but zero have underflowed, the angle is 0/0.
        hats = hats[:, unsaturated(saddle, system, np.column_stack([hats[0] * 0, *hats]))]
        entropic = system.formula("potential").xreplace({alpha: S.Zero})
        (self._offsets,) = system.evaluate((entropic,), FLOATS, hats[0] * 0, hats)
        self._system, self._hats = system, hats
        self._slopes, self._known = np.full(hats.shape[1], np.nan), np.zeros(hats.shape[1], dtype=bool)

    def stays_below(self, loads: np.ndarray, potentials: np.ndarray) -> np.ndarray:
        """Whether no point reaches the potential at each alpha."""
        if (wanted := ~self._known & (self._offsets >= np.fmin.reduce(potentials, initial=np.inf))).any():
            self._slopes[wanted] = lines(self._system, self._hats[:, wanted])[1]
            self._known |= wanted
        sound = np.isfinite(self._offsets + self._slopes)
        offsets, slopes = self._offsets[sound], self._slopes[sound]
        return np.array([np.max(offsets + slopes * load, initial=-np.inf) for load in loads]) < potentials
