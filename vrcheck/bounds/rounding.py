"""The value of a formula: exact while it is rational, else enclosed by outward rounding."""

import math
import operator
from collections.abc import Mapping
from fractions import Fraction
from functools import reduce
from numbers import Rational, Real
from typing import Any

import sympy
from mpmath.ctx_iv import MPIntervalContext
from mpmath.libmp import to_rational

from vrcheck.bounds.notation import Expr, Quantity, Total, ell, meaning
from vrcheck.bounds.printing import text
from vrcheck.errors import InvalidInput

Values = Mapping[str, Any]

_iv = MPIntervalContext()  # of our own, so that nobody else's precision matters
_iv.prec = 256


class Undetermined(InvalidInput):
    """The values leave a part of the formula open."""


def rational(name: str, value: Any) -> Fraction:
    """A float means its shortest decimal."""
    if isinstance(value, Rational):
        return Fraction(int(value.numerator), int(value.denominator))
    if not isinstance(value, Real) or not math.isfinite(value):
        raise InvalidInput(f"{name}={value!r} must be a finite number")
    return Fraction(repr(float(value)))


def enclose(expr: Expr, values: Values) -> tuple[Fraction, Fraction]:
    """Two rationals with the value between them."""
    exact = {name: rational(name, value) for name, value in values.items()}
    try:
        return _ends(evaluate(expr, exact))
    except (ArithmeticError, ValueError) as error:
        if isinstance(error, InvalidInput):
            raise
        raise InvalidInput(f"{text(expr)} is undefined at these values") from error


def upper(expr: Expr, values: Values) -> float:
    return float_above(enclose(expr, values)[1])


def ceiling(expr: Expr, values: Values) -> int:
    """An integer that is surely no less than the value."""
    return math.ceil(enclose(expr, values)[1])


def holds(condition: Expr, values: Values) -> bool:
    """Whether it is sure to hold."""
    if condition.rel_op == "==":
        return not any(enclose(condition.lhs - condition.rhs, values))
    high, low = enclose(condition.lts, values)[1], enclose(condition.gts, values)[0]
    return high < low if condition.rel_op in ("<", ">") else high <= low


def evaluate(expr: Expr, values: Values) -> Any:
    """Work in the values' own arithmetic, turning to intervals at a root or a logarithm."""
    expr = sympy.sympify(expr)
    if isinstance(expr, Quantity) and expr.name in values:
        return values[expr.name]
    if (means := meaning(expr)) is not None:
        return evaluate(means, values)
    if expr.is_Rational:
        return Fraction(expr.p, expr.q)
    if expr.is_Float:
        return rational("a constant", float(expr))
    if expr is sympy.E:
        return _iv.exp(1)
    if isinstance(expr, Total):
        indices = range(1, int(evaluate(expr.args[1], values)) + 1)
        terms = [evaluate(expr.args[0], {**values, ell.name: Fraction(i)}) for i in indices]
        return sum(_alike(terms))
    if expr.func not in _OPERATIONS:
        raise Undetermined(f"{text(expr)} needs a value" + f": give {expr}=..." * expr.is_Symbol)
    return _OPERATIONS[expr.func](*_alike([evaluate(each, values) for each in expr.args]))


def _interval(x: Any) -> Any:
    return _iv.mpf(x.numerator) / x.denominator if isinstance(x, Rational) else x


def _between(low: Fraction, high: Fraction) -> Any:
    return low if low == high else _iv.mpf([_interval(low).a, _interval(high).b])


def _ends(x: Any) -> tuple[Fraction, Fraction]:
    if isinstance(x, Rational):
        return Fraction(x), Fraction(x)
    if not isinstance(x, _iv.mpf) or not -_iv.inf < x.a <= x.b < _iv.inf:
        raise ArithmeticError
    low, high = (Fraction(*map(int, to_rational(end))) for end in x._mpi_)
    return low, high


def _alike(operands: list[Any]) -> list[Any]:
    inexact = any(isinstance(each, _iv.mpf) for each in operands)
    return [_interval(each) for each in operands] if inexact else operands


def _power(base: Any, exponent: Any) -> Any:
    low, high = _ends(exponent)
    if low == high and low.denominator == 1:
        return base ** int(low)
    if low == high and low.denominator == 2:
        return _root(base) ** low.numerator
    return _interval(base) ** _interval(exponent)


def _root(x: Any) -> Any:
    if isinstance(x, Fraction):
        root = Fraction(math.isqrt(x.numerator), math.isqrt(x.denominator))
        if root * root == x:
            return root
    return _iv.sqrt(_interval(x))


def _increasing(function: Any) -> Any:
    """A function that rises with each operand takes its ends at their ends."""
    return lambda *xs: _between(
        *(Fraction(function(*ends)) for ends in zip(*map(_ends, xs), strict=True))
    )


def float_above(x: Fraction) -> float:
    if abs(x) > 2**1023:
        return math.inf if x > 0 else -(2.0**1023)
    return float(x) if float(x) >= x else math.nextafter(float(x), math.inf)


_OPERATIONS = {
    sympy.Add: lambda *terms: reduce(operator.add, terms),
    sympy.Mul: lambda *factors: reduce(operator.mul, factors),
    sympy.Pow: _power,
    sympy.Abs: abs,
    sympy.log: lambda x: _iv.log(_interval(x)),
    sympy.exp: lambda x: _iv.exp(_interval(x)),
    sympy.ceiling: _increasing(math.ceil),
    sympy.Min: _increasing(min),
    sympy.Max: _increasing(max),
}
