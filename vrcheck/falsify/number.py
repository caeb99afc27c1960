"""Exact numbers that NumPy code can run on, for subjects and laws that are not traced."""

import operator
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, ctx
lazy from mpmath.libmp import to_rational

from vrcheck.falsify.outcome import Inexact
from vrcheck.mdp.arrays import fraction
from vrcheck.trace.exact import PRECISIONS, SCALAR, Undecided, Undefined, midpoint, rational

MOST_WORK = 2_000_000  # operations on short numbers, which take some seconds


@dataclass
class Account:
    """Of the exact run in progress."""

    work: int = 0
    approximated: bool = False  # a root, an exponential or a logarithm has been cut short


_account: ContextVar[Account | None] = ContextVar("account", default=None)


@contextmanager
def accounted() -> Iterator[Account]:
    """Outside such a run an exact number turns into a float, should a subject have kept one."""
    token = _account.set(account := Account())
    try:
        yield account
    finally:
        _account.reset(token)


def _plain(x: Any) -> Fraction:
    if isinstance(x, float) and not np.isfinite(x):
        raise Inexact
    return x if isinstance(x, Fraction) else fraction(x)


def _arithmetic(name: str) -> Callable[..., Any]:
    def method(x: Exact, *others: Any) -> Any:
        if others and not isinstance(others[0], int | float | Fraction | np.number):
            return NotImplemented
        result = getattr(Fraction, name)(x, *map(_plain, others))
        if (spent := _account.get()) is None:
            return float(result)
        spent.work += 1 + (result.denominator.bit_length() // 1500) ** 2
        if spent.work > MOST_WORK:  # an iteration, whose fractions grow and grow
            raise Inexact
        return Exact(result)

    return method


def _comparison(name: str) -> Callable[..., Any]:
    def method(x: Exact, y: Any) -> Any:
        finite = isinstance(y, float) and np.isfinite(y)
        return getattr(Fraction, f"__{name}__")(x, fraction(y) if finite else y)

    return method


def _analytic(op: str, reflected: bool = False) -> Callable[..., Any]:
    def method(*xs: Any) -> Any:
        if any(isinstance(x, np.ndarray) for x in xs):
            return NotImplemented
        with ctx.workprec(PRECISIONS[0]):
            value = SCALAR[op](*(rational(_plain(x)) for x in (xs[::-1] if reflected else xs)))
            if value is None:
                raise Undefined(f"{op} is undefined here")
            if isinstance(value, arb) and not value.is_exact() and (spent := _account.get()):
                spent.approximated = True
            try:
                return Exact(midpoint(value, 0))
            except Undecided:
                raise Inexact from None

    return method


class Exact(Fraction):
    """A float that it meets means its shortest decimal, and it refuses to become one."""

    __slots__ = ()
    __hash__ = Fraction.__hash__

    __add__, __radd__ = _arithmetic("__add__"), _arithmetic("__radd__")
    __sub__, __rsub__ = _arithmetic("__sub__"), _arithmetic("__rsub__")
    __mul__, __rmul__ = _arithmetic("__mul__"), _arithmetic("__rmul__")
    __truediv__, __rtruediv__ = _arithmetic("__truediv__"), _arithmetic("__rtruediv__")
    __neg__, __pos__, __abs__ = map(_arithmetic, ("__neg__", "__pos__", "__abs__"))
    __lt__, __le__, __eq__, __ge__, __gt__ = map(_comparison, ("lt", "le", "eq", "ge", "gt"))
    __pow__, __rpow__ = _analytic("power"), _analytic("power", reflected=True)
    # NumPy looks these up on the entries of an object array.
    sqrt, exp, log = map(_analytic, ("sqrt", "exp", "log"))
    expm1, log1p, tanh = map(_analytic, ("expm1", "log1p", "tanh"))

    def rint(self) -> Exact:
        return Exact(round(self))

    def __float__(self) -> float:
        if _account.get():
            raise Inexact
        return self.numerator / self.denominator

    def __index__(self) -> int:
        if self.denominator != 1:
            raise Inexact
        return operator.index(self.numerator)


def meant(x: Any) -> Fraction:
    """The number that a float of a case stands for: a simple fraction, or its shortest decimal."""
    if isinstance(x, float) and 1e-3 < abs(x) < 1e3:
        simple = Fraction(x).limit_denominator(1000)
        if float(simple) == x:
            return simple
    return _plain(x)


def each(convert: Callable[[Any], Any], x: Any) -> Any:
    """Convert a number, or every entry of an array into an object array."""
    return np.frompyfunc(convert, 1, 1)(np.asarray(x, object))


def exact(x: Any) -> Any:
    return each(lambda entry: Exact(_plain(entry)), x)


def plain(x: Any) -> Any:
    return each(lambda entry: Fraction(*_plain(entry).as_integer_ratio()), x)


def ends(x: Any) -> tuple[Fraction, Fraction]:
    """The ends of one of mpmath's intervals, or a number twice."""
    if not hasattr(x, "_mpi_"):
        return _plain(x), _plain(x)

    low, high = (Fraction(*map(int, to_rational(end))) for end in x._mpi_)
    return low, high
