"""The Ising perceptron, whose weights are +1 or -1 (Van den Broeck 1994, section 2.5).

The annealed results come from counting students, and the quenched ones from the replica method.
"""

import functools
from collections.abc import Callable

import sympy
from sympy import Piecewise, S, acos, asin, binomial, log, oo, pi, sin, sqrt

from .core import ALPHA, Argument, Derivation, Erratum, Group, lecture, publish, result, special_values, symbols
from .core.symbolic import Label, R, alpha
from .replica.about import About, Annealed
from .replica.ensembles.calculation import Calculation, Formulas
from .replica.ensembles.ensemble import Ensemble
from .replica.ensembles.hats import HatForm
from .replica.ensembles.recipe import teacher_system
from .replica.ensembles.statement import ENTROPY, Statement
from .replica.ensembles.symmetry import Symmetry, never
from .replica.model import STATE, BuiltIn, Notes, Perceptron
from .replica.notation import G_E, G_S
from .replica.parts import channels, priors
from .replica.setup import MAX_BETA
from .saddle.system import Equation

x, alpha_beta = sympy.Symbol("x", positive=True), Label("alpha_beta", r"\alpha\beta", positive=True)
n, p, k = sympy.symbols("n p k", integer=True, nonnegative=True)
h, f = sympy.Symbol("h", positive=True), sympy.Symbol("f")
MEAN_COUNT = Label("<Omega>", r"\langle\Omega\rangle")
_SIZES = Argument(n, 1, 10**6, integer=True), Argument(p, 0, 10**9, integer=True), Argument(k, 0, 10**6, integer=True)
_SURVIVAL = r"Each survives an example with the chance $1 - \varepsilon$, whose logarithm is the energy exponent"
_HOT = r"As $\beta \to 0$ the mistakes self-average to $p\varepsilon$, which gives the energy exponent"
_COMPETITION = (
    "The mean weight of these students is $e^{nf}$, where the entropy favours $x = 1/2$ and the energy $x = 0$:"
)
Energy = Callable[[sympy.Expr], sympy.Expr]

SIGN = Erratum(
    lecture("Eq. 13"),
    "-alpha ln(1 - epsilon)",
    "+alpha ln(1 - epsilon)",
    "Each example removes students, so the term is negative.",
    claim="transitions.exponent_is_the_limit",
)
JUMP = Erratum(
    lecture("section 2.5"),
    "epsilon = .257 before the jump",
    "0.254256",
    "Eq. 13 gives .257 at alpha = 1.4345, a little short of the transition at 1.44797.",
    claim="transitions.error_before_the_jump",
)
QUENCHED = Erratum(
    lecture("section 2.5"),
    "alpha = 1.23",
    "1.24468",
    "The replica-symmetric entropy is still positive at 1.23, so ising.quenched.one_step changes nothing there.",
    claim="transitions.quenched_transition",
)


class _Counted(BuiltIn):
    @functools.cached_property
    def annealed(self) -> Ensemble:
        """Ising students, counted on average."""
        return annealed


model = _Counted(
    priors.Ising(),
    channels.Sign(),
    f"{__name__}:model",
    quenched=Notes(source=lecture("section 2.5"), errata={"transition.alpha": [QUENCHED]}),
    bayes=Notes(source=lecture("sections 2.4 and 2.5")),
)


def _shell(d: Derivation, share: sympy.Expr) -> tuple[sympy.Expr, sympy.Expr]:
    """The overlap and the error of the students who differ from the teacher in this share of their weights."""
    wrong = "a share $x$ of its" if share == x else "$k$ of its $n$"
    cosine = d.step(f"A student with {wrong} weights wrong has the overlap", R, (1 - share) - share)
    text = r"It errs on the wedge of patterns between its plane and the teacher's, whose share is"
    return cosine, d.lemma("replica.disagreement", text, symbols.epsilon, acos(cosine) / pi)


def _stirling(d: Derivation) -> sympy.Expr:
    size, y, u = sympy.symbols("n y u", positive=True)
    log_factorial = sympy.Lambda(u, sympy.loggamma(1 / y).nseries(y, 0, 1).removeO().subs(y, 1 / u) + log(u))
    count = log_factorial(size) - log_factorial(size * x) - log_factorial(size * y)
    entropy = sympy.expand(sympy.expand(count).coeff(size).subs(y, 1 - x))
    text = r"There are $\binom{n}{xn} = e^{n G_S}$ such students, so Stirling's formula gives the entropy exponent"
    return d.define(text, G_S, sympy.collect(sympy.expand(entropy), [log(x), log(1 - x)]))


def _competition(d: Derivation, error: sympy.Expr, energy: Energy, load: sympy.Symbol, text: str) -> sympy.Expr:
    """The exponent of a shell, when each example adds `energy(epsilon)` to it."""
    entropy = _stirling(d)
    return d.step(_COMPETITION, f, entropy + load * d.define(text, G_E, energy(error)))


@result(MEAN_COUNT, *_SIZES, source=lecture("Eq. 13"), status="exact")
def _mean_count(d: Derivation) -> sympy.Expr:
    """Mean number of students with k wrong weights that survive p Gaussian examples."""
    d.require(k <= n, "no more than n weights can be wrong")
    _, error = _shell(d, k / n)
    text = "Each survives $p$ independent examples with the same chance."
    return d.step(text, MEAN_COUNT, binomial(n, k) * (1 - error) ** p)


@special_values(_mean_count)
def _opposite_of_the_teacher(n: sympy.Expr, p: sympy.Expr, k: sympy.Expr) -> int | None:
    return int(p == 0) if k == n else None  # it errs on every example


@result(f, ALPHA, Argument(x, 0, 1), source=lecture("Eq. 13"), status="annealed", errata=[SIGN])
def _exponent(d: Derivation) -> sympy.Expr:
    """Exponent of the mean number of surviving students with a share x of wrong weights."""
    return _competition(d, _shell(d, x)[1], lambda e: log(1 - e), alpha, _SURVIVAL)


def _counting(topic: str, energy: Energy, load: sympy.Symbol, text: str) -> Calculation:
    """The shell that dominates the count."""
    d = Derivation(topic, simplify=True)
    cosine, error = _shell(d, x)
    exponent = _competition(d, error, energy, load, text)
    counted, spent = d.unfolded(exponent).as_independent(load, as_Add=True)
    text = "The largest shell dominates, where the slope $h$ of the entropy balances that of the energy:"
    gain = d.step(text, h, sympy.cancel(counted.diff(x)))
    slope = spent.diff(x).replace(lambda e: e.is_Pow and e.exp == -S.Half, lambda e: e.base.factor() ** e.exp)
    d.equations[h] = cost = d.step(text, h, -slope)
    odds, balanced = sympy.exp((gain / gain.coeff(log(1 - x))).expand()), sympy.exp(h / gain.coeff(log(1 - x)))
    text = "The first of these gives the share of wrong weights:"
    d.equations[x] = share = d.step(text, x, sympy.solve_linear(odds, balanced, [x])[1].factor())
    formulas = {"overlap": cosine, "epsilon": error, "test_error": error}
    formulas |= {"entropy": exponent, "potential": exponent - log(2)}

    def saddle(formulas: Formulas) -> HatForm:
        # The half angle keeps digits as x vanishes, and the tanh as h does.
        stable = {acos(1 - 2 * x): 2 * asin(sqrt(x)), load: alpha}
        observables = {name: d.unfolded(value).xreplace(stable) for name, value in formulas.items()}
        overlap = formulas["overlap"].xreplace({1 - 2 * x: sympy.tanh(h / 2)})
        sides = (h, gain), (h, cost.xreplace(stable)), (x, share), (overlap, formulas["overlap"])
        teacher = teacher_system(S.Zero, -log(2), x=0, h=oo)
        return HatForm(
            drives={h: cost.xreplace(stable) / alpha},
            stages=({x: share}, {alpha_beta: alpha}),
            observables=observables | {"overlap": overlap},
            printed=tuple(Equation.of(left, right) for left, right in sides),
            spread=x,
            discrete=True,
            perfect=lambda: teacher,
            cusp=True,
            limit=lambda: teacher,
        )

    # At a double root the two sides of the balance also agree in their logarithmic derivatives.
    factors = (factor.as_base_exp() for factor in sympy.Mul.make_args(cost))
    rates = [power * base.diff(x) / base / gain.diff(x) for base, power in factors]
    angular, algebraic = (sympy.Add(*part) for part in sympy.sift(rates, lambda e: e.has(acos), binary=True))
    conditions = {
        "transition": (d.unfolded(exponent), S.Zero),
        "spinodal": (1 / h, sympy.factor(angular) + sympy.factor(algebraic)),
    }
    name = ENTROPY if load == alpha else f  # at a temperature the exponent holds an energy too
    statement = Statement(d, formulas["potential"], {h: cost, x: share}, {}, exponent, load, name, {h: gain})
    symmetry = Symmetry(statement, formulas, never("annealed", discrete=True))
    return Calculation(d, formulas, saddle, statement, conditions, symmetry=symmetry)


@result(sympy.Symbol("epsilon_worst"), ALPHA, source=lecture("Fig. 3b"), status="annealed", limits={0: 1, oo: 0})
def _worst_epsilon(d: Derivation) -> sympy.Expr:
    """Error of the worst student of the version space."""
    e, last = symbols.epsilon, sympy.Symbol("epsilon_c", positive=True)
    exponent = d.unfolded(d.use(_exponent)).subs(acos(1 - 2 * x), pi * e)
    exponent = exponent.subs(1 - x, sympy.cos(pi * e / 2) ** 2).subs(x, sin(pi * e / 2) ** 2)
    entropy, energy = exponent.subs(alpha, 0), exponent.diff(alpha)
    text = r"In terms of $\varepsilon$, a shell dies out where $f = 0$, at"
    alpha_of = d.define(text, sympy.Function("a")(e), -entropy / energy)
    sine, cosine = sin(pi * e / 2), sympy.cos(pi * e / 2)
    slope = entropy.diff(e).subs(log(sine**2), log(cosine**2) + 2 * log(sympy.tan(pi * e / 2)))
    balance = -sympy.factor(slope).subs(sine, sin(pi * e) / (2 * cosine)) / energy.diff(e)
    text = "The last shell to go is at the maximum of that, where $f$ is also stationary."
    d.solve(text, alpha_of.subs(e, last), balance.subs(e, last), last, (0, 1))
    d.solve("Until then the worst student is the larger root of", alpha, alpha_of, e, (last, 1))
    text = "Afterwards only the teacher is left."
    return d.step(text, sympy.Symbol("epsilon_worst"), Piecewise((e, alpha <= alpha_of.subs(e, last)), (0, True)))


annealed = Ensemble(
    "Ising students, counted on average.",
    lambda _: _counting("counting", lambda e: log(1 - e), alpha, _SURVIVAL),
    STATE,
    about=functools.partial(About, model, Annealed()),
    others={"worst_epsilon": _worst_epsilon, "exponent": _exponent, "mean_count": _mean_count},
    source=lecture("Eq. 11-13"),
    status="annealed",
    errata={"transition.epsilon": [JUMP], "transition.alpha": [JUMP], "entropy": [SIGN]},
    max_digits=2000,
)
quenched, bayes, thermal, minimise = model.quenched, model.bayes, model.thermal, model.minimise

_WARM = Notes(source="Seung, Sompolinsky and Tishby (1992)", ranges={"beta": (0, MAX_BETA)})
_warm = BuiltIn(priors.Ising(), channels.Sign(), f"{__name__}:_warm", thermal=_WARM)
freezing = _warm.thermal(sympy.Symbol("beta")).freezing

# These are models of their own, since a result takes the name under which it is published.
_of_signs = Perceptron(priors.Ising(), channels.Sign()).quenched.one_step
glass = Group(
    "The poor students beyond the transition, who stay behind as a metastable glass.", spinodal=_of_signs.spinodal
)
_of_a_sphere = Perceptron(priors.Spherical(), channels.Sign()).student(priors.Ising()).one_step
ground_state = Group(
    "The Ising students who make the fewest mistakes on the examples of a spherical teacher.",
    epsilon=_of_a_sphere.epsilon,
    nu=_of_a_sphere.nu,
)

high_temperature = Ensemble(
    "Ising students at a high temperature, where only the product of alpha and beta counts and annealing is exact.",
    lambda _: _counting("high_temperature", lambda e: -e, alpha_beta, _HOT),
    ("overlap", "epsilon", "potential"),
    load=alpha_beta,
    source=lecture("sections 2.5 and 2.6"),
    status="exact",
    max_digits=2000,
)

publish(
    globals(),
    "model",
    "thermal",
    "minimise",
    aliases={"ising-gibbs": "quenched"},
    keywords={
        "*": "binary perceptron, binary weights, discrete weights",
        "quenched": "Gibbs",
        "*.transition.*": "perfect generalization",
        "quenched.transition": "Gyorgyi",
        "annealed.transition": "Gardner-Derrida",
        "freezing": "frozen, zero entropy",
    },
)
