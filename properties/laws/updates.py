"""Laws of one step. To them a single transition is a step whose λ is 0 at every other entry."""

from typing import Any

from vrcheck.algorithms.operators import (
    Operator,
    Table,
    q_learning_step,
    sup_norm,
    variance_reduced_step,
)
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.claims.subject import Subject

KINDS = ("update", "transition")


def recentered(subject: Subject) -> bool:
    return "anchor" in subject.inputs


@law(kinds=KINDS, effort=0.6)
def fixed_point(f: Any, q_star: Table, anchor: Table, T: Operator, expect: Any) -> Relation:
    """The mean step from θ* is θ*."""
    T_anchor = T(anchor)
    return equal(expect(lambda: f(q_star, T_anchor=T_anchor, state=q_star)), q_star)


@law(kinds=KINDS, effort=0.6)
def unbiased(f: Any, q: Table, lam: Any, anchor: Table, T: Operator, expect: Any) -> Relation:
    """The mean step is (1 − λ)q + λT(q)."""
    T_anchor = T(anchor)
    return equal(expect(lambda: f(q, T_anchor=T_anchor)), (1 - lam) * q + lam * T(q))


@law(kinds=["update"], applies=recentered, effort=0.6)
def variance_reduced(
    f: Any, q: Table, anchor: Table, lam: Any, gamma: Any, expect: Any
) -> Relation:
    """|step − mean step| ≤ 2λγ‖q − anchor‖."""
    return at_most(abs(f(q) - expect(lambda: f(q))), 2 * lam * gamma * sup_norm(q - anchor))


@law(kinds=KINDS)
def matches_reference(
    f: Any, q: Table, T_hat: Operator, lam: Any, anchor: Table, T_anchor: Table, inputs: Any
) -> Relation:
    """The step is V_k if it names anchor, and else the Q-learning step."""
    if [name for name in inputs if name == "anchor"]:  # `in` would cost the proof
        return equal(f(q), variance_reduced_step(q, T_hat, lam, anchor, T_anchor), "step = V_k(q)")
    return equal(f(q), q_learning_step(q, T_hat, lam), "step = (1 − λ)q + λT̂(q)")


@law(kinds=["transition"])
def one_entry(f: Any, q: Table, lam: Table) -> Relation:
    """No entry but (s, a) changes."""
    return equal((lam == 0) * (f(q) - q), 0)
