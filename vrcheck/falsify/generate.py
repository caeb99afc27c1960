"""Cases built around what breaks tabular code, smallest first.

NumPy draws them, a hundred times faster than Hypothesis would, and all of a subject's laws share
them. They depend on the seed and the domain alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from vrcheck.falsify.case import Case
from vrcheck.inputs.domain import TABLES, Domain, Input
from vrcheck.trace.graph import KERNEL

Shape = tuple[int, int]
Choice = TypeVar("Choice")

# How many cases of each class of shapes a law gets by default.
COUNTS = {"tiny": 240, "small": 200, "medium": 36, "large": 8, "marked": 8}
FURTHER = 4  # times as many
LARGE = [(130, 2), (2, 130), (33, 33), (260, 1), (3, 300), (101, 24), (520, 1), (70, 3)]
LARGEST_PARAMETER = 200  # above its least value, if an integer: it may count a loop's turns
SCALES = (
    0,
    1e-100,
    1e-30,
    1e-12,
    1e-9,
    1e-7,
    1e-5,
    1e4,
    1e5,
    1e6,
    1e8,
    1e10,
    1e13,
    1e20,
    1e40,
    1e99,
)
FRACTIONS = (0, 0.5, 0.5, 0.9, 0.99, 0.999, 0.9999, 1 - 1e-6, 1 - 1e-9, 0.1, 1e-3, 1e-6, 1e-12, 1)


def extremes(wanted: Input) -> list[float]:
    """The finite ends of a range, or numbers just inside open ones. Some faults need them all."""
    ends = [wanted.low + 1e-3 * wanted.open_low, *[wanted.high - 1e-3 * wanted.open_high] * 2]
    kind = int if wanted.dtype == "int" else float
    reach = LARGEST_PARAMETER if wanted.dtype == "int" else math.inf
    return [kind(x) for x in ends if abs(x) < reach and all(wanted.conditions(x))]


@dataclass
class Generator:
    """`marks` are numbers that the subject's code mentions: thresholds hide there."""

    domain: Domain
    seed: int
    marks: Sequence[float] = ()
    largest_count: int = 10**6  # of k, over which code may loop
    made: dict[tuple[str, int], Case] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)

    def cases(self, effort: float) -> Iterator[Case]:
        sizes = sorted({int(x) + 1 for x in self.marks if 6 <= x <= 2048 and x == int(x)})
        marked = [shape for n in sizes for shape in ((n, 1), (2, n))][: COUNTS["marked"]]
        for name, count in COUNTS.items():
            for n in range(len(marked) if name == "marked" else math.ceil(count * effort)):
                yield self.numbered(name, n, marked[n] if name == "marked" else None)

    def further(self, effort: float) -> Iterator[Case]:
        """More of the cheap cases, for a law that no proof has settled."""
        for name in "tiny", "small":
            first = math.ceil(COUNTS[name] * effort)
            yield from (self.numbered(name, n) for n in range(first, FURTHER * first))

    def numbered(self, name: str, n: int, shape: Shape | None = None) -> Case:
        case = self.made.get((name, n))
        if case is None:
            self.rng = np.random.default_rng((self.seed, list(COUNTS).index(name), n))
            case = self.case(shape or self.shape(name, n))
            if n < COUNTS[name] or case.entries < 500:  # or a thorough search would hold gigabytes
                self.made[name, n] = case
        return case

    def cases_on(self, mdp: Any, count: int) -> Iterator[Case]:
        """Cases on a given MDP, with tables of the size of its values."""
        fixed = {"P": mdp.P, "r": mdp.r, "gamma": mdp.gamma}
        for n in range(count):
            self.rng = np.random.default_rng((self.seed, len(COUNTS), n))
            yield self.case(mdp.r.shape, fixed, abs(mdp.r).max() / (1 - mdp.gamma) ** (n % 2))

    def one_in(self, n: float) -> bool:
        return bool(self.rng.random() * n < 1)

    def pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[int(self.rng.random() * len(choices))]

    def shape(self, name: str, n: int) -> Shape:
        if name == "tiny":
            return ((1, 1), (1, 2), (2, 1), (2, 2), (1, 2), (2, 2), (2, 3), (3, 2))[n % 8]
        if name == "small":
            return self.pick(range(1, 8)), self.pick(range(1, 7))
        if name == "medium":
            S, A = self.pick(range(7, 41)), self.pick(range(7, 41))
            return self.pick([(S, S), (S, A), (S, 2), (3, A), (1, A)])
        return LARGE[n % len(LARGE)]

    def scale(self) -> float:
        if self.marks and self.one_in(5):
            return float(abs(self.pick(self.marks)))
        if self.one_in(4):
            return float(self.pick(SCALES))
        return 1.0 if self.one_in(2.5) else float(10 ** self.rng.uniform(-3, 3))

    def case(self, shape: Shape, fixed: Any = (), scale: float | None = None) -> Case:
        size: dict[Any, int] = {"S": shape[0], "A": shape[1]}
        if scale is None:  # large cases are few, so most keep to ordinary values
            scale = 1.0 if min(shape) * max(shape) > 100 and not self.one_in(4) else self.scale()
        alike, extreme = not self.one_in(5), self.one_in(7)
        case = Case({**size, **dict(fixed)}, int(self.rng.integers(2**63)))
        for name, wanted in self.domain.items():
            own = scale if alike or fixed else self.scale()
            if name in case:
                continue
            if wanted.axes == KERNEL:
                case[name] = self.kernel(*shape)
            elif wanted.dtype in size:
                index = self.rng.integers(size[wanted.dtype], size=[size[a] for a in wanted.axes])
                case[name] = index if wanted.axes else int(index)
            elif wanted.axes:
                case[name] = self.table(shape, own, wanted, case.get("q") if name != "r" else None)
            elif extreme and name != "c" and (ends := extremes(wanted)):
                case[name] = self.pick(ends)
            elif name == "c":
                width = self.domain["q"].high - self.domain["q"].low
                case[name] = float(self.pick((1, -1, self.rng.normal())) * min(own or 1, width / 4))
            else:
                case[name] = (
                    self.count(name, wanted) if wanted.dtype == "int" else self.number(wanted)
                )
        if self.one_in(7) and not fixed:  # as a person would type them
            for name in case.tables(self.domain):
                whole = np.rint(1.5 * self.rng.standard_normal(np.shape(case[name])))
                case[name] = np.clip(whole, self.domain[name].low, self.domain[name].high) + 0.0
        self.relate(case, bool(fixed))
        for x in case.values():
            if isinstance(x, np.ndarray) and not fixed:
                x.flags.writeable = False
        return case

    def relate(self, case: Case, fixed: bool) -> None:
        """Tables are seldom independent in a real run: they near θ*, and T_anchor is T(anchor)."""

        def fit(name: str, x: Any) -> None:
            wanted = self.domain[name]
            case[name] = np.minimum(np.maximum(x, max(wanted.low, -1e100)), min(wanted.high, 1e100))

        def discounted(q: Any) -> Any:
            return case["gamma"] * (case["P"] @ q.max(axis=1))

        if self.one_in(3.5) and not fixed:
            fit(
                "r", (case["q"] if self.one_in(2) else self.near(case["q"])) - discounted(case["q"])
            )
        if self.one_in(3):
            fit("T_anchor", case["r"] + discounted(case["anchor"]))
        fit("q_above", case["q"] + abs(case["q_above"] - case["q"]))
        case["q_above"] = np.maximum(case["q_above"], case["q"])

    def table(self, shape: Shape, scale: float, wanted: Input, like: Any) -> Any:
        low, high = max(wanted.low, -1e100), min(wanted.high, 1e100)
        if like is not None and wanted == self.domain[TABLES[0]] and self.one_in(1.8):
            x = self.near(like)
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
        match int(self.rng.random() * 16):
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
        return x

    def near(self, table: Any) -> Any:
        """A small step shows the slope, which a long one averages away."""
        reach = abs(table).max() or 1
        step = reach * 10 ** (
            self.rng.uniform(-12, -3) if self.one_in(3) else self.rng.uniform(-2, 0)
        )
        x = self.rng.standard_normal(table.shape)
        match int(self.rng.random() * 7):
            case 0:
                return table.copy()
            case 1:
                return table + step * (x == x.max())
            case 2:
                return table + step * (x > 0)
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
            weights[rare] *= 10 ** self.rng.uniform(-13 if style == 4 else -5, -2)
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
