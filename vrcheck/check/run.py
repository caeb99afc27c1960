"""A run checks claims, and the premises that they turn out to cite, each once."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Literal

from vrcheck.check.entries import Entry, by_id, catalogue, headline
from vrcheck.check.pool import Pool, Task
from vrcheck.check.result import Finding, Result
from vrcheck.check.verdicts import HOLDING, merge
from vrcheck.check.worker import Context, Job
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.errors import InvalidInput
lazy from vrcheck.mdp.model import MDP

Progress = Callable[[int, int, str], None]  # checks done, checks known so far, the latest id


@dataclass(frozen=True)
class Options:
    seed: int = 0
    profile: str = "default"
    mdp: MDP | None = None
    require: str | None = None
    workers: int | None = None  # by default, one for each core
    scheduler: str | None = None
    timeout: float = 20.0  # seconds for one call of a user's code
    false_alarm: float = 1e-6  # for the whole run

    def __post_init__(self) -> None:
        needs = {
            "seed": (isinstance(self.seed, Integral) and self.seed >= 0, "a whole number ≥ 0"),
            "profile": (self.profile in ("default", "thorough"), "default or thorough"),
            "mdp": (self.mdp is None or _is_mdp(self.mdp), "a discounted MDP, as from vr.load"),
            "require": (self.require in (None, *HOLDING), f"one of {', '.join(HOLDING)}"),
            "workers": (
                self.workers is None or (isinstance(self.workers, Integral) and self.workers >= 1),
                "a whole number ≥ 1",
            ),
            "timeout": (isinstance(self.timeout, Real) and self.timeout > 0, "above 0"),
            "false_alarm": (
                isinstance(self.false_alarm, Real) and 0 < self.false_alarm < 1,
                "between 0 and 1",
            ),
        }
        for name, (met, need) in needs.items():
            if not met:
                raise InvalidInput(f"{name}={getattr(self, name)!r} must be {need}")

    @property
    def thorough(self) -> bool:
        return self.profile == "thorough"

    def pool(self) -> Pool:
        profile: Literal["default", "thorough"] = "thorough" if self.thorough else "default"
        settings = Settings(int(self.seed), profile, self.mdp, scheduler=self.scheduler)
        return Pool(Context(settings), self.workers or os.process_cpu_count() or 1, self.timeout)


def _is_mdp(value: object) -> bool:
    return isinstance(value, MDP)


def group_of(entry: Entry, index: int) -> object:
    return entry.subject or getattr(entry.claim.checks[index], "subject", None) or (entry, index)


class Run:
    def __init__(self, known: Sequence[Entry], options: Options) -> None:
        self.options = options
        self.known = by_id(known)
        # Runs that are one to the user, as under pytest, set this to their total.
        self.statistical = sum(entry.statistical for entry in known if not entry.in_catalogue)
        self._findings: dict[str, list[Finding]] = {}
        self._results: dict[str, Result] = {}

    def results(self, ids: Sequence[str], progress: Progress | None = None) -> list[Result]:
        repairs = [
            entry.claim.erratum.repair
            for id in ids
            for entry in self.entries(id)
            if entry.claim.erratum
        ]
        wanted, done = [*ids, *repairs], 0
        while wanted := [id for id in dict.fromkeys(wanted) if id not in self._findings]:
            done += self._check(wanted, progress, done)
            wanted = [premise for id in wanted for premise in self._premises(id)]
        return [self._with_repair(self._result(id)) for id in ids]

    @cached_property
    def _pool(self) -> Pool:
        return self.options.pool()

    @cached_property
    def _catalogue(self) -> dict[str, list[Entry]]:
        return by_id(catalogue())

    def entries(self, id: str) -> list[Entry]:
        return self.known.get(id) or self._catalogue.get(id, [])

    def _due(self, id: str) -> list[Entry]:
        """The slow accounts wait for the thorough profile, unless there is no other."""
        entries = self.entries(id)
        quick = [entry for entry in entries if not entry.claim.thorough]
        return entries if self.options.thorough or not quick else quick

    def _share(self, entry: Entry) -> float:
        """Half of the budget is the catalogue's, since any of it may turn out to be a premise.

        Every check is counted, selected or not, so a result does not depend on its company.
        """
        count = sum(x.statistical for x in catalogue()) if entry.in_catalogue else self.statistical
        return self.options.false_alarm / 2 / max(count, 1)

    def _check(self, ids: Sequence[str], progress: Progress | None, done: int) -> int:
        entries = [entry for id in ids for entry in self._due(id)]
        jobs = {
            Job(entry.address, index, self._share(entry)): entry
            for entry in entries
            for index in range(len(entry.claim.checks))
        }
        tasks: list[Task] = [(job, group_of(entry, job.index)) for job, entry in jobs.items()]
        found = {}
        with closing(self._pool.perform(tasks)) as outcomes:
            for job, evidence, seconds in outcomes:
                entry = jobs[job]
                if isinstance(evidence, InvalidInput):
                    raise InvalidInput(f"{entry.id}: {evidence}")
                found[entry, job.index] = Finding(entry, job.index, evidence, seconds)
                if progress:
                    progress(done + len(found), done + len(jobs), entry.id)
        self._findings |= {id: [] for id in ids}
        for entry in entries:
            findings = [found[entry, index] for index in range(len(entry.claim.checks))]
            nothing = Evidence(Verdict.UNKNOWN, "the claim has no checks")
            self._findings[entry.id] += findings or [Finding(entry, 0, nothing, 0)]
        return len(jobs)

    def _premises(self, id: str) -> list[str]:
        findings = self._findings[id]
        cited = (each.entry.cited(name) for each in findings for name in each.evidence.premises)
        return list(dict.fromkeys(cited))

    def _rests_on(self, id: str, other: str) -> bool:
        seen, frontier = set(), {id}
        while frontier:
            seen |= frontier
            frontier = {premise for each in frontier for premise in self._premises(each)} - seen
        return other in seen

    def _result(self, id: str) -> Result:
        if id not in self._results:
            premises = {premise: self._premise(premise, id) for premise in self._premises(id)}
            waiting = len(self.entries(id)) > len(self._due(id))
            notes = ["a slower check of it runs under --profile thorough"] if waiting else []
            require = Verdict(self.options.require) if self.options.require else None
            about = headline(self.entries(id))
            self._results[id] = merge(about, self._findings[id], premises, require, notes)
        return self._results[id]

    def _premise(self, premise: str, of: str) -> Result | str:
        if not self._findings[premise]:
            return "is no claim's id"
        return (
            "rests on this claim in turn" if self._rests_on(premise, of) else self._result(premise)
        )

    def _with_repair(self, result: Result) -> Result:
        if result.erratum is None:
            return result
        repair = result.erratum.repair
        if self._findings[repair]:
            return replace(result, repair=self._result(repair))
        return replace(
            result, ok=False, notes=(*result.notes, f"no claim has its repair's id, {repair}")
        )
