import functools

import pytest

from theory import NoSolution, ranking


def test_reference_constants(matches_constant):
    matches_constant("ranking.top3.decided_fraction_ties_excluded", functools.partial(ranking.decided, 3))
    matches_constant("ranking.top3.accuracy_ties_excluded", functools.partial(ranking.accuracy, 3))


def test_ends():
    assert ranking.accuracy([0, 10]).tolist() == [0.5, 1]
    assert ranking.decided(3, bits="oo") == 7 / 8
    assert ranking.probed(range(1, 8), bits=7).sum() == pytest.approx(1)


def test_a_digit_past_the_last_does_not_exist():
    with pytest.raises(NoSolution, match="no such digit"):
        ranking.probed(11)
