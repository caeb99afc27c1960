"""An entry is a claim, with its name in a run and the address at which a worker finds it."""

import pkgutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from vrcheck.check.finding import Checkable, defined_in
from vrcheck.check.origins import Module, Origin
from vrcheck.claims.claim import Claim, Erratum
from vrcheck.claims.subject import Subject
lazy from vrcheck.check.laws import claims_of
lazy from vrcheck.check.theorem import claims_of as theorem_claims


@dataclass(frozen=True)
class Address:
    origin: Origin
    variable: str
    theorem: bool = False  # one of the subject's own theorems, not of its laws
    id: str = ""  # the claim's own; a position could differ in the worker, as a set's order does
    account: int = 0  # among the subject's claims of that id


@dataclass(frozen=True, eq=False)
class Entry:
    claim: Claim
    address: Address
    owner: str  # the subject's name in this run, or the first part of the claim's id
    law: str
    subject: Subject | None = None

    @property
    def id(self) -> str:
        return f"{self.owner}.{self.law}" if self.subject else self.claim.id

    @property
    def in_catalogue(self) -> bool:
        return isinstance(self.address.origin, Module)

    @property
    def statistical(self) -> int:
        """How many of its checks can raise a false alarm."""
        return sum(getattr(check, "statistical", False) for check in self.claim.checks)

    def cited(self, premise: str) -> str:
        """A premise's id in this run, where its subject may go by another name."""
        if self.subject and premise.startswith(f"{self.subject.name}."):
            return self.owner + premise.removeprefix(self.subject.name)
        return premise


@dataclass(frozen=True)
class Headline:
    """What can be said of a claim without checking it."""

    id: str
    statement: str
    source: str
    erratum: Erratum | None
    thorough: bool


def claims_about(value: Checkable, theorem: bool) -> list[Claim]:
    if isinstance(value, Claim):
        return [value]
    return theorem_claims(value) if theorem else claims_of(value)


def entries_of(value: Checkable, address: Address, name: str, theorems: bool) -> Iterator[Entry]:
    """`name` is what a subject is called in the results."""
    if isinstance(value, Claim):
        owner, _, law = value.id.partition(".")
        yield Entry(value, replace(address, id=value.id), owner, law or owner)
        return
    for theorem in (False, True) if theorems else (False,):
        seen: Counter[str] = Counter()
        for claim in claims_about(value, theorem):
            place = replace(address, theorem=theorem, id=claim.id, account=seen[claim.id])
            seen[claim.id] += 1
            yield Entry(claim, place, name, claim.id.removeprefix(f"{value.name}."), value)


def unused(name: str, taken: Collection[str], form: str = "{}[{}]") -> str:
    numbered = (form.format(name, n) if n > 1 else name for n in range(1, len(taken) + 2))
    return next(each for each in numbered if each not in taken)


def name_at(variable: str, value: Checkable) -> str:
    if isinstance(value, Claim):
        return value.id
    return variable if variable.isidentifier() else value.name


def entries_in(origin: Origin, values: dict[str, Checkable], theorems: bool = False) -> list[Entry]:
    return told_apart(
        entry
        for variable, value in values.items()
        for entry in entries_of(
            value, Address(origin, variable), name_at(variable, value), theorems
        )
    )


def told_apart(entries: Iterable[Entry]) -> list[Entry]:
    """Entries of one id merge, so two subjects must not share a name, nor a subject and a claim."""
    listed = list(entries)
    claimed = {entry.id for entry in listed if not entry.subject}
    taken = {entry.owner for entry in listed if entry.subject and entry.id in claimed}
    names: dict[Any, str] = {}
    for entry in listed:
        if entry.subject and entry.subject not in names:
            names[entry.subject] = unused(entry.owner, taken)
            taken.add(names[entry.subject])
    return [replace(entry, owner=names.get(entry.subject, entry.owner)) for entry in listed]


def by_id(entries: Iterable[Entry]) -> dict[str, list[Entry]]:
    grouped: dict[str, list[Entry]] = {}
    for entry in entries:
        grouped.setdefault(entry.id, []).append(entry)
    return grouped


def headline(entries: Sequence[Entry]) -> Headline:
    """Entries that share an id: any one of them may carry each part."""
    claims = [entry.claim for entry in entries]
    return Headline(
        entries[0].id,
        next((claim.statement for claim in claims if claim.statement), ""),
        next((claim.source for claim in claims if claim.source), ""),
        next((claim.erratum for claim in claims if claim.erratum), None),
        all(claim.thorough for claim in claims),
    )


def catalogue_packages() -> list[str]:
    return sorted({point.value for point in entry_points(group="vrcheck.catalogue")})


def entries_of_module(name: str) -> list[Entry]:
    return entries_in(Module(name), defined_in(import_module(name)))


@cache
def catalogue() -> tuple[Entry, ...]:
    """Every claim under the `vrcheck.catalogue` entry points."""
    modules = []
    for name in catalogue_packages():
        below = pkgutil.walk_packages(getattr(import_module(name), "__path__", []), f"{name}.")
        modules += [name, *(module.name for module in below)]
    return tuple(entry for module in modules for entry in entries_of_module(module))
