"""What a derivation has established so far, under which suppositions, and by what."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from vrcheck.bounds import printing
from vrcheck.bounds.notation import Condition, Expr, Quantity, it

POSITION = Quantity("position", integer=True, such_that=[it >= 1])  # in a sequence of samples
COUNT = Quantity("count", integer=True, such_that=[it >= 0])  # of the terms of a sum
Made = TypeVar("Made")


class Broken(Exception):
    """The derivation does not go through at a named step."""

    def __init__(self, step: str, why: str) -> None:
        super().__init__(f"at “{step}”: {why}")
        self.step, self.why = step, why


@dataclass(frozen=True, eq=False)
class Event:
    """The outcomes on which a step may fail. However often it is used, it is counted once."""

    probability: Expr
    about: tuple[Expr, ...]  # the terms that it is an event of


@dataclass(frozen=True, eq=False)
class Fact:
    """A relation that holds at every entry, and on every outcome outside the events."""

    relation: Condition
    events: tuple[Event, ...] = ()

    @property
    def left(self) -> Expr:
        return self.relation.lhs

    @property
    def right(self) -> Expr:
        return self.relation.rhs

    def __rmul__(self, weight: Expr) -> Weighted:
        return Weighted(self, weight)


@dataclass(frozen=True)
class Weighted:
    """`weight * fact`, given to a step, says to add that multiple of the fact to its goal."""

    fact: Fact
    weight: Expr


def events_of(facts: Iterable[Fact]) -> tuple[Event, ...]:
    return tuple(dict.fromkeys(event for fact in facts for event in fact.events))


@dataclass
class Scope:
    supposed: list[Condition]
    made: set[Any] = field(default_factory=set)


@dataclass
class Ledger:
    """Only what is entered here counts, and only while its suppositions stand."""

    scopes: list[Scope] = field(default_factory=list)
    steps: list[dict[str, str]] = field(default_factory=list)
    relations: list[Condition] = field(default_factory=list)  # of the steps
    rules: dict[str, None] = field(default_factory=dict)
    indices: Iterator[int] = field(default_factory=count)

    @property
    def supposed(self) -> list[Condition]:
        return [each for scope in self.scopes for each in scope.supposed]

    @contextmanager
    def supposing(self, conditions: Iterable[Condition] = ()) -> Iterator[None]:
        self.scopes.append(Scope(list(conditions)))
        try:
            yield
        finally:
            self.scopes.pop()

    def fresh(self, least: int) -> Quantity:
        """A whole number of which nothing else is known, for a scope that is about to open."""
        primes = len(self.scopes) - 1
        text, latex = "n" + "′" * primes, "n" + "'" * primes
        name = f"index {next(self.indices)}"
        return Quantity(name, text, latex, integer=True, such_that=[it >= int(least)])

    def admit(self, made: Made) -> Made:
        self.scopes[-1].made.add(made)
        return made

    def has(self, made: Any) -> bool:
        return any(made in scope.made for scope in self.scopes)

    def require(self, step: str, made: Made) -> Made:
        if not self.has(made):
            raise Broken(step, "it uses something that this derivation has not established here")
        return made

    def write(self, name: str, relation: Condition, by: str) -> None:
        self.relations.append(relation)
        said = {"text": printing.text(relation), "latex": printing.latex(relation)}
        self.steps.append({"name": name, **said, "by": by})

    def by_rule(self, name: str, fact: Fact, *rules: str) -> Fact:
        """For the rules themselves, once they have checked their side conditions."""
        self.write_rule(name, fact.relation, *rules)
        return self.admit(fact)

    def write_rule(self, name: str, relation: Condition, *rules: str) -> None:
        self.rules |= dict.fromkeys(rules)
        self.write(name, relation, ", ".join(rules))
