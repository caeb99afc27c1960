"""Matching the entries that a general fact speaks of with those that a proof has met."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import product
from typing import Any

from vrcheck.prove.normal import FUNCTIONS, opened, raised
from vrcheck.prove.terms import BINDERS, Atom, Poly, added, atom, poly

Point = tuple[Atom, ...]  # the indices of an entry

TABLES = ("real", "integer", "positive", "natural", "chance", "rank", "index", "draw")


def matches(
    variables: Sequence[Atom], bodies: Sequence[Poly], points: Collection[Point]
) -> list[Point]:
    """Values of the variables that put some entry of the bodies at one of the points."""
    found: dict[Point, None] = {}
    partial: dict[Atom, dict[Atom, None]] = {variable: {} for variable in variables}
    for pattern in dict.fromkeys(p for body in bodies for x in body.atoms for p in patterns_of(x)):
        for point in points if any(i in partial for i in pattern) else ():
            values = matched(pattern, point, variables)
            if len(values) == len(variables):
                found[tuple(values[variable] for variable in variables)] = None
            for variable, index in values.items():
                partial[variable][index] = None
    return list(found or product(*partial.values()))


def matched(pattern: Point, point: Point, variables: Sequence[Atom]) -> dict[Atom, Atom]:
    """The names of the tables are ignored, since laws compare different ones entry by entry."""
    values: dict[Atom, Atom] = {}
    for part, index in zip(pattern, point, strict=False):
        if not is_closed(index):
            continue
        wild = any(x.op == "bound" or x in variables for x in part.free)
        if part.sort != index.sort or not (wild or part is index):
            return {}
        if part in variables and values.setdefault(part, index) is not index:
            return {}
    return values


@lru_cache(1 << 12)
def entries_of(x: Atom) -> tuple[Atom, ...]:
    """Every entry of a table in the atom, also under binders."""
    inner = [y for arg in x.args if isinstance(arg, Atom | Poly) for y in poly(arg).atoms]
    own = [x] if x.op in TABLES and len(x.args) > 1 else []
    return tuple(dict.fromkeys([*own, *(entry for y in inner for entry in entries_of(y))]))


def patterns_of(x: Atom) -> list[Point]:
    return [entry.args[1:] for entry in entries_of(x)]


def points_of(x: Atom) -> list[Point]:
    """The entries that the atom names. An index that it leaves bound stands for none."""
    if x.op in BINDERS:
        return [pattern for pattern in patterns_of(x) if any(map(is_closed, pattern))]
    return [x.args[1:]] if x.op in TABLES and len(x.args) > 1 else []


@lru_cache(1 << 12)
def abstracted(term: Any, index: Atom, variable: Atom) -> Any:
    """The term with a variable in place of an index."""
    if isinstance(term, Poly):
        parts = (
            math.prod(
                (raised(poly(abstracted(x, index, variable)), n) for x, n in m), start=poly(c)
            )
            for m, c in term
        )
        return added(parts).ordered()
    if not isinstance(term, Atom) or term is index:
        return variable if term is index else term
    args = opened(term, variable, index) if term.op in BINDERS else term.args
    args = tuple(abstracted(arg, index, variable) for arg in args)
    return (
        FUNCTIONS[term.op](*args) if term.op in FUNCTIONS else atom(term.op, *args, sort=term.sort)
    )


@lru_cache(1 << 12)
def is_closed(i: Atom) -> bool:
    return not any(x.op == "bound" for x in i.free)


def places(f: Poly) -> frozenset[Atom]:
    """The indices that a term is about."""
    return frozenset(i for x in f.atoms for p in patterns_of(x) for i in p if is_closed(i))
