"""Arrays of floats or of Fractions, made from whatever the caller passed."""

import math
from fractions import Fraction
from numbers import Integral, Rational
from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput

Array = Any  # floats, or an object array of Fractions; a kernel may also be a SciPy sparse array

EPS = 2.0**-52
MAX_DENSE = 2**27  # entries of a dense array that we build: 1 GiB of floats


def is_sparse(x: Any) -> bool:
    """Whether x is one of SciPy's sparse arrays or matrices, without importing SciPy."""
    return hasattr(x, "tocsr")


def is_exact(x: Array) -> bool:
    return bool(x.dtype == object)


def fraction(x: Any) -> Fraction:
    """A number as a Fraction. A float means its shortest decimal."""
    if type(x) is Fraction:
        return x
    if isinstance(x, Rational):
        return Fraction(int(x.numerator), int(x.denominator))
    return Fraction(repr(float(x)))


def fractions(x: Array) -> Array:
    """An object array of Fractions. Zeros share one object, since kernels are mostly zeros."""
    result = np.full(x.shape, Fraction(0))
    where = x != 0
    result[where] = [fraction(entry) for entry in x[where].tolist()]
    return result


def numbers(name: str, x: Any, *, fresh: bool = True) -> Array:
    """An array of real numbers: Fractions if x holds any, else floats or integers.

    It may be x itself only if `fresh` is false.
    """
    try:
        array = np.array(x, order="C", copy=fresh or None)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"it holds {array.dtype.name}")
        if array.dtype.kind != "O":
            return array
        floats = array.astype(float)
    except (TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} must be a rectangular array of real numbers: {error}") from None
    exact = np.isfinite(floats).all() and any(isinstance(x, Fraction) for x in array.flat)
    return fractions(array) if exact else floats


def indices(name: str, x: Any) -> Array:
    """A list of states or actions, by number."""
    array = numbers(name, x, fresh=False)
    if array.ndim != 1 or not array.size:
        raise InvalidInput(
            f"{name} must be a list of numbers, not an array of shape {array.shape}."
        )
    wrong = array[~((array >= 0) & (array < 2**31) & (np.floor(array) == array))]
    if wrong.size:
        raise InvalidInput(f"{name} holds {wrong[0]}, which is no number of a state or an action.")
    return array.astype(np.int32)


def flags(name: str, x: Any) -> Array:
    """An array of true and false, which may be written 1 and 0."""
    array = numbers(name, x, fresh=False)
    wrong = array[(array != 0) & (array != 1)]
    if wrong.size:
        raise InvalidInput(f"{name} holds {wrong[0]}, which is neither true nor false.")
    return array != 0


def whole(name: str, n: Any, least: int = 1, most: float = math.inf) -> int:
    """A count, which may be written 1e6."""
    if not (isinstance(n, Integral) or (isinstance(n, float) and n.is_integer())) or int(n) < least:
        raise InvalidInput(f"{name} must be a whole number ≥ {least}, not {n!r}.")
    if int(n) > most:
        raise InvalidInput(f"{name} must be at most {most:,}, not {n:,}.")
    return int(n)


def dense(rows: Array) -> Array:
    """An (S·A, S) kernel as a dense matrix."""
    if not is_sparse(rows):
        return rows
    S = rows.shape[1]
    require_dense_fits("mdp.P", (S, rows.shape[0] // S, S))
    return rows.toarray()


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def require_finite(name: str, x: Array) -> None:
    if not is_exact(x) and not np.isfinite(x).all():
        index = np.argwhere(~np.isfinite(x))[0].tolist()
        raise InvalidInput(f"{name}{index} is {x[tuple(index)]}, not a finite number.")


def require_dense_fits(name: str, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MAX_DENSE:
        raise InvalidInput(
            f"{name} would be a dense array of shape {shape}, with {math.prod(shape):,} entries. "
            f"The limit is {MAX_DENSE:,}."
        )
