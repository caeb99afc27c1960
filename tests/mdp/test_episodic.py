import itertools
import pickle
from fractions import Fraction as F

import numpy as np
import pytest

from vrcheck.errors import InvalidInput
from vrcheck.mdp import episodic_examples as examples
from vrcheck.mdp import variances as var
from vrcheck.mdp.episodic import EpisodicMDP, Rewards, bernoulli
from vrcheck.mdp.episodic_values import optimal_values, regret, richest_trajectory

COIN = {0: F(1, 2), 1: F(1, 2)}


def tiny(seed, S=2, A=2, H=3):
    """Rewards of both signs, since the variances do not assume [0, 1]."""
    rng = np.random.default_rng(seed)
    P = rng.multinomial(3, np.ones(S) / S, (H, S, A)) * F(1, 3)
    odds = rng.multinomial(2, [0.5, 0.5], (H, S, A)) * F(1, 2)
    return EpisodicMDP(P, Rewards(rng.integers(-2, 5, (H, S, A, 2)) * F(1, 4), odds), H)


def variance_of_return(mdp, policy):
    """From the law of the return, with no Bellman equation."""
    law = {(0, 0): F(1)}
    for h in range(mdp.horizon):
        ahead = {}
        for (s, total), p in law.items():
            a = policy[h][s]
            for x, q in zip(*(part[h, s, a] for part in mdp.rewards), strict=True):
                for t, move in enumerate(mdp.P[h, s, a]):
                    ahead[t, total + x] = ahead.get((t, total + x), 0) + p * q * move
        law = ahead
    mean = sum(p * total for (_, total), p in law.items())
    return sum(p * (total - mean) ** 2 for (_, total), p in law.items())


@pytest.mark.parametrize("seed", range(6))
def test_var_star_is_the_largest_variance_of_a_return_and_lies_within_its_bounds(seed):
    mdp = tiny(seed)
    policies = itertools.product(itertools.product(range(2), repeat=2), repeat=3)
    truth = max(variance_of_return(mdp, policy) for policy in policies)
    assert var.variances(mdp).policy == truth
    assert var.variances(mdp.floats()).policy == pytest.approx(float(truth))
    assert var.naive_policy_variance(mdp) <= truth <= var.interval_policy_variance(mdp)
    for points in (2, 9):
        upper = var.parametric_policy_variance(mdp, points)
        assert isinstance(upper, F) and truth <= upper


def test_the_naive_recursion_is_too_low_and_the_parametric_one_too_high():
    uniform = np.full((2, 2, 2), F(1, 2))
    mdp = EpisodicMDP(uniform, [[[0, 0], [0, 0]], [[0, 0], [COIN, 1]]], 2)
    assert (var.naive_policy_variance(mdp), var.variances(mdp).policy) == (F(3, 16), F(1, 4))
    sure = EpisodicMDP([[[1], [1]]], [[F(0), 1]], 1)
    assert (var.variances(sure).policy, var.parametric_policy_variance(sure)) == (0, F(1, 4))


def test_beyond_the_limit_var_star_is_bracketed():
    rng = np.random.default_rng(0)
    r = rng.random((30, 3)) / 20
    found = var.variances(EpisodicMDP(rng.dirichlet(np.ones(30) / 9, (30, 3)), r, 20))
    assert found.policy is None
    assert 0 < found.policy_bounds[0] < found.policy_bounds[1] < 1 / 4
    assert var.variances(EpisodicMDP(np.eye(30)[rng.integers(30, size=(30, 3))], r, 20)).policy == 0


@pytest.mark.parametrize(
    ("mdp", "expected"),
    [
        (examples.example_1(4), (0, 0, F(3, 64))),
        (examples.example_2(), (F(1, 4), F(109, 400), F(19, 400))),
        (examples.example_3(5), (F(1, 4), 1, F(1, 4))),
        (examples.chain(horizon=30), (0, 0, 0)),
        (examples.fork(F(1, 8)), (F(1, 64),) * 3),
        (examples.two_arms(F(1, 8)), (F(1, 64),) * 3),
    ],
)
def test_the_examples_have_their_variances(mdp, expected):
    found = var.variances(mdp)
    assert (found.step, found.trajectory, found.policy) == expected
    assert mdp.homogeneous and mdp.totally_bounded


def test_regret_is_exact():
    assert regret(examples.chain(), np.zeros((3, 4), int))[0] == F(1, 4)
    with pytest.raises(InvalidInput, match="numbered from 0 to 1"):
        regret(examples.chain(), np.full((3, 4), -1))


def test_tbr_is_about_trajectories_and_not_values():
    mdp = EpisodicMDP([[[1]]], bernoulli([[F(1, 2)]]), 2)
    assert optimal_values(mdp)[0, 0] == 1 and not mdp.totally_bounded
    assert richest_trajectory(mdp) == [(0, 0, 1), (0, 0, 1)]
    assert mdp.rescaled().totally_bounded
    assert mdp.support == 1 and not mdp.deterministic


def test_tbr_ignores_rounding_and_what_cannot_happen():
    assert all(EpisodicMDP([[[1]]], [[1 / H]], H).totally_bounded for H in range(1, 60))
    assert not EpisodicMDP([[[1]]], [[0.5 + 1e-12]], 2).totally_bounded
    apart = np.eye(2)[:, None]
    assert EpisodicMDP(apart, [[{0: 1, 5: 0}], [1]], 3).totally_bounded
    assert not EpisodicMDP(apart, [[0], [1]], 3, start=None).totally_bounded


def test_th_compares_laws_however_they_are_written():
    assert EpisodicMDP([[[1]]], [[[COIN]], [[{1: F(1, 2), 0: F(1, 2)}]]], 2).homogeneous
    assert EpisodicMDP([[[1]]], [[[COIN]], [[F(1, 2)]]], 2).first_change == (1, 0, 0)


def test_pickling_keeps_one_copy_of_a_homogeneous_kernel():
    mdp = examples.chain(horizon=1000).floats()
    assert len(pickle.dumps(mdp)) < 2000
    assert (pickle.loads(pickle.dumps(mdp)).P == mdp.P).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizon": 0}, "horizon must be"),
        ({"horizon": 2.5}, "horizon must be"),
        ({"horizon": 10**12}, "The limit is"),
        ({"P": [[[1, 0.8]], [[0, 1]]]}, r"P\[0, 0\] \(state a, action 0\) sums to 1.8"),
        ({"P": [[[np.nan, 1]], [[0, 1]]], "r": [[F(0)], [0]]}, "no probability"),
        ({"P": np.ones((3, 2, 1, 2)) / 2}, "P has 3 steps"),
        ({"P": np.eye(2)}, "P must have shape"),
        ({"r": [[0], [1e308]]}, "too large"),
        ({"r": [0, 0]}, "r must have shape"),
        ({"r": [[np.nan], [0]]}, r"r\[0, 0\] is nan"),
        ({"r": [[0], [{0: 0.5, 1: 0.25}]]}, r"law of r\[1, 0\] \(state b, action 0\) sums to"),
        ({"r": bernoulli([[1.5], [0]])}, "no probability"),
        ({"start": "c"}, "no state"),
        ({"start": -1}, "no state"),
        ({"start": []}, "no state"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"P": np.eye(2)[:, None], "r": [[0], [1]], "horizon": 2, "states": ["a", "b"]}
    with pytest.raises(InvalidInput, match=message):
        EpisodicMDP(**good | change)
