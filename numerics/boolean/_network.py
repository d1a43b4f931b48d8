"""Gates, one network, and the ensemble from which networks are drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core import seeded, whole
from ._targets import MAX_INPUTS, digits, packed, read_table

MAX_GATES = 1024
# Bit 2a + b of a gate's place in this list is its output on the inputs a and b.
GATES = (
    *("FALSE", "NOR", "LT", "NOT_A", "GT", "NOT_B", "XOR", "NAND"),
    *("AND", "XNOR", "B", "LE", "A", "GE", "OR", "TRUE"),
)
GATE_SETS = {"all": GATES, "six": ("AND", "OR", "XOR", "NAND", "NOR", "XNOR")}
GateSet = str | Sequence[str]


def _normal_form(code: int) -> list[int]:
    """Masks c with which a gate is c0 ^ (c1 & a) ^ (c2 & b) ^ (c3 & a & b), on 64 rows at once."""
    f00, f01, f10, f11 = (code >> row & 1 for row in range(4))
    return [c * (2**64 - 1) for c in (f00, f00 ^ f10, f00 ^ f01, f00 ^ f01 ^ f10 ^ f11)]


MASKS = np.array([_normal_form(code) for code in range(16)], dtype=np.uint64)


def apply(masks: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return masks[0] ^ (masks[1] & a) ^ (b & (masks[2] ^ (masks[3] & a)))


def _code(name: object) -> int:
    if not isinstance(name, str) or name.upper() not in GATES:
        known = f"the gates are {', '.join(GATES)}, and the sets {', '.join(GATE_SETS)}"
        raise ValueError(f"unknown gate {name!r}; {known}")
    return GATES.index(name.upper())


def read_gate_set(gate_set: GateSet) -> np.ndarray:
    """The codes of a named set, of one gate or of a list of gates. A gate listed twice is twice as likely."""
    names = GATE_SETS.get(gate_set, [gate_set]) if isinstance(gate_set, str) else gate_set
    if not np.iterable(names) or isinstance(names, Mapping) or not 0 < len(codes := sorted(map(_code, names))) <= 256:
        raise ValueError(f"gate_set must be {', '.join(GATE_SETS)} or a list of 1 to 256 gates, which may repeat")
    return np.array(codes)


@dataclass(frozen=True)
class Network:
    """Gates (type, a, b) in order. Nodes are numbered from 0, inputs first; the last gates are the outputs."""

    inputs: int
    gates: Sequence[tuple[str, int, int]]
    outputs: int = 1

    def __post_init__(self) -> None:
        inputs = whole("inputs", self.inputs, 1, MAX_INPUTS)
        given = list(self.gates) if np.iterable(self.gates) else [self.gates]
        if not all(isinstance(gate, tuple | list) and len(gate) == 3 for gate in given):
            raise ValueError('each gate is a triple such as ("XOR", 0, 1)')
        gates = tuple(
            (GATES[_code(name)], *(whole(f"an input of node {node}", x, 0, node - 1) for x in wires))
            for node, (name, *wires) in enumerate(given, inputs)
        )
        outputs = whole("outputs", self.outputs, 1, whole("gates", len(gates), 1, MAX_GATES))
        vars(self).update(inputs=inputs, gates=gates, outputs=outputs)

    def table(self) -> np.ndarray:
        """The truth table, or one for each of several outputs."""
        nodes = list(packed(digits(self.inputs)).T)
        for name, a, b in self.gates:
            nodes.append(apply(MASKS[GATES.index(name)], nodes[a], nodes[b]))
        words = np.array(nodes[-self.outputs :], dtype="<u8")
        bits = np.unpackbits(words.view(np.uint8), axis=1, count=2**self.inputs, bitorder="little")
        return bits[0] if self.outputs == 1 else bits

    def error(self, target: Any) -> float:
        """The share of all output bits that differ from a truth table."""
        wanted = read_table(target, self.inputs)
        if len(wanted) != self.outputs:
            raise ValueError(f"the truth table has {len(wanted)} outputs, and the network {self.outputs}")
        return float(np.mean(self.table() != wanted))


def draw_genome(rng: np.random.Generator, inputs: int, gates: int, types: int) -> np.ndarray:
    """For each gate, its place in the gate set and its two inputs."""
    earlier = np.arange(inputs, inputs + gates)
    return rng.integers(np.column_stack([np.full(gates, types), earlier, earlier])).astype(np.uint16)


def as_network(genome: np.ndarray, codes: np.ndarray, inputs: int, outputs: int) -> Network:
    return Network(inputs, [(GATES[codes[kind]], a, b) for kind, a, b in genome.tolist()], outputs)


def random_network(
    inputs: int, gates: int = 32, gate_set: GateSet = "all", *, outputs: int = 1, seed: int = 0
) -> Network:
    """One draw from the ensemble."""
    inputs, gates = whole("inputs", inputs, 1, MAX_INPUTS), whole("gates", gates, 1, MAX_GATES)
    codes, rng = read_gate_set(gate_set), seeded(seed)
    return as_network(draw_genome(rng, inputs, gates, len(codes)), codes, inputs, outputs)
