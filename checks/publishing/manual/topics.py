"""Which page under docs/subjects teaches each subject of the results and the figures."""

from collections.abc import Collection, Iterator

_PAGES = {
    "hebb": ("The Hebb rule", "hebb"),
    "spherical": ("The spherical perceptron", "spherical"),
    "ising": ("The Ising perceptron", "ising"),
    "rules": ("Learning rules", "learning max_stability pseudo_inverse clipped_hebb nearest_neighbour worst_student"),
    "online": ("On-line learning", "online queries drift"),
    "special-effects": (
        "Special effects",
        "effects biased correlated dilution generations modest rejection temperature",
    ),
    "self-similar-committee": ("The self-similar committee", "committee"),
    "bounds": ("Worst-case bounds", "bounds"),
    "boolean-networks": ("Boolean networks", "boolean"),
    "ranking": ("Ranking numbers", "ranking"),
    "neurons": ("Networks of neurons", "hopfield"),
    "regression": ("Regression", "regression"),
    "compressed-sensing": ("Compressed sensing", "compressed_sensing"),
    "phase-retrieval": ("Phase retrieval", "phase_retrieval"),
    "unsupervised": ("Unsupervised learning", "unsupervised"),
    "trees": ("Trees of hidden units", "trees"),
    "committees": ("Committees and specialisation", "specialisation"),
    "soft-committees": ("Soft committees", "soft_committee"),
    "storage": ("Storage of random labels", "storage"),
    "sk": ("The Sherrington–Kirkpatrick model", "sk"),
    "symmetry-breaking": ("Replica symmetry breaking", "one_step"),
}


def topics(subjects: Collection[str]) -> Iterator[tuple[str, str | None, list[str]]]:
    """A title, its page and its share of these subjects, in the manual's order. Those with no page come last."""
    left = set(subjects)
    for page, (title, names) in _PAGES.items():
        if taught := [name for name in names.split() if name in left]:
            left -= set(taught)
            yield title, f"subjects/{page}.md", taught
    if left:
        yield "Other subjects", None, sorted(left)
