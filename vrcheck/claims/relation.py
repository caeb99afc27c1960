"""What a law returns: the two sides of a relation that must hold at every entry."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from vrcheck.errors import InvalidInput


@dataclass(frozen=True, eq=False)
class Relation:
    sign: Literal["≤", "<", "="]
    left: Any
    right: Any
    says: str = ""  # the relation in words, where a law has several


def at_most(left: Any, right: Any, says: str = "") -> Relation:
    return Relation("≤", left, right, says)


def below(left: Any, right: Any, says: str = "") -> Relation:
    return Relation("<", left, right, says)


def equal(left: Any, right: Any, says: str = "") -> Relation:
    return Relation("=", left, right, says)


def relations(returned: Any) -> list[Relation]:
    """What a law returned or yielded, as a list."""
    listed = list(returned) if isinstance(returned, Iterable) else [returned]
    if not all(isinstance(each, Relation) for each in listed):
        raise InvalidInput("a law must return vr.at_most(...), vr.equal(...) or several of them")
    return listed
