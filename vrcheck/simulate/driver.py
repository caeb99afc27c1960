"""What the reference driver and the vector driver both do, for a batch of R replications."""

from collections.abc import Mapping
from typing import Protocol

from vrcheck.mdp.arrays import Array


class Driver(Protocol):
    @property
    def draws(self) -> int:
        """The matrix samples that a replication's steps have used so far."""

    def start(self, tables: Mapping[str, Array]) -> None:
        """Begin an epoch from these (R, S, A) tables."""

    def advance(self, ks: Array, lams: Array) -> tuple[int, int] | None:
        """Take these steps. The first that is not finite ends it: give its k and replication."""

    def table(self, name: str) -> Array:
        """A copy of one (R, S, A) table."""


class Engine(Protocol):
    """A way to run one request. It travels to the workers."""

    name: str
    lanes: int  # a batch is best a multiple of this
    seconds: float  # a rough cost of one step of one replication
    memory: int  # the bytes that a replication in progress takes

    def driver(self, replications: range) -> Driver: ...

    def backup(self, q: Array, weights: Array) -> Array:
        """The update's `operator=` at q, with these in place of the kernel's positive entries."""
