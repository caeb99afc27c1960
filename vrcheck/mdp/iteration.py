"""Policy iteration: θ ← θ^π and π ← greedy(θ), until T(θ) = θ."""

from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
lazy from flint import fmpq, fmpq_mat

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import EPS, Array, is_exact
from vrcheck.mdp.evaluation import evaluator, longest_row
from vrcheck.mdp.model import MDP

PLAIN_ROUNDS = 4
MAX_ROUNDS = 2000
LOOKAHEAD = 3  # backups after an evaluation, for each evaluation so far


def policy_iteration(mdp: MDP) -> Array:
    """θ*: exact on Fractions, and with a Bellman residual at rounding level on floats."""
    if not is_exact(mdp.r):
        return _in_floats(mdp)
    guess = mdp.r if len(mdp.r) <= 8 else _in_floats(mdp.floats())  # often leaves one exact round
    return _in_fractions(mdp, guess.argmax(1))


def corrected(mdp: MDP, q: Array) -> Array:
    """θ* from any table, by policy iteration in Newton's form: v ← v + R^π(Tv − v).

    A fresh evaluation errs by rounding/(1 − γ), differently each time, so among near ties the
    policy could wander for ever. A correction that ignores the gaps due to rounding cannot.
    """
    evaluate, first = evaluator(mdp), np.arange(0, q.size, q.shape[1])
    v, roundings = _best(q), 4 + longest_row(mdp) ** 0.5
    for done in range(MAX_ROUNDS):
        q = _backup(mdp, v)
        gap = _best(q) - v
        noise = roundings * (EPS * abs(v).max() + 2**-1074)
        if abs(gap).max() <= noise:
            return q
        v = v + evaluate(first + q.argmax(1), np.where(abs(gap) > noise / 2, gap, 0))
        # On a long chain news travels a few states per evaluation; backups carry it more cheaply.
        for _ in range(done * LOOKAHEAD):
            v = _best(_backup(mdp, v))
    raise InvalidInput(f"Policy iteration did not settle in {MAX_ROUNDS} rounds; lower gamma.")


def _in_floats(mdp: MDP) -> Array:
    r = q = mdp.r
    if mdp.csr is None:  # most small models settle at once, before a test of the gaps could pay
        evaluate, first, P = evaluator(mdp), np.arange(0, r.size, r.shape[1]), mdp.rows
        policy = r.argmax(1)
        for _ in range(PLAIN_ROUNDS):
            rows = first + policy
            q = r + P.dot(mdp.gamma * evaluate(rows, r.take(rows))).reshape(r.shape)
            previous, policy = policy, q.argmax(1)
            if policy.tobytes() == previous.tobytes():
                return q
    return corrected(mdp, q)


def _in_fractions(mdp: MDP, policy: Array) -> Array:
    def rationals(x: Array) -> list[Any]:
        return [fmpq(*entry.as_integer_ratio()) for entry in x.ravel().tolist()]

    S, A = mdp.r.shape
    indptr, columns, p = mdp.successors()
    indptr, entries = indptr.tolist(), list(zip(columns.tolist(), rationals(p), strict=True))
    r, gamma = rationals(mdp.r), fmpq(*mdp.gamma.as_integer_ratio())

    def kernel(rows: Any) -> Any:
        matrix = fmpq_mat(len(rows), S)
        for i, row in enumerate(rows):
            for column, probability in entries[indptr[row] : indptr[row + 1]]:
                matrix[i, column] = probability
        return matrix

    P = kernel(range(S * A))
    while True:
        rows = (np.arange(S) * A + policy).tolist()
        system = kernel(rows) * -gamma
        for s in range(S):
            system[s, s] += 1
        v = system.solve(fmpq_mat(S, 1, [r[row] for row in rows]))
        q = np.array((fmpq_mat(S * A, 1, r) + P * (v * gamma)).entries(), object).reshape(S, A)
        if q.max(axis=1).tolist() == v.entries():
            return np.array([Fraction(int(x.p), int(x.q)) for x in q.flat]).reshape(S, A)
        policy = q.argmax(1)


def _backup(mdp: MDP, v: Array) -> Array:
    return mdp.r + mdp.expected(mdp.gamma * v)


def _best(q: Array) -> Array:
    return reduce(np.maximum, q.T)  # several times faster than max over a short axis
