"""Which instances of the axioms and hypotheses to try.

Work spreads from the negated goal. A row that needs an unknown to be large asks for upper bounds
on it, and the rows of those bounds ask for others in turn.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from vrcheck.prove import pointwise, sums
from vrcheck.prove.algebra import leaves, within
from vrcheck.prove.normal import argmax, opened
from vrcheck.prove.parameters import Parameters
from vrcheck.prove.patterns import Point, entries_of, is_closed, matches, points_of
from vrcheck.prove.rules import Instance, of_axiom, of_hypothesis, variables_of
from vrcheck.prove.terms import BINDERS, INDICATORS, Atom, Clause, Literal, Monomial, Poly, poly

Wish = tuple[Monomial, bool]  # an unknown, and whether it is an upper bound that is wanted


PATIENCE = 2  # rounds for which a maximum waits for entries to be named


class Reach(NamedTuple):
    """How far one attempt goes."""

    wide: bool  # whether to bound sums one at a time and in pairs, or only all together
    unfoldings: int  # in how many rounds the equation of a fixed point may be used


@lru_cache(1 << 8)
def recursive_tables(clause: Clause) -> list[Atom]:
    """The entries that it ties to a sum or maximum of other entries of the same table."""
    atoms = leaves(*(literal.poly.ordered() for literal in clause))
    inner = {y.args[0] for x in atoms if x.op in BINDERS for y in entries_of(x)}
    return [x for x in atoms if x.op == "real" and x.free and x.args[0] in inner]


class Instances:
    """The clauses on offer in one branch."""

    def __init__(
        self,
        hypotheses: Sequence[Clause],
        parameters: Parameters,
        start: Iterable[Poly],
        reach: Reach,
    ) -> None:
        self.hypotheses, self.parameters = hypotheses, parameters
        self.budget = parameters.signs.budget
        self.pool: dict[Instance, int] = {}  # with the round in which each came
        self.waiting: dict[Instance, None] = {}  # those that have not yet asked for anything
        self.wishes: dict[Wish, None] = {}
        self.rows: dict[Poly, None] = {}
        self.points: dict[Point, None] = {}
        self.maxima: dict[Atom, int] = {}  # with the round in which each was met
        self.witnesses: set[Atom] = set()  # the indices that axioms brought in
        self.tried: set[object] = set()
        self.rounds, self.reach = 0, reach
        self.choosy = True  # whether a row asks only for what it does not itself provide
        for row in start:
            self.follow(row, answered=())

    def copy(self) -> Instances:
        twin = copy.copy(self)
        vars(twin).update({k: v.copy() for k, v in vars(self).items() if isinstance(v, dict | set)})
        return twin

    def urgency(self, instance: Instance) -> tuple[int, int]:
        return self.pool[instance], len(instance.clause)

    def grow(self, holds: Callable[[Literal], bool]) -> bool:
        """Follow the rows that hold at the present point, and offer more. False if none is left."""
        self.rounds += 1
        self.budget.spend(len(self.waiting) + len(self.maxima) * len(self.points) // 8)
        followed = [self.consider(instance, holds) for instance in list(self.waiting)]
        before = len(self.pool)
        for instance in self.offers():
            self.spend(*(x.poly for x in instance.clause), times=2)
            if instance not in self.pool and not any(map(self.idle, instance.clause)):
                self.pool[instance], self.waiting[instance] = self.rounds, None
        patient = self.rounds <= max(self.maxima.values(), default=0) + PATIENCE
        if any(followed) or len(self.pool) > before or patient:
            return True
        self.waiting, choosy, self.choosy = dict.fromkeys(self.pool), self.choosy, False
        return choosy and self.reach.wide

    def consider(self, instance: Instance, holds: Callable[[Literal], bool]) -> bool:
        """Follow the clause's true row if it answers a wish, or excuses an axiom's conclusion."""
        source, _, clause = instance
        row = next(filter(holds, reversed(clause))).poly
        answered = [m for m, upper in self.parameters.slopes(row) if (m, not upper) in self.wishes]
        if isinstance(source, int) and (tables := recursive_tables(self.hypotheses[source])):
            names = [x.args[0] for x in tables]  # an equation answers only for its own table
            answered = [m for m in answered if m[0][0].args[0] in names]
        excuse = isinstance(source, str) and row != clause[-1].poly
        if not ((answered or excuse) and self.first_time(row, self.choosy)):
            return False
        self.follow(row, answered if self.choosy else ())
        if len(clause) == 1:
            del self.waiting[instance]
        return True

    def spend(self, *polys: Poly, times: int = 1) -> None:
        """Work goes with the number of terms, and with the entries that are nested in them."""
        sizes = (len(p.terms) + sum(len(entries_of(x)) for x in p.atoms) // 2 for p in polys)
        self.budget.spend(1 + times * sum(sizes) // 2)

    def idle(self, literal: Literal) -> bool:
        """Whether it holds whatever the tables are."""
        if all(map(self.parameters.has, literal.poly.atoms)):
            return self.parameters.value(literal.poly) > 0
        return literal.evident

    def follow(self, row: Poly, answered: Sequence[Monomial]) -> None:
        wishes = [wish for wish in self.parameters.slopes(row) if wish[0] not in answered]
        self.wishes.update(dict.fromkeys(wishes))
        linear = self.parameters.linear(row)
        self.rows[sum((linear[m] * poly(m) for m, _ in wishes), Poly())] = None
        for x in within(poly(m) for m, _ in wishes):
            if x.op == "max":
                self.maxima.setdefault(x, self.rounds)
            self.points.update(dict.fromkeys(points_of(x)))

    def first_time(self, *key: object) -> bool:
        new = key not in self.tried
        self.tried.add(key)
        return new

    def offers(self) -> Iterator[Instance]:
        for m, upper in list(self.wishes):
            if self.first_time(m, upper):
                yield from self.bounds(m, upper)
        yield from self.congruences()
        yield from sums.bounds(self)
        for row in list(self.rows):
            if self.first_time(row):
                yield from pointwise.bounds(self.parameters, row)
        yield from self.maximisers()
        yield from self.entries_of_maxima()
        yield from self.entries_of_hypotheses()

    def congruences(self) -> Iterator[Instance]:
        sames = dict.fromkeys(x for m, _ in self.wishes for x, _ in m if x.op == "same")
        for same, (m, upper) in product(sames, list(self.wishes)):
            if not any(x.op in INDICATORS for x, _ in m) and self.first_time(same, m, upper):
                yield pointwise.congruence(same, poly(m) if upper else -poly(m))

    def maximisers(self) -> Iterator[Instance]:
        """Each argmax that the code itself takes attains its maximum."""
        found = [i for point in self.points for i in point if i.op == "argmax" and is_closed(i)]
        for index in found:
            if index not in self.witnesses and self.first_time(index):
                yield (attained := of_axiom("max_attained", *opened(index)))
                self.follow(attained.clause[0].poly, answered=())

    def entries_of_maxima(self) -> Iterator[Instance]:
        for x, met in list(self.maxima.items()):
            variable, body = opened(x)
            found = matches([variable], [body], self.points)
            if not found and self.rounds == met + PATIENCE:  # any entry is a lower bound
                found = [(argmax(variable, body),)]
                self.witnesses.update(found[0])
            for [index] in found:
                if self.first_time(x, index):
                    yield of_axiom("max_bound", variable, body, index)

    def entries_of_hypotheses(self) -> Iterator[Instance]:
        unfolded = False
        for n, clause in enumerate(self.hypotheses):
            if self.reach.unfoldings or not recursive_tables(clause):
                for indices in matches(variables_of(clause), [x.poly for x in clause], self.points):
                    if self.first_time(n, indices):
                        unfolded |= bool(recursive_tables(clause))
                        yield of_hypothesis(self.hypotheses, n, *indices)
        self.reach = self.reach._replace(unfoldings=self.reach.unfoldings - unfolded)

    def bounds(self, m: Monomial, upper: bool) -> Iterator[Instance]:
        for x, _ in m:
            either = len(m) > 1 or m[0][1] != 1
            if x.op == "max" and (upper or either):
                self.witnesses.add(argmax(*opened(x)))
                yield of_axiom("max_attained", *opened(x))
            if x.op == "chance" and upper:
                yield pointwise.at_most_one(x)
            if x.op == "larger":
                a, b = x.args
                yield from (of_axiom("larger_bound", a, b), of_axiom("larger_bound", b, a))
                if upper or either:
                    yield of_axiom("larger_attained", a, b)
