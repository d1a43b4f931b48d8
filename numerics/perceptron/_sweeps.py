"""The kernels of two Metropolis chains: one on fixed examples, and one whose examples move with it."""

import numpy as np

from ..core.jit import kernel


@kernel(inline="always")
def _component(cumulative: np.ndarray, u: float) -> int:
    k = 0
    while k < len(cumulative) - 1 and u > cumulative[k]:
        k += 1
    return k


@kernel(fastmath=True, inline="always")
def _mistakes(fields: np.ndarray, cuts: np.ndarray, costs: np.ndarray) -> float:
    """Up to a constant. `costs[k]` is what each example adds once its field exceeds cut k."""
    total = np.float32(0)
    for k in range(len(cuts)):
        for mu in range(len(fields)):
            total += costs[k, mu] * np.float32(fields[mu] > cuts[k])
    return total  # type: ignore[return-value]


@kernel(fastmath=True)
def _tabulated(fields: np.ndarray, table: np.ndarray, targets: np.ndarray, reach: float) -> float:
    """A table of one row has f, whose squared distance from each target counts. Else a target is a row of costs."""
    total, cells = np.float32(0), table.shape[1]
    middle, per_field, last = np.float32(cells / 2), np.float32(cells / (2 * reach)), np.float32(cells - 1)
    if len(table) == 1:
        for mu in range(len(fields)):
            gap = targets[mu] - table[0, np.uint32(min(max(middle + per_field * fields[mu], np.float32(0)), last))]
            total += gap * gap
    else:
        for mu in range(len(fields)):
            cell = np.uint32(min(max(middle + per_field * fields[mu], np.float32(0)), last))
            total += table[np.uint32(targets[mu]), cell]
    return total  # type: ignore[return-value]


@kernel(fastmath=True)
def thermal(
    w: np.ndarray,
    which: np.ndarray,
    prior: np.ndarray,
    spherical: bool,
    columns: np.ndarray,
    cuts: np.ndarray,
    costs: np.ndarray,
    table: np.ndarray,
    targets: np.ndarray,
    reach: float,
    beta: float,
    sweeps: int,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The student after every so many sweeps. Each proposal keeps the prior, so only the examples decide on it."""
    (n, p), states = columns.shape, np.empty((count, len(w)))
    cumulative, means, widths = prior[0], prior[1], prior[2]
    moved, discrete = np.empty(p, np.float32), max(widths) == 0
    for state in range(count):
        fields = w.astype(np.float32) @ columns  # afresh, so that rounding cannot build up
        energy = _tabulated(fields, table, targets, reach) if len(table) else _mistakes(fields, cuts, costs)
        for step in range(sweeps * n):
            i = j = step % n
            k, other = which[i], w[i]
            if spherical:  # turn in the plane of two weights, by an angle of random scale
                j = (i + 1 + int(rng.random() * (n - 1))) % n
                turn = 2 * (2 * rng.random() - 1) ** 3
                cos, sin = (1 - turn**2) / (1 + turn**2), 2 * turn / (1 + turn**2)
                new, other = cos * w[i] + sin * w[j], cos * w[j] - sin * w[i]
            else:
                # Choosing by the state would break detailed balance, so a single value stays put when told to drift.
                if discrete or rng.random() < 0.3:
                    k, sin = _component(cumulative, rng.random()), 1.0
                else:
                    sin = rng.random() ** 2
                new = means[k] + np.sqrt(1 - sin**2) * (w[i] - means[k])
                if widths[k] > 0:
                    new += sin * widths[k] * rng.standard_normal()
                if new == w[i]:
                    continue
            first, second = np.float32(new - w[i]), np.float32(other - w[j])
            for mu in range(p):
                moved[mu] = fields[mu] + first * columns[i, mu] + second * columns[j, mu]
            proposed = _tabulated(moved, table, targets, reach) if len(table) else _mistakes(moved, cuts, costs)
            if proposed <= energy or beta * (proposed - energy) < rng.standard_exponential():
                w[j] = other
                w[i], which[i], energy = new, k, proposed
                for mu in range(p):
                    fields[mu] = moved[mu]
        for i in range(n):  # `states[state] = w` would take Numba seconds to compile
            states[state, i] = w[i]
    return states


@kernel(inline="always")
def _cell(z: float, reach: float, cells: int) -> int:
    return np.int32(min(max((z / reach + 1) * (cells // 2), 0.0), cells - 1.0))  # type: ignore[return-value]


@kernel(inline="always")
def _components_in_plane(dot: float, square: float, length: float, n: int, spherical: bool) -> tuple[float, float]:
    """The student along the teacher and across it, over sqrt(n)."""
    scale, along = square if spherical else n, dot / length
    return along / np.sqrt(scale), np.sqrt(max(square - along**2, 0) / scale)


@kernel(fastmath=True, error_model="numpy")
def annealed(
    w: np.ndarray,
    teacher: np.ndarray,
    prior: np.ndarray,
    spherical: bool,
    examples: np.ndarray,
    log_chance: np.ndarray,
    reach: float,
    steps: int,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The student after every so many steps. A step offers it one new weight and a few new examples.

    The rows of `examples` are each pattern's two coordinates in the plane of teacher and student, which are all
    that matters of a Gaussian pattern, and its label as 0 or 1. `log_chance[label]` is a table over the field.
    """
    n, p, cells, states = len(w), examples.shape[1], log_chance.shape[1], np.empty((count, len(w)))
    u, v, labels = examples[0], examples[1], examples[2]
    length, now, then, mu = np.sqrt(teacher @ teacher), np.empty(p), np.empty(p), 0
    table, places, cumulative = log_chance.ravel(), np.empty(p, np.uint32), prior[0]
    for state in range(count):
        dot, square = w @ teacher, w @ w
        along, across = _components_in_plane(dot, square, length, n, spherical)
        for nu in range(p):
            now[nu] = log_chance[np.uint32(labels[nu]), _cell(along * u[nu] + across * v[nu], reach, cells)]
        for _ in range(steps):
            for _ in range((p + 7) // 8):
                mu = mu + 1 if mu + 1 < p else 0
                a, b = rng.standard_normal(), rng.standard_normal()
                label = int(-rng.standard_exponential() < log_chance[1, _cell(a * length / np.sqrt(n), reach, cells)])
                fresh = log_chance[label, _cell(along * a + across * b, reach, cells)]
                if fresh >= now[mu] or now[mu] - fresh < rng.standard_exponential():
                    u[mu], v[mu], labels[mu], now[mu] = a, b, label, fresh
            i, k = int(rng.random() * n), _component(cumulative, rng.random())
            new = prior[1, k] + prior[2, k] * rng.standard_normal()
            if new == w[i]:
                continue
            new_dot, new_square = dot + (new - w[i]) * teacher[i], square + new**2 - w[i] ** 2
            a, b = _components_in_plane(new_dot, new_square, length, n, spherical)
            for nu in range(p):  # apart from the look-ups, so that it vectorises
                places[nu] = np.int32(labels[nu]) * cells + _cell(a * u[nu] + b * v[nu], reach, cells)
            loss = 0.0
            for nu in range(p):
                then[nu] = table[places[nu]]
                loss += now[nu] - then[nu]
            if loss < rng.standard_exponential():
                w[i], dot, square, along, across = new, new_dot, new_square, a, b
                for nu in range(p):
                    now[nu] = then[nu]
        stretch = np.sqrt(n / square) if spherical else 1.0
        for i in range(n):
            states[state, i] = w[i] * stretch
    return states
