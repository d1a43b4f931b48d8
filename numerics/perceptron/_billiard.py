"""The kernel of the billiard in a version space.

A straight flight inside a cone, reflected at its walls, projects onto the sphere as a billiard along great
circles, at the angle arctan(time). So a bounce needs no trigonometry, and changes the fields of the velocity
by one row of the Gram matrix. Fields are followed in single precision; each landing is checked in double.
"""

import numpy as np

from .._jit import kernel

LONGEST_LEG = 1.0  # radians; one flight covers less than a quarter turn
MAX_BOUNCES = 10**7  # in one leg
TINY = np.float32(1e-20)


@kernel(fastmath=True, error_model="numpy", inline="always")
def _next_wall(fields: np.ndarray, speeds: np.ndarray, rates: np.ndarray) -> int:
    """The wall that is met first. Positive floats sort as their bits do, and a maximum of integers vectorises."""
    for mu in range(len(fields)):
        rates[mu] = -speeds[mu] / fields[mu]
    keys, best, wall = rates.view(np.int32), np.int32(0), np.int32(-1)
    for mu in range(len(keys)):
        best = max(best, keys[mu])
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
    fields, speeds, rates = np.ones(width, np.float32), np.zeros(width, np.float32), np.empty(width, np.float32)
    path, pushes, exact, used = np.empty((len(angles), n)), np.zeros(p), A @ w, slots.max() + 1
    for k, angle in enumerate(angles):
        legs = int(angle / LONGEST_LEG) + 1
        for _ in range(legs):
            v = rng.standard_normal(n)
            v -= (v @ w) * w
            v /= np.sqrt(v @ v)
            along = A @ v
            for mu in range(p):
                fields[mu], speeds[mu] = max(exact[mu], TINY), along[mu]
            left = np.tan(angle / legs)
            end = w + left * v
            for bounce in range(MAX_BOUNCES + 1):
                wall = _next_wall(fields, speeds, rates)
                wait = -fields[wall] / speeds[wall]
                if wall < 0 or wait >= left:
                    break
                if bounce == MAX_BOUNCES:
                    return path[:0]
                slot = slots[wall]
                if slot < 0:
                    slot = min(used, len(gram) - 1)  # once all are taken, the last is scratch space
                    gram[slot, :p] = A @ A[wall]
                    if slot < len(gram) - 1:
                        slots[wall], used = slot, used + 1
                left -= wait
                kick = np.float32(-2) * speeds[wall]
                pushes[wall] += kick * left
                for mu in range(width):
                    fields[mu] = max(fields[mu] + wait * speeds[mu], TINY)
                    speeds[mu] += kick * gram[slot, mu]
            end += pushes @ A
            pushes[:] = 0
            end /= np.sqrt(end @ end)
            landed = A @ end
            if landed.min() > 0:
                w, exact = end, landed
        path[k] = w
    return path
