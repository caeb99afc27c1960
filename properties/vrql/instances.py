"""What the claims about variance-reduced Q-learning are tried on, and how they are listed."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.operators import Operator, Table, bellman
from vrcheck.claims.claim import Claim, Holds
from vrcheck.claims.law import Law
from vrcheck.mdp.model import MDP
from vrcheck.strategies import mdps, tables

from ..distributions import among

Number = Any  # a float, a Fraction or a symbol

HALF = Fraction(1, 2)
SEESAW = np.array([[Fraction(1)], [Fraction(-1)]])  # a table for `coin`

SHAPES = st.shared(st.tuples(st.integers(1, 3), st.integers(1, 2)), key="shape")  # one a case
MDPS = SHAPES.flatmap(lambda shape: mdps(*shape, exact=True))
TABLES = SHAPES.flatmap(lambda shape: tables(shape, bound=3, exact=True))
DISCOUNTS = among("0 1/2 2/3 9/10 99/100 9999/10000")
SEEDS = st.integers(0, 999)
DELTAS = st.sampled_from([2, 10, 1000, 10**12]).map(lambda n: Fraction(1, n))


def one_state(gamma: Fraction) -> MDP:
    """It pays 1 for ever."""
    return MDP([[[1]]], [[1]], gamma)


def coin(gamma: Fraction, p: Fraction = HALF, r: Table = 0 * SEESAW) -> MDP:
    """Two states and one action. Each step goes to the first state with probability p."""
    return MDP([[[p, 1 - p]]] * 2, r, gamma)


# Cases to try first. In UNEVEN no two entries are alike, so that a wrong axis or sign shows.
UNEVEN = MDP(
    np.array([[[1, 2, 3], [5, 1, 0]], [[2, 0, 4], [1, 4, 1]], [[3, 3, 0], [0, 1, 5]]], object)
    * Fraction(1, 6),
    np.array([[1, -2], [-4, -3], [0, 3]], object) * Fraction(1, 4),
    Fraction(3, 4),
)
TABLE = np.array([[-1, 2], [4, 0], [-3, -2]], object) * Fraction(1)


def backup(mdp: MDP) -> Operator:
    """T, as a function of the table alone."""
    return lambda q: bellman(q, mdp)


def outcomes(mdp: MDP) -> Iterator[tuple[Table, Table]]:
    """For each state, every entry's chance of going there, and the matrix sample in which all do.

    An entry of T̂ depends on its own successor alone, so these give the law of each entry.
    """
    for state in range(len(mdp.r)):
        yield mdp.P[..., state], np.full(mdp.r.shape, state)


def stated(id: str, law: Law, source: str) -> Claim:
    """The claim that a law holds on every MDP, in the words of its docstring."""
    return Claim(id, [Holds(law)], law.statement, source)
