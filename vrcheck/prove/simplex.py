"""Exact linear programming for the search: a point that meets some rows, or why there is none.

This is the simplex method with bounds of Dutertre and de Moura, in which taking back a row is free.
"""

from collections.abc import Hashable, Mapping

from flint import fmpq

from vrcheck.prove.terms import Monomial, Rational

Row = dict[int, fmpq]
Form = Mapping[Monomial, fmpq]  # monomials are the unknowns, but () has the constant term


MARGIN = fmpq(1, 10**30)  # by which a strict row must hold


def exact(x: Rational) -> fmpq:
    return fmpq(x.numerator, x.denominator)


class Simplex:
    """Each row is a variable too, equal to its form, and has a lower bound while in force."""

    def __init__(self) -> None:
        self.numbers: dict[Hashable, int] = {}
        self.values: list[fmpq] = []
        self.basic: dict[int, Row] = {}
        self.bounds: dict[int, fmpq] = {}
        self.work = 0

    def variable(self, name: Hashable) -> int:
        if name not in self.numbers:
            self.numbers[name] = len(self.values)
            self.values.append(fmpq())
        return self.numbers[name]

    def require(self, name: Hashable, form: Form, strict: bool) -> int:
        """Put a row in force, and give its number."""
        if name not in self.numbers:
            row: Row = {}
            for x, c in [(self.variable(m), c) for m, c in form.items() if m]:
                add(row, self.basic.get(x, {x: fmpq(1)}), c)
            self.basic[self.variable(name)] = row
            self.values[-1] = self.value(form) - form.get((), 0)
        self.bounds[self.numbers[name]] = MARGIN * strict - form.get((), 0)
        return self.numbers[name]

    def value(self, form: Form) -> fmpq:
        """At the present point, where an unknown that is in no row is 0."""
        terms = (c * self.values[self.numbers[m]] for m, c in form.items() if m in self.numbers)
        return sum(terms, form.get((), fmpq()))

    def meets(self, form: Form, strict: bool) -> bool:
        return bool(self.value(form) >= MARGIN * strict)

    def conflict(self) -> Row | None:
        """Move to a point within the bounds, or weigh a minimal set of rows that has none."""
        self.work = 0
        while short := [x for x, low in self.bounds.items() if self.values[x] < low]:
            x = min(short, key=lambda x: (x in self.basic, x))
            if x not in self.basic:
                self.shift(x, self.bounds[x] - self.values[x])
                continue
            row = self.basic[x]
            movable = [
                y
                for y, c in row.items()
                if c > 0 or y not in self.bounds or self.values[y] > self.bounds[y]
            ]
            if not movable:
                return {x: fmpq(1), **{y: -c for y, c in row.items()}}
            # An unbounded variable never leaves the basis, and Bland's rule ends other cycles.
            y = min(movable, key=lambda y: (y in self.bounds, y))
            self.shift(y, (self.bounds[x] - self.values[x]) / row[y])
            self.pivot(x, y)
        return None

    def shift(self, y: int, change: fmpq) -> None:
        self.values[y] += change
        for x, row in self.basic.items():
            if y in row:
                self.values[x] += row[y] * change

    def pivot(self, x: int, y: int) -> None:
        row = self.basic.pop(x)
        c = row.pop(y)
        solved = {x: 1 / c, **{z: -d / c for z, d in row.items()}}
        for other in self.basic.values():
            if y in other:
                add(other, solved, other.pop(y))
                self.work += len(solved)
        self.basic[y] = solved
        self.work += len(self.basic)


def add(row: Row, other: Mapping[int, fmpq], weight: fmpq) -> None:
    for x, c in other.items():
        row[x] = row.get(x, 0) + c * weight
        if not row[x]:
            del row[x]
