"""Recurrent networks under the threshold dynamics of Eq. 1.1."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..core import NotFound, one_of, whole
from ..teaching import sgn
from ._arrays import TIE, finite, one_each, signs

MAX_NEURONS = 8000
MAX_ENTRIES = 10**8  # of a trajectory
UPDATES = ("sequential", "parallel")
_REFRESH = 32  # sweeps after which the fields are summed anew, so that rounding cannot build up


@dataclass(frozen=True)
class Trajectory:
    """The start and the state after each step, up to the first that repeats. A fixed point has period 1."""

    states: np.ndarray
    transient: int
    period: int

    @property
    def final(self) -> np.ndarray:
        """The fixed point, or the state at which the cycle is entered."""
        return self.states[-1]


class Network:
    """Neuron i takes the sign of sum_j couplings[i, j] S_j - thresholds[i].

    A field within 1e-12 of zero, relative to the largest possible, is a tie and gives -1: rounding decides nothing.
    """

    def __init__(self, couplings: ArrayLike, thresholds: ArrayLike = 0) -> None:
        if hasattr(couplings, "shape") and len(couplings.shape) == 2:
            whole("neurons", couplings.shape[0], 1, MAX_NEURONS)  # before a copy is made
        J = finite("couplings", couplings)
        if J.ndim != 2 or J.shape[0] != J.shape[1]:
            raise ValueError(f"couplings must be a square matrix, not of shape {J.shape}")
        self._couplings, self._thresholds = J, one_each(thresholds, whole("neurons", len(J), 1, MAX_NEURONS))
        self.couplings.flags.writeable = self.thresholds.flags.writeable = False
        self._ties = TIE * np.abs(J).sum(axis=1)

    @property
    def couplings(self) -> np.ndarray:
        """Read-only, as the thresholds are: for other values, make another network."""
        return self._couplings

    @property
    def thresholds(self) -> np.ndarray:
        return self._thresholds

    @functools.cached_property
    def _outgoing(self) -> np.ndarray:
        return self.couplings.T.copy()

    def energy(self, states: ArrayLike) -> Any:
        """-sum_ij J_ij S_i S_j + 2 sum_i theta_i S_i of a state, or of each row; Eq. 1.2 has no thresholds.

        It needs symmetric couplings, and never rises under sequential updates if no J_ii is negative.
        """
        J, S = self.couplings, self._read(states, unknown=False, many=True)
        if (uneven := np.abs(J - J.T) > self._ties[:, None]).any():
            i, j = np.unravel_index(uneven.argmax(), J.shape)
            pair = f"J[{i}, {j}] = {J[i, j]} and J[{j}, {i}] = {J[j, i]}"
            raise ValueError(f"energy needs symmetric couplings, but {pair}")
        energy = ((2 * self.thresholds - S @ J) * S).sum(axis=-1)
        return energy if S.ndim == 2 else float(energy)

    def step(self, state: ArrayLike, update: str = "sequential", order: ArrayLike | None = None) -> np.ndarray:
        """Update the neurons in `order`, by default all of them: one at a time, or in "parallel"."""
        S, order = self._read(state), self._order(order)
        self._advance(S, self._fields(S), one_of("update", update, UPDATES), order)
        return S.astype(int)

    def run(
        self, state: ArrayLike, update: str = "sequential", order: ArrayLike | None = None, max_steps: int = 10_000
    ) -> Trajectory:
        """Repeat `step` until a state comes again; NotFound if none has after `max_steps`.

        The start may hold 0 for a neuron whose state is unknown, as in a partial cue.
        """
        S, update, order = self._read(state), one_of("update", update, UPDATES), self._order(order)
        most = whole("max_steps", max_steps, 1, min(10**6, MAX_ENTRIES // len(S)))
        met = {S.astype(np.int8).tobytes(): 0}
        for time in range(most):
            if update == "parallel" or time % _REFRESH == 0:
                fields = self._fields(S)
            self._advance(S, fields, update, order)
            if (key := S.astype(np.int8).tobytes()) in met:
                states = np.frombuffer(b"".join([*met, key]), np.int8).reshape(-1, len(S))
                return Trajectory(states.astype(int), met[key], time + 1 - met[key])
            met[key] = time + 1
        raise NotFound(f"no state came again within max_steps={most} steps; the cycle or the way to it is longer")

    def _fields(self, S: np.ndarray) -> np.ndarray:
        return self.couplings @ S - self.thresholds - self._ties

    def _advance(self, S: np.ndarray, fields: np.ndarray, update: str, order: np.ndarray) -> None:
        if update == "parallel":
            S[order] = sgn(fields[order])
        else:
            from ._kernels import sweep

            sweep(self._outgoing, fields, S, order)

    def _read(self, state: ArrayLike, unknown: bool = True, many: bool = False) -> np.ndarray:
        S = signs("a state", state, unknown)
        if S.shape[-1:] != self.thresholds.shape or S.ndim > 1 + many:
            raise ValueError(f"a state has {len(self.thresholds)} neurons, not shape {S.shape}")
        return S

    def _order(self, order: ArrayLike | None) -> np.ndarray:
        n = len(self.thresholds)
        array = np.arange(n) if order is None else np.atleast_1d(order)
        if array.ndim != 1 or array.dtype.kind not in "iu" or not array.size or array.min() < 0 or array.max() >= n:
            raise ValueError(f"order must list neurons, as integers in [0, {n - 1}]")
        return array.astype(np.int64)

    def __repr__(self) -> str:
        return f"Network({len(self.thresholds)} neurons)"
