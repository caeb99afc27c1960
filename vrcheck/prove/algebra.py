"""Polynomial algebra for the search: coefficients, division and factors."""

import math
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import lru_cache

lazy from flint import fmpq, fmpq_mpoly_ctx

from vrcheck.prove.normal import content
from vrcheck.prove.tactics import Budget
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
    monomial,
    poly,
)

HIGHEST = 100  # the degree past which nothing is expanded
COMPOUND = ("step", "larger", "inverse", "sqrt", "log", "exp")


def within(polys: Iterable[Poly]) -> list[Atom]:
    """The atoms, and those in the arguments of compound ones, innermost first."""
    found: dict[Atom, None] = {}

    def visit(p: Poly) -> None:
        for x in p.atoms:
            if x not in found:
                for arg in x.args if x.op in COMPOUND else ():
                    visit(arg)
                found[x] = None

    for p in polys:
        visit(p)
    return list(found)


def leaves(*polys: Poly) -> list[Atom]:
    return [x for x in within(polys) if x.op not in COMPOUND]


def is_scalar(x: Atom) -> bool:
    """Whether it involves no index."""
    return not any(
        y.free or y.op in BINDERS or any(map(involves_index, y.args)) for y in leaves(poly(x))
    )


def involves_index(arg: object) -> bool:
    return isinstance(arg, Atom) or (isinstance(arg, Poly) and not all(map(is_scalar, arg.atoms)))


def condition(x: Atom) -> Poly | None:
    """The term whose sign decides a piecewise atom."""
    if x.op in ("larger", "step"):
        return poly(x.args[0] - x.args[1] if x.op == "larger" else x.args[0])
    return None


def log_argument(x: Atom) -> Poly | None:
    """u, if the atom is exp(log u)."""
    if x.op == "exp" and len(x.args[0].atoms) == 1:
        [inner] = x.args[0].atoms
        if inner.op == "log" and x.args[0] == poly(inner):
            return poly(inner.args[0])
    return None


def coefficients(p: Poly, x: Atom) -> dict[Rational, Poly]:
    """By the exponent of x."""
    groups: dict[Rational, list[tuple[Monomial, Rational]]] = {}
    for m, c in p:
        groups.setdefault(dict(m).get(x, 0), []).append((tuple(f for f in m if f[0] is not x), c))
    return {n: Poly(terms) for n, terms in groups.items()}


def degree(p: Poly, x: Atom) -> Rational:
    return max((n for m, _ in p for y, n in m if y is x), default=0)


def grain(p: Poly, x: Atom) -> Fraction:
    """The largest g such that p is a polynomial in x to the g."""
    exponents = [n for m, _ in p for y, n in m if y is x]
    return Fraction(
        math.gcd(*(n.numerator for n in exponents)), math.lcm(*(n.denominator for n in exponents))
    )


def power(x: Atom, n: Rational) -> Poly:
    return poly(monomial([(x, n)])) if n else ONE


def shrinking(p: Poly, only: Callable[[Atom], bool]) -> Poly:
    """The positive multiplier that clears p of its common factor, as far as it is in such atoms."""
    [(m, c)] = content(p)[1]
    return poly(tuple((x, n) for x, n in m if only(x))) * c


def without(m: Monomial, x: Atom) -> Poly:
    return poly(tuple(factor for factor in m if factor[0] is not x))


def parts(p: Poly) -> tuple[Poly, Poly]:
    """A and B with positive coefficients, such that p = A − B."""
    return Poly((m, c) for m, c in p if c > 0), Poly((m, -c) for m, c in p if c < 0)


def over(p: Poly, m: Monomial, c: Rational) -> Poly:
    """The terms of p that c·m divides, divided by it."""
    needed = [(x, n) for x, n in m if x.sign < Sign.POSITIVE]
    return Poly(
        (monomial_over(own, m), Fraction(d) / c)
        for own, d in p
        if all(dict(own).get(x, 0) >= n for x, n in needed)
    )


def monomial_over(m: Monomial, divisor: Monomial) -> Monomial:
    lower = dict(divisor)
    left = [(x, n - lower.pop(x, 0)) for x, n in m]
    return monomial([*((x, n) for x, n in left if n), *((x, -n) for x, n in lower.items())])


def division(p: Poly, f: Poly, x: Atom, budget: Budget) -> tuple[int, Poly, Poly]:
    """n, Q and R with aⁿ·p = Q·f + R, where a is the leading coefficient of f in x.

    n is 0 if a is one term, and divides the terms of p that are of high enough degree.
    """
    top = degree(f, x)
    lead = coefficients(f, x)[top]
    n, quotient = 0, ZERO
    while top <= (highest := degree(p, x)) <= HIGHEST * top:
        budget.spend(1 + len(p.terms) // 2)
        high = coefficients(p, x)[highest] * power(x, highest - top)
        share = over(high, *next(iter(lead)))
        if len(lead.terms) > 1 or len(share.terms) < len(high.terms):
            n, share, quotient, p = n + 1, high, quotient * lead, p * lead
        quotient, p = quotient + share, p - share * f
        if x.op in INDICATORS:
            break
    return n, quotient, p


def exactly_over(p: Poly, f: Poly) -> Poly:
    """p/f if that is a polynomial, else 0."""
    x = f.atoms[0]
    top = degree(f, x)
    lead, quotient = coefficients(f, x)[top], ZERO
    while p and (highest := degree(p, x)) >= top:
        c = coefficients(p, x)[highest]
        share = exactly_over(c, lead) if lead.atoms else c * Fraction(1, lead.terms[()])
        if not share:
            return ZERO
        share *= power(x, highest - top)
        quotient, p = quotient + share, p - share * f
    return ZERO if p else quotient


def bernstein(p: Poly, x: Atom, low: Rational, high: Rational) -> Iterator[Poly]:
    """c_0, ..., c_n with p = Σ c_j (x − low)^j (high − x)^(n − j), for p of degree n in x."""
    n, powers = int(degree(p, x)), coefficients(p, x)
    for j in range(n + 1):
        total = ZERO
        for exponent, c in powers.items():
            i = int(exponent)
            total += c * sum(
                math.comb(i, k) * math.comb(n - i, j - k) * high**k * low ** (i - k)
                for k in range(min(i, j) + 1)
            )
        yield total * Fraction(high - low) ** -n


@lru_cache(1 << 10)
def factors(p: Poly) -> tuple[Fraction, list[tuple[Poly, int]]]:
    """A number, and irreducible factors with their multiplicities. No exponent may be negative."""
    steps = {x: Fraction(1, grain(p, x).denominator) for x in p.ordered().atoms}
    exponents = {tuple(int(dict(m).get(x, 0) / g) for x, g in steps.items()): c for m, c in p}
    if not 2 <= max(map(sum, exponents)) <= HIGHEST:
        return Fraction(1), [(p.ordered(), 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(steps)), "lex")
    number, found = ring.from_dict(
        {e: fmpq(c.numerator, c.denominator) for e, c in exponents.items()}
    ).factor()

    def term(powers: Iterable[int], c: fmpq) -> tuple[Monomial, Rational]:
        pairs = zip(steps.items(), powers, strict=True)
        return monomial((x, g * int(n)) for (x, g), n in pairs if n), Fraction(int(c.p), int(c.q))

    listed = [(Poly(term(*item) for item in f.terms()), int(n)) for f, n in found]
    return Fraction(int(number.p), int(number.q)), listed
