"""The laws of an exploration bonus."""

from vrcheck.claims.claim import Check
from vrcheck.claims.law import procedure
from vrcheck.claims.subject import Subject
lazy from vrcheck.statistics.coverage import Coverage
lazy from vrcheck.statistics.optimism import Optimism


@procedure(kinds=["bonus"], provable=False)
def coverage(subject: Subject) -> Check:
    """Pr[mean + bonus < true mean] ≤ exp(−iota), for n samples of any law on [0, 1]."""
    return Coverage(subject)


@procedure(kinds=["bonus"], provable=False)
def optimism(subject: Subject) -> Check:
    """In MVP-V, Q falls below Q* no more often than the union bound over coverage allows."""
    return Optimism(subject)
