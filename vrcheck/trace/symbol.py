"""The stand-in for an array that records what is done to it, and refuses what it cannot record."""

import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from vrcheck.trace import build, indexing
from vrcheck.trace.graph import Axes, Axis, Node, Untraceable, node, walk
from vrcheck.trace.merged import Merged
from vrcheck.trace.rounding import rounded


@dataclass(frozen=True, eq=False)
class Substitute:
    """Stands for a library function, or for a dtype. It cannot be compared with another."""

    function: Callable[..., Any]
    dtype: str | None = None
    fold: Callable[..., Any] | None = None  # a ufunc's `reduce`

    def __call__(self, *args: Any, **options: Any) -> Any:
        return self.function(*args, **options)

    def reduce(self, x: Any, axis: Any = 0, **options: Any) -> Any:
        if self.fold is None:
            raise Untraceable("reduce is covered for add, maximum, minimum and logaddexp")
        return self.fold(x, axis, **options)

    def __eq__(self, other: object) -> bool:
        raise Untraceable("functions are compared")


def lift(x: Any) -> Node:
    return x.node if isinstance(x, Symbol) else build.constant(x)


def apply(op: str, *xs: Any) -> Symbol:
    return Symbol(build.pointwise(op, *map(lift, xs)))


def symbol(name: str, axes: Axes = (), dtype: str = "real") -> Symbol:
    return Symbol(node("input", axes=axes, dtype=dtype, value=name))


def axes_of(shape: Any) -> Axes:
    def axis(n: Node) -> Axis:
        if n.op == "size" or (n.op == "const" and n.dtype == "int" and n.value == 1):
            return n.value if n.op == "size" else 1
        raise Untraceable("an axis must have the length of the states, of the actions, or 1")

    return tuple(axis(lift(n)) for n in (shape if isinstance(shape, tuple | list) else [shape]))


def _refuse(message: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **options: Any) -> NoReturn:
        raise Untraceable(message)

    return refuse


def _operators(op: str) -> tuple[Any, Any, Any]:
    def in_place(x: Symbol, y: Any) -> Symbol:
        result = apply(op, x, y)
        if not x.ndim and x.base is None:  # a number, which Python rebinds
            return result
        x[...] = result
        return x

    def forward(x: Symbol, y: Any) -> Any:
        return NotImplemented if isinstance(y, Merged) else apply(op, x, y)

    return forward, lambda x, y: apply(op, y, x), in_place


def _logic(op: str) -> Callable[..., Symbol]:
    def method(*xs: Any) -> Symbol:
        nodes = [lift(x) for x in xs]
        if any(x.dtype != "bool" for x in nodes) or (op == "logical_not" and not nodes[0].axes):
            raise Untraceable("bitwise arithmetic; use np.logical_and, _or or _not")
        return apply(op, *xs)

    return method


def _reduction(op: str) -> Callable[..., Symbol]:
    def method(x: Symbol, axis: Any = None, *, keepdims: bool = False, initial: Any = None) -> Any:
        if initial is not None:
            joined = {"sum": "add", "max": "maximum", "min": "minimum"}[op]
            if x.node.dtype != "real":  # NumPy would round `initial`
                raise Untraceable("initial= is covered on floats")
            return apply(joined, method(x, axis, keepdims=keepdims), initial)
        chosen = x._chosen(axis)
        if op.startswith("arg") and len(chosen) != 1:
            raise Untraceable(f"{op} needs an axis")
        result = x.node
        for n in reversed(chosen):
            result = build.reduce(op, result, n)
        if keepdims:
            others = iter(range(x.ndim))
            sources = [None if n in chosen else next(others) for n in range(x.ndim)]
            result = build.view(result, sources)
        return Symbol(result)

    return method


class Symbol:
    """Editing in place is followed only where no other array can see the edit."""

    __array_ufunc__ = None  # NumPy's scalars then defer to the reflected operators
    __hash__ = None  # type: ignore[assignment]

    def __init__(
        self, node: Node, base: Any = None, keys: list[indexing.Key] | None = None
    ) -> None:
        self.node = node
        self.base = base  # whatever else may hold the same memory
        self.keys = keys  # if it is base[keys]
        self.views: list[weakref.ref[Symbol]] = []
        if isinstance(base, Symbol):
            base.views.append(weakref.ref(self))

    __add__, __radd__, __iadd__ = _operators("add")
    __sub__, __rsub__, __isub__ = _operators("subtract")
    __mul__, __rmul__, __imul__ = _operators("multiply")
    __truediv__, __rtruediv__, __itruediv__ = _operators("divide")
    __pow__, __rpow__, __ipow__ = _operators("power")
    __mod__, __rmod__, __imod__ = _operators("remainder")
    __lt__, __gt__, _ = _operators("less")
    __le__, __ge__, _ = _operators("less_equal")
    __eq__, _, _ = _operators("equal")
    __and__ = __rand__ = _logic("logical_and")
    __or__ = __ror__ = _logic("logical_or")
    __invert__ = _logic("logical_not")
    __iand__ = __ior__ = __imatmul__ = _refuse("this edit in place is not covered; write x = x ...")
    __iter__ = __index__ = __len__ = _refuse(
        "a loop of varying length; use whole-array operations, such as q.max(axis=1)"
    )
    __float__ = __int__ = __array__ = __str__ = _refuse("a value leaves NumPy's arrays")
    __floordiv__ = __rfloordiv__ = _refuse("// is not covered")

    sum, max, min = _reduction("sum"), _reduction("max"), _reduction("min")
    argmax, argmin = _reduction("argmax"), _reduction("argmin")
    _logsumexp = _reduction("logsumexp")

    def __ne__(self, other: Any) -> Any:
        return apply("logical_not", self == other)

    def __neg__(self) -> Symbol:
        return apply("negative", self)

    def __abs__(self) -> Symbol:
        return apply("absolute", self)

    def __matmul__(self, other: Any) -> Symbol:
        return Symbol(build.matmul(self.node, lift(other)))

    def __bool__(self) -> bool:
        x = build.truth(self.node)
        if x.op == "equal" and x.args[0] is x.args[1] and x.args[0].op == "size":
            return True
        if all(each.args or each.op == "const" for each in walk([x])) and not x.axes:
            found = rounded(x, {})
            if not found.fragile:  # floats, fractions and the reals then agree
                return bool(found.value)
        raise Untraceable("Python's `if` depends on a value; use np.where, np.maximum or np.clip")

    def __getitem__(self, key: Any) -> Symbol:
        keys = _keys(key)
        result = indexing.read(self.node, keys)
        # Where an array without axes is involved, NumPy may give a view or a copy.
        parts = key if isinstance(key, tuple) else (key,)
        if not self.ndim or any(isinstance(k, Symbol) and k._is_array_without_axes for k in parts):
            return Symbol(result, self)
        copied = any(isinstance(k, Node) and k.axes for k in keys)
        number = not result.axes and all(isinstance(k, Node) for k in keys)
        return Symbol(result) if copied or number else Symbol(result, self, keys)

    def __setitem__(self, key: Any, value: Any) -> None:
        value, dtype = lift(value), self.node.dtype
        if dtype != "real" and value.dtype != dtype:
            raise Untraceable("a value changes type as it is stored; make the array of floats")
        self._write(_keys(key), build.number(value, "real") if dtype == "real" else value)

    def _write(self, keys: list[indexing.Key], value: Node, through: Symbol | None = None) -> None:
        """An edit of x[s] is an edit of x, as long as no third array looks on."""
        watched = any(view() is not None and view() is not through for view in self.views)
        if watched or (self.base is not None and self.keys is None):
            raise Untraceable("an array that shares its memory is edited; make a new one instead")
        self.node = indexing.write(self.node, keys, value)
        if self.keys is not None:
            self.base._write(self.keys, self.node, self)

    @property
    def _is_array_without_axes(self) -> bool:
        return not self.ndim and self.base is not None

    def _chosen(self, axis: Any) -> list[int]:
        listed = range(self.ndim) if axis is None else axis if isinstance(axis, tuple) else [axis]
        return sorted(range(self.ndim)[n] for n in listed)

    @property
    def ndim(self) -> int:
        return len(self.node.axes)

    @property
    def shape(self) -> tuple[Any, ...]:
        return tuple(Symbol(build.size(a)) if isinstance(a, str) else 1 for a in self.node.axes)

    @property
    def size(self) -> Any:
        return self._count(None)

    @property
    def T(self) -> Symbol:
        return self.transpose()

    def _count(self, axis: Any) -> Any:
        first, *rest = [self.shape[n] for n in self._chosen(axis)] or [1]
        return math.prod(rest, start=first)

    def mean(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return self.sum(axis, keepdims=keepdims) / self._count(axis)

    def var(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return ((self - self.mean(axis, keepdims=True)) ** 2).mean(axis, keepdims=keepdims)

    def std(self, axis: Any = None, *, keepdims: bool = False) -> Symbol:
        return apply("sqrt", self.var(axis, keepdims=keepdims))

    def any(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return self.astype("bool").astype("int").max(axis, keepdims=keepdims) > 0

    def all(self, axis: Any = None, *, keepdims: bool = False) -> Any:
        return self.astype("bool").astype("int").min(axis, keepdims=keepdims) > 0

    def clip(self, min: Any = None, max: Any = None) -> Symbol:
        result = self.copy()
        for op, end, open_end in ("maximum", min, -math.inf), ("minimum", max, math.inf):
            if end is not None and not (isinstance(end, float) and end == open_end):
                result = apply(op, result, end)
        return result

    def dot(self, other: Any) -> Any:
        if len(lift(other).axes) > 2:
            raise Untraceable("dot with three axes on its right; use np.einsum")
        return self @ other

    def copy(self) -> Symbol:
        return array(self.node)

    def astype(self, dtype: Any, *, copy: bool = True) -> Symbol:
        names = {"float": "real", "float64": "real", "int": "int", "bool": "bool"}
        wanted = dtype.dtype if isinstance(dtype, Substitute) else names.get(dtype)
        x = self.node
        if wanted is None or (wanted, x.dtype) == ("int", "real"):
            raise Untraceable("this conversion rounds")
        if wanted == "bool":
            x = build.truth(x)
        elif wanted == "real" or x.dtype == "bool":
            x = build.number(x, wanted)
        return array(x) if copy else Symbol(x, self)

    def transpose(self, *order: Any) -> Symbol:
        order = tuple(order[0]) if order and isinstance(order[0], tuple | list) else order
        sources = [range(self.ndim)[n] for n in order or reversed(range(self.ndim))]
        if sorted(sources) != list(range(self.ndim)):
            raise Untraceable("transpose needs each axis once")
        return Symbol(build.view(self.node, sources), self)

    def diagonal(self, *, axis1: int = 0, axis2: int = 1) -> Symbol:
        labels = list("abcdef"[: self.ndim])
        labels[axis2] = shared = labels[axis1]
        kept = "".join(c for c in labels if c != shared) + shared
        if len(kept) != self.ndim - 1:
            raise Untraceable("a diagonal needs two axes")
        return Symbol(build.contract([self.node], ["".join(labels)], kept), self)

    def item(self) -> Symbol:
        if self.ndim:
            raise Untraceable("item() of an array works at one size only")
        return Symbol(self.node)

    def swapaxes(self, first: int, second: int) -> Symbol:
        order = list(range(self.ndim))
        order[first], order[second] = order[second], order[first]
        return self.transpose(order)

    def squeeze(self, axis: Any = None) -> Symbol:
        chosen = self._chosen(axis)
        if any(self.node.axes[n] != 1 for n in chosen):
            raise Untraceable(
                "squeeze also drops the states or actions if there is one; give axis="
            )
        return Symbol(build.view(self.node, [n for n in range(self.ndim) if n not in chosen]), self)

    def reshape(self, *shape: Any) -> Any:
        """Axes of length 1 may come and go, and states and actions may merge for a while."""
        lengths = [lift(n) for n in (shape[0] if isinstance(shape[0], tuple | list) else shape)]
        long = [n for n, axis in enumerate(self.node.axes) if axis != 1]
        slots = [n for n, length in enumerate(lengths) if length is not lift(1)]
        if len(slots) != len(long):
            return Merged.of(self, lengths)
        moved = dict(zip(slots, long, strict=True))
        if any(lengths[to] not in (lift(-1), lift(self.shape[n])) for to, n in moved.items()):
            raise Untraceable("this reshape mixes states and actions; use transpose")
        return Symbol(build.view(self.node, [moved.get(n) for n in range(len(lengths))]), self)

    def ravel(self) -> Any:
        return self.reshape(-1)

    def flatten(self) -> Any:
        return self.copy().ravel()


def array(x: Node) -> Symbol:
    """A new array. One without axes can be edited, unlike a number, so it counts as shared."""
    return Symbol(x, None if x.axes else Symbol)


def _keys(key: Any) -> list[indexing.Key]:
    keys = key if isinstance(key, tuple) else (key,)
    return [k if k is None or k is ... or isinstance(k, slice) else lift(k) for k in keys]
