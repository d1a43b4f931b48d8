"""A problem with parameters, and the solver that serves each setting of them."""

import contextlib
import functools
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import sympy

from ..core import Argument, Columns, Exact, NoSolution, PrecisionError, exact, progress
from .batches import Found, Refusal, Work, alone, in_step, read
from .phases import Phases
from .signs import OtherForm
from .starts import Family, Starts

_AT_ONCE = 128  # settings, all of which stay in memory
Key = tuple[sympy.Expr, ...]


class Setting(NamedTuple):
    """Values for all but the control, the rows of a call that have them, and the control there."""

    values: Exact
    rows: np.ndarray = np.empty(0, dtype=int)
    controls: np.ndarray = np.empty(0)


class Problem:
    """A control, other parameters, and the `starts` of the problem with values for those written in.

    `shared` gives starts whose formulas keep the parameters as symbols, and so are derived and compiled once. It gives
    None at a value where the problem takes another form. Whatever those refuse is asked of the written problem.
    """

    def __init__(
        self,
        control: Argument,
        parameters: Sequence[Argument],
        starts: Callable[[Exact], Starts],
        shared: Callable[[Exact], Starts | None] = lambda _: None,
    ) -> None:
        self.control, self.parameters = control, tuple(parameters)
        symbols = [parameter.symbol for parameter in parameters]

        def made(make: Callable[[Exact], Starts | None], key: Key) -> Phases | NoSolution | None:
            try:
                with progress.stage("deriving the equations"):
                    found = make(dict(zip(symbols, key, strict=True)))
            except NoSolution as error:
                return error.with_traceback(None)
            return None if found is None else Phases(found, self._lock)

        # Settings share code and caches, and a sweep holds many of them, so they have one lock.
        self._lock = threading.RLock()
        self._written = functools.lru_cache(256)(functools.partial(made, starts))
        self._shared = functools.lru_cache(1024)(functools.partial(made, shared))
        self._unshared, self._several = set[Key](), False

    def at(self, values: Exact) -> Phases:
        """The problem with these values written into its formulas."""
        found = self._written(self._key(values))
        if not isinstance(found, Phases):
            raise NoSolution(str(found))
        return found

    def solved(self, values: Exact, work: Callable[[Phases], Found]) -> Found:
        """Some work on one setting."""
        with self._lock:
            if shared := self._sharing(values):
                with contextlib.suppress(PrecisionError, OtherForm):
                    return work(shared)
            return self._as_written(values, work)

    def swept(
        self, columns: Columns, size: int, work: Callable[[Phases, Setting], Work[Found]], *, strict: bool = False
    ) -> list[tuple[Setting, Found]]:
        """Some work on each setting. Unless `strict`, one at which it is refused is left out."""
        settings, found = self._settings(columns, size), []
        with self._lock:
            while some := list(itertools.islice(settings, _AT_ONCE)):
                for setting, outcome in self._together(some, work):
                    if not isinstance(outcome, Exception):
                        found.append((setting, outcome))
                    elif strict:
                        raise outcome
        return found

    def prepare(self, settings: Sequence[Setting]) -> list[tuple[Setting, Phases]]:
        """Do in one batch what the surveys of these settings have in common. Those with no solution are left out."""
        found, families = [], defaultdict[Family, dict[Starts, np.ndarray]](dict)
        with self._lock:
            self._several |= len(settings) > 1
            for setting in progress.counted(settings, "setting"):
                with contextlib.suppress(NoSolution):
                    found.append((setting, phases := self._sharing(setting.values) or self.at(setting.values)))
                    if phases.starts.family:
                        families[phases.starts.family][phases.starts] = setting.controls
            for family, members in families.items():
                family.prepare(members)
        return found

    def _together(
        self, settings: Sequence[Setting], work: Callable[[Phases, Setting], Work[Found]]
    ) -> Iterator[tuple[Setting, Found | Refusal]]:
        def patient(phases: Phases, setting: Setting) -> Work[Found]:
            if phases is self._sharing(setting.values):
                with contextlib.suppress(PrecisionError, OtherForm):
                    return (yield from work(phases, setting))
            return self._as_written(setting.values, lambda written: alone(work(written, setting), read))

        ready = self.prepare(settings)
        outcomes = in_step([patient(phases, setting) for setting, phases in ready], read)
        return zip((setting for setting, _ in ready), outcomes, strict=True)

    def _sharing(self, values: Exact) -> Phases | None:
        """A first setting that comes alone may stay the only one, and numbers make simpler formulas than symbols."""
        key = self._key(values)
        if not (self._several or self._unshared):
            self._unshared.add(key)
        found = None if key in self._unshared else self._shared(key)
        return found if isinstance(found, Phases) else None

    def _as_written(self, values: Exact, work: Callable[[Phases], Found]) -> Found:
        """A setting at which the written problem has had to answer stays with it."""
        found = work(self.at(values))
        self._unshared.add(self._key(values))
        return found

    def _key(self, values: Exact) -> Key:
        return tuple(values[parameter.symbol] for parameter in self.parameters)

    def _settings(self, columns: Columns, size: int) -> Iterator[Setting]:
        symbols = [symbol for symbol in columns if symbol != self.control.symbol]
        if not symbols:
            yield Setting({}, np.arange(size), columns.get(self.control.symbol, np.empty(0)))
            return
        table = np.column_stack([np.zeros(size), *(columns[symbol] for symbol in symbols)])
        settings, which = np.unique(table, axis=0, return_inverse=True)
        for k, setting in enumerate(settings):
            rows = np.nonzero(which.ravel() == k)[0]
            controls = columns[self.control.symbol][rows] if self.control.symbol in columns else np.empty(0)
            yield Setting(dict(zip(symbols, map(exact, setting[1:]), strict=True)), rows, controls)
