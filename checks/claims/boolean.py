"""Random Boolean networks: their tables, and what they learn. Exact weights come from enumerating small networks."""

import functools

import numpy as np

from numerics import Estimate, boolean
from numerics.core import stacked

from ..judging import Bound, Dropped, Equality, Lab, Trend, simulation

COUNT, TEMPERING = "numerics.boolean.count_tables", "numerics.boolean.gibbs"
_enumerated = functools.cache(boolean.exact_tables)


def _seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


def _counted(rng: np.random.Generator, inputs: int, gates: int, gate_set: str, networks: int) -> boolean.Tables:
    return boolean.count_tables(inputs, gates, gate_set, networks=networks, seed=_seed(rng))


@simulation(COUNT, "numerics.boolean.exact_tables")
def exact_frequencies(lab: Lab) -> Equality:
    """Random networks of 3 gates lie at each distance from parity as often as enumeration of all of them says."""
    parity = boolean.parity(3)
    measured = lab.measure(lambda rng: _counted(rng, 3, 3, "all", 50_000).neighbours(parity), 50)
    return Equality(_enumerated(3, 3).neighbours(parity), measured)


@simulation(COUNT)
def constants_lead(lab: Lab) -> Trend:
    """Of the 2^32 tables of 5 inputs, each of the two constants is more frequent than any other."""

    def leaders(rng: np.random.Generator) -> tuple[float, float]:
        found = _counted(rng, 5, 32, "all", 10_000)
        others = found.frequencies[~np.isin(found.tables, [0, 2**32 - 1])]
        return min(found.frequency([bit] * 32) for bit in (0, 1)), others.max()

    return Trend(lab.measure(leaders, 20))


@simulation(COUNT)
def zipf_law(lab: Lab) -> Trend:
    """From rank 3 to 1000, a power law fits the frequencies with under half the error of an exponential (Fig. 4)."""
    rank = np.unique(np.geomspace(3, 1000, 100).astype(int))

    def misfits(rng: np.random.Generator) -> np.ndarray:
        logs = np.log(_counted(rng, 5, 32, "all", 500_000).frequencies[rank - 1])
        return np.array([np.std(logs - np.polyval(np.polyfit(x, logs, 1), x)) for x in (rank, np.log(rank))]) * [1, 2]

    return Trend(lab.measure(misfits, 10))


@simulation(COUNT)
def gates_matter_little(lab: Lab) -> Bound:
    """Doubling the gates from 16 or 32 lowers the Zipf exponent, over ranks 10 to 300, by under 10%, but not by 0."""

    def drops(rng: np.random.Generator) -> np.ndarray:
        return -np.diff([np.log(_counted(rng, 5, gates, "all", 200_000).zipf((10, 300))) for gates in (16, 32, 64)])

    return Bound(0.1, lab.measure(drops, 16), wrong=0)


@simulation(TEMPERING, "numerics.boolean.exact_tables")
def tempering_exact_weights(lab: Lab) -> Equality:
    """Parallel tempering finds parity as often as the exact weights of all networks of 4 gates say."""
    parity, rows = boolean.parity(3), [0, 1, 2, 3, 4, 7]
    gibbs = functools.partial(boolean.gibbs, parity, rows, 4, "six", moves=200_000)
    measured = lab.measure(lambda rng: gibbs(seed=_seed(rng)).exhaustive, 200)
    return Equality(_enumerated(3, 4, "six").exhaustive(parity, rows), measured)


@simulation(TEMPERING, COUNT)
def tempering_counted_weights(lab: Lab) -> Equality:
    """With 4 inputs and 32 gates, it finds parity as often as direct sampling of the consistent networks does."""
    parity, rows = boolean.parity(4), [0, 1, 2, 3, 4, 6, 7, 9, 10, 12, 13, 15]
    counted = lab.measure(lambda rng: _counted(rng, 4, 32, "six", 500_000).exhaustive(parity, rows), 20, 0)
    gibbs = functools.partial(boolean.gibbs, parity, rows, 32, "six", moves=2 * 10**6)
    tempered = lab.measure(lambda rng: gibbs(seed=_seed(rng)).exhaustive, 24, 1)
    return Equality(counted.mean, Estimate(tempered.mean, np.hypot(tempered.error, counted.error), None, 23))


@simulation(TEMPERING)
def first_found_is_not_gibbs(lab: Lab) -> Dropped:
    """The first network that a search finds for 12 of 32 rows is parity less often than a Gibbs sample."""
    parity = boolean.parity(5)

    def gibbs(rng: np.random.Generator) -> float:
        # Parity turns up about 20 times, so a count with none is out of the question.
        return float(_counted(rng, 5, 32, "six", 600_000).learning_curve(parity, 12, seed=_seed(rng)).mean[0])

    first = boolean.learning_curve(parity, 12, 32, "six", moves=60_000, **lab.options(300)).first.samples[0]
    trend = Trend(stacked([lab.measure(gibbs, 30), Estimate.of(np.ma.filled(first, 1))]))
    return Dropped(trend, int(np.ma.count_masked(first)), len(first), "found no network, and count against the claim")


def _transition(rng: np.random.Generator, inputs: int) -> tuple[float, float]:
    """The centre and the width of the rise of exhaustive learning, as fractions of the table."""
    size = 2**inputs
    found = _counted(rng, inputs, 16, "six", 8000 * 10 ** (inputs - 3))  # parity turns up 25 times or more
    curve = found.learning_curve(boolean.parity(inputs), range(size + 1), samples=20, seed=_seed(rng)).mean
    fraction, rise = np.arange(size + 1) / size, np.diff(curve, prepend=0)
    return rise @ fraction, np.sqrt(rise @ fraction**2 - (rise @ fraction) ** 2)


@simulation(COUNT)
def parity_gets_sharper(lab: Lab) -> Trend:
    """From 3 to 5 inputs, exhaustive learning of parity sets in over an ever narrower fraction of the table."""
    return Trend(lab.measure(lambda rng: [_transition(rng, inputs)[1] for inputs in (3, 4, 5)], 24))


@simulation(COUNT)
def parity_comes_sooner(lab: Lab) -> Trend:
    """From 3 to 5 inputs, it sets in at an ever smaller fraction of the table (Fig. 5)."""
    return Trend(lab.measure(lambda rng: [_transition(rng, inputs)[0] for inputs in (3, 4, 5)], 10))


@simulation(TEMPERING)
def parity_of_seven_inputs(lab: Lab) -> Dropped:
    """From 3/16 of the table, parity of 5, 6 and 7 inputs is learnt ever more often; unsolved runs count as failed."""

    def learnt(inputs: int, samples: int, moves: int) -> np.ndarray:
        parity, examples = boolean.parity(inputs), 3 * 2**inputs // 16
        run = boolean.learning_curve(parity, examples, 32, "six", moves=moves, **lab.options(samples))
        return run.exhaustive.samples[0]

    runs = [learnt(5, 30, 200_000), learnt(6, 120, 700_000), learnt(7, 24, 3 * 10**6)]
    trend = Trend(stacked([Estimate.of(np.ma.filled(x, 0)) for x in runs]), rising=True)
    every = np.ma.concatenate(runs)
    return Dropped(trend, int(np.ma.count_masked(every)), len(every), "found no network, and count as failed")


@simulation(COUNT)
def parity_has_few_neighbours(lab: Lab) -> Trend:
    """Students within 3 rows of the teacher, for each equal to it, are fewer for parity than for AND, of 5 inputs."""

    def crowding(rng: np.random.Generator) -> list[float]:
        found = _counted(rng, 5, 32, "six", 600_000)
        weights = (found.neighbours(table) for table in ([0] * 31 + [1], boolean.parity(5)))
        return [np.log((w[:4].sum() * found.networks + 1) / (w[0] * found.networks + 1)) for w in weights]

    return Trend(lab.measure(crowding, 10))


@simulation(COUNT, "numerics.boolean.exact_tables")
def entropy_energy_count(lab: Lab) -> Equality:
    """The students left at each distance from parity are their number times their chance to pass the examples."""
    parity, examples = boolean.parity(3), 3
    number = sum(int(bit) << row for row, bit in enumerate(parity))

    def left(rng: np.random.Generator) -> np.ndarray:
        found = _counted(rng, 3, 3, "all", 3000)
        wrong = (found.tables[:, None] ^ np.uint64(number)) >> np.arange(8, dtype=np.uint64) & np.uint64(1)
        passed = np.mean(~wrong[:, rng.random((30, 8)).argsort()[:, :examples]].any(axis=2), axis=1)
        return np.bincount(wrong.sum(axis=1, dtype=int), found.frequencies * passed, 9)[:5]

    return Equality(_enumerated(3, 3).survivors(parity, examples)[:5], lab.measure(left, 800))


@simulation("numerics.boolean.anneal")
def addition(lab: Lab) -> Dropped:
    """Networks trained on half the sums of two 3-bit numbers err less than rote learning, which guesses the rest."""
    table = boolean.addition(3)

    def errors(rng: np.random.Generator) -> tuple[float, float, bool]:
        rows = rng.choice(64, 32, replace=False)
        guessed = rng.integers(2, size=table.shape)
        guessed[:, rows] = table[:, rows]
        try:
            error, unsolved = boolean.anneal(table, rows, 64, moves=500_000, seed=_seed(rng)).error(table), False
        except boolean.NotFound:
            error, unsolved = 0.25, True
        return np.mean(guessed != table), error, unsolved

    found = lab.measure(errors, 20)
    unsolved = found.samples[2]
    return Dropped(Trend(found[:2]), int(unsolved.sum()), len(unsolved), "found no network, and count as rote learning")
