"""Functions that only one or two subjects need."""
