"""The two bounds on which a proved integral rests. In use they have room to spare, which would hide a fault."""

import pytest
from flint import arb
from sympy import Rational, asinh, atan, cosh, exp, log, sin, sinh, sqrt, tanh

from theory import H, t
from theory.core.arithmetic.precision import working_precision
from theory.core.proofs.balls import FUNCTIONS, Between
from theory.core.proofs.effort import Effort
from theory.core.proofs.ellipses import sizes_on_ellipse
from theory.core.proofs.evaluation import Evaluation
from theory.core.proofs.formulas import Formulas
from theory.core.proofs.tails import beyond
from theory.core.proofs.tape import Tape

SHAPES = [
    H(2 * t - 1),
    1 / H(t / 2),
    H(3 * t) * log(H(3 * t)),
    log(cosh(2 * t + 1)) - t,
    tanh(4 * t) / (1 + exp(-t)),
    sinh(t) * sqrt(1 + t**2) - exp(sqrt(2 + t**2)),
    t**5 * sin(3 * t) + atan(2 * t) * asinh(t),
    log(Between(t, t + 2, 2)),
    cosh(t) ** Rational(-3, 2) + exp(-exp(t)),
]
NODES = 32


@pytest.fixture(params=SHAPES, ids=str)
def integrand(request):
    with working_precision(1000):
        tape = Tape([request.param * exp(-(t**2) / 2)], t)
        constants = Evaluation(Formulas(), {}, Effort(1000))(tape.constants)
        yield tape, constants, lambda x: tape.run(FUNCTIONS, constants, x)[0]


@pytest.mark.parametrize("side", [1, -1])
def test_a_tail_stays_below_its_bound(integrand, side):
    tape, constants, at = integrand
    bounds = {edge: found[0] for edge in (1, 2, 4, 9) if (found := beyond(tape, constants, arb(side * edge), side))}
    assert 9 in bounds
    for edge, bound in bounds.items():
        assert sum(abs(at(side * (edge + arb(2 * j + 1) / 100))) for j in range(150)) / 50 < bound


def test_chebyshev_coefficients_fall_as_the_ellipse_promises(integrand):
    tape, constants, at = integrand
    panels = [(arb(centre), arb(half)) for centre in (-7, -1, 0, 0.5, 3, 9) for half in (1 / 16, 1 / 4, 1, 2)]
    bounded = [(*panel, found[0]) for panel in panels if (found := sizes_on_ellipse(tape, constants, *panel, 4))]
    assert len(bounded) >= 6
    angles = [arb(2 * j + 1) / (2 * NODES) for j in range(NODES)]
    for centre, half, size in bounded:
        values = [at(centre + half * angle.cos_pi()) for angle in angles]
        for k in (0, 1, 3, 8, 20):
            mean = sum(value * (k * angle).cos_pi() for value, angle in zip(values, angles, strict=True)) / NODES
            assert abs(mean) < size / 4**k
