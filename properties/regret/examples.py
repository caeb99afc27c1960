"""The example MDPs, and the small cases that show why each hypothesis is there."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, below, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp import episodic_examples as examples
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_examples import HALF, QUARTER
from vrcheck.mdp.episodic_values import optimal_values
from vrcheck.mdp.variances import (
    naive_policy_variance,
    parametric_policy_variance,
    policy_variances,
    variances,
)

from .instances import COIN, ONE_TOSS, UNIFORM


def shares(most: Fraction) -> st.SearchStrategy[Fraction]:
    """Numbers in (0, most]."""
    return st.integers(1, 20).map(lambda n: most * Fraction(n, 20))


def in_both_settings(mdp: EpisodicMDP) -> Relation:
    return equal(np.array([int(mdp.totally_bounded), int(mdp.homogeneous)]), 1, "TBR and TH")


@forall(H=st.integers(2, 5))
def example_1(H: int) -> Iterator[Relation]:
    mdp = examples.example_1(H)
    found, slip = variances(mdp), np.zeros((H, 2), int)
    slip[-1, 0] = 1
    remaining = np.array([[Fraction(H - h, H)] for h in range(H + 1)])
    yield in_both_settings(mdp)
    yield equal(optimal_values(mdp), remaining, "V*_h = (H − h + 1)/H")
    yield equal(np.array([found.step, found.trajectory]), 0, "ℚ* = Var^Σ = 0")
    yield equal(policy_variances(mdp, slip)[0], QUARTER / H**2, "Var^π, for one poor last action")
    yield equal(found.policy, QUARTER * (H - 1) / H**2, "Var* = (H − 1)/(4H²)")


@forall(p=shares(Fraction(1)))
def example_2(p: Fraction) -> Iterator[Relation]:
    mdp = examples.example_2(p)
    found = variances(mdp)
    yield in_both_settings(mdp)
    yield equal(found.trajectory, QUARTER + p * (1 - p) / 4, "Var^Σ through s₂")
    yield equal(found.policy, p / 2 * (1 - p / 2), "Var* = (p/2)(1 − p/2)")


@forall(H=st.integers(2, 8), rho=shares(Fraction(1)))
def example_3(H: int, rho: Fraction) -> Iterator[Relation]:
    mdp = examples.example_3(H, rho)
    found = variances(mdp)
    yield in_both_settings(mdp)
    yield equal(np.array([found.step, found.policy]), rho**2 / 4, "ℚ* = Var* = ρ²/4")
    yield equal(found.trajectory, (H - 1) * rho**2 / 4, "the largest Var^Σ = (H − 1)ρ²/4")


@forall(sigma=shares(QUARTER), gap=shares(QUARTER))
def fork(sigma: Fraction, gap: Fraction) -> Iterator[Relation]:
    mdp = examples.fork(sigma, gap)
    found = variances(mdp)
    yield in_both_settings(mdp)
    yield equal(np.array([found.trajectory, found.policy]), sigma**2, "Var^Σ = Var* = σ²")


@forall()
def neither_bound_is_exact() -> Iterator[Relation]:
    late_choice = EpisodicMDP([[UNIFORM] * 2] * 2, [[[0, 0], [0, 0]], [[0, 0], [COIN, 1]]], 2)
    yield equal(naive_policy_variance(late_choice), Fraction(3, 16), "naive")
    yield equal(variances(late_choice).policy, QUARTER, "Var*, above it")
    sure_arms = EpisodicMDP([[[1], [1]]], [[0, Fraction(1)]], 1)
    yield equal(parametric_policy_variance(sure_arms, points=3), QUARTER, "parametric")
    yield equal(variances(sure_arms).policy, 0, "Var*, below it")


@forall()
def impossible_trajectory() -> Iterator[Relation]:
    mdp = EpisodicMDP([[[1, 0]]] * 2, [[[0], [0]], [[0], [COIN]]], 2, start=None)
    found = variances(mdp)
    yield equal(found.policy, 0, "Var*")
    yield equal(found.step, QUARTER, "w* in the state that step 2 never sees")


@forall()
def random_reward() -> Iterator[Relation]:
    mdp = ONE_TOSS["mdp"]
    yield equal(mdp.support, 1, "Γ")
    yield below(0, variances(mdp).policy, "Var* > 0")


@forall()
def dependent_reward() -> Iterator[Relation]:
    # The MDP keeps only the two marginal laws of a coin x that is both r₁ and s₂, with r₂ = 1 − x.
    marginals = EpisodicMDP([[UNIFORM]] * 2, [[[COIN], [COIN]], [[1], [0]]], 2)
    returns = np.array([x + marginals.r[1, x, 0] for x in COIN])
    yield equal(returns, 1, "the return, on either side of the coin")
    yield equal(variances(marginals).policy, HALF, "what the formula gives")


EXAMPLES = f"{SLIDES}, whose figures are lost: the MDP is reconstructed from the text"
CLAIMS = [
    Claim("regret.example_1", [example_1], "Var^Σ = 0 < Var* is possible", EXAMPLES),
    Claim(
        "regret.example_2",
        [example_2],
        "From the start s₁, Var^Σ ≥ 1/4 is possible while Var* ≤ p/2, for any p",
        EXAMPLES,
    ),
    Claim(
        "regret.example_3",
        [example_3],
        "Under TBR, Var^Σ can be (H − 1)/4 while ℚ* = Var* = 1/4",
        f"{SLIDES}, on comparing variances",
    ),
    Claim(
        "regret.fork.variance",
        [fork],
        "The fork has Var^Σ = Var* = σ², whatever its gap",
        "A benchmark of this catalogue",
    ),
    Claim(
        "regret.varstar_bounds.strict",
        [neither_bound_is_exact],
        "The naive recursion can fall below Var*, and the parametric bound can exceed it",
        f"Var* is from {SLIDES}",
    ),
    Claim(
        "regret.star_zero.hypothesis",
        [impossible_trajectory],
        "Var* = 0 says nothing of a sequence of states that no policy can follow, nor of ℚ*",
        f"{SLIDES}, on comparing variances",
    ),
    Claim(
        "regret.det_zero.hypothesis",
        [random_reward],
        "Γ = 1 does not make the variances zero: the rewards must be sure too",
        f"{SLIDES}, on the transition support",
    ),
    Claim(
        "regret.total_variance.hypothesis",
        [dependent_reward],
        "Var^π need not be the return's variance if the reward and the next state are dependent",
        f"{SLIDES}, on variances",
    ),
]
