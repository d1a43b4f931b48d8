import functools

import numpy as np
import pytest

from numerics import rules, simulate


def test_members_learn_from_disjoint_parts():
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((20, 4)), rng.choice([-1.0, 1.0], 20)
    machine = rules.committee(X, y, rng, levels=2)
    assert len(machine.members) == 9
    assert sum(member.weights for member in machine.members) == pytest.approx(y @ X)


def test_a_nested_vote_is_not_a_flat_one():
    signs = np.array([1.0, 1, -1, 1, 1, -1, -1, -1, -1])  # a minority that carries two of three subcommittees
    train = functools.partial(rules.committee, np.ones((9, 1)), signs, np.random.default_rng(0))
    assert (train(levels=2).predict(np.ones((1, 1))), train(N=4).predict(np.ones((1, 1)))) == (1, -1)


def test_any_rule_may_be_a_member_and_none_needs_examples():
    mirrored = functools.partial(rules.committee, member=lambda X, y, rng: -rules.hebb(X, y, rng))
    errors = simulate(mirrored, n=10, alpha=[0, 20], samples=10).epsilon.mean[0]
    assert 0.3 < errors[0] < 0.7 < errors[1]


@pytest.mark.parametrize("options", [{"N": 0}, {"N": 1.5}, {"levels": -1}, {"N": 50, "levels": 2}, {"member": "hebb"}])
def test_bad_options(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        rules.committee(np.ones((3, 2)), np.ones(3), np.random.default_rng(0), **options)
