"""The axioms. Each gives a clause that is true for all values of its arguments.

docs/axioms/Axioms.v proves each under the same name. A function of an index is passed as a
variable `i` and a term in it. An equation e = 0 is stated as m·e ≥ 0, for any multiplier m.
"""

from collections.abc import Callable

from vrcheck.prove.normal import argmax, at, exp, inverse, larger, log, maximum, same, sqrt, step
from vrcheck.prove.normal import total as Σ
from vrcheck.prove.terms import WHOLE, Atom, Clause, Literal, Poly, Unprovable

AXIOMS: dict[str, Callable[..., Clause]] = {}


def axiom(function: Callable[..., Clause]) -> Callable[..., Clause]:
    AXIOMS[function.__name__] = function
    return function


def le(x: Poly | int, y: Poly | int) -> Literal:
    return Literal(Poly() + y - x)


def lt(x: Poly | int, y: Poly | int) -> Literal:
    return ~le(y, x)


def is_whole(x: Poly) -> bool:
    return all(
        c.denominator == 1 and all(y.op in WHOLE and n.denominator == 1 and n > 0 for y, n in m)
        for m, c in x
    )


def peak(i: Atom, f: Poly) -> Poly:
    """f where it is largest."""
    return at(i, f, argmax(i, f))


def negative_somewhere(i: Atom, w: Poly) -> Clause:
    return () if w.sign else (lt(0, peak(i, -w)),)


# Numbers


@axiom
def order(x: Poly) -> Clause:
    return lt(0, x), le(x, 0)


@axiom
def square(x: Poly) -> Clause:
    return (le(0, x * x),)


@axiom
def product_sign(x: Poly, y: Poly) -> Clause:
    return lt(x, 0), lt(y, 0), le(0, x * y)


@axiom
def zero_product(x: Poly, m: Poly) -> Clause:
    return lt(0, x), lt(x, 0), le(0, m * x)


@axiom
def whole_gap(x: Poly) -> Clause:
    if not is_whole(x):
        raise Unprovable("the term may not be an integer")
    return le(x, 0), le(1, x)


@axiom
def step_on(x: Poly) -> Clause:
    return le(x, 0), le(1, step(x))


@axiom
def step_off(x: Poly) -> Clause:
    return lt(0, x), le(step(x), 0)


@axiom
def larger_bound(x: Poly, y: Poly) -> Clause:
    return (le(x, larger(x, y)),)


@axiom
def larger_attained(x: Poly, y: Poly) -> Clause:
    return le(larger(x, y), x), le(larger(x, y), y)


@axiom
def inverse_cancels(x: Poly, m: Poly) -> Clause:
    return le(x * x, 0), le(0, m * (x * inverse(x) - 1))


@axiom
def sqrt_squared(x: Poly, m: Poly) -> Clause:
    return lt(x, 0), le(0, m * (sqrt(x) ** 2 - x))


@axiom
def exp_of_log(x: Poly, m: Poly) -> Clause:
    return le(x, 0), le(0, m * (exp(log(x)) - x))


@axiom
def tangent(x: Poly) -> Clause:
    return (le(x + 1, exp(x)),)


# Functions of an index


@axiom
def congruence(i: Atom, f: Poly, j: Atom, k: Atom) -> Clause:
    return le(same(j, k), 0), le(at(i, f, j), at(i, f, k))


@axiom
def max_bound(i: Atom, f: Poly, j: Atom) -> Clause:
    return (le(at(i, f, j), maximum(i, f)),)


@axiom
def max_attained(i: Atom, f: Poly) -> Clause:
    return (le(maximum(i, f), peak(i, f)),)


@axiom
def sum_term(i: Atom, w: Poly, j: Atom) -> Clause:
    return *negative_somewhere(i, w), le(at(i, w, j), Σ(i, w))


@axiom
def log_sum_term(i: Atom, w: Poly, f: Poly, j: Atom) -> Clause:
    bound = le(log(at(i, w, j)) + at(i, f, j), log(Σ(i, w * exp(f))))
    return *negative_somewhere(i, w), le(at(i, w, j), 0), bound


@axiom
def mean_bound(i: Atom, w: Poly, f: Poly) -> Clause:
    """A weighted mean is at most the largest entry."""
    return *negative_somewhere(i, w), le(Σ(i, w * f), Σ(i, w) * peak(i, f))


@axiom
def log_mean_bound(i: Atom, w: Poly, f: Poly) -> Clause:
    """So is the log of a weighted mean of exp."""
    bound = le(log(Σ(i, w * exp(f))) - log(Σ(i, w)), peak(i, f))
    return *negative_somewhere(i, w), le(Σ(i, w), 0), bound


@axiom
def jensen(i: Atom, w: Poly, f: Poly) -> Clause:
    bound = le(Σ(i, w * f), Σ(i, w) * (log(Σ(i, w * exp(f))) - log(Σ(i, w))))
    return *negative_somewhere(i, w), le(Σ(i, w), 0), bound


@axiom
def cauchy_schwarz(i: Atom, w: Poly, f: Poly, g: Poly) -> Clause:
    return *negative_somewhere(i, w), le(Σ(i, w * f * g) ** 2, Σ(i, w * f * f) * Σ(i, w * g * g))
