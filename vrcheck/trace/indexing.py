"""NumPy's rules for x[key] and x[key] = value, on nodes."""

from collections.abc import Sequence
from functools import reduce as fold
from types import EllipsisType

from vrcheck.trace.build import along, arange, broadcast, pointwise, stretch, view
from vrcheck.trace.graph import SORTS, Axes, Node, Untraceable, node

Key = Node | slice | EllipsisType | None


def index(key: Node, sort: str) -> Node:
    """Only the first and the last position exist at every size."""
    if key.op == "const" and key.dtype == "int" and key.value in (0, -1):
        return node("end", dtype=sort, value=int(key.value))
    if key.dtype == sort:
        return key
    if key.dtype == "bool":
        raise Untraceable("a mask selects a varying number of entries; use np.where")
    if key.dtype in SORTS:
        raise Untraceable("states and actions are confused in an index")
    raise Untraceable("an index must be 0, -1, a draw, or come from np.arange or argmax")


def positions(x: Node, keys: Sequence[Key]) -> tuple[dict[int, Node], Axes]:
    """For each axis of x but those of length 1, the index to read it at; and the result's axes."""
    missing = len(x.axes) - sum(isinstance(key, Node | slice) for key in keys)
    ellipses = [n for n, key in enumerate(keys) if key is ...]
    if missing < 0 or len(ellipses) > 1:
        raise Untraceable("too many indices")
    arrays = [n for n, key in enumerate(keys) if isinstance(key, Node)]
    adjacent = not arrays or arrays[-1] - arrays[0] == len(arrays) - 1
    gap = ellipses[0] if ellipses else len(keys)
    keys = [*keys[:gap], *[slice(None)] * missing, *keys[gap + 1 :]]

    # The index arrays share one block of axes: where they stood if adjacent, else first.
    block = broadcast(*(key.axes for key in keys if isinstance(key, Node)))
    start = next((n for n, key in enumerate(keys) if isinstance(key, Node) and adjacent), 0)
    rank = len(block) + sum(not isinstance(key, Node) for key in keys)
    free = (n for n in range(rank) if not start <= n < start + len(block))
    found: dict[int, Node] = {}
    sources = iter(enumerate(x.axes))
    for key in keys:
        if key is None:
            next(free)
            continue
        axis, sort = next(sources)
        if isinstance(key, Node):
            if isinstance(sort, str):
                found[axis] = along(index(key, sort), start + len(block) - len(key.axes), rank)
            elif index(key, "S").op != "end":
                raise Untraceable("an axis of length 1 is indexed by an array")
        elif any(end is not None for end in (key.start, key.stop, key.step)):  # type: ignore[union-attr]
            raise Untraceable("a partial slice means something else at each size")
        else:
            position = next(free)
            if isinstance(sort, str):
                found[axis] = along(arange(sort), position, rank)
    return found, broadcast((1,) * rank, *(at.axes for at in found.values()))


def runs_along(at: Node) -> int | None:
    """The axis of the result along which this index simply counts, if it does."""
    if at.op == "arange":
        return 0
    if at.op == "view" and at.args[0].op == "arange" and sum(a != 1 for a in at.axes) == 1:
        return int(at.value.index(0))
    return None


def read(x: Node, keys: Sequence[Key]) -> Node:
    found, axes = positions(x, keys)
    counted = {runs_along(at): axis for axis, at in found.items()}
    if None not in counted and len(counted) == len(found):
        return view(x, [counted.get(n) for n in range(len(axes))])
    indices = found.values()
    shape = broadcast(*(at.axes for at in indices))
    return stretch(node("take", view(x, list(found)), *indices, axes=shape, dtype=x.dtype), axes)


def write(x: Node, keys: Sequence[Key], value: Node) -> Node:
    """x with x[keys] replaced, where no entry is written twice."""
    mask = keys[0] if len(keys) == 1 else None
    if isinstance(mask, Node) and mask.dtype == "bool" and mask.axes == x.axes and not value.axes:
        return pointwise("where", mask, value, x)
    found, axes = positions(x, keys)
    owner = {runs_along(at): axis for axis, at in found.items()}
    if any(sort != 1 and n not in owner for n, sort in enumerate(axes)):
        raise Untraceable("this assignment may write an entry twice; use np.where")
    position = {axis: n for n, axis in owner.items() if n is not None}

    def over_x(y: Node) -> Node:
        sources = [position.get(axis) for axis in range(len(x.axes))]
        return view(stretch(y, axes), sources) if y.axes else y

    hits = [
        pointwise("equal", along(arange(at.dtype), axis, len(x.axes)), over_x(at))
        for axis, at in found.items()
        if axis not in position
    ]
    if not hits:
        return stretch(over_x(value), x.axes)
    hit = fold(lambda p, q: pointwise("logical_and", p, q), hits)
    return pointwise("where", hit, over_x(value), x)
