"""Moment generating functions and tails, from exact laws and with no sampling."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.noise import (
    accumulate,
    anchor_noise,
    optimum_noise,
    recentering_error,
    step_noise,
)
from vrcheck.algorithms.operators import Operator, Table, rescaled_linear, sup_norm
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.rounding import ceiling
from vrcheck.bounds.vrql import EQ8, LEMMA1A, LEMMA1B, LEMMA5, PK_TAIL, enough
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most
from vrcheck.falsify.number import ends
from vrcheck.falsify.property import forall
from vrcheck.inputs.calling import sampled
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import sigma_squared
from vrcheck.mdp.solve import solve

from ..distributions import CHANCES, Distribution, among, frequency, interval, iv, root, straying
from .instances import DELTAS, HALF, MDPS, SEESAW, TABLES, backup, coin, outcomes

# Hoeffding's lemma is tight for a fair coin, and a rare side gives the longest tail.
EXTREMES = [
    {"mdp": coin(Fraction(9, 10), p), "anchor": SEESAW, "k": 8} for p in (HALF, Fraction(1, 10))
]
on_coins = forall(
    gamma=among("1/2 3/4 9/10"),
    p=CHANCES,
    N=st.integers(1, 60),
    delta=DELTAS,
    examples=[{"gamma": Fraction(9, 10), "p": HALF, "N": 200, "delta": Fraction(1, 1000)}],
)


def laws_of_p_prime(mdp: MDP, anchor: Table, k: int) -> Iterator[Distribution]:
    """The law of each entry of P′_k. The entries are independent."""
    T, q_star = backup(mdp), solve(mdp)
    noises = [
        (chance, step_noise(T, sampled(mdp, sample), anchor, q_star))
        for chance, sample in outcomes(mdp)
    ]
    for entry in np.ndindex(mdp.r.shape):
        law = {Fraction(0): Fraction(1)}
        for step in range(1, k):
            lam, before, law = rescaled_linear(step, mdp.gamma), law, defaultdict(Fraction)
            for p, so_far in before.items():
                for chance, noise in noises:
                    if chance[entry]:
                        law[accumulate(p, noise[entry], lam)] += so_far * chance[entry]
        yield law


def cumulant(law: Distribution, s: Fraction) -> Any:
    """ln E exp(sX), as an interval."""
    return iv.log(sum(interval(chance) * iv.exp(interval(s * x)) for x, chance in law.items()))


def any_strays(laws: Iterable[Distribution], radius: Any) -> Fraction:
    """The chance that one of these independent entries exceeds `radius` in size."""
    return 1 - math.prod((1 - straying(law, radius) for law in laws), start=Fraction(1))


def recentering_tail(mdp: MDP, N: int, noise: Callable[[Operator], Table], radius: Any) -> Fraction:
    """Pr[‖noise(T̃_N)‖ > radius] on a `coin`. The noise is affine in the share of heads."""
    (chance, heads), (_, tails) = ((p, noise(sampled(mdp, x))[0, 0]) for p, x in outcomes(mdp))
    law: dict[Fraction, Fraction] = defaultdict(Fraction)
    for share, probability in frequency(N, chance[0, 0]).items():
        law[share * heads + (1 - share) * tails] += probability
    return any_strays([law, law], radius)


def lemma_on_coin(
    lemma: Bound, mdp: MDP, noise: Callable[[Operator], Table], N: int, delta: Fraction
) -> Relation:
    """The anchor's error is 1."""
    q_star = solve(mdp)
    sigma = ends(root(sigma_squared(mdp, q_star).max()))[1]
    values = {"gamma": mdp.gamma, "N": N, "M": 1, "D": 2, "delta": delta, "b": 1}
    values |= {"sigma": sigma, "sigma_entry": sigma, "q_norm": sup_norm(q_star)}
    lemma.require(**values)
    failure = recentering_tail(mdp, N, noise, lemma.enclose(**values)[1])
    return at_most(failure, Fraction(lemma.probability(**values)))


@forall(
    mdp=MDPS,
    anchor=TABLES,
    k=st.integers(1, 4),
    s=among("1 -1 1/10 -1/10 5 -5"),
    examples=[case | {"s": Fraction(1)} for case in EXTREMES],
)
def eq8(mdp: MDP, anchor: Table, k: int, s: Fraction) -> Iterator[Relation]:
    b = sup_norm(anchor - solve(mdp))
    s /= b or 1
    limit = EQ8.exact(gamma=mdp.gamma, b=b, k=k, s=s)
    for law in laws_of_p_prime(mdp, anchor, k):
        yield at_most(cumulant(law, s), limit)


@forall(
    mdp=MDPS,
    anchor=TABLES,
    k=st.integers(1, 4),
    t=st.integers(1, 6),
    examples=[case | {"t": 2} for case in EXTREMES],
)
def pk_tail(mdp: MDP, anchor: Table, k: int, t: int) -> Relation:
    values = {
        "gamma": mdp.gamma,
        "b": sup_norm(anchor - solve(mdp)),
        "k": k,
        "t": t,
        "D": anchor.size,
    }
    failure = any_strays(laws_of_p_prime(mdp, anchor, k), PK_TAIL.enclose(**values)[1])
    return at_most(failure, Fraction(PK_TAIL.probability(**values)))


@on_coins
def lemma1a(gamma: Fraction, p: Fraction, N: int, delta: Fraction) -> Relation:
    mdp = coin(gamma, p)
    noise = partial(anchor_noise, backup(mdp), anchor=SEESAW, q_star=solve(mdp))
    return lemma_on_coin(LEMMA1A, mdp, noise, N, delta)


@on_coins
def lemma1b(gamma: Fraction, p: Fraction, N: int, delta: Fraction) -> Relation:
    mdp = coin(min(gamma, Fraction(3, 4)), p, SEESAW)  # or the sums are thousands of terms long
    least = ceiling(enough.lts, {"gamma": mdp.gamma, "M": 1, "D": 2, "delta": delta})
    noise = partial(optimum_noise, q_star=solve(mdp))
    return lemma_on_coin(LEMMA1B, mdp, noise, max(N, least), delta)


@on_coins
def lemma5(gamma: Fraction, p: Fraction, N: int, delta: Fraction) -> Relation:
    mdp = coin(gamma, p, SEESAW)
    T, anchor = backup(mdp), solve(mdp) + SEESAW
    return lemma_on_coin(
        LEMMA5, mdp, lambda T_tilde: recentering_error(T, anchor, T_tilde(anchor)), N, delta
    )


CLAIMS = [
    EQ8.claim(eq8),
    PK_TAIL.claim(pk_tail),
    Claim(LEMMA1A.id, [lemma1a]),
    Claim(LEMMA1B.id, [lemma1b]),
    Claim(LEMMA5.id, [lemma5]),
]
