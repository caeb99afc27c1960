"""The value of a graph on concrete inputs, in floats or in another arithmetic."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from vrcheck.trace.graph import REDUCTIONS, Node, walk

Inputs = Mapping[str, Any]  # by name, with the sizes under "S" and "A"
Arithmetic = Callable[..., Any]  # (node, *operands) -> value


def in_floats(x: Node, *operands: Any) -> Any:
    if x.op == "const":
        return np.bool_(x.value) if x.dtype == "bool" else np.float64(x.value)
    if x.op in ("input", "kernel", "size", "cast"):
        return np.asarray(operands[0], float)
    if x.op == "logsumexp":
        return np.logaddexp.reduce(operands[0], x.value)
    return getattr(np, x.op)(*operands, *[x.value] * (x.op in REDUCTIONS))


def rearrange(x: Node, inputs: Inputs, source: Any, *indices: Any) -> Any:
    """A `view` or a `take`, which move entries and compute nothing."""
    source = np.asarray(source)
    if x.op == "take":
        return source[indices]
    order = [i for i in x.value if i is not None]
    moved = source.transpose(*order, *(i for i in range(source.ndim) if i not in order))
    moved = moved.reshape([1 if i is None else source.shape[i] for i in x.value])
    return np.broadcast_to(moved, [inputs[a] if isinstance(a, str) else 1 for a in x.axes])


def values(
    roots: Sequence[Node], inputs: Inputs, compute: Arithmetic = in_floats
) -> dict[Node, Any]:
    """The value of every node. Indices are plain integers in every arithmetic."""
    known: dict[Node, Any] = {}
    with np.errstate(all="ignore"):
        for x in walk(roots):
            operands = [known[arg] for arg in x.args]
            if x.op == "draw" or (x.op == "input" and x.dtype in ("S", "A")):
                known[x] = np.asarray(inputs[x.value])
            elif x.op in ("input", "kernel", "size"):
                known[x] = compute(x, inputs[x.value])
            elif x.op == "arange":
                known[x] = np.arange(inputs[x.dtype])
            elif x.op == "end":
                known[x] = np.asarray(x.value % inputs[x.dtype])
            elif x.op in ("view", "take"):
                known[x] = rearrange(x, inputs, *operands)
            else:
                known[x] = compute(x, *operands)
    return known


def evaluate(roots: Sequence[Node], inputs: Inputs, compute: Arithmetic = in_floats) -> list[Any]:
    known = values(roots, inputs, compute)
    return [known[root] for root in roots]
