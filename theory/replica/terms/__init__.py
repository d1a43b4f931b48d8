"""The terms of a potential: one for a weight, and one for an example."""
