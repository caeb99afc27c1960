"""With a user's bonus in MVP-V's place, Q falls below Q* no more often than coverage allows.

Each reachable (h, s, a) meets one bonus for each doubling of its count, and coverage lets each of
those fail with probability e^−ι. Their sum is the δ that is tested.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from vrcheck.claims.claim import Check
from vrcheck.claims.evidence import Evidence, Settings, Verdict
from vrcheck.claims.relation import Relation, at_most
from vrcheck.claims.subject import Function, Subject
from vrcheck.errors import InvalidInput
from vrcheck.inputs.calling import call
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_examples import chain, example_2, fork
from vrcheck.simulate.play import play
from vrcheck.simulate.play_bonus import BonusCode
from vrcheck.statistics.coverage_search import domain_of
from vrcheck.statistics.experiment import Violation
from vrcheck.statistics.ranges import corners
from vrcheck.statistics.tail import Tail


def coin(p: Fraction) -> EpisodicMDP:
    return EpisodicMDP([[[1]]], [[{0: 1 - p, 1: p}]], horizon=1)


MDPS: dict[str, Callable[[], EpisodicMDP]] = {
    "chain": chain,
    "fair coin": partial(coin, Fraction(1, 2)),
    "unlikely reward": partial(coin, Fraction(1, 16)),
    "rare reward": partial(coin, Fraction(1, 100)),
    "rare transition": example_2,
    "fork": fork,
}
# The MDP, log₂ of the episodes, the δ that ι is chosen to give, and the runs.
TRIALS = (
    ("chain", 8, 1e-3, 8),
    ("fair coin", 8, 0.05, 512),
    ("fair coin", 8, 1e-5, 512),
    ("unlikely reward", 7, 1e-4, 1024),
    ("rare reward", 11, 1e-4, 1024),
    ("rare transition", 11, 1e-3, 256),
    ("fork", 12, 0.05, 128),
    ("fair coin", 18, 0.05, 64),  # long enough for a term in 1/n to stop hiding the rest
)


@dataclass(frozen=True)
class Optimism(Check):
    subject: Subject

    statistical = True

    def run(self, settings: Settings) -> Evidence:
        if test := self._test():
            return test.run(settings)
        return Evidence(
            Verdict.UNKNOWN, "at so small an iota the union bound says nothing", provable=False
        )

    def replay(self, saved: Mapping[str, Any]) -> Evidence:
        return test.replay(saved) if (test := self._test()) else super().replay(saved)

    def _test(self) -> Tail | None:
        choices = {
            _named(each): BonusCode(_bound(self.subject, each)) for each in corners(self.subject)
        }

        def experiment(
            mdp: str,
            episodes: int,
            iota: float,
            rng: np.random.Generator,
            runs: int,
            executor: Executor | None,
            parameters: str = "",
        ) -> Relation:
            options: Any = {
                "replications": runs,
                "rng": rng,
                "executor": executor,
                "checkpoints": 1,
            }
            try:
                run = play(
                    "mvp-v",
                    MDPS[mdp](),
                    episodes=episodes,
                    iota=iota,
                    bonus=choices[parameters],
                    **options,
                )
            except InvalidInput as undefined:
                raise Violation(str(undefined)) from None
            shortfall = np.where(run.optimistic, 0, run.shortfall)
            return at_most(shortfall, 0, "Q* − Q ≤ 0 at every reachable entry, in every episode")

        cases = [
            case | ({"parameters": name} if name else {})
            for case in _cases(self.subject)
            for name in choices
        ]
        return Tail(experiment, cases=cases) if cases else None


def _cases(subject: Subject) -> Iterator[dict[str, Any]]:
    allowed = domain_of(subject).iota
    for name, doublings, aim, runs in TRIALS:
        mdp = MDPS[name]()
        for episodes in (2**i for i in range(doublings, -1, -1)):
            events = int(mdp.reachable.sum()) * mdp.A * (episodes * mdp.horizon).bit_length()
            iota = float(np.clip(round(math.log(events / aim), 1), allowed.low, allowed.high))
            if (delta := events * math.exp(-iota)) <= 0.4:
                least = 8 if delta < 0.01 else 64  # fewer could reject nothing
                case = {"mdp": name, "episodes": episodes, "iota": iota, "delta": delta}
                yield case | {"runs": max(runs, least)}
                break


def _bound(subject: Subject, parameters: Mapping[str, float]) -> Function:
    """The bonus with its parameters set. Where it claims nothing of n, 1 covers every mean."""
    function, sizes = partial(subject.function, **parameters), subject.ranges.get("n")
    if sizes is None:
        return function

    def within_its_range(n: int, mean: float, var: float, iota: float) -> Any:
        offered = {"n": n, "mean": mean, "var": var, "iota": iota}
        return call(function, offered) if sizes[0] <= n <= sizes[1] else 1.0

    return within_its_range


def _named(parameters: Mapping[str, float]) -> str:
    return " ".join(f"{name}:{x:.6g}" for name, x in parameters.items())
