"""What a saved run says about itself, and the folder in which a run is resumed."""

import functools
import json
import os
import platform
import warnings
from pathlib import Path
from typing import Any

from ._files import replacing, require_writable
from ._outcomes import Folder

FORMAT = 1
HEADER = "run.json"
_FIELDS = {"rule": str, "seed": int, "parameters": dict, "versions": dict}


def header(rule: str, seed: int, parameters: dict[str, Any]) -> dict[str, Any]:
    return {"format": FORMAT, "rule": rule, "seed": seed, "parameters": parameters, "versions": dict(_versions())}


def read(file: Path) -> dict[str, Any]:
    try:
        record = json.loads(file.read_text(encoding="utf-8"))
        version = record["format"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise ValueError(f"{file} is missing, or is not a saved run") from None
    if version != FORMAT:
        raise ValueError(f"{file} has format {version}; this version of quenched reads format {FORMAT}")
    if not all(isinstance(record.get(name), kind) for name, kind in _FIELDS.items()):
        raise ValueError(f"{file} is not a whole saved run")
    return record


def opened(resume: Any, ours: dict[str, Any]) -> Folder:
    """The folder of the run with this header: made if it is new, and refused if it is another's."""
    if not isinstance(resume, str | os.PathLike) or resume == "":
        raise ValueError(f"resume={resume!r}: it must be the path of a folder")
    path = Path(resume)
    try:
        path.mkdir(parents=True, exist_ok=True)
        require_writable(path / HEADER)
    except OSError as error:
        raise ValueError(f"resume={path}: cannot write in a folder there ({error.strerror})") from None
    if not (path / HEADER).exists():
        if any(not entry.name.startswith(".") for entry in path.iterdir()):
            raise ValueError(f"resume={path}: the folder holds other files, and no {HEADER}")
        with replacing(path / HEADER) as temporary:
            temporary.write_text(json.dumps(ours, indent=1) + "\n", encoding="utf-8")
    theirs = read(path / HEADER)
    if differing := _differences(*(x["parameters"] | {"seed": x["seed"]} for x in (theirs, ours))):
        raise ValueError(f"resume={path}: the folder is from another run: {differing}")
    if differing := _differences(theirs["versions"], ours["versions"]):
        warnings.warn(f"resume={path}: new trials may differ from those of the first setup: {differing}", stacklevel=3)
    return Folder(path)


def _differences(theirs: dict[str, Any], ours: dict[str, Any]) -> str:
    names = (name for name in theirs | ours if theirs.get(name) != ours.get(name))
    return "; ".join(f"{name} was {theirs.get(name)}, and is now {ours.get(name)}" for name in names)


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
