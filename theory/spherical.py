"""The spherical perceptron with a noise-free teacher: Gibbs and Bayes learning (Van den Broeck 1994, section 2.4)."""

from .core import chapter, lecture, publish
from .replica.model import BuiltIn, Notes
from .replica.parts import channels, priors

_JUMPS = ("transition", "spinodal")  # there are none: learning is smooth
model = BuiltIn(
    priors.Spherical(),
    channels.Sign(),
    f"{__name__}:model",
    quenched=Notes(source=lecture("Eq. 8"), unlisted=_JUMPS),
    bayes=Notes(source=lecture("Eq. 9")),
    annealed=Notes(source=chapter("Fig. 1.4"), unlisted=_JUMPS),
)
quenched, bayes, annealed = model.quenched, model.bayes, model.annealed
thermal, minimise = model.thermal, model.minimise

publish(globals(), "model", "thermal", "minimise")
