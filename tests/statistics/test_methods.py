import numpy as np
import pytest

import vrcheck as vr
from tests.faults.budgeted import q_learning, q_learning_bound
from vrcheck.algorithms.operators import variance_reduced_step
from vrcheck.bounds.plan import bound
from vrcheck.mdp.instances import five_state
from vrcheck.statistics.methods import METHODS, Order, measure
from vrcheck.statistics.scaling import exponents

FIVE = five_state(0.6)


@pytest.mark.parametrize("name", METHODS)
def test_a_built_in_algorithm_reaches_the_error_asked_for(name):
    measured = measure(name, Order(FIVE, eps=0.2, replications=8, points=4))
    assert measured.errors.shape == (len(measured.samples), 8)
    assert 0 < measured.errors[-1].max() <= 0.2
    if name in ("q-learning", "vrql", "two-phase"):
        assert measured.samples[-1] == bound(name, FIVE, eps=0.2).samples
        assert measured.limit.errors[-1] <= 0.2


def test_a_number_of_samples_buys_whole_epochs_at_constants_called_unproved():
    measured = measure("vrql", Order(FIVE, samples=20_000, replications=1))
    assert 5_000 < measured.samples[-1] == measured.limit.samples[-1] <= 20_000
    assert "unproved" in measured.limit.name


def test_an_update_that_names_the_anchor_runs_on_vrqls_schedule():
    order = Order(FIVE, samples=2000, replications=4)
    own = measure(vr.update(variance_reduced_step), order)
    assert np.array_equal(own.errors, measure("vrql", order).errors)


def test_an_algorithm_gets_the_least_budget_that_its_own_bound_asks_for():
    subject = vr.algorithm(q_learning, bound=q_learning_bound)
    budget = measure(subject, Order(FIVE, eps=0.5, replications=2)).samples[-1]
    assert q_learning_bound(budget, FIVE, 0.1) <= 0.5 < q_learning_bound(budget - 1, FIVE, 0.1)


def test_the_intervals_hold_known_exponents():
    @vr.algorithm(bound=lambda budget, mdp, delta: 1)
    def planted(gamma, budget, rng):
        return vr.solve(five_state(gamma)) + rng.exponential() / ((1 - gamma) ** 2 * budget**0.4)

    mdps = [five_state(0.5), five_state(0.99)]
    fit = exponents(planted, mdps, samples=[16, 10**6], replications=400)
    assert 2.2 < fit.eps.low < 2.5 < fit.eps.high < 2.8
    assert 4 < fit.horizon.low < 5 < fit.horizon.high < 6.2
    with pytest.raises(vr.InvalidInput, match="two or more discounts"):
        exponents("plug-in", [FIVE])


def test_an_error_that_does_not_fall_has_no_exponent():
    idle = vr.algorithm(lambda q0: q0, bound=lambda budget: 1)
    fit = exponents(idle, [five_state(0.9), five_state(0.8)], samples=[7, 100], replications=32)
    assert fit.eps.estimate == fit.eps.high == float("inf")
