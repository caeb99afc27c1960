"""An index of claims and errata, which checks nothing. It is the manual's catalogue page."""

import re
from collections.abc import Iterator, Sequence

from vrcheck.check.entries import Headline
from vrcheck.report.document import Block, Heading, Paragraph, Table
from vrcheck.report.terminal import TRANSCRIPTION

INTRODUCTION = (
    "Written by vrcheck list --markdown. For the verdicts and the witnesses, run vrcheck check or "
    "vrcheck report. A claim marked thorough runs under --profile thorough, or when named."
)
ERRATA = f"{TRANSCRIPTION} Each entry is ok only if it is refuted, and is shown beside its repair."


def index(claims: Sequence[Headline]) -> list[Block]:
    owners: dict[str, list[Headline]] = {}
    for claim in sorted(claims, key=lambda claim: _naturally(claim.id)):
        owners.setdefault(claim.id.partition(".")[0], []).append(claim)
    sections = [block for owner, own in owners.items() for block in _section(owner, own)]
    return [Heading(1, ["Catalogue"]), Paragraph([INTRODUCTION]), *sections]


def _section(owner: str, claims: Sequence[Headline]) -> Iterator[Block]:
    yield Heading(2, [owner])
    rows = [
        [[claim.id, " (thorough)" if claim.thorough else ""], [claim.statement], [claim.source]]
        for claim in claims
        if not claim.erratum
    ]
    yield Table(["id", "statement", "source"], rows)
    errata = [
        (erratum.label, erratum.kind, claim.id, claim.statement, erratum.repair)
        for claim in claims
        if (erratum := claim.erratum)
    ]
    if errata:
        errata.sort(key=lambda row: _naturally(row[0]))
        yield Heading(3, [f"Errata of {owner}"])
        yield Paragraph([ERRATA])
        header = ["erratum", "kind", "id", "as printed", "repair"]
        yield Table(header, [[[cell] for cell in row] for row in errata])


def _naturally(name: str) -> str:
    """So that E2 comes before E10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name)
