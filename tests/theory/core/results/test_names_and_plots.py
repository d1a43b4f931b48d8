"""Names written in LaTeX, equations as a mapping, and plots of several lines."""

import numpy as np
import pytest
import sympy
from matplotlib.figure import Figure

import theory
from theory import ising, online
from theory.core.printing.latex import escaped, label

NAMES = {
    r"\hat q": r"\hat{q}",
    "m_{k}^{+}": "m_{k}^{+}",
    r"\mathcal{Z}": r"\mathcal{Z}",
    "rate_η": r"\mathrm{rate}_{\eta}",
    r"\tilde\beta_{c,1}'": r"\tilde{\beta}_{c,1}^{\prime}",
    r"\Delta E_{\text{max}}": r"\Delta E_{\mathrm{max}}",
    r"\hat{η}^{(2)}": r"\hat{\eta}^{(2)}",
}
TEXTS = [
    r"\input{x}",
    r"\hat{\write18}",
    "a^^5cb{}",
    "x^{+}^{-}",
    "{x",
    "x}",
    r"\hat",
    "x_{}",
    "$x$_{1}",
    r"\hat q%",
    "50% η",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_latex_is_mathematics(name):
    assert theory.latex(sympy.Symbol(name)) == NAMES[name]


@pytest.mark.parametrize("name", TEXTS)
def test_any_other_name_stays_text(name):
    assert theory.latex(sympy.Symbol(name)) == rf"\text{{{escaped(name)}}}"


def test_matplotlib_draws_every_name():
    figure = Figure()
    for name in [*NAMES, *TEXTS]:
        figure.text(0, 0, label(sympy.Symbol(name)))
    figure.draw_without_rendering()
    assert [text.get_text() for text in figure.texts[: len(NAMES)]] == [f"${x}$" for x in NAMES.values()]


def test_a_mapping_is_set_as_aligned_equations():
    lines = theory.latex(ising.quenched.equations).splitlines()
    assert [line.partition("=")[0] for line in lines] == [r"\begin{aligned}", "q &", r"\hat{q} &", r"\end{aligned}"]
    assert theory.latex({"x_1": 2}) == "x_{1} = 2"
    with pytest.raises(ValueError, match="not str"):
        theory.latex({"x": r"\input{x}"})


def test_a_plot_broadcasts_to_labelled_lines():
    result = online.Rule(sympy.Symbol("rate_η")).epsilon
    ax = result.plot(0, 4, Figure().add_subplot(), rate_η=[0.2, "1/3"], start_overlap=0.5)
    ax.figure.draw_without_rendering()
    labels = [text.get_text() for text in ax.get_legend().texts]
    assert labels == [r"$\mathrm{rate}_{\eta}$ = 0.2", r"$\mathrm{rate}_{\eta}$ = 1/3"]
    ends = [line.get_ydata()[-1] for line in ax.lines]
    assert ends == pytest.approx(result(4, rate_η=[0.2, "1/3"], start_overlap=0.5), rel=1e-12)
    with pytest.raises(ValueError, match="from 1 to 30 lines"):
        result.plot(0, 4, ax, rate_η=np.ones(31))
