"""Q-learning and its variance-reduced forms (Wainwright, arXiv 1906.04697).

An algorithm is a value, a step and a schedule, that `vr.simulate` runs. The schedules that carry a
guarantee are in `vrcheck.bounds.schedules`, which also says when a hypothesis fails.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Final, Literal

from vrcheck.algorithms.operators import (
    Table,
    q_learning_step,
    rescaled_linear,
    variance_reduced_step,
)

if TYPE_CHECKING:
    from vrcheck.bounds.schedules import Schedule

EXACT: Final = "exact"  # in place of N: recentre with T(θ̄) itself, at no cost in samples


@dataclass(frozen=True)
class Epoch:
    """Anchor at the current estimate, recentre with N samples, then take steps k = 1..K from it."""

    steps: int
    recenter: int | Literal["exact"] | None = None


@dataclass(frozen=True, eq=False)
class Algorithm:
    name: str
    step: Callable[..., Any]  # an update
    epochs: tuple[Epoch, ...]
    stepsize: Callable[..., Any] | float = rescaled_linear
    anchor: Table | None = None  # held fixed, in place of each epoch's first table


def q_learning(steps: int) -> Algorithm:
    """θ_{k+1} = (1 − λ_k)θ_k + λ_k T̂_k(θ_k)."""
    return Algorithm("q-learning", q_learning_step, (Epoch(steps),))


def oracle(q_star: Table, steps: int) -> Algorithm:
    """Q-learning with T̂_k(θ_k) − T̂_k(θ*) + θ* for its target, as T(θ*) = θ*."""
    return Algorithm("oracle", variance_reduced_step, (Epoch(steps, EXACT),), anchor=q_star)


def run_epoch(steps: int, recenter: int | Literal["exact"]) -> Algorithm:
    """RunEpoch(θ̄, K, N), where θ̄ is the table that the run starts from."""
    return Algorithm("epoch", variance_reduced_step, (Epoch(steps, recenter),))


def vrql(schedule: Schedule) -> Algorithm:
    """θ̄_m = RunEpoch(θ̄_{m−1}, K, N_m), for m = 1..M."""
    epochs = tuple(Epoch(schedule.epoch_length, n) for n in schedule.recenter)
    return Algorithm("vrql", variance_reduced_step, epochs)


def two_phase(*phases: Schedule) -> Algorithm:
    """VRQL, then VRQL from its output with m restarted at 1."""
    epochs = tuple(epoch for phase in phases for epoch in vrql(phase).epochs)
    return Algorithm("two-phase", variance_reduced_step, epochs)
