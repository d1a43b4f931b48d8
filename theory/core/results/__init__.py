"""The result object: its derivation, its numbers, its plot and its name."""
