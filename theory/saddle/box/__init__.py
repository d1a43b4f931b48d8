"""Solving a potential, or equations, on a box of ranges, with nothing known of where the solutions lie."""
