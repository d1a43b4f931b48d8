"""The subject that CONTRIBUTING.md adds works as it is written there."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

COMMANDS = """
from checks.commands import main

assert main(["value", "noisy-hebb-rule", "alpha=2", "flip=0.1", "--digits", "10"]) == 0
assert main(["check", "noisy_hebb", "--jobs", "1"]) == main(["figure", "noisy-hebb", "-o", "curves.csv"]) == 0
"""


@pytest.mark.slow
def test_the_worked_example(tmp_path):
    page = (ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    for package in ("theory", "numerics", "checks"):
        shutil.copytree(ROOT / package, tmp_path / package)
    for name, source in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).write_text(source, encoding="utf-8")
    done = subprocess.run([sys.executable, "-c", COMMANDS], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"{done.stderr.splitlines()[0]}\n{done.stdout.splitlines()[0]}\n" in page
