"""Bounds that are proved, in Arb's ball arithmetic. Nothing here is loaded before the first `enclose`.

`analytic` cuts a formula at its kinks, and `formulas` keeps and differentiates the pieces. `evaluation` encloses
them, with `quadrature` for integrals. `krawczyk` proves a root, and `theorem` raises the effort until the digits stand.
"""

from .effort import Effort
from .theorem import Proof, Start, Theorem, enclosed, is_zero, narrowed, prove
