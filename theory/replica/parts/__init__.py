"""The parts of a model: priors, channels and losses."""
