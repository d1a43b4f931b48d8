"""A result against a simulation that is chosen for it."""
