"""Refusing work that cannot fit in memory, before it starts."""

import contextlib
import math
from pathlib import Path

WORKER = 150e6  # bytes of a fresh worker process, with its imports
_TRIVIAL = 20e6
_CGROUPS = Path("/sys/fs/cgroup")


def require(work: str, *, each: float = 0, kept: float = 0, workers: int = 1) -> None:
    """Raise a ValueError unless this machine can hold `each` bytes in every worker, and `kept` in the caller."""
    total = kept + (each if workers == 1 else workers * (each + WORKER))
    if total < _TRIVIAL:
        return
    on = f" on {workers} workers" if workers > 1 else ""
    at_most(f"{work}{on}", total, available(), "is available")
    at_most(work, kept + each if workers == 1 else max(kept, each), _address_space(), "is left under ulimit -v")


def at_most(work: str, needed: float, limit: float, words: str) -> None:
    if needed > limit:
        raise ValueError(f"{work} needs about {_size(needed)} of memory, but {_size(limit)} {words}")


def available() -> float:
    """Free memory, or the share of a container or a batch job if that is less."""
    import psutil

    return min([psutil.virtual_memory().available, *_cgroup_limits()])


def _cgroup_limits(membership: Path = Path("/proc/self/cgroup")) -> list[int]:
    files: list[Path] = []
    with contextlib.suppress(OSError):
        for line in membership.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):  # cgroups v2 and v1
                own, name = Path(group.lstrip("/")), "memory.limit_in_bytes" if controllers else "memory.max"
                files += [_CGROUPS / controllers / folder / name for folder in (own, *own.parents)]
    limits = []
    for file in files:
        with contextlib.suppress(OSError, ValueError):  # absent, or "max"
            limits.append(int(file.read_text()))
    return limits


def _address_space() -> float:
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):
        return math.inf
    process = psutil.Process()
    limit = process.rlimit(psutil.RLIMIT_AS)[0]
    return math.inf if limit == psutil.RLIM_INFINITY else max(limit - process.memory_info().vms, 0)


def _size(count: float) -> str:
    unit, scale = ("MB", 1e6) if count < 0.9995e9 else ("GB", 1e9) if count < 0.9995e12 else ("TB", 1e12)
    return f"{count / scale:.3g} {unit}" if math.isfinite(count) else "an unbounded amount"
