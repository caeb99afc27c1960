"""Q stays above Q*, and the reference values come close to V*.

At the textbook ι ≈ 20 a bonus without its variance terms is optimistic in every run too, and at the
paper's threshold no reference is ever updated. So these tests lower both, and say so.
"""

from typing import Any

import numpy as np

from vrcheck.algorithms.advantage import UCBAdvantageV
from vrcheck.algorithms.episodic import Setting
from vrcheck.algorithms.learners import LEARNERS
from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.mdp.episodic_examples import EXAMPLES, fork
from vrcheck.mdp.episodic_values import optimal_values
from vrcheck.simulate.play import play
from vrcheck.simulate.play_kernel import World
from vrcheck.statistics.experiment import grid
from vrcheck.statistics.tail import Tail

from .playing import EAGER, WithoutVariances, small_mdps, stepwise

ALWAYS = "Q ≥ Q* in every episode, up to rounding"
UPDATES = 3.0


def optimistic_on_fork(runs: int, rng: Any, executor: Any, learner: Any = "mvp-v") -> Relation:
    options = {"replications": runs, "rng": rng, "executor": executor}
    run = play(learner, fork(), episodes=2**20, iota=1, checkpoints=1, **options)
    return equal(run.optimistic, True, ALWAYS)


def optimistic_without_noise(
    runs: int, rng: Any, learner: str, scale: float, moves: str = "deterministic"
) -> Relation:
    mdps = small_mdps(runs, (moves, *LEARNERS[learner].needs), rng)
    options = {"episodes": 3000, "iota": 1, "scale": scale, "rng": rng}
    options |= {} if learner == "mvp-v" else EAGER
    return equal(np.hstack([play(learner, x, **options).optimistic for x in mdps]), True, ALWAYS)


def reference_errors(runs: int, rng: Any, example: str, threshold: float = 16) -> Relation:
    """The worst error of a reference over H/2^i, where it has had i updates. Below V* is ∞."""
    mdp, K = EXAMPLES[example]().floats(), 2**19
    (H, S, A), world, v_star = mdp.r.shape, World.of(mdp), optimal_values(mdp)
    stops = np.unique(np.geomspace(1, K, 80).round().astype(int)).tolist()

    def worst() -> float:
        setting = Setting(S, A, H, K, iota=1)
        learner = UCBAdvantageV.start(setting, threshold=threshold, updates=UPDATES)
        ratio = 0.0
        for _ in stepwise(learner, world, stops, rng):
            error, updates = learner.states.ref - v_star, learner.states.updates
            ratios = np.where(error < -world.rounding(K), np.inf, error / (H / 2**updates))
            ratio = max(ratio, ratios[updates > 0].max(initial=0))
        if updates.max() < UPDATES:
            raise RuntimeError("no reference had all of its updates, so the test would be vacuous")
        return ratio

    ratios = [worst()] * runs if mdp.deterministic else [worst() for _ in range(runs)]
    return at_most(np.array(ratios), 1, "0 ≤ V^ref − V* ≤ H/2^i after update i")


OPTIMISM = Claim(
    "regret.optimism",
    [
        Tail(
            optimistic_on_fork,
            runs=64,
            controls={"a bonus without its variance terms": {"learner": WithoutVariances}},
            calibrated=True,
        )
    ],
    "With high probability MVP-V has Q^k ≥ Q* at every reachable entry, for all k. Tested on "
    "Fork(1/4, 1/8) at ι = 1. No run has power against UCB-Advantage-V's bonus, so none is offered",
    SLIDES,
)

OPTIMISM_DET = Claim(
    "regret.optimism_det",
    [
        Tail(
            optimistic_without_noise,
            delta=0,
            runs=32,
            cases=grid(learner=[learner], scale=[0, 0.01, 1]),
            controls={"MDPs with random moves": {"moves": "sure_rewards"}},
        )
        for learner in ("mvp-v", "ucb-advantage-v")
    ],
    "On a deterministic MDP, MVP-V and UCB-Advantage-V surely have Q^k ≥ Q* at every reachable "
    "entry, whatever c ≥ 0 multiplies their bonuses",
    SLIDES,
)

REF_ACCURACY = Claim(
    "regret.ref_accuracy",
    [
        Tail(
            reference_errors,
            runs=32,
            cases=grid(example=["chain", "fork"]),
            controls={"references updated 16 times sooner": {"threshold": 1}},
            calibrated=True,
        )
    ],
    "With high probability, 0 ≤ V^ref − V* ≤ H/2^i after UCB-Advantage-V's update i. Tested at "
    "ι = 1, i* = 3 and N_i = 16·4^i·SAH³ι",
    SLIDES,
)
