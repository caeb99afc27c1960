"""Refuting clauses about tables: take cases until, in each, some linear rows conflict.

A point that meets the rows so far shows which case to take next, and which axioms are still wanted.
"""

from collections.abc import Sequence
from functools import cache, lru_cache

from vrcheck.prove.instances import Instances
from vrcheck.prove.parameters import Parameters
from vrcheck.prove.rules import Instance, Theorem, assume, resolve
from vrcheck.prove.simplex import Form, Simplex, exact
from vrcheck.prove.tactics import Stuck, evident
from vrcheck.prove.terms import Literal, Poly, poly, sign_of

ROUNDS = 24


@lru_cache(1 << 12)
def is_false(literal: Literal) -> bool:
    return (~literal).evident


def unit(instance: Instance) -> Theorem | None:
    """The only literal of a clause that is not false by its form."""
    refutations = [assume(x) if is_false(x) else None for x in instance.clause]
    return resolve(instance, refutations) if refutations.count(None) <= 1 else None


class Tableau:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.budget = parameters, parameters.signs.budget
        self.simplex = Simplex()
        self.facts: dict[int, Theorem] = {}  # by the row that each puts in force
        self.learned: list[Theorem] = []
        self.form = cache(self._form)

    def _form(self, p: Poly) -> Form:
        self.budget.spend(len(p.terms))
        values = {m: self.parameters.value(c) for m, c in self.parameters.linear(p).items()}
        return {m: exact(c) for m, c in values.items() if c}

    def holds(self, literal: Literal) -> bool:
        return self.simplex.meets(self.form(literal.poly), literal.strict) and not is_false(literal)

    def enforce(self, fact: Theorem) -> None:
        row = self.simplex.require(fact.literal, self.form(fact.poly), fact.literal.strict)
        self.facts.setdefault(row, fact)
        for m in self.parameters.linear(fact.poly):
            if m and sign_of(m) and poly(m) != fact.poly:
                self.enforce(evident(poly(m)))

    def refutation(self, facts: Sequence[Theorem], instances: Instances) -> Theorem:
        """An absurdity from these facts and those in force, which are as before on return."""
        before = dict(self.facts), dict(self.simplex.bounds)
        try:
            for fact in facts:
                self.enforce(fact)
            absurd = next((fact for fact in facts if fact.absurd), None)
            return absurd or self.conflict() or self.branch(instances)
        finally:
            self.facts, self.simplex.bounds = before

    def conflict(self) -> Theorem | None:
        rows = self.simplex.conflict()
        self.budget.spend(1 + self.simplex.work // 20)
        return self.parameters.absurdity([self.facts[row] for row in rows]) if rows else None

    def branch(self, instances: Instances) -> Theorem:
        while instances.rounds < ROUNDS:
            self.budget.spend(len(instances.pool) // 8)
            failing = [x for x in instances.pool if not any(map(self.holds, x.clause))]
            units = list(filter(None, map(unit, failing)))
            for fact in units:
                self.enforce(fact)
            if units and (absurd := self.conflict()):
                return absurd
            if failing and not units:
                return self.cases(min(failing, key=instances.urgency), instances)
            if not failing and not instances.grow(self.holds):
                break
        raise Stuck("no instance of an axiom excludes this case")

    def cases(self, instance: Instance, instances: Instances) -> Theorem:
        refutations = []
        for literal in instance.clause:
            known = {literal, *(x for fact in self.facts.values() for x in fact.assumed)}
            known.update(self.parameters.guesses)
            absurd = next((t for t in self.learned if t.assumed <= known), None)
            if not absurd:
                absurd = self.refutation([assume(literal)], instances.copy())
                self.learned.append(absurd)
            if literal not in absurd.assumed:
                return absurd
            refutations.append(absurd)
        return resolve(instance, refutations)
