"""Compressed sensing: a sparse teacher gives its field as the label.

A share `density` of its weights are Gaussian, and the rest are zero. With no noise the labels single it out from the
`transition` on, but message passing finds it only from the `spinodal` on. `noisy` is the posterior's mean when the
labels have Gaussian noise of some `variance`.
"""

from .core import Label, publish, z
from .replica.model import BuiltIn, Notes
from .replica.parts import channels, priors

_SIGNAL, _NOISE = priors.Sparse(Label("density", "d", positive=True)), Label("variance", r"\Delta", positive=True)
_NOTES = Notes(ranges={"density": (0, 1), "variance": (0, 10**6)})
model = BuiltIn(_SIGNAL, channels.Real(z), f"{__name__}:model", quenched=_NOTES, bayes=_NOTES)
noisy_model = BuiltIn(_SIGNAL, channels.Real(z, variance=_NOISE), f"{__name__}:noisy_model", bayes=_NOTES)
quenched, bayes, noisy = model.quenched, model.bayes, noisy_model.bayes

publish(
    globals(),
    "model",
    "noisy_model",
    keywords={
        "*": "compressive sensing, sparse recovery, Gauss-Bernoulli, generalized linear model, GLM",
        "quenched.spinodal": "approximate message passing, AMP, state evolution, algorithmic threshold, hard phase",
        "quenched.transition": "information-theoretic threshold",
        "bayes.mse": "MMSE",
        "noisy.mse": "MMSE",
    },
)
