"""NumPy's rules for shapes and dtypes, as operations on nodes."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from fractions import Fraction
from functools import reduce as fold

from vrcheck.trace.graph import (
    ANALYTIC,
    COMPARISONS,
    LOGIC,
    PARTIAL,
    SORTS,
    Axes,
    Axis,
    Node,
    Untraceable,
    node,
)

_partial: ContextVar[list[Node] | None] = ContextVar("partial", default=None)


@contextmanager
def recording() -> Iterator[list[Node]]:
    """Collect the partial operations: 1/0 raises even if its result is never used."""
    seen: list[Node] = []
    token = _partial.set(seen)
    try:
        yield seen
    finally:
        _partial.reset(token)


def constant(x: object) -> Node:
    """A float means its shortest decimal."""
    if isinstance(x, float) and math.isfinite(x):
        return node("const", value=Fraction(repr(float(x))))
    if isinstance(x, int | Fraction):
        dtype = "bool" if isinstance(x, bool) else "int" if isinstance(x, int) else "real"
        return node("const", dtype=dtype, value=Fraction(x))
    if isinstance(x, float):
        raise Untraceable(f"{x} is not a real number")
    raise Untraceable(f"a {type(x).__name__} is used as a number")


def size(sort: str) -> Node:
    return node("size", dtype="int", value=sort)


def arange(sort: str) -> Node:
    return node("arange", axes=(sort,), dtype=sort)


def number(x: Node, dtype: str = "int") -> Node:
    """A truth value or an index as a number; an integer as a real if `dtype` says so."""
    return x if x.dtype in ("real", dtype) else node("cast", x, axes=x.axes, dtype=dtype)


def truth(x: Node) -> Node:
    return x if x.dtype == "bool" else pointwise("logical_not", pointwise("equal", x, constant(0)))


def broadcast(*shapes: Axes) -> Axes:
    rank = max(map(len, shapes), default=0)
    columns = zip(*((1,) * (rank - len(axes)) + axes for axes in shapes), strict=True)
    sorts = [set(column) - {1} for column in columns]
    if any(len(each) > 1 for each in sorts):
        shown = " and ".join(f"({', '.join(map(str, axes))})" for axes in shapes)
        raise Untraceable(f"shapes {shown} broadcast only if S = A; use [:, None] or keepdims=True")
    return tuple(each.pop() if each else 1 for each in sorts)


def pointwise(op: str, *xs: Node) -> Node:
    axes, dtypes = broadcast(*(x.axes for x in xs)), {x.dtype for x in xs}
    if op in LOGIC or (op == "multiply" and dtypes == {"bool"}):
        return node(op if op in LOGIC else "logical_and", *map(truth, xs), axes=axes, dtype="bool")
    if op == "equal" and len(dtypes) == 1 and dtypes <= set(SORTS):
        return node(op, *xs, axes=axes, dtype="bool")
    if op in COMPARISONS:
        return node(op, *map(number, xs), axes=axes, dtype="bool")
    if op == "where":
        test, *picks = xs
        if picks[0].dtype != picks[1].dtype:
            picks = [number(x) for x in picks]
        dtype = "real" if picks[1].dtype == "real" else picks[0].dtype
        return node(op, truth(test), *picks, axes=axes, dtype=dtype)
    # NumPy's True + True is True where Python's is 2, and its powers of them are 8 bits wide.
    if (dtypes == {"bool"} and op != "divide") or (op == "power" and "bool" in dtypes):
        raise Untraceable(f"{op} of truth values; convert them first, with .astype(float)")
    whole = "real" not in dtypes
    if op == "remainder" and not whole:
        raise Untraceable("% is covered on integers")
    if op == "power" and whole and not (xs[1].op == "const" and xs[1].value >= 0):
        if axes:
            raise Untraceable("a power of integer arrays; convert them first, with .astype(float)")
        whole = False
    dtype = "int" if whole and (op not in ANALYTIC or op == "power") else "real"
    made = node(op, *map(number, xs), axes=axes, dtype=dtype)
    if op in PARTIAL and (seen := _partial.get()) is not None:
        seen.append(made)
    return made


def view(x: Node, sources: Sequence[int | None], axes: Sequence[Axis] | None = None) -> Node:
    """Rearrange the axes. New ones have length 1, unless `axes` says otherwise."""
    axes = tuple(axes or (1 if i is None else x.axes[i] for i in sources))
    sources = [None if i is None or x.axes[i] == 1 else i for i in sources]
    if x.op == "view":
        x, sources = x.args[0], [None if i is None else x.value[i] for i in sources]
    if axes == x.axes and all(i == n or axes[n] == 1 for n, i in enumerate(sources)):
        return x
    return node("view", x, axes=axes, dtype=x.dtype, value=tuple(sources))


def stretch(x: Node, axes: Axes) -> Node:
    if broadcast(x.axes, axes) != axes:
        raise Untraceable("the value is larger than the array that is to hold it")
    return view(x, [None] * (len(axes) - len(x.axes)) + list(range(len(x.axes))), axes)


def along(x: Node, position: int, rank: int) -> Node:
    """Put the axes of x at `position` among `rank` axes."""
    after = rank - position - len(x.axes)
    return view(x, [*[None] * position, *range(len(x.axes)), *[None] * after]) if x.axes else x


def reduce(op: str, x: Node, axis: int) -> Node:
    rest = x.axes[:axis] + x.axes[axis + 1 :]
    sort, finds_index = x.axes[axis], op.startswith("arg")
    if x.dtype == "bool" and op in ("max", "min", "logsumexp"):
        raise Untraceable(f"{op} of truth values; use .any() or .all()")
    x = number(x, "real" if op == "logsumexp" else "int")
    if isinstance(sort, str):
        return node(op, x, axes=rest, dtype=sort if finds_index else x.dtype, value=axis)
    if finds_index:
        raise Untraceable(f"{op} along an axis of length 1")
    return view(x, [i for i in range(len(x.axes)) if i != axis])


def contract(operands: Sequence[Node], labels: Sequence[str], kept: str) -> Node:
    """Einstein summation: multiply, then sum over the labels that are not kept."""
    order = kept + "".join(dict.fromkeys(c for c in "".join(labels) if c not in kept))
    axes: dict[str, Axis] = {}
    for x, names in zip(operands, labels, strict=True):
        if len(names) != len(x.axes):
            raise Untraceable("each operand needs one label for each of its axes")
        if any(axes.setdefault(c, a) != a for c, a in zip(names, x.axes, strict=True)):
            raise Untraceable("a product runs over axes that match only if S = A")
    if ({x.dtype for x in operands} == {"bool"} and order != kept) or len(
        set(kept) & axes.keys()
    ) != len(kept):
        raise Untraceable("this product is not covered")

    def aligned(x: Node, names: str) -> Node:
        first = min(map(order.index, names), default=len(order))  # broadcasting adds the others
        if len(set(names)) < len(names):  # a diagonal
            if 1 in x.axes:
                raise Untraceable("a diagonal is covered over states and actions")
            at = [along(arange(str(axes[c])), order.index(c), len(order)) for c in names]
            return node("take", x, *at, axes=broadcast(*(i.axes for i in at)), dtype=x.dtype)
        return view(x, [names.index(c) if c in names else None for c in order[first:]])

    total = fold(
        lambda x, y: pointwise("multiply", x, y), map(aligned, operands, labels, strict=True)
    )
    for axis in reversed(range(len(kept), len(order))):
        total = reduce("sum", total, axis)
    return total


def matmul(x: Node, y: Node) -> Node:
    if not x.axes or not y.axes:
        raise Untraceable("@ needs arrays")
    rows, columns = "i" * (len(x.axes) > 1), "k" * (len(y.axes) > 1)
    left, right = ("abcdef"[6 - max(len(z.axes) - 2, 0) :] for z in (x, y))
    batch = max(left, right, key=len)
    return contract([x, y], [f"{left}{rows}j", f"{right}j{columns}"], batch + rows + columns)
