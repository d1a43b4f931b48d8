"""Ctrl-C stops a call wherever it is, and the same call then gives the right value."""

import inspect
import sys

import flint
import pytest
import sympy
from sympy import log

from theory import Perceptron, Potential, channels, priors

m, beta = sympy.symbols("m beta", real=True)
ENTROPY = -(1 + m) / 2 * log((1 + m) / 2) - (1 - m) / 2 * log((1 - m) / 2)


def interrupted(call, after):
    """Whether the call was stopped, on entering the function of ours that comes after so many others."""

    def count(frame, event, _):
        nonlocal after
        ours = frame.f_globals.get("__name__", "").startswith("theory.")
        if event == "call" and ours and not frame.f_code.co_flags & inspect.CO_GENERATOR:
            after -= 1
            if after == 0:
                raise KeyboardInterrupt

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(tracer)
    assert after > 0, "the interrupt was swallowed"
    return False


@pytest.mark.parametrize(
    ("make", "ask"),
    [
        (
            lambda: Perceptron(priors.Ising(), channels.Flip("0.07")).quenched,
            lambda x: (x.epsilon([1, 3]).tolist(), x.transition.alpha(digits=20), len(x.branches(1))),
        ),
        (
            lambda: Potential(beta * (m**2 / 2 + m / 7) + ENTROPY, maximise={m: (-1, 1)}, control=beta),
            lambda x: (x.m(2), x.m(3, digits=30), len(x.branches(3))),
        ),
    ],
)
def test_a_model_survives_an_interrupt_anywhere(make, ask):
    model, precision, after, stops = make(), flint.ctx.prec, 3, 0
    while interrupted(lambda: ask(model), after):
        assert flint.ctx.prec == precision
        after, stops = after * 5 // 4 + 1, stops + 1
    assert stops > 20
    assert ask(model) == ask(make())
