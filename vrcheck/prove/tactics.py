"""Derived rules: the short arguments that every search needs, made of the three rules."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from vrcheck.prove.rules import Instance, Theorem, assume, combine, of_axiom, resolve
from vrcheck.prove.terms import ONE, Literal, Poly, Rational, Unprovable, poly


class Stuck(Unprovable):
    """One attempt has failed; another may not."""


class Budget:
    """Counts work, so that giving up does not depend on the clock."""

    class Spent(Unprovable):
        pass

    def __init__(self, units: int) -> None:
        self.left = units

    def spend(self, units: int) -> None:
        self.left -= units
        if self.left < 0:
            raise Budget.Spent


class Equation(NamedTuple):
    """That `poly` is 0: `times(m)` proves m·poly ≥ 0."""

    poly: Poly
    times: Callable[[Poly], Theorem]


def evident(x: Poly) -> Theorem:
    return combine((x, ()))


def plus(*theorems: Theorem) -> Theorem:
    return theorems[0] if len(theorems) == 1 else combine(*((ONE, [t]) for t in theorems))


def times(*theorems: Theorem, by: Poly | Rational = 1) -> Theorem:
    return theorems[0] if len(theorems) == 1 and poly(by) == ONE else combine((poly(by), theorems))


def against(literal: Literal, theorem: Theorem) -> Theorem:
    """Refute a literal by a proof of its negation."""
    return plus(theorem, assume(literal))


def last_of(instance: Instance, *others_fail: Theorem) -> Theorem:
    """The last literal of a clause, given the negations of the others."""
    refutations = map(against, instance.clause[:-1], others_fail, strict=True)
    return resolve(instance, [*refutations, None])


def by_axiom(name: str, *args: Poly, given: Sequence[Theorem] = ()) -> Theorem:
    return last_of(of_axiom(name, *args), *given)


def by_contradiction(literal: Literal, absurd: Theorem) -> Theorem:
    if literal.strict:
        return resolve(of_axiom("order", literal.poly), [None, absurd])
    return resolve(of_axiom("order", -literal.poly), [absurd, None])


def by_cases(literal: Literal, instance: Instance, branches: Sequence[Theorem]) -> Theorem:
    """Each branch assumes its literal of the clause, and proves this literal or is absurd."""
    absurd = [t if t.absurd else against(~literal, t) for t in branches]
    return by_contradiction(literal, resolve(instance, absurd))


def divided(x: Poly, factor: Theorem, product: Theorem) -> Theorem:
    """From factor > 0 and factor·x ≥ 0, that x ≥ 0; strictly if the product is strict."""
    if factor.poly == ONE:
        return product
    literal = Literal(x, product.literal.strict)
    return by_contradiction(literal, plus(product, times(factor, assume(~literal))))


def squeezed(above: Theorem, below: Theorem) -> Equation:
    """From x ≥ 0 and −x ≥ 0, that x = 0."""
    x = above.poly
    return Equation(x, lambda m: by_axiom("zero_product", x, m, given=[below, above]))
