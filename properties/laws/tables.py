"""Laws of maps from tables to tables: operators, and updates on each of their draws."""

from typing import Any

from vrcheck.algorithms.operators import Table, sup_norm
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal

KINDS = ("operator", "update", "transition")


@law(kinds=KINDS)
def contraction(f: Any, q: Table, q2: Table, modulus: Any) -> Relation:
    """‖f(q) − f(q2)‖ ≤ modulus·‖q − q2‖."""
    return at_most(abs(f(q) - f(q2)), modulus * sup_norm(q - q2))


@law(kinds=KINDS)
def monotone(f: Any, q: Table, q_above: Table) -> Relation:
    """f(q) ≤ f(q_above) whenever q ≤ q_above."""
    return at_most(f(q), f(q_above))


@law(kinds=KINDS)
def shift(f: Any, q: Table, c: Any, modulus: Any) -> Relation:
    """f(q + c) = f(q) + modulus·c."""
    return equal(f(q + c), f(q) + modulus * c)
