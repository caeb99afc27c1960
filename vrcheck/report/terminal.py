"""Results as lines of text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from vrcheck.check.entries import Headline
from vrcheck.check.result import Result
from vrcheck.claims.evidence import Verdict

Paint = Callable[[str, Result], str]  # colours a verdict

TRANSCRIPTION = "The errata concern a transcription of the slides, not the papers."
WIDEST = 28  # a longer name pushes its own line along, not the whole column


def printable(text: str) -> str:
    """Users' text must not steer a terminal, nor break XML."""
    control = "[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]"
    return re.sub(control, lambda found: ascii(found[0])[1:-1], text)


def table(
    results: Sequence[Result], verbose: bool = False, paint: Paint = lambda text, _: text
) -> str:
    names = [(printable(result.subject), printable(result.law)) for result in results]
    subjects, laws = (min(max((len(x[i]) for x in names), default=0), WIDEST) for i in (0, 1))
    lines = []
    last_proof = None  # a subject's laws mostly share their formula
    for result, (subject, law) in zip(results, names, strict=True):
        verdict = paint(f"{result.verdict:7}", result)
        lines.append(f"{subject:{subjects}}  {law:{laws}}  {verdict}  {printable(result.summary)}")
        said = tuple(explanation(result, verbose))
        if (subject, said) == last_proof:
            lines[-1] += " (same formula and assumptions)"
            continue
        lines += labelled(said)
        if result.findings[0].entry.subject and said and said[0][0] == "formula" and not verbose:
            last_proof = subject, said
    return "\n".join(line.rstrip() for line in lines)


def explanation(result: Result, verbose: bool = False) -> Iterator[tuple[str, str]]:
    if erratum := result.erratum:
        yield erratum.label, f"{erratum.kind}: {result.statement}"
    yield from result.details
    said = {result.summary}
    for evidence in result.evidence[1:]:
        if verbose or evidence.summary not in said:
            said.add(evidence.summary)
            yield "also", f"{evidence.verdict}: {evidence.summary}"
        yield from evidence.details if verbose else ()
    yield from (("note", note) for note in result.notes)
    if repair := result.repair:
        yield "repair", f"{repair.id} ({repair.verdict}): {repair.statement}"


def labelled(lines: Sequence[tuple[str, str]]) -> list[str]:
    width = max((len(label) for label, _ in lines), default=0)
    hanging = "\n" + " " * (width + 4)
    return [
        printable(f"  {label:{width}}  " + text.replace("\n", hanging)) for label, text in lines
    ]


def tally(results: Sequence[Result]) -> str:
    """Such as "3 proved, 1 refuted: 1 not ok"."""
    counts = Counter((x.verdict, x.ok and x.verdict is Verdict.REFUTED) for x in results)
    parts = [
        f"{counts[verdict, misprint]} {verdict}{' as printed' if misprint else ''}"
        for verdict in Verdict
        for misprint in (True, False)
        if counts[verdict, misprint]
    ]
    failed = sum(not result.ok for result in results)
    return f"{', '.join(parts)}: {f'{failed} not ok' if failed else 'all ok'}"


def closing_remarks(results: Sequence[Result], skipped: Sequence[str]) -> list[str]:
    remarks = []
    if any(result.erratum and result.findings[0].entry.in_catalogue for result in results):
        remarks.append(TRANSCRIPTION)
    if skipped:
        remarks.append(f"Not checked without --profile thorough: {', '.join(skipped)}.")
    return remarks


def listing(claims: Sequence[Headline]) -> str:
    width = min(max(len(claim.id) for claim in claims), WIDEST)
    lines = []
    for claim in claims:
        erratum = claim.erratum and f"{claim.erratum.label}, repaired by {claim.erratum.repair}"
        remarks = filter(None, [claim.source, erratum, claim.thorough and "thorough profile"])
        aside = "".join(f"  [{remark}]" for remark in remarks)
        lines.append(printable(f"{claim.id:{width}}  {claim.statement}{aside}").rstrip())
    errata = any(claim.erratum for claim in claims)
    return "\n".join([*lines, "", TRANSCRIPTION] if errata else lines)
