"""The cells of a CSV file of outcomes: its header is found, and its rows come in batches."""

import csv
import re
from array import array
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple, TextIO

from vrcheck.errors import InvalidInput
from vrcheck.mdp.outcomes import COLUMNS

MAX_LINE = 2**16  # characters
TITLE_LINES = 100
BATCH = 4096
HEADINGS = {
    "state": ("state", "s", "from", "fromstate", "currentstate"),
    "action": ("action", "a"),
    "next_state": ("nextstate", "next", "to", "tostate", "snext", "statenext", "successor"),
    "probability": ("probability", "prob", "p", "transitionprobability"),
    "reward": ("reward", "r", "immediatereward"),
    "terminated": ("terminated", "terminal", "done"),
}


class Batch(NamedTuple):
    lines: list[int]
    columns: list[tuple[str, ...]]


class Sheet:
    """`at` gives the position of each column that was recognised."""

    def __init__(self, file: TextIO) -> None:
        self.remarks = array("q")  # the lines skipped
        self._lines = _short_lines(file)
        closest: tuple[int, list[str]] = (0, list(COLUMNS))
        for line, text in enumerate(islice(self._lines, TITLE_LINES), 1):
            for delimiter in ",;\t":
                header = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
                self.at = _positions(header, line)
                missing = [name for name in COLUMNS if name not in self.at]
                if not missing:
                    while not header[-1].strip():
                        header.pop()
                    self.header, self.header_line, self.delimiter = header, line, delimiter
                    return
                if len(missing) < len(closest[1]):
                    closest = (line, missing)
        line, missing = closest
        lacks = f" Line {line} lacks {', '.join(missing)}." if line else ""
        raise InvalidInput(f"No header names the columns {', '.join(COLUMNS)}.{lacks}")

    def batches(self) -> Iterator[Batch]:
        """The rows below the header, but for blank ones, remarks and repeats of the header."""
        # Strict, or a quote left open would swallow the rest of the file.
        reader = csv.reader(
            self._lines, delimiter=self.delimiter, skipinitialspace=True, strict=True
        )
        width, probability = len(self.header), self.at["probability"]
        heading, lines, rows, line = self.header[probability], [], [], self.header_line
        try:
            for row in reader:
                usual = len(row) == width and row[probability] not in ("", heading)
                if not usual or row[0][:1] == "#" or row[probability].isspace():
                    row = self._fitted(row, line + 1)
                if row:
                    lines.append(line + 1)
                    rows.append(row)
                line = self.header_line + reader.line_num
                if len(rows) == BATCH:
                    yield Batch(lines, list(zip(*rows, strict=True)))
                    lines, rows = [], []
        except csv.Error as error:
            raise InvalidInput(f"Line {line + 1} is not valid CSV: {error}.") from None
        if rows:
            yield Batch(lines, list(zip(*rows, strict=True)))

    def _fitted(self, row: list[str], line: int) -> list[str]:
        """The row at the header's width, or no cells if it holds no outcome."""
        width = len(self.header)
        if not "".join(row).strip() or row[:width] == self.header:
            return []
        if row[0].startswith("#") or _is_prose(row):
            self.remarks.append(line)
            return []
        if "".join(row[width:]).strip():
            hint = " Put decimal commas in quotes." if self.delimiter == "," else ""
            raise InvalidInput(f"Line {line} has more cells than the header's {width}.{hint}")
        return row[:width] + [""] * (width - len(row))


def _is_prose(row: list[str]) -> bool:
    """Whether it is one cell of words, with too few numbers to be an outcome typed wrongly."""
    cell, *others = (cell for cell in row if cell.strip())
    return not others and len(cell.split()) > 1 and len(re.findall(r"\d+", cell)) < 2


def _positions(header: list[str], line: int) -> dict[str, int]:
    """A column's own name comes before its other spellings. Units in brackets are dropped."""
    primed = [re.sub(r"(?<=\w)['′’]", "next", cell.casefold()) for cell in header]
    plain = [re.sub(r"\(.*\)|[\W_]", "", cell) for cell in primed]
    at = {}
    for name, spellings in HEADINGS.items():
        spelling = next((x for x in spellings if x in plain), None)
        if spelling is not None:
            at[name] = plain.index(spelling)
    if set(COLUMNS) <= set(at):
        for name, position in at.items():
            if plain.count(plain[position]) > 1:
                raise InvalidInput(f"Line {line} names the column {name} twice.")
    return at


def _short_lines(file: TextIO) -> Iterator[str]:
    for number, text in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
        if len(text) > MAX_LINE:
            raise InvalidInput(f"Line {number} is longer than {MAX_LINE:,} characters.")
        if "\0" in text:  # as in UTF-16, or a workbook
            raise InvalidInput(f"Line {number} is not UTF-8 text. Save the file as 'CSV UTF-8'.")
        yield text
