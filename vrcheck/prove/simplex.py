"""Exact linear programming for the search: a point that meets some rows, or why there is none.

This is the simplex method with bounds of Dutertre and de Moura, in which taking back a row is free.
"""

from collections.abc import Hashable, Mapping

from flint import fmpq

Row = dict[int, fmpq]


class Simplex:
    """Each row is a variable too, equal to its linear form, and has a lower bound while in force."""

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

    def row(self, name: Hashable, form: Mapping[int, fmpq]) -> int:
        if name not in self.numbers:
            row: Row = {}
            for x, c in form.items():
                add(row, self.basic.get(x, {x: fmpq(1)}), c)
            self.basic[self.variable(name)] = row
            self.values[-1] = self.value(form)
        return self.numbers[name]

    def value(self, form: Mapping[int, fmpq]) -> fmpq:
        return sum((c * self.values[x] for x, c in form.items()), fmpq())

    def conflict(self) -> list[int] | None:
        """Move to a point within the bounds, or give a minimal set of rows that has none."""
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
                return [x, *row]
            # An unbounded variable never leaves the basis; among the rest, Bland's rule ends cycles.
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
