"""Many digits, now and at the first release. Each model has given one value before, so deriving it is not counted."""

from collections.abc import Iterator

from ._release import gain
from ._timing import Ratio

GIBBS = "from theory import spherical; overlap = spherical.quenched.overlap; overlap(0.5, digits=30)"
LOGISTIC = (
    "overlap = Perceptron(priors.Spherical(), channels.Likelihood(1 / (1 + exp(-2 * z)))).quenched.overlap; overlap(1)"
)
HEBB = "from theory.hebb import nu; nu(1, digits=30)"


def ratios() -> Iterator[Ratio]:
    ten = "overlap(np.arange(1, 11), digits=30)[-1]"  # a single value is over too soon to be timed well
    yield gain("Gibbs overlap at ten loads, 30 digits", ten, GIBBS, target=8, rounds=5)
    for digits, rounds in ((300, 3), (1000, 1)):
        call = f"overlap(3, digits={digits})"
        yield gain(f"Gibbs overlap, {digits} digits", call, GIBBS, target=40, rounds=rounds)
    yield gain("logistic likelihood, 30 digits", "overlap(2, digits=30)", LOGISTIC, target=200, rounds=3)
    for digits in (30, 300):
        yield gain(f"hebb.nu, {digits} digits", f"nu(2, digits={digits})", HEBB, target=10, rounds=3)
