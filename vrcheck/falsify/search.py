"""Runs a law on many cases, and turns the first that refutes it into a small witness."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.falsify.case import Case
from vrcheck.falsify.cost import is_looped, largest_count
from vrcheck.falsify.floats import Problem
from vrcheck.falsify.generate import FURTHER, Generator
from vrcheck.falsify.judge import EXACT_ENTRIES, QUICK_ENTRIES, Trial, confirm, judge
from vrcheck.falsify.marks import marks
from vrcheck.falsify.outcome import Vacuous, Violation
from vrcheck.inputs.domain import Input
from vrcheck.mdp.arrays import counted
lazy from vrcheck.falsify.shrink import Shrinker
lazy from vrcheck.falsify.witness import case_of, refutation

THOROUGH = 10  # times the cases
ON_GIVEN_MDP = 4
PATIENCE = 12  # hits that prove to be rounding, after which only wide ones are replayed
LOOPED, LOOPED_TAME = 2_000, 70_000  # 260 states fit the second
SECOND_TABLES = frozenset({"q2", "q_above"})


@lru_cache(maxsize=4)
def _generator(domain: tuple[tuple[str, Input], ...], *options: Any) -> Generator:
    return Generator(dict(domain), *options)


def generator(problem: Problem, seed: int) -> Generator:
    """Of the inputs that most laws have in common, so that they can share their cases."""
    names = problem.callable_on.keys() - {"kernel"}
    domain = tuple((name, x) for name, x in problem.domain.items() if name in names)
    return _generator(domain, seed, marks(problem.subject), largest_count(problem))


class Search:
    def __init__(self, problem: Problem, settings: Settings) -> None:
        self.problem, self.settings = problem, settings
        self.made = generator(problem, settings.seed)
        named = (*self.made.domain, *problem.law.signature)
        self.own = replace(
            self.made, domain={n: x for n, x in problem.domain.items() if n in named}
        )
        self.effort = problem.law.effort * (THOROUGH if settings.profile == "thorough" else 1)
        self.note = ""  # about the given MDP
        self.held = self.states = self.actions = self.false_hits = 0
        self.on_tables = False

    def through(self, cases: Iterable[Case], mdp: Any = None) -> Evidence | None:
        """The refutation, if one of the cases gives one. `mdp` is theirs, if they share one."""
        for case in map(self.own.completed, cases):
            trial, noisy = Trial(self.problem, case), self.false_hits > PATIENCE
            try:
                seen = trial.run(wide=noisy)
            except Vacuous:
                continue
            if seen and noisy and case.entries > QUICK_ENTRIES and not seen.broken:
                continue  # floats have cried wolf too often to be worth a long exact run
            if seen and (evidence := self.refute(trial, seen)):
                if mdp is not None and len(seen.entry) == 2:
                    where = "yours", f"it fails on the given MDP at {mdp.place(*seen.entry)}"
                    return replace(evidence, details=(*evidence.details, where))
                return evidence
            self.false_hits += seen is not None
            self.held += 1
            self.on_tables |= not trial.used.keys().isdisjoint(("q", "r"))
            self.states, self.actions = max(self.states, case["S"]), max(self.actions, case["A"])
        return None

    def refute(self, trial: Trial, seen: Violation) -> Evidence | None:
        problem = self.problem
        found = confirm(problem, trial.case, seen, QUICK_ENTRIES)
        if found is None:
            return None
        last = [found]

        def refutes(case: Case) -> bool:
            with suppress(Vacuous):
                if found := judge(problem, case):
                    last.append(found)
                    return True
            return False

        case = Shrinker(trial.case, problem.domain, refutes, set(trial.used)).run()
        if QUICK_ENTRIES < case.entries <= EXACT_ENTRIES:
            found = confirm(problem, case, last[-1], EXACT_ENTRIES)
            return refutation(problem, case, found, trial.used) if found else None
        return refutation(problem, case, last[-1], trial.used)

    def run(self) -> Evidence:
        problem, given = self.problem, self.settings.mdp
        refuted = self.through(self.filled(problem.law.examples))
        if given is not None and not refuted:
            mdp, before = given.floats(), self.held
            fits = Case({"S": len(mdp.r), "A": mdp.r.shape[1], "r": mdp.r, "gamma": mdp.gamma})
            if fits.fits(problem.domain):
                refuted = self.through(self.made.cases_on(mdp, ON_GIVEN_MDP), mdp)
            self.note = ", and the given MDP" if self.held > before else "; not the given MDP"
        tame = (case for case in self.made.tame_cases(self.effort) if case.entries <= self.most[1])
        return refuted or self.through(chain(self.cases(self.effort), tame)) or self.coverage()

    def further(self) -> Evidence:
        """What a proof would have made needless."""
        cases = self.cases(FURTHER * self.effort, done=self.effort)
        if not SECOND_TABLES.isdisjoint(self.problem.law.signature):
            usual = (case for case in self.cases(3 * self.effort) if 6 < case.entries < 20_000)
            cases = chain(chain.from_iterable(map(self.made.nudged, usual)), cases)
        return self.through(cases) or self.coverage()

    def cases(self, effort: float, done: float = 0) -> Iterator[Case]:
        return (case for case in self.made.cases(effort, done) if case.entries <= self.most[0])

    @cached_property
    def most(self) -> tuple[float, float]:
        """Entries of the kernel, in a usual and in a tame case. Laws on floats make many calls."""
        if not is_looped(self.problem):
            return math.inf, math.inf
        return LOOPED, LOOPED if self.problem.law.floats else LOOPED_TAME

    def coverage(self) -> Evidence:
        if not self.held:
            why = "no case met the hypotheses and stayed within floats; check the ranges"
            return Evidence(Verdict.UNKNOWN, why)
        covered = counted(self.held, "case")
        if self.on_tables:
            covered += f", up to {self.states} states and {self.actions} actions{self.note}"
        return Evidence(Verdict.TESTED, covered, provable=self.problem.law.provable)

    def filled(self, partial: Iterable[Mapping[str, Any]]) -> Iterator[Case]:
        """Cases from some of their inputs, as a law's examples and a solver's models give them."""
        for values in partial:
            if values.get("k", 1) > 1000 * largest_count(self.problem):
                continue
            if case := case_of(values, self.problem.domain):
                yield case
