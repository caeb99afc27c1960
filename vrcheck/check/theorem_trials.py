"""The parts of a variant's theorem that are checked by running the variant on a small MDP."""

from collections.abc import Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from vrcheck.algorithms.operators import Table, sup_norm
from vrcheck.bounds import vrql
from vrcheck.bounds.schedules import vrql_schedule
from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.relation import Relation, at_most
from vrcheck.claims.subject import Subject
from vrcheck.derive import backups
from vrcheck.errors import InvalidInput
from vrcheck.falsify.case import Case
from vrcheck.falsify.floats import Floats, Problem
from vrcheck.falsify.outcome import Broken, Vacuous
from vrcheck.inputs.domain import key, subject_domain
from vrcheck.inputs.traced import trace_subject
from vrcheck.mdp.instances import random_mdp
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import span
from vrcheck.simulate.api import simulate
from vrcheck.simulate.run import Run
from vrcheck.statistics.tail import Tail
from vrcheck.trace.graph import Untraceable

STATES, ACTIONS, GAMMA, DELTA = 3, 2, 0.5, 0.1
EPOCHS, STEPS = 6, (10, 100, 1000, 10_000)
RUNS, INTERPRETED_RUNS = 128, 16
MOST_STEPS = 10**6  # in one run


def has_anchor(subject: Subject) -> bool:
    return "anchor" in subject.inputs


@dataclass(frozen=True)
class Bench:
    """One MDP and one value of each parameter, within the subject's ranges."""

    subject: Subject

    def _within(self, name: str, wanted: Any) -> Any:
        allowed = subject_domain(self.subject)[name]
        value = np.clip(wanted, allowed.low, allowed.high)
        return int(value) if allowed.dtype == "int" else value if value.ndim else float(value)

    @property
    def gamma(self) -> float:
        return float(self._within("gamma", GAMMA))

    @cached_property
    def mdp(self) -> MDP:
        drawn = random_mdp(STATES, ACTIONS, GAMMA, rng=0)
        return MDP(drawn.P, self._within("r", drawn.r), self.gamma)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        declared = {name: self.subject.declared[name] for name in self.subject.parameters}
        usual = {name: 1 if p.default is p.empty else p.default for name, p in declared.items()}
        return {name: self._within(key(name), value) for name, value in usual.items()}

    @cached_property
    def fixed_point(self) -> tuple[Table, float]:
        """The variant's own θ* and ‖σ(θ*)‖. The means over draws are computed, not sampled."""
        mdp, named = self.mdp, {key(name): x for name, x in self.parameters.items()}
        case = Case(
            {"S": STATES, "A": ACTIONS, "P": mdp.P, "r": mdp.r, "gamma": mdp.gamma, **named}
        )
        world = Floats(Problem(backups.contraction, self.subject), case)
        T_hat = world.for_law("T_hat") if has_anchor(self.subject) else backups.backup_of(world.f)
        q_star = world.fixed_point(lambda q: world.mean(lambda: T_hat(q)))
        return q_star, float(np.sqrt(world.mean(lambda: (T_hat(q_star) - q_star) ** 2).max()))

    @property
    def affordable(self) -> int:
        """How many epochs a run can have. Not one, if the subject's γ must be close to 1."""
        longest = vrql_schedule(self.gamma, STATES * ACTIONS, DELTA, EPOCHS).epoch_length
        return min(EPOCHS, MOST_STEPS // longest)

    def run(self, **options: Any) -> Run:
        return simulate(self.subject, self.mdp, parameters=self.parameters, **options)

    def epochs(self, rng: Any, runs: int, executor: Executor | None) -> Relation:
        (q_star, sigma), gamma = self.fixed_point, self.mdp.gamma
        schedule = vrql_schedule(gamma, q_star.size, DELTA, self.affordable)
        planned = {"steps": schedule.epoch_length, "recenter": schedule.recenter}
        run = self.run(**planned, target=q_star, replications=runs, rng=rng, executor=executor)
        sizes = {"gamma": gamma, "sigma": sigma, "q_norm": sup_norm(q_star)}
        limits = [vrql.THM1(m=m, **sizes) for m in range(1, schedule.epochs + 1)]
        return at_most(run.epoch_errors.T, limits, "‖θ̄_m − θ*‖ ≤ b₀/2^m in every epoch")

    def steps(
        self, rng: Any, runs: int, executor: Executor | None, steps: tuple[int, ...]
    ) -> Relation:
        q_star, sigma = self.fixed_point
        planned = {"steps": steps[-1], "checkpoints": steps}
        run = self.run(**planned, target=q_star, replications=runs, rng=rng, executor=executor)
        sizes = {"sigma": sigma, "span": span(q_star), "initial": sup_norm(q_star)}
        sizes |= {"gamma": self.mdp.gamma, "D": q_star.size, "delta": DELTA / len(steps)}
        limits = [vrql.THM3(k=k, **sizes) for k in steps]
        return at_most(run.curve.errors.T, limits, "‖θ_{k+1} − θ*‖ ≤ its bound at each of these k")


@dataclass(frozen=True)
class Trial(Check):
    """Whole runs against the theorem with this id. It says nothing if that is refused."""

    subject: Subject
    theorem: str

    statistical: ClassVar[bool] = True

    def run(self, settings: Settings) -> Evidence:
        try:
            evidence = self._test.run(settings)
        except (InvalidInput, Broken, Vacuous) as error:
            why = str(error) or "its backup has no fixed point that could be found"
            evidence = Evidence(Verdict.UNKNOWN, f"it could not be simulated: {why}")
        return replace(evidence, premises=(self.theorem,))

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        return self._test.replay(saved)

    @property
    def _test(self) -> Tail:
        bench, runs = Bench(self.subject), RUNS
        try:
            trace_subject(self.subject)
        except Untraceable:
            runs = INTERPRETED_RUNS
        values = {"γ": bench.mdp.gamma, **bench.parameters}
        shown = ", ".join(f"{name}={value:g}" for name, value in values.items())
        case = {"MDP": f"random, {STATES} states, {ACTIONS} actions, {shown}"}
        if has_anchor(self.subject):
            return Tail(bench.epochs, DELTA, cases=[case], runs=runs, along="epoch")
        return Tail(bench.steps, DELTA, cases=[{**case, "steps": STEPS}], runs=runs, along="steps")


@dataclass(frozen=True)
class Estimate(Check):
    """The theorems are about q, so another `output` is refuted by a run on which it differs."""

    subject: Subject

    def run(self, settings: Settings) -> Evidence:
        return self.replay({})

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        bench, output = Bench(self.subject), self.subject.options["output"]
        recenter = {"recenter": [1]} if has_anchor(self.subject) else {}
        for steps in 1, 2, 10:
            try:
                run = bench.run(steps=steps, driver="reference", **recenter)
            except InvalidInput as error:
                return Evidence(Verdict.UNKNOWN, f"it could not be simulated: {error}")
            estimate, q = run.q[0], run.tables["q"][0]
            if not np.allclose(estimate, q):
                mdp = {
                    "P": bench.mdp.P.tolist(),
                    "r": bench.mdp.r.tolist(),
                    "gamma": bench.mdp.gamma,
                }
                s, a = np.unravel_index(abs(estimate - q).argmax(), q.shape)
                lines = (
                    ("needs", f"{output} = q   at state {s}, action {a}"),
                    ("got", f"{estimate[s, a]:.6g} ≠ {q[s, a]:.6g}"),
                    ("on", f"{STATES} states, {ACTIONS} actions, γ={mdp['gamma']:g}, step {steps}"),
                )
                witness = {"states": STATES, "actions": ACTIONS, "steps": steps, **mdp}
                return Evidence(Verdict.REFUTED, f"the estimate is {output}", lines, witness)
        return Evidence(Verdict.UNKNOWN, f"the estimate is {output}, not q")
