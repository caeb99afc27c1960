"""All that Theorems 1 and 3 need of a backup T. A variant that obeys these laws inherits them."""

from types import SimpleNamespace
from typing import Any

from vrcheck.algorithms.operators import Operator, Table, sup_norm
from vrcheck.bounds import symbols as v
from vrcheck.bounds.notation import Norm
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal

READING = {
    "mdp": SimpleNamespace(gamma=v.gamma, r=v.r),
    "T": v.T,
    "T_hat": lambda q: v.T_hat(v.k, q),
    "q": v.x,
    "q2": v.y,
    "c": v.midrange,
    "norm": Norm,
}


@law
def sampled_contraction(
    T_hat: Operator, mdp: Any, q: Table, q2: Table, norm: Any = sup_norm
) -> Relation:
    """‖T̂(q) − T̂(q′)‖ ≤ γ‖q − q′‖ on every draw."""
    return at_most(norm(T_hat(q) - T_hat(q2)), mdp.gamma * norm(q - q2))


@law
def noiseless_zero(T_hat: Operator, T: Operator, q: Table) -> Relation:
    """T̂(0) is the same on every draw."""
    return equal(T_hat(0 * q), T(0 * q))


@law
def noiseless_constants(T_hat: Operator, T: Operator, q: Table, c: Any) -> Relation:
    """T̂ of a constant table is the same on every draw."""
    return equal(T_hat(0 * q + c), T(0 * q + c))
