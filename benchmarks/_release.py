"""The same call in this checkout and in the first release, each in a new process."""

import functools
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ._timing import Ratio

RELEASE = "6cc1035"
MAX_MEGABYTES = 500
CHECKOUT = Path(__file__).parent.parent
_PROGRAM = """
import gc, json, resource, time
import numpy as np, scipy.special, sympy
from sympy import exp
from theory import Perceptron, channels, losses, priors, z
{setup}
gc.collect()
start = time.process_time()
value = {call}
took = time.process_time() - start
shown = str(value) if isinstance(value, sympy.Float) else np.asarray(value, dtype=float).tolist()
print(json.dumps([shown, took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))
"""


@dataclass(frozen=True)
class Call:
    """What a call gave, as digits or as floats, and what it cost."""

    value: str | float | list
    seconds: float
    megabytes: float


@functools.cache
def _released() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=CHECKOUT)
    subprocess.run(["tar", "-x", "-C", folder.name], input=archive, check=True)
    return folder


def timed(call: str, setup: str = "", *, released: bool = False) -> Call:
    """The expression `call`, after the statements `setup`. The release ran without python-flint beneath SymPy."""
    tree = _released().name if released else str(CHECKOUT)
    env = {**os.environ, "PYTHONPATH": tree, "OPENBLAS_NUM_THREADS": "1"}
    env |= {"SYMPY_GROUND_TYPES": "gmpy"} if released else {}
    program = _PROGRAM.format(setup=setup, call=call)
    return Call(*json.loads(subprocess.check_output([sys.executable, "-c", program], cwd=tree, env=env, text=True)))


def gain(work: str, call: str, setup: str = "", *, target: float | None = None, rounds: int = 1) -> Ratio:
    """The least time of several rounds, in which the two take turns. They must give the same numbers."""
    runs = [(timed(call, setup), timed(call, setup, released=True)) for _ in range(rounds)]
    ours, theirs = (min(side, key=lambda run: run.seconds) for side in zip(*runs, strict=True))
    if isinstance(ours.value, str):
        assert ours.value == theirs.value, work
    else:
        assert np.allclose(ours.value, theirs.value, rtol=1e-11, atol=0, equal_nan=True), work
    assert ours.megabytes < MAX_MEGABYTES, work
    return Ratio(work, f"commit {RELEASE}", ours.seconds, theirs.seconds, target, f"{ours.megabytes:.0f} MB.")
