"""A model of your own: three-state weights and flipped labels, from its definition to a verified curve."""

import matplotlib.pyplot as plt
import numpy as np
import sympy

import checks
from theory import Perceptron, channels, priors

model = Perceptron(priors.Discrete([-1, 0, 1]), channels.Flip(sympy.Symbol("eta")))
print(model.quenched.potential.latex(definitions=True))

figure, (phases, curve) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
eta = np.linspace(0, 0.1, 6)
phases.plot(eta, model.quenched.transition.alpha(eta=eta), "-", label="transition")
phases.plot(eta, model.quenched.spinodal.alpha(eta=eta), "--", label="spinodal")
phases.set(xlabel=r"$\eta$", ylabel=r"$\alpha$")
phases.legend()

verdict = checks.verify(model.bayes.epsilon, alpha=[0.5, 1, 1.5], eta=0.05)
print(verdict)
verdict.plot(ax=curve)
figure.savefig("own_model.png", dpi=150)
assert verdict.passed
