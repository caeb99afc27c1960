"""The episodic MDP: H steps, counted from 0, of S states and A actions with random rewards.

Given the step, state and action, the reward and the next state are independent.
"""

import copy
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import (
    Array,
    fractions,
    is_exact,
    numbers,
    require_dense_fits,
    require_finite,
)
from vrcheck.mdp.episodic_values import largest_total, totally_bounded
from vrcheck.mdp.model import Names, label, names
from vrcheck.mdp.rows import normalised

MAX_TOTAL = 1e150  # so that its square, and with it every variance, stays finite


class Rewards(NamedTuple):
    """Random rewards. The last axis lists the outcomes of one law."""

    values: Array
    probabilities: Array

    @property
    def largest(self) -> Array:
        return np.where(self.probabilities > 0, self.values, -np.inf).max(axis=-1)

    @property
    def smallest(self) -> Array:
        return np.where(self.probabilities > 0, self.values, np.inf).min(axis=-1)


def bernoulli(means: Any) -> Rewards:
    """Rewards that are 1 with these probabilities, and 0 otherwise."""
    p = numbers("means", means)
    return Rewards(np.stack([p * 0, p * 0 + 1], axis=-1), np.stack([1 - p, p], axis=-1))


def variance(p: Array, x: Array) -> Array:
    """𝕍(p, x) = Σ p_i (x_i − p·x)², along the last axis."""
    return (p * (x - (p * x).sum(axis=-1, keepdims=True)) ** 2).sum(axis=-1)


class EpisodicMDP:
    """A finite-horizon MDP, in floats or, if `P` or `r` holds a Fraction, in Fractions.

    `P` is (S, A, S) or (H, S, A, S). `r` is (S, A) or (H, S, A), where an entry is a number or a
    law `{value: probability}`; or it is `Rewards`. `start` is a state, several, or None for all.

    The attributes `P`, `r` (the means) and `rewards` are read-only and always have the step axis.
    `notes` says what was repaired.
    """

    horizon: int
    S: int
    A: int
    start: tuple[int, ...]
    states: Names
    actions: Names

    def __init__(
        self,
        P: Any,
        r: Any,
        horizon: int,
        start: Any = 0,
        *,
        states: Iterable[object] | None = None,
        actions: Iterable[object] | None = None,
    ) -> None:
        if isinstance(horizon, bool) or not isinstance(horizon, Integral) or horizon < 1:
            raise InvalidInput(f"horizon must be a whole number of steps, from 1, not {horizon!r}.")
        P, (values, odds) = numbers("P", P), _laws(r)
        if P.ndim not in (3, 4) or not P.size or P.shape[-3] != P.shape[-1]:
            raise InvalidInput(f"P must have shape (S, A, S) or (H, S, A, S), not {P.shape}.")
        H, S, A = int(horizon), int(P.shape[-1]), int(P.shape[-2])
        self.horizon, self.S, self.A = H, S, A
        if P.shape[:-3] not in ((), (H,)):
            raise InvalidInput(f"P has {len(P)} steps, but the horizon is {H}.")
        if values.shape[:-1] not in ((S, A), (H, S, A)):
            raise InvalidInput(
                f"r must have shape (S, A) = {S, A} or (H, S, A) = {H, S, A} to match P and the "
                f"horizon, not {values.shape[:-1]}."
            )
        require_dense_fits("The rewards of all steps", (H, *values.shape[-3:]))
        require_finite("r", values[..., 0] if values.shape[-1] == 1 else values)
        if abs(values).max() > MAX_TOTAL / H:
            raise InvalidInput(f"r is too large: max|r|·horizon must be below {MAX_TOTAL}.")
        self.states, self.actions = names("states", states, S), names("actions", actions, A)
        self.start = self._starts(start)
        self.notes: tuple[str, ...] = ()
        exact = any(map(is_exact, (P, values, odds))) and np.isfinite(_floats(P)).all()
        self._store(*map(fractions if exact else _floats, (P, values, odds)))

    @property
    def is_exact(self) -> bool:
        return is_exact(self.P)

    @cached_property
    def homogeneous(self) -> bool:
        """TH: the kernel and the reward laws are the same at every step."""
        return self.first_change is None

    @cached_property
    def first_change(self) -> tuple[int, int, int] | None:
        """The first (h, s, a) whose kernel or reward law differs from that of step 0."""
        P, values, odds = self._given
        differs = np.zeros((1, self.S, self.A), np.bool)
        if P.ndim == 4:
            differs = differs | (P[0] != P).any(axis=-1)
        if values.ndim == 4:
            # Laws are equal if they give equal mass to each value that the first one lists.
            masses = ((values[..., None, :] == values[0, ..., None]) * odds[..., None, :]).sum(-1)
            differs = differs | (masses != masses[0]).any(axis=-1)
        return first_entry(differs)

    @cached_property
    def totally_bounded(self) -> bool:
        """TBR: no possible trajectory pays more than 1."""
        return totally_bounded(self)

    @cached_property
    def support(self) -> int:
        """Γ, the largest number of successors."""
        return int((self._given[0] > 0).sum(axis=-1).max())

    @cached_property
    def deterministic(self) -> bool:
        """Every move and every reward is sure."""
        return self.support == 1 and bool((self.rewards.smallest == self.rewards.largest).all())

    @cached_property
    def reachable(self) -> Array:
        """(H, S): whether some policy can be in that state at that step."""
        reached = np.zeros((self.horizon, self.S), np.bool)
        reached[0, list(self.start)] = True
        for h in range(1, self.horizon):
            reached[h] = (self.P[h - 1, reached[h - 1]] > 0).any(axis=(0, 1))
        return reached

    def exact(self) -> Self:
        """This MDP in Fractions: floats are their shortest decimals, and rows sum to exactly 1."""
        return self if self.is_exact else self._with(*map(fractions, self._given))

    def floats(self) -> Self:
        """This MDP in floats."""
        return self._with(*map(_floats, self._given)) if self.is_exact else self

    def rescaled(self) -> Self:
        """This MDP with its rewards shifted and scaled into [0, 1] and to totals of at most 1.

        The optimal policies stay the same, and regret is divided by the scale.
        """
        P, values, odds = self._given
        values = values - min(self.rewards.smallest.min(), 0)
        shifted = self._with(P, values, odds)
        total = largest_total(shifted)[0, list(self.start)].max()
        return self._with(P, values / max(total, shifted.rewards.largest.max(), 1), odds)

    def place(self, s: int, a: int, h: int | None = None) -> str:
        """An entry as messages name it: "step 2, state low, action wait"."""
        step = "" if h is None else f"step {h}, "
        return f"{step}state {label(self.states, s)}, action {label(self.actions, a)}"

    def __repr__(self) -> str:
        notes = f", notes={self.notes}" if self.notes else ""
        sizes = f"S={self.S}, A={self.A}, horizon={self.horizon}"
        return f"EpisodicMDP({sizes}, start={list(self.start)}{notes})"

    def __getstate__(self) -> dict[str, Any]:
        # Pickling would write out a broadcast array once for each step.
        kept = ("horizon", "S", "A", "states", "actions", "start", "notes", "_given")
        return {name: self.__dict__[name] for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._spread(*self._given)

    def _with(self, P: Array, values: Array, odds: Array) -> Self:
        mdp = copy.copy(self)
        mdp._store(P.copy(), values, odds.copy())
        mdp.notes = self.notes
        return mdp

    def _store(self, P: Array, values: Array, odds: Array) -> None:
        for name, laws in (("P", P), ("The law of r", odds)):
            rows = laws.reshape(-1, laws.shape[-1])
            self.notes += normalised(rows, self._row_namer(name, laws.shape[:-1]))[1]
        self._spread(P, values, odds)

    def _spread(self, P: Array, values: Array, odds: Array) -> None:
        """Give every array the step axis, as a view that takes no memory."""
        self._given: tuple[Array, Array, Array] = (P, values, odds)
        entries = (self.horizon, self.S, self.A)
        self.P: Array = np.broadcast_to(P, (*entries, self.S))
        self.r: Array = np.broadcast_to((odds * values).sum(axis=-1), entries)
        self.reward_variance: Array = np.broadcast_to(variance(odds, values), entries)
        outcomes = (*entries, values.shape[-1])
        self.rewards = Rewards(np.broadcast_to(values, outcomes), np.broadcast_to(odds, outcomes))

    def _row_namer(self, name: str, shape: tuple[int, ...]) -> Callable[[int], str]:
        def row_name(row: int) -> str:
            *h, s, a = index = [int(i) for i in np.unravel_index(row, shape)]
            return f"{name}{index} ({self.place(s, a, *h)})"

        return row_name

    def _starts(self, start: Any) -> tuple[int, ...]:
        if start is None:
            return tuple(range(self.S))
        several = isinstance(start, Iterable) and not isinstance(start, str)
        found = set()
        for state in start if several else [start]:
            if self.states and isinstance(state, str) and state in self.states:
                found.add(self.states.index(state))
            elif isinstance(state, int | np.integer) and 0 <= state < self.S:
                found.add(int(state))
            else:
                raise InvalidInput(
                    f"start holds {state!r}, which is no state: give names, or numbers from 0 to "
                    f"{self.S - 1}."
                )
        if not found:
            raise InvalidInput("start holds no state. Pass None for all of them.")
        return tuple(sorted(found))


def first_entry(where: Array) -> tuple[int, int, int] | None:
    """The first (h, s, a) at which a mask is true."""
    h, s, a = map(int, np.unravel_index(where.argmax(), where.shape))
    return (h, s, a) if where[h, s, a] else None


def _floats(x: Array) -> Array:
    return x.astype(float)


def _laws(r: Any) -> Rewards:
    """Any form of the rewards, as two fresh arrays of one shape."""
    if isinstance(r, Rewards):
        values, odds = numbers("r.values", r.values), numbers("r.probabilities", r.probabilities)
        try:
            values, odds = (x.copy() for x in np.broadcast_arrays(values, odds))
        except ValueError:
            raise InvalidInput(
                f"r.values {values.shape} and r.probabilities {odds.shape} differ in shape."
            ) from None
    elif _holds_laws(r):
        entries = np.array(r, dtype=object)
        laws = [x if isinstance(x, Mapping) else {x: 1} for x in entries.flat]
        width = max(map(len, laws))
        outcomes = numbers("r", [[*law.items()] + [(0, 0)] * (width - len(law)) for law in laws])
        values, odds = np.moveaxis(outcomes.reshape(*entries.shape, width, 2), -1, 0).copy()
    else:
        values = numbers("r", r)[..., None]
        odds = np.ones(values.shape, int)
    if not odds.size or not odds.ndim:
        raise InvalidInput("r holds no rewards.")
    require_finite("r.probabilities", odds)
    return Rewards(values, odds)


def _holds_laws(r: Any) -> bool:
    nested = isinstance(r, list | tuple) or (isinstance(r, np.ndarray) and is_exact(r) and r.ndim)
    return any(map(_holds_laws, r)) if nested else isinstance(r, Mapping)
