"""Perfect recovery from real labels with no noise: the teacher as a solution on the boundary, where V = 0.

Its potential is infinite above a threshold, and minus infinity below. The curve of the other solutions ends there.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np
import sympy
from sympy import S

from ...core import Derivation, Label, alpha, q_hat
from ...saddle.branches import Branch
from ...saddle.conditions import critical
from ...saddle.ends import Threshold
from ...saddle.system import System
from ..notation import PHI
from ..parts.priors import Prior
from ..parts.spectrum import Spectrum
from .hats import HatForm

_RESOLVED = 1e-6  # nearer than this to the threshold, in ln alpha, rounding could make a fold
V = Label("V", "V", positive=True)  # which is not written out, as it is elsewhere
_SMOOTH, _TELLING = Label("d_w", "d_{w}", positive=True), Label("d_y", "d_{y}", positive=True)


def threshold(prior: Prior, spectrum: Spectrum, telling: sympy.Expr) -> Derivation:
    """`telling` is the share of the labels at which f has a slope."""
    smooth = sympy.cancel(
        sum(weight for weight, _, variance in prior.components if variance != 0) * (1 - spectrum.silent)
    )
    d = Derivation("recovery", simplify=True)
    text = r"A share $d_w$ of the weights have a density, and at a share $d_y$ of the labels $f$ has a slope:"
    d.state(text, _SMOOTH, smooth)
    d.state(text, _TELLING, telling)
    text = "So as the variance $V$ among the students' fields vanishes, the two equations become"
    variance = d.lemma("noise_free.leading_terms", text, V, _SMOOTH / q_hat, "~")
    hat = d.lemma("noise_free.leading_terms", text, q_hat, alpha * _TELLING / V, "~")
    # Along V = d_w / q_hat, the slope of the potential in V is half of what the two values of the hat differ by.
    growth = sympy.factor((hat - variance * q_hat / V) * V / 2)
    d.step("Along the first of them the potential goes as", PHI, growth * sympy.log(1 / V, evaluate=False), "~")
    text = "Once that grows without bound the teacher is the equilibrium, which it is above"
    (load,) = sympy.solve(growth, alpha)
    d.conclusion = d.step(text, critical(alpha), load.xreplace({_SMOOTH: smooth, _TELLING: telling}))
    return d


def _end(saddle: HatForm, system: System, limit: System | None = None) -> Threshold:
    assert saddle.recovery is not None
    return Threshold(system, np.empty(0), np.empty(0), 1, saddle.recovery.xreplace(saddle.given), limit)


def _teacher(saddle: HatForm, potential: sympy.Expr) -> System:
    assert saddle.perfect is not None
    teacher = saddle.perfect()
    kept = {name: value for name, value in teacher.observables.items() if name != "entropy"}
    return dataclasses.replace(teacher, observables=kept | {"potential": potential}, stacked=None)


def attracting(saddle: HatForm) -> Branch | None:
    """The teacher above the threshold."""
    if saddle.recovery is None:
        return None
    end = _end(saddle, teacher := _teacher(saddle, S.Infinity))
    return Branch(teacher, stable=True, low=end.at, ends=(None if end.control == 0 else end, None))


def repelling(saddle: HatForm, others: Sequence[Branch]) -> list[Branch]:
    """The teacher below it."""
    end = _end(saddle, teacher := _teacher(saddle, S.NegativeInfinity))
    return [] if end.control == 0 else [Branch(teacher, stable=False, high=end.at, ends=(None, end))]


def resolved(saddle: HatForm, points: np.ndarray) -> np.ndarray:
    """The points of a curve, but for those at its end that doubles hardly tell from the threshold."""
    if not saddle.recovery:
        return points
    apart = np.abs(points[:, 0] - _end(saddle, saddle.system(1)).at) > _RESOLVED
    return points[: np.nonzero(apart)[0].max() + 1]


def attach(saddle: HatForm, last: Branch, points: np.ndarray) -> bool:
    """Carry the last branch of a curve on to the threshold, if there is one and the curve is on its way there."""
    if not saddle.recovery:
        return False
    end = _end(saddle, last.system, _teacher(saddle, S.NaN))
    gaps = points[-2:, 0] - end.at
    if not 0 < gaps[1] / gaps[0] < 1 or (saddle.atoms and last.stable):  # it has yet to turn, beyond doubles
        return True
    end.power = np.log(gaps[1] / gaps[0]) / (points[-1, 1] - points[-2, 1])
    end.point, end.slope, traced = points[-1], np.array([end.power * gaps[1], 1]), last.guess

    def guess(log_alpha: np.ndarray) -> np.ndarray:
        untraced = np.abs(log_alpha - end.at) < abs(gaps[1])
        return np.where(untraced[:, None], end.near(log_alpha - end.at), traced(log_alpha))

    last.guess = guess
    if last.stable:
        last.high, last.ends = end.at, (last.ends[0], end)
    else:
        last.low, last.ends = end.at, (end, last.ends[1])
    return True
