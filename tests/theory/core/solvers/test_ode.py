import numpy as np
import pytest

from theory import PrecisionError
from theory.core.arithmetic.backends import digits_arithmetic
from theory.core.solvers import ode


def oscillator(arithmetic, t, x, v):
    return v, -x


@pytest.mark.parametrize("second_opinion", [False, True])
def test_floats_at_any_times(second_opinion):
    times = np.array([20, 1e-200, 0.3, 1e-9, 7])
    x, v = ode.in_floats(oscillator, [0, 1], times, second_opinion)
    assert x == pytest.approx(np.sin(times), rel=1e-13, abs=0)
    assert v == pytest.approx(np.cos(times), rel=1e-13, abs=0)


def test_many_digits():
    arithmetic = digits_arithmetic(50)
    x, _ = ode.in_digits(oscillator, [0, 1], arithmetic.number(5), arithmetic)
    assert abs(x - arithmetic.ctx.sin(5)) < 1e-46


def test_a_stiff_equation_over_many_decades():
    def rates(arithmetic, t, y):
        return [1 / (1 + t) - 1e6 * (y - arithmetic.function("log1p")(t))]

    assert ode.in_floats(rates, [1], np.array([1, 1e20]))[0] == pytest.approx(np.log1p([1, 1e20]), rel=1e-13)


def test_an_instability_grows_from_below_the_tolerance():
    found = ode.in_floats(lambda arithmetic, t, y: [y * (1 - y)], [1e-40], np.array([200.0]))
    assert found[0, 0] == pytest.approx(1, rel=1e-12)


def test_a_blow_up_is_located():
    def rates(arithmetic, t, y):
        return [y * y]

    before, after = ode.in_floats(rates, [1], np.array([0.5, 2]))[0]
    assert before == pytest.approx(2, rel=1e-13) and np.isnan(after)
    with pytest.raises(PrecisionError, match="cannot be followed past 1:"):
        ode.in_digits(rates, [1], digits_arithmetic(20).number(2), digits_arithmetic(20))
