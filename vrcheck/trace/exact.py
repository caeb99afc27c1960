"""A graph's value over the reals: rational where it can be, else enclosed in an interval."""

import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx, fmpq

from vrcheck.trace.evaluate import Inputs, evaluate
from vrcheck.trace.graph import SORTS, Node

PRECISIONS = (320, 2560)  # bits
ACCURACY = 2.0**-160  # of an interval's midpoint, relative to it or to the caller's scale
LARGEST_EXPONENT = 20_000  # bits; a number further from 1 is not written out as a fraction


class Undefined(ArithmeticError):
    """The real value does not exist, as for 1/0 or the logarithm of a negative number."""


class Undecided(ArithmeticError):
    """The intervals are too wide to tell."""


def sign(x: Any) -> int:
    if not (x > 0 or x < 0 or x == 0):  # all three are false of an interval around zero
        raise Undecided
    return int(x > 0) - int(x < 0)


def maximum(x: Any, y: Any) -> Any:
    if x >= y or y >= x:
        return x if x >= y else y
    return arb(x).union(arb(y))


def power(x: Any, y: Any) -> Any:
    whole = isinstance(y, fmpq) and y.q == 1
    if whole and y >= 0 and isinstance(x, arb):
        return x ** int(y.p)
    if sign(x) == 0:
        return None if sign(y) < 0 else fmpq(int(sign(y) == 0))
    if whole:
        small = isinstance(x, fmpq) and abs(y) * x.height_bits() < 10 * LARGEST_EXPONENT
        return (x if small else arb(x)) ** int(y.p)
    if sign(x) < 0 and isinstance(y, arb):
        raise Undecided
    return arb(x) ** arb(y) if sign(x) > 0 else None


# None is an undefined value, which `where` may yet leave unused.
SCALAR: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negative": operator.neg,
    "absolute": abs,
    "maximum": maximum,
    "minimum": lambda x, y: -maximum(-x, -y),
    "divide": lambda x, y: x / y if sign(y) else None,
    "power": power,
    "remainder": lambda x, y: x - y * (x / y).floor() if sign(y) else None,
    "sqrt": lambda x: arb(x).sqrt() if sign(x) >= 0 else None,
    "exp": lambda x: arb(x).exp(),
    "expm1": lambda x: arb(x).expm1(),
    "tanh": lambda x: arb(x).tanh(),
    "log": lambda x: arb(x).log() if sign(x) > 0 else None,
    "log1p": lambda x: arb(x).log1p() if sign(x + 1) > 0 else None,
    "less": lambda x, y: sign(y - x) > 0,
    "less_equal": lambda x, y: sign(y - x) >= 0,
    "equal": lambda x, y: sign(y - x) == 0,
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_not": operator.not_,
}
FOLDS = {"sum": "add", "max": "maximum", "min": "minimum"}


def entrywise(function: Callable[..., Any], *xs: Any) -> Any:
    def strict(*entries: Any) -> Any:
        return None if any(x is None for x in entries) else function(*entries)

    return np.asarray(np.frompyfunc(strict, len(xs), 1)(*xs), object)


def fold(op: str, x: Any, axis: int) -> Any:
    total, *rest = np.moveaxis(x, axis, 0)
    for each in rest:
        total = entrywise(SCALAR[op], total, each)
    return np.asarray(total, object)


def rational(x: Any) -> fmpq:
    if isinstance(x, float):
        return fmpq(*x.as_integer_ratio())
    return fmpq(int(x.numerator), int(x.denominator))


def first_largest(row: Any) -> int:
    if any(x is None for x in row):
        raise Undecided  # NumPy picks the NaN, which the reals have no word for
    best = 0
    for i in range(1, len(row)):
        best = i if sign(row[i] - row[best]) > 0 else best
    return best


def in_reals(x: Node, *operands: Any) -> Any:
    if x.op == "const":
        return np.asarray(bool(x.value) if x.dtype == "bool" else rational(x.value), object)
    if x.op == "cast" and x.args[0].dtype == "int":
        return operands[0]
    if x.op in ("input", "kernel", "size", "cast"):
        return entrywise(rational, operands[0])
    if x.op == "where":
        test, first, second = operands
        if x.dtype in SORTS:
            return np.where(np.asarray(test, bool), first, second)
        return np.where(np.equal(test, None), None, np.where(test, first, second))  # type: ignore[call-overload]
    if x.op in FOLDS:
        return fold(FOLDS[x.op], operands[0], x.value)
    if x.op == "logsumexp":
        total = fold("add", entrywise(SCALAR["exp"], operands[0]), x.value)
        return entrywise(SCALAR["log"], total)
    if x.op in ("argmax", "argmin"):
        rows = operands[0] if x.op == "argmax" else entrywise(operator.neg, operands[0])
        return np.apply_along_axis(first_largest, x.value, rows)
    return entrywise(SCALAR[x.op], *operands)


def midpoint(x: Any, scale: float) -> Fraction:
    if isinstance(x, fmpq):
        return Fraction(int(x.p), int(x.q))
    if not x.is_finite() or not x.rad() <= ACCURACY * (abs(x.mid()) + scale):
        raise Undecided
    mantissa, exponent = map(int, x.mid().man_exp())
    if abs(exponent) > LARGEST_EXPONENT:
        raise Undecided
    return mantissa * Fraction(2) ** exponent


def real_value(root: Node, inputs: Inputs, scale: float = 0) -> tuple[Any, bool]:
    """An array of Fractions, and whether they are the value itself or only within ACCURACY."""
    for bits in PRECISIONS:
        try:
            with ctx.workprec(bits):
                entries = np.asarray(evaluate([root], inputs, in_reals)[0], object)
                if any(x is None for x in entries.flat):
                    raise Undefined("the value is undefined")
                exact = all(isinstance(x, fmpq) or x.is_exact() for x in entries.flat)
                return entrywise(lambda x: midpoint(x, scale), entries), exact
        except Undecided:
            continue
    raise Undecided
