"""The facts about arrays that the derivations start from. The engine proves each for all MDPs."""

from functools import partial
from typing import Any

from vrcheck.algorithms.operators import Operator, Table, sup_norm
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.derive import backups, premises

_premise = partial(premises.premise, source="the definition of T")


@law
def mean_contraction(T: Operator, mdp: Any, q: Table, q2: Table, norm: Any = sup_norm) -> Relation:
    return at_most(norm(T(q) - T(q2)), mdp.gamma * norm(q - q2))


@law
def follows_greedy(T: Operator, mdp: Any, q: Table, follow: Any = premises.follow) -> Relation:
    return equal(T(q), T(0 * q) + mdp.gamma * follow(mdp, q, q))


@law
def greedy_is_best(mdp: Any, q: Table, q2: Table, follow: Any = premises.follow) -> Relation:
    return at_most(follow(mdp, q2, q), follow(mdp, q, q))


@law
def second_moment(
    mdp: Any,
    q: Table,
    expect: Any,
    follow: Any = premises.follow,
    variance: Any = premises.variance,
) -> Relation:
    moments = follow(mdp, q, q, 2) - follow(mdp, q, q) ** 2
    return equal(variance(expect, q), mdp.gamma**2 * moments)


contraction = _premise("vrql.contraction.sampled", backups.contraction)
noiseless_zero = _premise("vrql.noiseless.zero", backups.noiseless_zero)
noiseless = _premise("vrql.noiseless", backups.noiseless)
contraction_of_mean = _premise("vrql.contraction.mean", mean_contraction)
backup = _premise("vrql.greedy.backup", follows_greedy)
best = _premise("vrql.greedy.best", greedy_is_best)
variance = _premise("vrql.greedy.variance", second_moment)
