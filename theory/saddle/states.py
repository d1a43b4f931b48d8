"""A branch solved at given alphas: many at once in doubles, or one to any number of digits."""

import functools
from typing import Any

import numpy as np
import sympy

from ..core.arithmetic.backends import FLOATS, Digits, digits_arithmetic
from ..core.arithmetic.ball import Ball
from ..core.arithmetic.confirm import confirmed
from ..core.arithmetic.protocol import Arithmetic
from ..core.compiler.values import numbers, value_at
from ..core.errors import PrecisionError
from ..core.results.methods import as_ball, vouched
from ..core.solvers import newton
from ..core.symbolic import functions
from ..core.symbolic.average import Average
from ..core.symbolic.symbols import alpha
from ..replica.notation import V
from . import guard
from .branches import Bifurcation, Branch, Fold
from .system import Columns

MAX_EXTRA = 130  # digits to spare for cancellation; alpha = 1e12 costs about 50


class BranchInDoubles:
    """One branch at a column of alphas, in doubles."""

    def __init__(self, branch: Branch, loads: np.ndarray) -> None:
        self.system, self.loads = branch.system, loads
        self._equations = branch.equations(lambda arithmetic: as_ball(loads) if arithmetic.tracked else loads)
        self._branch = branch

    @functools.cached_property
    def _solution(self) -> tuple[np.ndarray, np.ndarray]:
        """The unknowns and their inverse Jacobians."""
        with np.errstate(all="ignore"):
            x, inverse, distance = newton.in_doubles(self._equations, self._branch.guess(np.log(self.loads)), 1e-13)
        x[distance > 1e-6] = np.nan
        return x, inverse

    @property
    def x(self) -> np.ndarray:
        return self._solution[0]

    def rough(self, name: str) -> np.ndarray:
        """An observable with no bound on its error."""
        return self._read(self.system.observables[name], FLOATS, list(self.x.T))

    def vouched(self, name: str) -> np.ndarray:
        """An observable good to 1e-12, or NaN."""
        expr = self.system.observables[name]
        with np.errstate(all="ignore"):
            values = (
                self._from(expr, self._one_step())
                if len(self.system.unknowns) == 1
                else np.full(len(self.loads), np.nan)
            )
            rest = np.isnan(values)
            if rest.any():
                again = BranchInDoubles(self._branch, self.loads[rest])
                values[rest] = again._from(expr, newton.enclosed(again._equations, *again._solution))
        return np.clip(values, -1, 1) if name == "overlap" else values

    def _one_step(self) -> list[Ball]:
        """With one unknown the traced curve gives its slope too, and a single checked step often suffices."""
        log_alpha, shift = np.log(self.loads), 1e-4
        before, x, after = np.split(
            self._branch.guess(np.concatenate([log_alpha - shift, log_alpha, log_alpha + shift])), 3
        )
        smooth = np.abs(after - 2 * x + before) < 1e-3 * np.abs(after - before)  # not so beside a fold
        smooth &= ((log_alpha > self._branch.traced[0]) & (log_alpha < self._branch.traced[1]))[:, None]
        slope = np.where(smooth, (after - before) / (2 * shift), np.nan)
        return newton.enclosed(self._equations, x, slope[:, :, None], from_curve=True)

    def _from(self, expr: sympy.Expr, unknowns: list[Ball]) -> np.ndarray:
        values = np.full(len(self.loads), float(expr) if expr.is_Number else np.nan)
        if not expr.is_Number:
            values[:] = vouched(newton.read(functools.partial(self._read, expr), unknowns), len(values))
        for u in unknowns:
            values[~np.isfinite(u.error)] = np.nan
        rows = np.nonzero(~np.isnan(values))[0]
        values[rows[guard.refuted(self.system, self.loads[rows], [u.value[rows] for u in unknowns])]] = np.nan
        return values

    def _read(self, expr: sympy.Expr, arithmetic: Arithmetic, unknowns: Columns) -> Any:
        loads = as_ball(self.loads) if arithmetic.tracked else self.loads
        return self.system.evaluate((expr,), arithmetic, loads, unknowns)[0]


class State:
    """One branch at one exact alpha."""

    def __init__(self, branch: Branch, load: sympy.Expr, start: Any = None, lost: int = 0) -> None:
        self.branch, self.load, self._start, self._lost = branch, load, start, lost
        self._checked = False
        self.extra = MAX_EXTRA + (len(str(load.q)) if load.is_Rational else 0)

    @staticmethod
    def beside(branch: Branch, load: sympy.Expr, end: Fold | Bifurcation, side: int) -> "State | None":
        """The state if `load` lies on the branch's side (+1 is above) of its end, too near for doubles to tell."""
        points: list[Any] = []

        def offset(plain: Digits) -> Any:
            points.append(end.refined(plain))
            return plain.ctx.nan if points[-1] is None else plain.ctx.log(numbers([load], plain)[0]) - points[-1][0]

        distance = confirmed(offset, 6, max_extra=State(branch, load).extra)
        if distance * side < 0:
            return None
        if not branch.system.unknowns or branch.system is not end.system:
            return State(branch, load)
        lost = int(-distance.context.log10(abs(distance)))
        if isinstance(end, Bifurcation):
            return State(branch, load, end.near(distance), 2 * lost)
        inward = np.sign((branch.guess(np.array([end.point[0] + side * 1e-6]))[0] - end.point[1:]) @ end.direction)
        return State(branch, load, points[-1][1:] + inward * end.direction * abs(distance / end.bend) ** 0.5, lost)

    @functools.cached_property
    def _solver(self) -> newton.ManyDigits:
        equations = self._equations(self.load)
        if self._start is not None or not self.branch.system.unknowns:
            return newton.ManyDigits(equations, [] if self._start is None else self._start)
        rough = self._doubles
        if np.isnan(rough.x).any():
            return newton.ManyDigits(equations, self._continued())
        return newton.ManyDigits(equations, rough.x[0], newton.inverse_at(rough._equations, rough.x[0]))

    @functools.cached_property
    def _doubles(self) -> BranchInDoubles:
        return BranchInDoubles(self.branch, np.array([float(self.load)]))

    def _equations(self, load: sympy.Expr) -> newton.Equations:
        return self.branch.equations(lambda plain: np.array(numbers([load], plain), dtype=object).reshape(1))

    def _continued(self) -> np.ndarray:
        """Where doubles fail, walk out from the last point that they reach, with more digits."""
        plain, target = digits_arithmetic(60), float(np.log(float(self.load)))
        here = float(np.clip(target, *self.branch.traced))
        path = [
            (at, plain.array(self.branch.guess(np.array([at]))[0]))
            for at in (here - 0.5 * np.sign(target - here), here)
        ]
        for at in np.linspace(here, target, int(abs(target - here) / 1.5) + 2)[1:] if here != target else ():
            (a, before), (b, last) = path[-2:]
            guess = last + (last - before) * ((at - b) / (b - a))
            found = newton.ManyDigits(self._equations(sympy.Rational(np.exp(at))), guess)(plain)
            if found is None:
                raise PrecisionError("the solution of the saddle-point equations could not be followed to this alpha")
            path.append((at, found))
        self._lost = 20
        return path[-1][1]

    @property
    def _ordinary(self) -> bool:
        return bool(self._start is None and self.load.is_finite and self.load > 0)

    def double(self, name: str) -> float:
        """An observable good to 1e-12, or NaN."""
        return float(self._doubles.vouched(name)[0]) if self._ordinary else np.nan

    def rough(self, name: str) -> float:
        if self._ordinary and np.isfinite(value := self._doubles.rough(name)[0]):
            return float(value)
        return float(self.at(digits_arithmetic(20), name))

    def at(self, plain: Digits, name: str, digits: int = 15) -> Any:
        """An observable at one working precision, unconfirmed. A form for saturation is off by a part alpha V."""
        solver, system = self._solver, self.branch.system
        plain = digits_arithmetic(plain.digits + self._lost)
        x = solver(plain)
        if x is None:
            return plain.ctx.nan
        load, unknowns = (
            np.array(numbers([self.load], plain), dtype=object).reshape(1),
            [x[i : i + 1] for i in range(len(x))],
        )
        if f"{name} when saturated" in system.observables and system.evaluate((V * alpha,), plain, load, unknowns)[0][
            0
        ] < plain.number(10) ** -(digits + 4):
            name += " when saturated"
        return system.evaluate((system.observables[name],), plain, load, unknowns)[0][0]

    def value(self, name: str, digits: int) -> Any:
        """An observable to confirmed digits, or exactly."""
        system = self.branch.system
        expr = system.observables[name]
        if not system.unknowns or not expr.free_symbols:
            found = _constant(sympy.expand(expr.subs(alpha, self.load), deep=False), digits)
        else:
            found = confirmed(lambda plain: self.at(plain, name, digits), digits, max_extra=self.extra)
        self._require_equations()
        return found

    def _require_equations(self) -> None:
        system = self.branch.system
        if self._checked or not system.equations:
            return

        def refined(plain: Digits) -> guard.Solution | None:
            x = self._solver(digits_arithmetic(plain.digits + self._lost))
            return None if x is None else (numbers([self.load], plain), list(x[:, None]))

        guard.require(system, (np.array([float(self.load)]), list(self._solver.latest[:, None])), refined)
        self._checked = True


def _constant(expr: sympy.Expr, digits: int) -> Any:
    try:
        return expr if expr.is_Number else value_at(expr, {}, digits)
    except PrecisionError:
        if not expr.has(Average, sympy.Integral) and sympy.simplify(functions.plain(expr).rewrite(sympy.erf)) == 0:
            return sympy.S.Zero
        raise
