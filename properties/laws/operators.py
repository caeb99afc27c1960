"""Laws that tie an operator to the Bellman operator T and its fixed point θ*."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Operator, Table
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal


@law(kinds=["operator"])
def fixed_point(f: Any, q_star: Table) -> Relation:
    """f(θ*) = θ*."""
    return equal(f(q_star), q_star)


@law(kinds=["operator"], provable=False, floats=True, effort=0.7)
def same_policy(f: Any, q: Table, q_star: Table, code: Any) -> Iterator[Relation]:
    """Where iterating f settles, the row maxima are V* and the greedy actions are optimal."""
    settled = code.settle(f, q)
    v, v_star = settled.max(axis=1), q_star.max(axis=1)
    loss = np.where(settled == v[:, None], v_star[:, None] - q_star, 0)
    slack = code.drift(settled, max(abs(v - v_star).max(), loss.max()))
    yield at_most(abs(v - v_star), slack, "the row maxima of a fixed point of f are V*")
    yield at_most(loss, slack, "the greedy actions of a fixed point of f lose nothing under θ*")


@law(kinds=["operator"], tables=["weight"], ranges={"weight": (0, 1)})
def affine_in_P(f: Any, q: Table, mdp: Any, kernel: Any, weight: Table) -> Relation:
    """Mixing each row of P with another, by its own weight, mixes that entry of f(q) alike."""
    mixed = weight[:, :, None] * mdp.P + (1 - weight[:, :, None]) * kernel
    on_kernel = f(q, mdp.replace(P=kernel))
    return equal(f(q, mdp.replace(P=mixed)), weight * f(q, mdp) + (1 - weight) * on_kernel)


@law(kinds=["operator"])
def matches_reference(f: Any, q: Table, T: Operator) -> Relation:
    """f(q) = T(q)."""
    return equal(f(q), T(q))
