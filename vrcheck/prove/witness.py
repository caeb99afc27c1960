"""Counterexamples from z3, at the smallest shapes. Only a replay on the code makes one count."""

import math
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any

import numpy as np
import z3

from vrcheck.prove.algebra import log_argument
from vrcheck.prove.lowering import Problem, lowered
from vrcheck.prove.rules import variables_of
from vrcheck.prove.samples import Samples
from vrcheck.prove.terms import BINDERS, Atom, Clause, Poly, Sign, Unprovable
from vrcheck.trace.graph import SORTS, Node, Statement, walk

SHAPES = (1, 1), (1, 2), (2, 1), (2, 2)
EFFORT = 150_000  # z3's resource limit for one question

Binding = tuple[tuple[Atom, int], ...]  # the values of index variables


def candidates(statement: Statement) -> Iterator[dict[str, Any]]:
    """Values of the inputs, with the sizes "S" and "A", at which the statement seems to fail."""
    try:
        problem = lowered(statement)
    except Unprovable, RecursionError:
        return
    inputs = inputs_of(statement)
    sized = any(x.axes for x in inputs)
    for shape in SHAPES if sized else SHAPES[:1]:
        sizes = dict(zip(SORTS, shape, strict=True))
        if found := Grounding(inputs, sizes).counterexample(problem):
            yield {**sizes, **found}
    if not sized:
        yield from sampled(problem)


def inputs_of(statement: Statement) -> list[Node]:
    nodes = walk([*statement.hypotheses, *statement.goals, *statement.partial])
    bound = {draw for x in nodes if x.op == "expect" for draw in x.args[1:]}
    return [x for x in nodes if x.op in ("input", "kernel", "draw") and x not in bound]


def sampled(problem: Problem) -> Iterator[dict[str, Any]]:
    """z3 knows nothing of exp and log, but a search in floats does."""
    facts = [clause[0] for clause in problem.hypotheses if len(clause) == 1]
    for goal in problem.goals:
        samples = Samples([*facts, *(~literal for literal in goal)])
        for point in np.flatnonzero(samples.valid)[:4]:
            chosen = samples.chosen.items()
            yield {
                "S": 1,
                "A": 1,
                **{x.args[0]: Fraction(f"{v[point]:.12g}") for x, v in chosen if x.args[0]},
            }


class Grounding:
    """The clauses at one shape. Indices are reals too, so that z3 can use its complete method."""

    def __init__(self, inputs: Sequence[Node], sizes: Mapping[str, int]) -> None:
        self.inputs, self.sizes, self.context = inputs, sizes, z3.Context()
        self.solver = z3.Tactic("qfnra-nlsat", self.context).solver()
        self.solver.set(rlimit=EFFORT)
        self.value = cache(self._value)
        self.tables = {x.value: self.table(x) for x in inputs}
        for x in inputs:
            self.restrict(x)

    def table(self, x: Node) -> Any:
        entries = np.empty([self.sizes[str(axis)] for axis in x.axes if axis != 1], dtype=object)
        for place in np.ndindex(entries.shape):
            entries[place] = self.unknown()
        return entries

    def unknown(self) -> Any:
        return z3.FreshReal(ctx=self.context)

    def restrict(self, x: Node) -> None:
        entries = self.tables[x.value]
        for place, entry in np.ndenumerate(entries):
            if x.op == "kernel":
                self.solver.add(entry >= 0, z3.Sum(list(entries[place[:-1]])) == 1)
            elif x.dtype in SORTS:
                self.solver.add(z3.Or([entry == j for j in range(self.sizes[x.dtype])]))
            if x.op == "draw":
                self.solver.add(self.entry(self.tables[x.args[0].value], [*place, entry]) > 0)

    def deny(self, problem: Problem) -> None:
        self.solver.add([self.everywhere(clause) for clause in problem.hypotheses])
        self.solver.add(z3.Not(z3.And(*map(self.everywhere, problem.goals), self.context)))

    def counterexample(self, problem: Problem) -> dict[str, Any] | None:
        self.deny(problem)
        whole = [
            entry for x in self.inputs if x.dtype == "int" for entry in self.tables[x.value].flat
        ]
        for entry in [*whole, None]:
            if self.solver.check() != z3.sat:
                return None
            if entry is not None:
                low = math.floor(self.read(entry))
                self.solver.add(z3.Or(entry == low, entry == low + 1))
        found = {x: np.frompyfunc(self.read, 1, 1)(self.tables[x.value]) for x in self.inputs}
        return {x.value: np.asarray(v, int) if x.dtype in SORTS else v for x, v in found.items()}

    def read(self, entry: Any) -> Fraction:
        value = self.solver.model().eval(entry, model_completion=True)
        fraction: Fraction = (
            value.approx(20) if z3.is_algebraic_value(value) else value
        ).as_fraction()
        return fraction

    def everywhere(self, clause: Clause) -> Any:
        variables, cases = variables_of(clause), []
        for place in product(*(range(self.sizes[x.sort]) for x in variables)):
            binding = tuple(zip(variables, place, strict=True))
            values = [(self.number(p, binding), strict) for p, strict in clause]
            cases.append(z3.Or([x > 0 if strict else x >= 0 for x, strict in values]))
        return z3.And(cases)

    def number(self, p: Poly, binding: Binding) -> Any:
        total = z3.RealVal(0, self.context)
        for m, c in p:
            term = z3.RealVal(str(c), self.context)
            for x, n in m:
                base = self.value(x, restricted(binding, x), n.denominator)
                for _ in range(abs(n.numerator) if abs(n.numerator) < 32 else 1):
                    term = term * base if n > 0 else term / base
            total += term
        return total

    def entry(self, entries: Any, indices: Sequence[Any]) -> Any:
        if not indices:
            return np.asarray(entries, dtype=object).item()
        first, *rest = indices
        if isinstance(first, int):
            return self.entry(entries[first], rest)
        found = self.entry(entries[0], rest)
        for j in range(1, len(entries)):
            found = z3.If(first == j, self.entry(entries[j], rest), found)
        return found

    def _value(self, x: Atom, binding: Binding, root: int = 1) -> Any:
        """The value of an atom, or a root of it."""
        if root > 1:
            y = self.unknown()
            self.solver.add(y > 0, math.prod([y] * min(root, 8)) == self.value(x, binding, 1))
            return y
        if x.op in BINDERS:
            variable, body = x.args
            places = range(self.sizes[variable.sort])
            return fold(x.op, [self.number(body, (*binding, (variable, j))) for j in places])
        args = [self.argument(arg, binding) for arg in x.args]
        match x.op:
            case "free" | "bound":
                return dict(binding)[x]
            case "size":
                return self.sizes[args[0]]
            case "end":
                return int(args[0]) % self.sizes[x.sort]
            case "rank":
                return args[1]
            case "same" | "step":
                test = args[0] > 0 if x.op == "step" else args[0] == args[1]
                return z3.If(test, z3.RealVal(1, self.context), 0, self.context)
            case "larger":
                return fold("max", args)
            case "inverse":
                return z3.If(args[0] == 0, 0, 1 / args[0])
            case "power":
                return self.unknown()
            case "sqrt" | "exp" | "log":
                return self.analytic(x, args[0], binding)
        entry = self.entry(self.tables[args[0]], args[1:])
        if x.sign == Sign.POSITIVE:
            self.solver.add(entry > 0)
        return entry

    def argument(self, arg: Any, binding: Binding) -> Any:
        if isinstance(arg, Atom):
            return self.value(arg, restricted(binding, arg), 1)
        return self.number(arg, binding) if isinstance(arg, Poly) else arg

    def analytic(self, x: Atom, u: Any, binding: Binding) -> Any:
        """exp and log are known only by their tangents, so a model may be spurious."""
        if base := log_argument(x):
            return self.number(base, binding)
        y = self.unknown()
        if x.op == "sqrt":
            self.solver.add(y >= 0, y * y == z3.If(u < 0, 0, u))
        else:
            self.solver.add(z3.And(y > 0, y >= 1 + u) if x.op == "exp" else y <= u - 1)
        return y


def restricted(binding: Binding, x: Atom) -> Binding:
    return tuple(pair for pair in binding if pair[0] in x.free)


def fold(op: str, values: Sequence[Any]) -> Any:
    if op == "sum":
        return z3.Sum(list(values))
    best, place = values[0], 0
    for j, value in enumerate(values[1:], 1):
        best, place = z3.If(value > best, value, best), z3.If(value > best, j + 0 * value, place)
    return best if op == "max" else place
