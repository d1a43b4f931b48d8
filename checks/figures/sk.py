"""The spin glass of Sherrington and Kirkpatrick."""

import numpy as np
import sympy

import numerics.sk
from theory import sk

from . import SHADE, Figure, Lab, beyond_validity, drawing, legend, line, points

HOT = 2


def _almeida_thouless(fields: np.ndarray) -> np.ndarray:
    """The line's temperature at each of these rising fields, from its printed equations, each solved from the last.

    `sk.instability` would search all temperatures anew at each field, which takes ten times as long.
    """
    from scipy.optimize import fsolve

    equations = sk.instability.beta.equations
    names = {str(x): x for side in equations.values() for x in side.free_symbols}
    gaps = [(left - right).subs(names["J"], 0) for left, right in equations.items() if left != names["m"]]
    residuals = sympy.lambdify([(names["beta"], names["q"]), names["h"]], gaps)
    found = [np.array([1.05, 0.05])]
    for h in fields:
        found.append(fsolve(residuals, found[-1], args=(h,), xtol=1e-6))
    return 1 / np.array(found)[1:, 0]


@drawing("sk", size=(6.3, 3.1))
def spin_glass(fig: Figure, lab: Lab) -> None:
    """The spin glass at $J = 0$. Left: the symmetric overlap of two replicas, dotted where that solution is unstable.

    Points are Monte Carlo means over 30 sets of couplings with $n = 64$. Right: the de Almeida-Thouless line, below
    which replica symmetry is broken.
    """
    left, right = fig.subplots(1, 2, gridspec_kw={"wspace": 0.06})
    fields = np.array([0, 0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.85, 1, 1.15, 1.3, 1.5])
    edge = np.append(1, _almeida_thouless(fields[1:]))
    tried = np.array([0.7, 1, 1.4, 1.8])
    for style, h in enumerate((1, 0.5, 0)):
        (critical,) = edge[fields == h]
        cold, warm = np.linspace(0.05, critical - 1e-3, 6), np.linspace(critical + 1e-3, HOT, 12 if h else 2)
        with beyond_validity():
            line(left, cold, sk.q(1 / cold, h=h), None, style, linestyle=":", linewidth=1.1)
        line(left, warm, sk.q(1 / warm, h=h), f"$h = {h}$", style, linestyle="-")
        if h:  # with no field the simulation gives the size of the overlap, which vanishes only as 1/sqrt(n)
            run = numerics.sk.simulate(n=64, beta=1 / tried, h=h, **lab.options(30))
            points(left, tried, run.q, f"$h = {h}$, simulated", style)
    left.set(xlabel="temperature, $T$", ylabel="overlap, $q$", xlim=(0, HOT), ylim=(-0.03, 1))
    legend(left, loc="upper right")
    right.fill_between(fields, edge, color=SHADE)
    line(right, fields, edge, "de Almeida-Thouless line", 3, linestyle="-")
    right.text(0.1, 0.15, "broken symmetry")
    right.text(0.6, 0.7, "replica-symmetric")
    right.set(xlabel="field, $h$", ylabel="temperature, $T$", xlim=(0, fields[-1]), ylim=(0, 1.05))
