"""Quadrature, roots and differential equations, on plain callables."""
