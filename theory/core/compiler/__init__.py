"""Numerical code generated from a formula."""

from ..symbolic import hook
from . import constructs as constructs  # which teaches a Program its averages, integrals, sums and cases
from . import search, values

hook.install(hook.Compiler(values.evalf, values.constant_value, search.can_bound, search.converges))
