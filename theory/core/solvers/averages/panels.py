"""Gaussian averages by Gauss-Legendre panels, for a whole batch of parameters at once.

Panels start at the integrand's landmarks and are halved until their Legendre coefficients have
decayed. For many digits the same panels get a higher order, chosen from that decay.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial import legendre

from ...arithmetic import (
    FLOATS,
    Arb,
    Arithmetic,
    Array,
    Ball,
    Digits,
    Mpf,
    Numbers,
    digits_arithmetic,
    on_arb,
    value_of,
)
from ..legendre import gaussian_rule, rule_on_arb
from .integrand import Integrand, Landmarks

ORDER = 24
_NODES, _WEIGHTS = legendre.leggauss(ORDER)
_DEGREES = np.array([16, 17, 22, 23])
_PROJECTIONS = np.column_stack(
    [_WEIGHTS, legendre.legvander(_NODES, ORDER - 1)[:, _DEGREES] * _WEIGHTS[:, None] * (_DEGREES + 0.5)]
)
_FEW_NODES, _FEW_WEIGHTS = legendre.leggauss(4)
_GRADING = 3.0 * np.array([1, 3, 9, 27, *(27 * 8.0**k for k in range(1, 330))])
_STEP = 4.5  # the width of a panel over which only the Gaussian varies
_FLOAT_REACH = 38.5  # where the Gaussian underflows
_MAX_ROUNDS = 40
_AT_ONCE = 2**23  # nodes times digits, which bounds the memory
_MAX_PANELS = 2000  # for one average


@dataclass
class _Panels:
    """Panels from `low` to `high`, each belonging to one entry of the batch."""

    owner: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def __getitem__(self, which: np.ndarray) -> "_Panels":
        return _Panels(self.owner[which], self.low[which], self.high[which])

    def __add__(self, other: "_Panels") -> "_Panels":
        return _Panels(*(np.concatenate(pair) for pair in zip(vars(self).values(), vars(other).values(), strict=True)))

    def halved(self) -> "_Panels":
        middle = (self.low + self.high) / 2
        return _Panels(self.owner, self.low, middle) + _Panels(self.owner, middle, self.high)


@dataclass
class _Chosen:
    """Some entries of an integrand's batch, numbered from zero."""

    integrand: Integrand
    entries: np.ndarray

    def __call__(self, using: Arithmetic, owner: np.ndarray, x: Numbers) -> list[Numbers]:
        return self.integrand(using, self.entries[owner], x)


@dataclass
class _Design:
    """Accepted panels; rows are integrands. `tail` is the size of the last Legendre coefficients."""

    panels: _Panels
    sums: np.ndarray
    sizes: np.ndarray
    tails: np.ndarray
    errors: np.ndarray


def averages(
    integrand: Integrand, entries: np.ndarray, marks: Landmarks, arithmetic: Arithmetic, *, inner: bool
) -> list[Numbers]:
    """The Gaussian average of each output of `integrand`, for those `entries` of its batch that `marks` describes."""
    panels, resolved = _first_panels(marks, len(entries), arithmetic.plain, inner)
    chosen = _Chosen(integrand, entries)
    return _integrated(chosen, panels, resolved, arithmetic, arithmetic.plain, inner=inner, open_ended=True)


def averages_on(integrand: Integrand, rows: list[list[tuple[Mpf, Mpf]]], arithmetic: Arithmetic) -> list[Numbers]:
    """The same on panels that a search has found, one list for each set of parameters. Nothing lies outside them."""
    rows, plain = [row or [(0, 1)] for row in rows], arithmetic.plain
    owner, ends = np.repeat(np.arange(len(rows)), [len(row) for row in rows]), [x for row in rows for x in row]
    far = np.array([float(max(-low, high)) for low, high in ends])
    depth = np.array([-math.log10(max(float(high - low), 1e-300)) for low, high in ends]) + np.log10(np.maximum(far, 1))
    resolved = np.bincount(owner, (far > _FLOAT_REACH - 2) | (depth > (7 if isinstance(plain, Digits) else 14))) == 0

    def using(nodes: Arithmetic) -> list[Numbers]:
        panels = _Panels(owner, *nodes.array(ends).T)
        chosen = _Chosen(integrand, np.arange(len(rows)))
        return _integrated(chosen, panels, resolved, arithmetic, nodes, inner=False, open_ended=False)

    if not isinstance(plain, Digits):
        return using(plain)
    # Nodes need more digits than the sum does: beside a singularity, and where 1 - H(t) is taken in the far tail.
    extra = 0 if resolved.all() else 32 * math.ceil(2 * max(depth.max(), 0) / 32)
    found = using(digits_arithmetic(plain.digits + extra) if extra else plain)
    finite = all(plain.finite(value_of(x)).all() for x in found)
    return found if finite else using(digits_arithmetic(3 * plain.digits + extra))


def _integrated(
    integrand: _Chosen,
    panels: _Panels,
    resolved: np.ndarray,
    arithmetic: Arithmetic,
    nodes: Arithmetic,
    *,
    inner: bool,
    open_ended: bool,
) -> list[Numbers]:
    """The integrand is taken in the arithmetic `nodes`."""
    plain, batch = arithmetic.plain, len(resolved)
    designed = functools.partial(_design, integrand, panels, batch, digits=plain.digits, open_ended=open_ended)
    if isinstance(nodes, Digits):
        design = designed(FLOATS) if plain.digits < 200 and (inner or resolved.all()) else None
        if design is None or not _floats_suffice(design, batch, plain.digits, resolved, inner):
            design = designed(nodes)
        values, sizes = _high_order(integrand, design, batch, nodes, plain.digits)
        values, sizes = (values, sizes) if nodes is plain else (plain.array(values), plain.array(sizes))
        errors = sizes * (plain.eps * 16)
    else:
        design = designed(plain, noisy=not arithmetic.tracked)
        if not open_ended:  # the ends of a narrow panel are rounded
            low, high = design.panels.low, design.panels.high
            design.errors += design.sizes * plain.eps * np.maximum(-low, high) / (high - low)
        if arithmetic.tracked:  # rounding errors vary smoothly, so a few nodes measure them
            design.errors += _weighted(integrand, design.panels, _FEW_NODES, arithmetic) @ _FEW_WEIGHTS
        values, errors = (_totals(rows, design.panels.owner, batch) for rows in (design.sums, design.errors))
        errors[:, ~resolved] = np.inf
    if arithmetic.tracked:
        return [Ball(value, error, plain) for value, error in zip(values, errors, strict=True)]
    return list(values)


def _first_panels(marks: Landmarks, batch: int, plain: Arithmetic, inner: bool) -> tuple[_Panels, np.ndarray]:
    """Panels graded towards each landmark, and whether doubles can resolve every landmark."""
    steps = math.ceil(math.sqrt(2 * math.log(10) * plain.digits) / _STEP)
    reach = steps * _STEP
    far = reach if inner else 1e9 if isinstance(plain, Digits) else _FLOAT_REACH
    columns = [plain.array(np.tile(_STEP * np.arange(-steps, steps + 1), (batch, 1)))]
    resolved = np.ones(batch, dtype=bool)
    for centre, width in zip(marks.centres, marks.widths, strict=True):
        at, size = np.asarray(centre, dtype=float), np.asarray(width, dtype=float)
        near = (np.abs(at) < far) & (size < 1)
        if not near.any():
            continue
        resolved &= ~(near & (size > 0) & (size < 1e-13 * np.abs(at)))
        if (outside := near & (size == 0) & (np.abs(at) >= reach)).any():  # the tail search must see past a jump
            columns.append(plain.array(np.where(outside, at + np.sign(at) * _STEP, 0)[:, None]))
        # Beyond the Gaussian's reach a landmark matters only if nothing nearer does; the tail search tells.
        size = np.where(near & (size > 0), np.maximum(size, np.abs(at) * float(plain.eps)), np.inf)
        offsets = size[:, None] * _GRADING[: np.searchsorted(_GRADING, 0.7 * _STEP / size.min()) + 1]
        offsets = np.where(offsets < 0.7 * _STEP, offsets, 0)
        offsets = np.hstack([-offsets, np.zeros((batch, 1)), offsets])
        columns.append(np.where(near[:, None], np.asarray(centre)[:, None] + offsets, plain.number(0)))
    edges = np.sort(np.hstack(columns), axis=1)
    owner, index = np.nonzero(edges[:, 1:] > edges[:, :-1])
    return _Panels(owner, edges[owner, index], edges[owner, index + 1]), resolved


def _weighted(integrand: _Chosen, panels: _Panels, nodes: np.ndarray, arithmetic: Arithmetic) -> np.ndarray:
    """The integrands (or if tracked, their errors) times the Gaussian and the half-width, at the nodes."""
    plain = arithmetic.plain
    low, high = (np.asarray(end, dtype=plain.dtype)[:, None] for end in (panels.low, panels.high))
    half = (high - low) / 2
    x = (low + half) + half * nodes
    norm = plain.ctx.sqrt(2 * plain.ctx.pi) if isinstance(plain, Digits) else math.sqrt(2 * math.pi)
    weight = plain.function("exp")(x * x * plain.number(-0.5)) * (half / norm)
    outputs = integrand(arithmetic, panels.owner, Ball(x, abs(x) * plain.eps, plain) if arithmetic.tracked else x)
    values = np.stack([(output.error if arithmetic.tracked else output) * weight for output in outputs])
    if plain is FLOATS and not np.isfinite(values).all():
        values[:, weight == 0] = 0  # an overflow where the Gaussian has long vanished
    return values


def _design(
    integrand: _Chosen,
    panels: _Panels,
    batch: int,
    plain: Arithmetic,
    digits: int,
    open_ended: bool,
    noisy: bool = False,
) -> _Design:
    """With `noisy`, where nothing is vouched for, faint roughness on many panels at once is taken for rounding."""
    nodes, projections = plain.array(_NODES), plain.array(_PROJECTIONS)
    negligible = plain.number(10) ** -digits
    limit = 1e9 if isinstance(plain, Digits) else _FLOAT_REACH
    first, last = np.full(batch, np.inf), np.full(batch, -np.inf)
    done: list[_Design] = []
    settled: Numbers = 0
    counts = np.zeros(batch, dtype=int)
    for turn in range(_MAX_ROUNDS):
        values = _weighted(integrand, panels, nodes, plain)
        magnitudes = np.abs(values)
        sizes, projected = magnitudes @ projections[:, 0], values @ projections
        middle, tails = (np.abs(projected[..., k]) + np.abs(projected[..., k + 1]) for k in (1, 3))
        scale = (settled + _totals(sizes, panels.owner, batch))[:, panels.owner]
        decay = np.minimum(tails * plain.reciprocal(middle + plain.tiny), 1)
        errors = np.where(tails > 0, tails * decay * decay, 0)
        rough = (errors > scale * 1e-14) | (tails > scale * 1e-8)
        low, high = np.asarray(panels.low, dtype=float), np.asarray(panels.high, dtype=float)
        # Rounding the nodes of a narrow panel, and the integrand itself, leaves noise that no halving cures.
        rough &= tails > sizes * (2e-15 * np.abs(high) / (high - low + 1e-300) if plain is FLOATS else 0)
        rough &= ~((decay > 0.2) & (tails < scale * 1e-9) & (turn > 2))
        if noisy and turn > 1:
            faint = rough & (decay > 0.03) & (tails < scale * 1e-5)
            rough &= ~(faint & (_totals(faint, panels.owner, batch) >= 8)[:, panels.owner])
        counts += np.bincount(panels.owner, minlength=batch)
        split = rough.any(axis=0) & (counts[panels.owner] < _MAX_PANELS) & (turn < _MAX_ROUNDS - 1)
        errors = errors + sizes * (plain.eps * 4)

        np.minimum.at(first, panels.owner, low)
        np.maximum.at(last, panels.owner, high)
        further = panels[split].halved()
        for side, end, ends, node in ((-1, low, first, 0), (1, high, last, -1)) if open_ended else ():
            open_end = (magnitudes[..., node] > scale * negligible * 100).any(axis=0) & (end == ends[panels.owner])
            errors[:, open_end & ~split & ((np.abs(end) >= limit) | (turn == _MAX_ROUNDS - 1))] = np.inf
            grow = open_end & ~split & (np.abs(end) < limit)
            if grow.any():
                edge = (panels.low if side < 0 else panels.high)[grow]
                further += _Panels(panels.owner[grow], *((edge, edge + side * _STEP)[::side]))

        keep = ~split
        done.append(_Design(panels[keep], *(x[:, keep] for x in (projected[..., 0], sizes, tails, errors))))
        if not further.owner.size:
            break
        settled = settled + _totals(sizes[:, keep], panels.owner[keep], batch)
        panels = further
    if len(done) == 1:
        return done[0]
    columns = ([getattr(part, name) for part in done] for name in ("sums", "sizes", "tails", "errors"))
    return _Design(functools.reduce(_Panels.__add__, (part.panels for part in done)), *map(np.hstack, columns))


def _totals(rows: np.ndarray, owner: np.ndarray, batch: int) -> np.ndarray:
    if rows.dtype != object:
        return np.stack([np.bincount(owner, row, batch) for row in rows])
    totals = np.zeros((len(rows), batch), dtype=object)
    np.add.at(totals.T, owner, rows.T)
    return totals


def _floats_suffice(design: _Design, batch: int, digits: int, resolved: np.ndarray, inner: bool) -> bool:
    sizes, errors = (_totals(x, design.panels.owner, batch) for x in (design.sizes, design.errors))
    if inner:
        return bool(np.isfinite(sizes).all())
    return bool(resolved.all() and ((sizes > 10.0 ** (digits - 235)) & (errors < 1e-3 * sizes)).all())


def _high_order(integrand: _Chosen, design: _Design, batch: int, plain: Digits, digits: int) -> tuple[Array, Array]:
    """Integrate each panel with the order that its size and its rate of convergence call for."""
    totals = _totals(design.sizes, design.panels.owner, batch)[:, design.panels.owner]
    share = np.fmax(_log10(design.sizes, plain), _unseen(design, batch, plain)) - _log10(totals, plain)
    rate = np.clip(np.nan_to_num(_log10(design.sizes, plain) - _log10(design.tails, plain)) / 22, 0.3, 0.7)
    wanted = np.where(np.isnan(share), 0, np.maximum(digits + 1 + share, 0))
    orders = _available((wanted / (2 * rate)).max(axis=0), digits)
    sizes = plain.array(_totals(design.sizes, design.panels.owner, batch))
    failed = ~plain.finite(_totals(design.errors, design.panels.owner, batch))
    rules = [(order, design.panels[orders == order]) for order in np.unique(orders[orders > 0]).tolist()]

    def summed(using: Digits | Arb) -> Array:
        found = np.full(sizes.shape, using.number(0))
        for order, alike in rules:
            for some in np.array_split(
                np.arange(len(alike.owner)),
                min(len(alike.owner) * order * (digits + 200) // _AT_ONCE + 1, len(alike.owner)),
            ):
                panels = alike[some]
                nodes, weights = _rule(panels, order, using)
                sums = [(output * weights).sum(axis=1) for output in integrand(using, panels.owner, nodes)]
                found += _totals(np.stack(sums), panels.owner, batch)
        return found

    def by_arb(balls: Arb) -> Array:
        return np.frompyfunc(balls.rounded_off, 2, 1)(summed(balls), balls.array(sizes * ample))

    ample = 10 ** (plain.digits - digits)  # the nodes' extra digits are there to be lost
    values = on_arb(plain, by_arb) if integrand.integrand.runs_on_arb and not failed.any() else None
    values = summed(plain) if values is None else values
    values[failed] = plain.ctx.nan
    return values, sizes


def _rule(panels: _Panels, order: int, using: Digits | Arb) -> tuple[Array, Array]:
    """The nodes and the weights of each panel."""
    if isinstance(using, Arb):
        return rule_on_arb(panels.low, panels.high, order, using)
    nodes, weights = zip(
        *(gaussian_rule(*ends, order, using) for ends in zip(panels.low, panels.high, strict=True)), strict=True
    )
    return np.stack(nodes), np.stack(weights)


def _available(orders: np.ndarray, digits: int) -> np.ndarray:
    """Round orders up to a few, since a high rule is slow to make. More digits always give other, finer rules."""
    if digits < 64:
        return 4 * np.ceil(orders / 4).astype(int)
    highest = (digits + 1) / 0.6
    rung = np.floor(2 * np.log2(highest / np.clip(orders, 4, highest)))
    return np.where(orders > 0, 2 * np.ceil(highest / 2 ** (rung / 2) / 2), 0).astype(int)


def _unseen(design: _Design, batch: int, plain: Digits) -> np.ndarray:
    """The log of what each panel may hold unnoticed: doubles lose a part 1e-16 of the integrand's peak."""
    low, high = FLOATS.array(design.panels.low), FLOATS.array(design.panels.high)
    mass = np.log10(high - low) - np.clip(0, low, high) ** 2 / (2 * math.log(10))
    peaks = np.full((len(design.sizes), batch), -np.inf)
    np.fmax.at(peaks.T, design.panels.owner, (_log10(design.sizes, plain) - mass).T)
    return peaks[:, design.panels.owner] + mass - (15 if design.sizes.dtype != object else np.inf)


def _log10(x: np.ndarray, plain: Digits) -> np.ndarray:
    return FLOATS.array(plain.function("log")(x)) / math.log(10) if x.dtype == object else np.log10(x)
