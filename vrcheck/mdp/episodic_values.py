"""Values, regret and largest totals of an episodic MDP, exact when its numbers are Fractions.

Steps count from 0. Values are (H + 1, S) with a last row of zeros, and a policy is (H, S).
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array

if TYPE_CHECKING:
    from vrcheck.mdp.episodic import EpisodicMDP


def backward(mdp: EpisodicMDP, backup: Callable[[int, Array], Array]) -> Array:
    """x_H = 0 and x_h = backup(h, x_{h+1})."""
    rows = [abs(mdp.r[0, :, 0]) * 0]
    for h in reversed(range(mdp.horizon)):
        rows.append(backup(h, rows[-1]))
    return np.stack(rows[::-1])


def optimal_values(mdp: EpisodicMDP, gains: Array | None = None) -> Array:
    """V*, for the mean rewards or for other `gains` (H, S, A)."""
    r = mdp.r if gains is None else gains
    return backward(mdp, lambda h, v: (r[h] + mdp.P[h] @ v).max(axis=1))


def action_values(mdp: EpisodicMDP, values: Array) -> Array:
    """Q_h = r_h + P_h·V_{h+1}."""
    return np.stack([mdp.r[h] + mdp.P[h] @ values[h + 1] for h in range(mdp.horizon)])


def optimal_q(mdp: EpisodicMDP) -> Array:
    """Q*."""
    return action_values(mdp, optimal_values(mdp))


def policy_values(mdp: EpisodicMDP, policy: Any, gains: Array | None = None) -> Array:
    """V^π, for the mean rewards or for other `gains` (H, S, A)."""
    r = mdp.r if gains is None else gains
    s, a = np.arange(mdp.S), np.asarray(policy)
    if a.shape != (mdp.horizon, mdp.S) or a.dtype.kind not in "iu":
        raise InvalidInput(f"a policy is an (H, S) = {mdp.horizon, mdp.S} array of action numbers")
    if not 0 <= a.min() <= a.max() < mdp.A:
        raise InvalidInput(f"a policy's actions are numbered from 0 to {mdp.A - 1}")
    return backward(mdp, lambda h, v: r[h, s, a[h]] + mdp.P[h, s, a[h]] @ v)


def regret(mdp: EpisodicMDP, policy: Any) -> Array:
    """The regret of one episode from each state, V*_0 − V^π_0."""
    return optimal_values(mdp)[0] - policy_values(mdp, policy)[0]


def largest_total(mdp: EpisodicMDP, gains: Array | None = None) -> Array:
    """M, the largest total of the rewards, or of `gains` (H, S, A), on any possible trajectory."""
    r = mdp.rewards.largest if gains is None else gains
    return backward(mdp, lambda h, m: (r[h] + _luckiest(mdp, h, m).max(axis=2)).max(axis=1))


def richest_trajectory(mdp: EpisodicMDP) -> list[tuple[int, int, Any]]:
    """The (state, action, reward) of each step of a possible trajectory that pays the most."""
    most, r = largest_total(mdp), mdp.rewards.largest
    state = max(mdp.start, key=lambda s: most[0, s])
    steps = []
    for h in range(mdp.horizon):
        onward = _luckiest(mdp, h, most[h + 1])[state]
        action = int((r[h, state] + onward.max(axis=1)).argmax())
        steps.append((state, action, r[h, state, action]))
        state = int(onward[action].argmax())
    return steps


def totally_bounded(mdp: EpisodicMDP) -> bool:
    """TBR: no possible trajectory pays more than 1. In floats, H rewards of 1/H qualify."""
    rounding = 0 if mdp.is_exact else mdp.horizon * np.finfo(float).eps
    return bool(largest_total(mdp)[0, list(mdp.start)].max() <= 1 + rounding)


def _luckiest(mdp: EpisodicMDP, h: int, values: Array) -> Array:
    """(S, A, S): the values of the possible successors, and −∞ for the others."""
    return np.where(mdp.P[h] > 0, values, -np.inf)
