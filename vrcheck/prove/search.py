"""The search for a certificate. A fault here can lose a proof, but never make one."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from vrcheck.prove.algebra import condition, is_scalar, leaves, within
from vrcheck.prove.certificates import certificate
from vrcheck.prove.instances import Instances, Reach, recursive_tables
from vrcheck.prove.lowering import Lowering, anywhere, lowered
from vrcheck.prove.parameters import Parameters
from vrcheck.prove.patterns import matches, points_of
from vrcheck.prove.pointwise import at_most_one
from vrcheck.prove.rules import (
    Instance,
    Theorem,
    assume,
    of_axiom,
    of_hypothesis,
    resolve,
    variables_of,
)
from vrcheck.prove.signs import Signs
from vrcheck.prove.tableau import Tableau
from vrcheck.prove.tactics import Budget, Stuck, against, by_contradiction, last_of, plus
from vrcheck.prove.terms import BINDERS, Atom, Clause, Literal, Poly, Unprovable, poly
from vrcheck.trace.graph import Statement

WORK = 60_000  # for a whole statement: about two seconds
SPLITS = 3  # how often the parameters may be divided into cases
UNFOLDINGS = 4


def prove(statement: Statement, work: int = WORK) -> dict[str, Any] | None:
    """A certificate that `checker.accepts` takes, or None if the search gives up."""
    try:
        hypotheses, goals = lowered(statement)
        search = Search(statement, hypotheses, Budget(work))
        return certificate(statement, [search.refutation(goal) for goal in goals])
    except Unprovable, OverflowError, RecursionError:
        return None


class Attempt(NamedTuple):
    denials: Sequence[Theorem]
    leads: Sequence[Poly]  # further terms to bound from above
    reach: Reach
    entries: Sequence[Atom] = ()  # of tables, to be treated as parameters


class Search:
    def __init__(self, statement: Statement, hypotheses: Sequence[Clause], budget: Budget) -> None:
        self.hypotheses, self.budget = hypotheses, budget
        scalar = [of_hypothesis(hypotheses, n) for n, c in enumerate(hypotheses) if are_scalar(c)]
        self.signs = Signs([last_of(x) for x in scalar if len(x.clause) == 1], budget)
        self.disjunctions = [x for x in scalar if len(x.clause) > 1 and not self.settle(x)]
        lowering, hints = Lowering(statement), statement.hints
        self.hints = [lowering.number(x, anywhere(x)) for x in hints if x.dtype == "real"]
        for hint in hints:
            for lemma in lowering.clauses(hint, anywhere(hint)) if hint.dtype == "bool" else ():
                if len(lemma) == 1 and (found := self.signs.prove(lemma[0])):
                    self.learn(found)

    def learn(self, fact: Theorem) -> None:
        self.signs = Signs([*self.signs.given, fact], self.budget)

    def settle(self, instance: Instance) -> bool:
        """Whether the facts leave no choice in a disjunction, or already meet it."""
        if found := self.signs.unit(instance):
            self.learn(found)
        return bool(found) or any(self.signs.prove(literal, 2) for literal in instance.clause)

    def refutation(self, goal: Clause) -> Theorem:
        """An absurdity, from the negations of the goal's literals."""
        if are_scalar(goal) and (found := by_signs(self.signs, goal, self.disjunctions)):
            return found
        if not all(map(are_scalar, (goal, *self.hypotheses))):
            for attempt in self.attempts([assume(~literal) for literal in goal]):
                with suppress(Stuck):
                    return self.by_tableau(self.knowing(attempt.entries), attempt, SPLITS)
        raise Unprovable("no proof was found")

    def attempts(self, denials: Sequence[Theorem]) -> Iterator[Attempt]:
        """From the narrowest to the widest. A fixed point is best examined where it is extreme."""
        tables = dict.fromkeys(x for clause in self.hypotheses for x in recursive_tables(clause))
        hints = [*self.hints, *(-hint for hint in self.hints)]
        if not tables:
            yield from (Attempt(denials, hints, Reach(wide, 0)) for wide in (False, True))
            if entries := coefficient_entries([denial.poly for denial in denials]):
                yield Attempt(denials, hints, Reach(True, 0), entries)
            return
        worst = list(map(at_its_worst, denials))
        extremes = [peak(poly(x) * sign) for x in tables for sign in (1, -1)]
        for wide, unfoldings in (False, 1), (True, 1), (False, UNFOLDINGS):
            yield from (Attempt(x, (), Reach(wide, unfoldings)) for x in (denials, worst))
        yield Attempt(denials, hints or extremes, Reach(True, 2))

    def knowing(self, entries: Sequence[Atom]) -> Signs:
        """The facts about the parameters, and the ranges of these entries."""
        ranges = [at_most_one(x) for x in entries if x.op == "chance"]
        points = [point for x in entries for point in points_of(x)]
        for n, clause in enumerate(self.hypotheses):
            for indices in matches(variables_of(clause), [clause[0].poly], points):
                instance = of_hypothesis(self.hypotheses, n, *indices)
                if (
                    len(clause) == 1
                    and indices
                    and {*leaves(instance.clause[0].poly)} <= {*entries}
                ):
                    ranges.append(instance)
        return (
            Signs([*self.signs.given, *map(last_of, ranges)], self.budget) if ranges else self.signs
        )

    def by_tableau(self, signs: Signs, attempt: Attempt, splits: int) -> Theorem:
        """Where the proof at one point needs a guess, the other case gets a point of its own."""
        if absurd := signs.contradiction():
            return absurd
        parameters, start = (
            Parameters(signs, attempt.entries),
            [*(t.poly for t in attempt.denials), *attempt.leads],
        )
        instances = Instances(self.hypotheses, parameters, start, attempt.reach)
        try:
            absurd = Tableau(parameters).refutation(attempt.denials, instances)
        except Stuck:
            if not splits or not (order := undecided(parameters, start)):
                raise
            cases = [self.by_tableau(signs.assuming(x), attempt, splits - 1) for x in order.clause]
            return resolve(order, cases)
        for guess in reversed([x for x in parameters.guesses if x in absurd.assumed]):
            if not splits:
                raise Stuck("the parameters fall into too many cases")
            other = self.by_tableau(signs.assuming(~guess), attempt, splits - 1)
            absurd = plus(by_contradiction(~guess, absurd), by_contradiction(guess, other))
        return absurd


def coefficient_entries(rows: Sequence[Poly]) -> list[Atom]:
    """The entries that multiply a sum or maximum, as a discount or step size of their own does."""
    rows = [*rows, *(arg for x in within(rows) if x.op == "larger" for arg in x.args)]
    products = [m for row in rows for m, _ in row if any(has_binder(x) for x, _ in m)]
    factors = [poly(x) for m in products for x, _ in m if not has_binder(x)]
    return [x for x in leaves(*factors) if not is_scalar(x)]


def has_binder(x: Atom) -> bool:
    return any(y.op in BINDERS for y in leaves(poly(x)))


def undecided(parameters: Parameters, rows: Sequence[Poly]) -> Instance | None:
    """The two cases of a piecewise parameter, such as |1 − w|."""
    for x in within(rows):
        if parameters.has(x) and (test := condition(x)) and not parameters.signs.equation(x):
            return of_axiom("order", test)
    return None


def are_scalar(clause: Clause) -> bool:
    return all(is_scalar(x) for literal in clause for x in literal.poly.atoms)


def at_its_worst(fact: Theorem) -> Theorem:
    """What is true of one entry of a term is true of the largest."""
    for i in reversed(variables_of((fact.literal,))):
        fact = plus(fact, last_of(of_axiom("max_bound", i, fact.poly, i)))
    return fact


def peak(p: Poly) -> Poly:
    return at_its_worst(assume(Literal(p))).poly


def by_signs(signs: Signs, goal: Clause, disjunctions: Sequence[Instance]) -> Theorem | None:
    if absurd := signs.contradiction(3) if any(t.assumed for t in signs.given) else None:
        return absurd
    for literal in goal:
        if found := signs.prove(literal):
            return against(~literal, found)
    if len(goal) > 1:
        return by_signs(signs.assuming(~goal[0]), goal[1:], disjunctions)
    if disjunctions:
        cases = []
        for case in disjunctions[0].clause:
            if not (found := by_signs(signs.assuming(case), goal, disjunctions[1:])):
                return None
            cases.append(found)
        return resolve(disjunctions[0], cases)
    return None
