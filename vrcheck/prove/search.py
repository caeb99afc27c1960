"""The search for a certificate. A fault here can lose a proof, but never make one."""

from collections.abc import Sequence
from typing import Any

from vrcheck.prove.algebra import is_scalar, leaves
from vrcheck.prove.certificates import certificate
from vrcheck.prove.instances import Instances
from vrcheck.prove.lowering import Lowering, anywhere, lowered
from vrcheck.prove.normal import maximum
from vrcheck.prove.parameters import Parameters
from vrcheck.prove.rules import Instance, Theorem, assume, of_hypothesis, resolve, variables_of
from vrcheck.prove.signs import Signs
from vrcheck.prove.tableau import Tableau
from vrcheck.prove.tactics import Budget, against, by_contradiction, plus
from vrcheck.prove.terms import BINDERS, Clause, Literal, Poly, Unprovable
from vrcheck.trace.graph import Statement

SPLITS = 3
WORK = 60_000  # about two seconds


def prove(statement: Statement, work: int = WORK) -> dict[str, Any] | None:
    """A certificate that `checker.accepts` takes, or None if the search gives up."""
    try:
        hypotheses, goals = lowered(statement)
        search = Search(statement, hypotheses, Budget(work))
        return certificate(statement, [search.refutation(goal) for goal in goals])
    except (Unprovable, RecursionError):
        return None


def is_scalar_clause(clause: Clause) -> bool:
    return all(is_scalar(x) for literal in clause for x in literal.poly.atoms)


def is_recursive(clause: Clause) -> bool:
    """Whether it ties an entry of a table to a sum or maximum of other entries."""
    atoms = leaves(*(literal.poly for literal in clause))
    return any(x.op in BINDERS for x in atoms) and any(x.op == "real" and x.free for x in atoms)


class Search:
    def __init__(self, statement: Statement, hypotheses: Sequence[Clause], budget: Budget) -> None:
        self.hypotheses, self.budget = hypotheses, budget
        numbers = [n for n, clause in enumerate(hypotheses) if is_scalar_clause(clause)]
        instances = [of_hypothesis(hypotheses, n) for n in numbers]
        self.signs = Signs(
            [resolve(x, [None]) for x in instances if len(x.clause) == 1], self.budget
        )
        self.open = [x for x in instances if len(x.clause) > 1 and not self.settle(x)]
        lowering = Lowering(statement)
        self.terms = [lowering.number(x, anywhere(x)) for x in statement.hints if x.dtype == "real"]
        for hint in statement.hints:
            for lemma in lowering.clauses(hint, anywhere(hint)) if hint.dtype == "bool" else ():
                if len(lemma) == 1 and (found := self.signs.prove(lemma[0])):
                    self.learn(found)

    def learn(self, fact: Theorem) -> None:
        self.signs = Signs([*self.signs.given, fact], self.budget)

    def settle(self, instance: Instance) -> bool:
        """Whether the facts leave no choice in a disjunction, or already meet it."""
        if any(self.signs.prove(literal, 2) for literal in instance.clause):
            return True
        if found := self.signs.unit(instance):
            self.learn(found)
        return bool(found)

    def refutation(self, goal: Clause) -> Theorem:
        """An absurdity, from the negations of the goal's literals."""
        if is_scalar_clause(goal) and (found := by_signs(self.signs, goal, self.open)):
            return found
        if all(map(is_scalar_clause, (goal, *self.hypotheses))):
            raise Unprovable("no proof was found")
        return self.by_tableau(self.signs, goal, SPLITS)

    def leads(self, denials: Sequence[Literal]) -> list[Poly]:
        """The rows that a search starts from. With a fixed point, look where the goal is worst."""
        rows, terms = [denial.poly for denial in denials], list(self.terms)
        if any(map(is_recursive, self.hypotheses)):
            for row in rows:
                for variable in reversed(variables_of((Literal(row),))):
                    row = maximum(variable, row)
                terms.append(row)
        return [*rows, *terms, *(-term for term in terms)]

    def by_tableau(self, signs: Signs, goal: Clause, splits: int) -> Theorem:
        """Where the proof at one point needs a guess, the other case gets a point of its own."""
        if absurd := signs.contradiction():
            return absurd
        parameters, denials = Parameters(signs), [~literal for literal in goal]
        instances = Instances(self.hypotheses, parameters, self.leads(denials))
        absurd = Tableau(parameters).refutation(list(map(assume, denials)), instances)
        for guess in reversed([x for x in parameters.guesses if x in absurd.assumed]):
            if not splits:
                raise Unprovable("the parameters fall into too many cases")
            other = self.by_tableau(signs.assuming(~guess), goal, splits - 1)
            absurd = plus(by_contradiction(~guess, absurd), by_contradiction(guess, other))
        return absurd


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
