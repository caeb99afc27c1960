"""What a report is made of, whatever its format. A `str` is always text, never markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Script:
    """A subscript or a superscript."""

    text: str
    raised: bool


@dataclass(frozen=True)
class Link:
    text: str
    anchor: str


@dataclass(frozen=True)
class Badge:
    verdict: str
    ok: bool


@dataclass(frozen=True)
class Formula:
    latex: str
    text: str  # shown if the LaTeX cannot be


Inline = str | Script | Link | Badge
Line = Sequence[Inline]


@dataclass(frozen=True)
class Heading:
    level: int  # 1 is the title
    line: Line
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Fields:
    rows: Sequence[tuple[str, Line | Formula]]


@dataclass(frozen=True)
class Table:
    """Its last column is the wide one."""

    header: Sequence[str]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Steps:
    rows: Sequence[tuple[Line, Formula | Line]]  # why, and what


@dataclass(frozen=True)
class Figure:
    curve: Mapping[str, Any]
    description: str


Block = Heading | Paragraph | Formula | Fields | Table | Steps | Figure
Place = Callable[[Figure], str]  # draws a figure and says how the document refers to it
