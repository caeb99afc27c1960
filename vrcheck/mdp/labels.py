"""The states or the actions of a CSV file, from the cells that name them."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.model import Names
from vrcheck.mdp.numerals import Numerals

SPARE_NUMBERS = 1000  # unused numbers kept as idle states, beyond ten for each one in use


class Spellings(dict[str, int]):
    """Gives each distinct cell a code, so that a long file is held as integers."""

    def __missing__(self, cell: str) -> int:
        self[cell] = len(self)
        return self[cell]

    def codes(self, cells: Sequence[str]) -> Array:
        return np.fromiter(map(self.__getitem__, cells), np.int32, len(cells))


class Labels(NamedTuple):
    index: Array  # by code
    size: int
    names: Names


def labels(
    what: str,
    spellings: Spellings,
    numerals: Numerals,
    uses: Sequence[tuple[Array, Array]],
    ends: Array | None = None,
) -> Labels:
    """Numbers from 0 keep their places; other numbers go in order; names as they first appear.

    `uses` pairs codes with their lines. `ends` are codes of next states that end an episode: they
    need no state of their own, but one that is a number keeps its place.
    """
    texts = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in spellings]
    # 1, 01 and 1.0 are one number.
    keys = [text if (whole := numerals.whole(text)) is None else whole for text in texts]
    line_of: dict[int | str, int] = {}
    for codes, lines in uses:
        for position in np.sort(np.unique(codes, return_index=True)[1]).tolist():
            line_of.setdefault(keys[codes[position]], int(lines[position]))
    _require_distinct(what, line_of)

    order = list(line_of)
    spelt = dict(zip(reversed(keys), reversed(texts), strict=True))
    numbers = sorted(key for key in order if isinstance(key, int))
    keep = False
    if len(numbers) == len(order):
        room = 10 * len(numbers) + SPARE_NUMBERS
        final = [] if ends is None else [keys[code] for code in np.unique(ends)]
        places = numbers + [key for key in final if isinstance(key, int) and 0 <= key < room]
        keep = min(places) == 0 and max(places) < room
        order = [*(range(max(places) + 1) if keep else numbers)]
    names = None if keep else tuple(spelt[key] for key in order)
    index = {key: i for i, key in enumerate(order)}
    return Labels(np.array([index.get(key, 0) for key in keys], np.int32), len(order), names)


def _require_distinct(what: str, line_of: dict[int | str, int]) -> None:
    if "" in line_of:
        raise InvalidInput(f"Line {line_of['']} has a blank {what}.")
    seen: dict[str, int | str] = {}
    for key in line_of:
        other = seen.setdefault(str(key).casefold(), key)
        if other != key:
            raise InvalidInput(
                f"Line {line_of[key]} has the {what} {key!r} and line {line_of[other]} has "
                f"{other!r}. Spell them alike, or rename one."
            )
