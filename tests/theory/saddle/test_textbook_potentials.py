"""Free energies from textbooks, against a solver that shares no code with ours.

It takes the best point of a dense grid, and polishes it with mpmath on numerical derivatives. Its events start from
the two figures that one reads off a textbook's plot. Each potential takes the library to compute with as `k`.
"""

import functools

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational, oo

from theory import Average, Equations, NoSolution, Potential

x, y, z, t, control = sympy.symbols("x y z t control")


@pytest.fixture(autouse=True)
def _forty_digits():
    with mpmath.workdps(40):
        yield


def slopes(f, at, point, *along):
    """The gradient of a potential, or of its derivative `along` an unknown."""
    orders = np.eye(len(point), dtype=int) + np.bincount(along, minlength=len(point))
    return [mpmath.diff(functools.partial(f, mpmath, at), tuple(point), order.tolist()) for order in orders]


def root(equations, start):
    return list(mpmath.findroot(lambda *point: equations(*point), tuple(map(mpmath.mpf, start)), tol=1e-60))


def best(f, at, *ranges):
    """The largest value of a potential inside a box."""
    size = round(2e5 ** (1 / len(ranges)))
    grid = np.meshgrid(*(np.linspace(low, high, size)[1:-1] for low, high in ranges))
    place = np.argmax(f(np, float(at), *grid))
    return root(lambda *point: slopes(f, mpmath.mpf(at), point), [axis.flat[place] for axis in grid])


def jump(f, at, before, after):
    """The control at which two solutions have the same potential, and then both of them."""

    def equations(at, *both):
        one, other = both[: len(before)], both[len(before) :]
        return [f(mpmath, at, *one) - f(mpmath, at, *other), *slopes(f, at, one), *slopes(f, at, other)]

    return root(equations, [at, *before, *after])


def fold(f, at, start):
    """The control at which a solution has a singular Hessian, and then that solution."""

    def equations(at, *point):
        hessian = mpmath.matrix([slopes(f, at, point, i) for i in range(len(point))])
        return [mpmath.det(hessian), *slopes(f, at, point)]

    return root(equations, [at, *start])


def agrees(result, expected, *at):
    assert result(*at) == pytest.approx(float(expected), rel=1e-12, abs=0)
    assert abs(mpmath.mpf(str(result(*at, digits=25))) / expected - 1) < 1e-24


def mixing(k, m):
    return -(1 + m) / 2 * k.log((1 + m) / 2) - (1 - m) / 2 * k.log((1 - m) / 2)


def test_van_der_waals_fluid():
    """Callen, Thermodynamics and an Introduction to Thermostatistics. Reduced units, at T = 0.9, against pressure."""

    def f(k, p, v):
        return 12 * k.log(3 * v - 1) / 5 + 3 / v - p * v

    fluid = Potential(f(sympy, control, x), maximise={x: (Rational(1, 3), oo)}, control=control)
    for p in ("0.64", "0.65"):
        agrees(fluid.x, best(f, p, (1 / 3, 10))[0], p)
    p, vapour, _ = jump(f, 0.65, [2.3], [0.6])
    agrees(fluid.transition.control, p)
    agrees(fluid.transition.x, vapour)
    agrees(fluid.spinodal.control, fold(f, 0.72, [1.5])[0])
    agrees(fluid.birth.control, fold(f, 0.42, [0.72])[0])


def test_flory_huggins_solution():
    """Rubinstein and Colby, Polymer Physics. Chains of 10 at chi = 1, against a chemical potential of either sign."""

    def f(k, mu, phi):
        return -phi * k.log(phi) / 10 - (1 - phi) * k.log(1 - phi) - phi * (1 - phi) + mu * phi

    solution = Potential(f(sympy, control, x), maximise={x: (0, 1)}, control={control: (-oo, oo)})
    agrees(solution.x, best(f, "-0.5", (0, 1))[0], "-0.5")
    mu, dilute, _ = jump(f, -0.24, [0.035], [0.55])
    agrees(solution.transition.control, mu)
    agrees(solution.transition.x, dilute)
    agrees(solution.spinodal.x, (11 - mpmath.sqrt(41)) / 40)


def test_landau_devonshire_ferroelectric():
    """Lines and Glass, Principles and Applications of Ferroelectrics. SI units, of the sizes of barium titanate."""
    a, b, c = 380_000, 730_000_000, 6_600_000_000

    def f(k, T, P):
        return -a * (T - 383) * P**2 + b * P**4 - c * P**6

    crystal = Potential(f(sympy, control, x), maximise={x: (-oo, oo)}, control=control)
    agrees(crystal.x, best(f, 300, (0, 1))[0], 300)
    agrees(crystal.transition.control, 383 + mpmath.mpf(b) ** 2 / (4 * a * c))
    agrees(crystal.spinodal.control, 383 + mpmath.mpf(b) ** 2 / (3 * a * c))
    agrees(crystal.birth.control, 383)


def test_maier_saupe_nematic():
    """De Gennes and Prost, The Physics of Liquid Crystals, who give 4.541 and an order of 0.43 at the jump."""

    def f(k, beta, s):
        return -beta * s * (s + 1) / 2 + k.log(k.hyp1f1(0.5, 1.5, 3 * beta * s / 2))

    weight = sympy.Integral(sympy.exp(control * x * (3 * t**2 - 1) / 2), (t, 0, 1))
    nematic = Potential(-control * x**2 / 2 + sympy.log(weight), maximise={x: (-0.5, 1)}, control=control)
    agrees(nematic.x, root(lambda s: slopes(f, 5, [s]), [0.6])[0], 5)
    agrees(nematic.transition.control, jump(f, 4.54, [0], [0.43])[0])
    agrees(nematic.birth.control, fold(f, 4.49, [0.32])[0])
    agrees(nematic.spinodal.control, 5)


def test_metamagnet_of_two_sublattices():
    """Kincaid and Cohen, Phase diagrams of liquid helium mixtures and metamagnets. Equal couplings, at T = 1/2."""

    def f(k, h, a, b):
        return (a - b) ** 2 / 2 + h * (a + b) + (mixing(k, a) + mixing(k, b)) / 2

    magnet = Potential(f(sympy, control, x, y), maximise={x: (-1, 1), y: (-1, 1)}, control=control)

    def fields(k, h, a, b):  # the magnetisations are too near to 1 for a grid
        return f(k, h, k.tanh(a), k.tanh(b))

    agrees(magnet.y, mpmath.tanh(best(fields, "0.5", (0, 8), (-8, 8))[1]), "0.5")
    agrees(magnet.transition.control, jump(fields, 0.99, [5.9, -1.87], [1.97, 1.97])[0])
    agrees(magnet.spinodal.control, fold(fields, 1.27, [5.95, -0.88])[0])


def test_blume_emery_griffiths_mixture():
    """Blume, Emery and Griffiths, Ising model for the lambda transition and phase separation in He3-He4 mixtures."""

    def f(k, T, m, q):  # K = 4/25 and a crystal field of 14/25
        return -(m**2 + 4 * q**2 / 25) / (2 * T) + k.log(1 + 2 * k.exp((4 * q - 14) / (25 * T)) * k.cosh(m / T))

    mixture = Potential(f(sympy, control, x, y), maximise={x: (0, 1), y: (0, 1)}, control=control)
    agrees(mixture.y, best(f, "0.23", (0, 1), (0, 1))[1], "0.23")
    T, m, *_ = jump(f, 0.24, [0.85, 0.85], [0, 0.18])
    agrees(mixture.transition.control, T)
    agrees(mixture.transition.x, m)


def test_ashkin_teller_model():
    """Ditzian, Banavar, Grest and Kadanoff, Phase diagram for the Ashkin-Teller model in three dimensions."""

    def f(k, beta, a, b, c):  # a four-spin coupling of 1/2
        even, odd = (g(beta * a) * g(beta * b) * g(beta * c / 2) for g in (k.cosh, k.sinh))
        return -beta * (a**2 + b**2 + c**2 / 2) / 2 + k.log(even + odd)

    model = Potential(f(sympy, control, x, y, z), maximise={x: (0, 1), y: (0, 1), z: (0, 1)}, control=control)
    agrees(model.z, best(f, "1.2", (0, 1), (0, 1), (0, 1))[2], "1.2")
    agrees(model.transition.control, jump(f, 0.97, [0, 0, 0], [0.55, 0.55, 0.5])[0])


def test_gaussian_random_field():
    """Nishimori and Ortiz, Elements of Phase Transitions and Critical Phenomena. Fields of width 1/2."""

    def mean(g):  # the trapezoid rule converges geometrically here
        return mpmath.fsum(mpmath.npdf(u) * g(u / 2) for u in mpmath.linspace(-12, 12, 241)) / 10

    entropy = Average(sympy.log(2 * sympy.cosh(control * (x + t / 2))), t)
    magnet = Potential(-control * x**2 / 2 + entropy, maximise={x: (0, 1)}, control=control)
    agrees(magnet.x, root(lambda m: [mean(lambda h: mpmath.tanh(2 * (m + h))) - m], [0.8])[0], 2)
    agrees(magnet.onset.control, root(lambda b: [b * mean(lambda h: mpmath.sech(b * h) ** 2) - 1], [1.3])[0])
    with pytest.raises(NoSolution):
        magnet.transition.control()


def test_spherical_spin_glass():
    """Kosterlitz, Thouless and Jones, Spherical model of a spin-glass. The overlap is minimised, and is 1 - T."""
    potential = control**2 * (1 - x**2) / 4 + sympy.log(1 - x) / 2 + x / (2 * (1 - x))
    glass = Potential(potential, minimise={x: (0, 1)}, control=control)
    agrees(glass.x, mpmath.mpf(6) / 7, 7)
    agrees(glass.onset.control, 1)


def test_bethe_lattice():
    """Baxter, Exactly Solved Models in Statistical Mechanics. The cavity field, with three neighbours."""

    def cavity(k, beta, h):
        return 2 * k.atanh(k.tanh(beta) * k.tanh(h))

    tree = Equations({x: cavity(sympy, control, x)}, ranges={x: (0, oo)}, control=control)
    agrees(tree.x, root(lambda h: [cavity(mpmath, 1, h) - h], [2])[0], 1)
    agrees(tree.onset.control, mpmath.log(3) / 2)
