"""One replica calculation at zero temperature: its steps, and the forms in which the solver takes its equations."""

import dataclasses
import functools

import sympy
from sympy import S, sqrt

from ...core import Exact, R, alpha, q, q_hat, residual
from ...saddle.system import Equation, Stage, System, closed_system
from ..about import Minimum
from ..notation import R_hat, W, chi, chi_hat, written_out
from ..parts.priors import Prior
from ..parts.spectrum import Spectrum
from ..parts.stand_ins import typical
from ..terms.entropic import power_of
from ..terms.finite_labels import FiniteLabels
from ..terms.fitted import FittedLabels
from ..terms.penalised import Penalised
from ..terms.proximal import envelope, wall
from ..terms.real_labels import RealLabels
from ..terms.residuals import CONSTANTS, SCATTER, Residuals
from . import least_squares, replicas
from .calculation import Formulas
from .hats import HatForm
from .recipe import Recipe, unaligned
from .stationary import stationary
from .unweighted import PLAIN, WITHOUT_THE_VARIANCE

ORDER, HATS = (R, q, chi), (R_hat, q_hat, chi_hat)
_DISTANCE = sympy.Dummy("distance", positive=True)  # of the student's field from the linear part of a real label


class Fit:
    """In a `walled` one the cost is divided by its vanishing penalty, and the limit is taken."""

    def __init__(
        self,
        prior: Prior,
        channel: FiniteLabels | RealLabels,
        learning: Minimum,
        spectrum: Spectrum,
        walled: bool = False,
    ) -> None:
        self._prior, self._channel, self._learning, self._spectrum = prior, channel, learning, spectrum
        self._walled, self.steps = walled, Recipe("minimise", prior, channel, spectrum)
        settled = (wall if walled else envelope)(learning.loss)
        self.examples: Residuals | FittedLabels
        if isinstance(channel, RealLabels):
            self.examples = Residuals(channel, learning.loss, settled, walled)
        else:
            self.examples = FittedLabels(channel, learning.loss, settled, walled)
        units = [S(int(learning.vanishing == name)) for name in ("ridge", "lasso")]
        self._weights = Penalised(
            self.steps.d, prior, spectrum, *(units if walled else (learning.ridge, learning.lasso))
        )
        self._stable: dict[str, sympy.Expr] = {}  # some results, in forms that keep their digits near the teacher
        self.solved = least_squares.Solved()

    @functools.cached_property
    def formulas(self) -> Formulas:
        """Take the steps of the derivation, and return its results."""
        steps, weights, examples, d = self.steps, self._weights, self.examples, self.steps.d
        coupling = replicas.at_zero_temperature(d, self._learning, self._walled, self._spectrum)
        weights.introduce()
        examples.introduce(d)
        terms = (weights.replicated(), weights.closed), (examples.replicated(), examples.closed)
        potential = steps.from_terms(coupling, *terms, ORDER + HATS)
        moving = {name: value for name, value in steps.named.items() if name not in CONSTANTS}
        by_parts = not isinstance(examples, Residuals)  # which would differentiate f
        steps.state_equations(stationary(potential, moving, ORDER, HATS, by_parts=by_parts), by_parts=by_parts)
        found = {**self._of_the_weights(), **examples.errors(d)}
        if isinstance(examples, Residuals) and examples.quadratic and weights.plain:
            self.solved, self._stable = least_squares.solve(d, steps.equations, found), {}
        elif isinstance(examples, Residuals):
            self._stable["test_error"] = examples.noise + examples.offset**2 + _DISTANCE
        return found | self.solved.errors

    def _of_the_weights(self) -> Formulas:
        power, weights = power_of(self._prior), self._weights
        cosine = self.steps.overlap("The student", R / sqrt(self._channel.power * q))
        if self._spectrum.isotropic:
            self._stable["mse"] = _DISTANCE if self._slope == 1 else W + (R - power) ** 2 / power
            return {"overlap": cosine, "mse": power - 2 * R + q}
        overlap, length = (self.steps.d.define(WITHOUT_THE_VARIANCE, PLAIN[x], y) for x, y in weights.unweighted())
        self._stable["mse"] = weights.distance(S.One, self._along, weighted=False)
        return {"overlap": overlap / sqrt(power * length), "mse": power - 2 * overlap + length}

    @property
    def _slope(self) -> sympy.Expr | None:
        """The ratio of R_hat to chi_hat, where the loss sees only the linear part of the label."""
        examples = self.examples
        return examples.slope if isinstance(examples, Residuals) and examples.affine and examples.slope != 0 else None

    @property
    def _along(self) -> sympy.Expr:
        return R_hat if self._slope is None else self._slope * chi_hat

    def saddle(self, formulas: Formulas) -> HatForm:
        steps, weights, d = self.steps, self._weights, self.steps.d
        sparse, uncorrelated = weights.lasso != 0, self.examples.uncorrelated()
        drives, hats = self._drives(uncorrelated)
        moments = {x: steps.equations[x].subs(hats) for x in ORDER}
        moments = {x: value.factor() for x, value in moments.items()} if weights.plain else moments
        # The first hat must keep its sign, and with a lasso it must set the share of the weights that are free.
        signed = R_hat in drives and not uncorrelated and (sparse or self._learning.loss.expr.has(residual))
        if signed or (sparse and not uncorrelated):
            drives = {q_hat: drives[q_hat], **drives}
        spread = W / q if self._slope is None else S.One
        constants = [steps.uncancelled({}, name) for name in CONSTANTS]
        found = steps.saddle(
            {**formulas, **self._stable, **self._blur()},
            drives,
            [*constants, {**moments, **hats}, *self._geometry(), self.solved.stage],
            unaligned={**unaligned(self._channel.power), PLAIN[R]: S.Zero},
            spread=sympy.Min(spread, 1000 * written_out(d, weights.active)) if sparse else spread,
            smallest_hat=self._smallest_hat({}),
            scales=lambda values: {"smallest_hat": self._smallest_hat(values)},
            start=self._untrained,
            convex=True,
            sparse=sparse,
            signed=R_hat if signed else None,
        )
        same = (Equation.of(written_out(d, x), formulas[name], name) for name, x in self._stable.items())
        found = dataclasses.replace(found, printed=(*found.printed, *same))
        return found.with_only(*list(drives)[1:]) if uncorrelated else found  # then the overlap stays zero

    def _drives(self, uncorrelated: bool) -> tuple[Stage, Stage]:
        """Those of the hats that the solver varies, and the hat that follows from them."""
        drives = self.steps.drives(*HATS)
        if self._slope is not None and not uncorrelated:
            return {hat: drives[hat] for hat in (chi_hat, q_hat)}, {R_hat: self._along}
        # chi_hat vanishes while no example is near a kink, so the solver adds the ridge to it.
        stiffness = sympy.Dummy("stiffness", positive=True)
        shift = self._weights.ridge / sympy.Add(*(size for size, _ in self._spectrum))
        drives[stiffness] = drives.pop(chi_hat) + shift / alpha
        return drives, {chi_hat: stiffness - shift}

    def _geometry(self) -> list[Stage]:
        """The stages that follow from the order parameters."""
        steps, weights, examples, power = self.steps, self._weights, self.examples, self._channel.power
        across = {W: q_hat * chi**2 if weights.plain else weights.distance(R / power)}
        last = {**steps.geometry(q, S.Zero), **steps.uncancelled({}, PLAIN[R], PLAIN[q])}
        if not isinstance(examples, Residuals):
            return [across, last]
        if self._slope is None:
            distance = W + (R - examples.slope * power) ** 2 / power
        else:
            distance = weights.distance(self._slope, self._along)
        return [across, {_DISTANCE: distance}, {**last, SCATTER: examples.scatter(_DISTANCE, W)}]

    def _blur(self) -> Formulas:
        """For a student who may become the teacher: the noise in its fields, beside the smallest weights to find."""
        if not (isinstance(self.examples, Residuals) and self.examples.recoverable):
            return {}
        sizes = (kind.size * (kind.mean**2 + kind.variance) for kind in self._weights.kinds)
        return {"blur": q_hat / (self._along**2 * sympy.Min(*(x for x in sizes if x != 0)))}

    def _smallest_hat(self, values: Exact) -> float:
        """Where the solver starts: near the prior, or where the noise in a field is half of a lasso."""
        if self._weights.lasso != 0:
            return typical(self._weights.lasso**2 / self._spectrum.mean, values) / 4
        return 1e-6 * min(typical(self._weights.ridge, values), 1)

    def _untrained(self) -> System:
        start = {x.name: S.Zero for x in (*ORDER, *HATS)} | {"overlap": S.Zero, "mse": power_of(self._prior)}
        if self._weights.lasso == 0:
            start["chi"] = self._spectrum.mean / self._weights.ridge
        return closed_system({**start, **self.examples.untrained()})
