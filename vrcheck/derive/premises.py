"""A law about arrays as the premise of derivations.

The law is proved by running it on arrays of every size. A derivation gets its statement by running
the very same function on the terms of its own notation. Both readings of each name are fixed here.
"""

from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Table, sup_norm
from vrcheck.bounds import symbols as v
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Applied, Expr, Norm, Quantity
from vrcheck.claims.claim import Claim, Holds
from vrcheck.claims.law import Law
from vrcheck.claims.relation import Relation
from vrcheck.errors import InvalidInput
from vrcheck.inputs.domain import STANDARD
from vrcheck.inputs.statement import state
from vrcheck.prove import checker, search
from vrcheck.trace.graph import Statement, Untraceable, walk


def follow(mdp: Any, q: Table, f: Table, power: int = 1) -> Table:
    """P^π applied to a power of f, where π is greedy for q."""
    return mdp.expected(f[np.arange(len(q)), q.argmax(axis=1)] ** power)


def variance(expect: Any, q: Table) -> Table:
    """Of T̂(q), over the draws."""
    mean = expect(lambda T_hat: T_hat(q))
    return expect(lambda T_hat: (T_hat(q) - mean) ** 2)


# What a law may name, and the functions on arrays that it may have as defaults.
INPUTS = {
    "mdp": SimpleNamespace(gamma=v.gamma, r=v.r),
    "T": v.T,
    "T_hat": lambda q: v.T_hat(v.k, q),
    "q": v.x,
    "q2": v.y,
    "c": v.midrange,
    "expect": None,  # only to be passed to `variance`
}
DEFAULTS: dict[Any, Any] = {
    sup_norm: Norm,
    follow: lambda mdp, q, f, power=1: v.follow(q, f**power),
    variance: lambda expect, q: v.sd(q) ** 2,
}
SIGNS = {"≤": "<=", "<": "<", "=": "=="}
REWARD = Quantity("the one reward")


@dataclass(frozen=True, kw_only=True)
class Premise(Holds):
    bound: Bound
    statement: Statement  # on arrays

    @cached_property
    def certificate(self) -> Any:
        return search.prove(self.statement)

    def follows_from(self, certificate: Any) -> bool:
        return certificate is not None and checker.accepts(self.statement, certificate)


def premise(id: str, law: Law, source: str = "") -> Claim:
    """The law returns one relation about the Bellman operator, on every MDP and all tables."""
    if law.ranges or law.tables:
        raise InvalidInput(f"{id}: a premise has no ranges or tables of its own")
    said = law(**{name: _reading(id, law, name) for name in law.signature})
    if not isinstance(said, Relation):
        raise InvalidInput(f"{id}: a premise must return one relation")
    try:
        statement = state(law)
    except Untraceable as why:
        raise InvalidInput(f"{id}: {why}") from why
    if any(x.op == "equal" for goal in statement.goals for x in walk(goal.args)):
        raise InvalidInput(f"{id}: == and != compare terms as they are written, not their values")
    bound = Bound(id, said.left, said.right, sign=SIGNS[said.sign], source=source)
    return bound.claim(Premise(law, bound=bound, statement=statement))


def on_one_pair(term: Expr) -> Expr | None:
    """What a backup is on an MDP of one state and one action, where every premise holds."""
    if not isinstance(term, Applied):
        return None
    named, table = term.args[0], term.args[-1]
    if named in (v.T, v.T_hat, v.T_tilde):
        return REWARD + v.gamma * table
    return table if named == v.follow else None


def _reading(id: str, law: Law, name: str) -> Any:
    parameter = law.signature[name]
    if parameter.default is parameter.empty and name in INPUTS:
        return INPUTS[name]
    for on_arrays, on_terms in DEFAULTS.items():
        if parameter.default is on_arrays and name not in STANDARD:
            return on_terms
    raise InvalidInput(
        f"{id}: {name!r} is none of {', '.join(INPUTS)}, and its default none of "
        f"{', '.join(each.__name__ for each in DEFAULTS)}"
    )
