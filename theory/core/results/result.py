"""The one kind of object in `theory`: a result, and a named group of results."""

import contextlib
import functools
import inspect
import pkgutil
import textwrap
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import sympy

from ..arithmetic.confirm import MAX_DIGITS
from ..printing import latex, terminal
from ..symbolic.arguments import Argument, count, exact
from ..symbolic.power_series import NoExpansion
from ..symbolic.series import MAX_TERMS, formula_series, just_beyond
from ..symbolic.symbols import ByName
from . import spoiling
from .calling import bind, evaluate
from .derivation import Derivation
from .methods import Formula, Method
from .sources import Erratum

STATUSES = ("exact", "annealed", "replica-symmetric", "bound", "estimate")
Hook = TypeVar("Hook", bound=Callable[..., Any])


class Result:
    """A quantity that is derived on first use, and evaluates to floats or to confirmed digits.

    Call it for numbers: `result(2)`, `result([1, 2])`, `result("0.1", digits=50)`. See also `expr`,
    `equations`, `derivation`, `series`, `latex`, `plot`, `source`, `status` and `errata`.
    """

    def __init__(
        self,
        derive: Callable[[Derivation], sympy.Expr],
        symbol: sympy.Symbol,
        arguments: Sequence[Argument],
        *,
        source: str,
        status: str,
        errata: Sequence[Erratum] = (),
        max_digits: int = MAX_DIGITS,
        method: Method | None = None,
        doc: str | None = None,
        about: object = None,
    ) -> None:
        if status not in STATUSES:
            raise ValueError(f"status={status}: it must be one of {', '.join(STATUSES)}")
        self.name, self.source, self.status, self.errata = symbol.name, source, status, tuple(errata)
        self.about = about
        self._derive, self._symbol, self._arguments, self._max_digits = (
            derive,
            symbol,
            tuple(arguments),
            max_digits,
        )
        self._method: Any = method or Formula(lambda: self._derivation)
        self._expansion: Callable[..., sympy.Expr] | None = None
        self._recipe: tuple[Callable[..., Result], tuple[Any, ...]] | None = None  # the call that a pickle repeats
        self._description = inspect.cleandoc(doc or derive.__doc__ or "")
        ranges = "".join(f"{argument.name}: {argument.allowed}\n" for argument in self._arguments)
        self.__doc__ = (
            f"{self._description}\n\n{ranges}digits: significant digits, up to {max_digits}; a float if omitted\n\n"
            f"Source: {source}. Status: {status}.\n\n{inspect.cleandoc(Result.__doc__ or '').split(chr(10), 2)[2]}"
        )

    @property
    def __signature__(self) -> inspect.Signature:
        kind = inspect.Parameter
        given = [kind(a.name, kind.POSITIONAL_OR_KEYWORD) for a in self._arguments if a.name.isidentifier()]
        return inspect.Signature([*given, kind("digits", kind.KEYWORD_ONLY, default=None)])

    def __call__(self, /, *args: Any, digits: int | None = None, **kwargs: Any) -> Any:
        """A float good to 1e-12, or with `digits` a SymPy number right to its last digit. Arrays broadcast."""
        wanted = None if digits is None else count("digits", digits, 1, self._max_digits)
        given = bind(self.name, self._arguments, args, kwargs)
        with spoiling.reading(self.name, "value") as factor:
            found = evaluate(self.name, self._method, self._arguments, given, wanted)
        return found * factor.numerator / factor.denominator if factor else found

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self._recipe or _by_name(self) or super().__reduce_ex__(protocol)

    @property
    def _summary(self) -> str:
        return " ".join(self._description.split("\n\n")[0].split())

    @property
    def arguments(self) -> tuple[str, ...]:
        """The names of the arguments, in order."""
        return tuple(argument.name for argument in self._arguments)

    @property
    def derivation(self) -> Derivation:
        """The steps from the model's definition to the formula."""
        with spoiling.reading(self.name, "formula") as factor:
            return self._derivation._times(factor) if factor else self._derivation

    @property
    def expr(self) -> sympy.Expr:
        """The formula, in the arguments and in any unknowns that `equations` fix."""
        with spoiling.reading(self.name, "formula") as factor:
            return self._expr * factor if factor else self._expr

    @functools.cached_property
    def _derivation(self) -> Derivation:
        derivation = Derivation()
        derivation.conclusion = sympy.sympify(self._derive(derivation))
        return derivation

    @functools.cached_property
    def _expr(self) -> sympy.Expr:
        return self._derivation.unfolded(self._derivation.conclusion)

    @property
    def equations(self) -> ByName:
        """The equations of an implicit result, as {left: right}; empty for a closed form."""
        return ByName(self.derivation.equations)

    def series(self, at: Any = 0, terms: int = 3, **fixed: Any) -> sympy.Expr:
        """At most `terms` non-zero terms of the expansion in the first argument that is not fixed by keyword."""
        with spoiling.reading(self.name, "series") as factor:
            found = self._series(at, terms, fixed)
        return found * factor if factor else found

    def _series(self, at: Any, terms: int, fixed: dict[str, Any]) -> sympy.Expr:
        terms, point = count("terms", terms, 1, MAX_TERMS), exact(at, "at")
        free = [argument for argument in self._arguments if argument.name not in fixed]
        given = bind(self.name, self._arguments, (), {**{a.name: a.symbol for a in free}, **fixed})
        values = {a.symbol: x if a in free else a.read(x) for a, x in zip(self._arguments, given, strict=True)}
        try:
            if not free:
                raise NoExpansion("it has no free argument")
            if point not in free[0].also and not free[0].low <= point <= free[0].high:
                raise NoExpansion(f"{free[0].name} must be {free[0].allowed}")
            if self._expansion:
                found = self._expansion(point, terms, **{s.name: x for s, x in values.items()})
                if found is not None:
                    return found
            if free[0].integer and point.is_finite:
                raise NoExpansion(f"{free[0].name} is an integer")
            variable, from_below = free[0].symbol, point == exact(free[0].high)
            for condition, otherwise in self.derivation.requirements:
                if condition.subs(values).subs(variable, just_beyond(point, from_below)) is sympy.false:
                    raise NoExpansion(otherwise)
            return formula_series(self.derivation.solved(self.expr).subs(values), variable, point, terms, from_below)
        except NoExpansion as error:
            raise ValueError(f"no expansion of {self.name} is known at {point}: {error}") from None

    def latex(self, steps: bool = False, definitions: bool = False, *, width: int = latex.WIDTH) -> str:
        """LaTeX with no math delimiters: the formula, or with `steps` the whole derivation.

        `definitions` adds those of the named terms, of Dt and of H. Lines are broken at `width` points.
        """
        if steps:
            return latex.with_steps(self.derivation, definitions, width)
        return latex.aligned(self._rows(definitions), definitions, width)

    def plot(self, start: Any = None, stop: Any = None, ax: Any = None, **options: Any) -> Any:
        """Draw against the first argument not fixed by keyword, breaking the line at a jump; returns the Axes.

        The default range is 0 to 10, as far as the argument allows. Arguments fixed by arrays broadcast, to one
        labelled line each. Other keywords go to Matplotlib's `plot`.
        """
        from .plotting import draw

        return draw(self, start, stop, ax, options)

    def _rows(self, definitions: bool) -> list[tuple[sympy.Expr, sympy.Expr, str]]:
        """What is shown, as (left, right, relation). A bound or a leading order keeps the sign of its step."""
        rows = [(left, right, "=") for left, right in self._sides(definitions)]
        stated = [step for step in self.derivation if step.rhs == self.derivation.conclusion]
        if stated and stated[-1].relation != "=" and rows[0][0] == self._symbol:
            rows[0] = (stated[-1].lhs, rows[0][1], stated[-1].relation)
        return rows

    def _sides(self, definitions: bool) -> list[tuple[sympy.Expr, sympy.Expr]]:
        """The formula and its equations; short ones are written out unless definitions are wanted."""
        derivation = self.derivation
        solved = [(step.lhs, step.rhs) for step in derivation if step.lhs in list(derivation.equations)]
        rows = [(self._symbol, derivation.conclusion), *dict(solved).items()]
        rows = [(left, derivation.definitions.get(left, right) if left == right else right) for left, right in rows]
        rows = [(left, right) for left, right in rows if left != right] or rows
        if definitions:
            named = dict(rows)
            for name, value in reversed(derivation.definitions.items()):
                used = (side for row in rows for side in row)
                if name not in named and any(side.has(name if name.is_Symbol else name.func) for side in used):
                    rows.append((name, value))
            return [*rows, *((constant.label, constant.definition) for constant in latex.constants(rows))]
        unfolded = [(left, derivation.unfolded(right)) for left, right in rows]
        return unfolded if sum(sympy.count_ops(right) for _, right in unfolded) < 60 else rows

    def __repr__(self) -> str:
        heading = f"{self.name}({', '.join(self.arguments)}): {self._summary}"
        equations = (textwrap.indent(terminal.equation(*row), "    ") for row in self._rows(definitions=True))
        notes = [f"Status: {self.status}. Source: {self.source}.", *(f"Erratum. {e}" for e in self.errata)]
        return "\n\n".join([textwrap.fill(heading, 79), *equations, *(textwrap.fill(note, 79) for note in notes)])

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex(definitions=True, width=450)}$"


def result(
    symbol: sympy.Symbol, *arguments: Argument, **details: Any
) -> Callable[[Callable[[Derivation], sympy.Expr]], Result]:
    """Turn a function that writes a derivation, and returns its conclusion, into a result."""
    return lambda derive: Result(derive, symbol, arguments, **details)


def stable_form(of: Result) -> Callable[[Hook], Hook]:
    """Evaluate this equal expression, `f()`, instead of the conclusion. A claim must show that they agree."""
    return _hook(of._method, "stable_form")


def special_values(of: Result) -> Callable[[Hook], Hook]:
    """`f(**exact_arguments)` gives exact values that the formula cannot, such as limits; else None."""
    return _hook(of._method, "special_values")


def algorithm(of: Result) -> Callable[[Hook], Hook]:
    """`f(ctx, **exact_arguments)` computes the value in the mpmath context; it is confirmed like any other."""
    return _hook(of._method, "algorithm")


def expansion(of: Result) -> Callable[[Hook], Hook]:
    """`f(at, terms, **arguments)` gives the series, or None to expand the formula. Free arguments are symbols."""
    return _hook(of, "_expansion")


def _hook(target: Any, attribute: str) -> Callable[[Hook], Hook]:
    def attach(function: Hook) -> Hook:
        setattr(target, attribute, function)
        return function

    return attach


class Group:
    """Results that belong together, such as the alpha and the epsilon of a transition."""

    name = ""
    _unlisted: tuple[str, ...] = ()  # members that have no value, and stay out of the catalogue

    def __init__(self, doc: str, **members: "Result | Group") -> None:
        self.__doc__ = doc
        vars(self).update(members)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{self.name} has no {name!r}; it has {', '.join(self._members())}")

    def __reduce_ex__(self, protocol: Any) -> Any:
        return _by_name(self) or super().__reduce_ex__(protocol)

    def _members(self) -> dict[str, Any]:
        return {name: x for name, x in vars(self).items() if isinstance(x, Result | Group) and name[0] != "_"}

    def _rename(self, name: str) -> None:
        self.name = name
        for key, member in self._members().items():
            rename(member, f"{name}.{key}")

    def __repr__(self) -> str:
        lines = (f"  {found.name}({', '.join(found.arguments)})" for found in results_in(self))
        return "\n".join([textwrap.fill(f"{self.name}: {inspect.cleandoc(self.__doc__ or '')}", 79), *lines])


def _by_name(member: Result | Group) -> Any:
    """A built-in result is pickled as its name, since generated code cannot be."""
    subject, _, path = member.name.partition(".")
    with contextlib.suppress(ImportError, AttributeError, ValueError):
        if pkgutil.resolve_name(address := f"theory.{subject}:{path}") is member:
            return pkgutil.resolve_name, (address,)
    return None


def rename(member: Result | Group, name: str) -> None:
    """Give a result, or a group and its members, their attribute path."""
    if isinstance(member, Group):
        member._rename(name)
    else:
        member.name = name


def results_in(member: Result | Group) -> Iterator[Result]:
    if isinstance(member, Result):
        yield member
    else:
        for name, inner in member._members().items():
            yield from results_in(inner) if name not in member._unlisted else ()
