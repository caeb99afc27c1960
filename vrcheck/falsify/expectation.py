"""The mean over one step's draws, computed and never sampled.

When each entry depends only on its own successors, one call serves every entry at once. That is
checked on random draws, and where it fails the draws are enumerated.
"""

import math
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np

from vrcheck.falsify.case import Case, chance
from vrcheck.falsify.outcome import Vacuous

Get = Callable[[int], Any]


class Expectation:
    """`run` takes the function that gives draw n. A rank picks among an entry's successors."""

    def __init__(self, run: Callable[[Get], Any], case: Case, P: Any, budget: int) -> None:
        self.run, self.case, self.P, self.budget = run, case, P, budget
        self.counts, columns = case.support
        self.width = columns.shape[1]
        self.numbers: dict[int, int] = {}  # the draws that it asks for, in order
        self.first = self.at(())

    def at(self, ranks: Sequence[Any]) -> Any:
        def get(n: int) -> Any:
            position = self.numbers.setdefault(n, len(self.numbers))
            if ranks and position >= len(ranks):
                raise Vacuous  # how many draws it makes depends on how they fall
            return self.case.successor(ranks[position] if ranks else 0)

        return self.run(get)

    def weight(self, rank: int) -> Any:
        return chance(self.P, self.case.successor(rank)) * (rank < self.counts)

    def mean(self, close: Callable[[Any, Any], bool], checks: int, careful: bool) -> Any:
        n = len(self.numbers)
        if not n or self.width == 1:
            return self.first
        joint = math.prod(self.counts.ravel().tolist()) ** min(n, 64)
        if careful and joint <= self.budget:
            return self.enumerated()
        if np.shape(self.first) == self.case.shape:
            for model in (self.additive, self.local)[: 1 + (n > 1)]:
                mean, predict = model(n)
                trials = (
                    [self.case.choice(1000 * (t + 1) + i) for i in range(n)] for t in range(checks)
                )
                if all(close(predict(ranks), self.at(ranks)) for ranks in trials):
                    return mean
        self.afford(joint)
        return self.enumerated()

    def afford(self, calls: int) -> None:
        if calls > self.budget:
            raise Vacuous

    def additive(self, n: int) -> tuple[Any, Callable[[Sequence[Any]], Any]]:
        """Each entry is a sum of terms, one for its own successor in each draw."""
        self.afford(self.width)
        terms = {
            (i, rank): self.at([rank * (j == i) for j in range(n)]) - self.first
            for i in range(n)
            for rank in range(1, self.width)
        }
        mean = sum((self.weight(rank) * x for (_, rank), x in terms.items()), self.first)
        return mean, lambda ranks: sum(
            ((ranks[i] == rank) * x for (i, rank), x in terms.items()), self.first
        )

    def local(self, n: int) -> tuple[Any, Callable[[Sequence[Any]], Any]]:
        """Each entry is any function of its own successors."""
        self.afford(self.width**n)
        results = {ranks: self.at(ranks) for ranks in product(range(self.width), repeat=n)}
        weights = [self.weight(rank) for rank in range(self.width)]
        mean = sum(math.prod(weights[j] for j in ranks) * x for ranks, x in results.items())
        return mean, lambda drawn: sum(
            np.all([d == j for d, j in zip(drawn, ranks, strict=True)], axis=0) * x
            for ranks, x in results.items()
        )

    def enumerated(self) -> Any:
        tables = list(product(*map(range, self.counts.ravel())))
        odds = {t: chance(self.P, self.case.successor(t)).prod() for t in tables}
        every = product(tables, repeat=len(self.numbers))
        return sum(math.prod(odds[t] for t in ranks) * self.at(ranks) for ranks in every)
