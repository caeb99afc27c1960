"""Runs of a user's algorithm, which is given a budget of draws and returns a table."""

from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from vrcheck.algorithms.operators import Operator, Table
from vrcheck.claims import pulse
from vrcheck.claims.subject import Subject, parameters_of
from vrcheck.inputs.calling import call, sampled
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve
from vrcheck.simulate.executors import spread
from vrcheck.simulate.sampling import Sampler
from vrcheck.statistics.experiment import Array, Violation

BATCHES = 16  # into which runs are divided for an executor
SMALLEST_BUDGET = 16  # unless the subject's range says otherwise


@dataclass(frozen=True, eq=False)
class Outcomes:
    errors: Array  # ‖answer − θ*‖ in each run
    work: int  # of a run, in draws or backups: a measure of its time that needs no clock


@dataclass(frozen=True, eq=False)
class Trial:
    subject: Subject
    mdp: MDP
    budget: int
    parameters: Mapping[str, float] = field(default_factory=dict)
    name: str = "the MDP"

    def __str__(self) -> str:
        given = {"gamma": self.mdp.gamma, "budget": self.budget, **self.parameters}
        return ", ".join([self.name, *(f"{name}={x:.10g}" for name, x in given.items())])

    def bound(self, delta: float) -> float:
        """The subject's own bound. It takes (budget, mdp, delta) in that order, or by name."""
        bound = self.subject.options["bound"]
        mdp = self.mdp.replace(r=self.mdp.r.copy())
        offered = {"budget": self.budget, "mdp": mdp, "delta": delta, "gamma": mdp.gamma}
        offered |= {**self.subject.defaults, **self.parameters}
        wanted = [name for name, p in parameters_of(bound).items() if p.default is p.empty]
        try:
            if wanted and offered.keys() >= set(wanted):
                value = float(pulse.watched(call)(bound, offered))
            else:
                value = float(pulse.watched(bound)(self.budget, mdp, delta))
        except Exception as error:
            raise Violation(f"its bound raises {error!r} at delta={delta:g}") from None
        if np.isnan(value):
            raise Violation(f"its bound is undefined at delta={delta:g}")
        return value

    def outcomes(
        self,
        seed: int,
        runs: int,
        executor: Executor | None = None,
        report: Callable[[int], object] = lambda draws: None,
    ) -> Outcomes:
        """Run i depends on the seed and on i alone."""
        sampler, q_star = Sampler(self.mdp), solve(self.mdp, tolerance=0)

        def work(batch: range, tick: Callable[[int], object]) -> list[tuple[float, int]]:
            found = []
            for run in batch:
                answer, backups = self._answer(sampler, [seed, run])
                found.append((abs(answer - q_star).max(), backups))
                tick(self.budget)
            return found

        size = -(-runs // BATCHES)
        batches = [range(runs)[start : start + size] for start in range(0, runs, size)]
        with spread(work, batches, report, self.budget, 1, executor) as parts:
            done = dict(parts)
        errors, backups = zip(*(run for batch in batches for run in done[batch]), strict=True)
        return Outcomes(np.array(errors), max(self.budget, *backups))

    def _answer(self, sampler: Sampler, seed: list[int]) -> tuple[Array, int]:
        """Its answer, and how many times it applied a sampled operator."""
        theirs, ours = np.random.default_rng(seed).spawn(2)
        samples, shape = sampler.samples(ours.bit_generator), self.mdp.r.shape
        overdrawn = Violation(f"it takes more than its budget of {self.budget} draws")
        drawn = backups = 0

        def backup(T_hat: Operator, q: Table) -> Table:
            nonlocal backups
            backups += 1
            return T_hat(q)

        def draw() -> Operator:
            nonlocal drawn
            pulse.beat()  # the budget ends this, so a long run is no sign of a hang
            if (drawn := drawn + 1) > self.budget:
                raise overdrawn
            return partial(backup, sampled(self.mdp, next(samples)))

        offered = {"draw": draw, "q0": np.zeros(shape), "gamma": self.mdp.gamma, "rng": theirs}
        offered |= {"budget": self.budget, **self.parameters}
        try:
            with np.errstate(all="ignore"):
                answer = np.asarray(pulse.watched(call)(self.subject.function, offered), float)
        except Exception as error:
            raise overdrawn if drawn > self.budget else Violation(f"it raises {error!r}") from None
        if drawn > self.budget:
            raise overdrawn
        if answer.shape != shape:
            raise Violation(f"it returns shape {answer.shape}, not (S, A) = {shape}")
        if not np.isfinite(answer).all():
            raise Violation("it returns a table that is not finite")
        return answer, backups
