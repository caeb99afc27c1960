from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest
from quantecon.markov import DiscreteDP
from scipy.sparse import csr_array

from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.instances import azar, five_state, random_mdp, river
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import b0, policy_values, resolvent, sigma, sigma_squared, span
from vrcheck.mdp.solve import certified, certify, solve


def backup(mdp, q):
    return mdp.r + mdp.gamma * mdp.expected(q.max(axis=1))


def with_a_sink():
    """Well connected, but the sink keeps the span of Tv − v from falling."""
    mdp = random_mdp(600, 3, 0.999, successors=4, rng=1)
    rows, r = mdp.csr.tolil(), mdp.r.copy()
    rows[:3], r[0] = np.eye(600)[0], 0
    return MDP(csr_array(rows), r, 0.999)


def shuffled(mdp):
    """The same model with its states renumbered, so that no band shows."""
    order = np.random.default_rng(0).permutation(len(mdp.r))
    return MDP(mdp.P[order][..., order], mdp.r[order], mdp.gamma)


def inventory():
    """A band that reaches further down than up."""
    s, order, demand = np.ogrid[:400, :3, :6]
    P = (np.clip(s + 2 * order - demand - 1, 0, 399)[..., None] == np.arange(400)).mean(axis=2)
    return MDP(P, np.sin(s[..., 0] / 20) - 0.1 * order[..., 0], 0.99)


MODELS = {
    "tiny": lambda: random_mdp(5, 2, 0.99, rng=0),
    "dense": lambda: random_mdp(200, 5, 0.99, rng=0),
    "sparse": lambda: random_mdp(600, 6, 0.99, successors=8, rng=0),
    "deterministic": lambda: random_mdp(600, 3, 0.99, successors=1, rng=0),
    "no discount": lambda: random_mdp(100, 3, 0, rng=0),
    "dense river": lambda: river(100, 0.99),
    "sparse river": lambda: river(600, 0.999),
    "shuffled river": lambda: shuffled(river(600, 0.999)),
    "inventory": inventory,
    "sink": with_a_sink,
}


@pytest.mark.parametrize("name", MODELS)
def test_it_agrees_with_quantecon_within_the_certified_error(name):
    mdp = MODELS[name]()
    v = DiscreteDP(mdp.r, mdp.P, mdp.gamma).solve("pi", max_iter=1000).v
    oracle = mdp.r + mdp.gamma * mdp.P @ v
    for tolerance in (1e-8, 0):
        q, error = certified(mdp, tolerance=tolerance)
        assert abs(q - oracle).max() <= error <= 1e-8
    rough = certified(mdp, tolerance=1e-2)
    assert abs(rough.q - oracle).max() <= rough.error <= 1e-2


@pytest.mark.parametrize("scale", [1e-300, 1e100])
@pytest.mark.parametrize("name", ["sparse", "sparse river", "shuffled river"])
def test_the_scale_of_the_rewards_does_not_matter(name, scale):
    mdp = MODELS[name]()
    assert solve(mdp.replace(r=mdp.r * scale)) / scale == pytest.approx(solve(mdp), abs=2e-8)


def nasty(rng):
    S, A = rng.choice([1, 2, 3, 6, 10, 30]), rng.choice([1, 2, 5])
    sure = [np.eye(S)[rng.integers(S, size=(S, A))] for _ in range(2)]
    rare = rng.choice([0, 1e-9, 0.3])
    rewards = [
        rng.integers(-1, 2, (S, A)),
        np.ones((S, A)),
        1 + 1e-12 * rng.normal(size=(S, A)),
        rng.choice([0, 1e-20, -1], (S, A)),
    ]
    r = rewards[rng.integers(4)] * rng.choice([1e-280, 0.1, 1e100])
    return MDP((1 - rare) * sure[0] + rare * sure[1], r, rng.choice([0, 0.5, 0.99, 1 - 1e-9]))


def test_ties_extreme_scales_and_discounts_leave_only_rounding():
    rng = np.random.default_rng(0)
    for _ in range(1500):
        mdp = nasty(rng)
        q = solve(mdp)
        assert abs(backup(mdp, q) - q).max() <= (len(q) + 12) * 2**-52 * abs(q).max()


@pytest.mark.parametrize("stored", [MDP, MDP.unchecked], ids=["csr", "dense"])
def test_many_near_ties_with_a_discount_near_one_still_settle(stored):
    rng = np.random.default_rng(0)
    P = 0.7 * np.eye(300)[:, None] + 0.3 * np.eye(300)[rng.integers(300, size=(300, 20))]
    mdp = stored(P, 1 + 1e-12 * rng.normal(size=(300, 20)), 1 - 1e-9)
    q = solve(mdp, tolerance=0)
    assert abs(backup(mdp, q) - q).max() <= 30 * 2**-52 * 1e9


def test_the_certified_error_covers_the_exact_solution():
    rng = np.random.default_rng(1)
    for _ in range(150):
        mdp = nasty(rng)
        q, error = certified(mdp)
        assert abs(np.vectorize(F)(q) - solve(mdp.exact())).max() <= error


def test_any_table_can_be_certified():
    mdp = five_state(F(3, 4))
    assert certify(mdp, solve(mdp)).error == 0
    assert 1 <= certify(mdp, solve(mdp) + 1).error < 1.001


@pytest.mark.parametrize("S", [3, 20])
def test_fractions_solve_the_bellman_equation_exactly(S):
    mdp = random_mdp(S, 3, 0.99, successors=2, rng=S).exact()
    q = solve(mdp)
    assert {type(x) for x in q.flat} == {F}
    assert (backup(mdp, q) == q).all()


def test_exact_solving_sees_a_gap_that_floats_cannot():
    tiny = F(1, 10**40)
    mdp = MDP(np.eye(10, dtype=int)[:, None].repeat(2, 1), [[F(1), 1 + tiny]] * 10, F(1, 2))
    assert (solve(mdp).max(axis=1) == 2 + 2 * tiny).all()


def test_an_episodic_model_gives_a_table_for_each_step():
    assert solve(EpisodicMDP([[[1]]], [[1]], 3)).ravel().tolist() == [3, 2, 1]


def test_the_optimum_is_the_best_policy():
    mdp = random_mdp(3, 2, 0.9, rng=0).exact()
    values = [policy_values(mdp, policy) for policy in product(range(2), repeat=3)]
    assert (np.max(values, axis=0) == solve(mdp)).all()


@pytest.mark.parametrize("mdp", [five_state(F(3, 4)), river(600, 0.99)], ids=["exact", "sparse"])
def test_the_resolvent_inverts_its_operator(mdp):
    rng = np.random.default_rng(0)
    policy, f = rng.integers(2, size=len(mdp.r)), rng.integers(-5, 5, mdp.r.shape)
    x = resolvent(mdp, policy, f)
    assert abs(x - mdp.gamma * mdp.expected(x[np.arange(len(f)), policy]) - f).max() < 1e-11


@pytest.mark.parametrize("gamma", [F(1, 2), F(9, 10)])
def test_the_five_state_instance_has_its_closed_forms(gamma):
    mdp, h = five_state(gamma), 1 - gamma
    q, top, variance = solve(mdp), 3 / (4 * h), (4 * gamma - 1) / (16 * h)
    assert q.T.tolist() == [[gamma * top, top, top, 0, 0]] * 2
    assert span(q) == top
    assert sigma_squared(mdp, q)[:, 0].tolist() == [0, variance, variance, 0, 0]
    assert b0(mdp) == pytest.approx(variance**0.5 + 0.75)


def test_azars_alternative_moves_one_value_by_more_than_twice_eps():
    gamma, eps = F(9, 10), F(1, 10)
    q, raised = solve(azar(gamma))[:2], solve(azar(gamma, raised=(1, 0), eps=eps))[:2]
    assert (q == 3 * gamma / (4 * (1 - gamma))).all()
    assert (raised - q > 2 * eps).tolist() == [[False, False], [True, False]]


def test_sigma_survives_a_large_offset():
    mdp = MDP([[[0.5, 0.5]]] * 2, [[0], [0]], 0.5)
    assert sigma(mdp, np.array([[1e12], [1e12 + 4]])) == pytest.approx(1)


@pytest.mark.parametrize("offset", [0, 1], ids=["tiny values beside a penalty", "near ties"])
def test_the_default_tolerance_finds_the_values_and_the_best_actions(offset):
    mdp = random_mdp(300, 4, 0.9, rng=0)
    P = 0.8 * np.eye(300)[mdp.P.argmax(axis=-1)] + 0.2 * mdp.P
    mdp = MDP(P, np.where(np.arange(4), offset + 1e-10 * mdp.r, -1), 0.9)
    q, best = solve(mdp), solve(mdp, tolerance=0)
    assert q == pytest.approx(best, rel=1e-7, abs=0)
    assert (q.argmax(axis=1) == best.argmax(axis=1)).all()


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_sigma_scales_with_the_values(scale):
    coin = MDP(np.full((2, 1, 2), 0.5), [[0], [1]], 0.5)
    assert sigma(coin, [[0], [scale]]) / scale == pytest.approx(0.25)


@pytest.mark.parametrize("policy", [[1, 0], [0], [0.5, 0]])
def test_the_resolvent_needs_a_policy(policy):
    with pytest.raises(InvalidInput, match="policy"):
        resolvent(random_mdp(2, 1, 0.5, rng=0), policy, [[0], [1]])
