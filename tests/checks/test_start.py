"""What a fresh process loads, and that it needs nowhere to write."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import checks

ROOT = Path(checks.__file__).parents[1]

IMPORTS = """
import contextlib, sys
from checks.commands import main

def loaded(*names):
    return [name for name in names if name in sys.modules]

assert main(["--help"]) == 0
with contextlib.suppress(SystemExit):
    main(["simulate", "--help"])
assert not (found := loaded("sympy", "scipy", "numpy", "mpmath")), found
assert main(["value", "hebb.epsilon", "alpha=2"]) == 0
assert not (found := loaded("numerics", "scipy.stats", "scipy.optimize", "sympy.integrals.manualintegrate")), found
assert main(["list"]) == main(["simulate", "hebb", "n=5", "alpha=1"]) == main(["check", "hebb.printed_error"]) == 0
assert not (found := loaded("numba", "matplotlib", "pandas", "distributed")), found
"""

WITHOUT_A_HOME = """
import os, sys, numerics._probe
from checks.commands import main

assert numerics.__file__.startswith(os.getcwd()) and numerics._probe.twice(2) == 4
assert main(["value", "hebb.epsilon", "alpha=2"]) == main(["simulate", "hebb", "n=5", "alpha=1"]) == 0
assert main(["curve", "hebb.epsilon", "alpha=0:1:3", "-o", sys.argv[1]]) == 0
"""


def test_heavy_libraries_load_only_when_used():
    done = subprocess.run([sys.executable, "-c", IMPORTS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.posix
def test_a_read_only_install_with_no_home_folder_works(tmp_path):
    site = tmp_path / "site"
    for package in ("theory", "numerics", "checks"):
        shutil.copytree(ROOT / package, site / package, ignore=shutil.ignore_patterns("__pycache__"))
    (site / "numerics/_probe.py").write_text("from .core.jit import kernel\n@kernel\ndef twice(x): return 2 * x\n")
    # Permissions do not bind root, but a file where a folder should be does.
    for init in site.rglob("__init__.py"):
        (init.parent / "__pycache__").touch(0o444)
    before = sorted(site.rglob("*"))
    env = {name: x for name, x in os.environ.items() if not name.startswith(("XDG_", "NUMBA_", "MPL"))}
    words = [sys.executable, "-c", WITHOUT_A_HOME, tmp_path / "curve.png"]
    done = subprocess.run(words, cwd=site, env=env | {"HOME": f"{os.devnull}/home"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith("0.230823478958773\n")
    assert (tmp_path / "curve.png").stat().st_size > 1000
    assert sorted(site.rglob("*")) == before
