"""Value iteration on the actions still in contention, between backups of all of them.

With δ = Tv − v, θ* − (r + γPv) lies between γ/(1 − γ) times min δ and max δ (MacQueen, 1966). The
span of δ falls as fast as the chain mixes, which is often much faster than γ^k.
"""

import numpy as np

from vrcheck.mdp.arrays import Array
from vrcheck.mdp.evaluation import rounding
from vrcheck.mdp.model import MDP

BACKUPS = 20
SLOW = 0.75  # three sweeps must cut the span of δ to this share


def swept(mdp: MDP, tolerance: float) -> tuple[Array, float | None]:
    """A table, and its error before its own rounding: about tolerance/2, or None on giving up.

    It gives up where sweeps are slow, and where that error leaves a best action in doubt.
    """
    r, gamma, rows = mdp.r, mdp.gamma, mdp.rows
    first = np.arange(0, r.size, r.shape[1])
    chosen = first + r.argmax(1)
    v, fast = r.take(chosen), True
    # The best rewards bound V*, so tiny values stay accurate beside large penalties.
    target = tolerance * min(1, abs(v).max()) * (1 - gamma)
    v = v + rows[chosen] @ (gamma * v)
    for _ in range(BACKUPS):
        q = (rows @ (gamma * v)).reshape(r.shape)
        q += r
        chosen = first + q.argmax(1)
        best = q.take(chosen)
        delta = best - v
        low, high = delta.min(), delta.max()
        if high - low <= target:
            doubt = gamma * (high - low) / (1 - gamma)
            close = np.count_nonzero(q >= (best - doubt)[:, None])
            sure = close == len(v) or close == np.count_nonzero(q == best[:, None])
            q += gamma / (1 - gamma) * (low + high) / 2
            return q, (doubt / 2 + rounding(mdp, v) / (1 - gamma) if sure else None)
        if not fast:
            break
        behind = best[:, None] - q
        rivals = np.flatnonzero((behind > 0) & (behind < (high - low) / 2))
        # While most actions are still in contention, a rough step is all that is worth taking.
        rivals, goal = (rivals, target) if len(rivals) <= len(v) else (rivals[:0], (high - low) / 3)
        v, fast = _sweep(mdp, best, np.concatenate([chosen, rivals]), high - low, goal)
    return q, None


def _sweep(mdp: MDP, v: Array, contenders: Array, span: float, goal: float) -> tuple[Array, bool]:
    """Iterate on one row for each state followed by rival rows. False if that was too slow."""
    S, A = mdp.r.shape
    P, r, owners = mdp.rows[contenders], mdp.r.take(contenders), contenders[S:] // A
    while True:
        for _ in range(3):
            previous, values = v, P @ (mdp.gamma * v)
            values += r
            v = values[:S]
            np.maximum.at(v, owners, values[S:])
        delta = v - previous
        before, span = span, delta.max() - delta.min()
        coming = span * (span / before) ** (1 / 3)  # what the next backup should find
        if coming <= goal or not span < SLOW * before:
            return v, coming <= goal
