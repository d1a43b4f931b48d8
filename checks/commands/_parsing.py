"""Reading `name=value` words, lists and ranges. Nothing is evaluated as code."""

import argparse
import difflib
from collections.abc import Iterable, Sequence
from typing import Any

MAX_RANGE = 10**5


def near(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word[:99], list(known), 3)
    return f"; did you mean {', '.join(close)}?" if close else ""


def assignments(words: Sequence[str]) -> dict[str, str]:
    found = {}
    for word in words:
        name, equals, value = word.partition("=")
        if not (name and equals):
            raise ValueError(f"{word[:40]}: give each argument as name=value, such as alpha=2")
        if name in found:
            raise ValueError(f"{name} is given twice")
        found[name] = value
    return found


def values(name: str, text: str, argument: Any = None) -> list[Any]:
    """Exact numbers from `2`, from `1,2,5` or from `start:stop:points`; errors give the range of `argument`."""
    from theory.core import count, exact, shown

    if ":" not in text:
        return [argument.read(part) if argument else exact(part, name) for part in text.split(",")]
    if text.count(":") != 2:
        raise ValueError(f"{name}={shown(text)}: a range is start:stop:points, such as 0:10:101")
    first, last, points = text.split(":")
    start, stop = (argument.read(end) if argument else exact(end, name) for end in (first, last))
    size = count("points", points, 2, MAX_RANGE)
    if not (start.is_finite and stop.is_finite):
        raise ValueError(f"{name}={shown(text)}: the ends of a range must be finite")
    step = (stop - start) / (size - 1)
    return [start + step * i for i in range(size)]


def whole(name: str, text: str | None, low: int, high: int) -> Any:
    """A whole-number option, or None if it was not given."""
    from theory.core import count

    return None if text is None else count(name, text, low, high)


def add_arguments(parser: argparse.ArgumentParser, form: str, examples: str) -> None:
    parser.add_argument("arguments", nargs="*", default=[], metavar=form, help=examples)


def add_run_options(parser: argparse.ArgumentParser, jobs: str, scheduler: bool = True) -> None:
    parser.add_argument("--seed", default="0", metavar="S", help="the random seed (default 0)")
    parser.add_argument("--jobs", default=jobs, metavar="J", help=f"workers; -1 is every core (default {jobs})")
    if scheduler:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="run on a Dask cluster, such as tcp://10.0.0.1:8786")


def run_options(options: argparse.Namespace) -> dict[str, Any]:
    from numerics.core.arguments import MAX_JOBS, MAX_SEED

    jobs = -1 if options.jobs == "-1" else whole("jobs", options.jobs, 1, MAX_JOBS)
    return {"seed": whole("seed", options.seed, 0, MAX_SEED), "jobs": jobs}
