"""Trees: hidden units that each see their own inputs, under a majority, a parity or another Boolean function.

Each is the Gibbs rule on the sphere, unless its name says otherwise. A `parity` of two learns nothing before its onset,
and one of three learns by a jump. In `and_or`, the first of three Ising units freezes before the other two.
`many` is a majority of infinitely many units.
"""

from sympy import oo

from .core import publish
from .replica.model import Notes
from .replica.parts.outputs import Majority, Parity, Table
from .replica.parts.priors import Ising, Spherical
from .replica.tree import BuiltInTree

_SMOOTH = Notes(unlisted=("transition", "spinodal", "entropy"))  # on the sphere the entropy is the potential
_majority = BuiltInTree(Spherical(), Majority(3), f"{__name__}:_majority", quenched=_SMOOTH, annealed=_SMOOTH)
_two = BuiltInTree(Spherical(), Parity(2), f"{__name__}:_two", quenched=_SMOOTH | Notes(events=("onset",)))
_three = BuiltInTree(
    Spherical(), Parity(3), f"{__name__}:_three", quenched=Notes(unlisted=("spinodal", "entropy"), events=("birth",))
)
_ising = BuiltInTree(Ising(), Majority(3), f"{__name__}:_ising", quenched=Notes(unlisted=("potential",)))
_and_or = BuiltInTree(
    Ising(), Table([-1, -1, -1, -1, -1, 1, 1, 1]), f"{__name__}:_and_or", quenched=Notes(unlisted=("potential",))
)
_many = BuiltInTree(Spherical(), Majority(oo), f"{__name__}:_many", quenched=_SMOOTH, annealed=_SMOOTH)
_ising_many = BuiltInTree(Ising(), Majority(oo), f"{__name__}:_ising_many", quenched=Notes(unlisted=("potential",)))

majority, majority_bayes, majority_annealed = _majority.quenched, _majority.bayes, _majority.annealed
parity, parity_of_three = _two.quenched, _three.quenched
ising_majority, and_or = _ising.quenched, _and_or.quenched
many, many_annealed, ising_many = _many.quenched, _many.annealed, _ising_many.quenched

publish(
    globals(),
    keywords={
        "*": "hidden units, two-layer neural network, multilayer",
        "*majority*": "committee, tree committee machine",
        "*many*": "committee, tree committee machine",
        "parity": "parity machine",
        "parity.": "XOR",
    },
)
