"""An MDP from its name: a file, a Gymnasium environment or a built-in."""

import json
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from vrcheck.errors import InvalidInput
from vrcheck.mdp.assemble import Goal
from vrcheck.mdp.episodic_examples import EXAMPLES
from vrcheck.mdp.instances import azar, five_state
lazy from vrcheck.mdp.gym import from_gymnasium, make
lazy from vrcheck.mdp.npz import read_npz
lazy from vrcheck.mdp.outcomes import from_outcomes
lazy from vrcheck.mdp.table import read_csv

DISCOUNTED = {"five-state": five_state, "azar": azar}


def load(
    source: str | PathLike[str],
    *,
    gamma: Any = None,
    horizon: int | None = None,
    start: Any = None,
    mean_rewards: bool = False,
) -> Any:
    """An `MDP` if given `gamma`, an `EpisodicMDP` if given `horizon`. See its `notes` for repairs.

    `source` is a .csv or .npz path, "gym:ID" or "gym:ID?option=value&…", or a built-in's name.
    `start` is where episodes begin. `mean_rewards` accepts an episodic reward that depends on the
    next state, by replacing it with its mean.
    """
    if not isinstance(source, str | PathLike):
        raise InvalidInput(f"An MDP's source is a path or a name, not {type(source).__name__}.")
    name = str(source)
    try:
        if name in DISCOUNTED or name in EXAMPLES:
            return _built_in(name, gamma, horizon, start)
        if name.startswith("gym:"):
            env, _, query = name.removeprefix("gym:").partition("?")
            made = make(env, {key: _value(text) for key, text in parse_qsl(query, True)})
            return from_gymnasium(
                made, gamma, horizon=horizon, start=start, mean_rewards=mean_rewards
            )
        return _file(Path(source).expanduser(), gamma, horizon, start, mean_rewards)
    except InvalidInput as error:
        raise InvalidInput(f"{name}: {error}") from None
    except OSError as error:
        raise InvalidInput(f"{name}: {error.strerror or error}.") from None


def _file(path: Path, gamma: Any, horizon: int | None, start: Any, mean_rewards: bool) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".npz":
        return read_npz(path, gamma, horizon, start, mean_rewards)
    if suffix in (".csv", ".tsv", ".txt"):
        path.stat()  # a missing file is the first thing to say
        goal = Goal(gamma, horizon, 0 if start is None else start, mean_rewards)
        return from_outcomes(read_csv(path), goal)
    raise InvalidInput(
        f"An MDP is a .csv or .npz file, gym:ID, or one of {', '.join([*DISCOUNTED, *EXAMPLES])}."
    )


def _built_in(name: str, gamma: Any, horizon: int | None, start: Any) -> Any:
    if start is not None:
        raise InvalidInput("A built-in takes no start.")
    if name in DISCOUNTED:
        if gamma is None or horizon is not None:
            raise InvalidInput("This MDP is discounted: give gamma (--gamma) and no horizon.")
        return DISCOUNTED[name](gamma)
    if gamma is not None:
        raise InvalidInput("This MDP is episodic, and takes no gamma.")
    build = EXAMPLES[name]
    adjustable = horizon is not None and "horizon" in signature(build).parameters
    mdp: Any = build(horizon=horizon) if adjustable else build()
    if horizon not in (None, mdp.horizon):
        raise InvalidInput(f"Its horizon is {mdp.horizon}, not {horizon}.")
    return mdp


def _value(text: str) -> Any:
    """A number, true or false, or a list, as JSON or Python spells it; anything else is text."""
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text
