"""The search for the shortest form of a formula, bounded by a number of steps."""

import contextlib
from collections.abc import Iterator, Sequence

import sympy
from sympy import Add, Mul, S, exp, log

from ..symbolic import Average
from ..symbolic.average import substituted
from . import algebra, gaussian, hyperbolic
from .algebra import Forms
from .signs import Signs
from .size import shortest, size

MAX_STEPS = 900  # parts of a formula that may be rewritten
_DEPTH, _WIDTH = 4, 2  # rules in a row on one average, and forms kept after each
_DETOUR = 2  # how many times longer a form may be, and yet be rewritten further
_ON_AVERAGES = (
    gaussian.closed,
    gaussian.half_lines,
    gaussian.multiplied_out,
    gaussian.absorbed,
    gaussian.by_parts,
    gaussian.field_reflected,
)


class _OutOfSteps(Exception):
    pass


def search(formula: sympy.Expr, identities: Sequence[sympy.Expr] = ()) -> sympy.Expr | None:
    """The shortest form found, or None if the steps ran out before the first. Each of `identities` vanishes."""
    best, searcher = None, _Search(Signs(formula))
    with contextlib.suppress(_OutOfSteps):
        for best in searcher.improvements(formula, identities):  # noqa: B007
            pass
    return best if best is None else shortest([best, *gaussian.joined(best)])


class _Search:
    def __init__(self, signs: Signs) -> None:
        self._signs, self._steps = signs, 0
        self._tidied: dict[sympy.Expr, sympy.Expr] = {}
        self._searched: dict[sympy.Expr, sympy.Expr] = {}

    def improvements(self, formula: sympy.Expr, identities: Sequence[sympy.Expr]) -> Iterator[sympy.Expr]:
        """Ever shorter forms. A rule for the whole formula is kept if it shortens that."""
        yield (best := self._tidy(formula))
        yield (best := self._with_averages(best))
        while True:
            shifted = [best + sign * x for x in identities for sign in (1, -1)]
            forms = dict.fromkeys([best, *shifted, *hyperbolic.squares(best), *algebra.constants_moved(best)])
            found = shortest(x if x == best else self._with_averages(self._tidy(x)) for x in forms)
            if found == best:
                return
            yield (best := found)

    def _with_averages(self, expr: sympy.Expr) -> sympy.Expr:
        """Each average, with its coefficient, in the shortest form that a few rules in a row give."""
        if not expr.has(Average) or _is_opaque(expr):
            return expr
        if expr not in self._searched:
            if any(isinstance(x, Average) for x in Mul.make_args(expr)):
                self._searched[expr] = self._rewritten(expr)
            else:
                self._searched[expr] = self._tidy(expr.func(*map(self._with_averages, expr.args)))
        return self._searched[expr]

    def _rewritten(self, term: sympy.Expr) -> sympy.Expr:
        seen, latest = dict.fromkeys([term]), [term]
        for _ in range(_DEPTH):
            forms = dict.fromkeys(self._tidy(x) for form in latest for x in self._by_one_rule(form))
            new = (x for x in forms if x not in seen and (x.has(Average) and size(x) <= _DETOUR * size(term)))
            latest = sorted(new, key=size)[:_WIDTH]
            seen |= forms
        return shortest(seen)

    def _by_one_rule(self, form: sympy.Expr) -> Forms:
        """Each rule acts on every average that it can, by its first form and then by its others."""
        means = list(sympy.ordered(_outermost(form)))
        for rule in _ON_AVERAGES:
            forms = {mean: found for mean in means if (found := list(rule(mean, self._signs)))}
            for k in range(max(map(len, forms.values()), default=0)):
                yield form.xreplace({mean: found[min(k, len(found) - 1)] for mean, found in forms.items()})

    def _tidy(self, expr: sympy.Expr) -> sympy.Expr:
        """From the inside outwards, by the rules that need no search."""
        if expr.is_Atom or _is_opaque(expr):
            return expr
        if expr not in self._tidied:
            self._steps += 1
            if self._steps > MAX_STEPS:
                raise _OutOfSteps
            self._tidied[expr] = expr  # a rule may come back to it
            self._tidied[expr] = found = self._average(*expr.args) if isinstance(expr, Average) else self._node(expr)
            self._tidied.setdefault(found, found)
        return self._tidied[expr]

    def _node(self, expr: sympy.Expr) -> sympy.Expr:
        found = expr.func(*map(self._tidy, expr.args))
        if found.is_Add:
            sums = [found, *(x for x in algebra.complemented(found) if x.is_Add)]
            forms = [x for total in sums for x in algebra.collected(total, self._signs, self._tidy)]
            others = [*hyperbolic.paired(found, self._tidy), *algebra.over_exponentials(found)]
            forms += [self._tidy(x) for x in others if x != found]
        elif found.is_Mul or found.is_Pow:
            found = shortest([algebra.cancelled(found, self._signs), found])
            forms = [*algebra.one_exponential(found, self._tidy), *algebra.cleared(found), *hyperbolic.quotients(found)]
        elif found.func is log:
            sums = list(hyperbolic.paired(found.args[0], self._tidy)) if found.args[0].is_Add else []
            calls = [found, *(log(x) for x in sums if x.is_Mul)]  # a cosh pays only once its factors are out
            forms = [self._tidy(x) for call in calls for x in algebra.split_logarithm(call, self._signs) if x != found]
            if forms and any(x.is_Pow and not x.exp.is_Integer for x in Mul.make_args(found.args[0])):
                return forms[0]  # no one leaves a root in a logarithm
        elif found.func is exp:
            found = next(map(self._tidy, algebra.logarithms_out(found)), found)
            forms = []
        else:
            forms = []
        return shortest([found, *forms])

    def _average(self, integrand: sympy.Expr, t: sympy.Symbol) -> sympy.Expr:
        """Of f(t) and f(-t), each term takes the shorter, so that mirrored terms meet. An odd one vanishes."""
        terms = gaussian.linear(self._tidy(integrand), t)
        found = {}
        for mean in (x for x in _outermost(terms) if x.args[1] == t):
            own = mean.args[0]
            mirrored = self._tidy(substituted(own, {t: -t}))
            parts = {x: x.as_independent(t, as_Add=False)[1] for x in (own, mirrored)}  # tanh gives up its sign
            forms = sorted(parts, key=lambda x: (size(parts[x]), parts[x].sort_key()))
            found[mean] = (
                S.Zero
                if mirrored == -own and gaussian.has_no_pole(own, t, self._signs)
                else gaussian.linear(forms[0], t)
            )
        return Add(*(term.xreplace(found) for term in Add.make_args(terms)))


def _is_opaque(expr: sympy.Basic) -> bool:
    """Cases, integrals, sums and the like are left as they are."""
    plain = expr.is_Add or expr.is_Mul or expr.is_Pow or isinstance(expr, Average | sympy.Function)
    return not plain or isinstance(expr, sympy.Piecewise) or not all(isinstance(x, sympy.Expr) for x in expr.args)


def _outermost(expr: sympy.Basic) -> set[Average]:
    if isinstance(expr, Average):
        return {expr}
    return set() if _is_opaque(expr) else set().union(*map(_outermost, expr.args))
