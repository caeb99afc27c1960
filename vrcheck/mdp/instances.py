"""The hard instances of the literature, exact if γ is a Fraction, and random MDPs."""

from fractions import Fraction
from typing import Any

import numpy as np
lazy from scipy.sparse import csr_array

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import Array, fraction
from vrcheck.mdp.model import MDP, checked_discount


def staying_probability(gamma: Any) -> Any:
    """p = (4γ − 1)/(3γ), which makes 1 − γp = 4(1 − γ)/3."""
    if not 1 / 4 < checked_discount(gamma) < 1:
        raise InvalidInput(f"The hard instances need 1/4 < gamma < 1, not {gamma}.")
    return (4 * gamma - 1) / (3 * gamma)


def five_state(gamma: Any) -> MDP:
    """The instance of Wainwright (arXiv 1906.04697) on which Q-learning needs (1 − γ)⁻⁴ samples.

    The action in state 0 picks state 1 or 2. Each of those pays 1, and stays with probability p or
    falls to its own absorbing state.
    """
    p = staying_probability(gamma)
    P, r = _blank(5, 2, gamma)
    for a, (paying, absorbing) in enumerate([(1, 3), (2, 4)]):
        P[0, a, paying] = r[paying] = P[absorbing, :, absorbing] = 1
        P[paying, :, paying], P[paying, :, absorbing] = p, 1 - p
    return MDP(P, r, gamma)


def azar(
    gamma: Any,
    starts: int = 2,
    actions: int = 2,
    *,
    raised: tuple[int, int] | None = None,
    eps: Any = 0,
) -> MDP:
    """The instance behind the lower bound of Azar, Munos and Kappen (2013).

    The start states come first. Pair i = x·A + a leads to state `starts + i`, which pays 1, and
    stays with probability p or falls to its own absorbing state. The alternative adds
    α = 2(1 − γp)²ε/γ² to p for the pair `raised`, which moves θ* there by more than 2ε.
    """
    p, pairs = staying_probability(gamma), starts * actions
    alpha = 2 * (1 - gamma * p) ** 2 * (fraction(eps) if type(p) is Fraction else eps) / gamma**2
    if eps < 0 or p + alpha > 1:
        raise InvalidInput(f"eps must lie between 0 and 3γ/(32(1 − γ)), not {eps}.")
    P, r = _blank(starts + 2 * pairs, actions, gamma)
    for i, (x, a) in enumerate(np.ndindex(starts, actions)):
        paying, absorbing = starts + i, starts + pairs + i
        stay = p + alpha if (x, a) == raised else p
        P[x, a, paying] = r[paying] = P[absorbing, :, absorbing] = 1
        P[paying, :, paying], P[paying, :, absorbing] = stay, 1 - stay
    return MDP(P, r, gamma)


def river(S: int, gamma: float) -> MDP:
    """A slowly mixing chain. Action 0 drifts to a small reward at one end, 1 to a large one."""
    moves = np.clip(np.arange(S)[:, None, None] + [[-1, 0, 1], [1, 0, -1]], 0, S - 1).ravel()
    rows = csr_array((np.tile([0.6, 0.3, 0.1], 2 * S), moves, np.arange(0, 6 * S + 1, 3)))
    r = np.zeros((S, 2))
    r[0, 0], r[-1, 1] = 0.01, 1
    return MDP(rows, r, gamma)


def random_mdp(
    S: int, A: int, gamma: float, *, successors: int | None = None, rng: Any = None
) -> MDP:
    """Rewards uniform on [0, 1], and each row uniform on the laws over its random successors.

    Every state is a successor by default; otherwise they are drawn with replacement.
    """
    rng = np.random.default_rng(rng)
    r = rng.random((S, A))
    if successors is None or successors >= S:
        return MDP(rng.dirichlet(np.ones(S), (S, A)), r, gamma)

    p = rng.dirichlet(np.ones(successors), S * A).ravel()
    columns = rng.integers(S, size=p.size, dtype=np.int32)
    indptr = np.arange(0, p.size + 1, successors, dtype=np.int32)
    return MDP(csr_array((p, columns, indptr), (S * A, S)), r, gamma)


def _blank(S: int, A: int, gamma: Any) -> tuple[Array, Array]:
    return np.full((S, A, S), 0 * gamma), np.full((S, A), 0 * gamma)
