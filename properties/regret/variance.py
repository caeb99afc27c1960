"""The variances of an episodic MDP, and how they compare.

w^V_h(s, a) is the variance of one step's reward plus that of the next value. Var^Σ sums w* along a
trajectory, ℚ* is the largest w*, and Var* is the largest variance of any policy's return.
"""

import itertools
import operator
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

import numpy as np

from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_examples import QUARTER, chain
from vrcheck.mdp.episodic_values import backward, optimal_values, policy_values
from vrcheck.mdp.variances import (
    interval_policy_variance,
    largest_policy_variance,
    naive_policy_variance,
    parametric_policy_variance,
    policy_variances,
    step_variances,
    variances,
)
from vrcheck.strategies import episodic_policies, episodic_shapes

from ..distributions import chance_that, interval, mean_of, variance_of
from .instances import COIN, GAMBLING, PLAYED, UNPLAYED, exact_mdps
from .trajectories import law_of_total

BOUNDED = exact_mdps(totally_bounded=True)
ENUMERABLE = episodic_shapes(horizon=(1, 3), states=(1, 2))  # at most 32 policies matter

UNCONTROLLED = EpisodicMDP(
    [[[QUARTER, 3 * QUARTER]], [[Fraction(2, 3), Fraction(1, 3)]]], [[COIN], [Fraction(1, 7)]], 4
)
# Every move is a coin, and no coin matters.
INDIFFERENT = EpisodicMDP([[[Fraction(1, 2)] * 2]] * 2, [[QUARTER]] * 2, horizon=3)


def w_star(mdp: EpisodicMDP) -> Array:
    return step_variances(mdp, optimal_values(mdp))


def w_policy(mdp: EpisodicMDP, policy: Array) -> Array:
    return step_variances(mdp, policy_values(mdp, policy))


def gap_variances(mdp: EpisodicMDP, policy: Array) -> Array:
    """𝕍(P, V* − V^π)."""
    gap = optimal_values(mdp) - policy_values(mdp, policy)
    return step_variances(mdp, gap) - mdp.reward_variance


def at_starts(mdp: EpisodicMDP, values: Array) -> Array:
    return values[0, list(mdp.start)]


def light_tail(mdp: EpisodicMDP, policy: Array, w: Array, base: Fraction) -> Iterator[Relation]:
    """Pr[Σ w ≥ x] ≤ 2·base^(4x), at each x that the sum can take."""
    for s in mdp.start:
        law = law_of_total(mdp, s, policy, w)
        for x in law:
            tail = chance_that(law, partial(operator.le, x))
            yield at_most(tail, 2 * interval(base) ** interval(4 * x), f"the tail at {x}")


@forall(mdp=exact_mdps(), policy=episodic_policies(), examples=PLAYED)
def total_variance(mdp: EpisodicMDP, policy: Array) -> Relation:
    exact = [variance_of(law_of_total(mdp, s, policy)) for s in mdp.start]
    return equal(at_starts(mdp, policy_variances(mdp, policy)), np.array(exact))


@forall(mdp=exact_mdps(), policy=episodic_policies(), examples=PLAYED)
def inner_unbiased(mdp: EpisodicMDP, policy: Array) -> Relation:
    w = w_policy(mdp, policy)
    means = [mean_of(law_of_total(mdp, s, policy, w)) for s in mdp.start]
    return equal(np.array(means), at_starts(mdp, policy_variances(mdp, policy)))


@forall(mdp=exact_mdps(), examples=UNPLAYED)
def sigma_le_hq(mdp: EpisodicMDP) -> Iterator[Relation]:
    w, found = w_star(mdp), variances(mdp)
    largest = max(max(law_of_total(mdp, s, gains=w)) for s in mdp.start)
    yield equal(found.trajectory, largest, "the largest Var^Σ of any possible trajectory")
    yield at_most(largest, mdp.horizon * found.step, "Var^Σ ≤ Hℚ*")


@forall(mdp=exact_mdps(totally_bounded=True, homogeneous=True, every_start=True), examples=UNPLAYED)
def q_range(mdp: EpisodicMDP) -> Relation:
    return at_most(w_star(mdp), QUARTER)


@forall(mdp=BOUNDED, policy=episodic_policies(), examples=[*PLAYED, GAMBLING])
def sigma_mean(mdp: EpisodicMDP, policy: Array) -> Iterator[Relation]:
    best, own = at_starts(mdp, optimal_values(mdp)), at_starts(mdp, policy_values(mdp, policy))
    mean = at_starts(mdp, policy_values(mdp, policy, w_star(mdp)))
    yield at_most(mean, best * (2 - best) - own, "E Var^Σ ≤ V*(2 − V*) − V^π")
    yield at_most(best * (2 - best) - own, 1, "which is at most 1")


@forall(mdp=BOUNDED, policy=episodic_policies(), examples=[*PLAYED, GAMBLING])
def sigma_tail(mdp: EpisodicMDP, policy: Array) -> Iterator[Relation]:
    w = w_star(mdp)
    excess = backward(mdp, lambda h, x: ((1 + w[h] / 2) * (1 + mdp.P[h] @ x) - 1).max(axis=1))
    yield at_most(1 + at_starts(mdp, excess), 2, "E Π(1 + w*/2) ≤ 2, for the worst policy")
    yield from light_tail(mdp, policy, w, Fraction(8, 9))


@forall(mdp=BOUNDED, policy=episodic_policies(), examples=[*PLAYED, GAMBLING])
def truncation(mdp: EpisodicMDP, policy: Array) -> Iterator[Relation]:
    w, s = w_policy(mdp, policy), np.arange(mdp.S)
    excess = backward(mdp, lambda h, x: ((1 + 2 * w[h]) * (1 + mdp.P[h] @ x) - 1)[s, policy[h]])
    yield at_most(1 + at_starts(mdp, excess), 2, "E Π(1 + 2w^π) ≤ 2")
    yield from light_tail(mdp, policy, w, Fraction(2, 3))


@forall(mdp=BOUNDED, policy=episodic_policies(), examples=PLAYED)
def var_le_value(mdp: EpisodicMDP, policy: Array) -> Iterator[Relation]:
    own = at_starts(mdp, policy_values(mdp, policy))
    limit = at_starts(mdp, optimal_values(mdp)).clip(max=QUARTER)
    yield at_most(at_starts(mdp, policy_variances(mdp, policy)), own * (1 - own), "Var^π ≤ V(1−V)")
    yield at_most(own * (1 - own), limit, "V^π(1 − V^π) ≤ min(V*, 1/4)")


@forall(mdp=exact_mdps(), policy=episodic_policies(), examples=PLAYED)
def var_le_horizon(mdp: EpisodicMDP, policy: Array) -> Relation:
    return at_most(policy_variances(mdp, policy), QUARTER * mdp.horizon**2)


@forall(mdp=BOUNDED, examples=UNPLAYED)
def first_order(mdp: EpisodicMDP) -> Relation:
    return at_most(largest_policy_variance(mdp), at_starts(mdp, optimal_values(mdp)).max())


@forall()
def first_order_is_weaker() -> Iterator[Relation]:
    mdp = chain(QUARTER)
    yield equal(optimal_values(mdp)[0, 0], 3 * QUARTER, "V* on the chain")
    yield equal(largest_policy_variance(mdp), 0, "Var* on the chain")


@forall(mdp=exact_mdps(deterministic=True))
def det_zero(mdp: EpisodicMDP) -> Iterator[Relation]:
    found = variances(mdp)
    yield equal(mdp.support, 1, "Γ = 1")
    yield equal(np.array([found.step, found.trajectory, found.policy]), 0, "ℚ* = Var^Σ = Var* = 0")


@forall(mdp=exact_mdps(), examples=[*UNPLAYED, {"mdp": INDIFFERENT}])
def star_zero(mdp: EpisodicMDP) -> Relation:
    found = variances(mdp)
    return equal(found.trajectory if found.policy == 0 else 0, 0)


@forall(mdp=exact_mdps(ENUMERABLE), examples=UNPLAYED)
def varstar_bounds(mdp: EpisodicMDP) -> Iterator[Relation]:
    rules = itertools.product(range(mdp.A), repeat=mdp.S)
    # The first step's action matters only at the start itself, so constant rules are enough there.
    policies = itertools.product(
        [(a,) * mdp.S for a in range(mdp.A)], *itertools.tee(rules, mdp.horizon - 1)
    )
    largest = max(at_starts(mdp, policy_variances(mdp, np.array(pi))).max() for pi in policies)
    yield equal(largest_policy_variance(mdp), largest, "Var* is the largest over all policies")
    yield at_most(naive_policy_variance(mdp), largest, "naive ≤ Var*")
    yield at_most(largest, parametric_policy_variance(mdp, points=5), "Var* ≤ parametric")
    yield at_most(largest, interval_policy_variance(mdp), "Var* ≤ the bound step by step")


@forall(mdp=exact_mdps(episodic_shapes(actions=1)), examples=[{"mdp": UNCONTROLLED}], cases=20)
def varstar_of_one_policy(mdp: EpisodicMDP) -> Iterator[Relation]:
    """With no choice to make, the bounds lose only what the grid of c does."""
    exact, spacing = largest_policy_variance(mdp), optimal_values(mdp).max() / 4 or 1
    excess = parametric_policy_variance(mdp, points=5) - exact
    yield equal(naive_policy_variance(mdp), exact, "naive")
    yield equal(interval_policy_variance(mdp), exact, "the bound step by step")
    yield at_most(0, excess, "Var* ≤ parametric")
    yield at_most(excess, spacing**2 / 4, "parametric ≤ Var* + (half the grid's spacing)²")


@forall(mdp=exact_mdps(), policy=episodic_policies(), examples=PLAYED)
def w_split(mdp: EpisodicMDP, policy: Array) -> Relation:
    return at_most(w_policy(mdp, policy), 2 * w_star(mdp) + 2 * gap_variances(mdp, policy))


@forall(mdp=BOUNDED, policy=episodic_policies(), examples=PLAYED)
def diff_variance(mdp: EpisodicMDP, policy: Array) -> Relation:
    gap = at_starts(mdp, optimal_values(mdp) - policy_values(mdp, policy))
    total = at_starts(mdp, policy_values(mdp, policy, gap_variances(mdp, policy)))
    return at_most(total, 2 * gap - gap**2)


COMPARED, ANALYSIS = f"{SLIDES}, on comparing variances", f"{SLIDES}, on the analysis"
CLAIMS = [
    Claim(
        "regret.total_variance",
        [total_variance],
        "Var^π_1(s) is the variance of the return",
        f"{SLIDES}, on variances",
    ),
    Claim("regret.inner_unbiased", [inner_unbiased], "E_π Σ_h w^π_h = Var^π_1(s_1)", ANALYSIS),
    Claim("regret.sigma_le_hq", [sigma_le_hq], "Var^Σ_τ ≤ Hℚ* for every possible τ", COMPARED),
    Claim(
        "regret.q_range",
        [q_range],
        "ℚ* ≤ 1/4 in a time-homogeneous MDP that is totally bounded from every state",
        COMPARED,
    ),
    Claim(
        "regret.sigma_mean",
        [sigma_mean],
        "Under TBR, E_π Var^Σ ≤ V*(2 − V*) − V^π ≤ 1, with the values at s_1",
        COMPARED,
    ),
    Claim(
        "regret.sigma_tail",
        [sigma_tail],
        "Under TBR and any π, E Π_h (1 + w*_h/2) ≤ 2, so Pr[Var^Σ ≥ x] ≤ 2(8/9)^(4x)",
        COMPARED,
    ),
    Claim(
        "regret.truncation",
        [truncation],
        "Under TBR, E Π_h (1 + 2w^π_h) ≤ 2, so capping Σ_h w^π_h at x alters it with probability "
        "at most 2(2/3)^(4x)",
        ANALYSIS,
    ),
    Claim(
        "regret.var_le_value",
        [var_le_value, var_le_horizon],
        "Under TBR, Var^π_1(s) ≤ V^π_1(s)(1 − V^π_1(s)) ≤ min(V*_1(s), 1/4). Without it, "
        "Var^π_1(s) ≤ H²/4",
        COMPARED,
    ),
    Claim(
        "regret.first_order",
        [first_order, first_order_is_weaker],
        "Under TBR, Var* is at most V*_1 at the best start. On the chain V*_1 = 3/4 but Var* = 0",
        COMPARED,
    ),
    Claim(
        "regret.det_zero",
        [det_zero],
        "A deterministic MDP has Γ = 1 and ℚ* = Var^Σ = Var* = 0",
        COMPARED,
    ),
    Claim(
        "regret.star_zero", [star_zero], "Var* = 0 gives Var^Σ_τ = 0 for every possible τ", COMPARED
    ),
    Claim(
        "regret.varstar_bounds",
        [varstar_bounds, varstar_of_one_policy],
        "The naive recursion ≤ Var* ≤ min_c max_π E(return − c)²",
        f"Var* is from {SLIDES}",
    ),
    Claim("regret.w_split", [w_split], "w^π ≤ 2w* + 2𝕍(P, V* − V^π)", ANALYSIS),
    Claim(
        "regret.diff_variance",
        [diff_variance],
        "Under TBR, with D = V* − V^π: E_π Σ_h 𝕍(P, D_{h+1}) ≤ 2D_1 − D_1²",
        ANALYSIS,
    ),
]
