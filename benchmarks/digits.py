"""Many digits, now and at the first release. Each model has given one value before, so deriving it is not counted."""

from collections.abc import Iterator

from ._release import gain
from ._timing import Ratio

GIBBS = "from theory import spherical; overlap = spherical.quenched.overlap; overlap(1, digits=30)"
LOGISTIC = (
    "overlap = Perceptron(priors.Spherical(), channels.Likelihood(1 / (1 + exp(-2 * z)))).quenched.overlap; overlap(1)"
)
HEBB = "from theory.hebb import nu; nu(1, digits=30)"


def ratios() -> Iterator[Ratio]:
    for digits, target, rounds in ((30, 8, 7), (300, 40, 3), (1000, 40, 1)):
        yield gain(
            f"Gibbs overlap, {digits} digits", f"overlap(3, digits={digits})", GIBBS, target=target, rounds=rounds
        )
    yield gain("logistic likelihood, 30 digits", "overlap(2, digits=30)", LOGISTIC, target=200, rounds=3)
    for digits in (30, 300):
        yield gain(f"hebb.nu, {digits} digits", f"nu(2, digits={digits})", HEBB, target=10, rounds=3)
