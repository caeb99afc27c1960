"""The array graph: a function's operations, unsimplified and in its own order.

An axis is a sort ("S" or "A", of any size from 1 up) or 1. A dtype is "real", "int", "bool", or a
sort, for an index along it. Operands broadcast as in NumPy, and sorts never meet other sorts.

op          args             value      meaning
input                        name       any array of these axes and dtype
kernel                       name       an input whose rows (last axis) are probability vectors
draw        kernel           name       one index per row, of positive probability; all independent
const                        Fraction   a number, or a truth value
size                         sort       the length of that axis
arange                                  0, 1, ... along its one axis
end                          0 or -1    the first or the last index of its dtype
cast        x                           a truth value (as 0 or 1) or an index, as a number
POINTWISE   operands                    NumPy's function of that name, on numbers; but `equal` also
                                        compares two indices, and `where` picks among any one dtype
REDUCTIONS  x                axis       NumPy's (SciPy's `logsumexp`); ties go to the first index
view        x                sources    axis i is axis sources[i] of x, or x is repeated along it
                                        if that is None; axes of x that are left out are 1
take        x, indices                  x[indices]: one index for each axis of x
expect      x, draws                    the mean of x over those draws, which it binds
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from weakref import WeakValueDictionary

Axis = str | int
Axes = tuple[Axis, ...]

SORTS = ("S", "A")
TABLE: Axes = ("S", "A")
KERNEL: Axes = ("S", "A", "S")

ARITHMETIC = frozenset(
    {"add", "subtract", "multiply", "negative", "absolute", "maximum", "minimum"}
)
ANALYTIC = frozenset({"divide", "power", "sqrt", "exp", "log", "log1p", "expm1", "tanh"})
COMPARISONS = frozenset({"less", "less_equal", "equal"})
LOGIC = frozenset({"logical_and", "logical_or", "logical_not"})
POINTWISE = ARITHMETIC | ANALYTIC | COMPARISONS | LOGIC | {"where", "remainder"}
REDUCTIONS = frozenset({"sum", "max", "min", "argmax", "argmin", "logsumexp"})
# These are undefined for some operands.
PARTIAL = frozenset({"divide", "power", "sqrt", "log", "log1p", "remainder"})


class Untraceable(TypeError):
    """The code left the fragment whose meaning is known. The message says how to stay inside."""


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    """Made by `node`, so that equal nodes are one object."""

    op: str
    args: tuple[Node, ...]
    axes: Axes
    dtype: str
    value: Any


_nodes: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


def node(op: str, *args: Node, axes: Axes = (), dtype: str = "real", value: Any = None) -> Node:
    key = op, args, axes, dtype, value
    return _nodes.setdefault(key, Node(*key))


def walk(roots: Iterable[Node]) -> list[Node]:
    """Every node once, operands first, in an order that depends on the graph alone."""
    done: dict[Node, None] = {}
    stack = list(roots)[::-1]
    while stack:
        waiting = [arg for arg in stack[-1].args if arg not in done]
        if waiting:
            stack += waiting[::-1]
        else:
            done[stack.pop()] = None
    return list(done)


@dataclass(frozen=True)
class Statement:
    """For all sizes and inputs: where the hypotheses hold, the goals hold and nothing is undefined.

    Hypotheses and goals are truth values, and hold when every entry is true. `partial` has every
    PARTIAL operation that the code carried out, whether or not its result was used.
    """

    hypotheses: tuple[Node, ...]
    goals: tuple[Node, ...]
    partial: tuple[Node, ...] = ()
    hints: tuple[Node, ...] = ()  # terms that a proof search may look at; they assert nothing
