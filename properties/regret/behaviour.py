"""How regret behaves in runs: flat without noise, like √(Var·K) with it, and free of H.

The theorems hide their constants, so these claims are about named MDPs at a small ι. Where regret
should grow, it is the largest over a grid of gaps: any one gap gives a plateau, and a gap in
proportion to σ/√K makes even random play look right.
"""

from typing import Any

import numpy as np

from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic_examples import chain, fork, two_arms
from vrcheck.statistics.experiment import grid
from vrcheck.statistics.exponent import Exponent
from vrcheck.statistics.tail import Tail

from .playing import Greedy, NeverForgets, WorstVariance, curves

# Regret is a gap times a power of two, so gaps that were powers of two would quantise it.
GAPS = np.geomspace(2**-8, 2**-12, 6).tolist()
BLIND = {"a bonus that takes every variance to be 1/4": {"learner": WorstVariance}}


def plateau(runs: int, K: list[int], learner: Any = "mvp-v") -> Relation:
    regret = curves(learner, chain(), K, runs, iota=20)
    return at_most(regret, regret[:, [K.index(2**16)]], "Regret(K) ≤ Regret(65,536)")


def gap_sweep(runs: int, gap: list[float], learner: str = "mvp-v") -> Relation:
    regret = np.hstack([curves(learner, chain(x), [10**6], runs, iota=20, scale=0.1) for x in gap])
    return at_most(regret, regret[:, -1:], "regret ≤ that at the gap 1/4")


def horizon_sweep(runs: int, H: list[int], learner: str = "mvp-v") -> Relation:
    regret = np.hstack([curves(learner, chain(horizon=x), [10**4], runs, iota=1) for x in H])
    return at_most(regret, regret[:, :1], "regret ≤ that at H = 3")


def worst_on_fork(
    runs: int, rng: Any, executor: Any, sigma: float, K: list[int], learner: Any = "mvp-v"
) -> Array:
    options = {"iota": 1, "rng": rng, "executor": executor}
    return np.max([curves(learner, fork(sigma, gap), K, runs, **options) for gap in GAPS], axis=0)


def below_the_root(
    runs: int, rng: Any, executor: Any, sigma: float, K: list[int], learner: Any = "mvp-v"
) -> Relation:
    regret = worst_on_fork(runs, rng, executor, sigma, K, learner)
    return at_most(regret, 64 + 4 * sigma * np.sqrt(K), "Regret(K) ≤ 64 + 4√(Var*·K)")


def across_sigma(
    runs: int, rng: Any, executor: Any, sigma: list[float], learner: Any = "mvp-v"
) -> Array:
    return np.hstack([worst_on_fork(runs, rng, executor, x, [2**20], learner) for x in sigma])


def flat_on_two_arms(
    runs: int, rng: Any, executor: Any, sigma: float = 0, learner: str = "ucb-advantage-v"
) -> Relation:
    options = {"iota": 2, "rng": rng, "executor": executor}
    arms = [two_arms(sigma, 2.0**-j) for j in range(10, 14)]
    regret = np.max([curves(learner, x, [2**23, 2**25], runs, **options) for x in arms], axis=0)
    return at_most(regret[:, 1], regret[:, 0] + 1, "Regret(2²⁵) ≤ Regret(2²³) + 1")


def stages_against_none(runs: int, H: list[int], learner: Any = "ucb-advantage-v") -> Relation:
    options = {"iota": 20, "scale": 0.01, "updates": 0}
    staged, unstaged = (
        np.hstack([curves(each, chain(length=x), [5 * 10**6], runs, **options) for x in H])
        for each in (learner, NeverForgets)
    )
    return at_most(staged, unstaged / 2, "regret ≤ half of that without stages")


def _surely(experiment: Any, along: str, points: list[Any], controls: Any) -> list[Tail]:
    """A test of runs that have no randomness."""
    return [Tail(experiment, 0, runs=1, cases=[{along: points}], along=along, controls=controls)]


CLAIMS = [
    Claim(
        "regret.plateau",
        _surely(plateau, "K", [2**j for j in range(4, 23)], {"UCB-H": {"learner": "ucb-h"}}),
        "On Chain(1/4), which is deterministic, MVP-V's regret at ι = 20 stops growing",
        SLIDES,
    ),
    Claim(
        "regret.gap_free",
        _surely(gap_sweep, "gap", [2.0**j for j in range(-8, -1)], {"MVP": {"learner": "mvp"}}),
        "On Chain(Δ), MVP-V's regret does not grow as Δ falls from 1/4 to 1/256. MVP's does",
        SLIDES,
    ),
    Claim(
        "regret.horizon_free",
        _surely(horizon_sweep, "H", [3, 10, 30, 100, 300], {"Euler": {"learner": "euler"}}),
        "On Chain(1/4), MVP-V's regret does not grow with H from 3 to 300. Euler's does",
        SLIDES,
    ),
    Claim(
        "regret.fork",
        [
            Tail(
                below_the_root,
                runs=16,
                cases=grid(sigma=[0, 1 / 16, 1 / 4], K=[[2**j for j in range(10, 19, 2)]]),
                along="K",
                controls=BLIND,
                calibrated=True,
            )
        ],
        "On Fork(σ, Δ), where Var* = σ², MVP-V's largest regret over gaps Δ is at most "
        "64 + 4σ√K, at ι = 1",
        SLIDES,
    ),
    Claim(
        "regret.fork.sigma",
        [
            Exponent(
                across_sigma,
                (0.7, 1.4),
                runs=8,
                cases=[{"sigma": [1 / 16, 1 / 4]}],
                along="sigma",
                controls=BLIND,
                calibrated=True,
            )
        ],
        "On Fork(σ, Δ), MVP-V's largest regret over gaps Δ grows in proportion to σ = √Var*",
        SLIDES,
        thorough=True,
    ),
    Claim(
        "regret.fork.episodes",
        [
            Exponent(
                worst_on_fork,
                (0.3, 0.75),
                runs=8,
                cases=[{"sigma": 1 / 4, "K": [2**18, 2**20, 2**22]}],
                along="K",
                controls={"no bonus": {"learner": Greedy}, "no noise": {"sigma": 0}},
                calibrated=True,
            )
        ],
        "On Fork(1/4, Δ), MVP-V's largest regret over gaps Δ grows like √K",
        SLIDES,
        thorough=True,
    ),
    Claim(
        "regret.two_arms",
        [
            Tail(
                flat_on_two_arms,
                delta=0,
                runs=1,
                controls={
                    "UCB-Advantage": {"learner": "ucb-advantage"},
                    "rewards with σ = 7/16": {"sigma": 7 / 16},
                },
            )
        ],
        "On two arms with sure rewards, UCB-Advantage-V's largest regret over gaps from 2⁻¹³ to "
        "2⁻¹⁰ stays level, at ι = 2. With noisy rewards it does not, nor does UCB-Advantage's",
        SLIDES,
        thorough=True,
    ),
    Claim(
        "regret.stages.regret",
        _surely(stages_against_none, "H", [3, 6, 10], {"no stages": {"learner": NeverForgets}}),
        "On chains of length 3, 6 and 10, UCB-Advantage-V's regret is at most half of what it is "
        "if the sums over a stage are never zeroed",
        SLIDES,
        thorough=True,
    ),
]
