"""Numbers: doubles and many digits behind one interface, with or without error bounds."""

from .backends import FLOATS, Digits, digits_arithmetic
from .ball import STEPS, Ball, Tracked, value_of
from .confirm import FLOAT_DIGITS, FLOAT_TOLERANCE, MAX_DIGITS, confirmed, to_float
from .protocol import Arithmetic, Array, Context, Gradient, Mpf, Numbers, Scalar
