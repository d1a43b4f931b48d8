"""The first value at a finite temperature, derivation and survey included, for priors of many values."""

from collections.abc import Iterator

from ._release import gain
from ._timing import Ratio


def ratios() -> Iterator[Ratio]:
    for count in (5, 9):
        prior = f"priors.Discrete(range({-(count // 2)}, {count // 2 + 1}))"
        call = f"Perceptron({prior}, channels.Sign()).thermal(1).epsilon(1)"
        yield gain(f"First thermal value, for a prior of {count} values", call, target=3)
