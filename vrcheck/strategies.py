"""Hypothesis strategies for MDPs and tables, in floats or (`exact=True`) in Fractions.

They favour what breaks tabular code (ties, zeros, sure and rare successors, γ = 0 and γ near 1),
and shrink towards one state, one action and small round numbers. Within one test case, episodic
strategies that are given the same `shape` agree on H, S and A:

    @given(episodic_mdps(totally_bounded=True), episodic_policies())
    def test_regret_is_at_most_one(mdp, policy): ...
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP, Rewards
from vrcheck.mdp.episodic_values import largest_total
from vrcheck.mdp.model import MDP

Sizes = int | tuple[int, int]  # a number, or a closed range
Shape = st.SearchStrategy[tuple[int, int, int]]

# Simplest first. Repeats make sparse rows and extreme rewards common: variances are largest there.
WEIGHTS = (0, 0, 0, 1, 1, 1, 2, 3, 7, 1000)
REWARDS = tuple(map(Fraction, ("0", "0", "0", "1", "1", "1/2", "1/4", "9/10")))


def discounts(*, exact: bool = False) -> st.SearchStrategy[Any]:
    """0 ≤ γ < 1."""
    usual = st.sampled_from([Fraction(n, 1000) for n in (500, 0, 900, 750, 990, 999)])
    every = usual | st.integers(0, 99).map(lambda n: Fraction(n, 100))
    return every if exact else every.map(float)


def tables(
    shape: tuple[int, ...], *, bound: float = 10, exact: bool = False
) -> st.SearchStrategy[Array]:
    """Arrays with entries in [−bound, bound]."""
    whole = st.integers(-int(bound), int(bound)).map(Fraction)
    fine = st.integers(-1000, 1000).map(lambda n: Fraction(bound) * n / 1000)
    size, dtype = math.prod(shape), object if exact else float
    lists = st.one_of([st.lists(entry, min_size=size, max_size=size) for entry in (whole, fine)])
    return lists.map(lambda entries: np.array(entries, dtype).reshape(shape))


def kernels(S: int, A: int, *, exact: bool = False) -> st.SearchStrategy[Array]:
    """Stochastic arrays of shape (S, A, S)."""
    return _laws((S, A), S).map(lambda P: P if exact else P.astype(float))


@st.composite
def mdps(
    draw: st.DrawFn,
    states: Sizes = (1, 4),
    actions: Sizes = (1, 3),
    *,
    gamma: st.SearchStrategy[Any] | None = None,
    r_max: float = 1,
    exact: bool = False,
) -> MDP:
    """Discounted MDPs. A size is a number or a closed range."""
    S, A = draw(_sizes("states", states)), draw(_sizes("actions", actions))
    P, r = draw(kernels(S, A, exact=exact)), draw(tables((S, A), bound=r_max, exact=exact))
    return MDP(P, r, draw(discounts(exact=exact) if gamma is None else gamma))


def draws(mdp: MDP) -> st.SearchStrategy[Array]:
    """Matrix samples: for each state and action, a successor of positive probability."""
    rows = (
        st.sampled_from(np.flatnonzero(row > 0).tolist()) for row in mdp.P.reshape(mdp.r.size, -1)
    )
    return st.tuples(*rows).map(lambda states: np.reshape(states, mdp.r.shape))


@cache  # Hypothesis wants one key to mean one strategy
def episodic_shapes(
    horizon: Sizes = (1, 3), states: Sizes = (1, 3), actions: Sizes = (1, 2)
) -> Shape:
    """(H, S, A), drawn once for each test case."""
    sizes = _sizes("horizon", horizon), _sizes("states", states), _sizes("actions", actions)
    return st.shared(st.tuples(*sizes), key=f"episodic {horizon} {states} {actions}")


@st.composite
def episodic_mdps(
    draw: st.DrawFn,
    shape: Shape | None = None,
    *,
    homogeneous: bool = False,
    deterministic: bool = False,
    totally_bounded: bool = False,
    every_start: bool = False,
    exact: bool = False,
) -> EpisodicMDP:
    """MDPs with rewards in [0, 1], which have each property that is asked for and may have others.

    They start in state 0 or in every state. To be `totally_bounded` the rewards are scaled until
    the richest trajectory pays exactly 1, as far as [0, 1] allows.
    """
    H, S, A = draw(_or_tiny(shape))
    entries = (S, A) if homogeneous or draw(st.booleans()) else (H, S, A)
    P = draw(_point_masses(entries, S) if deterministic else _laws(entries, S))
    odds = draw(_laws(entries, 1 if deterministic else draw(st.sampled_from([2, 1]))))
    values = draw(_picked(odds.shape, REWARDS)) * (odds > 0)
    start = None if every_start or draw(st.booleans()) else 0
    mdp = EpisodicMDP(P, Rewards(values, odds), H, start)
    if totally_bounded and values.any():
        scale = max(largest_total(mdp)[0, list(mdp.start)].max(), values.max())
        mdp = EpisodicMDP(P, Rewards(values / scale, odds), H, start)
    return mdp if exact else mdp.floats()


def episodic_policies(shape: Shape | None = None) -> st.SearchStrategy[Array]:
    """Deterministic Markov policies, (H, S)."""
    return _or_tiny(shape).flatmap(lambda sizes: _picked(sizes[:2], range(sizes[2])))


def episodic_tables(
    shape: Shape | None = None, *, bound: float = 10, exact: bool = False
) -> st.SearchStrategy[Array]:
    """(H, S, A) arrays with entries in [−bound, bound]."""
    return _or_tiny(shape).flatmap(lambda sizes: tables(sizes, bound=bound, exact=exact))


def _sizes(name: str, sizes: Sizes) -> st.SearchStrategy[int]:
    low, high = (sizes, sizes) if isinstance(sizes, int) else sizes
    if not 1 <= low <= high:
        raise InvalidInput(f"{name}={sizes} must be a size from 1, or a range (low, high)")
    return st.integers(low, high)


def _or_tiny(shape: Shape | None) -> Shape:
    return episodic_shapes() if shape is None else shape


def _picked(shape: tuple[int, ...], choices: Sequence[Any]) -> st.SearchStrategy[Array]:
    """One byte picks each entry: a whole array costs one draw, and shrinks to the first choice."""
    size, table = math.prod(shape), np.array(choices)

    def picked(raw: bytes) -> Array:
        return table[[byte * len(table) // 256 for byte in raw]].reshape(shape)

    return st.binary(min_size=size, max_size=size).map(picked)


def _laws(entries: tuple[int, ...], size: int) -> st.SearchStrategy[Array]:
    """For each entry a law on `size` outcomes, in Fractions."""

    def normalised(weights: Array) -> Array:
        weights[..., 0] += ~weights.any(axis=-1)
        exact = weights.astype(object) * Fraction(1)
        return exact / exact.sum(axis=-1, keepdims=True)

    return _picked((*entries, size), WEIGHTS).map(normalised)


def _point_masses(entries: tuple[int, ...], size: int) -> st.SearchStrategy[Array]:
    sure = np.eye(size, dtype=object) * Fraction(1)
    return _picked(entries, range(size)).map(lambda outcome: sure[outcome])
