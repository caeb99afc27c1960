"""The facts about arrays that the derivations start from. The engine proves each for all MDPs."""

from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Operator, Table, sup_norm
from vrcheck.bounds import symbols as v
from vrcheck.claims.claim import Claim
from vrcheck.claims.law import Law, law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.derive import backups
from vrcheck.derive.premises import premise


def _follow(mdp: Any, q: Table, f: Table, power: int = 1) -> Table:
    """P^π applied to a power of f, where π is greedy for q."""
    return mdp.expected(f[np.arange(len(q)), q.argmax(axis=1)] ** power)


def _variance(expect: Any, T: Operator, q: Table) -> Table:
    return expect(lambda T_hat: (T_hat(q) - T(q)) ** 2)


def _premise(id: str, stated: Law) -> Claim:
    further = {
        "follow": lambda mdp, q, f, power=1: v.follow(q, f**power),
        "variance": lambda expect, T, q: v.sd(q) ** 2,
        "expect": None,
    }
    return premise(id, stated, backups.READING | further, source="the definition of T")


@law
def mean_contraction(T: Operator, mdp: Any, q: Table, q2: Table, norm: Any = sup_norm) -> Relation:
    return at_most(norm(T(q) - T(q2)), mdp.gamma * norm(q - q2))


@law
def follows_greedy(T: Operator, mdp: Any, q: Table, follow: Any = _follow) -> Relation:
    return equal(T(q), T(0 * q) + mdp.gamma * follow(mdp, q, q))


@law
def greedy_is_best(mdp: Any, q: Table, q2: Table, follow: Any = _follow) -> Relation:
    return at_most(follow(mdp, q2, q), follow(mdp, q, q))


@law
def second_moment(
    T: Operator, mdp: Any, q: Table, expect: Any, follow: Any = _follow, variance: Any = _variance
) -> Relation:
    moments = follow(mdp, q, q, 2) - follow(mdp, q, q) ** 2
    return equal(variance(expect, T, q), mdp.gamma**2 * moments)


contraction = _premise("vrql.contraction.sampled", backups.contraction)
noiseless_zero = _premise("vrql.noiseless.zero", backups.noiseless_zero)
noiseless = _premise("vrql.noiseless", backups.noiseless)
contraction_of_mean = _premise("vrql.contraction.mean", mean_contraction)
backup = _premise("vrql.greedy.backup", follows_greedy)
best = _premise("vrql.greedy.best", greedy_is_best)
variance = _premise("vrql.greedy.variance", second_moment)
