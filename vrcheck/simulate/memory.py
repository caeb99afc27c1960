"""How a kernel reads and writes arrays, at indices that may differ from lane to lane."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
from llvmlite import ir

from vrcheck.mdp.arrays import Array
from vrcheck.simulate.lanes import F64, I32, I64, Builder, Value

CACHE_LINE = 64


def aligned(*shape: int) -> Array:
    """Floats that start on a cache line."""
    raw = np.zeros(prod(shape) + CACHE_LINE // 8)
    return raw[-raw.ctypes.data % CACHE_LINE // 8 :][: prod(shape)].reshape(shape)


@dataclass(frozen=True, eq=False)
class Index:
    """A state or an action."""

    vector: Value
    scalar: Value | None = None  # if every lane has the same
    choices: Sequence[tuple[Value, Value]] = ()  # (lanes, scalar) if there are few; later ones win
    each: Sequence[Value] = ()  # the lanes, where they are already scalars

    @staticmethod
    def same(b: Builder, scalar: Value) -> Index:
        return Index(b.splat(scalar), scalar)

    def lane(self, b: Builder, n: int) -> Value:
        if self.scalar is not None:
            return self.scalar
        return self.each[n] if self.each else b.extract_element(self.vector, I32(n))


@dataclass(frozen=True)
class Buffer:
    """An array of floats that all lanes share (`tables` = 0), or of one float for each lane.

    Two tables that are read at the same states can lie side by side within each lane, so that
    one load fetches both.
    """

    start: Value
    shape: tuple[int, ...]
    tables: int = 1
    table: int = 0

    def read(self, b: Builder, at: Sequence[Index]) -> Value:
        varying = [index for index in at if index.scalar is None]
        if not varying:
            position = self._position(b, [index.scalar for index in at])
            if not self.tables:
                return b.splat(b.get(self.start, F64, position))
            return self._own(b, b.get(self.start, self._cell(b), position))
        if len(varying) == 1 and varying[0].choices:  # a few whole loads beat one for each lane
            result = None
            for lanes, scalar in varying[0].choices:
                chosen = replace(varying[0], scalar=scalar)
                x = self.read(b, [chosen if index.scalar is None else index for index in at])
                result = x if result is None else b.select(lanes, x, result)
            return result
        parts = [self._lane(b, at, n) for n in range(b.lanes)]
        if self.tables < 2:
            return b.joined(parts)
        order = [2 * (n // 2) + self.table + n % 2 * b.lanes for n in range(b.lanes)]
        return b.shuffled(b.joined(parts[::2]), b.joined(parts[1::2]), order)

    def write(self, b: Builder, at: Sequence[Index], x: Value) -> None:
        position = self._position(b, [index.scalar for index in at])
        if self.tables == 2:
            other = replace(self, table=1 - self.table).read(b, at)
            order = [n + side for n in range(b.lanes) for side in (0, b.lanes)]
            x = b.shuffled(*((other, x) if self.table else (x, other)), order)
        b.put(self.start, position, x)

    def _lane(self, b: Builder, at: Sequence[Index], n: int) -> Value:
        position = self._position(b, [index.lane(b, n) for index in at])
        if self.tables:
            position = b.flat(position, b.lanes, I64(n))
        return b.get(self.start, ir.VectorType(F64, max(1, self.tables)), position)

    def _position(self, b: Builder, at: Sequence[Value]) -> Value:
        position = at[0] if at else I64(0)
        for size, i in zip(self.shape[1:], at[1:], strict=True):
            position = b.flat(position, size, i)
        return position

    def _cell(self, b: Builder) -> ir.VectorType:
        return ir.VectorType(F64, self.tables * b.lanes)

    def _own(self, b: Builder, cell: Value) -> Value:
        if self.tables < 2:
            return cell
        return b.shuffled(cell, cell, range(self.table, 2 * b.lanes, 2))
