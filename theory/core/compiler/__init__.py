"""Numerical code generated from a formula."""
