"""The nine episodic learners by name, and the hypotheses outside which they refuse an MDP."""

from collections.abc import Callable, Iterable
from typing import Any

from vrcheck.algorithms.advantage import UCBAdvantage, UCBAdvantageV
from vrcheck.algorithms.explorer import Explorer
from vrcheck.algorithms.model_based import MVP, MVPV, Euler
from vrcheck.algorithms.q_learners import UCBB, UCBH, EarlySettled
from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic import EpisodicMDP, first_entry
from vrcheck.mdp.episodic_values import richest_trajectory

LEARNERS: dict[str, Any] = {
    "mvp-v": MVPV,
    "mvp": MVP,
    "euler": Euler,
    "ucb-advantage-v": UCBAdvantageV,
    "ucb-advantage": UCBAdvantage,
    "ucb-h": UCBH,
    "ucb-b": UCBB,
    "q-early-settled": EarlySettled,
    "explorer": Explorer,
}

STEPS_SHOWN = 8


def require(name: str, needs: Iterable[str], mdp: EpisodicMDP) -> None:
    """Refuse an MDP whose rewards leave [0, 1], or that breaks one of these `HYPOTHESES`."""
    for hypothesis in (_unit_rewards, *(HYPOTHESES[need] for need in needs)):
        if breach := hypothesis(mdp):
            raise InvalidInput(f"{name} needs {breach}")


def _unit_rewards(mdp: EpisodicMDP) -> str | None:
    low, high = mdp.rewards.smallest, mdp.rewards.largest
    if not (entry := first_entry((low < 0) | (high > 1))):
        return None
    reward, shift = low[entry] if low[entry] < 0 else high[entry], -min(low.min(), 0)
    add = f"add {shift} to every reward and " if shift else ""
    return (
        f"rewards in [0, 1], but {_place(mdp, entry)} can pay {reward}. "
        f"To rescale, {add}divide by {max(high.max() + shift, 1)}, or play mdp.rescaled()."
    )


def _totally_bounded(mdp: EpisodicMDP) -> str | None:
    if mdp.totally_bounded:
        return None
    steps = richest_trajectory(mdp)
    shown = [f"{mdp.place(s, a)} pays {r}" for s, a, r in steps[:STEPS_SHOWN]]
    if len(steps) > STEPS_SHOWN:
        shown.append(f"and {len(steps) - STEPS_SHOWN:,} more steps")
    total = sum(r for _, _, r in steps)
    return (
        f"a total reward of at most 1 (TBR), but this trajectory collects {total}: "
        f"{'; '.join(shown)}. To rescale, divide the rewards by {total}, or play mdp.rescaled()."
    )


def _homogeneous(mdp: EpisodicMDP) -> str | None:
    return mdp.first_change and (
        f"a time-homogeneous MDP (TH), but {_place(mdp, mdp.first_change)} differs from step 0. "
        "Make the step part of the state, or play ucb-advantage-v."
    )


def _sure_rewards(mdp: EpisodicMDP) -> str | None:
    entry = first_entry(mdp.rewards.smallest < mdp.rewards.largest)
    return entry and (
        f"deterministic rewards, but that of {_place(mdp, entry)} is random. "
        "Pass the means mdp.r as the rewards, or play ucb-advantage-v."
    )


def _deterministic(mdp: EpisodicMDP) -> str | None:
    if mdp.support == 1:
        return _sure_rewards(mdp)
    entry = first_entry((mdp.P > 0).sum(axis=3) > 1)
    return entry and (
        f"a deterministic MDP, but {_place(mdp, entry)} has several successors. Play mvp-v."
    )


def _place(mdp: EpisodicMDP, entry: tuple[int, int, int]) -> str:
    h, s, a = entry
    return mdp.place(s, a, None if mdp.homogeneous else h)


HYPOTHESES: dict[str, Callable[[EpisodicMDP], str | None]] = {
    "homogeneous": _homogeneous,
    "totally_bounded": _totally_bounded,
    "sure_rewards": _sure_rewards,
    "deterministic": _deterministic,
}
