"""Which parts of a traced update to compute once and keep. That changes no bit."""

from collections import Counter
from collections.abc import Collection, Sequence

from vrcheck.trace.graph import POINTWISE, REDUCTIONS, Node

COMPUTED = POINTWISE | REDUCTIONS | {"take"}


def sorts(x: Node) -> int:
    return sum(axis != 1 for axis in x.axes)


def depending(nodes: Sequence[Node], inputs: Collection[str]) -> set[Node]:
    """The nodes that change with these inputs, or with a draw."""
    found: set[Node] = set()
    for x in nodes:
        if x.op == "draw" or (x.op == "input" and x.value in inputs) or found.intersection(x.args):
            found.add(x)
    return found


def kept(nodes: Sequence[Node], changing: set[Node]) -> set[Node]:
    """The nodes worth an array, since each of their entries would be computed more than once."""
    uses = Counter(arg for x in nodes for arg in set(x.args))
    found = {x for x in nodes if x.op in REDUCTIONS and uses[x] > 1}
    for x in nodes:
        for n, arg in enumerate(x.args):
            looked_up, steady = x.op == "take" and n == 0, x in changing and arg not in changing
            while arg.op in ("view", "cast"):
                arg = arg.args[0]
            if arg.op in COMPUTED and (looked_up or steady or sorts(arg) < sorts(x)):
                found.add(arg)
    return {x for x in found if sorts(x) <= 2}
