"""Numba kernels, cached on disk where that is possible."""

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with Numba, as `@kernel` or `@kernel(fastmath=True)`.

    Keep a kernel and those it calls in one file: Numba's cache does not notice a change in another.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # a read-only install with no home folder has nowhere to cache
        return numba.njit(**options)(function)
