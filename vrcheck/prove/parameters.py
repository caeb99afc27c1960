"""Laws are linear in the entries of tables once γ, λ and the like are fixed.

So the search fixes these parameters at one generic point. When it finds rows that conflict there,
it solves for the weights of the rows as polynomials in the parameters, and proves their signs.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache
from typing import TypeVar

from vrcheck.prove.algebra import (
    exactly_over,
    factors,
    is_scalar,
    leaves,
    log_argument,
    over,
)
from vrcheck.prove.normal import content, primitive
from vrcheck.prove.patterns import entries_of
from vrcheck.prove.rules import Theorem, assume
from vrcheck.prove.signs import Signs
from vrcheck.prove.tactics import Stuck, plus, times
from vrcheck.prove.terms import (
    ONE,
    ZERO,
    Atom,
    Literal,
    Monomial,
    Poly,
    Rational,
    poly,
)

DEPTH = 5  # of the search for the sign of a weight
ACCIDENT = "the rows conflict only at this point"

Key = TypeVar("Key")
Linear = dict[Monomial, Poly]  # the coefficient, in the parameters, of each unknown


class Parameters:
    def __init__(self, signs: Signs, entries: Sequence[Atom] = ()) -> None:
        """`entries` of tables count as parameters too."""
        if not signs.samples:
            raise Stuck("no values of the parameters were found")
        facts = [fact.literal for fact in signs.given]
        self.signs, self.point = signs, signs.samples.innermost(facts)
        self.bounded, self.entries = set(leaves(*(fact.poly for fact in facts))), entries
        self.guesses: dict[Literal, None] = {}  # true at the point, but not proved
        self.has, self.power = cache(self._has), cache(self._power)
        self.linear, self.slopes = cache(self._linear), cache(self._slopes)

    def _has(self, x: Atom) -> bool:
        """A number that nothing bounds, such as the constant of a shift, stays an unknown."""
        others = [y for y in leaves(poly(x)) if y not in self.entries]
        return all(
            (is_scalar(y) or counts(y)) and (y.sign or y in self.bounded or y.op == "power")
            for y in others
        )

    def _power(self, x: Atom, n: Rational) -> Fraction:
        """Exact wherever the relations between parameters are rational."""
        base = log_argument(x)
        if n != 1:
            value = self.power(x, 1)
            root = self.power(x, Fraction(1, n.denominator)) if n.numerator != 1 else None
            return root**n.numerator if root else Fraction(value**n)
        if base or x.op == "inverse":
            return self.value(base) if base else 1 / (self.value(x.args[0]) or Fraction(1))
        if x.op in ("larger", "step"):
            values = [self.value(arg) for arg in x.args]
            return max(values) if x.op == "larger" else Fraction(values[0] > 0)
        sampled = float(self.signs.samples.value(poly(x))[self.point])
        if not math.isfinite(sampled):
            raise Stuck("a parameter has no value")
        return Fraction(f"{sampled:.12g}")

    def value(self, p: Poly) -> Fraction:
        return Fraction(sum(math.prod((self.power(*f) for f in m), start=c) for m, c in p))

    def _linear(self, p: Poly) -> Linear:
        groups: dict[Monomial, list[tuple[Monomial, Rational]]] = {}
        for m, c in p:
            unknown = tuple(f for f in m if not self.has(f[0]))
            groups.setdefault(unknown, []).append((tuple(f for f in m if self.has(f[0])), c))
        return {unknown: Poly(terms) for unknown, terms in groups.items()}

    def _slopes(self, p: Poly) -> list[tuple[Monomial, bool]]:
        """Each unknown, and whether p grows with it at the point."""
        return [(m, self.value(c) > 0) for m, c in self.linear(p).items() if m]

    def holds(self, literal: Literal) -> Theorem:
        """A proof of something true at the point; failing that, it is assumed as a guess."""
        found = self.signs.prove(literal, DEPTH)
        if not found and literal.strict:
            found = self.signs.prove(Literal(literal.poly), DEPTH)
        return found or self.guess(Literal(literal.poly))

    def guess(self, literal: Literal) -> Theorem:
        """Factor by factor, so that where a guess fails some one factor has a known sign."""
        number, listed = factors(primitive(literal.poly))
        parts = []
        for f, n in listed:
            signed = Literal(f if self.value(f) >= 0 else -f, literal.strict)
            if not (found := self.signs.prove(signed, DEPTH)):
                found, self.guesses[signed] = assume(signed), None
            parts += [found] * n
        product = times(*parts, by=content(literal.poly)[0] * abs(number))
        if product.poly != literal.poly:
            raise Stuck("a factor vanishes at the point")
        return product

    def absurdity(self, rows: Sequence[Theorem]) -> Theorem:
        """Weigh rows that conflict at the point so that they conflict for all the parameters."""
        rows = [self.signs.simplified(row, only=self.has) for row in rows]  # no denominators
        weights = self.weights([self.linear(row.poly) for row in rows])
        if self.value(weights[0]) < 0:
            weights = [-w for w in weights]
        if any(self.value(w) <= 0 for w in weights):
            raise Stuck(ACCIDENT)
        proved = [
            self.holds(Literal(w, t.literal.strict)) for w, t in zip(weights, rows, strict=True)
        ]
        total = plus(*map(times, proved, rows, strict=True))
        if not all(map(self.has, total.poly.atoms)) or self.value(total.poly) > 0:
            raise Stuck(ACCIDENT)
        if self.value(total.poly) == 0 and not total.literal.strict:  # a strict row may weigh 0
            n = max(range(len(rows)), key=lambda n: rows[n].literal.strict)
            proved[n] = self.guess(Literal(weights[n], True))
            total = plus(*map(times, proved, rows, strict=True))
        if not total.absurd:
            denial = ~total.literal
            total = plus(total, self.signs.prove(denial, DEPTH) or self.guess(denial))
        if not total.absurd:
            raise Stuck(ACCIDENT)
        return total

    def weights(self, rows: Sequence[Linear]) -> list[Poly]:
        """Gaussian elimination of the unknowns, simplest pivots first, down to one row."""
        left = [
            ({m: c for m, c in row.items() if m and self.value(c)}, {n: ONE})
            for n, row in enumerate(rows)
        ]
        while entries := [(c, m, n) for n, (row, _) in enumerate(left) for m, c in row.items()]:
            self.signs.budget.spend(len(entries))
            pivot, m, n = min(entries, key=lambda e: (len(e[0].terms), len(e[0].atoms)))
            chosen = left.pop(n)
            for k, other in enumerate(left):
                if c := other[0].get(m):
                    ratio = over(c, *next(iter(pivot)))
                    a, b = (ONE, ratio) if ratio * pivot == c else (pivot, c)
                    left[k] = (
                        difference(a, other[0], b, chosen[0]),
                        difference(a, other[1], b, chosen[1]),
                    )
        if len(left) != 1:
            raise Stuck(ACCIDENT)
        return without_common_factor([left[0][1].get(n, ZERO) for n in range(len(rows))])


def counts(x: Atom) -> bool:
    """Whether it depends on the sizes alone, as the sum of 1, 2, ..., A does."""
    return x.op == "sum" and not x.free and all(y.op == "rank" for y in entries_of(x))


def difference[Key](
    a: Poly, x: Mapping[Key, Poly], b: Poly, y: Mapping[Key, Poly]
) -> dict[Key, Poly]:
    entries = {key: a * x.get(key, ZERO) - b * y.get(key, ZERO) for key in {**x, **y}}
    return {key: c for key, c in entries.items() if c}


def without_common_factor(weights: list[Poly]) -> list[Poly]:
    shrink = content(*weights)[1]
    weights = [w * shrink for w in weights]
    simplest = min(weights, key=lambda w: (len(w.terms), len(w.atoms)))
    for f, n in factors(simplest)[1] if simplest.atoms else ():
        for _ in range(n):
            quotients = [exactly_over(w, f) for w in weights]
            weights = quotients if all(quotients) else weights
    return weights
