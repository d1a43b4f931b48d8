"""Models of one's own, and all that they give, pass to other processes."""

import copy
import pickle

import joblib
import pytest
import sympy

from theory import Perceptron, channels, ising, losses, priors, spherical, temperature, z
from theory.replica.about import About, Annealed, Minimum, Posterior, Thermal

MODEL = Perceptron(priors.Discrete([-1, 1], [2, 3]), channels.Flip(sympy.Symbol("eta")))


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


@pytest.mark.parametrize("copied", [pickled, copy.deepcopy])
def test_a_used_model_and_its_members_give_the_same_numbers(copied):
    error, jump = MODEL.quenched.epsilon(1, eta=0.1), MODEL.quenched.transition.alpha(eta=0.1)
    assert copied(MODEL).quenched.epsilon(1, eta=0.1) == error
    assert copied(MODEL.quenched).epsilon(1, eta=0.1) == error
    assert copied(MODEL.quenched.transition).alpha(eta=0.1) == jump
    assert copied(MODEL.quenched.branches(1, eta=0.1))[0].epsilon == error
    for result in (MODEL.bayes.epsilon, MODEL.thermal(2).spinodal.alpha, MODEL.minimise(losses.Hinge(), 1).overlap):
        assert (copied(result).name, copied(result).arguments) == (result.name, result.arguments)


@pytest.mark.parametrize("copied", [pickled, copy.deepcopy])
def test_parts_and_formulas_are_copied(copied):
    channel = channels.Likelihood(sympy.exp(-(z**2)))
    assert copied(channel).decision == channel.decision == copied(channel).decision
    for part in (priors.Sparse("0.3"), priors.Spherical(), channels.Door(1), losses.Logistic()):
        assert repr(copied(part)) == repr(part)
    found = spherical.minimise(losses.Logistic(), 1)
    assert copied(found.equations) == found.equations
    assert copied(found.epsilon.derivation).steps == found.epsilon.derivation.steps


def test_built_in_members_are_themselves():
    members = ising.model, ising.annealed.transition, ising.thermal(1).epsilon, temperature.nu, ising.high_temperature
    assert all(pickled(member) is member for member in members)


def test_results_pass_through_process_workers():
    results = [MODEL.bayes.epsilon, MODEL.minimise(losses.Square(), 1).epsilon]
    here = [result(1, eta=0.1) for result in results]
    assert joblib.Parallel(2)(joblib.delayed(result)(1, eta=0.1) for result in results) == here


def test_a_result_says_what_it_is_about():
    model = Perceptron(priors.Gaussian(), channels.Sign())
    hinge = losses.Hinge()
    assert model.bayes.epsilon.about == About(model, Posterior(vote=True), "epsilon")
    assert model.thermal(2).spinodal.alpha.about == About(model, Thermal(2), "spinodal.alpha")
    assert model.minimise(hinge, 1).overlap.about == About(model, Minimum(hinge, 1), "overlap")
    assert ising.annealed.entropy.about == About(ising.model, Annealed(), "entropy")
    assert ising.model.annealed is ising.annealed
    assert ising.annealed.exponent.about is ising.high_temperature.epsilon.about is None
