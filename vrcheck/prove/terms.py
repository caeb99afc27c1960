"""Terms: polynomials with rational coefficients over atoms, which are numbers or indices.

op                          args           meaning
real integer                name, indices  any such function of the indices
positive natural            name, indices  the same, but above 0
chance                      name, indices  any probability vector along the last index
size                        sort           how many indices there are of that sort
rank                        "", index      its position, from 0
power                       name, x, y     any function of x and y
index draw end              name, indices  any index
free bound                  number         an index variable
same step                   i, j or x      1 if i = j or if x > 0, else 0
larger                      x, y           max(x, y)
inverse sqrt log exp        x              0 wherever the usual function is undefined
sum max argmax              variable, x    over the variable's sort; argmax is the first maximiser

Exponents are natural numbers, except that those of a positive atom may be any rational.
"""

from collections.abc import Iterable, Iterator
from enum import IntEnum
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakValueDictionary
from zlib import crc32

Rational = int | Fraction

BINDERS = ("sum", "max", "argmax")
INDICATORS = ("same", "step")
WHOLE = ("integer", "natural", "size", "rank", *INDICATORS)
MOST_TERMS = 20_000


class Unprovable(Exception):
    """The statement, or a step of a proof, is outside what can be handled."""


class Sign(IntEnum):
    """What the form of a term shows."""

    ANY = 0
    NONNEGATIVE = 1
    POSITIVE = 2


class Atom:
    """Made by `atom`, so that equal atoms are one object."""

    def __init__(self, op: str, sort: str, args: tuple[Any, ...]) -> None:
        self.op, self.sort, self.args = op, sort, args  # the sort of a number is ""
        parts = [arg for arg in args if isinstance(arg, Atom | Poly)]
        self.key: int = hash(tuple(map(key_of, (op, sort, *args))))
        self.height: int = max((part.height for part in parts), default=0) + (op in BINDERS)
        # The variables and draws that occur in it, unbound.
        self.free: frozenset[Atom] = frozenset().union(*(part.free for part in parts))
        if op in BINDERS:
            self.free -= {args[0]}
        if op in ("free", "bound", "draw"):
            self.free |= {self}
        self.sign = self._sign()

    def _sign(self) -> Sign:
        if self.op in ("positive", "natural", "size", "exp"):
            return Sign.POSITIVE
        if self.op in ("chance", "rank", "sqrt", *INDICATORS):
            return Sign.NONNEGATIVE
        if self.op == "sum":  # some entry of a probability vector is positive
            variable, body = self.args
            doubtful = [(x, n) for m in body.terms for x, n in m if x.sign < Sign.POSITIVE]
            if len(body.terms) == len(doubtful) == 1 and doubtful[0][0].is_chance_of(variable):
                return Sign.POSITIVE if body.sign else Sign.ANY
        if self.op == "larger" and self.args[0] == -self.args[1]:
            return Sign.NONNEGATIVE
        if self.op in ("sum", "max", "larger", "inverse"):
            return max(arg.sign for arg in self.args if isinstance(arg, Poly))
        return Sign.ANY

    def is_chance_of(self, variable: Atom) -> bool:
        """Whether it runs over one probability vector as the variable runs over its sort."""
        if self.op != "chance" or self.args[-1] is not variable:
            return False
        return not any(variable in index.free for index in self.args[1:-1])

    def __repr__(self) -> str:
        return f"{self.op}{self.sort}({', '.join(map(str, self.args))})"


Monomial = tuple[tuple[Atom, Rational], ...]

_atoms: WeakValueDictionary[tuple[Any, ...], Atom] = WeakValueDictionary()


def atom(op: str, *args: Any, sort: str = "") -> Atom:
    found = _atoms.get((op, sort, args))
    if found is None:
        ordered = tuple(arg.ordered() if isinstance(arg, Poly) else arg for arg in args)
        found = _atoms[op, sort, args] = Atom(op, sort, ordered)
    return found


def key_of(part: Any) -> int:
    """A place in an order that is the same in every process. Nothing is trusted to it."""
    return part.key if isinstance(part, Atom | Poly) else crc32(str(part).encode())


def monomial(factors: Iterable[tuple[Atom, Rational]]) -> Monomial:
    powers: dict[Atom, Rational] = {}
    for x, n in factors:
        powers[x] = 1 if x.op in INDICATORS else powers.get(x, 0) + n
    kept = [(x, n.numerator if n.denominator == 1 else n) for x, n in powers.items() if n]
    return tuple(sorted(kept, key=lambda factor: factor[0].key))


def sign_of(factors: Monomial) -> Sign:
    signs = (x.sign or Sign(n % 2 == 0) for x, n in factors)
    return min(signs, default=Sign.POSITIVE)


class Poly:
    """A sum of monomials with non-zero coefficients. It never changes."""

    def __init__(self, terms: Iterable[tuple[Monomial, Rational]] = ()) -> None:
        total: dict[Monomial, Rational] = {}
        for m, c in terms:
            total[m] = total[m] + c if m in total else c
        self.terms = {m: c.numerator if c.denominator == 1 else c for m, c in total.items() if c}

    def __iter__(self) -> Iterator[tuple[Monomial, Rational]]:
        return iter(self.terms.items())

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return self._hash

    def __add__(self, other: Poly | Rational) -> Poly:
        return Poly((*self, *poly(other)))

    def __neg__(self) -> Poly:
        return Poly((m, -c) for m, c in self)

    def __sub__(self, other: Poly | Rational) -> Poly:
        return self + -other

    def __rsub__(self, other: Rational) -> Poly:
        return -self + other

    def __mul__(self, other: Poly | Rational) -> Poly:
        other = poly(other)
        if len(self.terms) * len(other.terms) > MOST_TERMS:
            raise Unprovable("a product has too many terms")
        return Poly(
            (monomial(m + n) if m and n else m or n, c * d) for m, c in self for n, d in other
        )

    def __pow__(self, n: Rational) -> Poly:
        if list(self.terms.values()) == [1]:
            [factors] = self.terms
            if sign_of(factors) == Sign.POSITIVE:
                return poly(monomial((x, e * n) for x, e in factors))
        if n.denominator != 1 or not 0 <= n <= 1024:
            raise Unprovable(f"the exponent {n} is out of reach")
        if n == 0:
            return ONE
        half = self ** (n // 2)
        return half * half * self if n % 2 else half * half

    def __repr__(self) -> str:
        shown = ("·".join([str(c), *(f"{x}^{n}" for x, n in m)]) for m, c in self)
        return " + ".join(shown) or "0"

    def ordered(self) -> Poly:
        """What is cached has its terms in this order, so no search depends on an earlier one."""
        return Poly(sorted(self, key=lambda term: [(x.key, n) for x, n in term[0]]))

    @property
    def constant(self) -> Rational | None:
        """Its value, if it has no atoms."""
        return None if self.atoms else self.terms.get((), 0)

    @cached_property
    def atoms(self) -> tuple[Atom, ...]:
        return tuple(dict.fromkeys(x for m in self.terms for x, _ in m))

    @cached_property
    def sign(self) -> Sign:
        signs = [sign_of(m) if c > 0 else Sign.ANY for m, c in self]
        return max(signs, default=Sign.NONNEGATIVE) if all(signs) else Sign.ANY

    @cached_property
    def free(self) -> frozenset[Atom]:
        return frozenset().union(*(x.free for x in self.atoms))

    @property
    def height(self) -> int:
        return max((x.height for x in self.atoms), default=0)

    @cached_property
    def key(self) -> int:
        terms = (f"{c}{[(x.key, str(n)) for x, n in m]}" for m, c in self)
        return hash(tuple(sorted(map(key_of, terms))))

    @cached_property
    def _hash(self) -> int:
        return hash(frozenset(self.terms.items()))


def poly(x: Poly | Atom | Monomial | Rational) -> Poly:
    if isinstance(x, Poly):
        return x
    if isinstance(x, Atom):
        return Poly([(((x, 1),), 1)])
    return Poly([(x, 1) if isinstance(x, tuple) else ((), x)])


def added(polys: Iterable[Poly]) -> Poly:
    return Poly(term for p in polys for term in p)


ZERO, ONE = poly(0), poly(1)


class Literal(NamedTuple):
    """That a polynomial is at least 0, or above 0 if strict."""

    poly: Poly
    strict: bool = False

    def __invert__(self) -> Literal:
        return Literal(-self.poly, not self.strict)

    @property
    def evident(self) -> bool:
        return self.poly.sign >= (Sign.POSITIVE if self.strict else Sign.NONNEGATIVE)


Clause = tuple[Literal, ...]  # one of them holds
