"""A figure's data, read back from its axes, so that the table cannot differ from the picture."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer, ErrorbarContainer
from matplotlib.quiver import Quiver
from matplotlib.text import Annotation

from theory.core import spelt

Series = tuple[str, Any, dict[str, Any]]  # kind, the artist that bears the label, columns
NUMBERS = ("x", "y", "error", "value")


def rows(fig: Any) -> list[dict[str, Any]]:
    """One row a point. `error` is the half-length of its bar, and `value` the height of a map there."""
    found = []
    for panel, ax in enumerate((ax for ax in fig.axes if ax.get_label() != "<colorbar>"), 1):
        x_label, y_label = (_axis_label(ax, axis) for axis in "xy")
        for series, (kind, artist, columns) in enumerate(_series(ax), 1):
            label = artist.get_text() if kind == "text" else str(artist.get_label() or "")
            names = {"panel": panel, "series": series, "kind": kind, "label": "" if label[:1] == "_" else spelt(label)}
            table = np.broadcast_arrays(*(_floats(columns.get(key, np.nan)) for key in NUMBERS))
            for numbers in zip(*table, strict=True):
                cells = {key: f"{x:.12g}" if np.isfinite(x) else "" for key, x in zip(NUMBERS, numbers, strict=True)}
                if cells["x"] or cells["y"]:
                    found.append(names | {"x_label": x_label, "y_label": y_label} | cells)
    return found


def _floats(column: Any) -> np.ndarray:
    return np.ma.filled(np.ma.asarray(column, dtype=float), np.nan).ravel()


def _axis_label(ax: Any, axis: str) -> str:
    sharing = [ax, *getattr(ax, f"get_shared_{axis}_axes")().get_siblings(ax)]
    return spelt(next(filter(None, (getattr(other, f"get_{axis}label")() for other in sharing)), ""))


def _series(ax: Any) -> Iterator[Series]:
    inside = {part for container in ax.containers for part in container.get_children()}
    for artist in ax.lines:
        if artist not in inside:
            yield "points" if artist.get_linestyle() == "None" else "line", artist, _placed(ax, artist)
    for container in ax.containers:
        yield from _contained(container)
    for artist in ax.collections:
        if artist not in inside:
            yield from _collected(artist)
    for image in ax.images:
        height, width = image.get_array().shape[:2]
        left, right, bottom, top = image.get_extent()
        ends = (top, bottom) if image.origin == "upper" else (bottom, top)
        x, y = np.meshgrid(np.linspace(left, right, 2 * width + 1)[1::2], np.linspace(*ends, 2 * height + 1)[1::2])
        yield "map", image, {"x": x, "y": y, "value": np.ma.atleast_3d(image.get_array()).mean(axis=2)}
    if not ax.axison:  # a diagram's data are the places of its parts
        for patch in ax.patches:
            outline = patch.get_patch_transform().transform(patch.get_path().vertices)
            yield "shape", patch, _xy([patch.center] if hasattr(patch, "center") else outline)
        for text in ax.texts:
            if isinstance(text, Annotation) and not text.get_text():
                yield "arrow", text, _xy([text.xyann, text.xy])
            else:
                yield "text", text, _xy([getattr(text, "xy", text.get_position())])


def _xy(vertices: Any) -> dict[str, Any]:
    return dict(zip("xy", np.reshape(vertices, (-1, 2)).T, strict=True))


def _placed(ax: Any, artist: Any) -> dict[str, Any]:
    """A rule across the axes has only one coordinate that is data."""
    in_data = artist.get_transform().contains_branch_seperately(ax.transData)
    columns = {key: x for (key, x), kept in zip(_xy(artist.get_xydata()).items(), in_data, strict=True) if kept}
    return columns if all(in_data) else {key: x[:1] for key, x in columns.items()}


def _contained(container: Any) -> Iterator[Series]:
    if isinstance(container, ErrorbarContainer) and container.lines[0] is not None:
        marks, _, bars = container.lines
        columns = _xy(marks.get_xydata())
        if container.has_yerr:
            columns["error"] = [np.ptp(bar[:, 1]) / 2 if len(bar) else np.nan for bar in bars[-1].get_segments()]
        yield "points", container, columns
    elif isinstance(container, BarContainer):
        centres, lengths = np.array([bar.get_center() for bar in container]), container.datavalues
        upright = container.orientation == "vertical"
        yield "bars", container, {"x": centres[:, 0], "y": lengths} if upright else {"x": lengths, "y": centres[:, 1]}
    elif hasattr(container, "markerline"):
        yield "points", container, _xy(container.markerline.get_xydata())


def _collected(artist: Any) -> Iterator[Series]:
    if isinstance(artist, QuadMesh):
        corners = np.asarray(artist.get_coordinates())
        at_corners = _floats(artist.get_array()).size == corners.size // 2
        nodes = corners if at_corners else (corners[1:, 1:] + corners[:-1, :-1]) / 2
        yield "map", artist, _xy(nodes) | {"value": artist.get_array()}
    elif isinstance(artist, PathCollection | Quiver):
        yield "points", artist, _xy(artist.get_offsets())
    else:
        levels = getattr(artist, "levels", ())
        for i, path in enumerate(artist.get_paths()):
            yield "outline", artist, _xy(path.vertices) | ({"value": levels[i]} if len(levels) else {})
