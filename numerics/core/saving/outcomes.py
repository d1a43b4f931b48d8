"""The outcomes of finished trials, in memory and in a folder that survives a kill."""

import io
import time
import warnings
import zipfile
from pathlib import Path

import numpy as np

from ..arguments import MAX_SAMPLES
from .files import NotReplaced, kept_in, patiently, remove, replacing

Key = tuple[int, ...]
_WORK_PER_WRITE = 20  # seconds of trials for each second of writing


class Folder:
    """One file for each key, holding the numbers of its finished samples, their outcomes and the id of the run.

    While another program locks that file, they go in a second one beside it.
    """

    def __init__(self, path: Path, run: str) -> None:
        self.path, self._run = path.absolute(), run  # a trial may change the working directory
        self._spares: dict[Key, list[Path]] = {}
        self._kept, self._warned = kept_in(self.path, ".npz"), False

    def read(self, key: Key) -> tuple[np.ndarray, np.ndarray] | None:
        """The fullest of the key's files. Each is written with all that the earlier ones held."""
        file = self._file(key)
        self._spares[key] = [spare for spare in self._kept if spare.name.startswith(f"{file.stem}.")]
        found = filter(None, map(self._read, [*self._spares[key], file]))
        return max(found, key=lambda saved: len(saved[0]), default=None)

    def _read(self, file: Path) -> tuple[np.ndarray, np.ndarray] | None:
        try:
            stream = io.BytesIO(patiently(file.read_bytes))
        except FileNotFoundError:
            return None
        try:
            # Each member is read whole, since only then is its checksum compared.
            with zipfile.ZipFile(stream) as archive:
                saved = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()}
            indices, outcomes = saved["samples.npy"], saved["outcomes.npy"]
            fitting = (indices.dtype.kind, outcomes.dtype.kind, indices.shape) == ("i", "f", outcomes.shape[-1:])
            if not (fitting and 0 <= indices.min() <= indices.max() < MAX_SAMPLES):
                raise ValueError
        except (ValueError, KeyError, EOFError, OSError, RuntimeError, zipfile.BadZipFile):
            raise ValueError(f"{file} is damaged; delete it, and its trials will be run again") from None
        if str(saved.get("id.npy", self._run)) != self._run:
            raise ValueError(f"{file} is from another run; move it away, and its trials will be run again")
        return indices, outcomes

    def write(self, key: Key, indices: np.ndarray, outcomes: np.ndarray) -> bool:
        """Whether they reached the disk. A fault there is no reason to end the run, or to withhold its result."""
        outdated, spares = self._spares.get(key, []), []
        try:
            with replacing(self._file(key)) as temporary:
                np.savez(temporary, samples=indices, outcomes=outcomes, id=self._run)
        except OSError as error:
            if not self._warned:
                self._warned = True
                warnings.warn(f"the run goes on, though its folder is not up to date: {error}", stacklevel=2)
            if not isinstance(error, NotReplaced):
                return False
            spares = [error.kept]
        self._spares[key] = spares
        for file in outdated:
            remove(file)
        return True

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
            if self._folder.write(self.key, np.flatnonzero(self.done), self.values[..., self.done]):
                self._unsaved = 0
            self._write_seconds = time.perf_counter() - start

    def _enter(self, indices: np.ndarray, outcomes: np.ndarray) -> None:
        if self.values is None:
            self.values = np.empty((*outcomes.shape[:-1], len(self.done)))
        if outcomes.shape[:-1] != self.values.shape[:-1]:
            raise ValueError(f"trials gave outcomes of shapes {self.values.shape[:-1]} and {outcomes.shape[:-1]}")
        self.values[..., indices] = outcomes
        self.done[indices] = True  # last, so that an interrupt never marks a sample that is not there
