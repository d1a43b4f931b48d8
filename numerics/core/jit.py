"""Numba kernels, cached on disk where that is possible."""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache, IndexDataCacheFile


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile with Numba, as `@kernel` or `@kernel(fastmath=True)`.

    Keep a kernel and those it calls in one file: Numba's cache does not notice a change in another.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    compiled = numba.njit(no_cfunc_wrapper=True, **options)(function)  # none is called from C, so that need not compile
    with contextlib.suppress(RuntimeError, OSError):  # a read-only install with no home folder has nowhere to cache
        compiled._cache = _Cache(function)  # noqa: SLF001 - Numba has no other way to take a cache
    return compiled


class _Cache(FunctionCache):
    """Numba's cache, but what cannot be read is compiled again, and what cannot be written is not kept."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        name, stamp = f"{self._impl.filename_base}.checked", self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(IndexDataCacheFile):
    """Machine code carries a checksum, and says what it was compiled from.

    Numba writes its index first, so after a failed write the index may point at the code of an older source.
    """

    def save(self, key: Any, data: Any) -> None:
        content = self._dump(((self._version, self._source_stamp, key), data))
        super().save(key, (hashlib.sha256(content).digest(), content))

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle may raise anything
            checksum, content = super().load(key)
            if checksum == hashlib.sha256(content).digest():
                origin, data = pickle.loads(content)
                return data if origin == (self._version, self._source_stamp, key) else None
        return None

    def _load_index(self) -> dict[Any, str]:
        with contextlib.suppress(Exception):
            return {key: name for key, name in super()._load_index().items() if name.isprintable()}
        return {}
