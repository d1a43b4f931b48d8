"""What happens when you try it: real patterns, real students, counted mistakes.

>>> from numerics import simulate, rules
>>> run = simulate(rules.hebb, n=[100, 200], alpha=[1, 2, 5], samples=20)
>>> run.epsilon.mean.shape
(2, 3)
"""

from . import rules
from ._estimate import Estimate
from ._simulate import Run, simulate
from ._teacher import Teacher

__all__ = ["Estimate", "Run", "Teacher", "rules", "simulate"]
