"""The last step of every importer: arrays become a discounted or an episodic MDP."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, counted, dense, is_sparse, require_dense_fits
from vrcheck.mdp.episodic import EpisodicMDP, Rewards
from vrcheck.mdp.model import MDP, Names, availability, kernel_rows, label, stand_ins

Model = MDP | EpisodicMDP


@dataclass(frozen=True)
class Goal:
    """What is maximised: the discounted return, or the total over `horizon` steps from `start`."""

    gamma: Any = None
    horizon: int | None = None
    start: Any = 0
    mean_rewards: bool = False
    """Accept an episodic reward that depends on the next state, by replacing it with its mean."""

    def __post_init__(self) -> None:
        if self.gamma is None and self.horizon is None:
            raise InvalidInput(
                "Give a discount (gamma, --gamma) or a horizon (horizon, --horizon)."
            )
        if self.horizon is not None and self.gamma not in (None, 1):
            raise InvalidInput("Give gamma or horizon, not both: episodes are not discounted.")


def assemble(
    P: Any,
    r: Any,
    goal: Goal,
    states: Names = None,
    actions: Names = None,
    *,
    laws: Rewards | None = None,
    notes: tuple[str, ...] = (),
) -> Model:
    """P and r are as `MDP` takes them, but a row of zeros or a reward of −inf is a missing action.

    `laws` are episodic rewards whose means are r.
    """
    rows, r = kernel_rows(P, r)
    S, A = r.shape
    present = np.diff(rows.indptr) > 0 if is_sparse(rows) else (rows != 0).any(axis=1)
    present = present.reshape(S, A) & (r != -np.inf)
    available = availability(present, r.shape, states)
    mdp: Model
    if goal.horizon is None:
        P = rows if is_sparse(rows) else rows.reshape(S, A, S)
        mdp = MDP(P, r, goal.gamma, states=states, actions=actions, available=available)
    else:
        played = stand_ins(present).reshape(S, A)
        P = dense(rows)[played]
        if laws is not None:
            laws = Rewards(*(x.reshape(S * A, -1)[played] for x in laws))
        rewards = r.take(played) if laws is None else laws
        mdp = EpisodicMDP(P, rewards, goal.horizon, goal.start, states=states, actions=actions)
    mdp.notes += notes + _missing(present, states, actions)
    return mdp


def assemble_steps(P: Array, r: Array, goal: Goal, states: Names, actions: Names) -> EpisodicMDP:
    """The same where P is (H, S, A, S) or r is (H, S, A): each step has its own missing actions."""
    assert goal.horizon is not None
    S, A = P.shape[-3:-1]
    shapes = ((S, A), (goal.horizon, S, A))
    notes: tuple[str, ...] = ()
    if P.shape[:-1] in shapes and r.shape in shapes:  # the model refuses any other
        present = (P != 0).any(axis=-1) & (r != -np.inf)
        if not present.all() and present.any(axis=-1).all():
            require_dense_fits("P", (*present.shape, S))
            played = stand_ins(present.reshape(-1, A)).reshape(present.shape)
            P = np.broadcast_to(P, (*present.shape, S)).reshape(-1, S)[played]
            r = np.broadcast_to(r, present.shape).take(played)
            notes = _missing(present.all(axis=0), states, actions)
    mdp = EpisodicMDP(P, r, goal.horizon, goal.start, states=states, actions=actions)
    mdp.notes += notes
    return mdp


def _missing(present: Array, states: Names, actions: Names) -> tuple[str, ...]:
    if present.all():
        return ()
    s, a = np.argwhere(~present)[0]
    return (
        f"Missing actions are unavailable: {counted(np.sum(~present), 'pair')}, "
        f"first state {label(states, s)}, action {label(actions, a)}.",
    )
