"""θ*, the fixed point of the Bellman operator T.

Small and exact models go to policy iteration. Large ones first try sweeps, which win by far where
the chain mixes quickly, and hand over as soon as they slow down.
"""

from functools import reduce
from typing import NamedTuple

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import EPS, Array, is_exact
from vrcheck.mdp.evaluation import TINY, as_fractions, evaluator
from vrcheck.mdp.model import MDP, stand_ins
from vrcheck.mdp.sweeps import swept

TOLERANCE = 1e-8
LOOKAHEAD = 256  # backups between two evaluations, at most
MAX_EXACT_FALLBACK = 2**22  # entries of P


class Solution(NamedTuple):
    """A table, and a bound on ‖q − θ*‖ that includes rounding."""

    q: Array
    error: float


def solve(mdp: MDP, *, tolerance: float = TOLERANCE) -> Array:
    """θ*, as an (S, A) table; exact, in Fractions, if the model is.

    The error is at most `tolerance` (times max|r|, if that is below 1) plus rounding, which
    `certified` bounds. Up to 64 states, or with `tolerance=0`, there is only rounding.
    """
    return _solved(mdp, tolerance)[0]


def certified(mdp: MDP, *, tolerance: float = TOLERANCE) -> Solution:
    """θ* with a bound on its error, from the Bellman residual."""
    q, error = _solved(mdp, tolerance)
    if is_exact(q):
        return Solution(q, 0.0)
    if error is None:
        error = _residual(mdp, q) / (1 - mdp.gamma)
    return Solution(q, float(error + _rounding(mdp, q) / (1 - mdp.gamma)))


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
        raise InvalidInput(f"solve needs a discounted MDP, not {type(mdp).__name__}.")
    if len(mdp.r) <= TINY or not tolerance > 0 or is_exact(mdp.r):
        q, error = policy_iteration(mdp), None
    else:
        q, error = swept(mdp, tolerance * min(1, abs(mdp.r).max()))
        if error is None:
            q = policy_iteration(mdp, q.argmax(1))
    if mdp.available is not None and not is_exact(q):
        # One rounding below the action that it repeats, so that argmax never picks it.
        repeated = q.take(stand_ins(mdp.available)).reshape(q.shape)
        q = np.where(mdp.available, q, np.nextafter(repeated, -np.inf))
    return q, error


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
        # Most tiny models are done before looking ahead could pay.
        policy = greedy if len(seen) < 3 or is_exact(q) else _looked_ahead(mdp, q, policy)
        if policy.tobytes() == key:
            return q, False


def _looked_ahead(mdp: MDP, q: Array, policy: Array) -> Array:
    """Back up for as long as that improves the policy by more than rounding could.

    On a chain each backup gains one state, as a whole evaluation would.
    """
    first, policy = np.arange(0, q.size, q.shape[1]), policy.copy()
    noise = 2 * EPS * abs(q).max()
    for _ in range(LOOKAHEAD):
        v = reduce(np.maximum, q.T)  # several times faster than max over a short axis
        better = np.flatnonzero(v > q.take(first + policy) + noise)
        if not better.size:
            break
        policy[better] = q[better].argmax(1)
        q = mdp.r + mdp.gamma * mdp.expected(v)
    return policy


def _residual(mdp: MDP, q: Array) -> float:
    return float(abs(mdp.r + mdp.gamma * mdp.expected(q.max(1)) - q).max())


def _rounding(mdp: MDP, q: Array) -> float:
    """What one backup of q can lose, and what a row that sums to 1 only nearly can add."""
    terms = len(q) if mdp.csr is None else np.diff(mdp.csr.indptr).max()
    return float((terms + 12) * (EPS * abs(q).max() + 2**-1074))
