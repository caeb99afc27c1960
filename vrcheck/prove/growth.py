"""A guess at how a step size behaves for large k, from which a comparison series is chosen."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from vrcheck.trace.evaluate import evaluate
from vrcheck.trace.graph import Node, node, walk
from vrcheck.trace.symbol import Symbol, apply, lift

STARTS = 0, 10**3, 10**12  # how many terms a comparison may skip
SLACKS = 1, 10**6


class Growth(NamedTuple):
    """scale·k^−decay·exp(rate·k)·(1 + ln k)^−logs, where none of the four depends on k."""

    scale: Any
    decay: Any = 0
    rate: Any = 0
    logs: Any = 0

    def at(self, k: Any) -> Symbol:
        shape = apply("power", k, -self.decay) * apply("exp", self.rate * k)
        logarithmic = apply("power", 1 + apply("log", k), -self.logs)
        return apply("multiply", shape * logarithmic, self.scale)


class Comparison(NamedTuple):
    series: Growth
    start: int


def with_inputs(x: Node, values: Mapping[str, Any]) -> Symbol:
    """The graph, with some inputs replaced by numbers."""
    made: dict[Node, Node] = {}
    for y in walk([x]):
        rebuilt = node(y.op, *map(made.__getitem__, y.args), dtype=y.dtype, value=y.value)
        made[y] = lift(values[y.value]) if y.op == "input" and y.value in values else rebuilt
    return Symbol(made[x])


def depends_on_k(x: Any) -> bool:
    return any(y.op == "input" and y.value == "k" for y in walk([lift(x)]))


def value(x: Any, point: Mapping[str, Any]) -> float:
    return float(evaluate([lift(x)], {**point, "k": 1e30})[0])


def leading(step: Node, point: Mapping[str, Any]) -> Growth:
    """The leading term, as it is near these values of the parameters."""

    def order(x: Growth) -> tuple[float, ...]:
        scale, decay, rate, logs = (value(part, point) for part in x)
        return rate if scale else -math.inf, -decay, -logs

    @cache
    def of(x: Node) -> Growth:
        if not depends_on_k(Symbol(x)):
            return Growth(Symbol(x))
        if x.op == "input":
            return Growth(1, -1)
        if x.op == "where":
            return of(x.args[1 if value(Symbol(x.args[0]), point) else 2])
        a, b = of(x.args[0]), of(x.args[-1])
        if x.op in ("negative", "subtract"):
            b = b._replace(scale=-Symbol(lift(b.scale)))
        match x.op:
            case "add" | "subtract" if order(a) == order(b):
                return a._replace(scale=apply("add", a.scale, b.scale))
            case "maximum" | "minimum" if order(a) == order(b):
                return a._replace(scale=apply(x.op, a.scale, b.scale))
            case "add" | "subtract" | "maximum":
                return max(a, b, key=order)
            case "minimum":
                return min(a, b, key=order)
            case "multiply" | "divide":
                sign = 1 if x.op == "multiply" else -1
                exponents = (m + sign * n for m, n in zip(a[1:], b[1:], strict=True))
                return Growth(apply(x.op, a.scale, b.scale), *exponents)
            case "power" | "sqrt" if not depends_on_k(Symbol(x.args[-1])) or x.op == "sqrt":
                n = b.scale if x.op == "power" else Fraction(1, 2)
                return Growth(apply("power", a.scale, n), *(n * m for m in a[1:]))
            case "power" | "exp" if order(b) == (0, 1, 0):
                return Growth(1, 0, b.scale * (apply("log", a.scale) if x.op == "power" else 1))
            case "expm1" if order(a) == (0, 1, 0):
                return Growth(-1) if value(a.scale, point) < 0 else Growth(1, 0, a.scale)
            case "cast" | "negative" | "absolute":
                return b
            case "log1p" | "expm1" | "tanh" if order(a) < (0, 0, 0):
                return a
            case "log" | "log1p" if (0, 0, math.inf) < order(a) < (0, math.inf):
                return Growth(-a.decay, logs=-1)
        return Growth(1)

    return of(step)


def seems_to_diverge(step: Node, point: Mapping[str, Any], exponent: int) -> bool:
    scale, decay, rate, logs = (value(x, point) for x in leading(step, point))
    return scale != 0 and (rate, -exponent * decay, -exponent * logs) >= (0, -1, -1)


def comparisons(
    step: Node, first: int, point: Mapping[str, Any], exponent: int, diverges: bool
) -> Iterator[Comparison]:
    """Series that may lie below (if it diverges) or above the step size, to that exponent."""
    own, border = leading(step, point), Fraction(1, exponent)
    rate, decay, logs = (value(x, point) for x in (own.rate, own.decay, own.logs))
    if rate == 0 and decay == border and logs > 0:  # only the logarithms can tell
        shapes = [own._replace(scale=1)]
    elif diverges:
        shapes = [Growth(1, border), Growth(1, own.decay)]
    elif value(own.scale, point) == 0:
        shapes = [Growth(1, 2)]
    elif rate < 0:
        shapes = [Growth(1, 0, own.rate), Growth(1, 0, own.rate / 2)]
    else:
        shapes = [Growth(1, own.decay)] * (logs >= 0) + [Growth(1, (own.decay + border) / 2)]
    for skipped, slack, shape in product(STARTS, SLACKS, shapes):
        start = first + skipped
        for scale in own.scale, with_inputs(step, {"k": first}):
            scaled = apply("divide" if diverges else "multiply", scale, slack)
            yield Comparison(shape._replace(scale=scaled), start)
