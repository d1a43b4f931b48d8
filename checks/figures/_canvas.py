"""A Matplotlib figure that carries its own settings, so that the user's are neither used nor changed."""

import functools
import io
from pathlib import Path
from typing import Any

import matplotlib.style
from cycler import cycler
from matplotlib.figure import Figure

from numerics.core.saving.files import replacing

from ..output import as_csv, emit
from ._data import rows
from ._style import COLOURS, DASHES

_SETTINGS = {
    "font.family": "STIXGeneral",  # comes with Matplotlib
    "mathtext.fontset": "stix",
    "font.size": 11,
    "axes.titlesize": 11,
    "axes.prop_cycle": cycler(color=COLOURS, linestyle=DASHES),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "errorbar.capsize": 2,
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "legend.handlelength": 2.8,
    "image.cmap": "cividis",
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "svg.hashsalt": "quenched",
}
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}  # one seed, the same bytes
styled = functools.partial(matplotlib.style.context, ["default", _SETTINGS])


class Canvas(Figure):
    """Ticks and legends are laid out only when a figure is shown, so the style must hold then too."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():
            super().savefig(*args, **options)

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        self.savefig(buffer, format="png", dpi=110)
        return buffer.getvalue()


def save(fig: Figure, path: Path) -> None:
    """The picture, or its data if the name ends in .csv."""
    suffix = path.suffix.lower()
    if suffix == ".csv":
        with styled():
            emit(as_csv(rows(fig)), path)
        return
    with replacing(path) as temporary:
        fig.savefig(temporary, metadata=_UNDATED.get(suffix))
