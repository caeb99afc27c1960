"""Which facts to try about indicators and about products of unknowns."""

from collections.abc import Iterator

from vrcheck.prove.algebra import coefficients, power
from vrcheck.prove.normal import fresh
from vrcheck.prove.parameters import Parameters
from vrcheck.prove.patterns import abstracted
from vrcheck.prove.rules import Instance, of_axiom
from vrcheck.prove.terms import INDICATORS, ZERO, Atom, Poly, atom, poly


def bounds(parameters: Parameters, row: Poly) -> Iterator[Instance]:
    """Upper bounds on the part of a row that has some factor in common."""
    unknowns = list(parameters.linear(row))
    indicators = [x for m in unknowns for x, _ in m if x.op in INDICATORS]
    if indicators:
        x = min(indicators, key=lambda x: x.op)
        yield from by_indicator(row, x)
        yield from bounds(parameters, coefficients(row, x).get(0, ZERO))
        return
    for x, n in dict.fromkeys(factor for m in unknowns if len(m) > 1 for factor in m):
        if x.sign:
            yield of_axiom("product_sign", power(x, n), -coefficients(row, x)[n])


def by_indicator(row: Poly, x: Atom) -> Iterator[Instance]:
    """The row is x·f + g, which is either g or f + g."""
    parts, switch = coefficients(row, x), poly(x)
    yield from (of_axiom("square", 1 - switch), of_axiom("whole_gap", switch))
    if parts[1].atoms:
        yield from (of_axiom("zero_product", zero, -parts[1]) for zero in (switch, switch - 1))
    if x.op == "step":
        yield from (of_axiom("step_on", *x.args), of_axiom("step_off", *x.args))


def congruence(same: Atom, term: Poly) -> Instance:
    """Where two indices are equal, the term is at most what it is with the simpler of them."""
    simple, other = sorted(same.args, key=lambda i: (i.height, i.op == "free"))
    i = fresh(other.sort, term, same)
    return of_axiom("congruence", i, abstracted(term, other, i), other, simple)


def at_most_one(chance: Atom) -> Instance:
    i = fresh(chance.args[-1].sort, chance)
    return of_axiom("sum_term", i, poly(atom("chance", *chance.args[:-1], i)), chance.args[-1])
