"""One entry of a node of the graph, as vector code that keeps the graph's order of operations."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from vrcheck.simulate import pointwise
from vrcheck.simulate.draws import Shape, successors
from vrcheck.simulate.lanes import F64, I32, I64, Builder, Value
from vrcheck.simulate.memory import Buffer, Index
from vrcheck.trace.graph import POINTWISE, SORTS, Node, Untraceable, walk

At = tuple[Any, ...]  # an Index for each axis; None for one of length 1
FEW = 6  # actions or states, up to which a table is read at all of them, not lane by lane
SUMMED = object()  # in place of an Index: the axis that a sum runs over


@dataclass
class Seen:
    """What a first translation shows of how the arrays are used, for a second to exploit."""

    reads: set[tuple[Node, At]] = field(default_factory=set)
    gathered: dict[Node, None] = field(default_factory=dict)  # vectors read a lane at a time
    loose: set[Node] = field(default_factory=set)  # draws wanted away from the entry being drawn


class Expressions:
    def __init__(self, b: Builder, shape: Shape, finite: frozenset[str]) -> None:
        self.b, self.shape, self.finite = b, shape, finite
        self.buffers: dict[Node, Buffer] = {}
        self.known: dict[tuple[Node, At], Any] = {}
        self.seen = Seen()

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is computed inside a loop is not known after it."""
        outer, self.known = self.known, dict(self.known)
        yield
        self.known = outer

    @contextmanager
    def over(self, sort: str, start: int = 0, backwards: bool = False) -> Iterator[Index]:
        (size,) = self.shape.sizes([sort])
        with self.b.loop(start, size) as i, self.scope():
            yield Index.same(self.b, self.b.sub(I64(size - 1), i) if backwards else i)

    def value(self, x: Node, at: At) -> Any:
        """A vector of floats or of truth values, or an Index. `at` is broadcast as in NumPy."""
        at = within(x, at)
        if (x, at) not in self.known:
            self.known[x, at] = self._read(x, at) if x in self.buffers else self._computed(x, at)
        return self.known[x, at]

    def write(self, x: Node, at: At, buffer: Buffer) -> None:
        b, value = self.b, self.value(x, at)
        if x.dtype == "bool":
            value = b.uitofp(value, b.floats)
        elif x.dtype in SORTS:
            value = b.bitcast(value.vector, b.floats)
        buffer.write(b, [index for index in at if index], value)

    def _read(self, x: Node, at: At) -> Any:
        b, indices = self.b, [index for index in at if index]
        self.seen.reads.add((x, at))
        if x.axes == ("S",) and indices[0].each:
            self.seen.gathered[x] = None
        value = self.buffers[x].read(b, indices)
        if x.dtype in SORTS:
            return self._index(b.bitcast(value, b.words), x.dtype)
        return b.fcmp_ordered("!=", value, b.real(0.0)) if x.dtype == "bool" else value

    def _index(self, vector: Value, sort: str) -> Index:
        b, (size,) = self.b, self.shape.sizes([sort])
        few = range(size if size <= FEW else 0)
        return Index(vector, None, [(b.icmp_signed("==", vector, b.word(i)), I64(i)) for i in few])

    def _computed(self, x: Node, at: At) -> Any:
        b = self.b
        match x.op:
            case "const" if x.dtype == "bool":
                return b.icmp_signed("!=", b.word(int(x.value)), b.word(0))
            case "const":
                return b.real(float(x.value))
            case "size":
                return b.real(float(*self.shape.sizes([x.value])))
            case "arange":
                return at[0]
            case "end":
                return Index.same(b, I64(x.value % self.shape.sizes([x.dtype])[0]))
            case "draw":
                self.seen.loose.add(x)
                return Index.same(b, I64(0))  # this translation will not be used
            case "cast":
                return self._number(x.args[0], at)
            case "view":
                return self.value(x.args[0], through(x, at))
            case "take":
                return self.value(x.args[0], tuple(self.value(i, at) for i in x.args[1:]))
            case "sum":
                return self._sum(x, at)
            case "max" | "min":
                return self._extreme(x, at)
            case "argmax" | "argmin":
                return self._position(x, at)
            case "logsumexp":
                return self._logsumexp(x, at)
            case op if op in POINTWISE:
                return self._pointwise(x, [self.value(arg, at) for arg in x.args])
        raise Untraceable(f"{x.op} {x.value or ''} cannot be compiled")

    def _number(self, x: Node, at: At) -> Value:
        b, value = self.b, self.value(x, at)
        if x.dtype in SORTS:
            return b.sitofp(value.vector, b.floats)
        return b.uitofp(value, b.floats) if x.dtype == "bool" else value

    def _pointwise(self, x: Node, operands: list[Any]) -> Any:
        b, last = self.b, x.args[-1]
        if last.dtype in SORTS:
            vectors = [index.vector for index in operands[-2:]]
            if x.op == "equal":
                return b.icmp_signed("==", *vectors)
            return self._index(b.select(operands[0], *vectors), x.dtype)
        if x.op == "power" and last.op == "const" and last.value in pointwise.POWERS:
            return pointwise.POWERS[last.value](b, operands[0])
        if x.op == "power" and not any(part.axes for part in walk([x])):  # as Python computes it
            return b.splat(b.intrinsic("pow", *(b.extract_element(y, I32(0)) for y in operands)))
        return pointwise.FUNCTIONS[x.op](b, *operands)

    def _folded(self, x: Node, term: Callable[[Index], Any], combine: Callable[..., Any]) -> Any:
        """Terms are tuples of vectors, and are combined from the first to the last."""
        b = self.b
        totals = [*map(b.variable, term(Index.same(b, I64(0))))]
        with self.over(str(x.args[0].axes[x.value]), 1) as i:
            for total, new in zip(totals, combine(*map(b.load, totals), *term(i)), strict=True):
                b.store(new, total)
        return [*map(b.load, totals)]

    def _term(self, x: Node, at: At, i: Any) -> Value:
        return self.value(x.args[0], inserted(x, at, i))

    def _extreme(self, x: Node, at: At) -> Value:
        finite = x.args[0].op == "input" and x.args[0].value in self.finite
        best = partial(pointwise.extreme, "<" if x.op == "min" else ">", self.b, finite=finite)
        return self._folded(x, lambda i: [self._term(x, at, i)], lambda p, q: [best(p, q)])[0]

    def _position(self, x: Node, at: At) -> Index:
        b = self.b

        def better(best: Value, where: Value, new: Value, here: Value) -> list[Value]:
            """Ties go to the first, and so does the first NaN."""
            wins = b.fcmp_unordered(">" if x.op == "argmax" else "<", new, best)
            wins = b.and_(wins, b.fcmp_ordered("ord", best, best))
            return [b.select(wins, new, best), b.select(wins, here, where)]

        _, where = self._folded(x, lambda i: [self._term(x, at, i), i.vector], better)
        return self._index(where, x.dtype)

    def _added(self, x: Node, term: Callable[[Index], Value]) -> Value:
        return self._folded(x, lambda i: [term(i)], lambda p, q: [self.b.fadd(p, q)])[0]

    def _logsumexp(self, x: Node, at: At) -> Value:
        b, top = self.b, self._extreme(x, at)
        finite = b.fcmp_ordered("<", b.intrinsic("fabs", top), b.real(float("inf")))
        top = b.select(finite, top, b.real(0.0))
        total = self._added(x, lambda i: pointwise.exp(b, b.fsub(self._term(x, at, i), top)))
        return b.fadd(pointwise.log(b, total), top)

    def _sum(self, x: Node, at: At) -> Value:
        """Terms that a kernel or a one-hot factor makes zero are left out."""
        b, found = self.b, support(x.args[0], inserted(x, at, SUMMED))
        if found is None:
            return self._added(x, lambda i: self._term(x, at, i))
        source, where = found
        if source.op != "kernel":
            return self._term(x, at, self.value(source, where))
        s, a, _ = where
        total = b.variable(b.real(0.0))
        entry = b.flat(s.scalar, self.shape.A, a.scalar)
        with successors(b, self.shape, entry) as (i, place), self.scope():
            self.known[source, (s, a, i)] = b.splat(b.get(b.given["weights"], F64, place))
            b.store(b.fadd(b.load(total), self._term(x, at, i)), total)
        return b.load(total)


def within(x: Node, at: At) -> At:
    """The indices of an operand, from those of the result that it is broadcast to."""
    last = at[len(at) - len(x.axes) :]
    return tuple(None if axis == 1 else index for axis, index in zip(x.axes, last, strict=True))


def through(view: Node, at: At) -> At:
    """The indices of a view's source."""
    sources: Mapping[int | None, Any] = dict(zip(view.value, at, strict=True))
    return tuple(sources.get(n) for n in range(len(view.args[0].axes)))


def inserted(reduction: Node, at: At, i: Any) -> At:
    return *at[: reduction.value], i, *at[reduction.value :]


def source_of(x: Node, at: At) -> tuple[Node, At]:
    at = within(x, at)
    return source_of(x.args[0], through(x, at)) if x.op == "view" else (x, at)


def support(x: Node, at: At) -> tuple[Node, At] | None:
    """The kernel's row, or the one index, outside which x is zero along the summed axis."""
    x, at = source_of(x, at)
    match x.op:
        case "kernel" if at[2] is SUMMED and all(i.scalar is not None for i in at[:2]):
            return x, at
        case "equal":
            sides = [source_of(arg, at) for arg in x.args]
            for (counter, counted), (other, where) in sides, sides[::-1]:
                if counter.op == "arange" and SUMMED in counted and SUMMED not in where:
                    return other, where
        case "negative" | "divide":
            return support(x.args[0], at)
        case "cast" if x.args[0].dtype not in SORTS:
            return support(x.args[0], at)
        case "multiply" | "logical_and":
            return support(x.args[0], at) or support(x.args[1], at)
        case "add" | "subtract" if support(x.args[0], at) == support(x.args[1], at):
            return support(x.args[0], at)
    return None
