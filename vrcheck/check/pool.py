"""Spreading jobs over workers, and carrying on when one hangs or dies."""

import signal
import time
from collections.abc import Generator, Hashable, Sequence
from dataclasses import dataclass, field
from multiprocessing.connection import wait

from vrcheck.check.process import Worker, hire, release
from vrcheck.check.worker import Context, Job
from vrcheck.claims.evidence import Evidence, Verdict
from vrcheck.errors import InvalidInput

SECOND_CHANCE = 1.5  # seconds for a call of a subject that has hung before
SHARE_AFTER = 3.0  # seconds of one law, after which idle workers take the subject's other laws
GLANCE = 0.1

Task = tuple[Job, Hashable]  # jobs of one group share a worker, for what it has cached
Outcome = tuple[Job, Evidence | InvalidInput, float]


@dataclass
class _Shift:
    job: Job
    group: Hashable
    started: float = field(default_factory=time.monotonic)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


@dataclass
class Pool:
    context: Context
    size: int
    patience: float
    hung: set[Hashable] = field(default_factory=set)

    def perform(self, tasks: Sequence[Task]) -> Generator[Outcome]:
        """Outcomes as they arrive. Leaving early ends the workers that are busy."""
        waiting: dict[Hashable, list[Job]] = {}
        for job, group in tasks:
            waiting.setdefault(group, []).append(job)
        busy: dict[Worker, _Shift] = {}
        try:
            while waiting or busy:
                self._assign(waiting, busy)
                wait([worker.connection for worker in busy], GLANCE)
                for worker, shift in list(busy.items()):
                    if outcome := self._outcome(worker, shift):
                        del busy[worker]
                        release(worker)
                        self._assign(waiting, busy, shift.group)
                        yield outcome
        finally:
            for worker in busy:
                worker.end()

    def _assign(
        self, waiting: dict[Hashable, list[Job]], busy: dict[Worker, _Shift], last: Hashable = None
    ) -> None:
        """The worker released last is hired first, and goes on with its `last` group."""
        while len(busy) < self.size:
            begun = {shift.group for shift in busy.values()}
            slow = [shift.group for shift in busy.values() if shift.seconds > SHARE_AFTER]
            fresh = next((group for group in waiting if group not in begun), None)
            group = next((each for each in (last, fresh, *slow) if each in waiting), None)
            if group is None:
                return
            job, last = waiting[group].pop(0), None
            if not waiting[group]:
                del waiting[group]
            busy[worker := hire()] = _Shift(job, group)
            worker.send(job, self.context)

    def _outcome(self, worker: Worker, shift: _Shift) -> Outcome | None:
        patience = min(self.patience, SECOND_CHANCE) if shift.group in self.hung else self.patience
        try:
            if worker.connection.poll():
                evidence, seconds = worker.connection.recv()
                return shift.job, evidence, seconds
            if not worker.alive:  # a child of its own may be holding the pipe open
                raise EOFError
        except EOFError, OSError:
            summary = f"the code ended its process, {_ending(worker.end())}"
        else:
            if worker.stuck_for() <= patience:
                return None
            worker.end()
            again = ", as for an earlier law" if shift.group in self.hung else " (see --timeout)"
            summary = f"the code did not return within {patience:g} s{again}"
            self.hung.add(shift.group)
        return shift.job, Evidence(Verdict.UNKNOWN, summary), shift.seconds


def _ending(status: int) -> str:
    if status >= 0:
        return f"with exit status {status}"
    return f"by signal {-status} ({signal.strsignal(-status)})"
