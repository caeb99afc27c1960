"""Contradictory hypotheses prove anything, so a bound's must have an instance."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any

import sympy

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Condition, Expr, Norm, Quantity, head, instance, meaning
from vrcheck.bounds.printing import text
from vrcheck.bounds.rounding import holds, rational
from vrcheck.derive.premises import on_one_pair
from vrcheck.derive.terms import atoms, normal, replaced, tables
from vrcheck.errors import InvalidInput

LADDER = [Fraction(x) for x in (1, "1/2", 0, 2, 100, "1/100", 10**6, -1, 10**30, "1e-6")]
MOST_TRIES = 5000


def instance_of(
    bound: Bound, example: Mapping[str, Any], bellman: bool = False
) -> dict[str, Fraction] | None:
    """Values that meet the hypotheses and the ranges, for tables of one entry.

    With `bellman`, T is the Bellman operator, as the premises take it to be.
    """
    spelled = partial(_spelled, bellman=bellman)
    conditions = [spelled(each) for each in bound.hypotheses]
    terms = atoms(
        *conditions,
        *(
            spelled(each(*each.definition.of) if each.definition.of else each)
            for each in bound.everything
        ),
    )
    for term in terms:  # a range may bring in further terms, which are appended
        named = head(term)
        ranges = (
            [spelled(instance(c, term)) for c in named.definition.such_that]
            if named and named.definition.step is None
            else []
        )
        conditions += ranges
        terms += [each for each in atoms(*ranges) if each not in terms]
    terms = atoms(*conditions)
    unknowns = {term: Quantity(text(term)) for term in terms}
    given = {each.name: value for each, value in bound.constants.items()} | dict(example)
    choices = {unknowns[term].name: _choices(term, given) for term in terms}
    attempts = _attempts([replaced(each, unknowns) for each in conditions], choices, {})
    return next(filter(lambda found: found is not None, islice(attempts, MOST_TRIES)), None)


def _spelled(expr: Expr, bellman: bool) -> Expr:
    """Without abbreviations, and with the norm of a table's one entry."""

    def value(atom: Expr) -> Expr | None:
        if isinstance(atom, Norm):
            return sympy.Abs(atom.args[0])
        if (means := meaning(atom)) is not None:
            return normal(means)
        return on_one_pair(atom) if bellman else None

    expr = normal(expr)
    while found := {atom: x for atom in atoms(expr) if (x := value(atom)) is not None}:
        expr = replaced(expr, found)
    return expr


def _choices(term: Expr, given: Mapping[str, Any]) -> list[Fraction]:
    named = head(term)
    suggested = isinstance(term, Quantity) and term.name in given
    first = [rational(term.name, given[term.name])] if suggested else []
    first += [Fraction(0)] * bool(tables(term))
    whole = named is not None and named.definition.integer
    return [x for x in (*first, *LADDER) if not whole or x.denominator == 1]


def _attempts(
    conditions: list[Condition], choices: dict[str, list[Fraction]], values: dict[str, Fraction]
) -> Iterator[dict[str, Fraction] | None]:
    """None for each dead end. The condition with the fewest open terms is settled first."""

    def missing(condition: Condition) -> list[str]:
        return [each.name for each in atoms(condition) if each.name not in values]

    waiting = [each for each in conditions if missing(each)]
    if not all(_holds(each, values) for each in conditions if not missing(each)):
        yield None
    elif not waiting:
        yield values
    else:
        name = min(map(missing, waiting), key=len)[0]
        for value in choices[name]:
            yield from _attempts(waiting, choices, values | {name: value})


def _holds(condition: Condition, values: Mapping[str, Fraction]) -> bool:
    try:
        return holds(condition, values) if condition.is_Relational else condition is sympy.true
    except InvalidInput:
        return False
