"""From what a user types to results: a name, a pattern, an alias, or words to search for."""
