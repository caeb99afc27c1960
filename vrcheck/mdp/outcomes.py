"""An MDP from a list of outcomes, the form of CSV files and of Gymnasium's tables."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import (
    Array,
    counted,
    flags,
    indices,
    is_sparse,
    numbers,
    require_dense_fits,
)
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
        t, p = indices("next_state", next_state), numbers("probability", probability, fresh=False)
        r = numbers("reward", reward, fresh=False)
        ended = np.zeros(s.shape, bool) if ended is None else flags("terminated", ended)
        if len({x.shape for x in (s, a, t, p, r, ended)}) > 1:
            raise InvalidInput(f"{', '.join(COLUMNS)} and terminated must have the same length.")
        S = int(max(s.max(), t.max())) + 1
        return cls(S, int(a.max()) + 1, s, a, t, p.astype(float), r.astype(float), ended)

    @classmethod
    def of_rows(cls, rows: Array, rewards: Array, ended: Array | None = None) -> Self:
        """From (S·A, S) matrices, dense or CSR. A reward of −inf marks a missing action."""
        indptr, t, p = successors(rows)
        row, S = np.repeat(np.arange(rows.shape[0]), np.diff(indptr)), rows.shape[1]
        r = (rewards[row, t] if row.size or not is_sparse(rewards) else p).astype(float)
        p = np.where(np.isin(row, row[r == -np.inf]), 0, p.astype(float))
        ended = np.zeros(len(row), bool) if ended is None else ended[row, t]
        A = rows.shape[0] // S
        return cls(S, A, row // A, row % A, t, p, r, ended)

    def sort(self) -> None:
        """Drop the impossible outcomes, and put the others in order of state and action."""
        order = np.flatnonzero(self.probability != 0)
        if not order.size:
            raise InvalidInput("There is no outcome of positive probability.")
        order = order[(self.state * self.A + self.action)[order].argsort(kind="stable")]
        for name in (*COLUMNS, "terminated", "lines"):  # one at a time, since they can be long
            if (column := getattr(self, name)) is not None:
                setattr(self, name, column[order])

    def place(self, i: Any) -> str:
        state, action = label(self.states, self.state[i]), label(self.actions, self.action[i])
        line = "" if self.lines is None else f" (line {self.lines[i]})"
        return f"state {state}, action {action}{line}"


def from_outcomes(given: Outcomes, goal: Goal) -> Model:
    """Repeated successors add up, ended episodes go to a sink, and missing actions are barred."""
    require_pairs_fit(given.S, given.A)
    given.sort()
    pair = given.state * given.A + given.action
    starts = np.flatnonzero(np.diff(pair, prepend=-1, append=-1))
    pairs, p, reward = pair[starts[:-1]], given.probability, given.reward
    written = csr_array((p, np.arange(len(p), dtype=np.int32), starts.astype(np.int32)))
    written, notes = normalised(written, lambda row: f"The law of {given.place(starts[row])}")
    p = written.data
    if not np.isfinite(reward).all():
        i = np.isfinite(reward).argmin()
        raise InvalidInput(f"The reward of {given.place(i)} is {reward[i]}.")

    S, A = given.S + bool(given.terminated.any()), given.A
    successor = np.where(given.terminated, given.S, given.next_state)
    P = csr_array((p, (pair, successor)), (S * A, S)) + _idle_loops(given, S)
    if S > given.S:
        notes += (f"Ended episodes go to an added last state, number {given.S}.",)

    r, variance = np.zeros((S, A)), np.zeros((S, A))
    r.flat[pairs], variance.flat[pairs], random = _moments(p, reward, starts)
    laws = None
    if random.size and goal.horizon is not None and not goal.mean_rewards:
        parts = [slice(starts[row], starts[row + 1]) for row in random]
        found = [_reward_law(p[x], successor[x], reward[x], given.place(x.start)) for x in parts]
        laws = _padded(r, pairs[random], found)
    elif random.size:
        notes += (
            f"The reward depends on the outcome at {counted(random.size, 'pair')}, first "
            f"{given.place(starts[random[0]])}. The model pays its mean: the values are the same, "
            "but samples and sample bounds leave out that variance.",
        )
    states = given.states and (*given.states, SINK)[:S]
    mdp = assemble(P, r, goal, states, given.actions, laws=laws, notes=given.notes + notes)
    if random.size and isinstance(mdp, MDP):
        mdp.reward_variance = variance
    return mdp


def _idle_loops(given: Outcomes, S: int) -> Array:
    """The kernel of the sink, and of states that have no action and are never reached."""
    acts = np.zeros(S, bool)
    acts[given.state] = True
    stuck = ~(acts[given.next_state] | given.terminated)
    if stuck.any():
        i = stuck.argmax()
        raise InvalidInput(
            f"State {label(given.states, given.next_state[i])} has no action, but "
            f"{given.place(i)} leads to it. Give it one, or mark that outcome as terminated."
        )
    rows = np.flatnonzero(np.repeat(~acts, given.A)).astype(np.int32)
    return csr_array((np.ones(len(rows)), (rows, rows // given.A)), (S * given.A, S))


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


def _padded(r: Array, pairs: Array, found: list[Rewards]) -> Rewards:
    """The laws of all pairs: those found, and sure rewards elsewhere."""
    shape = (r.size, max(len(law.values) for law in found))
    require_dense_fits("The laws of the rewards", shape)
    values, odds = np.zeros(shape), np.zeros(shape)
    values[:, 0], odds[:, 0] = r.ravel(), 1
    for pair, law in zip(pairs, found, strict=True):
        values[pair, : len(law.values)], odds[pair, : len(law.values)] = law
    return Rewards(values, odds)
