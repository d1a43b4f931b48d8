"""A result against a table of the user's own measurements."""
