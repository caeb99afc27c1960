"""The three rules of inference. Nothing else makes a `Theorem`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from vrcheck.prove.axioms import AXIOMS
from vrcheck.prove.normal import substituted
from vrcheck.prove.terms import Atom, Clause, Literal, Poly, Sign, Unprovable, added, poly


@dataclass(frozen=True, eq=False)
class Theorem:
    """Wherever the statement's hypotheses and all of `assumed` hold, so does `literal`."""

    assumed: frozenset[Literal]
    literal: Literal
    step: tuple[Any, ...]  # the rule and its arguments

    @property
    def poly(self) -> Poly:
        return self.literal.poly

    @property
    def absurd(self) -> bool:
        return (~self.literal).evident


class Instance(NamedTuple):
    """A true clause: an axiom by its name, or a hypothesis by its number, at some arguments."""

    source: str | int
    args: tuple[Atom | Poly, ...]
    clause: Clause


def of_axiom(name: str, *args: Atom | Poly) -> Instance:
    return Instance(name, args, AXIOMS[name](*args))


def variables_of(clause: Clause) -> list[Atom]:
    found = {x for literal in clause for x in literal.poly.free if x.op == "free"}
    return sorted(found, key=lambda x: (x.args, x.sort))


def of_hypothesis(hypotheses: Sequence[Clause], number: int, *indices: Atom) -> Instance:
    pairs = tuple(zip(variables_of(hypotheses[number]), indices, strict=True))
    clause = tuple(Literal(substituted(p, pairs), strict) for p, strict in hypotheses[number])
    return Instance(number, indices, clause)


def assume(literal: Literal) -> Theorem:
    return Theorem(frozenset([literal]), literal, ("assume", literal))


def combine(*products: tuple[Poly, Sequence[Theorem]]) -> Theorem:
    """A sum of products of theorems, each with a weight that is non-negative by its form."""
    if not all(weight.sign for weight, _ in products):
        raise Unprovable("a weight may be negative")
    total = added(math.prod((t.poly for t in factors), start=w) for w, factors in products)
    strict = any(
        weight.sign == Sign.POSITIVE and all(t.literal.strict for t in factors)
        for weight, factors in products
    )
    assumed = frozenset[Literal]().union(*(t.assumed for _, factors in products for t in factors))
    return Theorem(assumed, Literal(total, strict), ("combine", products))


def resolve(instance: Instance, refutations: Sequence[Theorem | None]) -> Theorem:
    """Refute all the literals of a clause but at most one. That one holds, or else −1 ≥ 0."""
    cases = list(zip(instance.clause, refutations, strict=True))
    left = [literal for literal, refutation in cases if refutation is None]
    if len(left) > 1 or not all(refutation.absurd for _, refutation in cases if refutation):
        raise Unprovable("a case is not refuted")
    assumed = frozenset[Literal]().union(*(t.assumed - {literal} for literal, t in cases if t))
    conclusion = left[0] if left else Literal(poly(-1))
    return Theorem(assumed, conclusion, ("resolve", instance, tuple(refutations)))
