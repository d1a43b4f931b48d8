"""The tour notebook runs, and what it shows is typeset."""

import re
import tempfile
from pathlib import Path

import nbformat
import pytest
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

TOUR = Path(__file__).parents[1] / "examples/tour.ipynb"


def test_the_links_of_the_tour_lead_somewhere():
    targets = re.findall(r"\]\((\.\./[^)]+)\)", TOUR.read_text(encoding="utf-8"))
    assert targets and [x for x in targets if not (TOUR.parent / x).exists()] == []


@pytest.mark.posix
def test_the_tour(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(TOUR, as_version=4)
    with tempfile.TemporaryDirectory() as short:  # a socket's path has at most 107 characters
        kernel = AsyncKernelManager(transport="ipc", ip=f"{short}/kernel")
        client = NotebookClient(notebook, km=kernel, timeout=600, resources={"metadata": {"path": str(tmp_path)}})
        client.execute(cleanup_kc=True)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    shown = {
        cell.source.splitlines()[-1]: {k: v for x in cell.outputs for k, v in x.get("data", {}).items()}
        for cell in cells
    }
    assert r"\int Dt" in shown["hebb.nu"]["text/latex"]
    assert r"\hat{q}" in shown["ising.quenched.potential"]["text/latex"]
    assert "$$" in shown["hebb.nu.derivation"]["text/markdown"]
    assert ": pass</b>" in shown["verdict"]["text/html"]
    assert "regression.ridgeless_test_error" in shown["found"]["text/html"]
    assert ": pass</b>" in shown["comparison"]["text/html"] and "image/png" in shown["comparison.plot();"]
    assert [x["text/plain"] for line, x in shown.items() if "1.1 * table" in line] == ["'fail'"]
    assert "image/png" in shown['checks.figure("lecture-3a")']
    assert [x.text for cell in cells for x in cell.outputs if x.get("name") == "stderr"] == []
