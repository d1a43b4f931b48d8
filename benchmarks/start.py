"""The start of the command, in fresh processes, beside the imports that it cannot avoid."""

import tempfile
from collections.abc import Iterator

from ._timing import Ratio, process_seconds

_IMPORTS = "importing SymPy and scipy.special"


def ratios() -> Iterator[Ratio]:
    commands = {
        _IMPORTS: ["-c", "import sympy, scipy.special"],
        "value": ["-m", "checks", "value", "hebb.epsilon", "alpha=2"],
        "help": ["-m", "checks", "--help"],
    }
    with tempfile.TemporaryDirectory() as cache:  # both sides get bytecode, as after an install
        rounds = [{name: process_seconds(words, cache) for name, words in commands.items()} for _ in range(5)]
    best = {name: min(times[name] for times in rounds) for name in commands}
    yield Ratio("quenched value hebb.epsilon alpha=2", _IMPORTS, best["value"], best[_IMPORTS], 1 / 3)
    yield Ratio("quenched --help", _IMPORTS, best["help"], best[_IMPORTS])
