"""The arguments of a property as plain data, and back. Nothing that is read is ever executed."""

from fractions import Fraction
from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic import EpisodicMDP, Rewards
from vrcheck.mdp.model import MDP


def encode(x: Any) -> Any:
    if isinstance(x, Fraction):
        return {"fraction": str(x)}
    if isinstance(x, np.ndarray):
        return {"array": encode(x.tolist()), "kind": x.dtype.kind}
    if isinstance(x, MDP):
        return {"mdp": encode([x.P, x.r, x.gamma])}
    if isinstance(x, EpisodicMDP):
        parts = [x.P, x.rewards.values, x.rewards.probabilities, x.horizon, list(x.start)]
        return {"episodic": encode(parts)}
    if isinstance(x, list):
        return [encode(each) for each in x]
    if isinstance(x, tuple):
        return {"tuple": encode(list(x))}
    if isinstance(x, dict):
        return {"dict": encode([[name, each] for name, each in x.items()])}
    if isinstance(x, np.generic):
        return x.item()
    if x is None or isinstance(x, int | float | str):
        return x
    raise InvalidInput(f"a {type(x).__name__} cannot be saved in a witness")


def decode(x: Any) -> Any:
    match x:
        case list():
            return [decode(each) for each in x]
        case {"fraction": str(text)} if "e" not in text.lower():
            return Fraction(text)
        case {"array": entries, "kind": kind}:
            return np.array(decode(entries), {"f": float, "b": bool, "O": object}.get(kind, int))
        case {"mdp": parts}:
            return MDP(*decode(parts))
        case {"episodic": parts}:
            P, values, probabilities, horizon, start = decode(parts)
            return EpisodicMDP(P, Rewards(values, probabilities), horizon, start)
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": pairs}:
            return dict(decode(pairs))
        case dict():
            raise InvalidInput(f"the witness holds an unknown kind of value: {', '.join(x)}")
    return x
