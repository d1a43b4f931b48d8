"""The replica engine: priors, channels and losses give potentials, saddle points and phases."""

from . import channels, losses, priors
from .model import Perceptron

__all__ = ["Perceptron", "channels", "losses", "priors"]
