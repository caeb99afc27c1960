"""A law about arrays as the premise of derivations.

The engine proves the law by running it on arrays of every size. A derivation gets its statement by
running the very same function on the terms of its own notation.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from vrcheck.bounds.bound import Bound
from vrcheck.claims.claim import Claim, Holds
from vrcheck.claims.law import Law
from vrcheck.claims.relation import Relation
from vrcheck.errors import InvalidInput

SIGNS = {"≤": "<=", "<": "<", "=": "=="}


@dataclass(frozen=True, kw_only=True)
class Premise(Holds):
    bound: Bound


def premise(id: str, law: Law, reading: Mapping[str, Any], source: str = "") -> Claim:
    """`reading` gives the term for each name in the law, which returns one relation."""
    for name in law.signature.keys() - reading.keys():
        raise InvalidInput(f"{id}: the reading has no term for {name!r}")
    said = law(**{name: reading[name] for name in law.signature})
    if not isinstance(said, Relation):
        raise InvalidInput(f"{id}: a premise must return one relation")
    bound = Bound(id, said.left, said.right, sign=SIGNS[said.sign], source=source)
    return bound.claim(Premise(law, bound=bound))
