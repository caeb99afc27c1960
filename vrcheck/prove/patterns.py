"""Matching the entries that a general fact speaks of with those that a proof has met."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import product

from vrcheck.prove.terms import BINDERS, Atom, Poly, poly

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
        wild = any(x.op == "bound" or x in variables for x in part.free)
        if part.sort != index.sort or not (wild or part is index):
            return {}
        if part in variables and values.setdefault(part, index) is not index:
            return {}
    return values


@lru_cache(1 << 12)
def patterns_of(x: Atom) -> tuple[Point, ...]:
    """The indices of every entry in the atom, also under binders."""
    inner = [y for arg in x.args if isinstance(arg, Atom | Poly) for y in poly(arg).atoms]
    own = [x.args[1:]] if x.op in TABLES and len(x.args) > 1 else []
    return tuple(dict.fromkeys([*own, *(p for y in inner for p in patterns_of(y))]))


def points_of(x: Atom) -> Iterator[Point]:
    """The entries that the atom names, as far as their indices are known."""
    if x.op in BINDERS:
        for pattern in patterns_of(x):
            loose = [not is_closed(i) for i in pattern]
            yield from [known] if (known := pattern[: [*loose, True].index(True)]) else []
    elif x.op in TABLES and len(x.args) > 1:
        yield x.args[1:]


def is_closed(i: Atom) -> bool:
    return not any(x.op == "bound" for x in i.free)


def places(f: Poly) -> set[Atom]:
    """The indices that a term is about."""
    return {i for x in f.atoms for pattern in patterns_of(x) for i in pattern if is_closed(i)}
