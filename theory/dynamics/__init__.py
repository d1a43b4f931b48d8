"""The machinery of on-line learning, which the subjects `online`, `queries` and `drift` share."""
