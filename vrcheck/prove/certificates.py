"""Writing theorems as the JSON data that the checker reads."""

from collections.abc import Sequence
from typing import Any

from vrcheck.prove.checker import digest
from vrcheck.prove.normal import FUNCTIONS, opened
from vrcheck.prove.rules import Theorem
from vrcheck.prove.terms import BINDERS, Atom, Poly, Rational, poly
from vrcheck.trace.graph import Statement


def certificate(statement: Statement, refutations: Sequence[Theorem]) -> dict[str, Any]:
    writer = Writer()
    goals = [writer.theorem(refutation) for refutation in refutations]
    terms, steps = writer.terms, writer.steps
    return {"statement": digest(statement), "terms": terms, "steps": steps, "goals": goals}


def premises(theorem: Theorem) -> list[Theorem]:
    rule, *args = theorem.step
    if rule == "combine":
        return [factor for _, factors in args[0] for factor in factors]
    return list(filter(None, args[1])) if rule == "resolve" else []


def rational(x: Rational) -> Any:
    return x.numerator if x.denominator == 1 else [x.numerator, x.denominator]


class Writer:
    def __init__(self) -> None:
        self.terms: list[Any] = []
        self.steps: list[Any] = []
        self.places: dict[Atom | Poly | Theorem | str, int] = {}

    def term(self, x: Atom | Poly) -> int:
        if isinstance(x, Poly) and len(x.atoms) == 1 and x == poly(x.atoms[0]):
            x = x.atoms[0]
        if x not in self.places:
            entry = self.entry(x)
            self.places[x] = len(self.terms)
            self.terms.append(entry)
        return self.places[x]

    def entry(self, x: Atom | Poly) -> list[Any]:
        if isinstance(x, Poly):
            summands = ([rational(c), *([self.term(y), rational(n)] for y, n in m)] for m, c in x)
            return ["poly", *summands]
        if x.op in FUNCTIONS:
            return [x.op, *map(self.term, opened(x) if x.op in BINDERS else x.args)]
        return ["leaf", x.op, x.sort, x.args[0], *map(self.term, x.args[1:])]

    def theorem(self, root: Theorem) -> int:
        """Premises first, without recursion, since a proof can be thousands of steps deep."""
        stack = [root]
        while stack:
            if waiting := [t for t in premises(stack[-1]) if t not in self.places]:
                stack += waiting
            else:
                step = self.step(stack[-1])
                place = self.places.setdefault(repr(step), len(self.steps))
                self.steps += [step] * (place == len(self.steps))
                self.places[stack.pop()] = place
        return self.places[root]

    def step(self, theorem: Theorem) -> list[Any]:
        rule, *args = theorem.step
        if rule == "assume":
            return [rule, self.term(theorem.poly), theorem.literal.strict]
        if rule == "combine":
            return [
                rule,
                *([self.term(w), *map(self.places.get, factors)] for w, factors in args[0]),
            ]
        instance, refutations = args
        terms = [self.term(x) for x in instance.args]
        return [rule, instance.source, terms, [t and self.places[t] for t in refutations]]
