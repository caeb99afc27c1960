"""The exact law of a sum along a trajectory, found going forward.

The library's recursions all go backward and keep only moments, so this is independent of them.
"""

from collections import defaultdict
from fractions import Fraction

import numpy as np

from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP

from ..distributions import Distribution


def law_of_total(
    mdp: EpisodicMDP, start: int, policy: Array | None = None, gains: Array | None = None
) -> Distribution:
    """Of the rewards, or of `gains` (H, S, A).

    Without a policy the actions are uniform, so that every possible trajectory occurs.
    """
    paid = mdp.rewards if gains is None else (gains[..., None], np.ones((*gains.shape, 1), int))
    values, odds = paid
    law = {(start, Fraction(0)): Fraction(1)}
    for h in range(mdp.horizon):
        before, law = law, defaultdict(Fraction)
        for (s, total), chance in before.items():
            actions = range(mdp.A) if policy is None else [policy[h, s]]
            for a in actions:
                for i in np.flatnonzero(odds[h, s, a]):
                    reached, share = total + values[h, s, a, i], chance * odds[h, s, a, i]
                    for successor in np.flatnonzero(mdp.P[h, s, a]).tolist():
                        law[successor, reached] += share * mdp.P[h, s, a, successor] / len(actions)
    totals: dict[Fraction, Fraction] = defaultdict(Fraction)
    for (_, total), chance in law.items():
        totals[total] += chance
    return totals
