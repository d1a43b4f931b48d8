"""The start of the command, in fresh processes, beside the imports that it cannot avoid."""

import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Iterator

from ._timing import Ratio

_IMPORTS = "importing SymPy and scipy.special"


def ratios() -> Iterator[Ratio]:
    commands = {
        _IMPORTS: ["-c", "import sympy, scipy.special"],
        "value": ["-m", "checks", "value", "hebb.epsilon", "alpha=2"],
        "help": ["-m", "checks", "--help"],
    }
    with tempfile.TemporaryDirectory() as cache:  # both sides get bytecode, as after an install
        env = {**os.environ, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": "", "OPENBLAS_NUM_THREADS": "1"}
        rounds = [{name: _seconds(words, env) for name, words in commands.items()} for _ in range(5)]
    best = {name: min(times[name] for times in rounds) for name in commands}
    yield Ratio("quenched value hebb.epsilon alpha=2", _IMPORTS, best["value"], best[_IMPORTS], 1 / 3)
    yield Ratio("quenched --help", _IMPORTS, best["help"], best[_IMPORTS])


def _seconds(words: list[str], env: dict[str, str]) -> float:
    """The CPU time of one process."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *words], env=env, check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
