"""The outcome of a simulation, as numbers, as a table and as a file."""

import json
import math
import os
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _saved
from ._estimate import Estimate
from ._files import replacing
from ._outcomes import Folder, Outcomes

OBSERVABLES = ("epsilon", "nu", "overlap", "test_error")


@dataclass(frozen=True)
class Run:
    """The outcome of `simulate`. Each estimate has shape (len(n), len(alpha)), and p = round(alpha n)."""

    rule: str
    n: np.ndarray
    alpha: np.ndarray
    p: np.ndarray
    samples: int
    seed: int
    epsilon: Estimate
    nu: Estimate
    overlap: Estimate
    test_error: Estimate
    parameters: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        for i, j in np.ndindex(self.p.shape):
            row = {"n": int(self.n[i]), "alpha": float(self.alpha[j]), "p": int(self.p[i, j]), "samples": self.samples}
            for name in OBSERVABLES:
                estimate = getattr(self, name)
                row |= {name: float(estimate.mean[i, j]), f"{name}_error": float(estimate.error[i, j])}
            rows.append(row)
        return rows

    def to_frame(self) -> Any:
        """A pandas table with one row for each n and alpha."""
        import pandas

        return pandas.DataFrame(self._rows())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the run, with every sample, as JSON that `numerics.load` reads."""
        record = _saved.header(self.rule, self.seed, self.parameters) | {"versions": self.versions}
        record["points"] = [{k: x if math.isfinite(x) else None for k, x in row.items()} for row in self._rows()]
        record["outcomes"] = {name: getattr(self, name).samples.tolist() for name in OBSERVABLES}
        with replacing(_saved.location("path", path)) as temporary:
            temporary.write_text(json.dumps(record) + "\n", encoding="utf-8")

    def __repr__(self) -> str:
        shown = OBSERVABLES[:3]
        lines = [f"{self.rule}: {self.samples} samples, seed {self.seed}", f"{'n':>6} {'alpha':>8}"]
        lines[1] += "".join(f"{name:>21}" for name in shown)
        for row in self._rows():
            cells = (f"{row[name]:.5f} +- {row[f'{name}_error']:.5f}" for name in shown)
            lines.append(f"{row['n']:>6} {row['alpha']:>8g}" + "".join(f"{cell:>21}" for cell in cells))
        return "\n".join(lines)


def grid(parameters: dict[str, Any]) -> list[tuple[int, int]]:
    """The n and p of each point, row by row."""
    return [(n, round(n * alpha)) for n in parameters["n"] for alpha in parameters["alpha"]]


def assembled(header: dict[str, Any], outcomes: Any) -> Run:
    """The run with these outcomes, indexed by point, observable and sample."""
    parameters = header["parameters"]
    n, alpha = np.array(parameters["n"]), np.array(parameters["alpha"], dtype=float)
    p = np.reshape([p for _, p in grid(parameters)], (len(n), len(alpha)))
    table = np.ascontiguousarray(outcomes, dtype=float).reshape(*p.shape, len(OBSERVABLES), -1)
    estimates = {name: Estimate.of(table[:, :, k]) for k, name in enumerate(OBSERVABLES)}
    about = {"samples": table.shape[-1], "seed": header["seed"], "parameters": parameters}
    return Run(header["rule"], n, alpha, p, **about, **estimates, versions=header["versions"])  # type: ignore[arg-type]


def load(path: str | os.PathLike[str]) -> Run:
    """The run in a file that `Run.save` wrote, or in a `resume` folder.

    Of an unfinished folder this gives as many samples as every point has.
    """
    path = _saved.location("path", path)
    header = _saved.read(path / _saved.HEADER if path.is_dir() else path)
    try:
        points = grid(header["parameters"])
        if not path.is_dir():
            table = np.stack([header["outcomes"][name] for name in OBSERVABLES], axis=2)
            shape = len(header["parameters"]["n"]), len(header["parameters"]["alpha"])
            if table.ndim != 4 or table.shape[:2] != shape or table.dtype.kind not in "fi":
                raise ValueError
            return assembled(header, table)
    except (KeyError, TypeError, ValueError):
        hint = "; load the folder that holds it" if path.name == _saved.HEADER and "outcomes" not in header else ""
        raise ValueError(f"{path} is not a whole saved run{hint}") from None
    tables = [Outcomes(point, 0, Folder(path, header["id"])) for point in points]
    if not (samples := min((table.unbroken() for table in tables), default=0)):
        raise ValueError(f"{path} does not yet hold a finished sample at every point")
    return assembled(header, [table.first(samples) for table in tables])
