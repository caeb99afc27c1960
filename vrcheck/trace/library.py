"""What traced code gets in place of NumPy, SciPy, `math` and the builtins. Nothing else is pure."""

import builtins
import math
import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from functools import reduce as fold
from typing import Any

import numpy as np

from vrcheck.trace import build
from vrcheck.trace.graph import ANALYTIC, ARITHMETIC, POINTWISE, SORTS, Untraceable
from vrcheck.trace.merged import Merged
from vrcheck.trace.symbol import Substitute, Symbol, apply, array, axes_of, lift, symbol

Function = Callable[..., Any]

UNSET = "what np.empty held"  # an input that no trace may be left with


class Stack:
    """Arrays side by side along a new axis, which can only be reduced away again."""

    def __init__(self, items: Sequence[Any], axis: int = 0) -> None:
        self.items, self.axis = [Symbol(lift(x)) for x in items], axis  # copies, as NumPy makes
        if len({(x.axes, x.dtype in ("real", "int")) for x in map(lift, self.items)}) != 1:
            raise Untraceable("stacked arrays must be alike")

    def _refuse(self, *others: Any) -> Any:
        raise Untraceable("a stack of arrays can only be reduced along its new axis")

    __eq__ = __bool__ = _refuse

    def _fold(self, op: str, axis: int | None) -> Symbol:
        rank = len(lift(self.items[0]).axes) + 1
        if rank > 1 and (axis is None or range(rank)[axis] != range(rank)[self.axis]):
            self._refuse()
        return fold(partial(apply, op), self.items[1:], Symbol(self.items[0].node))

    def sum(self, axis: int | None = None) -> Symbol:
        return self._fold("add", axis)

    def max(self, axis: int | None = None) -> Symbol:
        return self._fold("maximum", axis)

    def min(self, axis: int | None = None) -> Symbol:
        return self._fold("minimum", axis)

    def mean(self, axis: int | None = None) -> Any:
        return self.sum(axis) / len(self.items)


def wrap(x: Any) -> Any:
    if isinstance(x, list | tuple):
        return Stack(x)
    return x if isinstance(x, Symbol | Stack | Merged) else Symbol(lift(x))


def method(name: str) -> Function:
    return lambda x, *args, **options: getattr(wrap(x), name)(*args, **options)


def ufunc(op: str, arity: int) -> Function:
    def function(*xs: Any, dtype: Any = None) -> Symbol:
        if len(xs) != arity:  # one more would be `out`
            raise Untraceable(f"np.{op} is covered with {arity} arguments")
        if dtype is not None and (
            op not in ARITHMETIC | ANALYTIC or full((), 0, dtype).node.dtype != "real"
        ):
            raise Untraceable("dtype= is covered for arithmetic in floats")
        result = apply(op, *(xs if dtype is None else [wrap(x).astype(dtype) for x in xs]))
        return array(result.node) if op == "where" else result

    return function


def scalar(function: Function) -> Function:
    def checked(*xs: Any) -> Any:
        if any(lift(x).axes for x in xs):
            raise Untraceable("a function of numbers is given an array; use NumPy's")
        return function(*xs)

    return checked


def extreme(op: str, builtin: Function) -> Function:
    def function(*xs: Any) -> Any:
        if len(xs) == 1 and isinstance(xs[0], Symbol) and xs[0].ndim == 1:
            return getattr(xs[0], builtin.__name__)()
        items = list(xs[0] if len(xs) == 1 else xs)
        if not any(isinstance(x, Symbol) for x in items):
            return builtin(items)
        return fold(scalar(partial(apply, op)), items)

    return function


def convert(dtype: str, builtin: type) -> Substitute:
    def function(x: Any) -> Any:
        if not isinstance(x, Symbol) or dtype == "bool":
            return builtin(x)
        return Symbol(x.astype(made).node)

    made = Substitute(scalar(function), dtype)
    return made


def asarray(x: Any, dtype: Any = None) -> Any:
    x = wrap(x)
    if isinstance(x, Stack) and dtype is None:
        return x
    return Symbol(x.node, x) if dtype is None else x.astype(dtype, copy=False)


def new_array(x: Any, dtype: Any = None, *, copy: bool = True) -> Any:
    x = asarray(x, dtype)
    return x.copy() if copy and isinstance(x, Symbol) else x


def full(shape: Any, fill_value: Any, dtype: Any = None) -> Symbol:
    filled = array(build.stretch(lift(fill_value), axes_of(shape)))
    return filled if dtype is None else filled.astype(dtype)


def full_like(x: Symbol, fill_value: Any, dtype: Any = None) -> Symbol:
    kept = {"real": "float", "bool": "bool"}.get(x.node.dtype, "int")
    return full(x.shape, fill_value, kept if dtype is None else dtype)


def arange(*ends: Any) -> Any:
    """np.arange(n), np.arange(0, n) or np.arange(1, n + 1), where n is S or A."""
    *start, stop = map(lift, ends)
    if stop.op == "size" and start in ([], [lift(0)]):
        return Symbol(build.arange(stop.value))
    sizes = {build.pointwise("add", build.size(sort), lift(1)): sort for sort in SORTS}
    if stop in sizes and start in ([lift(1)], [lift(1.0)]):
        return Symbol(build.arange(sizes[stop])) + ends[0]
    raise Untraceable("np.arange is covered over the states or the actions")


def eye(n: Any, *, dtype: Any = "float") -> Any:
    return (arange(n)[:, None] == arange(n)).astype(dtype)


def expand_dims(x: Symbol, axis: int) -> Symbol:
    return x[(slice(None),) * range(x.ndim + 1)[axis] + (None,)]


def _keys_along(x: Symbol, indices: Symbol, axis: int) -> tuple[Symbol, ...]:
    if indices.ndim != x.ndim:
        raise Untraceable("the indices need as many axes as the array")
    return tuple(
        indices if n == range(x.ndim)[axis] else Symbol(build.along(arange(size).node, n, x.ndim))
        for n, size in enumerate(x.shape)
    )


def take(x: Symbol, indices: Any, axis: int | None = None) -> Symbol:
    x, before = (x.ravel(), 0) if axis is None else (x, range(x.ndim)[axis])
    return Symbol(x[(slice(None),) * before + (indices,)].node)


def repeat(x: Symbol, repeats: Any, axis: int) -> Symbol:
    if x.node.axes[axis] != 1:
        raise Untraceable("np.repeat is covered along an axis of length 1")
    shape = list(x.shape)
    shape[axis] = repeats
    return full(shape, x)


def einsum(subscripts: str, *operands: Any, optimize: Any = False) -> Symbol:
    given, arrow, kept = subscripts.replace(" ", "").partition("->")
    if not arrow:
        kept = "..." + "".join(sorted(c for c in given if c.isalpha() and given.count(c) == 1))
    pairs = list(zip(given.split(","), map(lift, operands), strict=True))
    unnamed = ["012345"[6 - len(x.axes) + len(names) - 3 :] * ("." in names) for names, x in pairs]
    labels = [names.replace("...", rest) for (names, _), rest in zip(pairs, unnamed, strict=True)]
    if any(unnamed) and "..." not in kept:
        raise Untraceable("'...' must appear in einsum's result too")
    kept = kept.replace("...", max(unnamed, key=len))
    result = build.contract([x for _, x in pairs], labels, kept)
    return Symbol(result, operands[0]) if len(operands) == 1 else array(result)


def tensordot(x: Symbol, y: Symbol, axes: Any = 2) -> Symbol:
    pairs = (list(range(-axes, 0)), list(range(axes))) if isinstance(axes, int) else axes
    left, right = list("abcdef"[: x.ndim]), list("ghijkl"[: y.ndim])
    for i, j in zip(*([n] if isinstance(n, int) else n for n in pairs), strict=True):
        right[j] = left[i]
    return einsum(f"{''.join(left)},{''.join(right)}", x, y)


def logsumexp(a: Any, axis: Any = None, b: Any = None, keepdims: bool = False) -> Any:
    if not a.ndim:
        raise Untraceable("logsumexp of a number")
    if b is None:
        return a._logsumexp(axis, keepdims=keepdims)
    if lift(b).axes:
        return apply("log", (b * apply("exp", a)).sum(axis, keepdims=keepdims))
    return logsumexp(a, axis, keepdims=keepdims) + apply("log", b)


def softmax(x: Symbol, axis: Any = None) -> Any:
    weights = apply("exp", x - x.max(axis, keepdims=True))
    return weights / weights.sum(axis, keepdims=True)


def logaddexp(x: Any, y: Any) -> Any:
    return apply("maximum", x, y) + apply("log1p", apply("exp", -abs(wrap(x) - y)))


def average(x: Any, axis: Any = None, weights: Any = None) -> Any:
    if weights is None:
        return wrap(x).mean(axis)
    if isinstance(x := wrap(x), Stack):
        terms = [w * item for w, item in zip(weights, x.items, strict=True)]
        return Stack(terms, x.axis).sum(axis) / Stack(weights).sum()
    if weights.node.axes == x.node.axes:
        return (x * weights).sum(axis) / weights.sum(axis)
    if weights.node.axes != (x.node.axes[axis],):
        raise Untraceable("the weights fit neither the array nor the axis")
    spread = Symbol(build.along(weights.node, range(x.ndim)[axis], x.ndim))
    return (x * spread).sum(axis) / weights.sum()


def moveaxis(x: Symbol, source: int, destination: int) -> Symbol:
    order = list(range(x.ndim))
    order.insert(range(x.ndim)[destination], order.pop(source))
    return x.transpose(order)


def tile(x: Symbol, reps: Sequence[Any]) -> Symbol:
    x = x[(None,) * (len(reps) - x.ndim)]
    for axis, count in enumerate(reps, start=x.ndim - len(reps)):
        x = x if lift(count) is lift(1) else repeat(x, count, axis)
    return x.copy()


def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    """Of vectors: for a matrix, NumPy means an operator norm."""
    if not isinstance(axis, int) and (axis is not None or x.ndim != 1):
        raise Untraceable("this is the norm of a matrix; use abs(x).max()")
    x = x.astype("float")
    if ord is None or (isinstance(ord, int) and ord == 2):
        return apply("sqrt", (x * x).sum(axis))
    return {1: abs(x).sum, math.inf: abs(x).max}[ord](axis)


METHODS = "sum max min mean var std any all argmax argmin dot copy transpose swapaxes squeeze"
NUMPY: dict[str, Function] = {
    **{op: ufunc(op, getattr(getattr(np, op), "nin", 3)) for op in POINTWISE},
    **{name: method(name) for name in (*METHODS.split(), "reshape", "ravel", "diagonal")},
    **{f"{kind}{op}": method(op) for kind in ("a", "nan") for op in ("max", "min")},
    "fmax": ufunc("maximum", 2),
    "fmin": ufunc("minimum", 2),
    "cosh": lambda x: (apply("exp", x) + apply("exp", -wrap(x))) / 2,
    "exp2": lambda x: 2.0 ** wrap(x),
    "isclose": lambda a, b, rtol=1e-5, atol=1e-8: abs(wrap(a) - b) <= atol + rtol * abs(wrap(b)),
    "inner": lambda x, y: tensordot(x, y, (-1, -1)),
    "vdot": lambda x, y: tensordot(x, y, [range(max(x.ndim, y.ndim))] * 2),
    "outer": lambda x, y: x.ravel()[:, None] * y.ravel(),
    "moveaxis": moveaxis,
    "tile": tile,
    "fabs": lambda x: abs(wrap(x)).astype("float"),
    "greater": lambda x, y: wrap(x) > y,
    "greater_equal": lambda x, y: wrap(x) >= y,
    "not_equal": lambda x, y: wrap(x) != y,
    "square": lambda x: wrap(x) * x,
    "sign": lambda x: apply("where", wrap(x) > 0, 1, apply("where", wrap(x) < 0, -1, 0)),
    "log2": lambda x: apply("log", x) / apply("log", 2),
    "log10": lambda x: apply("log", x) / apply("log", 10),
    "logaddexp": logaddexp,
    "clip": lambda a, a_min, a_max: wrap(a).clip(a_min, a_max),
    "ptp": lambda x, axis=None, **options: x.max(axis, **options) - x.min(axis, **options),
    "count_nonzero": lambda x, axis=None, **options: x.astype("bool").sum(axis, **options),
    "average": average,
    "matmul": lambda x, y: x @ y,
    "einsum": einsum,
    "tensordot": tensordot,
    "asarray": asarray,
    "array": new_array,
    "stack": lambda arrays, axis=0: Stack(list(arrays), axis),
    "full": full,
    "zeros": lambda shape, dtype="float": full(shape, 0, dtype or "float"),
    "ones": lambda shape, dtype="float": full(shape, 1, dtype or "float"),
    "empty": lambda shape, dtype="float": full(shape, symbol(UNSET), dtype or "float"),
    "empty_like": lambda x, dtype=None: full_like(x, symbol(UNSET), dtype),
    "full_like": full_like,
    "zeros_like": lambda x, dtype=None: full_like(x, 0, dtype),
    "ones_like": lambda x, dtype=None: full_like(x, 1, dtype),
    "arange": arange,
    "eye": eye,
    "identity": eye,
    "shape": lambda x: wrap(x).shape,
    "expand_dims": expand_dims,
    "broadcast_to": lambda x, shape: Symbol(full(shape, x).node, wrap(x)),
    "repeat": repeat,
    "take": take,
    "take_along_axis": lambda x, indices, axis=-1: x[_keys_along(x, indices, axis)],
    "put_along_axis": lambda x, indices, values, axis: x.__setitem__(
        _keys_along(x, indices, axis), values
    ),
}
SCIPY: dict[str, Function] = {
    "logsumexp": logsumexp,
    "softmax": softmax,
    "log_softmax": lambda x, axis=None: x - logsumexp(x, axis, keepdims=True),
    "expit": lambda x: 1 / (1 + apply("exp", -x)),
}
MATH: dict[str, Function] = {
    **{name: scalar(NUMPY[name]) for name in ("sqrt", "exp", "log", "log1p", "expm1", "tanh")},
    **{name: scalar(NUMPY[name]) for name in ("log2", "log10", "fabs")},
    "pow": scalar(lambda x, y: wrap(x).astype("float") ** y),
}
BUILTINS: dict[str, Function] = {
    "len": lambda x: x.shape[0] if isinstance(x, Symbol) else len(x),
    "max": extreme("maximum", max),
    "min": extreme("minimum", min),
    "sum": lambda x, start=0: start + x.sum(0) if isinstance(x, Symbol) else sum(x, start),
    "pow": lambda x, y: x**y,
}
# These see a symbol only through methods that it refuses or records.
UNCHANGED = (abs, range, zip, enumerate, reversed, list, tuple, partial, fold, ValueError)
DTYPES = {float: "real", np.float64: "real", int: "int", np.int64: "int", bool: "bool"}


@cache
def _substitutes(scipy: Any) -> dict[int, Any]:
    tables = (np, NUMPY), (math, MATH), (builtins, BUILTINS), (scipy, SCIPY if scipy else {})
    folds = {"add": "sum", "maximum": "max", "minimum": "min", "logaddexp": "_logsumexp"}
    return {
        id(np.linalg.norm): Substitute(norm),
        **{id(getattr(m, name)): Substitute(f) for m, table in tables for name, f in table.items()},
        **{id(getattr(np, u)): Substitute(NUMPY[u], fold=method(m)) for u, m in folds.items()},
        **{id(kind): convert(dtype, kind) for kind, dtype in DTYPES.items()},
        **{id(function): function for function in UNCHANGED},
    }


def substitute(x: object) -> Any:
    """What stands for this library object, or None. Code that reaches SciPy has imported it."""
    return _substitutes(sys.modules.get("scipy.special")).get(id(x))
