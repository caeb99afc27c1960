"""The two other methods that the slides compare with: the plug-in, and reduced value iteration."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from types import SimpleNamespace
from typing import Any

from hypothesis import strategies as st

from vrcheck.algorithms.estimators import frequencies, plug_in, variance_reduced_value_iteration
from vrcheck.algorithms.operators import Table, averaged_bellman, bellman, sup_norm
from vrcheck.bounds.vrql import PAPER
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve
from vrcheck.simulate.sampling import matrix_samples

from ..distributions import among
from .instances import DELTAS, HALF, MDPS, SEEDS, TABLE, TABLES, UNEVEN, one_state


@forall(
    mdp=MDPS,
    q=TABLES,
    N=st.integers(1, 4),
    seed=SEEDS,
    examples=[{"mdp": UNEVEN, "q": TABLE, "N": 3, "seed": 0}],
)
def empirical_model(mdp: MDP, q: Table, N: int, seed: int) -> Iterator[Relation]:
    samples = list(matrix_samples(mdp, N, seed))
    estimate = plug_in(lambda n: frequencies(mdp, samples[:n]), N)
    yield equal(averaged_bellman(q, mdp, samples), bellman(q, frequencies(mdp, samples)), "T̃_N")
    yield equal(averaged_bellman(estimate, mdp, samples), estimate, "the plug-in")


def unlucky_run(mdp: MDP, eps: float, delta: float, sign: int, level: float) -> tuple[Table, int]:
    """The answer when each mean is off by Hoeffding's radius, and the number of means."""
    sizes = []

    def empirical(n: int) -> Any:
        sizes.append(n)
        off = sign * math.sqrt(2 * level / n)
        return SimpleNamespace(expected=lambda f: mdp.expected(f) + off * sup_norm(f))

    return variance_reduced_value_iteration(mdp, empirical, eps, delta), len(sizes) * mdp.r.size


@forall(
    mdp=MDPS,
    gamma=among("1/2 1/10 9/10"),
    eps=among("1/2 30 1/33"),
    delta=DELTAS,
    sign=st.sampled_from([1, -1]),
    examples=[
        {"mdp": mdp, "gamma": Fraction(3, 4), "eps": eps, "delta": HALF, "sign": sign}
        for mdp, eps, sign in [
            (UNEVEN, Fraction(1, 64), 1),
            (one_state(HALF), Fraction(15, 16), -1),
        ]
    ],
)
def reduced_value_iteration(
    mdp: MDP, gamma: Fraction, eps: Fraction, delta: Fraction, sign: int
) -> Iterator[Relation]:
    model = mdp.replace(gamma=gamma).floats()
    _, means = unlucky_run(model, float(eps), float(delta), sign, level=0)
    level = math.log(2 * max(means, 1) / delta)  # a union bound over all of them
    answer, _ = unlucky_run(model, float(eps), float(delta), sign, level)
    yield at_most(abs(answer - solve(model).max(axis=1)), eps, "the error ≤ ε")
    # The guarantee has room to spare, so it would not miss a round or a sweep.
    start, sweeps = sup_norm(model.r) / (1 - model.gamma), math.log(4 / (1 - gamma)) / (1 - gamma)
    rounds = next(n for n in itertools.count() if start <= float(eps) * 2**n)
    yield equal(means, rounds * (math.ceil(sweeps) + 1) * mdp.r.size, "the number of means")


CLAIMS = [
    Claim(
        "vrql.plug_in",
        [empirical_model],
        "T̃_N is the Bellman operator of the frequencies in its samples, and the plug-in "
        "estimate is its fixed point",
        f"The slides on {PAPER}, on model-based methods",
    ),
    Claim(
        "vrql.vrvi",
        [reduced_value_iteration],
        "Variance-reduced value iteration is within ε of V* if each of its sample means is within "
        "Hoeffding's radius, which they all are with probability ≥ 1 − δ",
        "After Sidford, Wang, Wu and Ye, SODA 2018; reconstructed, and not compared with the paper",
    ),
]
