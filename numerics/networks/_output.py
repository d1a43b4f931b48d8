"""The label as a function of the signs of the hidden units, and what a sampler must know of that function."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
from scipy.sparse import coo_array, csgraph

from ..core import whole
from ..core.arguments import shown

MAX_UNITS, MAX_TABLE_UNITS = 64, 10
Function = Callable[..., object]


class Output:
    """`labels[code]`, where a unit that says +1 adds its stride to the code.

    The strides of a table are powers of two. If only the number of such units matters, they are all one.
    """

    def __init__(self, labels: Sequence[int], strides: Sequence[int]) -> None:
        self.labels, self.strides, self.K = np.array(labels, np.int8), np.array(strides, np.int64), len(strides)
        self.values = np.unique(self.labels)
        if len(self.values) == 1:
            raise ValueError("the output is constant, so its labels say nothing about any weight")
        self.counted = len(labels) == self.K + 1
        self.layers = self._diagram()
        # The same steps as matrices, which carry chances from one layer to the next.
        self.leads = [1.0 * (np.arange(layer.max() + 1)[:, None] == layer.ravel()) for layer in self.layers]
        self.shares = self._shares()
        self.used = np.array([(low != high).any() for low, high in self.layers])
        self.mirrored = self._flipped() & self.used  # the units whose sign no label can tell

    def __call__(self, fields: np.ndarray) -> np.ndarray:
        """The labels, from fields with the units along their first axis."""
        return self.labels[sum(stride * (field > 0) for stride, field in zip(self.strides, fields, strict=True))]

    def _diagram(self) -> list[np.ndarray]:
        """For each unit, the states that its -1 and its +1 lead to from each state. The last states are the `values`.

        Signs that leave the same function of the remaining units share a state, so a parity has two at any K.
        """
        codes = [np.zeros(1, np.int64)]
        for stride in self.strides[:-1]:
            codes.append(np.union1d(codes[-1], codes[-1] + stride))
        state, layers = np.searchsorted(self.values, self.labels), []
        for stride, reached in zip(self.strides[::-1], codes[::-1], strict=True):
            pairs, which = np.unique([state[reached], state[reached + stride]], axis=1, return_inverse=True)
            state[reached] = which.ravel()
            layers.append(pairs)
        return layers[::-1]

    def _shares(self) -> np.ndarray:
        """The chance of each value, if the units answer at random."""
        chance = np.eye(len(self.values))
        for layer in self.layers[::-1]:
            chance = chance[layer].mean(axis=0)
        return chance[0]

    def _flipped(self) -> np.ndarray:
        """Whether each unit is in some set of units that can flip together and change no label."""
        labels, codes = self.labels, np.arange(len(self.labels))
        if self.counted:  # all of them can, or else any two
            in_pairs = self.K > 1 and (labels[2:] == labels[:-2]).all()
            return np.full(self.K, in_pairs or (labels == labels[::-1]).all())
        return np.bitwise_or.reduce([x for x in codes if (labels[codes ^ x] == labels).all()]) & self.strides > 0

    def split_label(self) -> int | None:
        """A label whose sets of signs cannot all be reached from one another by single flips that keep it."""
        labels, codes = self.labels, np.arange(len(self.labels))
        steps = [(codes[:-1], 1)] if self.counted else [(codes[codes & x == 0], x) for x in self.strides]
        low, high = np.hstack([(start, start + stride) for start, stride in steps])
        graph = coo_array((labels[low] == labels[high], (low, high)), shape=(len(codes), len(codes)))
        graph.eliminate_zeros()
        part = csgraph.connected_components(graph, directed=False)[1]
        for value in self.values[::-1]:
            own = codes[labels == value]
            # One count stands for many sets of signs, and a flip always changes it.
            if np.ptp(part[own]) or (self.counted and len(own) == 1 and 0 < own[0] < self.K):
                return int(value)
        return None


def output_of(output: Function | Iterable[object], K: object, symmetric: bool) -> Output:
    """From a user's truth table or function."""
    if callable(output) and symmetric:
        return _by_count(output, whole("K", K, 1, MAX_UNITS))
    if callable(output):
        if (units := whole("K", K, 1, MAX_UNITS)) > MAX_TABLE_UNITS:
            raise ValueError(f"K={units}: an output of more than {MAX_TABLE_UNITS} units must be symmetric=True")
        entries = [output(*signs) for signs in itertools.product((-1, 1), repeat=units)]
    elif isinstance(output, Iterable) and not isinstance(output, str | Mapping | set | frozenset):
        entries = list(itertools.islice(output, 2**MAX_TABLE_UNITS + 1))
    else:
        raise ValueError(f"output={shown(repr(output))}: it must be a list of labels, or a function of K signs")
    units = len(entries).bit_length() - 1
    if len(entries) != 2**units or not units:
        raise ValueError(f"the length of a table must be a power of two, from 2 to {2**MAX_TABLE_UNITS}")
    if K is not None and whole("K", K, 1, MAX_UNITS) != units:
        raise ValueError(f"K={shown(K)}: a table of {len(entries)} labels has {units} units")
    return Output(list(map(_label, entries)), [2**k for k in range(units)][::-1])


def _by_count(output: Function, K: int) -> Output:
    labels = []
    for count in range(K + 1):
        signs = [1] * count + [-1] * (K - count)
        if len(found := {_label(output(*signs[k:], *signs[:k])) for k in range(K)}) > 1:
            raise ValueError(f"the output is not symmetric: its label depends on which {count} of the units say +1")
        labels.append(found.pop())
    return Output(labels, [1] * K)


def _label(value: object) -> int:
    if isinstance(value, bool | np.bool_ | Iterable) or value not in (-1, 1):
        raise ValueError(f"each label of the output must be -1 or 1, not {shown(repr(value))}")
    return 1 if value == 1 else -1
