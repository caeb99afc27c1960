"""What the claims about learners share: ways to play them, and broken learners for controls."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from vrcheck.algorithms.advantage import UCBAdvantageV
from vrcheck.algorithms.bonuses import mvp_v, next_stage
from vrcheck.algorithms.model_based import MVPV
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_examples import random_episodic
from vrcheck.simulate.play import play
from vrcheck.simulate.play_kernel import Ledger, World
lazy from vrcheck.simulate.play_compiler import kernel

EAGER = {"threshold": 0.01, "updates": np.inf}  # UCB-Advantage-V then updates references early


def curves(learner: Any, mdp: EpisodicMDP, episodes: list[int], runs: int, **options: Any) -> Array:
    """The regret (runs, len(episodes)). On a deterministic MDP one run stands for all."""
    distinct = 1 if mdp.deterministic else runs
    run = play(
        learner, mdp, episodes=episodes[-1], checkpoints=episodes, replications=distinct, **options
    )
    return np.broadcast_to(run.curves, (runs, len(episodes)))


def stepwise(learner: Any, world: World, stops: Iterable[int], rng: Any) -> Iterator[float]:
    """The regret after each of these episodes. In between, the learner can be looked into."""
    ledger, done = Ledger.of(world), 0
    for stop in stops:
        totals = np.empty(stop - done)
        kernel(type(learner))(
            learner, world, ledger, done, world.uniforms(rng, len(totals)), totals
        )
        done = stop
        yield float(totals[-1])


def small_mdps(
    count: int, needs: tuple[str, ...], rng: np.random.Generator
) -> Iterator[EpisodicMDP]:
    for H, S, A in rng.integers((1, 1, 2), (7, 6, 4), (count, 3)).tolist():
        yield random_episodic(H, S, A, needs, rng)


class WithoutVariances(MVPV):
    """Its bonus is 21ι/n alone, which is too small."""

    def bonus(self, x: Any, mean: float, var: float) -> float:
        return mvp_v(x.n, 0.0, 0.0, self.iota)


class Greedy(MVPV):
    """It has no bonus, so an unlucky start costs it regret in proportion to K."""

    def bonus(self, x: Any, mean: float, var: float) -> float:
        return 0.0


class WorstVariance(MVPV):
    """It takes every transition's variance to be 1/4, which is valid but blind."""

    def bonus(self, x: Any, mean: float, var: float) -> float:
        return mvp_v(x.n, x.VarR, 0.25, self.iota)


class NeverForgets(UCBAdvantageV):
    """It updates when a stage ends, but never zeroes its sums."""

    def begin_stage(self, x: Any) -> None:
        length = end = H = len(self.q)
        while end <= x.n:
            length = next_stage(length, H)
            end += length
        x.stage = end
