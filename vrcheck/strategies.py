"""Hypothesis strategies for MDPs and tables, in floats or (`exact=True`) in Fractions.

They favour what breaks tabular code (ties, zeros, sure and rare successors, γ = 0 and γ near 1),
and shrink towards one state, one action and small round numbers.
"""

from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.mdp.model import MDP

Sizes = int | tuple[int, int]


def _sizes(sizes: Sizes) -> st.SearchStrategy[int]:
    return st.just(sizes) if isinstance(sizes, int) else st.integers(*sizes)


def _arrays(entries: st.SearchStrategy[Any], shape: tuple[int, ...]) -> st.SearchStrategy[Any]:
    size = int(np.prod(shape))
    lists = st.lists(entries, min_size=size, max_size=size)
    return lists.map(lambda xs: np.array(xs, object).reshape(shape))


def discounts(*, exact: bool = False) -> st.SearchStrategy[Any]:
    """0 ≤ γ < 1."""
    usual = st.sampled_from([Fraction(n, 1000) for n in (500, 0, 900, 750, 990, 999)])
    every = usual | st.integers(0, 99).map(lambda n: Fraction(n, 100))
    return every if exact else every.map(float)


def tables(
    shape: tuple[int, ...], *, bound: float = 10, exact: bool = False
) -> st.SearchStrategy[Any]:
    """Arrays with entries in [−bound, bound]."""
    whole = st.integers(-int(bound), int(bound)).map(Fraction)
    fine = st.integers(-1000, 1000).map(lambda n: Fraction(bound) * n / 1000)
    every = _arrays(whole, shape) | _arrays(fine, shape)
    return every if exact else every.map(lambda x: x.astype(float))


def kernels(S: int, A: int, *, exact: bool = False) -> st.SearchStrategy[Any]:
    """Stochastic arrays of shape (S, A, S)."""

    def normalised(weights: Any) -> Any:
        weights[weights.sum(axis=2) == 0, 0] = 1
        P = weights * Fraction(1) / weights.sum(axis=2, keepdims=True)
        return P if exact else P.astype(float)

    return _arrays(st.sampled_from([0, 1, 0, 1, 2, 3, 7, 1000]), (S, A, S)).map(normalised)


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
    """Sizes are a number or a closed range."""
    S, A = draw(_sizes(states)), draw(_sizes(actions))
    P, r = draw(kernels(S, A, exact=exact)), draw(tables((S, A), bound=r_max, exact=exact))
    return MDP(P, r, draw(discounts(exact=exact) if gamma is None else gamma))


def draws(mdp: MDP) -> st.SearchStrategy[Any]:
    """Matrix samples: for each state and action, a successor of positive probability."""
    rows = (
        st.sampled_from(np.flatnonzero(row > 0).tolist()) for row in mdp.P.reshape(mdp.r.size, -1)
    )
    return st.tuples(*rows).map(lambda states: np.reshape(states, mdp.r.shape))
