"""θ*, the fixed point of the Bellman operator, by policy iteration."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from vrcheck.mdp.arrays import Array, is_exact, is_sparse
from vrcheck.mdp.model import MDP
from vrcheck.mdp.rows import EPS


class Solution(NamedTuple):
    q: Array
    error: float


def solve(mdp: MDP, *, tolerance: float = 1e-8) -> Array:
    return policy_iteration(mdp)


def certified(mdp: MDP, *, tolerance: float = 1e-8) -> Solution:
    q = solve(mdp, tolerance=tolerance)
    residual = abs(mdp.r + mdp.gamma * mdp.expected(q.max(axis=1)) - q).max()
    rounding = 0 if is_exact(q) else (len(q) + 4) * EPS * abs(q).max()
    return Solution(q, float((residual + rounding) / (1 - mdp.gamma)))


def state_values(mdp: MDP, policy: Array, f: Array) -> Array:
    """The v with v = f + γ P_π v."""
    S, A = mdp.r.shape
    rows = np.arange(S) * A + policy
    P = mdp.rows[rows]
    if is_sparse(P):
        from scipy.sparse import eye_array
        from scipy.sparse.linalg import spsolve

        return spsolve((eye_array(S) - mdp.gamma * P).tocsc(), f)
    if not is_exact(mdp.r):
        return np.linalg.solve(np.eye(S) - mdp.gamma * P, f)
    from flint import fmpq, fmpq_mat

    M = np.eye(S, dtype=object) - mdp.gamma * P
    left = fmpq_mat(S, S, [fmpq(x.numerator, x.denominator) for x in M.flat])
    right = fmpq_mat(S, 1, [fmpq(x.numerator, x.denominator) for x in f])
    return np.array([Fraction(int(x.p), int(x.q)) for x in left.solve(right).entries()])


def policy_iteration(mdp: MDP) -> Array:
    states, policy, seen = np.arange(len(mdp.r)), mdp.r.argmax(axis=1), set()
    while True:
        seen.add(policy.tobytes())
        q = mdp.r + mdp.gamma * mdp.expected(state_values(mdp, policy, mdp.r[states, policy]))
        noise = 0 if is_exact(q) else 4 * EPS * abs(q).max()
        policy = np.where(q.max(axis=1) > q[states, policy] + noise, q.argmax(axis=1), policy)
        if policy.tobytes() in seen:
            return q
