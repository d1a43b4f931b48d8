"""Formulas as LaTeX and as terminal text."""
