"""What a saved run says about itself."""

import functools
import json
import os
import platform
from pathlib import Path
from typing import Any

from ._describe import digest
from ._inputs import _shown

FORMAT = 1
HEADER = "run.json"
_FIELDS = {"rule": str, "seed": int, "parameters": dict, "versions": dict}


def header(rule: str, seed: int, parameters: dict[str, Any]) -> dict[str, Any]:
    about = {"rule": rule, "seed": seed, "parameters": parameters, "versions": dict(_versions())}
    return {"format": FORMAT, "id": digest(seed, parameters)} | about


def location(name: str, path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise ValueError(f"{name}={_shown(repr(path))}: it must be a path")
    return Path(os.path.expanduser(path))


def read(file: Path) -> dict[str, Any]:
    try:
        record = json.loads(file.read_text(encoding="utf-8"))
        version = record["format"]
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        raise ValueError(f"{file} is missing, or is not a saved run") from None
    if version != FORMAT:
        raise ValueError(f"{file} has format {version}; this version of quenched reads format {FORMAT}")
    if not all(isinstance(record.get(name), kind) for name, kind in _FIELDS.items()):
        raise ValueError(f"{file} is not a whole saved run")
    return {"id": digest(record["seed"], record["parameters"])} | record


@functools.cache
def _versions() -> dict[str, str]:
    from importlib import metadata

    found = {"python": platform.python_version()}
    for name in ("quenched", "numpy", "scipy", "numba"):
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:  # run from a checkout that is not installed
            found[name] = "unknown"
    return found
