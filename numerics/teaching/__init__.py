"""A teacher, its patterns and a student, simulated many times over."""
