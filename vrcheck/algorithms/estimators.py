"""The estimators that use a generative model through its frequencies alone.

`empirical(n)` is the MDP whose kernel is the frequencies in n fresh matrix samples.
`vrcheck.simulate.sampling.generative` makes one.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

from vrcheck.algorithms.operators import Table, sup_norm
from vrcheck.errors import InvalidInput
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve

Empirical = Callable[[int], MDP]


def frequencies(mdp: MDP, samples: Sequence[Table]) -> MDP:
    """The MDP whose kernel is the frequencies in these matrix samples."""
    return mdp.replace(P=sum(mdp.following(sample).P for sample in samples) / len(samples))


def plug_in(empirical: Empirical, n: int) -> Table:
    """Solve the MDP that n matrix samples suggest."""
    return solve(empirical(n))


def variance_reduced_value_iteration(mdp: MDP, empirical: Empirical, eps: Any, delta: Any) -> Table:
    """State values within ε of V*, with probability at least 1 − δ. It never reads `mdp.P`.

    After Sidford, Wang, Wu and Ye (SODA 2018); reconstructed, and not compared with the paper.
    """
    r, gamma, h = mdp.r, mdp.gamma, 1 - mdp.gamma
    hypotheses = {"gamma > 0": gamma > 0, "eps > 0": eps > 0, "0 < delta < 1": 0 < delta < 1}
    for hypothesis, holds in hypotheses.items():
        if not holds:
            raise InvalidInput(f"Variance-reduced value iteration needs {hypothesis}.")

    v, error = 0 * r[:, 0], sup_norm(r) / h
    if error <= eps:
        return v
    halvings = (math.ceil(error / eps) - 1).bit_length()  # ⌈log₂(e/ε)⌉
    sweeps = math.ceil(math.log(4 / h) / h)
    eta = delta / (halvings * (sweeps + 1) * r.size)

    def estimate(f: Table, accuracy: Any) -> Table:
        """E f(x′), each entry to this accuracy except with probability η (Hoeffding)."""
        n = math.ceil(2 * (sup_norm(f) / accuracy) ** 2 * math.log(2 / eta))
        return empirical(max(1, n)).expected(f)

    for _ in range(halvings):
        error /= 2
        accuracy, anchor = h * error / (4 * gamma), v
        z = estimate(anchor, accuracy)
        for _ in range(sweeps):
            v = (r + gamma * (z + estimate(v - anchor, accuracy))).max(axis=1)
    return v
