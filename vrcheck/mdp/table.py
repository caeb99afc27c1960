"""A CSV file with a row for each outcome: state, action, next_state, probability, reward."""

from collections import defaultdict
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, counted
from vrcheck.mdp.labels import Spellings, labels
from vrcheck.mdp.numerals import OTHER, Numerals
from vrcheck.mdp.outcomes import Outcomes
from vrcheck.mdp.sheet import Batch, Sheet

MAX_BYTES = 2**30
MAX_ROWS = 2**25
TRUE = {"1", "true", "t", "yes", "y", "x", "wahr", "vrai", "verdadero"}
FALSE = {"", "0", "false", "f", "no", "n", "falsch", "faux", "falso"}


def read_csv(path: Path) -> Outcomes:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInput(f"It is larger than the limit of {MAX_BYTES:,} bytes.")
    # Letters of an older code page become escapes, so names stay distinct and none is guessed.
    with path.open(encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        return _outcomes(Sheet(file))


def _outcomes(sheet: Sheet) -> Outcomes:
    batches, at = sheet.batches(), sheet.at
    first = next(batches, None)
    if first is None:
        raise InvalidInput(f"There are no rows below the header on line {sheet.header_line}.")
    written = first.columns[at["probability"]] + first.columns[at["reward"]]
    numerals = Numerals.of(written, "," if sheet.delimiter == ";" else ".")
    ignored = {i: name for i, name in enumerate(sheet.header) if name and i not in at.values()}
    # A misspelt `terminated` would leave a valid MDP with the wrong values.
    suspects: dict[int, set[str]] = {} if "terminated" in at else {i: set() for i in ignored}

    states, actions, parts = Spellings(), Spellings(), defaultdict(list)
    for batch in chain([first], batches):
        if batch.lines[-1] > MAX_ROWS:
            raise InvalidInput(f"It is longer than the limit of {MAX_ROWS:,} lines.")
        for name, spellings in (("state", states), ("action", actions), ("next_state", states)):
            parts[name].append(spellings.codes(batch.columns[at[name]]))
        for name in ("probability", "reward"):
            parts[name].append(_numbers(name, batch, at[name], numerals))
        if "%" in sheet.header[at["probability"]]:
            bare = ["%" not in cell for cell in batch.columns[at["probability"]]]
            parts["probability"][-1][bare] /= 100
        parts["terminated"].append(_flags(batch, at.get("terminated"), numerals))
        parts["lines"].append(np.array(batch.lines, np.int32))
        for i, words in suspects.items():
            if words <= TRUE | FALSE:
                words.update(_word(cell, numerals) for cell in set(batch.columns[i]))
    for i, words in suspects.items():
        if words & TRUE and words <= TRUE | FALSE:
            raise InvalidInput(
                f"The column {ignored[i]!r} on line {sheet.header_line} holds only yes and no. "
                "If it marks ended episodes, name it terminated; if not, remove it."
            )

    column = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    state, action, successor = (column.pop(name) for name in ("state", "action", "next_state"))
    lines, ended = column["lines"], column["terminated"]
    uses = [(state, lines), (successor[~ended], lines[~ended])]
    s = labels("state", states, numerals, uses, successor[ended])
    a = labels("action", actions, numerals, [(action, lines)])
    notes = [f"Ignored the column {name!r}." for name in ignored.values()]
    if remarks := sheet.remarks:
        notes.append(f"Skipped {counted(len(remarks), 'remark')}, first on line {remarks[0]}.")
    indices = s.index[state], a.index[action], s.index[successor]
    return Outcomes(
        s.size, a.size, *indices, **column, states=s.names, actions=a.names, notes=tuple(notes)
    )


def _numbers(name: str, batch: Batch, position: int, numerals: Numerals) -> Array:
    cells = batch.columns[position]
    if numerals.decimal and OTHER[numerals.decimal] not in "".join(cells):
        with suppress(ValueError):  # plain numbers, which is most of any long file
            plain = cells if numerals.decimal == "." else (x.replace(",", ".") for x in cells)
            values = np.fromiter(map(float, plain), float, len(cells))
            if np.isfinite(values).all():
                return values
    values = np.empty(len(cells))
    for i, cell in enumerate(cells):
        try:
            values[i] = numerals.read(cell, small=name == "probability")
        except ValueError as error:
            cause = f"{cell.strip()!r} {error}" if cell.strip() else "is blank"
            raise InvalidInput(f"Line {batch.lines[i]}: the {name} {cause}.") from None
    return values


def _flags(batch: Batch, position: int | None, numerals: Numerals) -> Array:
    if position is None:
        return np.zeros(len(batch.lines), bool)
    cells = batch.columns[position]
    words = {cell: _word(cell, numerals) for cell in dict.fromkeys(cells)}
    for cell, word in words.items():
        if word not in TRUE and word not in FALSE:
            line = batch.lines[cells.index(cell)]
            raise InvalidInput(f"Line {line}: terminated is {cell.strip()!r}, not true or false.")
    return np.array([words[cell] in TRUE for cell in cells])


def _word(cell: str, numerals: Numerals) -> str:
    """A yes or a no in one spelling: TRUE is true, and 1.00 is 1."""
    whole = numerals.whole(cell.strip())
    return cell.strip().casefold() if whole is None else str(whole)
