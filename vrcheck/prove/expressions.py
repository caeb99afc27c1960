"""From SymPy to a `Statement`. Only the structure is read; nothing is simplified."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from vrcheck.errors import InvalidInput
from vrcheck.trace.graph import COMPARISONS, LOGIC, Node, Statement, node

Induction = tuple[Any, Any]  # the variable, and its first value

FOLDED = {
    sympy.Add: "add",
    sympy.Mul: "multiply",
    sympy.Max: "maximum",
    sympy.Min: "minimum",
    sympy.And: "logical_and",
    sympy.Or: "logical_or",
}
APPLIED = {
    sympy.Pow: "power",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.tanh: "tanh",
    sympy.Abs: "absolute",
    sympy.Le: "less_equal",
    sympy.Lt: "less",
    sympy.Eq: "equal",
    sympy.Not: "logical_not",
}


def statements(
    goal: Any, assuming: Iterable[Any], induction: Induction | None, hints: Iterable[Any] = ()
) -> list[Statement]:
    """What must be proved: the goal itself, or the base and the step of an induction."""
    goal, assuming, hints = sympy.S(goal), [sympy.S(x) for x in assuming], list(hints)
    if induction is None:
        return [statement(goal, assuming, hints)]
    k, start = induction[0], sympy.S(induction[1])
    if not (k.is_Symbol and start.is_Integer):
        raise InvalidInput(f"induction={induction} must be a symbol and the integer it starts at")
    n = sympy.Symbol(f"{k.name} of the step", integer=True)
    if any(x.has(n) for x in (goal, *assuming)):
        raise InvalidInput(f"the symbol {n} is reserved")

    def at(value: Any, expressions: list[Any]) -> list[Any]:
        return [replaced(sympy.S(x), k, value) for x in expressions]

    [first], [this], [following] = (at(value, [goal]) for value in (start, n, n + 1))
    given = [n >= start, this, *at(n, assuming), *at(n + 1, assuming)]
    return [statement(first, at(start, assuming), []), statement(following, given, at(n, hints))]


def replaced(x: Any, old: Any, new: Any) -> Any:
    """Substitute where `old` is free. Relations are left for the proof to decide."""
    if x == old or old not in x.free_symbols:
        return new if x == old else x
    if isinstance(x, sympy.Sum | sympy.Product) and {old, *new.free_symbols} & {*x.variables}:
        raise InvalidInput(f"a variable of {x} is also used outside it")
    options = {"evaluate": False} if x.is_Relational else {}
    return x.func(*(replaced(arg, old, new) for arg in x.args), **options)


def statement(goal: Any, assuming: list[Any], hints: list[Any]) -> Statement:
    reader = Reader()
    goals, partial = (reader.truth(goal),), tuple(reader.hidden)
    given = [reader.truth(x) for x in assuming]
    hypotheses = (*given, *reader.definitions)
    return Statement(hypotheses, goals, partial, tuple(reader.truth(sympy.S(x)) for x in hints))


def apply(op: str, *args: Node) -> Node:
    return node(op, *args, dtype="bool" if op in COMPARISONS | LOGIC else "real")


def constant(x: int | Fraction) -> Node:
    return node("const", value=Fraction(x))


class Reader:
    """What the graph has no operation for becomes an input, with the facts that define it."""

    def __init__(self) -> None:
        self.definitions: list[Node] = []
        self.hidden: list[Node] = []  # what such inputs are computed from
        self.names: dict[Any, str] = {}
        self.read = cache(self._read)

    def truth(self, x: Any) -> Node:
        if self.read(x).dtype != "bool":
            raise InvalidInput(f"{x} is a number, where a relation is needed")
        return self.read(x)

    def _read(self, x: Any) -> Node:
        kind = type(x)
        if x.is_Rational:
            return constant(Fraction(x.p, x.q))
        if x in (sympy.true, sympy.false):
            return node("const", dtype="bool", value=Fraction(bool(x)))
        if x is sympy.E:
            return apply("exp", constant(1))
        if kind in FOLDED:
            return reduce(lambda a, b: apply(FOLDED[kind], a, b), map(self.read, x.args))
        if kind in APPLIED and (kind is not sympy.log or len(x.args) == 1):
            return apply(APPLIED[kind], *map(self.read, x.args))
        if kind in (sympy.Ge, sympy.Gt):
            return apply(
                "less" if kind is sympy.Gt else "less_equal", *map(self.read, x.args[::-1])
            )
        if kind is sympy.Ne:
            return apply("logical_not", apply("equal", *map(self.read, x.args)))
        if kind is sympy.Implies:
            premise, conclusion = map(self.read, x.args)
            return apply("logical_or", apply("logical_not", premise), conclusion)
        if kind is sympy.Piecewise and x.args[-1].cond is sympy.true:
            pieces = [(self.truth(test), self.read(value)) for value, test in x.args[::-1]]
            return reduce(lambda rest, p: apply("where", *p, rest), pieces[1:], pieces[0][1])
        if kind in (sympy.ceiling, sympy.floor):
            return self.rounded(x)
        if kind in (sympy.Sum, sympy.Product) and len(x.limits) == 1:
            return self.series(x)
        if x.is_Symbol or isinstance(x, AppliedUndef):
            return self.unknown(x)
        raise InvalidInput(f"cannot reason about {x}, which is a {kind.__name__}")

    def input(self, key: Any, whole: bool = False) -> Node:
        """Numbered, since two symbols may print alike."""
        label = str(key) if key.is_Symbol and not key.is_Dummy else key.func.__name__
        name = self.names.setdefault(key, f"{label} #{len(self.names)}")
        return node("input", dtype="int" if whole else "real", value=name)

    def unknown(self, x: Any) -> Node:
        """The flags that were declared for it are hypotheses."""
        flags = x.assumptions0 if x.is_Symbol else x.func.default_assumptions
        key = x if x.is_Symbol else x.func(*map(sympy.expand, x.args))
        made = self.input(key, whole=bool(flags.get("integer")))
        for op, low, high in [
            ("less", "positive", "negative"),
            ("less_equal", "nonnegative", "nonpositive"),
        ]:
            self.definitions += [apply(op, constant(0), made)] * bool(flags.get(low))
            self.definitions += [apply(op, made, constant(0))] * bool(flags.get(high))
        return made

    def rounded(self, x: Any) -> Node:
        made, value = self.input(x, whole=True), self.read(x.args[0])
        self.hidden.append(value)
        low, high = (value, made) if isinstance(x, sympy.ceiling) else (made, value)
        self.definitions += [apply("less_equal", low, high)]
        self.definitions += [apply("less", high, apply("add", low, constant(1)))]
        return made

    def series(self, x: Any) -> Node:
        """A sum or product is unknown, but for how it starts and what its last term adds."""
        j, first, last = x.limits[0]
        join, empty = ("add", 0) if isinstance(x, sympy.Sum) else ("multiply", 1)
        if not (first.is_integer and last.is_integer):
            raise InvalidInput(f"the limits of {x} must be integers")

        def until(end: Any) -> Node:
            made = self.input(x.func(x.function, (j, first, sympy.expand(end))))
            starts = self.read(sympy.Eq(end + 1, first, evaluate=False))
            self.given(starts, apply("equal", made, constant(empty)))
            return made

        whole = until(last)
        if last + 1 != first:
            grown = apply(join, until(last - 1), self.read(replaced(x.function, j, last)))
            self.given(
                self.read(sympy.Le(first, last, evaluate=False)), apply("equal", whole, grown)
            )
        return whole

    def given(self, condition: Node, fact: Node) -> None:
        self.definitions.append(apply("logical_or", apply("logical_not", condition), fact))
