"""From what the user names to the entries that are checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from os import PathLike, fspath
from os.path import exists
from pathlib import Path

from vrcheck.check.entries import (
    Address,
    Entry,
    catalogue,
    entries_in,
    entries_of,
    name_at,
    told_apart,
)
from vrcheck.check.files import imported, shown
from vrcheck.check.finding import Checkable, defined_in, held_by
from vrcheck.check.origins import File, origin_of
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput

Target = str | PathLike[str] | Checkable
NOT_A_FILE = "is not a Python file; a target is FILE.py, FILE.py::name or an id"
MARK = "mark a function with @vr.operator, @vr.update or another decorator"


@dataclass(frozen=True)
class Selection:
    known: Sequence[Entry]  # what premises may cite, beside the catalogue
    ids: Sequence[str]  # what is checked
    skipped: Sequence[str]  # what is left for the thorough profile


def select(targets: Sequence[Target], thorough: bool = False, theorems: bool = False) -> Selection:
    """No target is the catalogue. A target that matches only slow claims gets them anyway."""
    shelf = _Shelf(theorems)
    due: dict[Address, bool] = {}
    for target in targets or ["*"]:
        chosen = shelf.matching(target)
        everything = thorough or all(entry.claim.thorough for entry in chosen)
        for entry in chosen:
            due[entry.address] = due.get(entry.address) or everything or not entry.claim.thorough
    named = {entry.address: entry for entry in told_apart(shelf.known.values())}
    ids = dict.fromkeys(named[address].id for address in due if due[address])
    matched = dict.fromkeys(named[address].id for address in due)
    return Selection(list(named.values()), list(ids), [id for id in matched if id not in ids])


def subject_at(target: str) -> Subject:
    """The subject that `FILE.py::name` names."""
    file, _, name = target.partition("::")
    held = File(_python_file(file)).load()
    subjects = {name_at(variable, x): x for variable, x in held.items() if isinstance(x, Subject)}
    if name not in subjects:
        raise InvalidInput(f"{file} has no subject {name!r}; {_choices(name, subjects)}")
    return subjects[name]


class _Shelf:
    """The entries that the targets have brought in so far. Each file is run once."""

    def __init__(self, theorems: bool) -> None:
        self.theorems = theorems
        self.known: dict[Address, Entry] = {}
        self.files: dict[Path, tuple[dict[str, Checkable], dict[str, Checkable]]] = {}

    def matching(self, target: Target) -> list[Entry]:
        if isinstance(target, Checkable):
            name = name_at("", target)
            address = Address(*origin_of(target, name))
            return self._add(entries_of(target, address, name, self.theorems))
        if not isinstance(target, str | PathLike):
            what = getattr(target, "__name__", repr(target))
            raise InvalidInput(f"{what} is not a subject, a claim, a file or an id; {MARK}")
        text = fspath(target)
        file, named, name = text.partition("::")
        if named or file.endswith(".py") or "/" in file:
            return self._in_file(_python_file(file), name if named else None)
        entries = self._add(catalogue())
        if chosen := [entry for entry in entries if fnmatchcase(entry.id, text)]:
            return chosen
        if exists(text) or exists(f"{text}.py"):
            raise InvalidInput(f"{text} {NOT_A_FILE}")
        ids = [*(entry.id for entry in entries), *{f"{entry.owner}.*" for entry in entries}]
        raise InvalidInput(f"no claim matches {text!r}; {_choices(text, ids)}")

    def _in_file(self, path: Path, name: str | None) -> list[Entry]:
        if path not in self.files:
            with imported(path) as module:
                self.files[path] = held_by(module), defined_in(module)
        held, own = self.files[path]
        if not held:
            raise InvalidInput(f"{shown(path)} has no subject or claim; {MARK}")
        names = {variable: name_at(variable, value) for variable, value in held.items()}
        chosen = own or held
        if name is not None:
            chosen = {v: held[v] for v in held if name in (v.partition("[")[0], names[v])}
        # A subject that is named stands alone, so that a mistake in another does not stop it.
        alone = name and chosen and all(isinstance(x, Subject) for x in chosen.values())
        try:
            entries = self._add(entries_in(File(path), chosen if alone else held, self.theorems))
        except InvalidInput as error:
            raise InvalidInput(f"{shown(path)}: {error}") from error
        if chosen:
            return [entry for entry in entries if entry.address.variable in chosen]
        if matches := [entry for entry in entries if fnmatchcase(entry.id, str(name))]:
            return matches
        choices = _choices(str(name), names.values())
        raise InvalidInput(f"{shown(path)} has no subject or claim {name!r}; {choices}")

    def _add(self, entries: Iterable[Entry]) -> list[Entry]:
        return [self.known.setdefault(entry.address, entry) for entry in entries]


def _python_file(file: str) -> Path:
    if not file.endswith(".py"):
        raise InvalidInput(f"{file} {NOT_A_FILE}")
    return Path(file).resolve()


def _choices(name: str, names: Iterable[str]) -> str:
    listed = sorted(set(names))
    if len(listed) <= 12:
        return f"the choices are {', '.join(listed) or 'none'}"
    close = get_close_matches(name, listed)
    return f"the closest are {', '.join(close)}" if close else "`vrcheck list` shows the choices"
