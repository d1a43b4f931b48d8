"""Rules for products, sums, logarithms and exponentials. Each gives equal forms, and the caller takes the shortest."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import sympy
from sympy import Add, Mul, S, exp, log

from ..symbolic import Average, H
from .signs import Power, Signs, factors, is_algebraic, is_root
from .size import is_expandable, shortest, size

Forms = Iterator[sympy.Expr]
Tidy = Callable[[sympy.Expr], sympy.Expr]


def cancelled(product: sympy.Expr, signs: Signs) -> sympy.Expr:
    """With its factors factored, so that they cancel. A root is split only among factors of known sign."""
    powers = [x for base, power in factors(product) for x in _split(base, power, signs)]
    found = Mul(*(base**power for base, power in powers))
    by_exponent: dict[sympy.Expr, list[sympy.Expr]] = defaultdict(list)
    rest = []
    for factor in Mul.make_args(found):
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if base.free_symbols and power.is_Rational and is_algebraic(base):
            by_exponent[power].append(base)
        else:
            rest.append(factor)
    return Mul(*rest, *(x for power, bases in by_exponent.items() for x in _regrouped(bases, power, signs)))


def _split(base: sympy.Expr, power: sympy.Expr, signs: Signs) -> list[Power]:
    if power.is_Integer:
        backwards = base.is_Add and (signs.of(base) or sympy.sign(base.as_coeff_Add()[0])) < 0
        return [(S.NegativeOne, power), (-base, power)] if backwards else [(base, power)]
    if not (power.is_Rational and base.free_symbols and is_algebraic(base) and is_expandable(base)):
        return [(base, power)]
    known, rest = [], S.One
    for factor, k in factors(base):
        sign = signs.of(factor) if k.is_Integer else 0
        if sign:
            known.append((sign * factor, k * power))
        rest *= (sign or factor) ** k
    return (
        [*known, (shortest([rest, sympy.expand(rest)]), power)] if rest.free_symbols or rest == 1 else [(base, power)]
    )


def _regrouped(bases: list[sympy.Expr], power: sympy.Expr, signs: Signs) -> list[sympy.Expr]:
    """(1 - x)(1 + x) is 1 - x^2 again, if that is shorter."""
    apart, whole = [base**power for base in bases], Mul(*bases)
    common = power.is_Integer and not all(base.is_Add for base in bases)  # as x is in x (1 + y)
    if len(bases) < 2 or common or not is_expandable(whole) or not (whole := sympy.expand(whole)).is_Add:
        return apart
    joined = [(-whole) ** power, (-1) ** power] if power.is_Integer and signs.of(whole) < 0 else [whole**power]
    return joined if size(joined[0]) < size(Mul(*apart)) - 1 else apart


def one_exponential(product: sympy.Expr, tidy: Tidy) -> Forms:
    """With its exponentials joined, and with that one taken into a sum that divides it."""
    powers, others = sympy.sift(Mul.make_args(product), lambda x: x.func is exp, binary=True)
    if not powers:
        return
    exponent = tidy(Add(*(x.exp for x in powers)))
    yield Mul(exp(exponent), *others)
    for i, factor in enumerate(others):
        base, power = factor.as_base_exp()
        if base.is_Add and power.is_Integer and base.has(exp):
            terms = [_joined(term * exp(exponent / power)) for term in base.args]
            if any(x.has(exp) and not y.has(exp) for x, y in zip(base.args, terms, strict=True)):
                number, scaled = Add(*terms).primitive()
                yield Mul(number**power, tidy(scaled) ** power, *others[:i], *others[i + 1 :])


def _joined(product: sympy.Expr) -> sympy.Expr:
    powers, others = sympy.sift(Mul.make_args(product), lambda x: x.func is exp, binary=True)
    return Mul(exp(Add(*(x.exp for x in powers))), *others)


def by_kind(expr: sympy.Expr, is_coefficient: Callable[[sympy.Expr], bool]) -> dict[sympy.Expr, sympy.Expr]:
    """A sum as {kind of term: its coefficient}. Only brackets that hold more than coefficients are multiplied out."""
    found: dict[sympy.Expr, sympy.Expr] = defaultdict(lambda: S.Zero)
    for term in Add.make_args(expr):
        parts = [(S.One, S.One)]
        for factor in Mul.make_args(term):
            if is_coefficient(factor):
                inner = {S.One: factor}
            else:
                inner = by_kind(factor, is_coefficient) if factor.is_Add else {factor: S.One}
            parts = [(kind * other, c * d) for kind, c in parts for other, d in inner.items()]
        for kind, coefficient in parts:
            found[kind] += coefficient
    return found


def collected(total: sympy.Expr, signs: Signs, tidy: Tidy) -> Forms:
    """With like terms joined, and with a common factor in front."""
    if not is_expandable(total):
        return
    if is_algebraic(total):
        expanded = sympy.expand(total)
        for form in dict.fromkeys([expanded, _by_denominator(expanded, signs)]):
            yield Add(*(cancelled(term, signs) for term in Add.make_args(form)))
        yield cancelled(total, signs)
        return
    numbers = Add(*(x for x in total.args if x.is_number and x.has(log)))
    if numbers.is_Add and (fewer := _by_primes(numbers)) != numbers and size(fewer) < size(numbers):
        yield tidy(total - numbers + fewer)
    kinds = by_kind(total, is_algebraic)
    grouped = Add(*(tidy(tidy(c) * kind) if (c * kind) != total else total for kind, c in kinds.items()))
    yield grouped
    common = sympy.factor_terms(grouped, sign=False).as_coeff_Mul()[1]
    if grouped.is_Add and common.is_Mul:
        outside = Mul(*(x for x in common.args if not x.is_Add))
        yield outside * Add(*(term / outside for term in grouped.args))


def _by_primes(numbers: sympy.Expr) -> sympy.Expr:
    """ln 4 - ln(2/3) as ln 2 + ln 3, or as ln 6."""

    def split(x: sympy.Expr) -> sympy.Expr:
        small = x.is_Rational and x > 0 and x.p * x.q < 10**9
        return Add(*(k * log(prime) for prime, k in sympy.factorrat(x).items())) if small else log(x)

    found = sympy.expand_mul(numbers.replace(log, split))
    whole = Add(*(x for x in Add.make_args(found) if x.as_coeff_Mul()[0] in range(-9, 10)))
    return shortest([found, found - whole + log(exp(whole))])


def _by_denominator(total: sympy.Expr, signs: Signs) -> sympy.Expr:
    groups = sympy.sift(Add.make_args(total), lambda term: term.as_coeff_Mul()[1].as_numer_denom()[1])
    return Add(*(shortest([Add(*terms), cancelled(Add(*terms), signs)]) for terms in groups.values()))


def over_exponentials(total: sympy.Expr) -> Forms:
    """Terms that are fractions in one exponential and its inverse, as logistic functions are, over one denominator."""
    y, found = sympy.Dummy(positive=True), S.Zero

    def generator(term: sympy.Expr) -> sympy.Expr | None:
        exponents = {shortest(sympy.ordered([x.exp, -x.exp])) for x in term.atoms(exp)}
        return exponents.pop() if len(exponents) == 1 and term.atoms(sympy.Function) == term.atoms(exp) else None

    for x, terms in sympy.sift(total.args, generator).items():
        part = Add(*terms)
        if x is not None and terms[1:]:
            fraction = part.xreplace({exp(x): y, exp(-x): 1 / y})
            if is_algebraic(fraction) and all(map(is_expandable, Add.make_args(fraction))) and len(terms) < 5:
                part = shortest([part, sympy.factor(fraction).xreplace({y: exp(x)})])
        found += part
    yield found


def complemented(total: sympy.Expr) -> Forms:
    """H(x) = 1 - H(-x), in a sum that has a constant or the mirrored tail to take it up."""
    tails = {x for term in total.args for x in Mul.make_args(term) if isinstance(x, H)}
    for tail in sympy.ordered(tails):
        other = H(-tail.args[0])
        if other in tails or (len(tails) == 1 and len(total.args) <= 3):
            yield total.xreplace({tail: 1 - other})


def cleared(product: sympy.Expr) -> Forms:
    """a (1 - x/a) as a - x, for a letter or a number a. The chance of a label keeps the form that it has elsewhere."""
    for total, power in (x.as_base_exp() for x in Mul.make_args(product)):
        if total.is_Add and power.is_Integer and not total.has(H) and not is_algebraic(total):
            number, whole = total.primitive()
            yield Mul(product / total**power, number**power, whole**power)
        below = {x.base for term in total.args for x in Mul.make_args(term) if x.is_Pow and x.exp == -1}
        for a in sympy.ordered(x for x in below if x.is_Atom and total.is_Add and power.is_Integer):
            yield product / (a**power * total**power) * Add(*(a * term for term in total.args)) ** power


def split_logarithm(call: sympy.Expr, signs: Signs) -> Forms:
    """The logarithm of a product of factors that are not negative, as a sum."""
    if call.args[0].is_number or call.args[0].is_Add:
        return
    powers = [x.as_base_exp() for x in Mul.make_args(call.args[0])]
    known, rest = sympy.sift(powers, lambda x: signs.of(x[0]) > 0 or is_root(x[1]), binary=True)
    yield Add(*(power * log(base) for base, power in known), log(Mul(*(base**power for base, power in rest))))


def logarithms_out(call: sympy.Expr) -> Forms:
    """exp(a ln u + b) as u^a exp(b)."""
    if is_expandable(call.exp):
        kinds = by_kind(call.exp, lambda x: not x.has(log))
        logs = {kind: c for kind, c in kinds.items() if kind.func is log}
        rest = Add(*(c * kind for kind, c in kinds.items() if kind not in logs))
        yield from [Mul(exp(rest), *(kind.args[0] ** c for kind, c in logs.items()))] * bool(logs)


def constants_moved(formula: sympy.Expr) -> Forms:
    """With the numbers in logarithms taken out, or with a term such as ln 2 taken into an averaged one."""
    calls = (x for x in formula.atoms(log) if x.args[0].free_symbols and not x.has(H))
    contents = {x: sympy.factor_terms(x.args[0]).as_coeff_Mul()[0] for x in calls}
    yield formula.xreplace({x: log(x.args[0] / c) + log(c) for x, c in contents.items() if c.is_Rational and c > 0})
    terms = Add.make_args(formula)
    for number in (x for x in terms if x.func is log and x.args[0].is_Rational):
        for mean in (x for x in terms if isinstance(x, Average) and x.args[0].func is log):
            yield formula - number - mean + Average(log(number.args[0] * mean.args[0].args[0]), mean.args[1])
