"""Phase retrieval: a Gaussian teacher gives the size of its field as the label, but not the sign.

Nothing is learned before the `onset`. The labels single out the teacher, up to its sign, from the `transition` on, and
message passing finds it from the `spinodal` on.
"""

from .core import publish, z
from .replica.model import BuiltIn, Notes
from .replica.parts import channels, priors

model = BuiltIn(priors.Gaussian(), channels.Real(abs(z)), f"{__name__}:model", quenched=Notes(events=("onset",)))
quenched, bayes = model.quenched, model.bayes

publish(
    globals(),
    "model",
    keywords={
        "*": "generalized linear model, GLM",
        "quenched.onset": "weak recovery",
        "quenched.spinodal": "approximate message passing, AMP, algorithmic threshold, hard phase",
        "quenched.transition": "information-theoretic threshold",
        "bayes.mse": "MMSE",
    },
)
