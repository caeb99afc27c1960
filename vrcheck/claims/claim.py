"""A claim is a statement with an id, and the checks that together establish it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from vrcheck.claims.evidence import Evidence, Settings, Verdict

if TYPE_CHECKING:
    from vrcheck.claims.law import Law
    from vrcheck.claims.subject import Subject


class Check(ABC):
    """A way of checking that brings its own method, so that the engine need not know it."""

    statistical: ClassVar[bool] = False  # if so, it gets a share of the false-alarm budget

    @abstractmethod
    def run(self, settings: Settings) -> Evidence: ...

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        """Check again, without searching, the witness or certificate that `run` gave."""
        return Evidence(Verdict.UNKNOWN, "this check saves nothing to replay")


@dataclass(frozen=True)
class Cited(Check):
    source: str

    def run(self, settings: Settings) -> Evidence:
        return Evidence(Verdict.CITED, self.source, provable=False)


@dataclass(frozen=True)
class Holds:
    """A law, of a subject or of the references alone. The engine proves it and searches."""

    law: Law | str
    subject: Subject | None = None


@dataclass(frozen=True)
class Erratum:
    """How a `.printed` claim departs from the claim that repairs it."""

    label: str  # such as "E8"
    kind: str  # "slip", "typo", "missing hypothesis", "damage in transcription", ...
    repair: str  # the id of the true claim


@dataclass(frozen=True)
class Claim:
    """All of `checks` are needed, so the weakest gives the verdict.

    Claims that share an id are independent accounts of one statement, such as its derivation and
    its test: the strongest gives the verdict, unless one is refuted or unknown. One of them
    carries the statement.
    """

    id: str
    checks: Sequence[Check | Holds]
    statement: str = ""
    source: str = ""
    erratum: Erratum | None = None
    thorough: bool = False  # too slow for the default profile
