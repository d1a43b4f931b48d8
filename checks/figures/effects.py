"""The special effects that Van den Broeck (1994) names in section 2.6, for Hebb students."""

import functools
from typing import Any

import numpy as np

from numerics import effects, online, rules
from numerics.core import stacked
from theory import biased, dilution, drift, generations, hebb, modest, rejection

from . import Figure, Lab, compared, drawing, legend


@drawing("special-effects", size=(7.6, 5.0))
def special_effects(fig: Figure, lab: Lab) -> None:
    r"""Special effects on Hebb learning, at $\alpha = 2$ unless shown. Points: 40 students with $n = 100$."""
    axes = iter(fig.subplots(2, 3, gridspec_kw={"hspace": 0.1, "wspace": 0.05}).flat)
    run: dict[str, Any] = lab.options(40) | {"n": 100}

    def panel(title: str, label: str, grid: Any, measured: Any, cases: dict[str, tuple[Any, Any]]) -> None:
        ax = next(axes)
        for style, (name, (theory, simulation)) in enumerate(cases.items()):
            compared(ax, (grid, theory(grid)), (measured, stacked([simulation(x) for x in measured])), name, style)
        ax.set(title=title, xlabel=label, ylabel=r"error $\varepsilon$")
        if len(cases) > 1:
            legend(ax, handlelength=2.2, handletextpad=0.5, borderaxespad=0.1)

    def case(theory: Any, scenario: Any, first: float = 2, **options: Any) -> tuple[Any, Any]:
        simulation = functools.partial(scenario, rules.hebb, alpha=2, **options, **run)
        return functools.partial(theory.epsilon, first, **options), simulation

    def tracking(decay: float, load: float) -> Any:
        return online.simulate(online.hebb, alpha=load, drift=0.2, decay=decay, **run).epsilon

    rates = {"Hebb": case(rejection, effects.rejection, hebb.overlap(2))}
    panel("rejection", "share rejected", np.linspace(0, 0.98, 50), [0, 0.3, 0.6, 0.9], rates)
    cut = functools.partial(case, dilution, effects.dilution)
    teachers = {"dense teacher": cut(density=1), "90% zeros": cut(density=0.1)}
    panel("dilution", "share of weights kept", np.geomspace(0.02, 1, 50), [0.1, 0.3, 0.6, 1], teachers)
    decays = {
        name: (functools.partial(drift.hebb.epsilon, eta=0.2, decay=decay), functools.partial(tracking, decay))
        for name, decay in (("no decay", 0), ("best decay", drift.best.decay(0.2)))
    }
    panel(r"drift, $\eta = 0.2$", r"examples per input, $\alpha$", np.linspace(0, 16, 80), [1, 3, 8, 15], decays)
    panel("generations", "generation", np.arange(1, 9), [1, 2, 4, 8], {"Hebb": case(generations, effects.generations)})
    alignments = {f"alignment {c}": case(biased, effects.biased, alignment=c) for c in (0.2, 0.5)}
    panel("biased patterns", "length of the bias", np.linspace(0, 4, 41), [0.5, 1.5, 2.5, 3.5], alignments)
    modesty = {"Hebb": case(modest, effects.modest)}
    panel("modest teacher", r"modesty, $\kappa$", np.linspace(0, 2, 41), [0, 0.6, 1.2, 1.8], modesty)
