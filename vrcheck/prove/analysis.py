"""Moves for exp, log and roots. All come from one axiom, that exp lies above its tangent."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import permutations
from typing import TYPE_CHECKING

from vrcheck.prove.algebra import coefficients, grain, leaves, log_argument, parts, power, within
from vrcheck.prove.normal import exp, log
from vrcheck.prove.rules import Theorem
from vrcheck.prove.tactics import by_axiom, evident, plus, times
from vrcheck.prove.terms import ONE, WHOLE, ZERO, Atom, Literal, Poly, Rational, Sign, poly

if TYPE_CHECKING:
    from vrcheck.prove.signs import Signs

E = exp(ONE).atoms[0]
DIGITS = 9  # of the bounds on constants such as ln 2


def attempts(signs: Signs, goal: Literal, depth: int) -> Iterator[Theorem | None]:
    p = goal.poly
    if p.atoms == (E,) and len(p.terms) == 2:
        yield exp_of_number(*parts(p))
    elif len(p.terms) == 2 and any(x.op == "exp" or grain(p, x) % 1 for x in p.atoms):
        yield by_logs(signs, *parts(p), goal.strict, depth)
    elif len(p.terms) == 2 and any(log_of(x, signs) for x in p.atoms):
        yield by_logs(signs, *parts(p), goal.strict, depth - 1)
    if any(x.op == "log" for x in p.atoms):
        yield by_exp(signs, goal, depth)


def log_of(x: Atom, signs: Signs) -> bool:
    """Whether some fact speaks of the log of x."""
    return any(y.op == "log" and x in y.args[0].atoms for t in signs.facts for y in t.poly.atoms)


def by_logs(signs: Signs, a: Poly, b: Poly, strict: bool, depth: int) -> Theorem | None:
    """a ≥ b from log a ≥ log b, since a − b ≥ b·(log a − log b)."""
    if depth < 0 or a.sign != Sign.POSITIVE or b.sign != Sign.POSITIVE:
        return None
    z = log(a) - log(b)
    if (found := signs.show(z, strict, depth)) and (same := signs.show(a - b * exp(z), False, 1)):
        return plus(times(plus(by_axiom("tangent", z), found), by=b), same)
    return None


def by_exp(signs: Signs, goal: Literal, depth: int) -> Theorem | None:
    """z ≥ 0 from exp(−z) ≤ 1, where z is the goal scaled to make its logs' weights whole."""
    z, scale = logs_unweighted(goal.poly)
    if not scale or any(y.op == "log" for x in exp(z).atoms for y in powered(x)):
        return None
    found = signs.show(1 - exp(-z), goal.strict, depth)
    return found and times(plus(by_axiom("tangent", -z), found), by=scale)


def powered(x: Atom) -> tuple[Atom, ...]:
    """The atoms in the exponent, unless it is just a log."""
    return x.args[0].atoms if x.op == "exp" and not log_argument(x) else ()


def logs_unweighted(p: Poly) -> tuple[Poly, Poly | None]:
    """z and a positive s with p = s·z, such that the first log in z has a number as its weight."""
    logs = [(m, c) for m, c in p if any(x.op == "log" for x, _ in m)]
    weight = poly(tuple((x, n) for x, n in logs[0][0] if x.op != "log"))
    if weight.sign != Sign.POSITIVE:
        return p, None
    number = Fraction(math.gcd(*(c.numerator for _, c in logs)))
    number /= math.lcm(*(c.denominator for _, c in logs))
    if any(not -64 <= c / number <= 64 for _, c in logs):
        return p, None
    return p * weight**-1 * (1 / number), weight * number


def exp_of_number(a: Poly, b: Poly) -> Theorem | None:
    """a > b, for two multiples of powers of e: square exp(t) ≥ 1 + t for a tiny t, many times."""
    if not (a and b):
        return None
    [(_, wanted)], [(m, have)] = b, a
    [(factors, _)] = ratio = poly(m) * poly(next(iter(b.terms))) ** -1
    exponent = Fraction(factors[0][1])
    halvings = 40 + 2 * int(abs(exponent)).bit_length()
    t = exponent / 2**halvings
    bound, low = by_axiom("tangent", poly(t)), 1 + t
    for _ in range(halvings if abs(exponent) < 700 else 0):
        t, unit = 2 * t, Fraction(2) ** (math.frexp(low * low)[1] - 2 * halvings)
        rounded = low * low // unit * unit
        square = times(bound, plus(bound, evident(poly(2 * low))))
        bound, low = plus(square, evident(poly(low * low - rounded))), rounded
    slack = low * have - wanted
    if bound.poly != ratio - low or slack <= 0:
        return None
    return times(plus(times(bound, by=have), evident(poly(slack))), by=b * (1 / Fraction(wanted)))


def radical_part(p: Poly, x: Atom) -> Poly:
    """The terms with a square root of x, or with x if that is itself a square root."""
    half = 1 if x.op == "sqrt" else Fraction(1, 2)
    return Poly((m, c) for m, c in p if dict(m).get(x, 0) % (2 * half) == half)


def bounds(signs: Signs, p: Poly, x: Atom, depth: int) -> Iterator[Theorem]:
    """Bounds on x that are likely to be of use for p, each proved when it is reached."""
    if not leaves(poly(x)):
        if not any(leaves(poly(y)) and radical_part(p, y) for y in p.atoms):
            yield from enclosure(signs, x, grain(p, x) if x.sign == Sign.POSITIVE else 1)
        return
    for z in tangents(p, x):
        yield by_axiom("tangent", z)
    for a, b in dict.fromkeys(comparisons(signs, p, x)):
        for high, low in (a, b), (b, a):
            if x in (high - low).atoms and not signs.samples.refute(Literal(high - low)):
                found = by_logs(signs, high, low, False, depth + 1) if x.op != "log" else None
                if found := found or signs.show(high - low, False, depth + 1):
                    yield found
    for fact in signs.facts:  # squaring a fact frees what is under its root
        for y in fact.poly.atoms:
            if x in within([poly(y)]) and (odd := radical_part(fact.poly, y)):
                other = signs.sign(fact.poly - odd * 2, False, depth)
                yield from [times(fact, other)] if other else []


def enclosure(signs: Signs, x: Atom, exponent: Rational) -> Iterator[Theorem]:
    value = float(signs.samples.value(power(x, exponent))[0])
    if math.isfinite(value) and value:
        unit = Fraction(10) ** (math.floor(math.log10(abs(value))) - DIGITS)
        near = round(value / unit) * unit
        for bound in power(x, exponent) - (near - unit), near + unit - power(x, exponent):
            if found := signs.show(bound, True, 3):
                yield found


def tangents(p: Poly, x: Atom) -> Iterator[Poly]:
    """Points at which to use exp z ≥ 1 + z."""
    points = []
    if x.op == "log":
        logs = Poly((m, c) for m, c in p if len(m) == 1 and m[0][0].op == "log" and m[0][1] == 1)
        points = [poly(x), logs * Fraction(1, logs.terms.get(((x, 1),), 1))]
        points += [poly(x) - poly(y) for y in p.atoms if y.op == "log"]
        points += [poly(x) * (grain(p, y) % 1) for y in p.atoms]
    elif x.op == "exp" and not log_argument(x):
        points = [log(growth) for growth in exponentials(p) if x in growth.atoms]
    for z in dict.fromkeys(filter(None, points)):
        yield from (z, -z)


def exponentials(p: Poly) -> list[Poly]:
    found = (tuple((x, n) for x, n in m if x.op == "exp") for m, _ in p)
    return [poly(m) for m in dict.fromkeys(found) if m]


def comparisons(signs: Signs, p: Poly, x: Atom) -> Iterator[tuple[Poly, Poly]]:
    """Pairs of terms of which one may always be the larger."""
    sides = [parts(t.poly) for t in signs.facts]
    sides = [(a, b) for a, b in sides if a.sign == b.sign == Sign.POSITIVE]
    if x.op == "log":
        known = within([p, *(t.poly for t in signs.facts)])
        yield from ((poly(x), poly(y)) for y in known if y.op == "log" and y is not x)
        yield from ((log(a), log(b)) for a, b in sides)
        yield from ((poly(x), poly(n)) for n in (0, 1))
        return
    if x.op in WHOLE and x.sign != Sign.POSITIVE:
        yield from ((poly(x), poly(n)) for n in (1, 0))
    if x.sign != Sign.POSITIVE or not (x.op == "exp" or grain(p, x) % 1):
        return
    own = power(x, grain(p, x))
    for a, b in sides:
        if len(a.terms) == len(b.terms) == 1 and x in (a - b).atoms:
            n = grain(p, x) / grain(a - b, x)
            yield exp(log(a) * n), exp(log(b) * n)
    yield own, ONE
    yield from permutations(exponentials(p), 2)
    powers = {
        power(y, grain(p, y)): base_of(y) for y in p.atoms if y.op == "exp" or grain(p, y) % 1
    }
    for other, base in powers.items():
        if base and (own_base := powers[own]) and exponentials(own * other) and leaves(other):
            yield (own, own_base) if other == own else (own, other)
            yield own * base, other * own_base
    for y in x.args[0].atoms if x.op == "exp" else ():  # each factor of the exponent at its bounds
        rest = coefficients(log(own), y).get(1, ZERO)
        for a, b in [*sides, *((log(a), log(b)) for a, b in sides)]:
            if slope := (a - b).terms.get(((y, 1),)):
                yield own, exp(rest * (poly(y) - (a - b) * Fraction(1, slope)))


def base_of(x: Atom) -> Poly | None:
    """The positive atom u, if x is u or u to some power."""
    if x.op != "exp":
        return poly(x) if x.sign == Sign.POSITIVE else None
    logs = [y for y in x.args[0].atoms if y.op == "log"]
    return exp(poly(logs[0])) if len(logs) == 1 else None
