"""The hypotheses of learners and regret bounds. A breach names its place and its remedy."""

from collections.abc import Callable, Iterable

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import counted
from vrcheck.mdp.episodic import EpisodicMDP, first_entry
from vrcheck.mdp.episodic_values import richest_trajectory

STEPS_SHOWN = 8


def unmet(needs: Iterable[str], mdp: EpisodicMDP) -> str | None:
    """What is first needed and lacking: rewards in [0, 1], then these `HYPOTHESES`."""
    hypotheses = _unit_rewards, *(HYPOTHESES[need] for need in needs)
    return next(filter(None, (breach(mdp) for breach in hypotheses)), None)


def require(name: str, needs: Iterable[str], mdp: EpisodicMDP) -> None:
    if lacking := unmet(needs, mdp):
        raise InvalidInput(f"{name} needs {lacking}")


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
    long = len(steps) > STEPS_SHOWN
    shown = [f"{mdp.place(s, a, h)} pays {r}" for h, (s, a, r) in enumerate(steps) if r or not long]
    shown = shown[:STEPS_SHOWN]
    if long:
        shown.append(f"and {counted(len(steps) - len(shown), 'other step')}")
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
