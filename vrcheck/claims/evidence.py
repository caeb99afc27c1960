"""Verdicts, the evidence behind one, and the settings under which evidence is gathered."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from vrcheck.mdp.model import MDP


class Verdict(StrEnum):
    """The first four hold, strongest first."""

    PROVED = "proved"
    DERIVED = "derived"
    TESTED = "tested"
    CITED = "cited"
    REFUTED = "refuted"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Evidence:
    """What one method found. Every field is plain data that JSON can hold."""

    verdict: Verdict
    summary: str  # one line: the domain proved, what was covered, or why nothing could be
    details: tuple[tuple[str, str], ...] = ()  # labelled lines: ("needs", ...), ("got", ...)
    witness: Mapping[str, Any] | None = None  # enough to refute again without searching
    certificate: Mapping[str, Any] | None = None  # enough to prove again without a solver
    premises: tuple[str, ...] = ()  # ids of claims; the verdict is no stronger than theirs
    data: Mapping[str, Any] = field(default_factory=dict)  # figures, steps, curves, formulas
    provable: bool = True  # False if it can only ever be tested or cited: exempt from --require


@dataclass(frozen=True)
class Settings:
    seed: int = 0
    profile: Literal["default", "thorough"] = "default"
    mdp: MDP | None = None  # also hold the laws on this MDP
    false_alarm: float = 1e-6  # a statistical check's own share of the run's budget
    scheduler: str | None = None  # the address of a Dask scheduler, for simulations
