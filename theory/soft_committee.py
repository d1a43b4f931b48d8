"""Soft committee machines: on-line gradient descent in a network that adds the outputs of its hidden units.

In `erf` and `relu`, two students learn two units of a teacher. They first share the work, on a plateau, and only then
specialise. In `linear`, three learn two. The labels may have normal noise of the variance `noise`.
Each has every result of `online.SoftCommittee`, of which the main ones are listed.
"""

from .core import publish
from .dynamics.soft.committee import BuiltInSoftCommittee

_MAIN = "epsilon", "eta_max", "plateau.epsilon", "plateau.escape_rate"
erf = BuiltInSoftCommittee(2, 2, "erf", *_MAIN, "R", "best_eta", "final_rate", "noise_floor", "first_order_floor")
relu = BuiltInSoftCommittee(2, 2, "relu", *_MAIN)
linear = BuiltInSoftCommittee(3, 2, "linear", "epsilon", "eta_max")

publish(
    globals(),
    keywords={
        "*": (
            "committee machine, hidden units, two-layer neural network, multilayer, Saad-Solla, "
            "stochastic gradient descent, SGD, backpropagation"
        ),
        "*.plateau.*": "specialisation",
    },
)
