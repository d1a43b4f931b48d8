"""Vectors scaled to unit length."""

import numpy as np


def directions(rows: np.ndarray) -> np.ndarray:
    """Each row over its length, even where its squares would overflow or vanish. A row of zeros stays."""
    largest = np.abs(rows).max(axis=-1, keepdims=True)
    rows = rows / np.where(largest > 0, largest, 1)
    return rows / np.maximum(np.linalg.norm(rows, axis=-1, keepdims=True), 1)
