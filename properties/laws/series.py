"""The Robbins–Monro conditions, settled either way by a proved comparison with a known series."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from vrcheck.check import holds
from vrcheck.claims.claim import Check, Holds
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.law import law, procedure
from vrcheck.claims.relation import Relation, equal
from vrcheck.claims.subject import Subject
from vrcheck.inputs.domain import subject_domain
lazy from vrcheck.prove.series import Schedule

# What must become of Σλ_k to each exponent, and the opposite in words.
DIVERGES = {1: True, 2: False}
FAILURES = {1: "Σλ_k converges", 2: "Σλ_k² diverges"}
UNSETTLED = Evidence(Verdict.UNKNOWN, "no comparison with a known series was proved")
REJECTED = Evidence(Verdict.UNKNOWN, "the saved comparison does not hold of this formula")


def endless(subject: Subject) -> bool:
    return subject_domain(subject)["k"].high == math.inf


@procedure(kinds=["stepsize"], applies=endless)
def robbins_monro(subject: Subject) -> Check:
    """Σλ_k diverges and Σλ_k² converges."""
    return RobbinsMonro(subject)


@law
def defined(f: Any, k: int) -> Relation:
    """λ_k is a number."""
    return equal(f(k), f(k))


@dataclass(frozen=True)
class RobbinsMonro(Check):
    subject: Subject

    def run(self, settings: Settings) -> Evidence:
        terms = holds.run(Holds(defined, self.subject), settings)
        if terms.verdict is Verdict.TESTED:
            return Evidence(
                Verdict.UNKNOWN, "λ_k has no formula that is always defined", terms.details
            )
        if terms.verdict is not Verdict.PROVED:
            return terms
        if (schedule := self.schedule()) is None:
            return Evidence(Verdict.UNKNOWN, "the range of k is finite, so there is no series")
        proofs = [schedule.proof(n, diverges) for n, diverges in DIVERGES.items()]
        if all(proofs):
            return self.replay({"terms": terms.certificate, "sums": proofs})
        for place, point in enumerate(schedule.points()):
            for (n, diverges), proof in zip(DIVERGES.items(), proofs, strict=True):
                if not proof and (found := schedule.fixed(point).proof(n, not diverges)):
                    return self.replay({"point": place, "exponent": n, "sum": found})
        return UNSETTLED

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        if "inputs" in saved:
            return holds.replay(Holds(defined, self.subject), saved)
        schedule, judge = self.schedule(), self.refuted if "point" in saved else self.proved
        try:
            return (schedule and judge(schedule, saved)) or REJECTED
        except LookupError, TypeError, ValueError:  # the saved data is damaged
            return REJECTED

    def proved(self, schedule: Schedule, saved: Mapping[str, Any]) -> Evidence | None:
        terms = holds.replay(Holds(defined, self.subject), saved["terms"])
        sums = zip(DIVERGES.items(), saved["sums"], strict=True)
        shown = [schedule.comparison(*fate, proof) for fate, proof in sums]
        if terms.verdict is not Verdict.PROVED or not all(shown):
            return None
        details = (*terms.details, *(("because", str(text)) for text in shown))
        return replace(terms, details=details, certificate=saved)

    def refuted(self, schedule: Schedule, saved: Mapping[str, Any]) -> Evidence | None:
        point, n = list(schedule.points())[saved["point"]], saved["exponent"]
        if not (text := schedule.fixed(point).comparison(n, not DIVERGES[n], saved["sum"])):
            return None
        where = ", ".join(f"{name}={x}" for name, x in point.items())
        details = (("because", text), *[("on", where)] * bool(where))
        return Evidence(Verdict.REFUTED, FAILURES[n], details, witness=saved)

    def schedule(self) -> Schedule | None:
        problem, untraced = holds.posed(Holds(defined, self.subject))
        if untraced or not problem.trace or not endless(self.subject):
            return None
        return Schedule.of(problem.trace.outputs[0], subject_domain(self.subject))
