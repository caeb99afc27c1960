"""A case is one value for each free input, in floats, with the sizes under "S" and "A"."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from vrcheck.falsify.outcome import Vacuous
from vrcheck.inputs.domain import DRAW, Domain
from vrcheck.trace.graph import KERNEL, TABLE


class Case(dict[str, Any]):
    """Its values never change, so the laws share it and what has been computed from it."""

    def __init__(self, values: Mapping[str, Any], seed: int = 0) -> None:
        super().__init__(values)
        self.seed = seed
        self.q_star: Any = None
        self.choices: dict[int, Any] = {}

    def __missing__(self, name: str) -> Any:
        """A draw is made when first asked for. Rare successors come as often as any other."""
        if not name.startswith("draw"):
            raise Vacuous  # a shrunk case holds only what was used
        self[name] = self.successor(self.choice(int(name[4:])))
        return self[name]

    def but(self, changes: Mapping[str, Any]) -> Case:
        return Case({**self, **changes}, self.seed)

    @property
    def shape(self) -> tuple[int, int]:
        return self["S"], self["A"]

    @property
    def entries(self) -> int:
        """Of the kernel."""
        return int(self["S"] ** 2 * self["A"])

    @cached_property
    def support(self) -> tuple[Any, Any]:
        """How many successors each (s, a) has; and they, (S·A, most), with the last repeated."""
        possible = self["P"].reshape(-1, self["S"]) > 0
        counts, columns = possible.sum(axis=1), np.nonzero(possible)[1]
        within = np.minimum(np.arange(counts.max()), counts[:, None] - 1)
        return counts.reshape(self.shape), columns[(counts.cumsum() - counts)[:, None] + within]

    def choice(self, n: int) -> Any:
        """For each (s, a), the rank of a random successor."""
        if n not in self.choices:
            uniform = np.random.default_rng((self.seed, n)).random(self.shape)
            self.choices[n] = (uniform * self.support[0]).astype(int)
        return self.choices[n]

    def successor(self, rank: Any) -> Any:
        columns = self.support[1]
        return columns[np.arange(len(columns)), np.ravel(rank)].reshape(self.shape)

    def tables(self, domain: Domain) -> list[str]:
        """The inputs that are measured in units of value."""
        return [
            name
            for name, wanted in domain.items()
            if name in self and (wanted.axes == TABLE or name == "c") and name != "weight"
        ]

    def fits(self, domain: Domain) -> bool:
        """Whether every value is one that its input may take."""
        for name, x in self.items():
            if name in ("S", "A"):
                continue
            wanted = domain.get(name, DRAW)
            if (
                np.shape(x) != tuple(self[str(axis)] for axis in wanted.axes)
                or not np.isfinite(x).all()
            ):
                return False
            conditions = wanted.conditions(x)
            if wanted.dtype in ("S", "A"):
                conditions = [x >= 0, x < self[wanted.dtype]]
            elif wanted.axes == KERNEL:
                conditions = [x >= 0, abs(x.sum(axis=2) - 1) < 2.0**-50 * self["S"]]
            if not all(np.all(condition) for condition in conditions):
                return False
        draws = (x for name, x in self.items() if name not in (*domain, "S", "A"))
        return all(chance(self["P"], x).all() for x in draws)


def chance(P: Any, next_state: Any) -> Any:
    """The probability of each entry of a draw."""
    return np.take_along_axis(P, next_state[..., None], axis=2)[..., 0]
