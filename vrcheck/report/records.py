"""Results for other programs: JSON and JUnit XML."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from vrcheck.check.result import Result, supporting
from vrcheck.check.run import Options
from vrcheck.check.writing import to_json
from vrcheck.report.terminal import printable, table

FORMAT = 1
RESULT = "id", "subject", "law", "verdict", "ok", "seconds", "summary", "details", "notes"
EVIDENCE = "verdict", "summary", "details", "data"


def as_json(results: Sequence[Result], options: Options, skipped: Sequence[str] = ()) -> str:
    document = {
        "format": FORMAT,
        "seed": options.seed,
        "profile": options.profile,
        "false_alarm": options.false_alarm,
        "ok": all(result.ok for result in results),
        "results": [_record(result) for result in results],
        "supporting": [_record(result) for result in supporting(results)],
        "skipped": skipped,
        "notes": options.mdp.notes if options.mdp else (),
    }
    return to_json(document)


def _record(result: Result) -> dict[str, Any]:
    optional = {"witness": result.witness, "erratum": result.erratum and asdict(result.erratum)}
    return {
        **{name: getattr(result, name) for name in RESULT},
        **{name: value for name, value in optional.items() if value is not None},
        "statement": result.statement,
        "source": result.source,
        "premises": [premise.id for premise in result.premises],
        "evidence": [
            {name: getattr(evidence, name) for name in EVIDENCE} for evidence in result.evidence
        ],
    }


def as_junit(results: Sequence[Result], skipped: Sequence[str] = ()) -> str:
    totals = {
        "tests": str(len(results) + len(skipped)),
        "failures": str(sum(not result.ok for result in results)),
        "errors": "0",
        "skipped": str(len(skipped)),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", {"name": "vrcheck", **totals})
    for result in results:
        case = _case(suite, result.subject, result.law, result.seconds)
        if result.ok:
            said = SubElement(case, "system-out")
        else:
            message = printable(f"{result.verdict}: {result.summary or result.statement}")
            said = SubElement(case, "failure", type=result.verdict.value, message=message)
        said.text = table([result])
    for id in skipped:
        subject, _, law = id.partition(".")
        SubElement(_case(suite, subject, law, 0), "skipped", message="needs --profile thorough")
    indent(root)
    return '<?xml version="1.0" encoding="utf-8"?>\n' + tostring(root, encoding="unicode") + "\n"


def _case(suite: Element, subject: str, law: str, seconds: float) -> Element:
    names = {"classname": printable(subject), "name": printable(law), "time": f"{seconds:.3f}"}
    return SubElement(suite, "testcase", names)
