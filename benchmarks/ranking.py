"""The exact error of a ranking perceptron, over all 2^20 inputs."""

from collections.abc import Iterator

import numpy as np

from numerics import ranking

from ._timing import Ratio, seconds

BITS, STUDENTS = 10, 200


def with_numpy(students: np.ndarray) -> list[float]:
    """Each field is the sum of two entries from tables of 1024; the labels are made once."""
    numbers = np.arange(2**BITS)
    digits = 2.0 * (numbers[:, None] >> np.arange(BITS)[::-1] & 1) - 1
    larger, errors = numbers[:, None] > numbers, []
    for J in students:
        wrong = ((digits @ J[:BITS])[:, None] + digits @ J[BITS:] > 0) != larger
        errors.append((np.count_nonzero(wrong) - np.count_nonzero(wrong.diagonal())) / (4**BITS - 2**BITS))
    return errors


def ratios() -> Iterator[Ratio]:
    students = ranking.learning_curve(50, BITS, samples=STUDENTS).couplings[0]
    if ranking.error(students).tolist() != with_numpy(students):
        raise AssertionError("the two counts differ")
    ours, theirs = seconds(lambda: ranking.error(students), 20), seconds(lambda: with_numpy(students))
    note = f"{1e6 * ours / STUDENTS:.1f} microseconds a student, with equal counts."
    yield Ratio(f"exact error of {STUDENTS} students of {BITS} bits", "NumPy broadcasting", ours, theirs, 40, note)
