import math

import numpy as np
import pytest

import vrcheck as vr
from vrcheck.bounds import vrql
from vrcheck.bounds.orders import orders
from vrcheck.bounds.plan import ALGORITHMS
from vrcheck.bounds.problem import problem_of
from vrcheck.mdp.instances import five_state, random_mdp

ONE_STATE = vr.MDP([[[1.0]]], [[1.0]], 0.5)


def test_the_five_state_instance_has_its_closed_forms():
    plan = vr.bound("vrql", five_state(0.9), eps=0.1, delta=0.05).as_json()
    assert plan["b0"] == pytest.approx(math.sqrt(2.6) / (4 * math.sqrt(0.1)) + 0.75)
    assert (plan["span"], plan["epochs"]) == (pytest.approx(7.5), 5)
    assert plan["samples"] == 5 * plan["epoch_length"] + sum(plan["recenter"])
    assert plan["samples"] <= vrql.COR1(b0=plan["b0"], eps=0.1, delta=0.05, gamma=0.9, D=10, M=5)


def test_a_large_mdps_sizes_err_upwards_and_only_just():
    mdp = random_mdp(40, 3, 0.9, rng=0)
    assert vr.b0(mdp) < problem_of(mdp).b0 < vr.b0(mdp) + 1e-6


def test_an_exact_halving_costs_no_further_epoch():
    assert vr.bound("vrql", ONE_STATE, eps=0.25).phases[0].epochs == 2


def test_outside_corollary_1_it_says_so_and_still_runs_an_epoch():
    plan = vr.bound("vrql", ONE_STATE, eps=1)
    assert plan.phases[0].epochs == 1
    assert "ε ≤ b₀/2" in plan.notes[0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_budget_is_the_inverse_of_an_error(algorithm):
    mdp = five_state(0.8)
    samples = vr.bound(algorithm, mdp, eps=0.1).samples
    enough, short = (vr.bound(algorithm, mdp, budget=n) for n in (samples, samples - 1))
    assert enough.eps <= 0.1 < short.eps
    assert short.samples < enough.samples == samples


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_worst_case_covers_an_mdp(algorithm):
    worst = vr.bound(algorithm, gamma=0.8, pairs=10, eps=0.1)
    assert worst.samples >= vr.bound(algorithm, five_state(0.8), eps=0.1).samples


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_rewards_and_no_discount_are_no_trouble(algorithm):
    mdp = vr.MDP([[[1.0]]], np.zeros((1, 1)), 0)
    assert vr.bound(algorithm, mdp, eps=0.1).samples >= 1
    assert vr.bound(algorithm, mdp, budget=10**6).eps == 0


def test_the_dominant_term_changes_with_the_error():
    dominant = [vr.bound("vrql", five_state(0.99), eps=eps).dominant for eps in (1, 0.01)]
    assert [each.partition(":")[0] for each in dominant] == ["steps", "recentering"]


def test_the_orders_are_5_4_and_3_against_3():
    assert orders() == {
        "q-learning": (2, 5, 1),
        "vrql": (2, 4, 1),
        "two-phase": (2, 3, 1),
        "lower bound": (2, 3, 1),
    }


@pytest.mark.parametrize(
    ("algorithm", "options", "message"),
    [
        ("sarsa", {"eps": 1}, "choices"),
        ("vrql", {}, "either eps"),
        ("vrql", {"eps": 0}, "ε > 0"),
        ("vrql", {"eps": "small"}, "finite number"),
        ("vrql", {"eps": 1, "delta": 1}, "δ < 1"),
        ("vrql", {"budget": 3}, "the least is"),
        ("vrql", {"budget": "many"}, "finite number"),
        ("vrql", {"eps": 1, "gamma": 0.9}, "come from the MDP"),
        ("q-learning", {"eps": 1, "c1": 64}, "no option c1"),
    ],
)
def test_bad_requests_say_what_is_wrong(algorithm, options, message):
    with pytest.raises(vr.InvalidInput, match=message):
        vr.bound(algorithm, ONE_STATE, **options)


def test_the_lower_bound_has_the_cited_constants():
    values = {vrql.D: 72, vrql.delta: math.exp(-2), vrql.eps: 0.1, vrql.h: 0.5}
    assert float(vrql.LOWER_BOUND.subs(values)) == pytest.approx(72 * 2 * 800 / 8100)
