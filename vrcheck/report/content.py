"""What a report says. The three formats lay out these same blocks."""

import inspect
import re
from collections.abc import Iterator, Sequence
from importlib.metadata import version

from vrcheck.check.result import Result, supporting
from vrcheck.check.run import Options
from vrcheck.claims.evidence import Evidence, Verdict
from vrcheck.report.document import (
    Badge,
    Block,
    Fields,
    Figure,
    Formula,
    Heading,
    Inline,
    Line,
    Link,
    Paragraph,
    Script,
    Steps,
    Table,
)
from vrcheck.report.terminal import closing_remarks, tally

MEANINGS = {
    Verdict.PROVED: "True over the reals on the whole stated domain, every size included. "
    "A solver-free checker accepted its certificate.",
    Verdict.DERIVED: "Follows by checked steps from the textbook rules that are listed.",
    Verdict.TESTED: "No counterexample was found in what was covered. This is not a proof.",
    Verdict.CITED: "Taken from the literature, and not checked.",
    Verdict.REFUTED: "A witness was replayed, the negation was proved, or a statistical test "
    "rejected at the stated level.",
    Verdict.UNKNOWN: "Could not be checked.",
}
# θ_k, θ_{k+1}, r_max and h^{3/2}, but not a word such as my_step.
SCRIPT = r"(?<![A-Za-z]{2})([_^])(?:\{([^{}]*)\}|(max|\d+|[^\W_][\u0300-\u036f]*(?![A-Za-z]{2})))"


def document(
    title: str, results: Sequence[Result], options: Options, skipped: Sequence[str]
) -> list[Block]:
    support = supporting(results)
    writer = _Writer([*results, *support])
    errata = [result for result in results if result.erratum]
    blocks: list[Block] = [
        Heading(1, [title]),
        Paragraph([f"{tally(results)}. {_conditions(options)}"]),
        *(Paragraph([remark]) for remark in closing_remarks(results, skipped)),
        Heading(2, ["Summary"]),
        writer.summary(results),
    ]
    owners = list(dict.fromkeys(result.subject for result in results if not result.erratum))
    for owner in owners:
        own = [result for result in results if result.subject == owner and not result.erratum]
        blocks += [Heading(2, [owner]), *_docstring(own[0]), *writer.sections(own)]
    if errata:
        remarks = [Paragraph([remark]) for remark in closing_remarks(errata, ())]
        blocks += [Heading(2, ["Errata"]), *remarks, *writer.sections(errata)]
    if support:
        blocks += [Heading(2, ["What these rest on"]), *writer.sections(support)]
    used = {result.verdict for result in [*results, *support]}
    legend = [(verdict.value, [MEANINGS[verdict]]) for verdict in Verdict if verdict in used]
    return [*blocks, Heading(2, ["What the verdicts mean"]), Fields(legend)]


def fragment(results: Sequence[Result], skipped: Sequence[str] = ()) -> list[Block]:
    """For a notebook's cell."""
    remarks = [Paragraph([remark]) for remark in closing_remarks(results, skipped)]
    return [*_Writer(()).sections(results), *remarks]


def _conditions(options: Options) -> str:
    said = (
        f"Checked by vrcheck {version('vrcheck')} with seed {options.seed}, the {options.profile} "
        f"profile and a false-alarm budget of {options.false_alarm:g} for all statistical tests."
    )
    if mdp := options.mdp:
        states, actions = mdp.r.shape
        said += (
            f" The laws were also held on an MDP with S = {states}, A = {actions} "
            f"and γ = {mdp.gamma}." + "".join(f" Note: {note}" for note in mdp.notes)
        )
    return said


def _docstring(result: Result) -> list[Paragraph]:
    subject = result.findings[0].entry.subject
    text = subject and inspect.isroutine(subject.function) and inspect.getdoc(subject.function)
    return [Paragraph([part]) for part in (text or "").split("\n\n") if part]


def _line(result: Result, text: str) -> Line:
    """Our statements write subscripts with an underscore. A user's text is left as it is."""
    entry = result.findings[0].entry
    if not (entry.in_catalogue or entry.address.theorem):
        return [text]
    name = rf"(?<!\w){re.escape(entry.subject.name)}(?!\w)|" if entry.subject else ""
    line: list[Inline] = []
    end = 0
    for found in re.finditer(name + SCRIPT, text):
        if found[1]:
            line += [text[end : found.start()], Script(found[2] or found[3] or "", found[1] == "^")]
            end = found.end()
    return [*line, text[end:]]


class _Writer:
    def __init__(self, linked: Sequence[Result]) -> None:
        self.anchors = {result.id: f"claim-{n}" for n, result in enumerate(linked, 1)}

    def summary(self, results: Sequence[Result]) -> Table:
        rows: list[list[Line]] = [
            [
                [self._name(result.id)],
                [_badge(result)],
                _line(result, result.statement or result.summary),
            ]
            for result in results
        ]
        return Table(["claim", "verdict", "statement"], rows)

    def sections(self, results: Sequence[Result]) -> Iterator[Block]:
        for result in results:
            yield Heading(3, [result.id, " ", _badge(result)], self.anchors.get(result.id, ""))
            if result.statement:
                yield Paragraph(_line(result, result.statement))
            latexes = [each.data["latex"] for each in result.evidence if each.data.get("latex")]
            yield from (Formula(latex, "") for latex in latexes[:1])
            if about := list(self._about(result)):
                yield Fields(about)
            for evidence in result.evidence:
                yield from self._evidence(result, evidence)

    def _about(self, result: Result) -> Iterator[tuple[str, Line]]:
        if result.erratum:
            yield "erratum", [f"{result.erratum.label}, {result.erratum.kind}"]
        if result.source:
            yield "source", [result.source]
        if result.premises:
            cited = ([", ", self._name(each.id), f" ({each.verdict})"] for each in result.premises)
            yield "depends on", [part for parts in cited for part in parts][1:]
        yield from (("note", [note]) for note in result.notes)
        if repair := result.repair:
            said = _line(repair, repair.statement)
            yield "repair", [self._name(repair.id), f" ({repair.verdict}): ", *said]

    def _evidence(self, result: Result, evidence: Evidence) -> Iterator[Block]:
        data = evidence.data
        rows: list[tuple[str, Line | Formula]] = []
        if evidence.summary:
            rows.append((evidence.verdict.value, _line(result, evidence.summary)))
        formulas = iter(data.get("formulas", ()))
        for label, text in evidence.details:
            latex = label == "formula" and next(formulas, None)
            rows.append((label, Formula(latex, text) if latex else _line(result, text)))
        said = " ".join([evidence.summary, *(text for _, text in evidence.details)])
        for label, key in (("assumes", "assumptions"), ("rules", "rules")):
            if unsaid := [text for text in data.get(key, ()) if text not in said]:
                rows.append((label, _line(result, "; ".join(unsaid))))
        if (figures := data.get("figures")) and not evidence.details:  # those say them in words
            numbers = ", ".join(f"{name} {value:.4g}" for name, value in figures.items())
            rows.append(("figures", _line(result, numbers)))
        if rows:
            yield Fields(rows)
        if steps := data.get("steps"):
            yield Steps([self._step(result, step) for step in steps])
        for curve in data.get("curves", ()):
            yield Figure(
                curve, f"{result.id}: {curve.get('y_label')} against {curve.get('x_label')}"
            )

    def _step(self, result: Result, step: dict[str, str]) -> tuple[Line, Formula | Line]:
        name, by, text = step["name"], step.get("by", ""), step.get("text", "")
        why = [] if name == by else [*_line(result, name), ", " * bool(by)]
        if by:
            why += ["by ", *([self._name(by)] if by in self.anchors else _line(result, by))]
        return why, Formula(step["latex"], text) if step.get("latex") else _line(result, text)

    def _name(self, id: str) -> Inline:
        return Link(id, self.anchors[id]) if id in self.anchors else id


def _badge(result: Result) -> Badge:
    return Badge(result.verdict.value, result.ok)
