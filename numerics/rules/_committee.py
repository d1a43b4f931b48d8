"""A committee whose members learn from disjoint parts of the training set (Van den Broeck 1994, section 3.2)."""

import numpy as np

from ..core import directions, examples, whole
from ..teaching import Rule, Student, answers, checked, sees_teacher, sgn
from ._hebb import hebb

MAX_MEMBERS = 10**4


class Committee(Student):
    """Nested majorities of `voters` each. Its `weights`, and so its overlap, are those of the mean direction."""

    def __init__(self, members: list[Student], voters: int) -> None:
        super().__init__(directions(np.array([member.weights for member in members])).mean(axis=0))
        self.members, self._voters = members, voters

    def predict(self, X: np.ndarray) -> np.ndarray:
        votes = np.array([answers(member, X) for member in self.members])
        while len(votes) > 1:
            votes = sgn(votes.reshape(len(votes) // self._voters, self._voters, len(X)).sum(axis=1))
        return votes[0]


def committee(
    X: np.ndarray, y: np.ndarray, rng: np.random.Generator, N: int = 1, levels: int = 1, member: Rule = hebb
) -> Committee:
    """`levels` nested votes of 2N+1 each; the members at the bottom learn by the rule `member`.

    The examples are shared out as evenly as they allow.
    """
    voters, levels = 2 * whole("N", N, 1, (MAX_MEMBERS - 1) // 2) + 1, whole("levels", levels, 0, 8)
    if voters**levels > MAX_MEMBERS:
        raise ValueError(f"N={N}, levels={levels}: a committee has at most {MAX_MEMBERS} members, (2N+1)^levels")
    if not callable(member) or sees_teacher(member):
        raise ValueError(f"member={member!r}: it must be a function rule(X, y, rng) of the examples alone")
    X, y = examples(X, y)
    shares = zip(np.array_split(X, voters**levels), np.array_split(y, voters**levels), strict=True)
    return Committee([checked(member(*share, rng), member, X.shape[1]) for share in shares], voters)
