"""The outcomes of finished trials, in memory and in a folder that survives a kill."""

import time
import zipfile
from pathlib import Path

import numpy as np

from ._files import replacing

Key = tuple[int, ...]
_WORK_PER_WRITE = 20  # seconds of trials for each second of writing


class Folder:
    """One file for each key, holding the numbers of its finished samples and their outcomes."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self, key: Key) -> tuple[np.ndarray, np.ndarray] | None:
        if not (file := self._file(key)).exists():
            return None
        try:
            with file.open("rb") as stream, np.load(stream, allow_pickle=False) as saved:
                indices, outcomes = saved["samples"], saved["outcomes"]
            if indices.dtype.kind != "i" or indices.shape != outcomes.shape[-1:] or indices.min() < 0:
                raise ValueError
        except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile):
            raise ValueError(f"{file} is damaged; delete it, and its trials will be run again") from None
        return indices, outcomes

    def write(self, key: Key, indices: np.ndarray, outcomes: np.ndarray) -> None:
        with replacing(self._file(key)) as temporary:
            np.savez(temporary, samples=indices, outcomes=outcomes)

    def _file(self, key: Key) -> Path:
        return self.path / f"{'-'.join(['trials', *map(str, key)])}.npz"


class Outcomes:
    """The samples of one key, which may finish in any order."""

    def __init__(self, key: Key, wanted: int, folder: Folder | None) -> None:
        self.key, self._wanted, self._folder = key, wanted, folder
        self.values: np.ndarray | None = None
        self.latest = (0, 1.0)  # the length and seconds of the last block
        self._unsaved = self._write_seconds = 0.0
        saved = folder.read(key) if folder else None
        self.done = np.zeros(max(wanted, saved[0].max() + 1) if saved else wanted, dtype=bool)
        if saved:
            self._enter(*saved)

    def missing(self) -> np.ndarray:
        return np.flatnonzero(~self.done[: self._wanted])

    def unbroken(self) -> int:
        """How many samples are finished before the first that is not."""
        return int(np.append(self.done, False).argmin())

    def first(self, count: int) -> np.ndarray:
        assert self.values is not None and self.unbroken() >= count
        return self.values[..., :count]

    def add(self, indices: np.ndarray, outcomes: np.ndarray, seconds: float) -> None:
        self._unsaved += seconds
        self._enter(indices, outcomes)
        self.latest = len(indices), seconds
        if self._unsaved > _WORK_PER_WRITE * self._write_seconds:
            self.save()

    def save(self) -> None:
        if self._folder and self._unsaved and self.values is not None and self.done.any():
            start = time.perf_counter()
            self._folder.write(self.key, np.flatnonzero(self.done), self.values[..., self.done])
            self._unsaved, self._write_seconds = 0, time.perf_counter() - start

    def _enter(self, indices: np.ndarray, outcomes: np.ndarray) -> None:
        if self.values is None:
            self.values = np.empty((*outcomes.shape[:-1], len(self.done)))
        if outcomes.shape[:-1] != self.values.shape[:-1]:
            raise ValueError(f"trials gave outcomes of shapes {self.values.shape[:-1]} and {outcomes.shape[:-1]}")
        self.values[..., indices] = outcomes
        self.done[indices] = True  # last, so that an interrupt never marks a sample that is not there
