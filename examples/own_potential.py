"""A free energy of your own: Landau's tricritical point, from the potential to a phase diagram and LaTeX."""

import matplotlib.pyplot as plt
import sympy

from theory import Potential

m, beta, u = sympy.symbols("m beta u")
landau = Potential((beta - 1) * m**2 / 2 - u * m**4 / 4 - m**6 / 6, maximise={m: (0, sympy.oo)}, control=beta)
print(landau.transition.beta.latex(definitions=True))

# Order sets in continuously where u is positive, and with a jump where it is negative.
print("onset at u = 0.9: beta =", landau.onset.beta(u=0.9))
jump = landau.transition.beta(u=-0.9)
print("jump at u = -0.9: beta =", jump)

figure, (branches, phases) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
landau.m.plot(0.7, 1.2, u=-0.9, branches=True, ax=branches, label="equilibrium")
branches.set_title("$u = -0.9$")
landau.phase_diagram(u=(-1.8, 1.8), ax=phases)
figure.savefig("own_potential.png", dpi=150)
assert abs(jump - (1 - 3 * 0.9**2 / 16)) < 1e-12  # Landau's own result, 1 - 3 u^2 / 16
