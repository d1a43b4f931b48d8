"""The kernel of the billiard in a version space.

A straight flight inside a cone, reflected at its walls, projects onto the sphere as a billiard along great
circles, at the angle arctan(time). So a bounce needs no trigonometry, and changes the fields of the velocity
by one row of the Gram matrix. Fields are followed in single precision; each landing is checked in double.
"""

import numpy as np

from ..core.jit import kernel

LONGEST_LEG = 1.5  # radians; one flight covers less than a quarter turn
MAX_BOUNCES = 10**7  # in one leg
NEAR = 1e-3  # a smaller field is computed again in double precision
TINY = np.float32(1e-20)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _advance(state: np.ndarray, keys: np.ndarray, wait: float, kick: float, gram: np.ndarray, slot: int) -> int:
    """Move the fields on, reflect their speeds, and return the wall that is met next, or -1.

    That has the highest rate of approach. Positive floats sort as their bits do, and a maximum of integers vectorises.
    """
    best, wall = np.int32(0), np.int32(-1)
    for mu in range(len(keys)):
        field = max(state[0, mu] + wait * state[1, mu], TINY)
        speed = state[1, mu] + kick * gram[slot, mu]
        state[0, mu], state[1, mu] = field, speed
        keys[mu] = key = np.float32(-speed / field).view(np.int32)
        best = max(best, key)
    for mu in range(len(keys)):
        wall = max(wall, np.int32(np.int32(mu) if keys[mu] == best else np.int32(-1)))
    return wall if best > 0 else -1  # type: ignore[return-value]


@kernel(fastmath=True, error_model="numpy")
def fly(
    A: np.ndarray, gram: np.ndarray, slots: np.ndarray, w: np.ndarray, angles: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Where the unit vector w is after each path of the given angle; no rows if it is caught in a corner.

    A has unit rows. `gram[slots[mu]]` is row mu of its Gram matrix, filled in when that wall is first hit.
    """
    (p, n), width = A.shape, gram.shape[1]
    state, keys, single = np.ones((2, width), np.float32), np.empty(width, np.int32), A.astype(np.float32)
    path, pushes, exact, used = np.empty((len(angles), n)), np.zeros(p, np.float32), A @ w, max(slots) + 1
    for k, angle in enumerate(angles):
        legs = int(angle / LONGEST_LEG) + 1
        for _ in range(legs):
            v = rng.standard_normal(n)
            v -= (v @ w) * w
            v /= np.sqrt(v @ v)
            along = single @ v.astype(np.float32)
            for mu in range(p):
                state[0, mu], state[1, mu] = exact[mu], along[mu]
            left = np.tan(angle / legs)
            end = w + left * v
            wait, kick, slot = np.float32(0), np.float32(0), 0
            for bounce in range(MAX_BOUNCES + 1):
                wall = _advance(state, keys, wait, kick, gram, slot)
                wait = -state[0, wall] / state[1, wall]
                if wall < 0 or wait >= left:
                    break
                if bounce == MAX_BOUNCES:
                    return path[:0]
                slot = slots[wall]
                if slot < 0:
                    slot = min(used, len(gram) - 1)  # once all are taken, the last is scratch space
                    for mu, product in enumerate(A @ A[wall]):
                        gram[slot, mu] = product
                    if slot < len(gram) - 1:
                        slots[wall], used = slot, used + 1
                left -= wait
                kick = np.float32(-2) * state[1, wall]
                pushes[wall] += kick * left
            end += pushes @ single
            pushes[:] = 0
            end /= np.sqrt(end @ end)
            landed, inside = (single @ end.astype(np.float32)).astype(np.float64), True
            for mu in range(p):
                if landed[mu] < NEAR:
                    landed[mu] = A[mu] @ end
                    inside &= landed[mu] > 0
            if inside:
                w, exact = end, landed
        for i in range(n):  # `path[k] = w` would take Numba seconds to compile
            path[k, i] = w[i]
    return path
