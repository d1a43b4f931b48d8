"""The figures, one file a subject. Each is a function `draw(fig, lab)` under `@drawing(name)`; see `hebb`."""

from ..judging import Lab, beyond_validity
from ._drawing import drawing
from ._style import COLOURS, DASHES, SHADE, Axes, Figure, arrow, compared, curve, diagram, legend, line, points
