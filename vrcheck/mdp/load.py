"""An MDP from its name."""

from typing import Any

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.instances import azar, five_state
from vrcheck.mdp.model import MDP


def load(source: str, *, gamma: Any = None, horizon: int | None = None) -> Any:
    if gamma is None:
        raise InvalidInput(f"{source} needs a discount: pass gamma.")
    if not source.startswith("gym:"):
        return {"five-state": five_state, "azar": azar}[source](gamma)
    import gymnasium

    table = gymnasium.make(source[4:]).unwrapped.P
    S, A = len(table), len(table[0])
    P, r = np.zeros((S + 1, A, S + 1)), np.zeros((S + 1, A))
    P[S, :, S] = 1
    for s, a in np.ndindex(S, A):
        for p, t, reward, ended in table[s][a]:
            P[s, a, S if ended else t] += p
            r[s, a] += p * reward
    return MDP(P, r, gamma)
