"""Gymnasium environments that publish their table, such as FrozenLake, CliffWalking and Taxi."""

from typing import Any

import numpy as np
lazy from gymnasium import ActionWrapper, ObservationWrapper, RewardWrapper

from vrcheck.errors import InvalidInput
from vrcheck.mdp.assemble import Goal, Model
from vrcheck.mdp.outcomes import Outcomes, from_outcomes


def from_gymnasium(
    env: Any,
    gamma: Any = None,
    *,
    horizon: int | None = None,
    start: Any = None,
    mean_rewards: bool = False,
) -> Model:
    """The MDP in `env.unwrapped.P`. Episodes start where the environment's can; time limits go."""
    outcomes = _outcomes(_faithful(env))
    if start is None:
        start = np.flatnonzero(getattr(env.unwrapped, "initial_state_distrib", [1]))
    return from_outcomes(outcomes, Goal(gamma, horizon, start, mean_rewards))


def make(name: str, options: dict[str, Any]) -> Any:
    """`gymnasium.make`, with its failures as bad input."""
    try:
        import gymnasium
    except ImportError:
        raise InvalidInput("This needs Gymnasium: pip install gymnasium.") from None
    try:
        return gymnasium.make(name, **options)
    except Exception as error:  # an environment's constructor may raise anything
        raise InvalidInput(
            f"Gymnasium could not make it. {type(error).__name__}: {error}"
        ) from None


def _faithful(env: Any) -> Any:
    """The environment's table, if that is all there is to its steps."""
    if not hasattr(getattr(env, "unwrapped", None), "P"):
        raise InvalidInput("The environment publishes no table of transitions, env.unwrapped.P.")
    while env is not env.unwrapped:
        if isinstance(env, ActionWrapper | ObservationWrapper | RewardWrapper):
            raise InvalidInput(f"The table omits what the wrapper {type(env).__name__} does.")
        env = env.env
    if getattr(env, "fickle_passenger", False):
        raise InvalidInput("Taxi's table omits what fickle_passenger does.")
    return env.P


def _outcomes(table: Any) -> Outcomes:
    def items(x: Any) -> Any:
        return x.items() if isinstance(x, dict) else enumerate(x)

    try:
        listed = [
            (s, a, next_state, p, reward, terminated)
            for s, actions in items(table)
            for a, outcomes in items(actions)
            for p, next_state, reward, terminated in outcomes
        ]
        return Outcomes.of_columns(*np.array(listed, dtype=float).reshape(-1, 6).T)
    except (TypeError, ValueError) as error:
        raise InvalidInput(
            f"Each P[s][a] must list (probability, next_state, reward, terminated): {error}"
        ) from None
