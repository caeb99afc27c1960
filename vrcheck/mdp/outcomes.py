"""An MDP from a list of outcomes, the form of CSV files and of Gymnasium's tables."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, counted, indices, is_sparse, numbers, require_dense_fits
from vrcheck.mdp.assemble import Goal, Model, assemble
from vrcheck.mdp.episodic import Rewards
from vrcheck.mdp.model import MDP, Names, label, require_pairs_fit
from vrcheck.mdp.rows import normalised, successors

COLUMNS = ("state", "action", "next_state", "probability", "reward")
SINK = "(ended)"


@dataclass
class Outcomes:
    """One entry of each array for each outcome. Indices lie in range and are not checked again."""

    S: int
    A: int
    state: Array
    action: Array
    next_state: Array
    probability: Array
    reward: Array
    terminated: Array
    states: Names = None
    actions: Names = None
    lines: Array | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of_columns(
        cls, state: Any, action: Any, next_state: Any, probability: Any, reward: Any, ended: Any
    ) -> Self:
        """From lists of equal length. `ended` may be None."""
        s, a = indices("state", state), indices("action", action)
        t, p = indices("next_state", next_state), numbers("probability", probability)
        r = numbers("reward", reward)
        ended = np.zeros(s.shape, bool) if ended is None else numbers("terminated", ended) != 0
        if len({x.shape for x in (s, a, t, p, r, ended)}) > 1:
            raise InvalidInput(f"{', '.join(COLUMNS)} and terminated must have the same length.")
        S = int(max(s.max(), t.max())) + 1
        return cls(S, int(a.max()) + 1, s, a, t, p, r, ended)

    @classmethod
    def of_rows(cls, rows: Array, rewards: Array, ended: Array | None = None) -> Self:
        """From (S·A, S) matrices, dense or CSR. A reward of −inf marks a missing action."""
        indptr, t, p = successors(rows)
        row, S = np.repeat(np.arange(rows.shape[0]), np.diff(indptr)), rows.shape[1]
        r = (rewards[row, t] if row.size or not is_sparse(rewards) else p).astype(float)
        p = np.where(np.isin(row, row[r == -np.inf]), 0, p.astype(float))
        ended = np.zeros(len(row), bool) if ended is None else ended[row, t] != 0
        A = rows.shape[0] // S
        return cls(S, A, row // A, row % A, t, p, r, ended)

    def place(self, i: int) -> str:
        state, action = label(self.states, self.state[i]), label(self.actions, self.action[i])
        line = "" if self.lines is None else f" (line {self.lines[i]})"
        return f"state {state}, action {action}{line}"


def from_outcomes(given: Outcomes, goal: Goal) -> Model:
    """Repeated successors add up, ended episodes go to a sink, and missing actions are barred."""
    require_pairs_fit(given.S, given.A)
    order, starts = _grouped(given)
    counts, first = np.diff(starts), order[starts[:-1]]
    written = csr_array((given.probability[order].astype(float), np.arange(len(order)), starts))
    written, notes = normalised(written, lambda row: f"The law of {given.place(first[row])}")
    p, reward, ended = written.data, given.reward[order].astype(float), given.terminated[order]
    if not np.isfinite(reward).all():
        i = order[np.isfinite(reward).argmin()]
        raise InvalidInput(f"The reward of {given.place(i)} is {given.reward[i]}.")

    S, A = given.S + bool(ended.any()), given.A
    states = given.states and (*given.states, SINK)[:S]
    successor = np.where(ended, given.S, given.next_state[order])
    idle = _idle_states(given, S, order[~ended])
    pairs = given.state[first].astype(np.int64) * A + given.action[first]
    idle_pairs = (idle[:, None] * A + np.arange(A)).ravel()
    lengths = np.zeros(S * A + 1, np.int64)
    lengths[pairs + 1] = counts
    P = csr_array((p, successor, lengths.cumsum()), (S * A, S), copy=True)
    P.sum_duplicates()
    P += csr_array((np.ones(len(idle_pairs)), (idle_pairs, idle_pairs // A)), P.shape)
    if S > given.S:
        notes += (f"Ended episodes go to an added last state, number {given.S}.",)

    r, variance = np.zeros((S, A)), np.zeros((S, A))
    r.flat[pairs], variance.flat[pairs], random = _moments(p, reward, starts)
    laws = None
    if random.size and goal.horizon is not None and not goal.mean_rewards:
        parts = {row: slice(starts[row], starts[row + 1]) for row in random}
        found = {
            pairs[row]: _reward_law(p[part], successor[part], reward[part], given.place(first[row]))
            for row, part in parts.items()
        }
        laws = _padded(r, found)
    elif random.size:
        notes += (
            f"The reward depends on the outcome at {counted(random.size, 'pair')}, first "
            f"{given.place(first[random[0]])}. The model pays its mean: the values are the same, "
            "but samples and sample bounds leave out that variance.",
        )
    mdp = assemble(P, r, goal, states, given.actions, laws=laws, notes=given.notes + notes)
    if random.size and isinstance(mdp, MDP):
        mdp.reward_variance = variance
    return mdp


def _grouped(given: Outcomes) -> tuple[Array, Array]:
    """The possible outcomes in order of state and action, and where each pair's begin."""
    possible = np.flatnonzero(given.probability != 0)
    if not possible.size:
        raise InvalidInput("There is no outcome of positive probability.")
    pair = given.state[possible].astype(np.int64) * given.A + given.action[possible]
    order = pair.argsort(kind="stable")
    return possible[order], np.flatnonzero(np.diff(pair[order], prepend=-1, append=-1))


def _idle_states(given: Outcomes, S: int, continuing: Array) -> Array:
    """The sink, and states that have no action and are never reached. They absorb and pay 0."""
    acts = np.zeros(S, bool)
    acts[given.state[given.probability != 0]] = True
    stuck = continuing[~acts[given.next_state[continuing]]]
    if stuck.size:
        i = stuck.min()
        raise InvalidInput(
            f"State {label(given.states, given.next_state[i])} has no action, but "
            f"{given.place(i)} leads to it. Give it one, or mark that outcome as terminated."
        )
    return np.flatnonzero(~acts)


def _moments(p: Array, reward: Array, starts: Array) -> tuple[Array, Array, Array]:
    """Each pair's mean and variance, and which pairs are random. A sure reward stays as written."""
    counts, starts = np.diff(starts), starts[:-1]
    with np.errstate(over="ignore", invalid="ignore"):  # the model refuses rewards that large
        excess = reward - np.repeat(reward[starts], counts)
        random = np.flatnonzero(np.logical_or.reduceat(excess != 0, starts))
        mean = np.add.reduceat(p * excess, starts)
        excess -= np.repeat(mean, counts)
        return reward[starts] + mean, np.add.reduceat(p * excess**2, starts), random


def _reward_law(p: Array, successor: Array, reward: Array, place: str) -> Rewards:
    """One pair's law of rewards, which the regret bounds need independent of the next state."""
    values, value = np.unique(reward, return_inverse=True)
    moves, move = np.unique(successor, return_inverse=True)
    if len(values) * len(moves) <= len(p):  # else some combination never happens
        joint = np.zeros((len(values), len(moves)))
        np.add.at(joint, (value, move), p)
        odds = joint.sum(axis=1)
        # The allowance is for probabilities written with three decimals.
        if np.allclose(joint, np.outer(odds, joint.sum(axis=0)), rtol=0.01, atol=0):
            return Rewards(values, odds)
    raise InvalidInput(
        f"The reward of {place} depends on the next state, but the episodic variances and bounds "
        "need the two independent. With mean_rewards=True (--mean-rewards) it is replaced by its "
        "mean, which keeps the values and changes the variances."
    )


def _padded(r: Array, found: dict[int, Rewards]) -> Rewards:
    """The laws of all pairs: those found, and sure rewards elsewhere."""
    shape = (r.size, max(len(law.values) for law in found.values()))
    require_dense_fits("The laws of the rewards", shape)
    values, odds = np.zeros(shape), np.zeros(shape)
    values[:, 0], odds[:, 0] = r.ravel(), 1
    for pair, law in found.items():
        values[pair, : len(law.values)], odds[pair, : len(law.values)] = law
    return Rewards(values, odds)
