"""A folder in which we replace only the files that we wrote, and that nobody has changed since."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from numerics.core.saving.files import NotReplaced, remove, replacing, require_writable

LEDGER = ".quenched-report.json"  # the name and checksum of each file written


class Folder:
    """Refuses at once, before the work, if one of `names` could not be written."""

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.path = path
        self._require_ours(names)
        try:
            for parent in {(path / name).parent for name in names}:
                parent.mkdir(parents=True, exist_ok=True)
                require_writable(parent / LEDGER)
        except OSError as error:
            raise ValueError(f"cannot write the report in {path}: {error.strerror}") from None

    def replace_with(self, files: Mapping[str, bytes]) -> None:
        """Write these files, and remove those of an earlier report that would now be out of date.

        A file that another program holds open stops none of the others, and its new contents are kept beside it.
        """
        self._require_ours(list(files))  # again: the work took minutes
        ledger = self._ledger()
        fresh = {name: [_checksum(data)] for name, data in files.items()}
        # Both versions count as ours meanwhile, so that an interrupted run does not lock out the next.
        both = {name: ledger.get(name, []) + fresh.get(name, []) for name in ledger | fresh}
        locked = []
        for name, data in {LEDGER: _as_ledger(both), **files}.items():
            try:
                self._write(name, data)
            except NotReplaced as error:
                locked.append(str(error))
        if locked:
            raise NotReplaced(". ".join(locked))
        for name in ledger.keys() - files.keys():
            if self._is_ours(name, ledger) and (self.path / name).resolve().is_relative_to(self.path.resolve()):
                remove(self.path / name)
        self._write(LEDGER, _as_ledger(fresh))

    def _require_ours(self, names: Sequence[str]) -> None:
        ledger = self._ledger()
        for name in names:
            if os.path.lexists(self.path / name) and not self._is_ours(name, ledger):
                reason = "was changed since the last report" if name in ledger else "is not from an earlier report"
                raise ValueError(f"{self.path / name} {reason}; move it, or choose another folder")

    def _is_ours(self, name: str, ledger: dict[str, list[str]]) -> bool:
        file = self.path / name
        return file.is_file() and not file.is_symlink() and _checksum(file.read_bytes()) in ledger.get(name, [])

    def _ledger(self) -> dict[str, list[str]]:
        if not os.path.lexists(self.path / LEDGER):
            return {}
        try:
            return {name: list(sums) for name, sums in json.loads((self.path / LEDGER).read_bytes())["files"].items()}
        except (ValueError, KeyError, TypeError, AttributeError, OSError):
            raise ValueError(f"{self.path / LEDGER} is not a list of a report's files; choose another folder") from None

    def _write(self, name: str, data: bytes) -> None:
        with replacing(self.path / name) as temporary:
            temporary.write_bytes(data)


def _as_ledger(files: dict[str, list[str]]) -> bytes:
    return json.dumps({"format": 1, "files": files}, indent=1).encode()


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
