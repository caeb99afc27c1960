"""Which definitions are harmless: those that cannot be false of anything."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain
from typing import Any

import sympy

from vrcheck.bounds.notation import (
    Condition,
    Expr,
    MeanOf,
    Quantity,
    Samples,
    it,
    quantities,
    used_by,
)
from vrcheck.bounds.printing import text
from vrcheck.bounds.rounding import holds
from vrcheck.derive.terms import is_whole, normal, replaced, tables


@lru_cache(maxsize=2**10)
def flaw(named: Quantity) -> str | None:
    """Why a quantity, or one that it is defined by, cannot be what it is declared to be."""
    inherited = map(flaw, quantities(*used_by(named)))
    own = (f"{text(named)} {why}" for why in _flaws(named))
    return next(filter(None, chain(inherited, own)), None)


def _flaws(named: Quantity) -> Iterator[str]:
    definition, drawn = named.definition, named.definition.drawn
    values = [normal(each) for each in _values(named)]
    if definition.integer and not all(map(is_whole, values)):
        yield "is not seen to be a whole number"
    if isinstance(drawn, Samples):
        values += [drawn.mean, drawn.sd]
        if definition.table and drawn.entries == 1:
            yield "is a table: give its Samples their number of entries"
    if isinstance(drawn, MeanOf):
        values.append(drawn.sample)
        if len(definition.of) != len(drawn.sample.definition.of) - 1:
            yield f"must take the arguments of {text(drawn.sample)}, without the first"
        if set(definition.of) & set(quantities(drawn.count)):
            yield "must be a mean of equally many samples at all its arguments"
    # An abbreviation without a range is always spelled out, so nothing reads what it declares.
    read = definition.means is None or definition.such_that
    if read and not definition.table and any(map(tables, values)):
        yield "is a table, and must be declared as one"


def _values(named: Quantity) -> list[Expr]:
    """All that an abbreviation or a recursion can be."""
    definition = named.definition
    first = definition.first[1] if definition.first else None
    given = (each for each in (definition.means, first, definition.step) if each is not None)
    return [replaced(each, {it: _any(named)}) for each in given]


def range_conditions(named: Quantity) -> list[Condition]:
    """What shows that an abbreviation or a recursion stays in its stated range."""
    definition = named.definition
    if definition.means is None and definition.step is None:
        return []
    arguments = {each: _any(each) for each in definition.of}
    # A step gives the next value, so its range is shown at an unrelated index.
    at = arguments if definition.step is None else {a: _any(b) for a, b in arguments.items()}
    within = sympy.And(*definition.such_that)
    return [replaced(within, {**at, it: replaced(value, arguments)}) for value in _values(named)]


@lru_cache(maxsize=2**10)
def surely_exists(named: Quantity) -> bool:
    """Whether it is defined outright, or only confined to a range that has a number in it."""
    definition = named.definition
    if definition.means is not None or definition.step is not None:
        return True
    if quantities(*definition.such_that) or isinstance(definition.drawn, Samples):
        return False
    ends = sympy.Tuple(0, *definition.such_that).atoms(sympy.Rational)
    tried = {(a + b) / 2 + shift for a in ends for b in ends for shift in (-1, 0, 1)}
    return any(
        all(holds(replaced(each, {it: value}), {}) for each in definition.such_that)
        for value in tried
        if value.is_Integer or not definition.integer
    )


def _any(like: Quantity) -> Quantity:
    """A quantity of the same kind and range, of which nothing else is known."""
    definition = like.definition
    ranges = [each for each in definition.such_that if not quantities(each)]
    kind: dict[str, Any] = {"integer": definition.integer, "table": definition.table}
    return Quantity(f"any {like.name}", definition.text, such_that=ranges, **kind)
