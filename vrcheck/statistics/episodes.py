"""Tests a user's episodic learner by playing it on small MDPs, the smallest first.

Each MDP is played once. A law that may fail by chance is then tested, on fresh runs, on the MDPs
where it did; that is valid however they came to be suspected.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from vrcheck.algorithms.episodic import Setting, steps_left
from vrcheck.algorithms.model_based import constant_regret
from vrcheck.claims import pulse
from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.relation import Relation, equal
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call
from vrcheck.mdp.episodic import EpisodicMDP, Rewards, first_entry
from vrcheck.mdp.episodic_examples import random_episodic
from vrcheck.mdp.episodic_hypotheses import HYPOTHESES, require
from vrcheck.mdp.episodic_values import optimal_values
from vrcheck.simulate.play_kernel import World
from vrcheck.simulate.play_own import Own, needs_of
from vrcheck.statistics.experiment import THOROUGH, Violation
from vrcheck.statistics.ranges import parameter_ranges
from vrcheck.statistics.tail import Tail

DELTA = 0.05  # the failure probability that a learner is told, and is held to
SHAPES = [(1, 1, 2), (2, 1, 2), (2, 2, 1), (2, 2, 2), (3, 3, 2), (8, 2, 3), (5, 5, 2)]  # H, S, A
EACH = 6  # MDPs of each shape
STEPS, MOST_STEPS = 600, 2**16  # on one MDP; and where a bound on regret must come to bite

Judge = Callable[[Own, float], str | None]  # what is wrong with a learner that has lost so much


class Trial(NamedTuple):
    mdp: EpisodicMDP
    episodes: int
    parameters: Mapping[str, Any]

    @property
    def setting(self) -> Setting:
        return Setting(self.mdp.S, self.mdp.A, self.mdp.horizon, self.episodes, DELTA)


@dataclass(frozen=True)
class Episodes(Check):
    subject: Subject

    statistical: ClassVar[bool] = True  # if not, a single run refutes
    needs: ClassVar[str]

    @abstractmethod
    def judge(self, trial: Trial, world: World) -> Judge: ...

    def trials(self, rng: np.random.Generator, effort: int) -> Iterator[Trial]:
        needs = needs_of(self.subject)
        for shape in SHAPES:
            for _ in range(EACH):
                yield self.trial(random_episodic(*shape, needs, rng), effort, rng)

    def trial(self, mdp: EpisodicMDP, effort: int, rng: np.random.Generator) -> Trial:
        spread = parameter_ranges(self.subject).items()
        values = {
            name: each.at(rng.choice([0, 1, rng.random()], ())).item() for name, each in spread
        }
        return Trial(mdp, STEPS * effort // mdp.horizon, values)

    def run(self, settings: Settings) -> Evidence:
        effort = THOROUGH if settings.profile == "thorough" else 1
        trials = list(self.trials(np.random.default_rng(settings.seed), effort))
        if not trials:
            why = f"the bound is too large for any learner to break in {MOST_STEPS * effort} steps"
            return Evidence(Verdict.UNKNOWN, why, provable=False)
        level = settings.false_alarm / len(trials)
        for i, trial in enumerate(trials):
            if refutation := self._refutation(trial, settings.seed * len(trials) + i, level):
                return refutation
        most = max(trial.episodes for trial in trials)
        summary = f"held on {len(trials)} small MDPs, for up to {most:,} episodes"
        details = [("needs", self.needs)]
        if self.statistical:
            summary += f"; false-alarm level {settings.false_alarm:.2g}"
            details.append(("detects", "a failure in most runs of that length on one such MDP"))
        return Evidence(Verdict.TESTED, summary, tuple(details), provable=False)

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        try:
            rewards = Rewards(saved["rewards"], saved["reward_probabilities"])
            mdp = EpisodicMDP(saved["P"], rewards, saved["horizon"], saved["start"])
            values = {name: saved["parameters"][name] for name in self.subject.parameters}
            trial = Trial(mdp, int(saved["episodes"]), values)
            seed, level = abs(int(saved["seed"])), float(saved["level"])
        except (KeyError, TypeError, ValueError) as error:
            raise InvalidInput(f"this is not the witness of a learner's law: {error}") from None
        require(self.subject.name, needs_of(self.subject), mdp)
        passed = Evidence(Verdict.TESTED, "it holds on the saved MDP", provable=False)
        return self._refutation(trial, seed, level) or passed

    def _refutation(self, trial: Trial, seed: int, level: float) -> Evidence | None:
        world, mdp = World.of(trial.mdp), trial.mdp

        def kept(runs: int, rng: np.random.Generator) -> Relation:
            return equal([self._breach(trial, world, rng) is None for _ in range(runs)], True)

        try:
            breach = self._breach(trial, world, np.random.default_rng([seed, 1]))
            if breach is None:
                return None
            if self.statistical:
                test = Tail(kept, DELTA, runs=64).run(Settings(seed, false_alarm=level))
                if test.verdict is not Verdict.REFUTED:
                    return None
                breach += f"; then {test.summary}"
        except Violation as violation:
            breach = str(violation)
        steps = 0 if mdp.homogeneous else slice(None)
        sizes = {"states": mdp.S, "actions": mdp.A, "horizon": mdp.horizon}
        shown = {**sizes, "start": list(mdp.start), "P": mdp.P[steps].tolist()}
        kind = "r" if not mdp.reward_variance.any() else "random r of mean"
        on = {**shown, kind: mdp.r[steps].round(6).tolist(), **trial.parameters}
        witness = shown | {
            "rewards": mdp.rewards.values[steps].tolist(),
            "reward_probabilities": mdp.rewards.probabilities[steps].tolist(),
            "parameters": dict(trial.parameters),
            "episodes": trial.episodes,
            "seed": seed,
            "level": level,
        }
        where = ", ".join(f"{name}={value}" for name, value in on.items())
        details = ("needs", self.needs), ("got", breach), ("on", where)
        return Evidence(Verdict.REFUTED, breach, details, witness, provable=False)

    def _breach(self, trial: Trial, world: World, rng: np.random.Generator) -> str | None:
        """The first in one run. Raises Violation if the learner fails or breaks the protocol."""
        judge, lost = self.judge(trial, world), 0.0
        try:
            own = Own(self.subject, trial.mdp, trial.setting, rng.spawn(1)[0], trial.parameters)
            for k in range(trial.episodes + 1):
                if breach := judge(own, lost):
                    return f"{breach}, after {k:,} episode{'s' * (k != 1)}"
                if k < trial.episodes:
                    lost += own.episode(world, k, world.uniforms(rng, 1)[0])
        except InvalidInput as error:
            raise Violation(str(error)) from None
        except Exception as error:
            raise Violation(f"it raises {error!r}") from None
        return None


class Optimistic(Episodes):
    needs = f"Q ≥ Q* at every reachable entry, always, but for a chance of {DELTA}"

    def judge(self, trial: Trial, world: World) -> Judge:
        def too_low(own: Own, lost: float) -> str | None:
            q = own.q
            entry = first_entry(q < world.floor - world.rounding(trial.episodes, q.dtype))
            return entry and f"Q{list(entry)} = {q[entry]:.6g} < Q* = {world.floor[entry]:.6g}"

        return too_low


class Capped(Episodes):
    statistical = False
    needs = "Q[h, s, a] ≤ H − h, always"

    def judge(self, trial: Trial, world: World) -> Judge:
        most = steps_left(*trial.mdp.r.shape)[:-1]

        def too_high(own: Own, lost: float) -> str | None:
            q = own.q
            entry = first_entry(q > most * (1 + world.rounding(trial.episodes, q.dtype)))
            return entry and f"Q{list(entry)} = {q[entry]:.6g} > {most[entry]:g}"

        return too_high


class DeterministicRegret(Episodes):
    needs = f"regret ≤ its bound on a deterministic MDP, but for a chance of {DELTA}"

    def bound(self, trial: Trial) -> float:
        if "bound" not in self.subject.options:
            return constant_regret(trial.setting)
        offered = {**self.subject.defaults, **trial.setting._asdict(), **trial.parameters}
        return float(pulse.watched(call)(self.subject.options["bound"], offered))

    def trials(self, rng: np.random.Generator, effort: int) -> Iterator[Trial]:
        """Each runs until the worst policy would have lost twice the bound, or is left out."""
        mdps = [EpisodicMDP([[[1], [1]]], [arms], 1) for arms in ([0.5, 1], [1, 0])]
        mdps += [random_episodic(*shape, HYPOTHESES, rng) for shape in SHAPES[1:] * 3]
        for mdp in mdps:
            trial = self.trial(mdp, effort, rng)
            gap = (optimal_values(mdp) + optimal_values(mdp, -mdp.r))[0, list(mdp.start)].mean()
            while trial.episodes * mdp.horizon <= MOST_STEPS * effort:
                if 2 * self.bound(trial) < gap * trial.episodes:
                    yield trial
                    break
                trial = trial._replace(episodes=trial.episodes * 5 // 4)

    def judge(self, trial: Trial, world: World) -> Judge:
        bound = self.bound(trial)
        allowed = bound + world.rounding(trial.episodes)
        return lambda own, lost: f"regret {lost:.6g} > {bound:.6g}" if lost > allowed else None
