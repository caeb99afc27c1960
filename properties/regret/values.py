"""Values and regret of an episodic MDP, against the exact law of the return."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP, bernoulli
from vrcheck.mdp.episodic_values import (
    action_values,
    largest_total,
    optimal_q,
    optimal_values,
    policy_values,
    regret,
    richest_trajectory,
    totally_bounded,
)
from vrcheck.strategies import episodic_policies, episodic_tables

from ..distributions import mean_of
from .instances import PLAYED, UNEVEN, UNPLAYED, exact_mdps
from .trajectories import law_of_total

# V* = 1, yet a trajectory may pay 2.
TWO_COINS = EpisodicMDP([[[1]]], bernoulli([[Fraction(1, 2)]]), horizon=2)


@forall(mdp=exact_mdps(), policy=episodic_policies(), examples=PLAYED)
def bellman(mdp: EpisodicMDP, policy: Array) -> Iterator[Relation]:
    values, best = policy_values(mdp, policy), optimal_values(mdp)
    greedy = optimal_q(mdp).argmax(axis=2)
    yield at_most(values, best, "V^π ≤ V*")
    for s in mdp.start:
        yield equal(values[0, s], mean_of(law_of_total(mdp, s, policy)), "V^π = E return")
        yield equal(best[0, s], mean_of(law_of_total(mdp, s, greedy)), "a policy attains V*")


@forall(mdp=exact_mdps(), examples=[*UNPLAYED, {"mdp": TWO_COINS}])
def tbr_decide(mdp: EpisodicMDP) -> Iterator[Relation]:
    most = [max(law_of_total(mdp, s)) for s in mdp.start]
    yield equal(largest_total(mdp)[0, list(mdp.start)], np.array(most), "M = the largest return")
    yield equal(sum(reward for *_, reward in richest_trajectory(mdp)), max(most), "one pays that")
    yield equal(int(totally_bounded(mdp)), int(max(most) <= 1), "TBR exactly if that is at most 1")


@forall(
    mdp=exact_mdps(),
    q=episodic_tables(bound=2, exact=True),
    examples=[{"mdp": UNEVEN["mdp"], "q": np.arange(12, dtype=object).reshape(3, 2, 2) % 5}],
)
def decomposition(mdp: EpisodicMDP, q: Array) -> Iterator[Relation]:
    for table, optimistic in (q, False), (optimal_q(mdp) + abs(q), True):
        greedy = table.argmax(axis=2)
        values = np.vstack([table.max(axis=2), 0 * table[0, :, 0]])
        surplus = policy_values(mdp, greedy, table - action_values(mdp, values))[0]
        yield equal(values[0] - policy_values(mdp, greedy)[0], surplus, "V − V^π = E Σ surplus")
        if optimistic:
            yield at_most(regret(mdp, greedy), surplus, "regret ≤ E Σ surplus, where Q ≥ Q*")


CLAIMS = [
    Claim(
        "regret.bellman",
        [bellman],
        "The backward recursions give the expected return, and V* = max_π V^π",
        f"{SLIDES}, on policies and values",
    ),
    Claim(
        "regret.tbr_decide",
        [tbr_decide],
        "M_1(s) is the largest possible return, so rewards are totally bounded (TBR) exactly if "
        "M_1 ≤ 1 at every start. V* ≤ 1 is not enough",
        f"{SLIDES}, on conditions for MDPs",
    ),
    Claim(
        "regret.decomposition",
        [decomposition],
        "For any Q with greedy π and V = max Q: V_1 − V^π_1 = E_π Σ_h (Q_h − r − P·V_{h+1}). "
        "Where Q ≥ Q* this bounds the regret",
        f"{SLIDES}, on the analysis",
    ),
]
