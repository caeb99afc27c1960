"""Witnesses and certificates on disk, and checking them again."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from vrcheck.check.entries import Entry, catalogue, entries_in, headline, name_at, unused
from vrcheck.check.files import shown
from vrcheck.check.finding import Checkable
from vrcheck.check.origins import File, Module
from vrcheck.check.result import Finding, Result
from vrcheck.check.run import Options, group_of
from vrcheck.check.verdicts import merge
from vrcheck.check.worker import Job
from vrcheck.check.writing import to_json, write
from vrcheck.errors import InvalidInput

FORMAT = 1
KINDS = ("witness", "certificate")
LARGEST = 2**28  # bytes


def save(results: Sequence[Result], folder: Path, seed: int) -> list[Path]:
    """Write each witness and certificate to a file of its own, such as `f.shift.witness.json`."""
    taken: set[str] = set()
    paths = []
    for finding in (finding for result in results for finding in result.findings):
        for kind in KINDS:
            if (content := getattr(finding.evidence, kind)) is None:
                continue
            # Lower case, because some file systems tell no more apart.
            stem = re.sub(r"[^\w.-]+|^[.-]", "_", finding.entry.id.lower(), flags=re.ASCII)[:150]
            taken.add(name := unused(f"{stem}.{kind}", taken, "{}-{}"))
            paths.append(folder / f"{name}.json")
            record = {"format": FORMAT, **_address(finding, folder), "seed": seed, kind: content}
            write(paths[-1], to_json(record))
    return paths


def _address(finding: Finding, folder: Path) -> dict[str, Any]:
    entry = finding.entry
    origin = entry.address.origin
    address: dict[str, Any] = {"id": entry.id, "law": entry.law}
    if isinstance(origin, File):
        # The first survives a checkout that moves, the second a saved file that does.
        address["file"] = [os.path.relpath(origin.path, folder.resolve()), str(origin.path)]
    elif isinstance(origin, Module):
        address["module"] = origin.name
    return {**address, "name": entry.address.variable, "check": finding.index}


def replay(paths: Sequence[Path], options: Options, code: Path | None = None) -> list[Result]:
    """One result for each file. `code` is where the subjects are now, if they have moved."""
    loaded: dict[File, dict[str, Checkable]] = {}
    jobs: dict[Job, tuple[Path, Entry]] = {}
    for path in _files(paths):
        try:
            record, content = _read(path)
            entry = _entry(record, _origin(record, path, code), loaded)
        except InvalidInput as error:
            raise InvalidInput(f"{path}: {error}") from error
        jobs[Job(entry.address, record["check"], options.false_alarm, content)] = path, entry
    tasks = [(job, group_of(entry, job.index)) for job, (_, entry) in jobs.items()]
    results = {}
    with closing(options.pool().perform(tasks)) as outcomes:
        for job, evidence, seconds in outcomes:
            path, entry = jobs[job]
            if isinstance(evidence, InvalidInput):
                raise InvalidInput(f"{path}: {evidence}")
            notes = [f"replayed from {path}"]
            if (checks := len(entry.claim.checks)) > 1:
                notes.append(f"this is check {job.index + 1} of the claim's {checks}")
            if evidence.premises:
                notes.append(f"its premises were not replayed: {', '.join(evidence.premises)}")
            finding = Finding(entry, job.index, replace(evidence, premises=()), seconds)
            results[job] = merge(headline([entry]), [finding], {}, None, notes)
    return [results[job] for job in jobs]


def _files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        inside = sorted(path.glob("*.json")) if path.is_dir() else [path]
        if not inside:
            raise InvalidInput(f"{path} holds no saved witness or certificate")
        yield from inside


def _read(path: Path) -> tuple[dict[str, Any], Any]:
    if not path.is_file():
        raise InvalidInput("no such file")
    if path.stat().st_size > LARGEST:
        raise InvalidInput(f"it is larger than the limit of {LARGEST >> 20} MiB")
    try:
        record = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInput(f"not a saved witness or certificate ({error})") from error
    match record:
        case {"format": version} if version != FORMAT:
            raise InvalidInput(f"its format is {version!r}, and this vrcheck reads {FORMAT}")
        case {"format": _, "id": str(), "law": str(), "name": str(), "check": int()}:
            for kind in KINDS:
                if isinstance(record.get(kind), dict):
                    return record, record[kind]
    raise InvalidInput("not a witness or certificate as `vrcheck check --save` writes them")


def _origin(record: dict[str, Any], path: Path, code: Path | None) -> File | Module:
    match record:
        case {"module": str(name)}:
            return Module(name)
        case {"file": [str(relative), str(absolute)]}:
            places = [code] if code else [path.resolve().parent / relative, Path(absolute)]
            for place in places:
                if place.suffix == ".py" and os.path.isfile(place):
                    return File(place.resolve())
            raise InvalidInput(f"its code, {places[-1]}, is missing; give the file with --code")
    raise InvalidInput("it does not say where its claim is")


def _entry(
    record: dict[str, Any], origin: File | Module, loaded: dict[File, dict[str, Checkable]]
) -> Entry:
    if isinstance(origin, Module):  # only compared: a saved file never names a module to import
        entries = [entry for entry in catalogue() if entry.address.origin == origin]
        place = "the catalogue"
    else:
        if origin not in loaded:
            loaded[origin] = origin.load()
        values = {
            variable: value
            for variable, value in loaded[origin].items()
            if variable == record["name"] or name_at(variable, value) == record["id"]
        }
        entries, place = entries_in(origin, values), shown(origin.path)
    matches = [
        entry
        for entry in entries
        if (entry.law == record["law"] if entry.subject else entry.id == record["id"])
        and 0 <= record["check"] < len(entry.claim.checks)
    ]
    if not matches:
        raise InvalidInput(f"{place} no longer has the claim {record['id']}")
    return min(matches, key=lambda entry: entry.address.variable != record["name"])
