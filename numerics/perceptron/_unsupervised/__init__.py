"""Learning one direction from patterns with no labels."""
