"""How much work fits in memory, found before it starts."""

import contextlib
import math
from pathlib import Path

WORKER = 150e6  # bytes of a fresh worker process, with its imports
_TRIVIAL = 20e6
_CGROUPS = Path("/sys/fs/cgroup")
# By the controller's name in cgroups v2 and v1: the files of the limit and the use, and the prefix of statistics.
_CGROUP_NAMES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def workers_that_fit(wanted: int, *, each: float = 0, kept: float = 0) -> int:
    """At least 1, which is the calling process itself."""
    if wanted == 1 or not math.isfinite(each):
        return 1
    return int(max(min((available() - kept) / (each + WORKER), wanted), 1))


def require(work: str, *, each: float = 0, kept: float = 0, workers: int = 1) -> None:
    """Raise a ValueError unless this machine can hold `each` bytes in every worker, and `kept` in the caller."""
    total = kept + (each if workers == 1 else workers * (each + WORKER))
    if total < _TRIVIAL:
        return
    at_most(work, total, available(), "is available")
    at_most(work, kept + each if workers == 1 else max(kept, each), _address_space(), "is left under ulimit -v")


def at_most(work: str, needed: float, limit: float, words: str) -> None:
    if needed > limit:
        raise ValueError(f"{work} needs about {_size(needed)} of memory, but {_size(limit)} {words}")


def available() -> float:
    """Free memory, or what is left of the share of a container or a batch job if that is less."""
    import psutil

    return min([psutil.virtual_memory().available, *_cgroup_limits()])


def _cgroup_limits(membership: Path = Path("/proc/self/cgroup")) -> list[int]:
    left = []
    with contextlib.suppress(OSError):
        for line in membership.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in _CGROUP_NAMES:
                own, (limit, use, prefix) = Path(group.lstrip("/")), _CGROUP_NAMES[controllers]
                for folder in (_CGROUPS / controllers / x for x in (own, *own.parents)):
                    with contextlib.suppress(OSError, ValueError):  # absent, or "max"
                        left.append(max(int((folder / limit).read_text()) - _in_use(folder / use, prefix), 0))
    return left


def _in_use(file: Path, prefix: str) -> int:
    """Cached files count as used, but the system gives their room to whoever needs it."""
    used = 0
    with contextlib.suppress(OSError, ValueError):
        used = int(file.read_text())
        statistics = dict(map(str.split, file.with_name("memory.stat").read_text().splitlines()))
        used -= sum(int(statistics.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive"))
    return max(used, 0)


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
