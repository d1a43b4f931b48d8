"""What we add to SymPy: symbols, special functions, the Gaussian average and series."""

from .arguments import Argument, count, exact, shortest_decimal, shown
from .average import Average, Binder, Searched, searched
from .blurred import Blurred, Total
from .constant import Constant, Evident
from .functions import Floored, H, LogH, LogSumExp, Mark, Mass, Numeric, Sigmoid, Special, in_plain_terms, phi, plain
from .functions import without_numerical_forms as without_numerical_forms
from .power_series import NoExpansion
from .root import Root
from .series import MAX_TERMS, formula_series, just_beyond
from .statements import Extremum, Remarked
from .switches import KINKS, STAIRS, SWITCHES, branches, by_floor, gaps, resolved, switches_in
from .symbols import ByName, Label, R, alpha, margin, match_names, q, t, theta, z
