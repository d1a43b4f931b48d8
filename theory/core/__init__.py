"""Results, derivations and the numerics behind them. Knows no physics, and is not public.

A subject imports from here alone: by name what its formulas need, and the rest as in `core.publish`.
"""

from .errors import PrecisionError
from .printing import latex
from .printing.terminal import prose
from .results.catalogue import catalogue, find, matches, publish, select, suggestions
from .results.derivation import Derivation, Step
from .results.result import Group, Result, algorithm, expansion, internals, result, special_values, stable_form
from .results.sources import Erratum, chapter, lecture, our_reading
from .symbolic import symbols
from .symbolic.arguments import ALPHA, Argument, count, exact, shown
from .symbolic.average import Average, by_parts
from .symbolic.constant import Constant
from .symbolic.functions import H, LogH, phi
from .symbolic.power_series import NoExpansion, PowerSeries, expand
from .symbolic.root import Root
from .symbolic.series import MAX_TERMS, formula_series, leading_terms, parametric_series
from .symbolic.symbols import Label, R, alpha, epsilon, margin, q, q_hat, t, theta, z
