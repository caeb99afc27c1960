"""All that Theorems 1 and 3 need of a backup T̂ and its mean T. A variant may inherit them."""

from typing import Any

from vrcheck.algorithms.operators import Operator, Table, q_learning_step, sup_norm
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal


def contracts(T_hat: Operator, mdp: Any, q: Table, q2: Table, norm: Any = sup_norm) -> Relation:
    """‖T̂(q) − T̂(q′)‖ ≤ γ‖q − q′‖ on every draw."""
    return at_most(norm(T_hat(q) - T_hat(q2)), mdp.gamma * norm(q - q2))


def zero_is_noiseless(T_hat: Operator, T: Operator, q: Table) -> Relation:
    """T̂(0) is the same on every draw."""
    return equal(T_hat(0 * q), T(0 * q))


def constants_are_noiseless(T_hat: Operator, T: Operator, q: Table, c: Any) -> Relation:
    """T̂ of a constant table is the same on every draw."""
    return equal(T_hat(0 * q + c), T(0 * q + c))


contraction = law(contracts)
noiseless_zero = law(zero_is_noiseless)
noiseless = law(constants_are_noiseless)


# An update without an anchor may spell out a backup of its own.


def backup_of(f: Any) -> Operator:
    """What the update moves towards: its whole first step."""
    return lambda q: f(q, lam=1, k=1, state=q, T_anchor=q)


@law
def own_step(f: Any, q: Table, lam: Any) -> Relation:
    """The step is (1 − λ)q + λT̂(q), with T̂ free of λ, k and further tables."""
    return equal(f(q), q_learning_step(q, backup_of(f), lam))


@law
def own_contraction(f: Any, mdp: Any, q: Table, q2: Table) -> Relation:
    """‖T̂(q) − T̂(q′)‖ ≤ γ‖q − q′‖ on every draw."""
    return contracts(backup_of(f), mdp, q, q2)


@law
def own_noiseless(f: Any, expect: Any, q: Table, c: Any) -> Relation:
    """T̂ of a constant table is the same on every draw."""
    T_hat = backup_of(f)
    return constants_are_noiseless(T_hat, lambda x: expect(lambda: T_hat(x)), q, c)
