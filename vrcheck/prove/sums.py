"""Which bounds on sums to try. Sums with the same weights are first joined into one."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, Any

from vrcheck.prove.algebra import coefficients, exactly_over, over, shrinking, without
from vrcheck.prove.normal import argmax, at, exp, free, fresh, log, primitive, same
from vrcheck.prove.patterns import matches, places
from vrcheck.prove.rules import Instance, of_axiom
from vrcheck.prove.terms import INDICATORS, ONE, ZERO, Atom, Monomial, Poly, added, atom, poly

if TYPE_CHECKING:
    from vrcheck.prove.instances import Instances
    from vrcheck.prove.parameters import Parameters

Weights = tuple[Atom, Poly]  # a variable, and a term in it


def bounds(instances: Instances) -> Iterator[Instance]:
    """A difference of like sums is bounded as it is. The others are matched across rows."""
    parameters, wide = instances.parameters, instances.reach.wide
    lopsided: dict[Weights, dict[Poly, Poly]] = {}
    for row in list(instances.rows):
        for (i, w), f in joined(parameters, row):
            if wide or not balance(parameters, f):
                yield from mean_bound(instances, "mean_bound", i, w, plain(parameters, f))
            if balance(parameters, f):
                lopsided.setdefault((i, w), {})[plain(parameters, f)] = f
    for (i, w), terms in lopsided.items():
        pairs = combinations(terms, 2) if wide else ()
        opposed = [f + g for f, g in pairs if balance(parameters, f) * balance(parameters, g) < 0]
        alike = [added(g for g in terms if places(g) == places(f)) for f in terms]
        for f in *alike, *opposed, *[added(terms), added(terms.values())] * wide:
            yield from mean_bound(instances, "mean_bound", i, w, plain(parameters, f))
    yield from log_bounds(instances)
    yield from square_bounds(instances)


def square_bounds(instances: Instances) -> Iterator[Instance]:
    """The square of a mean is at most the mean of the square."""
    for m, upper in list(instances.wishes):
        if upper and len(m) == 1 and (m[0][0].op, m[0][1]) == ("sum", 2):
            for (i, w), f in joined(instances.parameters, poly(m[0][0])):
                if instances.first_time("square", w, f):
                    yield of_axiom("cauchy_schwarz", i, w, f, ONE)


def mean_bound(instances: Instances, name: str, i: Atom, w: Poly, f: Poly) -> Iterator[Instance]:
    instances.spend(f)
    if f and instances.first_time(name, i, w, f):
        instances.spend(f, w, times=8)
        instances.witnesses.update([argmax(i, f), argmax(i, -w)])
        yield of_axiom(name, i, w, f)


@lru_cache(1 << 10)
def balance(parameters: Parameters, f: Poly) -> int:
    """The sign of the sum of the coefficients: 0 for a difference of like things."""
    total = sum(parameters.value(c) for c in parameters.linear(f).values())
    return (total > 0) - (total < 0)


@lru_cache(1 << 10)
def joined(parameters: Parameters, row: Poly) -> list[tuple[Weights, Poly]]:
    """The sums in the row, as Σ w·f for each w."""
    linear = parameters.linear(row)
    groups: dict[tuple[str, tuple[Any, ...]], dict[Monomial, Atom]] = {}
    for m in linear:
        sums = [x for x, n in m if x.op == "sum" and n == 1]
        if len(sums) == 1 and not any(x.op in INDICATORS for x, _ in m):
            bound, body = sums[0].args
            chances = [x.args[:-1] for x in body.atoms if x.is_chance_of(bound)]
            groups.setdefault((bound.sort, chances[0] if chances else ()), {})[m] = sums[0]
    found = []
    for (sort, vector), members in groups.items():
        i = variable_for(sort, row)
        body = added(summand(x, i) * linear[m] * without(m, x) for m, x in members.items())
        for m, c in linear.items():  # single entries of the vector go back into the sum
            for x in [x for x, n in m if x.op == "chance" and x.args[:-1] == vector and n == 1]:
                j, chance = x.args[-1], atom("chance", *vector, i)
                f = coefficients(body, chance).get(1, ZERO)
                body += poly(chance) * same(i, j) * (at(i, f, j) - f + c * without(m, x))
        for w in weights_of(parameters, i, body) if body else ():
            found.append(((i, w), over(body, *next(iter(w)))))
        found += by_rank(i, body)
    return found


def by_rank(i: Atom, body: Poly) -> list[tuple[Weights, Poly]]:
    """Weights such as 1, 2, ..., A, which are a sum of terms."""
    powers = coefficients(body, atom("rank", "", i))
    w = exactly_over(body, powers[max(powers)]) if len(powers) > 1 else None
    return [((i, w), powers[max(powers)])] if w and w.sign else []


def summand(total: Atom, i: Atom) -> Poly:
    return at(total.args[0], total.args[1], i)


def variable_for(sort: str, *terms: Atom | Poly) -> Atom:
    """Numbered past those of goals and hypotheses, so that all rows share it."""
    return fresh(sort, free(sort, 8), *terms)


def weights_of(parameters: Parameters, i: Atom, body: Poly) -> Iterator[Poly]:
    """The factors common to all terms that are known, or at least likely, to be weights."""
    first, *others = parameters.linear(body)
    common = [f for f in first if all(f in m for m in others)]
    chances = tuple((x, n) for x, n in common if x.is_chance_of(i))
    signed = tuple((x, n) for x, n in common if x.sign)
    unknown = [(x, n) for x, n in common if x.op == "real" and i in x.free and n == 1]
    yield poly(signed)
    if chances != signed:
        yield poly(chances)
    if len(first) > len(signed) + 1:
        yield from (poly(signed) * poly(x) for x, _ in unknown)


@lru_cache(1 << 10)
def plain(parameters: Parameters, f: Poly) -> Poly:
    """f without a factor in the parameters that all its terms share."""
    scale = primitive(next(iter(parameters.linear(f).values()), ONE))
    scale *= 1 if parameters.value(scale) > 0 else -1
    f = (exactly_over(f, scale) or f) if scale.atoms else f
    return f * shrinking(f, parameters.has)


def log_bounds(instances: Instances) -> Iterator[Instance]:
    """For log Σ w·exp f: compare it with others of the same weights, with 0, and with one term."""
    sides: dict[bool, list[tuple[Atom, Poly, Poly]]] = {True: [], False: []}
    for m, upper in list(instances.wishes):
        inner = m[0][0].args[0] if len(m) == 1 and m[0][0].op == "log" else ONE
        if (sums := [x for x in inner.atoms if x.op == "sum"]) and len(sums) == len(inner.atoms):
            i = variable_for(sums[0].args[0].sort, inner)
            body = added(summand(m[0][0], i) * c for m, c in inner if len(m) == 1)
            growth = poly(tuple((x, n) for x, n in next(iter(body.terms), ()) if x.op == "exp"))
            sides[upper].append((i, body * growth**-1, log(growth)))
    for i, w, f in sides[True]:
        partners = [g for j, v, g in sides[False] if (j, v) == (i, w) and g != f]
        for g in [g for g in partners if places(g) == places(f)] or [ZERO]:
            yield from mean_bound(instances, "log_mean_bound", i, w * exp(g), f - g)
    for i, w, g in sides[False]:
        if not any((j, v) == (i, w) and places(f) == places(g) for j, v, f in sides[True]):
            yield from mean_bound(instances, "log_mean_bound", i, w * exp(g), -g)
            yield from mean_bound(instances, "jensen", i, w, g)
            for [j] in matches([i], [g], instances.points):
                if instances.first_time("sum_term", w, g, j):
                    yield of_axiom("log_sum_term", i, w, g, j)
