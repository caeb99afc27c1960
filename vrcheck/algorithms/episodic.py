"""What the episodic learners have in common. Steps count from 0.

A learner is a named tuple of arrays, with methods in the plain Python that numba can compile:

    act(h, s)                     the action to play; the policy is fixed during an episode
    observe(h, s, a, r, s_next)   take in one step, and say whether q[h, s, a] may have changed
    plan()                        end the episode, and say whether all of q may have changed
    q                             its (H, S, A) table

`start(setting, ...)` makes one, and its keywords are the constants that the sources leave open or
that could not be confirmed. `needs` lists its hypotheses beyond rewards in [0, 1].
"""

from collections.abc import Callable
from functools import cache
from math import log
from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from vrcheck.mdp.arrays import Array


class Setting(NamedTuple):
    """What a learner is told."""

    S: int
    A: int
    H: int
    episodes: int
    delta: float = 0.01
    iota: float | None = None  # the log term; None for the learner's own
    scale: float = 1.0  # multiplies every bonus

    def log_term(self, events: float | None = None) -> float:
        """ι as given, or else ln(events/δ), by default over all SAHK events."""
        if self.iota is not None:
            return float(self.iota)
        return log((events or self.S * self.A * self.H * self.episodes) / self.delta)


class Learner(Protocol):
    needs: ClassVar[tuple[str, ...]]
    start: ClassVar[Callable[..., Learner]]

    @property
    def q(self) -> Array: ...
    def act(self, h: int, s: int) -> int: ...
    def observe(self, h: int, s: int, a: int, r: float, s_next: int) -> bool: ...
    def plan(self) -> bool: ...


class ModelFree(NamedTuple):
    """O(SAH) numbers. An update at step h reads step h + 1 only, so it needs no planning."""

    q: Array
    states: Array  # (H + 1, S) records
    entries: Array  # (H, S, A) records
    iota: float
    scale: float
    constants: tuple[float, ...]

    def act(self, h: int, s: int) -> int:
        return greedy(self.q, h, s)

    def plan(self) -> bool:
        return False


def records(shape: tuple[int, ...], fields: str, **initial: Array) -> Array:
    """A table of records with these float fields, zero unless `initial` says otherwise."""
    table = np.zeros(shape, _layout(fields)).view(np.recarray)
    for name, value in initial.items():
        table[name] = value
    return table


@cache  # numba recognises a layout that it has seen by its address
def _layout(fields: str) -> np.dtype[np.void]:
    return np.dtype((np.record, [(name, float) for name in fields.split()]))


def steps_left(H: int, *shape: int) -> Array:
    """H − h, the most that the steps from h on can pay, for h = 0, ..., H."""
    return np.add.outer(np.arange(H, -1.0, -1), np.zeros(shape))


def horizon_until_end(H: int, S: int) -> Array:
    """Values of H at every step, and of 0 after the last."""
    return H * (steps_left(H, S) > 0)


def greedy(q: Array, h: int, s: int) -> int:
    """The best action, ties going to the lowest."""
    best = 0
    for a in range(1, q.shape[2]):
        best = a if q[h, s, a] > q[h, s, best] else best
    return best


def value(q: Array, h: int, s: int) -> float:
    """max_a q_h(s, a)."""
    best: float = q[h, s, 0]
    for a in range(1, q.shape[2]):
        best = max(best, q[h, s, a])
    return best
