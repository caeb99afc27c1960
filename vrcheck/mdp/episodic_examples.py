"""Small episodic MDPs. The named ones are exact, time-homogeneous and pay at most 1 in total.

The three examples are reconstructed from the text of the slides, whose figures are lost.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from vrcheck.mdp.episodic import EpisodicMDP, bernoulli

HALF, QUARTER, EIGHTH, TENTH = Fraction(1, 2), Fraction(1, 4), Fraction(1, 8), Fraction(1, 10)

Move = tuple[Any, Mapping[Any, Any]]  # a reward or its law, and the law of the next state


def example_1(horizon: int = 2) -> EpisodicMDP:
    """Var^Σ = 0 < Var*: the moves are random, but only a poor policy makes them matter."""
    anywhere = {"s1": HALF, "s2": HALF}
    moves = [(Fraction(1, max(horizon, 1)), anywhere), (0, anywhere)]
    return _written({"s1": moves, "s2": moves}, horizon, start=None)


def example_2(p: Any = TENTH) -> EpisodicMDP:
    """Var^Σ ≥ 1/4 while Var* ≤ p/2: the one risky state is reached with probability p."""
    return _written(
        {
            "s1": [(0, {"s2": p, "s4": 1 - p})],
            "s2": [(0, {"s3": HALF, "s4": HALF})],
            "s3": [(1, {"s4": 1})],
            "s4": [(0, {"s4": 1})],
        },
        horizon=3,
    )


def example_3(horizon: int = 5, rho: Any = 1) -> EpisodicMDP:
    """Var^Σ = (H − 1)ρ²/4 while Var* = ρ²/4: cash ρ now, or gamble on keeping that chance."""
    cash, gamble, rest = (rho, {"z": 1}), (0, {"x": HALF, "z": HALF}), (0, {"z": 1})
    return _written({"x": [cash, gamble], "z": [rest, rest]}, horizon)


def chain(gap: Any = QUARTER, length: int = 3, horizon: int | None = None) -> EpisodicMDP:
    """Deterministic: stop anywhere for 1/2, or walk to the end for 1/2 + gap."""
    stop, rest = (HALF, {"sink": 1}), (0, {"sink": 1})
    states: dict[Any, Sequence[Move]] = {s: [stop, (0, {s + 1: 1})] for s in range(length - 1)}
    states[length - 1] = [stop, (HALF + gap, {"sink": 1})]
    return _written({**states, "sink": [rest, rest]}, length if horizon is None else horizon)


def fork(sigma: Any = QUARTER, gap: Any = EIGHTH) -> EpisodicMDP:
    """Two actions `gap` apart, then a coin worth 2σ, so that Var* = Var^Σ = σ²."""
    coin, prize, rest = {"g": HALF, "z": HALF}, (2 * sigma, {"z": 1}), (0, {"z": 1})
    first = [(QUARTER, coin), (QUARTER + gap, coin)]
    return _written({"start": first, "g": [prize, prize], "z": [rest, rest]}, horizon=2)


def two_arms(sigma: Any = QUARTER, gap: Any = EIGHTH) -> EpisodicMDP:
    """A bandit whose arm a pays 1/2 + a·gap ± σ."""
    laws = [{m - sigma: HALF, m + sigma: HALF} if sigma else m for m in (HALF, HALF + gap)]
    return _written({"start": [(law, {"start": 1}) for law in laws]}, horizon=1)


def random_episodic(H: int, S: int, A: int, needs: Collection[str], rng: Any) -> EpisodicMDP:
    """An MDP in floats, with means in eighths and rows in quarters before any rescaling.

    It has those of homogeneous, totally_bounded, sure_rewards and deterministic that `needs` lists,
    and half the time each of the others. It starts in state 0 or in every state.
    """
    rng = np.random.default_rng(rng)

    def has(*any_of: str) -> bool:
        return any(need in needs for need in any_of) or bool(rng.random() < 0.5)

    entries = (S, A) if has("homogeneous") else (H, S, A)
    draws = 1 if has("deterministic") else 4
    P, means = (
        rng.multinomial(draws, np.ones(S) / S, entries) / draws,
        rng.integers(9, size=entries) / 8,
    )
    r = means if has("deterministic", "sure_rewards") else bernoulli(means)
    mdp = EpisodicMDP(P, r, H, 0 if has() else None)
    return mdp.rescaled() if has("totally_bounded") else mdp


EXAMPLES: dict[str, Callable[..., EpisodicMDP]] = {
    "chain": chain,
    "fork": fork,
    "two-arms": two_arms,
    "example-1": example_1,
    "example-2": example_2,
    "example-3": example_3,
}


def _written(moves: Mapping[Any, Sequence[Move]], horizon: int, start: Any = 0) -> EpisodicMDP:
    """The MDP in which each state has these moves, one for each action."""
    P = [[[law.get(s, Fraction(0)) for s in moves] for _, law in row] for row in moves.values()]
    r = [[reward for reward, _ in row] for row in moves.values()]
    return EpisodicMDP(P, r, horizon, start, states=[str(s) for s in moves]).exact()
