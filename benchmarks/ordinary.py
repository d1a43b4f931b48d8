"""The first float of random ordinary models, derivation included: how long it takes, and whether it is right.

`python -m benchmarks.ordinary SEED [COUNT]` draws others, and prints a line for each.
"""

import contextlib
import functools
import multiprocessing
import signal
import statistics
import sys
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import sympy
from threadpoolctl import threadpool_limits

import theory

from ._models import Model, drawn
from ._reference import equilibria
from ._timing import Tally

SEED, COUNT, MAX_SECONDS = 0, 200, 10
_NAMES = {name: getattr(theory, name) for name in ("Perceptron", "priors", "channels", "losses", "z", "H")}
_HATS = {"thermal": "R_hat q_hat V_hat", "minimise": "R_hat q_hat chi_hat", "annealed": "R_hat V_hat"}
_GOOD = ("right", "right, with a true warning", "truly without a solution")


@dataclass(frozen=True)
class Trial:
    call: str
    seconds: float
    verdict: str
    got: float | str

    @property
    def missed(self) -> bool:
        return self.verdict not in _GOOD or self.seconds > MAX_SECONDS

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.verdict}: {self.call} = {self.got}"


def _stop(*_: object) -> None:
    raise TimeoutError("stopped")


def _trial(seed: int, index: int) -> Trial:
    model = drawn(seed, index)
    signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, 6 * MAX_SECONDS)
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", theory.ValidityWarning)
        start = time.process_time()
        try:
            ensemble = eval(model.text, vars(sympy) | _NAMES)
            got = ensemble.epsilon(model.alpha)
        except (theory.NoSolution, theory.PrecisionError, TimeoutError) as error:
            got = error
        seconds, warned = time.process_time() - start, bool(doubts)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if isinstance(got, float):
            verdict = _judged(model, ensemble, got, warned)
        else:
            true = isinstance(got, theory.NoSolution) and not equilibria(model)
            verdict, got = "truly without a solution" if true else "refused", str(got).rpartition("): ")[2]
    return Trial(f"{model.text}.epsilon({model.alpha})", seconds, verdict, got)


def _judged(model: Model, ensemble: object, epsilon: float, warned: bool) -> str:
    """Our solution is polished only if the other solver's own starts miss it. It must then beat all of theirs."""

    def hat(name: str) -> float:
        with contextlib.suppress(AttributeError, theory.NoSolution, theory.PrecisionError):
            return getattr(ensemble, name)(model.alpha)
        return 0.0

    for polished in (False, True):
        hint = list(map(hat, _HATS.get(model.ensemble, "q_hat").split())) if polished else None
        if any(abs(x.epsilon - epsilon) < 1e-7 and x.doubtful == warned for x in equilibria(model, hint)):
            return "right, with a true warning" if warned else "right"
    return "wrong"


def trials(seed: int, count: int) -> Iterator[Trial]:
    """Each in a process of its own, which has imported the package and derived nothing."""
    with threadpool_limits(1), multiprocessing.get_context("fork").Pool(1, maxtasksperchild=1) as pool:
        yield from pool.imap(functools.partial(_trial, seed), range(count))


def tally(found: list[Trial]) -> Tally:
    counts = Counter(dict.fromkeys(("wrong", "refused"), 0))
    counts.update(trial.verdict for trial in found)
    lines = [
        ", ".join(f"{number} {verdict}" for verdict, number in counts.most_common()),
        f"median {statistics.median(trial.seconds for trial in found):.2f} s, "
        f"{sum(trial.seconds > MAX_SECONDS for trial in found)} over {MAX_SECONDS} s",
        f"slowest {max(found, key=lambda trial: trial.seconds)}",
        *(f"MISSED {trial}" for trial in found if trial.missed),
    ]
    return Tally(f"The first float of {len(found)} random models", lines, any(trial.missed for trial in found))


def ratios() -> Iterator[Tally]:
    yield tally(list(trials(SEED, COUNT)))


def main(seed: int = SEED, count: int = COUNT) -> int:
    found = []
    for index, trial in enumerate(trials(seed, count)):
        print(index, trial, flush=True)
        found.append(trial)
    print(tally(found))
    return int(tally(found).missed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
