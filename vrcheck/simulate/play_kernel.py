"""The loop that plays episodes and accounts for them exactly, in Python that numba can compile."""

from typing import Any, NamedTuple, Self

import numpy as np

from vrcheck.algorithms.episodic import Learner
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_values import optimal_q

MOVE, REWARD = (
    np.dtype([("p", float), ("cut", float), ("own", outcome), ("other", outcome)])
    for outcome in (np.uint32, float)
)


class World(NamedTuple):
    """An MDP in floats, ready to sample. A table that is the same at every step is kept once."""

    moves: Array  # (steps, S, A, Γ) cells of the alias method
    rewards: Array
    r: Array
    starts: Array
    optimal: Array  # V*_0
    floor: Array  # Q* at the reachable entries, and −∞ at the others

    @classmethod
    def of(cls, mdp: EpisodicMDP) -> Self:
        mdp = mdp.floats()
        steps = slice(1 if mdp.homogeneous else None)
        q_star = optimal_q(mdp)
        return cls(
            _alias(np.arange(mdp.S), mdp.P[steps], MOVE),
            _alias(mdp.rewards.values[steps], mdp.rewards.probabilities[steps], REWARD),
            mdp.r[steps].copy(),
            np.array(mdp.start),
            q_star[0].max(axis=1),
            np.where(mdp.reachable[..., None], q_star, -np.inf),
        )

    def uniforms(self, rng: np.random.Generator, episodes: int) -> Array:
        """For each step of these episodes, a number for its move and, if needed, for its reward."""
        return rng.random((episodes, len(self.floor), min(self.rewards.shape[3], 2)))

    def rounding(self, episodes: int, dtype: Any = float) -> float:
        """How far rounding can move a Q: H backups, each of sums with a term for every sample."""
        H, S, _ = self.floor.shape
        return float(np.finfo(dtype).eps * H * (episodes * H + S) * max(self.floor.max(), 1))

    def start_of(self, episode: int) -> int:
        """The start states take turns."""
        return int(self.starts[episode % len(self.starts) if len(self.starts) > 1 else 0])

    def step(self, h: int, s: int, a: int, for_move: float, for_reward: float) -> tuple[float, int]:
        """The reward and the next state."""
        h = min(h, len(self.r) - 1)
        return draw(self.rewards[h, s, a], for_reward), int(draw(self.moves[h, s, a], for_move))

    def evaluate(self, policy: Array, values: Array, last: int) -> None:
        """Bring V^π up to date, given that the policy changed at no step after `last`."""
        for h in range(last, -1, -1):
            layer = min(h, len(self.r) - 1)
            for s in range(policy.shape[1]):
                a = policy[h, s]
                total = self.r[layer, s, a]
                for j in range(self.moves.shape[3]):
                    cell = self.moves[layer, s, a, j]
                    total += cell["p"] * values[h + 1, cell["own"]]
                values[h, s] = total


class Ledger(NamedTuple):
    """The policy being played and its values, and the totals so far."""

    policy: Array
    values: Array
    regret: Array  # (1,)
    shortfall: Array  # (1,): the most that Q has been below Q* at a reachable entry

    @classmethod
    def of(cls, world: World) -> Self:
        H, S, A = world.floor.shape
        unplayed = np.full((H, S), A, np.uint32)
        return cls(unplayed, np.zeros((H + 1, S)), np.zeros(1), np.zeros(1))

    def review(self, learner: Learner, world: World, h: int, s: int) -> bool:
        """Look at what the learner now holds for one state, and say whether its action changed."""
        shortfall = self.shortfall[0]
        for a in range(world.floor.shape[2]):
            shortfall = max(shortfall, world.floor[h, s, a] - learner.q[h, s, a])
        before, self.policy[h, s], self.shortfall[0] = (
            self.policy[h, s],
            learner.act(h, s),
            shortfall,
        )
        return bool(before != self.policy[h, s])


def play_episodes(
    learner: Learner, world: World, ledger: Ledger, first: int, uniforms: Array, totals: Array
) -> None:
    """Play the episodes from `first` on, and write the regret so far after each in `totals`."""
    H, S = ledger.policy.shape
    replanned, changed = True, -1  # the last step at which the policy has changed
    for k in range(len(totals) + 1):
        if replanned:
            for h in range(H):
                for s in range(S):
                    if ledger.review(learner, world, h, s):
                        changed = max(changed, h)
        world.evaluate(ledger.policy, ledger.values, changed)
        if k == len(totals):
            return
        changed, s = -1, world.start_of(first + k)
        ledger.regret[0] += max(world.optimal[s] - ledger.values[0, s], 0.0)
        totals[k] = ledger.regret[0]
        for h in range(H):
            a = ledger.policy[h, s]
            r, s_next = world.step(h, s, a, uniforms[k, h, 0], uniforms[k, h, -1])
            if learner.observe(h, s, a, r, s_next) and ledger.review(learner, world, h, s):
                changed = h
            s = s_next
        replanned = learner.plan()


def draw(cells: Array, u: float) -> Any:
    """The outcome that a uniform number picks in one row of an alias table."""
    x = u * len(cells)
    cell = cells[int(x)]
    own, other = cell["own"], cell["other"]  # reading both first saves a branch
    return own if x < cell["cut"] else other


def _alias(outcomes: Array, p: Array, layout: np.dtype[np.void]) -> Array:
    """Walker's tables for the laws along the last axis, without the impossible outcomes.

    Cell j gives its own outcome on [j, cut) and the other on [cut, j + 1). In each round the
    lightest open cell of every row is filled up from the heaviest.
    """
    width = int((p > 0).sum(axis=-1).max())
    kept = np.argsort(p == 0, axis=-1, kind="stable")[..., :width]
    table: Array = np.zeros(kept.shape, layout).view(np.recarray)
    table.p = np.take_along_axis(p, kept, axis=-1)
    own = np.take_along_axis(np.broadcast_to(outcomes, p.shape), kept, axis=-1)
    table.own = table.other = np.where(table.p > 0, own, own[..., :1])
    table.cut = np.arange(1, width + 1)
    cells = table.reshape(-1, width)
    rows, mass = np.arange(len(cells)), cells.p * width
    for _ in range(width - 1):
        light = np.nanargmin(mass, axis=1)
        share = mass[rows, light]
        mass[rows, light] = np.nan
        heavy = np.nanargmax(mass, axis=1)
        mass[rows, heavy] -= 1 - share
        cells.cut[rows, light], cells.other[rows, light] = light + share, cells.own[rows, heavy]
    return table.view(layout, np.ndarray)
