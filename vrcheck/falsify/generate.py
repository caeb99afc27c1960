"""Cases built around what breaks tabular code, smallest first.

NumPy draws them, a hundred times faster than Hypothesis would, and all of a subject's laws share
them. They depend on the seed and the domain alone.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vrcheck.falsify.case import Case
from vrcheck.falsify.values import Shape, Values, extremes
from vrcheck.trace.graph import KERNEL

# How many cases of each class of shapes a law gets by default.
COUNTS = {"tiny": 240, "small": 200, "medium": 36, "large": 8, "marked": 8}
FURTHER = 4  # times as many
LARGE = [(130, 2), (2, 130), (33, 33), (260, 1), (3, 300), (101, 24), (520, 1), (70, 3)]


@dataclass
class Generator(Values):
    made: dict[tuple[str, int], Case] = field(default_factory=dict)

    def cases(self, effort: float) -> Iterator[Case]:
        sizes = sorted({int(x) + 1 for x in self.marks if 6 <= x <= 2048 and x == int(x)})
        marked = [shape for n in sizes for shape in ((n, 1), (2, n))][: COUNTS["marked"]]
        for name, count in COUNTS.items():
            for n in range(len(marked) if name == "marked" else math.ceil(count * effort)):
                yield self.numbered(name, n, marked[n] if name == "marked" else None)

    def further(self, effort: float) -> Iterator[Case]:
        """More of the cheap cases, for a law that no proof has settled."""
        for name in "tiny", "small", "medium":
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

    def shape(self, name: str, n: int) -> Shape:
        if name == "tiny":
            return ((1, 1), (1, 2), (2, 1), (2, 2), (1, 2), (2, 2), (2, 3), (3, 2))[n % 8]
        if name == "small":
            return self.pick(range(1, 8)), self.pick(range(1, 7))
        if name == "medium":
            S, A = self.pick(range(7, 41)), self.pick(range(7, 41))
            return self.pick([(S, S), (S, A), (S, 2), (3, A), (1, A)])
        return LARGE[n % len(LARGE)]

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
        """In a real run tables near θ*, λ follows k, and T_anchor is T(anchor)."""

        def fit(name: str, x: Any) -> None:
            wanted = self.domain[name]
            case[name] = np.minimum(np.maximum(x, max(wanted.low, -1e100)), min(wanted.high, 1e100))

        def discounted(q: Any) -> Any:
            return case["gamma"] * (case["P"] @ q.max(axis=1))

        if self.one_in(3.5) and not fixed:
            fit(
                "r", (case["q"] if self.one_in(2) else self.near(case["q"])) - discounted(case["q"])
            )
        if self.one_in(6):
            k = case["k"]
            lam = self.pick((1 / k, 1 / (1 + (1 - case["gamma"]) * k), 1 / (k + 1), k**-0.5))
            lam *= self.pick((1, 1 - 10 ** self.rng.uniform(-9, -2)))
            case["lam"] = lam if all(self.domain["lam"].conditions(lam)) else case["lam"]
        if self.one_in(3):
            fit("T_anchor", case["r"] + discounted(case["anchor"]))
        fit("q_above", case["q"] + abs(case["q_above"] - case["q"]))
        case["q_above"] = np.maximum(case["q_above"], case["q"])
