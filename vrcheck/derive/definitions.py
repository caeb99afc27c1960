"""Which definitions are harmless: those that cannot be false of anything."""

from functools import lru_cache
from typing import Any

import sympy

from vrcheck.bounds.notation import Condition, Quantity, it, quantities
from vrcheck.bounds.rounding import holds
from vrcheck.derive.terms import replaced


def range_conditions(named: Quantity) -> list[Condition]:
    """What shows that an abbreviation or a recursion stays in its stated range."""
    definition = named.definition
    values = [] if definition.means is None else [definition.means]
    if definition.first is not None and definition.step is not None:
        values = [definition.first[1], replaced(definition.step, {it: _any(named)})]
    arguments = {each: _any(each) for each in definition.of}
    return [
        sympy.And(*(replaced(c, {it: replaced(value, arguments)}) for c in definition.such_that))
        for value in values
    ]


@lru_cache(maxsize=2**10)
def surely_exists(named: Quantity) -> bool:
    """Whether it is defined outright, or only confined to a range that has a number in it."""
    definition = named.definition
    if definition.means is not None or definition.step is not None:
        return True
    if quantities(*definition.such_that):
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
