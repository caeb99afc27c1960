"""Numbers as spreadsheets save them and people type them: 0,5  1/3  25%  −2  (2)  1,234.5"""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

OTHER = {".": ",", ",": "."}
MINUS = str.maketrans("−–", "--")
SPELLINGS = MINUS | str.maketrans("⁄’", "/'", "$€£¥")
PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3})*(?:(?!\1)([.,])\d*)?")
WHOLE = re.compile(r"[+-]?\d([\d.,]{0,14}|[.,]\d+[eE]\+0\d)")  # or as numpy.savetxt writes it
UNCLEAR = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Numerals:
    """How one file writes numbers. Only a number like 1.234 depends on it."""

    decimal: str | None
    """The decimal mark; None if the file uses both."""
    shown: bool = False
    """Whether other numbers show that mark, so that the other one must group thousands."""

    @classmethod
    def of(cls, cells: Iterable[str], default: str) -> Self:
        marks = {mark for cell in set(cells) if (mark := _decimal_mark(_tidy(cell)))}
        return cls(None) if len(marks) > 1 else cls(next(iter(marks), default), bool(marks))

    def read(self, cell: str, *, small: bool = False) -> float:
        """The cell's value, or ValueError with the cause. A `small` number has no thousands."""
        text = _tidy(cell)
        if text.startswith("(") and text.endswith(")") and text[1] not in "+-":
            text = "-" + text[1:-1].strip()
        if text.endswith("%"):
            value = self._unit(text[:-1].strip(), small) / 100
        elif "/" in text:
            top, bottom = (self._unit(part.strip(), False) for part in text.split("/", 1))
            value = top / bottom if bottom else math.nan
        else:
            value = self._unit(text, small)
        if not math.isfinite(value):
            raise ValueError("is not a finite number")
        return value

    def whole(self, text: str) -> int | None:
        """The integer that labels a state or an action, or None for a name such as 1/2 or 1e3."""
        if text.isascii() and text.isdigit() and len(text) < 19:
            return int(text)
        text = text.translate(MINUS)
        with suppress(ValueError):
            if WHOLE.fullmatch(text) and (value := self._unit(text, False)).is_integer():
                return int(value)
        return None

    def _unit(self, text: str, small: bool) -> float:
        unclear = UNCLEAR.fullmatch(text)
        if unclear and not small and unclear[1] != self.decimal:
            whole = text.replace(unclear[1], "")
            if not self.shown:
                raise ValueError(
                    f"could mean {whole} or a decimal. Write {whole}, or {text}0 for the decimal"
                )
            return float(whole)
        if PLAIN.fullmatch(text):
            return float(text.replace(",", "."))
        if grouped := GROUPED.fullmatch(text):
            return float(text.replace(grouped[1], "").replace(",", "."))
        raise ValueError("is not a number")


def _tidy(cell: str) -> str:
    # NFKC turns ½ into 1⁄2, but 1½ into 11⁄2 and 10² into 102, so those are left to be refused.
    if len(cell.strip()) == 1:
        cell = unicodedata.normalize("NFKC", cell)
    return " ".join(cell.translate(SPELLINGS).split()).lstrip("='")


def _decimal_mark(text: str) -> str | None:
    """The decimal mark that this number shows beyond doubt."""
    text = text.strip("()% ")
    if UNCLEAR.fullmatch(text):
        return None
    if PLAIN.fullmatch(text):
        return next((mark for mark in OTHER if mark in text), None)
    grouped = GROUPED.fullmatch(text)
    return (grouped[2] or OTHER.get(grouped[1])) if grouped else None
