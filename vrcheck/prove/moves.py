"""The moves of a search for a sign. Each turns the goal into simpler ones."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from vrcheck.prove import analysis
from vrcheck.prove.algebra import (
    COMPOUND,
    HIGHEST,
    bernstein,
    coefficients,
    condition,
    degree,
    division,
    factors,
    grain,
    power,
    within,
)
from vrcheck.prove.axioms import is_whole
from vrcheck.prove.rules import Theorem, assume, of_axiom
from vrcheck.prove.tactics import by_axiom, by_contradiction, divided, evident, plus, times
from vrcheck.prove.terms import ONE, WHOLE, ZERO, Atom, Literal, Poly, Sign, poly

if TYPE_CHECKING:
    from vrcheck.prove.signs import Signs

Attempts = Iterator[Theorem | None]


def attempts(signs: Signs, goal: Literal, depth: int) -> Attempts:
    p = goal.poly
    yield factored(signs, goal, depth)
    depth -= 1
    yield from analysis.attempts(signs, goal, depth)
    # What is defined from other things goes first: compound atoms, then unknowns of low degree.
    atoms = sorted(p.atoms, key=lambda x: (x.op not in COMPOUND, degree(p, x)))
    for x in atoms:
        for fact in bounds(signs, x, grain(p, x)):
            yield eliminated(signs, goal, x, fact, depth)
    for x in atoms:
        yield squared(signs, goal, x, depth)
        yield completed(signs, goal, x, depth)
        yield from boxed(signs, goal, x, depth)
    for x in atoms:
        for fact in analysis.bounds(signs, p, x, depth):
            simple = signs.simplified(fact)
            yield simple if simple.poly == p else eliminated(signs, goal, x, simple, depth)
    if is_whole(p) and (above := signs.show(p + (not goal.strict), True, depth)):
        yield above if goal.strict else by_axiom("whole_gap", p + 1, given=[above])
    yield split(signs, goal, depth)


def bounds(signs: Signs, x: Atom, lowest: Fraction) -> Iterator[Theorem]:
    """The facts in which x occurs, and those that hold of it by its kind."""
    yield from sorted(
        (t for t in signs.facts if x in t.poly.atoms), key=lambda t: -len(t.poly.atoms)
    )
    if x.op == "larger":
        for a, b in x.args, x.args[::-1]:
            yield signs.simplified(by_axiom("larger_bound", a, b))
    if x.op in WHOLE and x.sign == Sign.POSITIVE:
        yield by_axiom("whole_gap", poly(x), given=[evident(poly(x))])
    if x.sign:
        yield evident(power(x, lowest))


def summed(
    signs: Signs, products: Sequence[tuple[Poly, Theorem]], strict: bool, depth: int
) -> Theorem | None:
    """That Σ c·t ≥ 0, from the sign of each c. One strict product makes the sum strict."""
    if any(signs.samples.refute(Literal(c)) for c, _ in products):
        return None
    parts = []
    for c, theorem in products:
        if not (found := signs.show(c, False, depth)):
            return None
        parts.append(times(found, theorem))
    for n, (c, theorem) in enumerate(products):
        wanted = strict and theorem.literal.strict and not any(t.literal.strict for t in parts)
        if wanted and (found := signs.show(c, True, depth)):
            parts[n] = times(found, theorem)
    return plus(*parts)


def eliminated(signs: Signs, goal: Literal, x: Atom, fact: Theorem, depth: int) -> Theorem | None:
    """Divide the goal by a fact: p = Q·f + R."""
    p, f = goal.poly, fact.poly
    if not 0 < degree(f, x) <= degree(p, x):
        return None
    n, quotient, rest = division(p, f, x, signs.budget)
    factor = evident(ONE)
    if n:
        lead = coefficients(f, x)[degree(f, x)]
        if not (signed := signs.sign(lead, True, depth)):
            return None
        flip = 1 if signed.poly == lead else (-1) ** n
        factor, quotient, rest = times(*[signed] * n), quotient * flip, rest * flip
    if not quotient:
        return None
    products = [(rest, evident(ONE)), (quotient, fact)]
    while not n and degree(quotient, x) >= degree(f, x):  # go on, to an expansion in powers of f
        again, higher, lower = division(quotient, f, x, signs.budget)
        if again or not higher or any(signs.samples.refute(Literal(c)) for c in (higher, lower)):
            break
        products[-1:] = [(lower, products[-1][1]), (higher, times(products[-1][1], fact))]
        quotient = higher
    found = summed(signs, products, goal.strict, depth)
    return found and divided(p, factor, found)


def factored(signs: Signs, goal: Literal, depth: int) -> Theorem | None:
    if len(goal.poly.terms) == 1:
        [(m, c)] = goal.poly
        number, listed = Fraction(c), [(poly(x), int(n)) for x, n in m]
    else:
        number, listed = factors(goal.poly)
    if sum(n for _, n in listed) < 2:
        return None
    parts = []
    for f, n in listed:
        if n % 2 == 0 and not goal.strict:
            parts.append(by_axiom("square", f ** (n // 2)))
        elif signed := signs.sign(f, goal.strict, depth):
            parts += [signed] * n
        else:
            return None
    found = times(*parts, by=abs(number))
    return found if found.poly == goal.poly else None


def squared(signs: Signs, goal: Literal, x: Atom, depth: int) -> Theorem | None:
    """A + B·√u has the sign of whichever of its two parts is known positive and is the larger."""
    odd = analysis.radical_part(goal.poly, x)
    if not odd:
        return None
    even = goal.poly - odd
    for large, small in (even, odd), (odd, even):
        gap = large * large - small * small
        if signs.samples.refute(Literal(large)) or signs.samples.refute(Literal(gap)):
            continue
        if (first := signs.show(large, False, depth)) and (
            second := signs.show(gap, goal.strict, depth)
        ):
            # Otherwise −p and large − small = 2·large − p are both ≥ 0, and their product is −gap.
            denial = assume(~goal)
            absurd = plus(second, times(denial, plus(times(first, by=2), denial)))
            return by_contradiction(goal, absurd)
    if depth > 1 and not signs.sign(even, False, depth):
        return signs.cases(goal, of_axiom("order", even), depth - 1)
    return None


def completed(signs: Signs, goal: Literal, x: Atom, depth: int) -> Theorem | None:
    """4a(at² + bt + c) = (2at + b)² + 4ac − b²."""
    p = goal.poly
    g = Fraction(degree(p, x), 2)
    powers = coefficients(p, x)
    if powers.keys() - {0, g, 2 * g} or g not in powers:
        return None
    a, b, c = (powers.get(n, ZERO) for n in (2 * g, g, 0))
    if signs.samples.refute(Literal(gap := a * c * 4 - b * b)):
        return None
    if (lead := signs.show(a * 4, True, depth)) and (rest := signs.show(gap, goal.strict, depth)):
        return divided(p, lead, plus(by_axiom("square", a * power(x, g) * 2 + b), rest))
    return None


def boxed(signs: Signs, goal: Literal, x: Atom, depth: int) -> Attempts:
    """Expand in Bernstein's basis between two numbers; with one unknown, halve the interval."""
    p = goal.poly
    if not 2 <= degree(p, x) <= HIGHEST // 4 or grain(p, x).denominator > 1:
        return
    ends: dict[bool, list[tuple[Fraction, Theorem]]] = {True: [], False: []}
    for fact in bounds(signs, x, Fraction(1)):
        if fact.poly.atoms == (x,) and coefficients(fact.poly, x).keys() <= {0, 1}:
            slope = Fraction(fact.poly.terms[((x, 1),)])
            end = -fact.poly.terms.get((), 0) / slope
            ends[slope > 0].append((end, times(fact, by=1 / abs(slope))))
    if not ends[True] or not ends[False]:
        return
    (low, above), (high, below) = max(ends[True], key=first), min(ends[False], key=first)
    if low < high:
        n = int(degree(p, x))
        basis = [times(*[above] * j, *[below] * (n - j)) for j in range(n + 1)]
        weights = list(bernstein(p, x, low, high))
        yield summed(signs, list(zip(weights, basis, strict=True)), goal.strict, depth)
        if goal.strict and (least := min(c.constant or 0 for c in weights)) > 0:
            margin = least * Fraction(high - low) ** n / math.comb(n, n // 2)
            found = signs.show(p - margin, False, depth + 1)
            yield found and plus(found, evident(poly(margin)))
        if p.atoms == (x,):
            yield signs.cases(goal, of_axiom("order", poly(x) - (low + high) / 2), depth)


def first(pair: tuple[Fraction, Theorem]) -> Fraction:
    return pair[0]


def split(signs: Signs, goal: Literal, depth: int) -> Theorem | None:
    """Take cases on the innermost piecewise atom that the facts leave open."""
    for x in within([goal.poly]):
        if (test := condition(x)) and not signs.equation(x):
            return signs.cases(goal, of_axiom("order", test), depth + 1)
    return None
