"""How a search reports that it came back empty-handed."""


class NotFound(ValueError):
    """A search ended with no solution. The message says whether one may still exist."""
