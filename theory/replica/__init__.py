"""The replica calculation: it turns a prior, a channel and a loss into a saddle point."""
