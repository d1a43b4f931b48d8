"""The variables of an on-line rule."""

from ..core import Label, alpha, margin, theta

length = Label("length", r"\ell", positive=True)
START_OVERLAP = Label("start_overlap", "R_0", real=True)
START_LENGTH = Label("start_length", r"\ell_0", positive=True)
STATE = (length, theta, alpha)
VARIABLES = (margin, *STATE)
