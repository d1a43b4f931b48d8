"""How many digits of my own formula are right? Copy this file, and replace FORMULA, REFERENCE and POINTS.

The formula is evaluated three ways: in floats, as a quick script would; by confirmed quadrature; and as the
built-in result, which comes from another integral. With no built-in result to compare with, set REFERENCE = None.
"""

import sys

import numpy as np
import sympy

import theory
from theory import Average, H, alpha, t

# The training error of the Hebb rule, as one might derive it by hand.
FORMULA = Average(H(sympy.sqrt(2 * alpha / sympy.pi) * abs(t) + 1 / sympy.sqrt(alpha)), t)
REFERENCE = theory.hebb.nu
POINTS = ["0.1", "2", "100"]
DIGITS = 30


def in_floats(expr: sympy.Expr) -> float:
    """Each Gaussian average by a 100-node Gauss-Hermite rule, with no estimate of its error."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(100)

    def by_rule(integrand: sympy.Expr, variable: sympy.Symbol) -> float:
        return float(np.average(sympy.lambdify(variable, integrand, ["scipy", "numpy"])(nodes), weights=weights))

    return float(expr.replace(Average, by_rule))


def shared_digits(a: sympy.Expr, b: sympy.Expr) -> int:
    gap = abs(a - b) / max(abs(a), abs(b)) if a != b else 0
    return min(DIGITS, max(0, int(-sympy.log(gap, 10).evalf()))) if gap else DIGITS


def main() -> int:
    print(f"{'alpha':>6}  {'confirmed value':<38}  digits in floats  digits shared")
    agreed = True
    for point in POINTS:
        at_point = FORMULA.subs(alpha, sympy.Rational(point))  # a Rational, since the float 0.1 is not 1/10
        value = sympy.N(at_point, DIGITS + 5)
        shared = shared_digits(value, REFERENCE(point, digits=DIGITS + 5)) if REFERENCE else None
        agreed &= shared in (None, DIGITS)
        rough = shared_digits(value, sympy.Float(in_floats(at_point), DIGITS))
        print(f"{point:>6}  {sympy.N(value, DIGITS)!s:<38}  {rough:>16}  {'-' if shared is None else shared:>13}")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
