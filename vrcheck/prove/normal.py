"""The functions of terms, each giving a normal form. Every rewriting holds for all values."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

from vrcheck.prove.terms import (
    BINDERS,
    INDICATORS,
    ONE,
    ZERO,
    Atom,
    Monomial,
    Poly,
    Rational,
    Sign,
    Unprovable,
    added,
    atom,
    key_of,
    monomial,
    poly,
)

Pairs = tuple[tuple[Atom, Atom], ...]


@lru_cache(1 << 12)
def content(*polys: Poly, keep: Atom | None = None) -> tuple[Poly, Poly]:
    """A positive factor of all the terms, in which `keep` does not occur, and its reciprocal."""
    terms = [(dict(m), c) for p in polys for m, c in p]
    number = Fraction(
        math.gcd(*(c.numerator for _, c in terms)) or 1,
        math.lcm(*(c.denominator for _, c in terms)),
    )
    atoms = dict.fromkeys(x for p in polys for x in p.atoms)
    positive = [x for x in atoms if x.sign == Sign.POSITIVE and keep not in x.free]
    common = poly(monomial((x, min(m.get(x, 0) for m, _ in terms)) for x in positive))
    return common * number, common**-1 * (1 / number)


def primitive(x: Poly) -> Poly:
    return x * content(x)[1]


# Functions of numbers


def step(x: Poly) -> Poly:
    if x.sign == Sign.POSITIVE or (-x).sign:
        return ONE if x.sign == Sign.POSITIVE else ZERO
    x = primitive(x)
    is_truth = list(x.terms.values()) == [1] and all(y.op in INDICATORS for y in x.atoms)
    return x if is_truth else poly(atom("step", x))


def same(i: Atom, j: Atom) -> Poly:
    if i.sort != j.sort:
        raise Unprovable("a state is compared with an action")
    return ONE if i is j else poly(atom("same", *sorted((i, j), key=key_of)))


def larger(x: Poly, y: Poly) -> Poly:
    if (x - y).sign or (y - x).sign:
        return x if (x - y).sign else y
    shared = Poly((m, c) for m, c in x if y.terms.get(m) == c)
    scale, shrink = content(x - shared, y - shared)
    rests = sorted(((x - shared) * shrink, (y - shared) * shrink), key=key_of)
    return shared + scale * poly(atom("larger", *rests))


def inverse(x: Poly) -> Poly:
    if not x:
        return ZERO
    if (-x).sign == Sign.POSITIVE:
        return -inverse(-x)
    if x.sign == Sign.POSITIVE:
        return raised(x, -1)
    shrink = content(x)[1]
    return shrink * poly(atom("inverse", x * shrink))


def sqrt(x: Poly) -> Poly:
    if not x:
        return ZERO
    if x.sign == Sign.POSITIVE:
        return raised(x, Fraction(1, 2))
    scale, shrink = content(x)
    return sqrt(scale) * poly(atom("sqrt", x * shrink))


def log(x: Poly) -> Poly:
    if x.sign != Sign.POSITIVE:
        return poly(atom("log", x))
    scale, shrink = content(x)
    [(factors, number)] = scale
    rest = x * shrink
    parts = [(y.args[0] if y.op == "exp" else poly(atom("log", poly(y)))) * n for y, n in factors]
    parts += [log_of_whole(number.numerator), -log_of_whole(number.denominator)]
    return added(parts if rest == ONE else [*parts, poly(atom("log", rest))])


def log_of_whole(n: int) -> Poly:
    parts = []
    for prime in range(2, min(n + 1, 100)):
        while n % prime == 0:
            parts.append(poly(atom("log", poly(prime))))
            n //= prime
    return added(parts if n == 1 else [*parts, poly(atom("log", poly(n)))])


def exp(x: Poly) -> Poly:
    return math.prod((exp_of_term(m, c) for m, c in x), start=ONE)


def exp_of_term(m: Monomial, c: Rational) -> Poly:
    plain = poly(atom("exp", poly(m)))
    if len(m) == 1 and m[0][1] == 1 and m[0][0].op == "log":
        base: Poly = m[0][0].args[0]
        if base.sign == Sign.POSITIVE and list(base.terms.values()) == [1]:
            return base**c
    return plain**c


# Binders. The variable is free in the body given, and becomes bound.


def free(sort: str, number: int) -> Atom:
    return atom("free", number, sort=sort)


def fresh(sort: str, *terms: Atom | Poly) -> Atom:
    """A variable that occurs in none of the terms."""
    used = [x.args[0] for term in terms for x in term.free if x.op == "free"]
    return free(sort, max(used, default=-1) + 1)


def require_free(variable: Atom) -> None:
    if variable.op != "free":
        raise Unprovable("only a free variable can be bound")


def size(sort: str) -> Poly:
    return poly(atom("size", sort))


def total(variable: Atom, body: Poly) -> Poly:
    require_free(variable)
    parts = []
    for m, c in body:
        inside = tuple((x, n) for x, n in m if variable in x.free)
        outside = tuple((x, n) for x, n in m if variable not in x.free)
        parts.append(Poly([(outside, c)]) * total_of_monomial(variable, inside))
    return added(parts)


@lru_cache(1 << 12)
def total_of_monomial(variable: Atom, m: Monomial) -> Poly:
    if not m:
        return size(variable.sort)
    if len(m) == 1 and m[0][1] == 1 and m[0][0].is_chance_of(variable):
        return ONE
    for x, _ in m:
        if x.op == "same" and variable in x.args:
            other = x.args[x.args[0] is variable]
            if variable not in other.free:
                return at(variable, poly(m), other)
    return poly(bind("sum", variable, poly(m)))


def maximum(variable: Atom, body: Poly) -> Poly:
    varying = Poly((m, c) for m, c in body if variable in poly(m).free)
    if not varying:
        return body
    scale, shrink = content(varying, keep=variable)
    return body - varying + scale * poly(bind("max", variable, varying * shrink))


def argmax(variable: Atom, body: Poly) -> Atom:
    varying = Poly((m, c) for m, c in body if variable in poly(m).free)
    return bind("argmax", variable, varying * content(varying, keep=variable)[1])


def bind(op: str, variable: Atom, body: Poly) -> Atom:
    """The bound variable is numbered above every binder in the body, so none captures it."""
    require_free(variable)
    bound = atom("bound", body.height, sort=variable.sort)
    sort = variable.sort if op == "argmax" else ""
    return atom(op, bound, renamed(body, variable, bound), sort=sort)


@lru_cache(1 << 14)
def renamed(term: Any, old: Atom, new: Atom) -> Any:
    if not isinstance(term, Atom | Poly) or old not in term.free:
        return term
    if isinstance(term, Poly):
        return Poly((monomial((renamed(x, old, new), n) for x, n in m), c) for m, c in term)
    if term is old:
        return new
    args = [renamed(arg, old, new) for arg in term.args]
    if term.op in ("same", "larger"):
        args.sort(key=key_of)
    return atom(term.op, *args, sort=term.sort)


def opened(binder: Atom, *avoid: Atom | Poly) -> tuple[Atom, Poly]:
    """A fresh variable, and the binder's body at it."""
    variable = fresh(binder.args[0].sort, binder, *avoid)
    return variable, at(binder.args[0], binder.args[1], variable)


def at(variable: Atom, body: Poly, index: Atom) -> Poly:
    return substituted(body, ((variable, index),))


@lru_cache(1 << 14)
def substituted(body: Poly, pairs: Pairs) -> Poly:
    """The body with variables (or draws) replaced, all at once."""
    if any(old.sort != new.sort or old not in old.free for old, new in pairs):
        raise Unprovable("a variable can only be replaced by an index of its sort")
    terms = (
        math.prod((raised(poly(replaced(x, pairs)), n) for x, n in m), start=poly(c))
        for m, c in body
    )
    return added(terms).ordered()


def raised(x: Poly, n: Rational) -> Poly:
    """x to the power n, which must be a natural number unless x is positive by its form."""
    if (n.denominator == 1 and n >= 0) or list(x.terms.values()) == [1]:
        return x if n == 1 else x**n
    if x.sign != Sign.POSITIVE or not -1024 <= n <= 1024:
        raise Unprovable("a power is out of reach")
    result = ONE
    for m, c in log(x) * n:  # whole powers of numbers are worked out
        number = m[0][0].args[0].constant if m and m[0][0].op == "log" else None
        if len(m) == 1 and m[0][1] == 1 and number and number > 0:
            result, c = result * Fraction(number) ** (c // 1), c % 1
        result *= exp_of_term(m, c)
    return result


@lru_cache(1 << 14)
def replaced(x: Atom, pairs: Pairs) -> Any:
    pairs = tuple((old, new) for old, new in pairs if old in x.free)
    if not pairs or x in dict(pairs):
        return dict(pairs).get(x, x)
    if x.op in BINDERS:
        bound, body = x.args
        variable = fresh(bound.sort, x, *(new for _, new in pairs))
        return FUNCTIONS[x.op](variable, substituted(body, ((bound, variable), *pairs)))
    args = [
        substituted(arg, pairs)
        if isinstance(arg, Poly)
        else replaced(arg, pairs)
        if isinstance(arg, Atom)
        else arg
        for arg in x.args
    ]
    return FUNCTIONS[x.op](*args) if x.op in FUNCTIONS else atom(x.op, *args, sort=x.sort)


FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "step": step,
    "same": same,
    "larger": larger,
    "inverse": inverse,
    "sqrt": sqrt,
    "log": log,
    "exp": exp,
    "sum": total,
    "max": maximum,
    "argmax": argmax,
}
