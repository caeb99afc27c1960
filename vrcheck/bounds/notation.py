"""The terms that bounds are written in: named quantities, the sup norm, sums and products.

SymPy only builds and prints them. They carry none of its assumptions, so that it rewrites nothing
on the strength of one.
"""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import sympy

from vrcheck.errors import InvalidInput

Expr = Any
Condition = Any  # a SymPy relation: a <= b, a < b or Eq(a, b)

it = sympy.Symbol("it")  # in a definition, the thing being defined


@dataclass(frozen=True)
class Samples:
    """The quantity's first argument numbers independent samples of one law."""

    mean: Quantity  # both of the remaining arguments
    sd: Quantity
    entries: Expr = 1  # of a table: the union bound counts them


@dataclass(frozen=True)
class MeanOf:
    """The quantity is the mean of `count` further samples of another."""

    sample: Quantity
    count: Expr


@dataclass(frozen=True)
class Repeats:
    """Each term is a run on fresh samples, from the last term as `entering`, to `leaving`."""

    entering: Quantity
    leaving: Expr
    choices: tuple[tuple[Quantity, Expr], ...] = ()  # what else the run is given


@dataclass(frozen=True)
class Definition:
    """What a quantity is. With `of`, it is a function of those arguments, printed at the `{}`s."""

    text: str
    latex: str
    of: tuple[Quantity, ...] = ()
    means: Expr = None  # it abbreviates this
    such_that: tuple[Condition, ...] = ()  # about `it`: assumed, or proved if it has a meaning
    first: tuple[int, Expr] | None = None  # a recursion's first index and value,
    step: Expr = None  # and its value at k + 1, written about `it`, its value at k
    integer: bool = False
    table: bool = False  # it has an entry for each state and action
    stage: int = 0  # 0 if it is fixed; else random, and drawn after all earlier stages
    drawn: Samples | MeanOf | Repeats | None = None
    averaging: bool = False  # each entry is a weighted mean of the entries of its last argument


class Quantity(sympy.Symbol):  # type: ignore[misc]
    """A symbol with a definition. `name` is the keyword that gives it a value."""

    definition: Definition
    _key: str

    def __new__(cls, name: str, text: str = "", latex: str = "", **fields: Any) -> Quantity:
        self: Quantity = sympy.Symbol.__xnew__(cls, name)
        fields["such_that"] = tuple(fields.get("such_that", ()))
        self.definition = Definition(text or name, latex or text or name, **fields)
        # A repr gives other quantities by name alone, and two of a name may differ.
        used = [each._key for each in (*self.definition.of, *quantities(*_parts(self.definition)))]
        self._key = sha256(repr((self.definition, used)).encode()).hexdigest()
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.name,), vars(self.definition)

    def _hashable_content(self) -> tuple[str, str]:
        return self.name, self._key

    def __call__(self, *arguments: Expr) -> Expr:
        if len(arguments) != len(self.definition.of):
            raise TypeError(f"{self.name} takes {len(self.definition.of)} arguments")
        return Applied(self, *arguments)


class Applied(sympy.Function):  # type: ignore[misc]
    """A sequence or an operator, its first argument, applied to the others."""


class Norm(sympy.Function):  # type: ignore[misc]
    """‖x‖, the largest absolute entry of a table."""


class Folded(sympy.Function):  # type: ignore[misc]
    """A term in ℓ, and a count n: it is folded over ℓ = 1, ..., n."""

    @classmethod
    def eval(cls, term: Expr, count: Expr) -> None:
        if term.has(Folded) or count.has(ell):
            raise InvalidInput("sums and products share the index ℓ, so they cannot be nested")


class Total(Folded):
    """Total(term, n) is the sum of the term over ℓ = 1, ..., n."""


class Product(Folded):
    """Product(term, n) is its product."""


class Mean(sympy.Function):  # type: ignore[misc]
    """The expectation of a random number."""


class Cumulant(sympy.Function):  # type: ignore[misc]
    """Cumulant(s, x) is ln E exp(s·x)."""


def head(term: Expr) -> Quantity | None:
    """The quantity that a term is, or is an application of."""
    named = term.args[0] if isinstance(term, Applied) else term
    return named if isinstance(named, Quantity) else None


def instance(part: Expr, term: Expr) -> Expr:
    """A part of the definition of a term's head, at the term's arguments."""
    named = head(term)
    assert named is not None
    arguments = dict(zip(named.definition.of, term.args[1:], strict=True))
    return sympy.sympify(part).xreplace({it: term, **arguments})


def meaning(term: Expr) -> Expr | None:
    """What a term abbreviates, if anything."""
    named = head(term)
    if named is None or named.definition.means is None:
        return None
    return instance(named.definition.means, term)


def quantities(*exprs: Expr, deep: bool = False) -> list[Quantity]:
    """The quantities that occur, by name. With `deep`, also those that their definitions use."""
    found: set[Quantity] = set()
    waiting = list(exprs)
    while waiting:
        for each in sympy.sympify(waiting.pop()).atoms(Quantity) - found:
            found.add(each)
            if deep:
                waiting += used_by(each)
    return sorted((each for each in found if each != ell), key=Quantity._hashable_content)


def used_by(named: Quantity) -> list[Expr]:
    """The parts of a definition, without its own arguments."""
    arguments = {each: sympy.Symbol(each.name) for each in named.definition.of}
    return [part.xreplace(arguments) for part in _parts(named.definition)]


def _parts(definition: Definition) -> list[Expr]:
    drawn = definition.drawn
    parts = [definition.means, definition.step, *(definition.first or ()), *definition.such_that]
    if isinstance(drawn, Samples | MeanOf):
        parts += vars(drawn).values()
    if isinstance(drawn, Repeats):
        parts += [drawn.leaving, *dict(drawn.choices).values()]
    return [sympy.sympify(part) for part in parts if part is not None]


ell = Quantity("ell", "ℓ", r"\ell", integer=True)  # the index of every sum and product
