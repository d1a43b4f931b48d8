"""The share of all pairs that couplings rank wrongly, counted exactly."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._task import read_couplings

MAX_EXACT_BITS = 20


def error(J: ArrayLike) -> Any:
    """The exact share of all unequal pairs that couplings, or each row of them, rank wrongly; sgn 0 = -1.

    No field is misjudged by rounding. The cost grows as 2**bits, not as the 4**bits of the pairs.
    """
    from ._kernels import negative_fields

    array = read_couplings(J)
    rows, bits = np.atleast_2d(array), array.shape[-1] // 2
    if bits > MAX_EXACT_BITS:
        raise ValueError(f"bits={bits}: the exact error is counted for at most {MAX_EXACT_BITS} bits")
    # Rounded to integers whose sums cannot overflow, each coupling moves a field by at most 1/2.
    shift = 62 - (2 * bits).bit_length() - np.frexp(np.abs(rows).max(axis=1, keepdims=True))[1]
    integers, work = np.rint(np.ldexp(rows, shift)).astype(np.int64, order="C"), np.empty((4, 2**bits), np.int64)
    # Negating an input swaps its label and the sign of its field, so mistakes come in pairs unless that is zero.
    wrong = [2 * negative_fields(row, bits, work) for row in integers]
    shares = [(k if k >= 0 else _mistakes_with_ties(rows[i])) / (4**bits - 2**bits) for i, k in enumerate(wrong)]
    return np.array(shares) if array.ndim == 2 else shares[0]


def _mistakes_with_ties(J: np.ndarray) -> int:
    """The count in exact integers, for couplings with a field at or next to zero."""
    ratios, bits = [x.as_integer_ratio() for x in J.tolist()], len(J) // 2
    unit = max(bottom for _, bottom in ratios)
    exact = [top * (unit // bottom) for top, bottom in ratios]
    kind = np.int64 if sum(map(abs, exact)) < 2**63 else object

    def signed_sums(terms: list[int]) -> np.ndarray:
        sums = np.zeros(1, kind)
        for term in terms:
            sums = np.sort(np.concatenate([sums - term, sums + term]), kind="stable")
        return sums

    u, v, wrong = exact[:bits], exact[bits:], 0
    for j in range(bits):
        terms = [u[i] + v[i] for i in range(j)] + u[j + 1 :] + v[j + 1 :]
        left, limits = signed_sums(terms[::2]), signed_sums(terms[1::2]) - (u[j] - v[j])
        wrong += int(np.searchsorted(left, limits, "left").sum()) + int(np.searchsorted(left, limits, "right").sum())
    return wrong
