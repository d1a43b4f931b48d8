"""The plateau of a soft committee machine."""

import numpy as np

from numerics import soft_committee as simulated
from theory import soft_committee

from . import Figure, Lab, compared, drawing, legend, line

ETA = 1.5


@drawing("plateau", size=(7.4, 3.5))
def plateau(fig: Figure, lab: Lab) -> None:
    r"""Two erf units learn two at $\eta = 1.5$. The plateau lasts until each has chosen its own unit of the teacher.

    That takes longer from a smaller overlap $R_0$. Points are means over 8 networks with $n = 1000$, from $R_0 = 0.1$;
    their error is measured on fresh examples.
    """
    left, right = fig.subplots(1, 2, gridspec_kw={"wspace": 0.06})
    model, loads = soft_committee.erf, np.linspace(0, 15, 400) ** 2
    run = simulated.simulate(2, 2, n=1000, alpha=[1, 4, *range(10, 90, 10)], eta=ETA, start=0.1, **lab.options(8))
    compared(left, (loads, model.epsilon(loads, ETA, 0.1)), (run.alpha, run.epsilon), "$R_0 = 10^{-1}$", 0)
    for style, power in enumerate((3, 5), 1):
        line(left, loads, model.epsilon(loads, ETA, 10.0**-power), f"$R_0 = 10^{{-{power}}}$", style)
    line(left, loads, loads * 0 + model.plateau.epsilon(ETA), "plateau", 3, linewidth=0.9)
    left.set(yscale="log", xlim=(0, 225), ylim=(5e-6, 1), ylabel=r"generalization error $\varepsilon$")
    legend(left, loc="upper right", ncols=2)
    theory = model.overlaps(loads, ETA, 0.1)
    for style, (name, column) in enumerate([("R", 0), ("R", 1), ("Q", 0), ("Q", 1)]):
        curve, measured = getattr(theory, name)[:, 0, column], getattr(run, name)[:, :, 0, column]
        compared(right, (loads, curve), (run.alpha, measured), f"${name}_{{1{column + 1}}}$", style + 4 * (style < 3))
    right.set(xlim=(0, 85), ylim=(-0.03, 1.05), ylabel="overlaps from $R_0 = 10^{-1}$")
    legend(right, loc="center right")
    for ax in (left, right):
        ax.set_xlabel(r"examples per input, $\alpha$")
