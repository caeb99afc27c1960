"""What a run says about one claim."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from vrcheck.check.entries import Entry
from vrcheck.claims.claim import Erratum
from vrcheck.claims.evidence import Evidence, Verdict


@dataclass(frozen=True)
class Finding:
    """The outcome of one check of one entry."""

    entry: Entry
    index: int  # among the claim's checks
    evidence: Evidence
    seconds: float


@dataclass(frozen=True)
class Result:
    id: str
    subject: str
    law: str
    verdict: Verdict
    ok: bool
    seconds: float
    summary: str
    statement: str = field(default="", repr=False)
    source: str = field(default="", repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)  # why it is weaker, or not ok
    findings: tuple[Finding, ...] = field(default=(), repr=False)  # the decisive one first
    premises: tuple[Result, ...] = field(default=(), repr=False)
    erratum: Erratum | None = field(default=None, repr=False)
    repair: Result | None = field(default=None, repr=False)

    @property
    def evidence(self) -> tuple[Evidence, ...]:
        return tuple(finding.evidence for finding in self.findings)

    @property
    def details(self) -> tuple[tuple[str, str], ...]:
        """The labelled lines of the decisive evidence."""
        return self.evidence[0].details if self.findings else ()

    @property
    def witness(self) -> Mapping[str, Any] | None:
        return next((each.witness for each in self.evidence if each.witness is not None), None)

    @property
    def certificate(self) -> Mapping[str, Any] | None:
        certificates = (each.certificate for each in self.evidence)
        return next((each for each in certificates if each is not None), None)


def supporting(results: Sequence[Result]) -> list[Result]:
    """The premises and repairs that were checked for their sake, and are not among them."""
    every = {result.id: result for result in results}
    selected = len(every)
    queue = list(results)
    for result in queue:
        for other in (*result.premises, result.repair):
            if other and other.id not in every:
                every[other.id] = other
                queue.append(other)
    return list(every.values())[selected:]
