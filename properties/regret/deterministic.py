"""Regret on deterministic MDPs: constant for MVP-V and the explorer, and never below S(A − 1)/2."""

from itertools import product
from typing import Any

import numpy as np

from vrcheck.algorithms.episodic import Setting
from vrcheck.algorithms.explorer import Explorer
from vrcheck.algorithms.learners import LEARNERS
from vrcheck.algorithms.model_based import constant_regret
from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most
from vrcheck.falsify.property import forall
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.simulate.play import play
from vrcheck.simulate.play_kernel import World
from vrcheck.statistics.experiment import grid
from vrcheck.statistics.tail import Tail

from .playing import small_mdps, stepwise

NEEDS = ("deterministic", "homogeneous", "totally_bounded")
ROUNDING = 1e-9  # of a regret summed over at most 20,000 episodes, in totals of at most 1


def within_the_constant(runs: int, rng: Any, scale: float, clip: float = 1) -> Relation:
    K, mdps = 20_000, list(small_mdps(runs, NEEDS, rng))
    regret = [play("mvp-v", x, episodes=K, iota=1, scale=scale, clip=clip).regret[0] for x in mdps]
    settings = [Setting(x.S, x.A, x.horizon, K, iota=1, scale=scale) for x in mdps]
    bounds = [constant_regret(x) if scale else x.S * x.A for x in settings]
    says = "regret ≤ SA(1 + L)(1 + 21cι)" if scale else "regret ≤ SA"
    return at_most(np.array(regret), np.add(bounds, ROUNDING), says)


class Homebody(Explorer):
    """It tries what is untried where it happens to be, and otherwise plays action 0."""

    def act(self, h: int, s: int) -> int:
        for a in range(self.q.shape[2]):
            if not self.edges[s, a].tried:
                return a
        return 0


def explores_then_exploits(runs: int, rng: Any, learner: Any = Explorer) -> Relation:
    def measured(mdp: EpisodicMDP) -> tuple[float, float, float]:
        pairs, K = mdp.S * mdp.A, mdp.S * (mdp.A + 2)
        explorer = learner.start(Setting(mdp.S, mdp.A, mdp.horizon, K))
        played = stepwise(explorer, World.of(mdp), range(1, K + 1), rng)
        history = [(0, 0), *((regret, explorer.edges.tried.sum()) for regret in played)]
        lost, found = np.diff(history, axis=0).T
        return (
            np.count_nonzero(found) / pairs,
            lost[found == 0].sum() / ROUNDING,
            lost.sum() / pairs,
        )

    shares = np.array([measured(mdp) for mdp in small_mdps(runs, NEEDS, rng)])
    return at_most(shares, 1, "exploring episodes ≤ SA, the others lose nothing, and regret ≤ SA")


@forall(examples=grid(learner=list(LEARNERS), S=[1, 2], A=[2, 3]))
def hidden_arms(learner: str, S: int, A: int) -> Relation:
    """The mean regret over every placing of the paying arms is at least S(A − 1)/2."""
    stay, placings = np.eye(S)[:, None].repeat(A, axis=1), list(product(range(A), repeat=S))
    mdps = [EpisodicMDP(stay, np.eye(A)[list(arms)], 1, start=None) for arms in placings]
    total = sum(int(play(learner, x, episodes=S * A, iota=0.01).regret[0]) for x in mdps)
    return at_most(S * (A - 1) * len(placings), 2 * total)


CLAIMS = [
    Claim(
        "regret.det_constant",
        [
            Tail(
                within_the_constant,
                delta=0,
                runs=32,
                cases=grid(scale=[0, 0.01, 1]),
                controls={"values clipped at 1/2": {"clip": 0.5}},
            )
        ],
        "On a deterministic MDP under TBR and TH, MVP-V's regret is at most SA(1 + L)(1 + 21cι) "
        "with L = ⌊log₂KH⌋, and at most SA when c = 0",
        SLIDES,
    ),
    Claim(
        "regret.explorer",
        [
            Tail(
                explores_then_exploits,
                delta=0,
                runs=200,
                controls={"an explorer that seeks out nothing": {"learner": Homebody}},
            )
        ],
        "On a deterministic MDP under TH, the explorer finds a new pair in at most SA episodes and "
        "is optimal in all others, so under TBR its regret is at most SA",
        SLIDES,
    ),
    Claim(
        "regret.det_lower",
        [hidden_arms],
        "With H = 1, each state started A times and one uniformly hidden arm in each paying 1, the "
        "mean regret is at least S(A − 1)/2. Enumerated for each of the nine learners",
        SLIDES,
    ),
]
