"""The spherical perceptron with a noise-free teacher: Gibbs and Bayes learning (Van den Broeck 1994, section 2.4)."""

from .core.results.catalogue import publish
from .core.results.sources import chapter, lecture
from .replica.model import Perceptron
from .replica.parts import channels, priors

model = Perceptron(priors.Spherical(), channels.Sign())
model._address = f"{__name__}:model"
model._details = {
    "quenched": {"source": lecture("Eq. 8")},
    "bayes": {"source": lecture("Eq. 9")},
    "annealed": {"source": chapter("Fig. 1.4")},
}
quenched, bayes, annealed = model.quenched, model.bayes, model.annealed
quenched._unlisted = annealed._unlisted = ("transition", "spinodal")  # learning is smooth
thermal, minimise = model.thermal, model.minimise

publish(globals(), "model", "thermal", "minimise")
