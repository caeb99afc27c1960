"""What a simulation gives back. R is the number of replications, and M that of epochs."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array


@dataclass(frozen=True, eq=False)
class Curve:
    """The estimate's distance from the target, at C checkpoints."""

    steps: Array  # (C,), counted through the epochs
    samples: Array  # (C,) matrix samples spent by then, recentring included
    errors: Array  # (C, R), in the sup norm


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    epochs: Array  # (M, R, S, A): the estimate after each epoch
    epoch_samples: Array  # (M,) matrix samples spent by then
    tables: dict[str, Array]  # (R, S, A) each: q, the state tables, the last anchor and T_anchor
    curve: Curve
    seed: int  # as `rng`, it repeats the run
    driver: str  # "vector", "reference" or "exact"
    reason: str | None  # why the update could not be compiled
    _target: Callable[[], Array] = field(compare=False)

    @property
    def q(self) -> Array:
        """(R, S, A): the last estimate."""
        return self.epochs[-1]

    @property
    def samples(self) -> int:
        """The matrix samples that a replication spent."""
        return int(self.epoch_samples[-1])

    @cached_property
    def target(self) -> Array:
        """The table that errors are measured from: θ*, unless another was given."""
        return self._target()

    @cached_property
    def epoch_errors(self) -> Array:
        """(M, R): the error after each epoch."""
        return errors(self.epochs, self.target)

    def __repr__(self) -> str:
        M, R, S, A = self.epochs.shape
        reason = f", reason={self.reason!r}" if self.reason else ""
        return (
            f"Run(replications={R}, S={S}, A={A}, epochs={M}, samples={self.samples}, "
            f"seed={self.seed}, driver={self.driver!r}{reason})"
        )


class Diverged(InvalidInput):
    """The first step that gave a non-finite entry. Steps and epochs count from 1."""

    def __init__(self, epoch: int, step: int, replication: int, what: str) -> None:
        super().__init__(epoch, step, replication, what)  # which lets it cross processes
        self.epoch, self.step, self.replication, self.what = epoch, step, replication, what

    def __str__(self) -> str:
        return (
            f"The run diverged: its first non-finite step is step {self.step} of epoch "
            f"{self.epoch}, where replication {self.replication} has {self.what}."
        )


def errors(tables: Array, target: Array) -> Array:
    """The sup norm of each table's difference from the target."""
    return abs(tables - target).max(axis=(-2, -1))
