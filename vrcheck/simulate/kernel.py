"""The inner loop of a traced update: many steps, for blocks of replications.

A step first fills the intermediate arrays that several entries read, such as the row maxima, and
then draws and updates each entry in one sweep. What no step changes is computed before the first.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import prod

from llvmlite import ir

from vrcheck.simulate.draws import RING, Draw, Shape
from vrcheck.simulate.expressions import At, Expressions, Seen
from vrcheck.simulate.lanes import F64, I64, Builder, Value
from vrcheck.simulate.memory import Buffer
from vrcheck.simulate.reuse import depending, kept, sorts
from vrcheck.trace.graph import TABLE, Node, walk

MODEL = (
    "r",
    "P",
    "cuts",
    "choices",
    "keys",
    "heads",
    "pages",
    "starts",
    "successors",
    "weights",
    "scalars",
)
POINTERS = (*MODEL, "state", "scratch", "lams", "finite_steps")
INTEGERS = ("blocks", "first_k", "steps")


@dataclass(frozen=True)
class Specification:
    outputs: tuple[Node, ...]  # the new values of the first tables
    tables: tuple[str, ...]
    scalars: tuple[str, ...]
    shape: Shape
    lanes: int


@dataclass(frozen=True)
class Program:
    """A block's state is its tables, then four words for each draw. Sizes count vectors."""

    source: str
    outputs: int
    draws: tuple[int, ...]
    state: int
    scratch: int
    dense: bool  # whether it reads P as an (S, A, S) array
    instructions: float  # of one step of one block, roughly


@lru_cache(maxsize=256)
def program(specification: Specification) -> Program:
    kernel = Kernel(specification, Seen(), in_place=True)
    seen = kernel.code.seen
    if seen.loose or len(seen.gathered) > 1 or not kernel.is_safe:
        kernel = Kernel(specification, seen, kernel.is_safe)
    b, dense = kernel.b, any(x.op == "kernel" for x, _ in kernel.code.seen.reads)
    draws = tuple(int(x.value.removeprefix("draw")) for x in kernel.draws)
    return Program(
        str(b.module),
        len(kernel.outputs),
        draws,
        kernel.state,
        kernel.scratch,
        dense,
        kernel.instructions,
    )


class Kernel:
    def __init__(self, wanted: Specification, seen: Seen, in_place: bool) -> None:
        self.outputs, self.shape, names = wanted.outputs, wanted.shape, wanted.tables
        b = self.b = Builder(POINTERS, INTEGERS, wanted.lanes)
        self.carried = names[: len(self.outputs)]
        self.code = Expressions(b, self.shape, frozenset({*self.carried, "anchor", "r"}))
        self.nodes, self.scratch = walk(self.outputs), 0
        draws, entries = [x for x in self.nodes if x.op == "draw"], self.shape.S * self.shape.A
        self.state = len(names) * entries + 4 * len(draws)

        changing = depending(self.nodes, (*self.carried, "k", "lam"))
        arrays = kept(self.nodes, changing) | seen.loose
        each_step = [x for x in self.nodes if x in arrays and x in changing]
        self.pairs = self._paired([x for x in seen.gathered if x in arrays])

        with b.loop(I64(0), b.given["blocks"]) as block:
            state = b.at(b.given["state"], b.floats, b.mul(block, I64(self.state)))
            self.tables = {
                name: Buffer(b.at(state, b.floats, I64(n * entries)), self.shape.sizes(TABLE))
                for n, name in enumerate(names)
            }
            words = b.at(state, b.floats, I64(len(names) * entries))
            self.draws = {
                x: Draw(b, self.shape, b.at(words, b.words, I64(4 * n)), self._allocate(RING))
                for n, x in enumerate(draws)
            }
            self._bind(wanted.scalars)
            for x in self.nodes:
                if x in arrays and x not in changing:
                    self._fill(x)
            self._steps(block, each_step, in_place)
            for draw in self.draws.values():
                draw.save()
        b.ret_void()

    def _allocate(self, vectors: int) -> Value:
        start, self.scratch = self.scratch, self.scratch + vectors
        with self.b.goto_entry_block():
            return self.b.at(self.b.given["scratch"], self.b.floats, I64(start))

    def _paired(self, vectors: list[Node]) -> dict[Node, Buffer]:
        pairs, S = dict[Node, Buffer](), self.shape.S
        for pair in zip(vectors[::2], vectors[1::2], strict=False):
            start = self._allocate(2 * S)
            pairs |= {x: Buffer(start, (S,), 2, side) for side, x in enumerate(pair)}
        return pairs

    def _array(self, axes: Sequence[str | int]) -> Buffer:
        sizes = self.shape.sizes(axes)
        return Buffer(self._allocate(prod(sizes)), sizes)

    def _bind(self, scalars: tuple[str, ...]) -> None:
        b, code = self.b, self.code
        for x in self.nodes:
            if x.op == "kernel" or (x.op == "input" and x.value == "r"):
                code.buffers[x] = Buffer(b.given[x.value], self.shape.sizes(x.axes), tables=0)
            elif x.op == "input" and x.value in self.tables:
                code.buffers[x] = self.tables[x.value]
        for n, name in enumerate(scalars):
            self._set(name, b.get(b.given["scalars"], F64, I64(n)))

    def _set(self, name: str, scalar: Value) -> None:
        for x in self.nodes:
            if x.op == "input" and x.value == name:
                self.code.known[x, ()] = self.b.splat(scalar)

    def _fill(self, x: Node) -> None:
        code = self.code
        if not sorts(x):
            code.value(x, (None,) * len(x.axes))
            return
        buffer = self.pairs.get(x) or self._array(x.axes)
        with self._sweep([x]) if x.op == "draw" else self._entries(x) as at:
            code.write(x, at, buffer)
        code.buffers[x] = buffer

    @contextmanager
    def _entries(self, x: Node) -> Iterator[At]:
        """States run backwards, to start on the rows that the last sweep left in the cache."""
        with ExitStack() as loops:
            yield tuple(
                None
                if axis == 1
                else loops.enter_context(self.code.over(str(axis), 0, axis == "S"))
                for axis in x.axes
            )

    @contextmanager
    def _sweep(self, draws: Sequence[Node]) -> Iterator[At]:
        """Each entry in order, with its successors in these draws."""
        for x in draws:
            self.draws[x].begin()
        with self.code.over("S") as s, self.code.over("A") as a:
            entry = self.b.flat(s.scalar, self.shape.A, a.scalar)
            for x in draws:
                self.code.known[x, (s, a)] = self.draws[x].successor(entry)
            yield s, a

    def _steps(self, block: Value, arrays: list[Node], in_place: bool) -> None:
        """Up to and including the first step that is not finite in every lane."""
        b, before = self.b, self.b.executed
        finite, limit = b.variable(I64(0)), b.variable(b.given["steps"])
        with b.repeating(lambda: b.icmp_signed("<", b.load(finite), b.load(limit)), 1):
            step = b.load(finite)
            self._set("lam", b.get(b.given["lams"], F64, step))
            self._set("k", b.sitofp(b.add(b.given["first_k"], step), F64))
            for x in arrays:
                self._fill(x)
            zero = self._update(in_place)
            lanes = b.bitcast(b.fcmp_unordered("uno", zero, zero), ir.IntType(b.lanes))
            with b.if_else(b.icmp_unsigned("==", lanes, lanes.type(0)), likely=True) as (
                ok,
                failed,
            ):
                with ok:
                    b.store(b.add(step, I64(1)), finite)
                with failed:
                    b.store(step, limit)
        b.put(b.given["finite_steps"], block, b.load(finite))
        self.instructions = b.executed - before

    def _update(self, in_place: bool) -> Value:
        """Replace the carried tables. Returns 0 times their entries: NaN if any is not finite."""
        b, code = self.b, self.code
        tables = [self.tables[name] for name in self.carried]
        targets = tables if in_place else [self._array(TABLE) for _ in tables]
        zero, earlier = b.variable(b.real(0.0)), set(code.seen.reads)
        with self._sweep([x for x in self.draws if x not in code.buffers]) as at:
            values = [code.value(x, at) for x in self.outputs]
            for target, value in zip(targets, values, strict=True):
                target.write(b, at, value)
                b.store(b.intrinsic("fma", value, b.real(0.0), b.load(zero)), zero)
        # In place, an entry that read any other would see some already updated.
        self.is_safe = all(i == at for x, i in code.seen.reads - earlier if x.value in self.carried)
        if not in_place:
            with self._sweep([]) as at:
                for table, target in zip(tables, targets, strict=True):
                    table.write(b, at, target.read(b, at))
        return b.load(zero)
