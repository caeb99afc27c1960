"""The world of floats, in which the search runs, and what it shares with that of exact numbers."""

import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Operator, Table, sup_norm
from vrcheck.claims import pulse
from vrcheck.claims.law import Law
from vrcheck.claims.subject import Subject
from vrcheck.falsify.case import Case
from vrcheck.falsify.expectation import Expectation, Get
from vrcheck.falsify.outcome import Broken, Vacuous
from vrcheck.falsify.settle import settle
from vrcheck.inputs.domain import Domain, domain_of, subject_domain
from vrcheck.inputs.traced import Trace
from vrcheck.inputs.world import World
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import resolvent
from vrcheck.mdp.solve import solve
from vrcheck.simulate import shipping
from vrcheck.trace.rounding import TINY, UNIT


@dataclass(frozen=True, eq=False)
class Problem:
    law: Law
    subject: Subject | None
    trace: Trace | None = None  # of the subject, if it has one that agrees with its code
    unused: bytes | None = None  # the subject pickled before its first call, if it may keep state

    @cached_property
    def domain(self) -> Domain:
        return domain_of(self.law, self.subject)

    @cached_property
    def callable_on(self) -> Domain:
        return subject_domain(self.subject)


def pickled(subject: Subject) -> bytes | None:
    """With whatever state it has, if that is small and can be copied."""
    with suppress(Exception):
        data = shipping.pickled(subject, by_value=[])
        return data if len(data) < 100_000 and pickle.loads(data) else None
    return None


def largest(x: Any) -> Any:
    return np.abs(x).max() if isinstance(x, np.ndarray | list | tuple) else abs(x)


class Concrete(World):
    """A case, and the magnitudes met on it, from which the rounding bounds are derived."""

    budget = 48  # calls for one mean over draws
    checks = 2

    def __init__(self, problem: Problem, case: Case) -> None:
        super().__init__(problem.subject, problem.domain, problem.callable_on)
        self.problem, self.case = problem, case
        self.used: dict[str, None] = {}
        self.met: list[Any] = []

    def slack(self, *sides: Any) -> Any:
        """What the roundings of one step, or of its constants, can add up to."""
        values = (self.case[name] for name in self.case.tables(self.domain) if name in self.used)
        return self.rounding * max(map(largest, (*values, *self.met, *sides, 0.0)))

    @cached_property
    def rounding(self) -> float:
        return 8 * (sum(self.case.shape) + 4) * UNIT

    def noted(self, x: Any) -> Any:
        self.met.append(x)
        return x

    def model(self) -> MDP:
        return MDP.unchecked(self.free("P"), self.free("r"), self.free("gamma"))

    def assume(self, truth: Any) -> None:
        if not np.all(truth):
            raise Vacuous

    def own(self, x: Any) -> Any:
        if isinstance(x, MDP):
            return MDP.unchecked(x.P.copy(), x.r.copy(), x.gamma)
        return (
            x.copy() if isinstance(x, np.ndarray) else x.item() if isinstance(x, np.generic) else x
        )

    def code(self, function: Any) -> Any:
        return function

    def one_hot(self) -> Table:
        table = np.zeros(self.case.shape, int)
        table[self.free("s"), self.free("a")] = 1
        return table

    def mean(self, function: Callable[[], Any]) -> Any:
        def run(get: Get) -> Any:
            with self.drawing(get):
                return function()

        def close(x: Any, y: Any) -> bool:
            gap = largest(x - y)
            return bool(not gap or gap <= self.slack(y))

        careful = self.budget > Concrete.budget
        expectation = Expectation(run, self.case, self.free("P"), self.budget)
        return expectation.mean(close, self.checks, careful)

    def checked(self, returned: tuple[Any, ...]) -> tuple[Any, ...]:
        """The subject's results as arrays, if they have the shapes of its kind."""
        assert self.subject is not None
        shape = self.case.shape
        shapes: dict[str, list[Any]] = {"stepsize": [()], "solver": [shape, shape[:1]]}
        allowed = shapes.get(self.subject.kind.name, [shape])
        if len(returned) != 1 + len(self.subject.state):
            raise Broken(f"it must return the tables ({', '.join(('q', *self.subject.state))})")
        results = tuple(map(np.asarray, returned))
        for given, x in zip(returned, results, strict=True):
            if x.dtype.kind == "c":
                raise Broken("the result is complex", arithmetic=True)
            if given is None or x.dtype.kind not in "fiubO":
                raise Broken(f"it returns {type(given).__name__}, not numbers")
            if x.shape not in allowed:
                raise Broken(
                    f"the result has shape {x.shape}, not {' or '.join(map(str, allowed))}"
                )
        return results


class Floats(Concrete):
    def __init__(self, problem: Problem, case: Case) -> None:
        super().__init__(problem, case)
        self.strained = False  # something overflowed or underflowed

    def strain(self, *details: Any) -> None:
        self.strained = True

    def free(self, name: str) -> Any:
        self.used[name] = None
        if name not in self.domain:
            self.used["P"] = None  # which a draw must fit
        return self.case[name]

    def wide_slack(self, *sides: Any) -> float:
        """A bound for code that cannot be seen into, which may add 1, scale or sum a series."""
        sizes = [
            abs(x) for x in self.parameters.values() if isinstance(x, float) and 0 < abs(x) < 1e300
        ]
        stretch = max([1, *sizes, *(1 / x for x in sizes)]) / (1 - self.case.get("gamma", 0))
        return float(2**7 * stretch * self.slack(1.0, *sides) + TINY)

    def solve(self, mdp: Any) -> Table:
        if mdp is not self.mdp:
            return self.noted(solve(mdp, tolerance=0))
        if self.case.q_star is None:
            self.case.q_star = solve(mdp, tolerance=0)
        return self.noted(self.case.q_star.copy())

    def resolvent(self, mdp: Any, policy: Any, x: Table) -> Table:
        return self.noted(resolvent(mdp, policy, x))

    def fixed_point(self, operator: Operator) -> Table:
        start = operator(np.zeros(self.case.shape))
        return self.noted(settle(operator, start, sup_norm(start) / (1 - self.mdp.gamma)))

    def outside(self, function: Any, offered: Mapping[str, Any]) -> Any:
        return self.noted(self.guarded(super().outside, function, offered))

    def guarded(self, function: Callable[..., Any], *args: Any) -> Any:
        pulse.beat()
        try:
            return function(*args)
        except Broken, Vacuous:
            raise
        except Exception as error:
            beyond_int64 = "argument 0 of type int which has no callable" in str(error)
            self.strained |= isinstance(error, OverflowError) or beyond_int64
            raise Broken.by(error) from error

    def results(self, arguments: Mapping[str, Any], given: Mapping[str, Any]) -> tuple[Any, ...]:
        """The very arrays that the subject returns."""
        results = self.guarded(lambda: self.checked(self.call_with(arguments, given)))
        for x in results:
            values = self.guarded(x.astype, float)
            if not np.isfinite(values).all():
                raise Broken(f"the result holds {values[~np.isfinite(values)].flat[0]}", True)
            self.met.append(values)
        return tuple(results)

    def result(self, given: Mapping[str, Any]) -> Any:
        return self.results(self.arguments(self.inputs, given), given)[0].astype(float)[()]
