"""The spectrum of the inputs: their variances, each with the share of the inputs that has it."""

import itertools
from collections.abc import Iterable, Mapping

import sympy
from sympy import S

from ...core import Label, shown
from ...core.symbolic import Evident
from .part import parameter
from .priors import Prior

MAX_VARIANCES = 16
_MAX_INPUTS, _MAX_ORDER = 10**4, 64  # in a list of variances, and in a matrix
_NO_SCALAR_THEORY = (
    "a covariance that is not diagonal has no scalar theory with {}, since that is changed by a rotation"
)


class Spectrum(tuple[tuple[sympy.Expr, sympy.Expr], ...]):
    """Pairs (variance, share), whose shares sum to one."""

    rotated = False  # whether the variances are the eigenvalues of a matrix that is not diagonal

    @property
    def isotropic(self) -> bool:
        """Whether the inputs are standard normal."""
        return self == ISOTROPIC

    @property
    def mean(self) -> sympy.Expr:
        return sympy.cancel(sympy.Add(*(variance * share for variance, share in self)))

    @property
    def silent(self) -> sympy.Expr:
        """The share of the inputs that are always zero, and whose weights are therefore never learned."""
        return sympy.Add(*(share for variance, share in self if variance == 0))

    @property
    def free_symbols(self) -> set[sympy.Symbol]:
        return set(sympy.Tuple(*self).free_symbols)

    def at(self, values: Mapping[sympy.Symbol, sympy.Expr]) -> "Spectrum":
        """With its symbols set, checked as a new one would be."""
        return _of_pairs(sympy.Tuple(*self).subs(values), self.rotated) if self.free_symbols & set(values) else self

    def require_diagonal(self, because: str) -> None:
        """Refuse a matrix by its eigenvalues where something, such as "a lasso", singles out the axes."""
        if self.rotated:
            raise ValueError(_NO_SCALAR_THEORY.format(because))

    def require_fit(self, prior: Prior) -> None:
        """Only centred Gaussian weights look the same along the eigenvectors as along the axes."""
        if [mean for _, mean, _ in prior.components] != [0]:
            self.require_diagonal(f"the prior {prior!r}")

    def __repr__(self) -> str:
        return "{" + ", ".join(f"{variance}: {share}" for variance, share in self) + "}"


ISOTROPIC = Spectrum([(S.One, S.One)])


def read_spectrum(given: object) -> Spectrum:
    """From {variance: share}, from a list of the variances, or from a covariance matrix."""
    if given is None or isinstance(given, Spectrum):
        return given or ISOTROPIC
    if isinstance(given, Mapping | sympy.Dict):
        return _of_pairs(given.items())
    entries = given.tolist() if isinstance(given, sympy.MatrixBase) else given
    if not _is_list(entries):
        raise ValueError(
            f"a spectrum is {{variance: share}}, a list of variances or a covariance matrix, not {shown(repr(given))}"
        )
    entries = list(itertools.islice(entries, _MAX_INPUTS + 1))  # type: ignore[arg-type]
    if len(entries) > _MAX_INPUTS:
        raise ValueError(f"a list of variances has at most {_MAX_INPUTS} entries; give {{variance: share}} instead")
    return _of_matrix(entries) if any(map(_is_list, entries)) else _of_pairs((x, 1) for x in entries)


def _is_list(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str | bytes) and getattr(given, "ndim", 1) > 0


def _of_pairs(pairs: Iterable[tuple[object, object]], rotated: bool = False) -> Spectrum:
    merged: dict[sympy.Expr, sympy.Expr] = {}
    for given, part in pairs:
        variance, share = parameter("variance", given, 0, ends="[)"), parameter("share", part, 0, ends="[)")
        if share != 0:
            merged[variance] = merged.get(variance, S.Zero) + share
        if len(merged) > MAX_VARIANCES:
            raise ValueError(f"a spectrum has at most {MAX_VARIANCES} different variances")
    total = sympy.expand(sum(merged.values(), S.Zero))
    if total == 0:
        raise ValueError("the spectrum is empty: it needs a variance with a positive share")
    if set(merged) == {0}:
        raise ValueError("every variance of the spectrum is zero, so the inputs say nothing about the teacher")
    rising = sorted(merged, key=lambda x: (True, str(x)) if x.free_symbols else (False, x))
    found = Spectrum((variance, sympy.cancel(merged[variance] / total)) for variance in rising)
    found.rotated = rotated
    return found


def _of_matrix(rows: list[Iterable[object]]) -> Spectrum:
    order = len(rows)
    if order > _MAX_ORDER:
        raise ValueError(f"a covariance matrix has at most {_MAX_ORDER} rows; give {{variance: share}} instead")
    table = [list(itertools.islice(row, order + 1)) if _is_list(row) else [] for row in rows]
    if any(len(row) != order for row in table):
        raise ValueError("a covariance matrix must be square; give variances with their shares as {variance: share}")
    matrix = sympy.Matrix([[parameter("covariance", x) for x in row] for row in table])
    if matrix != matrix.T:
        raise ValueError("a covariance matrix must be symmetric; give variances with their shares as {variance: share}")
    if matrix == sympy.diag(*matrix.diagonal()):
        return _of_pairs((x, 1) for x in matrix.diagonal())
    eigenvalues = _eigenvalues(matrix)
    if negative := [x for x, _ in eigenvalues if x.is_number and x < 0]:
        raise ValueError(f"a covariance matrix has no negative eigenvalue, but this has {float(negative[0]):.4g}")
    return _of_pairs(eigenvalues, rotated=True)


def _eigenvalues(matrix: sympy.Matrix) -> list[tuple[sympy.Expr, int]]:
    """Exactly, each with its multiplicity. The roots of a cubic are real, though their radicals would not look it."""
    polynomial = sympy.Poly(matrix.charpoly(x := sympy.Dummy()).all_coeffs(), x)
    if polynomial.sqf_part().degree() > MAX_VARIANCES:
        raise ValueError(f"a spectrum has at most {MAX_VARIANCES} different variances, and this matrix has more")
    found: list[tuple[sympy.Expr, int]] = []
    for factor, count in polynomial.factor_list()[1]:
        if factor.degree() <= 2:
            found += [(root, count * times) for root, times in sympy.roots(factor).items()]
        elif all(c.is_Rational for c in factor.all_coeffs()):
            found += [(_by_its_digits(root), count) for root in sympy.Poly(factor.all_coeffs(), x).real_roots()]
        else:
            raise ValueError("the eigenvalues of this covariance have no closed form; give {variance: share} instead")
    return found


def _by_its_digits(root: sympy.Expr) -> sympy.Expr:
    """Exact, and shown by its first decimals."""
    start = f"{float(root):.6g}"
    return Evident(Label(f"{start}...", rf"({start}\ldots)"), root)
