"""θ*, the fixed point of the Bellman operator T.

Small and exact models go to policy iteration. Large ones first try sweeps, which win by far where
the chain mixes quickly, and hand over as soon as they slow down.
"""

import math
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import EPS, Array, is_exact
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_values import optimal_q
from vrcheck.mdp.evaluation import TINY, as_fractions, evaluator
from vrcheck.mdp.model import MDP, stand_ins
from vrcheck.mdp.sweeps import swept

TOLERANCE = 1e-8
LOOKAHEAD = 3  # backups after an evaluation, for each evaluation so far
MAX_EXACT_FALLBACK = 2**22  # entries of P


class Solution(NamedTuple):
    """A table, and a bound on ‖q − θ*‖ that includes rounding."""

    q: Array
    error: float


def solve(mdp: MDP | EpisodicMDP, *, tolerance: float = TOLERANCE) -> Array:
    """θ*, as an (S, A) table; exact, in Fractions, if the model is.

    The error is at most `tolerance` (times max|r|, if that is below 1) plus rounding, which
    `certified` bounds. Up to 64 states, or with `tolerance=0`, there is only rounding.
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
    return Solution(q, float(error + _rounding(mdp, q) / (1 - mdp.gamma)))


def certify(mdp: MDP, q: Array) -> Solution:
    """Any table with a bound on its error: ‖q − θ*‖ ≤ ‖T(q) − q‖/(1 − γ)."""
    residual = _residual(mdp, q)
    slack = 0 if isinstance(residual, Fraction) else _rounding(mdp, q) + 4 * EPS * residual
    error = (residual + slack) / (1 - mdp.gamma)
    return Solution(q, math.nextafter(error, math.inf) if error else 0.0)


def policy_iteration(mdp: MDP, policy: Array | None = None) -> Array:
    """θ ← θ^π and π ← greedy(θ), until T(θ) = θ: exactly on Fractions, to rounding on floats."""
    if is_exact(mdp.r):
        if policy is None and len(mdp.r) > 8:  # floats find the policy, and one exact step is left
            policy = _improved(mdp.floats(), None)[0].argmax(1)
        return as_fractions(_improved(mdp, policy)[0])
    q, settled = _improved(mdp, policy)
    if settled or _residual(mdp, q) <= _rounding(mdp, q):
        return q
    # With γ very near 1, rounding in an evaluation can outweigh what separates two policies.
    if q.size * len(q) > MAX_EXACT_FALLBACK:
        raise InvalidInput(f"gamma={mdp.gamma} is too near 1 to solve this MDP in floats.")
    return policy_iteration(mdp.exact(), q.argmax(1)).astype(float)


def _solved(mdp: MDP, tolerance: float) -> tuple[Array, float | None]:
    if not isinstance(mdp, MDP):
        raise InvalidInput(f"mdp must be a discounted MDP, not {type(mdp).__name__}.")
    if len(mdp.r) <= TINY or not tolerance > 0 or is_exact(mdp.r):
        q, error = policy_iteration(mdp), None
    else:
        q, error = swept(mdp, tolerance * min(1, abs(mdp.r).max()))
        if error is None:
            q = policy_iteration(mdp, q.argmax(1))
    return q if mdp.available is None or is_exact(q) else _demoted(mdp, q), error


def _demoted(mdp: MDP, q: Array) -> Array:
    """Break the tie between an unavailable action and the one it repeats, so argmax is playable."""
    rows, played = np.arange(q.size).reshape(q.shape), stand_ins(mdp.available).reshape(q.shape)
    repeated = q.take(played)
    behind = np.where(rows < played, np.nextafter(repeated, -np.inf), repeated)
    return np.where(abs(q - repeated) <= _rounding(mdp, q), behind, q)


def _improved(mdp: MDP, policy: Array | None) -> tuple[Array, bool]:
    """The last policy's values, and whether they are known to solve the Bellman equation."""
    evaluate, seen = evaluator(mdp), set()
    policy = mdp.r.argmax(1) if policy is None else policy
    while True:
        q, key = evaluate(policy), policy.tobytes()
        greedy = q.argmax(1)
        if greedy.tobytes() == key:
            return q, mdp.csr is None  # a sparse evaluation is iterative, and may stop short
        if key in seen:
            return q, False
        seen.add(key)
        if len(seen) < 3 or is_exact(q):  # most tiny models are done before the rest could pay
            policy = greedy
            continue
        policy = _switched(policy, q)
        if policy.tobytes() == key:
            return q, False
        # On a long chain news travels a few states per evaluation; backups carry it more cheaply.
        for _ in range(len(seen) * LOOKAHEAD):
            q = _backup(mdp, q)
        policy = _switched(policy, q)


def _switched(policy: Array, q: Array) -> Array:
    """The greedy policy, except where its gain could be rounding."""
    better = _best(q) > q[np.arange(len(q)), policy] + 2 * EPS * abs(q).max()
    return np.where(better, q.argmax(1), policy)


def _backup(mdp: MDP, q: Array) -> Array:
    return mdp.r + mdp.expected(mdp.gamma * _best(q))


def _best(q: Array) -> Array:
    return reduce(np.maximum, q.T)  # several times faster than max over a short axis


def _residual(mdp: MDP, q: Array) -> Any:
    return abs(_backup(mdp, q) - q).max()


def _rounding(mdp: MDP, q: Array) -> float:
    """What one backup of q can lose, and what a row that sums to 1 only nearly can add."""
    terms = len(q) if mdp.csr is None else np.diff(mdp.csr.indptr).max()
    return float((terms + 12) * (EPS * abs(q).max() + 2**-1074))
