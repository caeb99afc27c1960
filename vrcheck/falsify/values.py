"""Random tables, kernels and numbers, of the sorts that break tabular code."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from vrcheck.inputs.domain import Domain, Input

Shape = tuple[int, int]
Choice = TypeVar("Choice")

LARGEST_PARAMETER = 200  # above its least value, if an integer: it may count a loop's turns
SCALES = (0, *(10.0**n for n in (-100, -30, -12, -9, -7, -5, 4, 5, 6, 8, 10, 13, 20, 40, 99)))
FRACTIONS = (0, 0.5, 0.5, 0.9, 0.99, 0.999, 0.9999, 1 - 1e-6, 1 - 1e-9, 0.1, 1e-3, 1e-6, 1e-12, 1)


def extremes(wanted: Input) -> list[float]:
    """The finite ends of a range, or numbers just inside open ones. Some faults need them all."""
    ends = [wanted.low + 1e-3 * wanted.open_low, *[wanted.high - 1e-3 * wanted.open_high] * 2]
    kind = int if wanted.dtype == "int" else float
    reach = LARGEST_PARAMETER if wanted.dtype == "int" else math.inf
    return [kind(x) for x in ends if abs(x) < reach and all(wanted.conditions(x))]


@dataclass
class Values:
    """`marks` are numbers that the subject's code mentions: thresholds hide there."""

    domain: Domain
    seed: int
    marks: Sequence[float] = ()
    largest_count: int = 10**6  # of k, over which code may loop
    tame: bool = False  # whether to leave out everything special

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)

    def one_in(self, n: float) -> bool:
        return not self.tame and self.rng.random() * n < 1

    def pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self.rng.random() * len(choices))]

    def scale(self) -> float:
        if self.marks and self.one_in(5):
            return float(abs(self.pick(self.marks)))
        if self.one_in(4):
            return float(self.pick(SCALES))
        return 1.0 if self.one_in(2.5) else float(10 ** self.rng.uniform(-3, 3))

    def table(self, shape: Shape, scale: float, wanted: Input, like: Any) -> Any:
        low, high = max(wanted.low, -1e100), min(wanted.high, 1e100)
        if like is not None and wanted == self.domain["q"] and self.one_in(1.8):
            x = self.near(like)
        elif high - low < 1e100 and self.one_in(4):  # a corner of the range
            x = np.where(self.lopsided(shape) > 0, high, low)
        elif high - low < 1e100 and not self.one_in(3):
            x = low + (high - low) * (self.pattern(shape) + 2) / 4
        else:
            x = scale * self.pattern(shape)
            x = x if self.one_in(2) else low + abs(x) if low > -1e100 else x
            x = high - abs(x) if high < 1e100 and self.one_in(2) else x
        if self.marks and self.one_in(10):
            x = np.where(self.rng.random(shape) < 0.5, self.pick(self.marks), x)
        return np.minimum(np.maximum(x, low), high) + 0.0

    def pattern(self, shape: Shape) -> Any:
        """Entries of the order of 1."""
        x = self.rng.standard_normal(shape)
        match None if self.tame else int(self.rng.random() * 18):
            case 0 | 1 | 2:  # ties and zeros
                return np.rint(1.5 * x)
            case 3:
                return -abs(x)
            case 4:
                return abs(x)
            case 5:
                return np.full(shape, self.pick((0.0, 1.0, -1.0, x[0, 0])))
            case 6:  # near-ties within a state
                return x[:, :1] + x * 10 ** self.rng.uniform(-13, -1)
            case 7:  # a large common offset
                return self.pick((1, -1)) + x * 10 ** self.rng.uniform(-9, -1)
            case 8:  # entries of many magnitudes
                return x * 10 ** self.rng.uniform(-6, 1, shape)
            case 9:  # the best action is the last, in the last state
                return np.sort(x, axis=None).reshape(shape)
            case 10 | 11:  # a single goal or pitfall
                return self.pick((2.0, 2.0, -2.0)) * (x == x.max())
            case 12 | 13:
                return self.lopsided(shape)
        return x

    def lopsided(self, shape: Shape) -> Any:
        """One action at one extreme, and the others at the other."""
        x = self.rng.random(shape)
        return self.pick((2.0, -2.0)) * np.where(x == x.max(axis=1, keepdims=True), 1, -1)

    def near(self, table: Any) -> Any:
        """A small step shows the slope, which a long one averages away."""
        reach = abs(table).max() or 1
        step = reach * 10 ** (
            self.rng.uniform(-12, -3) if self.one_in(3) else self.rng.uniform(-2, 0)
        )
        x = self.rng.standard_normal(table.shape)
        match int(self.rng.random() * 9):
            case 0:
                return table.copy()
            case 1:
                return table + step * (x == x.max())
            case 2:
                return table + step * (x > 0)
            case 4:  # one state is quite different
                return np.where((x == x.max()).any(axis=1, keepdims=True), reach * x, table)
            case 5:  # one of the worst entries moves
                return table + step * (x == np.where(table == table.min(), x, -np.inf).max())
            case 3:  # the best actions move one way and the others the other
                return table + step * np.where(table == table.max(axis=1, keepdims=True), 1, -1)
        return table + step * np.sign(x)

    def kernel(self, S: int, A: int) -> Any:
        style = int(self.rng.random() * 9)
        if style == 8:  # a chain, which mixes slowly
            weights = np.eye(S)[
                (np.arange(S)[:, None] + np.arange(A) % 3 - 1 + 2 * (A == 1)).clip(0, S - 1)
            ]
            weights = weights + self.pick((0, 1, 10, 1e4)) * np.eye(S)[:, None]
        elif S <= 8 or style == 7:
            weights = self.rng.random((S, A, S))
            if style < 3:
                weights *= weights >= weights.max(axis=2, keepdims=True) * (1, 0.6, 0.3)[style]
        else:
            weights = np.zeros((S, A, S))
            successors = self.rng.integers(S, size=(S, A, 1 + style % 3))
            np.put_along_axis(weights, successors, self.rng.random(successors.shape), axis=2)
        if style == 3:  # ties
            weights = np.sign(weights)
        elif style in (4, 5):  # rare successors
            rare = weights < weights.max(axis=2, keepdims=True)
            usual = 10 ** self.rng.uniform(-13 if style == 4 else -5, -2)
            weights[rare] *= self.pick([usual, *(x for x in self.marks if 1e-13 < x < 0.1)])
        if self.one_in(8):  # actions that move alike, or almost
            weights = weights[:, :1] + self.pick((0, 10 ** self.rng.uniform(-12, -4))) * weights
        if self.one_in(4):
            absorbing = self.pick((0, S - 1, self.pick(range(S))))
            weights[absorbing] *= self.pick((0, 0, 1e-4))
            weights[absorbing, :, absorbing] = 1
        return weights / weights.sum(axis=2, keepdims=True)

    def number(self, wanted: Input) -> float:
        low, high = wanted.low, wanted.high
        for _ in range(20):
            far = self.pick((0, 1, 10 ** self.rng.uniform(-2, 2), 10 ** self.rng.uniform(-6, 6)))
            if self.marks and self.one_in(6):
                x = self.pick(self.marks)
            elif high - low == math.inf:
                x = low + far if low > -math.inf else high - far if high < math.inf else far
                x = -x if (low, high) == (-math.inf, math.inf) and self.one_in(2) else x
            elif low > 0 and self.one_in(3):
                x = low * (high / low) ** self.rng.random()
            else:
                part = self.pick(FRACTIONS) if self.one_in(2) else self.rng.random()
                x = high if part == 1 else low + (high - low) * part
            if all(wanted.conditions(x)):
                return float(x)
        return (low + high) / 2 if high - low < math.inf else min(max(1.0, low + 1), high - 1)

    def count(self, name: str, wanted: Input) -> int:
        low = wanted.low if wanted.low > -math.inf else min(wanted.high, 0) - 100
        high = min(wanted.high, low + (self.largest_count if name == "k" else LARGEST_PARAMETER))
        n: float
        if self.marks and self.one_in(3):
            n = round(self.pick(self.marks)) * self.pick((1, 1, 1, 2, 0.5)) + self.pick(
                (-1, 0, 0, 1)
            )
        elif self.one_in(6):
            n = self.pick((high, 10 ** self.pick(range(1, 7)), 2 ** self.pick(range(3, 33))))
        else:
            n = low - 1 + int(self.pick((4, 30, 10**4, high - low + 2)) ** self.rng.random())
        return int(min(max(n, low), high))
