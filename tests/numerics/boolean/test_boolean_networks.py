import collections
import itertools

import numpy as np
import pytest

from numerics import boolean
from numerics.boolean import _counting

MEANINGS = {
    "FALSE": lambda a, b: 0,
    "TRUE": lambda a, b: 1,
    "A": lambda a, b: a,
    "B": lambda a, b: b,
    "NOT_A": lambda a, b: not a,
    "NOT_B": lambda a, b: not b,
    "AND": lambda a, b: a and b,
    "OR": lambda a, b: a or b,
    "NAND": lambda a, b: not (a and b),
    "NOR": lambda a, b: not (a or b),
    "XOR": lambda a, b: a != b,
    "XNOR": lambda a, b: a == b,
    "LT": lambda a, b: a < b,
    "LE": lambda a, b: a <= b,
    "GT": lambda a, b: a > b,
    "GE": lambda a, b: a >= b,
}


def row_by_row(inputs, gates, outputs=1):
    table = []
    for nodes in map(list, itertools.product((0, 1), repeat=inputs)):
        for name, a, b in gates:
            nodes.append(int(MEANINGS[name](nodes[a], nodes[b])))
        table.append(nodes[-outputs:])
    return np.transpose(table)


@pytest.mark.parametrize("name", boolean.GATES)
def test_a_gate_does_what_its_name_says(name):
    assert boolean.Network(2, [(name, 0, 1)]).table().tolist() == row_by_row(2, [(name, 0, 1)])[0].tolist()


@pytest.mark.parametrize("inputs", [1, 5, 6, 8])
def test_bit_parallel_tables_equal_evaluation_row_by_row(inputs):
    network = boolean.random_network(inputs, 20, "six", outputs=4, seed=inputs)
    assert np.array_equal(network.table(), row_by_row(inputs, network.gates, 4))


def test_targets():
    assert boolean.parity(3).tolist() == [1, 0, 0, 1, 0, 1, 1, 0]
    assert ([4, 2, 1] @ boolean.addition(2, carry=True)).tolist() == [a + b for a in range(4) for b in range(4)]
    assert np.array_equal(boolean.addition(2), boolean.addition(2, carry=True)[1:])


def test_exact_tables_equal_a_list_of_all_networks(monkeypatch):
    monkeypatch.setattr(_counting, "_PIECE", 100)
    names = ["NAND", "XOR", "XOR"]
    choices = [list(itertools.product(names, range(k), range(k))) for k in (2, 3, 4)]
    listed = collections.Counter(int(row_by_row(2, gates)[0] @ [1, 2, 4, 8]) for gates in itertools.product(*choices))
    found = boolean.exact_tables(2, 3, names)
    assert dict(zip(found.tables.tolist(), found.counts.tolist(), strict=True)) == listed
    assert found.networks == listed.total()


@pytest.mark.parametrize("size", [(3, 5), (6, 4)])
def test_a_size_just_too_large_is_refused_after_a_small_part_of_the_work(monkeypatch, size):
    branches, apply = [], _counting.apply
    monkeypatch.setattr(_counting, "apply", lambda *gates: branches.append((new := apply(*gates)).size) or new)
    with pytest.raises(ValueError, match="too many such networks"):
        boolean.exact_tables(*size)
    assert sum(branches) < _counting.MAX_BRANCHES / 4


def test_counts_add_up_across_batches_and_workers(monkeypatch):
    found = boolean.count_tables(6, 8, networks=2**20 + 77, seed=1)
    assert found.counts.sum() == found.networks
    assert np.array_equal(found.counts, boolean.count_tables(6, 8, networks=2**20 + 77, seed=1, jobs=2).counts)
    monkeypatch.setattr(_counting, "_CHUNK", 100)
    found = boolean.count_tables(4, networks=5001)
    assert (found.counts.sum(), len(set(found.tables))) == (5001, len(found.tables))
    assert (np.diff(found.counts) <= 0).all()


def test_too_many_distinct_tables_are_refused(monkeypatch):
    monkeypatch.setattr(_counting, "MAX_DISTINCT", 10)
    with pytest.raises(ValueError, match="distinct tables"):
        boolean.count_tables(5, networks=1000)


def test_zipf_recovers_an_exponent():
    counts = np.round(1e12 * np.arange(1, 2001) ** -1.3).astype(int)
    assert boolean.Tables(5, counts.sum(), np.arange(2000), counts, True).zipf() == pytest.approx(1.3)


def test_the_entropy_energy_count_is_the_mean_over_training_sets():
    found, parity = boolean.exact_tables(3, 3), boolean.parity(3)
    chances = np.array([found.exhaustive(parity, rows) for rows in itertools.combinations(range(8), 5)])
    assert found.survivors(parity, 5).sum() == pytest.approx(np.mean(found.frequency(parity) / chances))
    curve = found.learning_curve(parity, [8, 5, 0], samples=400)
    assert curve.mean[[0, 2]] == pytest.approx([1, found.frequency(parity)])
    assert abs(curve.mean[1] - chances.mean()) < 4 * curve.error[1]


@pytest.mark.parametrize("target", ["00010111", [0, 1, 1, 1, 0, 0, 1, 0], ["0110", "0001"], boolean.addition(2)])
def test_any_truth_table_is_learnt(target):
    posterior = boolean.gibbs(target, moves=10**6)
    assert (posterior.exhaustive, posterior.epsilon, posterior.network.error(target)) == (1, 0, 0)
    assert boolean.anneal(target, moves=10**6).error(target) == 0


def test_training_rows_may_fill_several_words():
    target, rows = boolean.Network(8, [("XOR", 0, 7), ("AND", 8, 3)]).table(), np.arange(0, 256, 3)
    assert np.array_equal(boolean.anneal(target, rows, moves=10**6).table()[rows], target[rows])


def test_with_no_examples_gibbs_samples_the_ensemble():
    found = boolean.gibbs("0000", [], gates=3, moves=10**6)
    assert found.exhaustive == pytest.approx(boolean.exact_tables(2, 3).frequency("0000"), abs=0.025)
    assert found.epsilon == pytest.approx(0.5, abs=0.025)


def test_a_failed_search_says_so():
    unreachable = {"gate_set": ["AND", "OR"], "moves": 10**4}
    for search in (boolean.gibbs, boolean.anneal):
        with pytest.raises(boolean.NotFound, match="no network of 32 gates"):
            search("0110", **unreachable)
    curve = boolean.learning_curve("1000", [0, 1, 4], samples=20, **unreachable)
    assert curve.unsolved[0] == 0 < curve.unsolved[1] < curve.unsolved[2] == 1
    assert curve.exhaustive.mean.mask.tolist() == [False, False, True]
    assert "no solution" in repr(curve) and "--" in repr(curve.exhaustive)
    with pytest.raises(boolean.NotFound, match="realises"):
        boolean.exact_tables(2, 2, "AND").exhaustive("0110", [0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: boolean.gibbs("011"), "3 rows"),
        (lambda: boolean.gibbs([]), "truth table"),
        (lambda: boolean.gibbs([1, -1]), "only 0 and 1"),
        (lambda: boolean.gibbs(["0110", "01"]), "one length"),
        (lambda: boolean.gibbs(np.zeros(2**17)), "1 to 16 inputs"),
        (lambda: boolean.gibbs("0110", [4]), "rows must be"),
        (lambda: boolean.gibbs("0110", gate_set=["AND", "MAYBE"]), "unknown gate 'MAYBE'"),
        (lambda: boolean.gibbs("0110", gate_set=[]), "gate_set must"),
        (lambda: boolean.gibbs("0110", gate_set={"AND": 0.9, "OR": 0.1}), "may repeat"),
        (lambda: boolean.gibbs({0: 1, 1: 0}), "a list of 0 and 1"),
        (lambda: boolean.gibbs(np.broadcast_to(0, 2**40)), "1099511627776 rows"),
        (lambda: boolean.anneal("0110", temperatures=(1, 0)), "temperature"),
        (lambda: boolean.learning_curve("0110", 5), "examples=5"),
        (lambda: boolean.count_tables(7), "inputs=7"),
        (lambda: boolean.count_tables(5, networks=1e11), "networks="),
        (lambda: boolean.count_tables(5, networks=1000).zipf(), "count more networks"),
        (lambda: boolean.exact_tables(3, 2).frequency("0110"), "3 inputs need 8"),
        (lambda: boolean.exact_tables(5, 32), "use count_tables"),
        (lambda: boolean.Network(2, [("AND", 0, 2)]), "input of node 2"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
