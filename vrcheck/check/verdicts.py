"""How the findings about a claim, and the results of its premises, make one result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from vrcheck.check.entries import Entry, Headline
from vrcheck.check.result import Finding, Result
from vrcheck.claims.evidence import Evidence, Verdict

HOLDING = (Verdict.PROVED, Verdict.DERIVED, Verdict.TESTED, Verdict.CITED)
ORDER = (*HOLDING, Verdict.UNKNOWN, Verdict.REFUTED)  # from the best news to the worst
rank = ORDER.index


@dataclass(frozen=True)
class _Standing:
    """A finding, and what it is worth given its premises."""

    finding: Finding
    verdict: Verdict
    note: str = ""


def merge(
    about: Headline,
    findings: Sequence[Finding],
    premises: Mapping[str, Result | str],
    require: Verdict | None,
    notes: Sequence[str] = (),
) -> Result:
    """The findings share an id. A premise that has no result maps to the reason why."""
    accounts = [
        sorted((_standing(finding, premises) for finding in group), key=_weakest_first)
        for _, group in groupby(findings, lambda finding: finding.entry)
    ]
    accounts.sort(key=lambda account: _precedence(account[0].verdict))
    decisive = accounts[0][0]
    verdict, entry = decisive.verdict, decisive.finding.entry
    remarks = [decisive.note, *notes]
    if verdict is Verdict.REFUTED and any(rank(each[0].verdict) < 2 for each in accounts):
        remarks.append("another account of this claim establishes it, so one of them is at fault")
    objection = _objection(entry, accounts[0], require)
    return Result(
        id=entry.id,
        subject=entry.owner,
        law=entry.law,
        verdict=verdict,
        ok=objection is None,
        seconds=sum(finding.seconds for finding in findings),
        summary=decisive.finding.evidence.summary,
        statement=about.statement,
        source=about.source,
        notes=tuple(filter(None, [*remarks, objection])),
        findings=tuple(standing.finding for account in accounts for standing in account),
        premises=tuple(each for each in premises.values() if isinstance(each, Result)),
        erratum=about.erratum,
    )


def _weakest_first(standing: _Standing) -> int:
    return -rank(standing.verdict)


def _precedence(verdict: Verdict) -> int:
    """Among accounts: refuted, then unknown, then the strongest."""
    return rank(verdict) if verdict in HOLDING else -rank(verdict)


def _standing(finding: Finding, premises: Mapping[str, Result | str]) -> _Standing:
    evidence = finding.evidence
    own = Verdict(evidence.verdict)
    standings = [_Standing(finding, own)]
    if own is Verdict.REFUTED and evidence.witness is not None:
        return standings[0]
    for id in map(finding.entry.cited, evidence.premises):
        premise = premises[id]
        if isinstance(premise, str):
            return _withdrawn(finding, f"its premise {id} {premise}")
        if premise.verdict not in HOLDING:
            return _withdrawn(finding, f"its premise {id} is {premise.verdict}")
        word = "rests on" if premise.verdict is Verdict.DERIVED else "is conditional on"
        note = f"it {word} {id}, which is {premise.verdict}"
        standings.append(_Standing(finding, premise.verdict, note))
    return min(standings, key=_weakest_first)


def _withdrawn(finding: Finding, why: str) -> _Standing:
    """Steps and certificates that rest on nothing must not be shown or saved as if they held."""
    evidence = Evidence(Verdict.UNKNOWN, why, premises=finding.evidence.premises)
    return _Standing(replace(finding, evidence=evidence), Verdict.UNKNOWN)


def _objection(entry: Entry, account: Sequence[_Standing], require: Verdict | None) -> str | None:
    """Why the result is not ok: nothing if it is, and no words if the verdict says it all."""
    verdict = account[0].verdict
    if entry.id.endswith(".printed") and not entry.subject:
        return None if verdict is Verdict.REFUTED else "a misprint is ok only if it is refuted"
    if verdict not in HOLDING:
        return ""
    bound = [each for each in account if each.finding.evidence.provable]
    if require and any(rank(each.verdict) > rank(require) for each in bound):
        return f"weaker than the required verdict, {require}"
    return None
