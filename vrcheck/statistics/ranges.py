"""The ranges of a subject's inputs and parameters, and numbers spread over them."""

import math
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from vrcheck.claims.subject import Subject, is_whole
from vrcheck.errors import InvalidInput
from vrcheck.statistics.experiment import Array

LARGEST_PARAMETER = 1e6  # where an infinite range is cut
MOST_CORNERS = 8


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    whole: bool = False

    def __contains__(self, x: float) -> bool:
        return self.low <= x <= self.high and not (self.whole and x % 1)

    def cut(self, largest: float) -> Range:
        """Without its infinite ends."""
        low = self.low if self.low > -math.inf else min(-largest, 10 * self.high)
        high = self.high if self.high < math.inf else max(largest, 10 * self.low)
        return Range(low, high, self.whole)

    def at(self, u: Array) -> Array:
        """Spread over its orders of magnitude, with the ends at u = 0 and 1."""
        warp, unwarp = (np.log, np.exp) if self.low > 0 else (np.arcsinh, np.sinh)
        x = unwarp((1 - u) * warp(self.low) + u * warp(self.high))
        x = np.select([u <= 0, u >= 1], [self.low, self.high], x.clip(self.low, self.high))
        if self.whole:
            return x.round().clip(math.ceil(self.low), math.floor(self.high)).astype(int)
        return x


def range_of(subject: Subject, name: str, default: Range, least: float = -math.inf) -> Range:
    """The range that the subject gives, less what lies below `least`."""
    low, high = subject.ranges.get(name, (default.low, default.high))
    found = Range(max(low, least), high, default.whole)
    if (np.ceil(found.low) if found.whole else found.low) > high:
        raise InvalidInput(f"{subject.name}: ranges[{name!r}] holds no possible value of {name}")
    return found


def parameter_ranges(subject: Subject) -> dict[str, Range]:
    def one(name: str) -> Range:
        whole = is_whole(subject.declared[name])
        return range_of(subject, name, Range(-math.inf, math.inf, whole)).cut(LARGEST_PARAMETER)

    return {name: one(name) for name in subject.parameters}


def corners(subject: Subject) -> list[dict[str, float]]:
    """Values of the parameters: all at the middle of their ranges, then at the ends."""
    ranges = parameter_ranges(subject)
    middle = [each.at(np.array(0.5)).item() for each in ranges.values()]
    ends = (each.at(np.arange(2)).tolist() for each in ranges.values())
    rows = dict.fromkeys([tuple(middle), *islice(product(*ends), MOST_CORNERS)])
    return [dict(zip(ranges, row, strict=True)) for row in rows]
