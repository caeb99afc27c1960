"""The law of an algorithm that spends a budget of draws."""

from vrcheck.claims.claim import Check
from vrcheck.claims.law import procedure
from vrcheck.claims.subject import Subject
lazy from vrcheck.statistics.error_bound import ErrorBound


@procedure(kinds=["algorithm"], provable=False)
def error_bound(subject: Subject) -> Check:
    """Within `budget` draws, Pr[‖answer − θ*‖ > bound(budget, mdp, delta)] ≤ delta."""
    return ErrorBound(subject)
