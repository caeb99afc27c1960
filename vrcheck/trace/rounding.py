"""How far rounding can take a graph's float value from its real value: a running error bound."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from vrcheck.trace.evaluate import Inputs, in_floats, rearrange, values
from vrcheck.trace.graph import ANALYTIC, COMPARISONS, Node

UNIT = 2.0**-53
TINY = 2.0**-1022  # below this, floats lose relative accuracy


@dataclass(frozen=True)
class Rounded:
    value: Any
    error: Any  # infinite after an overflow
    fragile: bool  # rounding could flip a comparison, and `error` assumes that it does not


def rounded(root: Node, inputs: Inputs) -> Rounded:
    known = values([root], inputs)
    errors: dict[Node, Any] = {}
    fragile = False
    with np.errstate(all="ignore"):
        for x, value in known.items():
            xs, es = [known[arg] for arg in x.args], [errors[arg] for arg in x.args]
            fragile = fragile or flips(x, xs, es)
            if x.op in ("view", "take"):
                errors[x] = rearrange(x, inputs, es[0], *xs[1:])
            else:
                bound = error(x, value, xs, es) if x.dtype in ("real", "int") else 0.0
                errors[x] = np.where(np.isnan(bound), np.inf, bound) + np.zeros(np.shape(value))
    return Rounded(known[root], errors[root], fragile)


def flips(x: Node, xs: list[Any], es: list[Any]) -> bool:
    if x.op in COMPARISONS:
        slack = es[0] + es[1]
        return bool(((abs(xs[0] - xs[1]) <= slack) & (slack > 0)).any())
    if x.op in ("argmax", "argmin"):
        best = getattr(np, x.op[3:])(xs[0], x.value, keepdims=True)
        slack = 2 * es[0].max(x.value, keepdims=True)
        return bool((((abs(xs[0] - best) <= slack) & (slack > 0)).sum(x.value) > 1).any())
    return False


def error(x: Node, value: Any, xs: list[Any], es: list[Any]) -> Any:
    own = UNIT * abs(value)
    if x.op == "const":
        return 0.0 if x.value == float(value) else own
    if x.op in ("add", "subtract"):
        return es[0] + es[1] + own
    if x.op == "multiply":
        return abs(xs[0]) * es[1] + abs(xs[1]) * es[0] + es[0] * es[1] + own + TINY
    if x.op == "divide":
        return (es[0] + abs(value) * es[1]) / np.maximum(abs(xs[1]) - es[1], 0) + own + TINY
    if x.op == "remainder":  # of integers, which are exact until they are huge
        return np.where(es[0] + es[1] < 0.5, 0.0, np.inf)
    if x.op in ANALYTIC:  # monotone in each operand; libraries are good to a few ulps
        floor = 0 if x.op == "sqrt" else -np.inf
        corners = product(*((np.maximum(v - e, floor), v + e) for v, e in zip(xs, es, strict=True)))
        moved = np.max([abs(in_floats(x, *corner) - value) for corner in corners], axis=0)
        return 2 * moved + 8 * own + TINY
    if x.op == "sum":  # in any order
        return (es[0] + xs[0].shape[x.value] * UNIT * abs(xs[0])).sum(x.value)
    if x.op == "logsumexp":
        return es[0].max(x.value) + 4 * xs[0].shape[x.value] * (own + UNIT)
    if x.op in ("max", "min"):
        return es[0].max(x.value)
    if x.op in ("maximum", "minimum"):
        return np.maximum(*es)
    if x.op == "where":
        return np.where(xs[0], es[1], es[2])
    return es[0] if es else 0.0
