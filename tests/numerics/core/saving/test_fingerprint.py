"""A user's function is told from another by its settings, and not by the traces that its calls leave."""

import argparse
import decimal
import functools
import logging
import pathlib
import types

import numpy as np
import pytest
from scipy import interpolate, stats

from numerics import rules
from numerics.core.saving.fingerprint import described

HOLDERS = [
    lambda c: c,
    lambda c: [{"a": {c}}],
    lambda c: np.full(3, c),
    lambda c: np.bool_(c - 1),
    lambda c: c * 10**5000,
    lambda c: argparse.Namespace(inner=types.SimpleNamespace(c=c)),
    lambda c: pathlib.Path(str(c)),
    lambda c: stats.norm(scale=c).cdf,
    lambda c: interpolate.CubicSpline([0, 1, 2], [0, c, 3]),
    lambda c: np.vectorize(lambda x: c * x),
    lambda c: functools.cache(lambda x: c * x),
    lambda c: functools.partial(rules.bayes, draws=c),
    decimal.Decimal,
]
SETTINGS = [
    "def rule(): return C",
    "def rule(c=[C]): return c",
    "D = {'c': C}\ndef helper(): return D['c']\ndef rule(): return helper()",
    "D = {'c': C}\ndef rule():\n w = [0]\n w[0] += D['c']",
    "import types\nconfig = types.ModuleType('config')\nconfig.c = C\ndef rule(): return config.c",
    "class A:\n c = C\n def __call__(self): return self.c\nrule = A()",
    "class A:\n def step(self): return C\n def __call__(self): return self.step()\nrule = A()",
    "class A:\n def predict(self): return C\ndef rule(): return A()",
    "class A:\n __slots__ = ['_c']\n def __init__(self): self._c = C\n def __call__(self): return self._c\nrule = A()",
    "class A:\n def set(self, c): self.d[0] = c\n def __call__(self): return self.d\nrule = A()\nrule.d = [C]",
    "class A:\n def update(self): return self.c\na = A()\na.c = C\ndef rule(): return a.update()",
]
TRACES = [
    "log = []\ndef note(): log.append(0)\ndef rule(): note(); return len(log)",
    "calls = 0\ndef note():\n global calls\n calls += 1\ndef rule(): note(); return calls",
    "def make(calls):\n def rule():\n  nonlocal calls\n  calls += 1\n return rule\nrule = make(0)",
    "calls = {'all': 0}\ndef rule(): calls['all'] += 1",
    "buffer = np.zeros(2)\ndef rule(): buffer[:] = 1",
    "def rule(cache={}): cache[0] = 1",
    "import itertools\ncount = itertools.count()\ndef rule(): next(count)",
    "class A:\n def __call__(self): self.n += 1; self.log.append(0); self._w = 1\nrule = A()\nrule.n, rule.log = 0, []",
    "class A:\n @functools.cached_property\n def c(self): return 1\n def __call__(self): return self.c\nrule = A()",
    "logger = logging.getLogger('rule')\ndef rule(): logger.debug(''); logging.getLogger('rule.more')",
]


def typed(source):
    space = {"__name__": "__main__", "np": np, "functools": functools, "logging": logging}
    exec(source, space)
    return space["rule"]


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_captured_value_counts_in_any_form(holder):
    first, again, other = (described((lambda x: lambda: x)(holder(c))) for c in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("source", SETTINGS)
def test_a_setting_counts_wherever_it_is_kept(source):
    first, again, other = (described(typed(source.replace("C", c))) for c in "112")
    assert first == again != other


@pytest.mark.parametrize("source", TRACES)
def test_counters_logs_and_caches_do_not_count(source):
    before = described(rule := typed(source))
    rule()
    assert described(rule) == before


def test_built_in_rules_go_by_name():
    assert described(functools.partial(rules.bayes, draws=3)) == "bayes(draws=3)"
