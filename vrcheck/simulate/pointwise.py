"""NumPy's pointwise functions as vector code.

Arithmetic gives NumPy's bits. The C library takes one number at a time, so the transcendental
functions are series here, right to a few units in the last place and alike on every processor.
"""

import math
import struct
from collections.abc import Callable, Sequence
from functools import partial, reduce

from vrcheck.simulate.lanes import Builder, Value

LN2 = 0.693147180559945309417
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # n·LN2_HIGH is exact
ROUNDER = 1.5 * 2.0**52  # adding it rounds to a whole number, and leaves that in the low bits
FRACTION_BITS, BIAS = 52, 1023


def extreme(order: str, b: Builder, x: Value, y: Value, *, finite: bool = False) -> Value:
    """The maximum (">") or the minimum ("<"). NaN wins, unless both are known to be finite."""
    wins = b.fcmp_ordered(order, x, y)
    return b.select(wins if finite else b.or_(wins, b.fcmp_unordered("uno", x, x)), x, y)


def exp(b: Builder, x: Value) -> Value:
    """2ⁿ·e^r, with |r| ≤ ln(2)/2."""
    for order, limit in ("<", 710.0), (">", -746.0):  # past these it is ∞ or 0 anyway
        x = extreme(order, b, b.real(limit), x, finite=True)
    rounded = b.intrinsic("fma", x, b.real(1 / LN2), b.real(ROUNDER))
    n = b.fsub(rounded, b.real(ROUNDER))
    r = b.intrinsic("fma", n, b.real(-LN2_LOW), b.intrinsic("fma", n, b.real(-LN2_HIGH), x))
    result = b.intrinsic("fma", r, _expm1_over_x(b, r), b.real(1.0))
    # In two halves, since 2ⁿ itself may overflow or underflow where the result does not.
    whole = b.sub(b.bitcast(rounded, b.words), b.word(_bits(ROUNDER) - 2 * BIAS))
    half = b.lshr(whole, b.word(1))
    for exponent in half, b.sub(whole, half):
        result = b.fmul(result, b.bitcast(b.shl(exponent, b.word(FRACTION_BITS)), b.floats))
    return result


def log(b: Builder, x: Value) -> Value:
    """n·ln 2 + ln(1 + f), with 1 + f between √½ and √2, and ln(1 + f) = 2·atanh(f/(2 + f))."""
    subnormal = b.fcmp_ordered("<", x, b.real(2.0**-1022))
    bits = b.bitcast(b.select(subnormal, b.fmul(x, b.real(2.0**54)), x), b.words)
    exponent = b.ashr(b.sub(bits, b.word(_bits(math.sqrt(0.5)))), b.word(FRACTION_BITS))
    scaled = b.bitcast(b.sub(bits, b.shl(exponent, b.word(FRACTION_BITS))), b.floats)
    n = b.fsub(b.sitofp(exponent, b.floats), b.select(subnormal, b.real(54.0), b.real(0.0)))
    f = b.fsub(scaled, b.real(1.0))
    s = b.fdiv(f, b.fadd(f, b.real(2.0)))
    square = b.fmul(s, s)
    rest = b.fmul(square, _series(b, square, [2 / (2 * j + 3) for j in range(10)]))
    result = b.intrinsic("fma", n, b.real(LN2), b.intrinsic("fma", s, b.fsub(rest, f), f))
    edge = b.select(b.fcmp_ordered("==", x, b.real(0.0)), b.real(-math.inf), b.real(math.nan))
    result = b.select(b.fcmp_ordered("<", x, b.real(math.inf)), result, x)
    return b.select(b.fcmp_ordered(">", x, b.real(0.0)), result, edge)


def log1p(b: Builder, x: Value) -> Value:
    u = b.fadd(x, b.real(1.0))
    lost = b.fdiv(b.fsub(x, b.fsub(u, b.real(1.0))), u)  # to rounding in 1 + x; NaN at −1 and ∞
    return b.fadd(log(b, u), b.select(b.fcmp_ordered("ord", lost, lost), lost, b.real(0.0)))


def expm1(b: Builder, x: Value) -> Value:
    small = b.fcmp_ordered("<", b.intrinsic("fabs", x), b.real(LN2 / 2))
    return b.select(small, b.fmul(x, _expm1_over_x(b, x)), b.fsub(exp(b, x), b.real(1.0)))


def tanh(b: Builder, x: Value) -> Value:
    t = expm1(b, b.fmul(b.intrinsic("fabs", x), b.real(-2.0)))
    return b.intrinsic("copysign", b.fdiv(t, b.fadd(t, b.real(2.0))), x)


def power(b: Builder, x: Value, y: Value) -> Value:
    """exp(y·ln|x|), with the sign that a negative x gives it."""

    def is_whole(z: Value) -> Value:
        return b.fcmp_ordered("==", b.intrinsic("floor", z), z)

    size = exp(b, b.fmul(y, log(b, b.intrinsic("fabs", x))))
    signed = b.select(is_whole(b.fmul(y, b.real(0.5))), size, b.fneg(size))
    negative = b.select(is_whole(y), signed, b.real(math.nan))
    result = b.select(b.fcmp_ordered("<", x, b.real(0.0)), negative, size)
    return b.select(b.fcmp_ordered("==", y, b.real(0.0)), b.real(1.0), result)


def _expm1_over_x(b: Builder, x: Value) -> Value:
    return _series(b, x, [1 / math.factorial(j + 1) for j in range(13)])


def _series(b: Builder, x: Value, coefficients: Sequence[float]) -> Value:
    """Σ c_j x^j. The even and the odd terms run side by side, which halves the wait."""
    square = b.fmul(x, x)
    even, odd = (
        reduce(lambda total, c: b.intrinsic("fma", total, square, c), map(b.real, terms[::-1]))
        for terms in (coefficients[::2], coefficients[1::2])
    )
    return b.intrinsic("fma", odd, x, even)


def _bits(x: float) -> int:
    return int.from_bytes(struct.pack(">d", x))


FUNCTIONS: dict[str, Callable[..., Value]] = {
    "add": Builder.fadd,
    "subtract": Builder.fsub,
    "multiply": Builder.fmul,
    "divide": Builder.fdiv,
    "remainder": lambda b, x, y: b.fsub(x, b.fmul(y, b.intrinsic("floor", b.fdiv(x, y)))),
    "negative": Builder.fneg,
    "absolute": lambda b, x: b.intrinsic("fabs", x),
    "sqrt": lambda b, x: b.intrinsic("sqrt", x),
    "maximum": partial(extreme, ">"),
    "minimum": partial(extreme, "<"),
    "less": lambda b, x, y: b.fcmp_ordered("<", x, y),
    "less_equal": lambda b, x, y: b.fcmp_ordered("<=", x, y),
    "equal": lambda b, x, y: b.fcmp_ordered("==", x, y),
    "logical_and": Builder.and_,
    "logical_or": Builder.or_,
    "logical_not": Builder.not_,
    "where": Builder.select,
    **{function.__name__: function for function in (exp, log, log1p, expm1, tanh, power)},
}

# The constant powers that NumPy, too, computes without logarithms.
POWERS: dict[float, Callable[..., Value]] = {
    -1: lambda b, x: b.fdiv(b.real(1.0), x),
    0.5: FUNCTIONS["sqrt"],
    1: lambda b, x: x,
    2: lambda b, x: b.fmul(x, x),
}
