"""The variances of an episodic MDP that regret bounds depend on (Zhou, Zhang and Du).

Var* is NP-hard to compute, so it is exact up to a limit on the work and bracketed beyond it.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP, variance
from vrcheck.mdp.episodic_values import largest_total, optimal_q, optimal_values, policy_values

# Exact Var* looks at no more partial policies than this, in floats and in Fractions. Beyond
# S²A = 256 each costs more, and the limit falls in proportion.
FLOAT_LIMIT, EXACT_LIMIT = 2**16, 2**12


@dataclass(frozen=True)
class Variances:
    step: Any  # ℚ*, the largest w* of one step
    trajectory: Any  # the largest Var^Σ, the sum of w* along a possible trajectory
    policy: Any  # Var*, the largest variance of a policy's return; None if it is only bracketed
    policy_bounds: tuple[Any, Any]  # lower ≤ Var* ≤ upper


def variances(mdp: EpisodicMDP) -> Variances:
    """ℚ*, the largest Var^Σ and Var*."""
    if not isinstance(mdp, EpisodicMDP):
        raise InvalidInput(f"variances takes an EpisodicMDP, not {type(mdp).__name__}")
    w = step_variances(mdp, optimal_values(mdp))
    trajectory = _best_start(mdp, largest_total(mdp, w))
    lower = upper = largest_policy_variance(mdp)
    if lower is None:
        optimal = policy_variances(mdp, optimal_q(mdp).argmax(axis=2))
        lower = max(naive_policy_variance(mdp), _best_start(mdp, optimal))
        upper = max(lower, min(parametric_policy_variance(mdp), interval_policy_variance(mdp)))
    return Variances(w.max(), trajectory, lower if lower == upper else None, (lower, upper))


def step_variances(mdp: EpisodicMDP, values: Array) -> Array:
    """w^V_h(s, a) = 𝕍(R_h(s, a)) + 𝕍(P_h(s, a), V_{h+1})."""
    moves = [variance(mdp.P[h], values[h + 1]) for h in range(mdp.horizon)]
    return mdp.reward_variance + np.stack(moves)


def policy_variances(mdp: EpisodicMDP, policy: Any) -> Array:
    """Var^π (H + 1, S), the variance of the return from each step and state."""
    return policy_values(mdp, policy, step_variances(mdp, policy_values(mdp, policy)))


def largest_policy_variance(mdp: EpisodicMDP) -> Any:
    """Var*, or None past the limit.

    Going backward, keep each vector of values that some policy attains on the reachable states,
    with the variances that come with it, and extend it by every decision rule.
    """
    budget = (EXACT_LIMIT if mdp.is_exact else FLOAT_LIMIT) // math.ceil(mdp.P[0].size / 256)
    zero = mdp.r[0, 0, 0] * 0
    tails: set[tuple[Any, ...]] = {((zero, zero),) * mdp.S}
    for h in range(mdp.horizon - 1, 0, -1):
        menus = [_menu(mdp, h, tail) for tail in tails]
        budget -= sum(math.prod(map(len, menu)) for menu in menus) - 1
        if budget < 0:
            return None
        tails = {tail for menu in menus for tail in itertools.product(*menu)}
    return max(var for tail in tails for choices in _menu(mdp, 0, tail) for _, var in choices)


def naive_policy_variance(mdp: EpisodicMDP) -> Any:
    """A lower bound on Var*: at each step keep the action with the largest variance to go."""
    s = np.arange(mdp.S)
    v = var = mdp.r[0, :, 0] * 0
    for h in reversed(range(mdp.horizon)):
        q, spread = _moments(mdp, h, v, var)
        a = spread.argmax(axis=1)
        v, var = q[s, a], spread[s, a]
    return var[list(mdp.start)].max()


def parametric_policy_variance(mdp: EpisodicMDP, points: int = 65) -> Any:
    """An upper bound on Var*: min_c max_π E(G − c)², for the return G.

    F_h(s, c) = max_π E[G² − 2cG] is convex in c, so chords between grid points lie above it. Off
    the grid its slope lies between −2 times the largest and the smallest value.
    """
    top, bottom = optimal_values(mdp), -optimal_values(mdp, -mdp.r)
    low, high = bottom.min(), top.max()
    width = (high - low) / (points - 1) or low * 0 + 1
    c = low + width * np.arange(points).astype(mdp.r.dtype)
    F = np.zeros((mdp.S, 1), mdp.r.dtype) * c
    for h in reversed(range(mdp.horizon)):
        R = mdp.rewards.values[h][..., None]  # (S, A, outcomes, 1), against c on the last axis
        inside = np.clip(c - R, c[0], c[-1])
        left = np.minimum((inside - low) // width, points - 2).astype(int)
        share = (inside - c[left]) / width
        PF = (mdp.P[h] @ F)[:, :, None]
        chord = (1 - share) * np.take_along_axis(PF, left, 3)
        chord += share * np.take_along_axis(PF, left + 1, 3)
        slopes = [(mdp.P[h] @ v[h + 1])[..., None, None] for v in (top, bottom)]
        beyond = np.maximum(*(2 * slope * (inside - (c - R)) for slope in slopes))
        outcomes = R**2 - 2 * c * R + chord + beyond
        F = (mdp.rewards.probabilities[h][..., None] * outcomes).sum(axis=2).max(axis=1)
    return (F + c**2)[list(mdp.start)].min(axis=1).max()


def interval_policy_variance(mdp: EpisodicMDP) -> Any:
    """An upper bound on Var* that is 0 on deterministic MDPs: bound w^π at each step, for all π.

    V^π is within a radius of the middle of its range, and 𝕍(p, x) ≤ Σ p_i (x_i − c)² for any c.
    """
    top, bottom = optimal_values(mdp), -optimal_values(mdp, -mdp.r)
    middle, radius = (top + bottom) / 2, (top - bottom) / 2
    moves = []
    for h, P in enumerate(mdp.P):
        farthest = abs(middle[h + 1] - (P @ middle[h + 1])[..., None]) + radius[h + 1]
        moves.append((P * farthest**2).sum(axis=2) * ((P > 0).sum(axis=2) > 1))
    return _best_start(mdp, optimal_values(mdp, mdp.reward_variance + np.stack(moves)))


def _moments(mdp: EpisodicMDP, h: int, v: Array, var: Array) -> tuple[Array, Array]:
    """The mean and variance (S, A) of the return from step h, given those from step h + 1."""
    P = mdp.P[h]
    return mdp.r[h] + P @ v, mdp.reward_variance[h] + variance(P, v) + P @ var


def _menu(mdp: EpisodicMDP, h: int, tail: tuple[Any, ...]) -> list[list[tuple[Any, Any]]]:
    """The (mean, variance) that each state can have at step h, ahead of one partial policy.

    Among equal means only the largest variance matters, and an unreachable state does not matter.
    """
    means, spreads = _moments(mdp, h, *np.array(tail, dtype=mdp.r.dtype).T)
    zero = means[0, 0] * 0
    return [
        list(dict(sorted(zip(mean, spread, strict=True))).items()) if reached else [(zero, zero)]
        for mean, spread, reached in zip(
            means.tolist(), spreads.tolist(), mdp.reachable[h], strict=True
        )
    ]


def _best_start(mdp: EpisodicMDP, table: Array) -> Any:
    return table[0, list(mdp.start)].max()
