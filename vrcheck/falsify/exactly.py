"""The world of exact numbers, in which a candidate is replayed."""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Operator, Table
from vrcheck.falsify.case import Case
from vrcheck.falsify.floats import Concrete, Floats, Problem, largest, pickled
from vrcheck.falsify.number import Account, accounted, each, exact, meant, plain
from vrcheck.falsify.outcome import Broken, Inexact, Violation, excess, violation
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import resolvent
from vrcheck.mdp.solve import solve
from vrcheck.trace.exact import Undecided, Undefined, real_value
from vrcheck.trace.graph import KERNEL, walk
from vrcheck.trace.rounding import TINY


def in_fractions(mdp: MDP) -> MDP:
    return MDP.unchecked(plain(mdp.P), plain(mdp.r), plain(mdp.gamma))


@contextmanager
def exactly(problem: Problem, case: Case) -> Iterator[Exactly]:
    """A subject that may keep state runs as a copy, so that it keeps no exact numbers."""
    if problem.subject and problem.unused and (copy := pickled(problem.subject)):
        problem = replace(problem, subject=pickle.loads(copy))
    with accounted() as account:
        yield Exactly(problem, case, account)


class Exactly(Concrete):
    """A traced subject is read from its graph, and any other is called on object arrays."""

    budget = 1024
    checks = 24

    def __init__(self, problem: Problem, case: Case, account: Account) -> None:
        super().__init__(problem, case)
        self.trace, self.account = problem.trace, account
        self.converted: dict[str, Any] = {}
        self.residual: Any = 0  # of a fixed point that could be had only in floats

    def violation(self) -> Violation | None:
        for relation in self.relations(self.problem.law):
            is_exact = not self.account.approximated
            tie_counts = is_exact and relation.sign == "<" and np.max(excess(relation)) == 0
            slack = 0 if tie_counts else self.slack(relation.left, relation.right) or TINY
            if found := violation(relation, slack):
                return replace(
                    found, left=plain(found.left), right=plain(found.right), exact=is_exact
                )
        return None

    def slack(self, *sides: Any) -> Any:
        return super().slack(*sides) + 16 * self.residual

    def free(self, name: str) -> Any:
        self.used[name] = None
        wanted = self.domain.get(name)
        if wanted is None or wanted.dtype in ("S", "A"):
            return self.case[name]
        if name not in self.converted:
            x = each(cache(lambda entry: exact(meant(entry))), self.case[name])
            self.converted[name] = x / x.sum(2, keepdims=True) if wanted.axes == KERNEL else x
        return self.converted[name]

    def solve(self, mdp: Any) -> Table:
        return self.noted(exact(solve(in_fractions(mdp))))

    def resolvent(self, mdp: Any, policy: Any, x: Table) -> Table:
        return self.noted(exact(resolvent(in_fractions(mdp), policy, plain(x))))

    def fixed_point(self, operator: Operator) -> Table:
        x = exact(Floats(self.problem, self.case).q_star)
        self.residual = largest(operator(x) - x)
        self.account.approximated = True
        return self.noted(x)

    def result(self, given: Mapping[str, Any]) -> Any:
        if self.trace is None or given.keys() & {"T_hat", "draw", *self.parameters}:
            returned = self.checked(self.call_with(self.arguments(self.inputs, given), given))
            return self.noted(exact(returned[0]))
        output = self.trace.outputs[0]
        try:
            value, is_exact = real_value(output, self.bindings(given), self.scale)
        except Undefined as error:
            raise Broken(f"{error} over the reals") from None
        except Undecided:
            raise Inexact from None
        self.account.approximated |= not is_exact
        return self.noted(exact(value))

    @property
    def scale(self) -> float:
        tables = [self.case[name] for name in self.case.tables(self.domain) if name in self.used]
        return max(map(largest, tables), default=0) or 1e-300 * (self.kind != "stepsize")

    def bindings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The inputs of the subject's graph, for one call."""
        assert self.trace is not None
        values = {**(vars(given["mdp"]) if "mdp" in given else {}), **given}
        if self.kind == "transition":
            values.pop("lam", None)
        if "next_state" in given:
            values["draw0"] = given["next_state"]
        bound = {"S": self.case["S"], "A": self.case["A"]}
        for x in walk(self.trace.outputs):
            if x.op == "draw":
                bound[x.value] = (
                    values[x.value] if x.value in values else self.draws.get(int(x.value[4:]))
                )
            elif x.op in ("input", "kernel"):
                value = values[x.value] if x.value in values else self.free(x.value)
                bound[x.value] = (
                    value if x.dtype in ("S", "A") else np.asarray(exact(value), object)
                )
        return bound
