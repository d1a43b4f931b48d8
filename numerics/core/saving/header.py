"""What a saved run says about itself."""

import functools
import json
import os
import platform
from pathlib import Path
from typing import Any

from ..arguments import shown
from .files import patiently
from .fingerprint import digest

Header = dict[str, Any]  # as in the JSON of the file
FORMAT = 1
HEADER = "run.json"
_FIELDS = {"rule": str, "seed": int, "parameters": dict, "versions": dict}


def new_header(rule: str, seed: int, parameters: dict[str, Any]) -> Header:
    about = {"rule": rule, "seed": seed, "parameters": parameters, "versions": dict(_versions())}
    return {"format": FORMAT, "id": digest(seed, parameters)} | about


def location(name: str, path: object) -> Path:
    if not isinstance(path, str | os.PathLike) or path == "":
        raise ValueError(f"{name}={shown(repr(path))}: it must be a path")
    return Path(os.path.expanduser(path))


def read_header(file: Path) -> Header:
    try:
        record = json.loads(patiently(file.read_bytes))  # of bytes, it reads a byte-order mark and UTF-16 too
    except (FileNotFoundError, NotADirectoryError):
        raise ValueError(f"{file} is missing") from None
    except json.JSONDecodeError as error:
        before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :].lstrip()
        cause = "a trailing comma" if before.endswith(",") and after.startswith(("]", "}")) else error.msg
        place = f"line {error.lineno}, column {error.colno}"
        raise ValueError(f"{file} is not a saved run: it is not valid JSON at {place} ({cause})") from None
    except (ValueError, RecursionError):
        raise ValueError(f"{file} is not a saved run: it is not JSON text") from None
    if not isinstance(record, dict) or "format" not in record:
        raise ValueError(f'{file} is not a saved run: it has no "format"')
    if record["format"] not in (FORMAT, str(FORMAT)):
        version = shown(json.dumps(record["format"]))
        raise ValueError(f"{file} has format {version}; this version of quenched reads format {FORMAT}")
    for name, kind in _FIELDS.items():
        if not isinstance(record.get(name), kind):
            raise ValueError(f'{file} is not a whole saved run: "{name}" is missing, or is not of type {kind.__name__}')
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
