"""States and actions as one axis, as in P.reshape(S * A, S) @ v, until it is reshaped back."""

import operator
from collections.abc import Callable
from typing import Any

from vrcheck.trace import build
from vrcheck.trace.graph import KERNEL, TABLE, Node, Untraceable


def _operator(function: Callable[[Any, Any], Any], reflected: bool = False) -> Any:
    def method(x: Merged, y: Any) -> Merged:
        alike = isinstance(y, Merged) and y._apart.ndim == x._apart.ndim
        if not alike and (isinstance(y, Merged) or getattr(y, "shape", None)):
            x._refuse()
        pair = x._apart, y._apart if alike else y
        return Merged(function(*(pair[::-1] if reflected else pair)))

    return method


class Merged:
    """Holds a symbol of axes (S, A) or (S, A, S), and allows little but arithmetic."""

    __array_ufunc__ = None
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, apart: Any) -> None:
        self._apart = apart

    @staticmethod
    def of(x: Any, shape: list[Node]) -> Merged:
        """x.reshape(shape), where -1 stands for the length that is left."""
        S, A, rest = build.size("S"), build.size("A"), build.constant(-1)
        pairs = (build.pointwise("multiply", S, A), build.pointwise("multiply", A, S), rest)
        following = [[S], [rest]] if x.node.axes == KERNEL else [[]] * (x.node.axes == TABLE)
        if not shape or shape[0] not in pairs or shape[1:] not in following or shape == [rest] * 2:
            raise Untraceable("this reshape mixes states and actions; keep them apart")
        return Merged(x[...])

    def _refuse(self, *others: Any) -> Any:
        raise Untraceable("states and actions share an axis here; reshape to (S, A) first")

    __add__, __radd__ = _operator(operator.add), _operator(operator.add, reflected=True)
    __sub__, __rsub__ = _operator(operator.sub), _operator(operator.sub, reflected=True)
    __mul__, __rmul__ = _operator(operator.mul), _operator(operator.mul, reflected=True)
    __eq__ = __bool__ = __iadd__ = __isub__ = __imul__ = _refuse

    def dot(self, v: Any) -> Merged:
        if self._apart.ndim != 3 or isinstance(v, Merged) or v.ndim != 1:
            self._refuse()
        return Merged(self._apart @ v)

    __matmul__ = dot

    def reshape(self, *shape: Any) -> Any:
        back = self._apart.reshape(*shape)
        return self._refuse() if isinstance(back, Merged) else back
