"""The laws of an episodic learner, on MDPs with rewards in [0, 1] that meet its `needs`."""

from vrcheck.claims.claim import Check
from vrcheck.claims.law import procedure
from vrcheck.claims.subject import Subject
lazy from vrcheck.statistics.episodes import Capped, DeterministicRegret, Optimistic


@procedure(kinds=["learner"], provable=False)
def optimism(subject: Subject) -> Check:
    """With probability 1 − delta, Q ≥ Q* at every reachable entry in every episode."""
    return Optimistic(subject)


@procedure(kinds=["learner"], provable=False)
def capped(subject: Subject) -> Check:
    """Q_h ≤ H − h, the most that the remaining steps can pay."""
    return Capped(subject)


@procedure(kinds=["learner"], provable=False)
def deterministic_regret(subject: Subject) -> Check:
    """On a deterministic MDP with totals up to 1, regret is within `bound`, by default MVP-V's."""
    return DeterministicRegret(subject)
