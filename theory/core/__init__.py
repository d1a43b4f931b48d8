"""Results, derivations and the numerics behind them. Knows no physics, and is not public.

A subject imports from here alone: by name what its formulas need, and the rest as in `core.publish`.
"""

from . import progress
from .arithmetic import FLOATS, Arithmetic, Array, Context, Digits, Mpf, Numbers, Scalar, Tracked, digits_arithmetic
from .compiler.program import Program, compiled
from .compiler.values import numbers, value_at
from .errors import NoSolution, PrecisionError, ValidityWarning
from .printing import latex, plain_formulas, terminal
from .printing.spelling import spelt
from .results.catalogue import catalogue, matches, publish, suggestions
from .results.derivation import Derivation, restate, show_after
from .results.finding.names import find, select
from .results.methods import Columns, Exact, Formula, Method, as_ball, as_columns, vouched
from .results.record import Form, Step
from .results.result import Group, Result, algorithm, expansion, internals, proof, rename, result, special_values
from .results.result import stable_form as stable_form
from .results.sources import Erratum, chapter, lecture, our_reading
from .solvers import newton, ode
from .symbolic import Average, Constant, Floored, H, LogH, Mark, Numeric, Root, Sigmoid, Special, phi, plain, symbols
from .symbolic.arguments import ALPHA, Argument, count, exact, shown
from .symbolic.average import average, by_parts
from .symbolic.power_series import NoExpansion, PowerSeries, expand, no_series
from .symbolic.printers import Printer, printed
from .symbolic.series import MAX_TERMS, formula_series, leading_terms, parametric_series
from .symbolic.statements import Extremum, Remarked
from .symbolic.symbols import ByName, Label, R, alpha, epsilon, margin, match_names, q, q_hat, residual, t, theta, z
