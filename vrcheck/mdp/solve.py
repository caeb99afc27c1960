"""θ*, the fixed point of the Bellman operator T.

Small and exact models go to policy iteration. Large ones first try sweeps, which win by far where
the chain mixes quickly, and hand over as soon as they slow down.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import EPS, Array, is_exact
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_values import optimal_q
from vrcheck.mdp.evaluation import TINY, rounding
from vrcheck.mdp.iteration import corrected, policy_iteration
from vrcheck.mdp.model import MDP, stand_ins
from vrcheck.mdp.sweeps import swept

__all__ = ["Solution", "certified", "certify", "policy_iteration", "solve"]

TOLERANCE = 1e-8


class Solution(NamedTuple):
    """A table, and a bound on ‖q − θ*‖ that includes rounding."""

    q: Array
    error: float


def solve(mdp: MDP | EpisodicMDP, *, tolerance: float = TOLERANCE) -> Array:
    """θ*, as an (S, A) table; exact, in Fractions, if the model is.

    The error is at most `tolerance` (times ‖max_a r‖, if that is below 1) plus rounding, which
    `certified` bounds. Up to 64 states, with `tolerance=0`, or where two actions are too close for
    that error to tell apart, there is only rounding.
    For an episodic model the result is Q*, of shape (H, S, A).
    """
    if isinstance(mdp, EpisodicMDP):
        return optimal_q(mdp)
    return _solved(mdp, tolerance)[0]


def certified(mdp: MDP, *, tolerance: float = TOLERANCE) -> Solution:
    """θ* with a bound on its error."""
    q, error = _solved(mdp, tolerance)
    if is_exact(q):
        return Solution(q, 0.0)
    if error is None:
        return certify(mdp, q)
    return Solution(q, float(error + rounding(mdp, q) / (1 - mdp.gamma)))


def certify(mdp: MDP, q: Array) -> Solution:
    """Any table with a bound on its error: ‖q − θ*‖ ≤ ‖T(q) − q‖/(1 − γ)."""
    residual = abs(mdp.r + mdp.gamma * mdp.expected(q.max(axis=1)) - q).max()
    slack = 0 if isinstance(residual, Fraction) else rounding(mdp, q) + 4 * EPS * residual
    error = (residual + slack) / (1 - mdp.gamma)
    return Solution(q, math.nextafter(error, math.inf) if error else 0.0)


def _solved(mdp: MDP, tolerance: float) -> tuple[Array, float | None]:
    if not isinstance(mdp, MDP):
        raise InvalidInput(f"mdp must be a discounted MDP, not {type(mdp).__name__}.")
    if len(mdp.r) <= TINY or not tolerance > 0 or is_exact(mdp.r):
        q, error = policy_iteration(mdp), None
    else:
        q, error = swept(mdp, tolerance)
        if error is None:
            q = corrected(mdp, q)
    return q if mdp.available is None or is_exact(q) else _demoted(mdp, q), error


def _demoted(mdp: MDP, q: Array) -> Array:
    """Break the tie between an unavailable action and the one it repeats, so argmax is playable."""
    rows, played = np.arange(q.size).reshape(q.shape), stand_ins(mdp.available).reshape(q.shape)
    repeated = q.take(played)
    behind = np.where(rows < played, np.nextafter(repeated, -np.inf), repeated)
    return np.where(abs(q - repeated) <= rounding(mdp, q), behind, q)
