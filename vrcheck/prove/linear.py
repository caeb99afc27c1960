"""A goal that is a sum of facts, each times a monomial, is found by linear programming."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

from vrcheck.prove.algebra import over
from vrcheck.prove.rules import Theorem, assume
from vrcheck.prove.simplex import Simplex, exact
from vrcheck.prove.tactics import Budget, by_contradiction, evident, plus, times
from vrcheck.prove.terms import ONE, Literal, Poly, poly, sign_of

MOST_ROWS = 120


def summed_facts(goal: Literal, facts: Sequence[Theorem], budget: Budget) -> Theorem | None:
    denial = assume(~goal)
    rows, simplex = {t.literal: t for t in (denial, *facts)}, Simplex()
    enforced: dict[int, Theorem] = {}
    for _ in range(3):
        monomials = dict.fromkeys(m for t in rows.values() for m, _ in t.poly if m and sign_of(m))
        for row in [*rows.values(), *(evident(poly(m)) for m in monomials)]:
            budget.spend(1)
            form = {m: exact(c) for m, c in row.poly}
            enforced.setdefault(simplex.require(row.literal, form, row.literal.strict), row)
        weights = simplex.conflict()
        budget.spend(simplex.work // 20)
        if weights:
            used = (times(enforced[n], by=Fraction(int(w.p), int(w.q))) for n, w in weights.items())
            total = plus(*used)
            return by_contradiction(goal, total) if total.absurd else None
        for row in multiples(facts, [t.poly for t in rows.values() if t not in facts]):
            if len(rows) < MOST_ROWS:
                rows.setdefault(row.literal, row)
    return None


def multiples(facts: Sequence[Theorem], rows: Sequence[Poly]) -> Iterator[Theorem]:
    """Facts, each times a monomial that makes it cancel a term of a row."""
    for m, c in dict.fromkeys(term for row in rows for term in row):
        for fact in facts:
            for own, d in fact.poly:
                factor = over(poly(m), own, 1)
                if own and c * d < 0 and factor and factor != ONE and factor.sign:
                    yield times(fact, by=factor)
