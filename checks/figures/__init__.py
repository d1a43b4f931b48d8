"""The figures, one file a subject. Each is a function `draw(fig, lab)` under `@drawing(name)`; see `hebb`."""
