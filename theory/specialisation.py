"""Specialisation: the units of a fully connected committee first learn alike, and only later each its own teacher's.

Each is the Gibbs rule with Gaussian weights, unless its name says otherwise. The units of a committee of `two` part
continuously, and those of `three` by a jump. With Ising weights the jump leads to the teacher itself.
`many` has infinitely many units, and its alpha counts examples per weight.
"""

from sympy import oo

from .core import publish
from .replica.committee import BuiltInCommittee
from .replica.model import Notes
from .replica.parts.priors import Gaussian, Ising

_SAME = ("entropy", "unspecialised")  # with Gaussian weights the entropy is the potential
_two = BuiltInCommittee(
    Gaussian(),
    2,
    f"{__name__}:_two",
    quenched=Notes(unlisted=("transition", "spinodal", *_SAME), events=("onset",)),
    bayes=Notes(unlisted=_SAME),
)
_three = BuiltInCommittee(Gaussian(), 3, f"{__name__}:_three", quenched=Notes(unlisted=_SAME))
_ising = BuiltInCommittee(
    Ising(), 2, f"{__name__}:_ising", quenched=Notes(unlisted=("potential", "unspecialised"), events=("onset",))
)
_many = BuiltInCommittee(
    Gaussian(), oo, f"{__name__}:_many", quenched=Notes(unlisted=("spinodal", "entropy"), events=("birth",))
)

two, two_bayes, three, ising_two = _two.quenched, _two.bayes, _three.quenched, _ising.quenched
many, many_bayes = _many.quenched, _many.bayes

publish(
    globals(),
    keywords={
        "*": ("committee, committee machine, fully connected, hidden units, two-layer neural network, multilayer")
    },
)
