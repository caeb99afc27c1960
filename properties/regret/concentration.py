"""The variance operator, the estimators and the bonus. Tails are exact binomial sums."""

import itertools
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.bonuses import empirical_variance, mvp_v
from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, below, equal
from vrcheck.falsify.number import ends
from vrcheck.falsify.property import forall
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import variance

from ..distributions import CHANCES, among, chance_that, frequency, interval, iv, root, straying

Outcomes = Sequence[Sequence[Any]]  # rows of a weight and two values in [0, 1]

UNIT = st.integers(0, 10).map(lambda tenths: Fraction(tenths, 10))
OUTCOMES = st.lists(st.tuples(st.sampled_from([1, 2, 9, 99]), UNIT, UNIT), min_size=1, max_size=3)
HALF, RARE, TEN = Fraction(1, 2), Fraction(1, 1000), Fraction(10)
# Raising the rare low value to the common one removes all the variance.
SKEWED = {"outcomes": [(1, HALF, 0), (9, HALF, HALF)]}
IOTAS = among("1 3 10 20")
ROUNDING = 1 + Fraction(1, 2**48)  # MVP-V's bonus is a dozen float operations on positive numbers


def columns(outcomes: Outcomes) -> tuple[Array, Array, Array]:
    """A law p, and two random variables on it."""
    weights, x, y = np.array(outcomes, dtype=object).T * Fraction(1)
    return weights / weights.sum(), x, y


def bennett_radius(var: Fraction, n: int, log: Fraction) -> Any:
    """√(2𝕍Z·ℓ/n) + ℓ/n, for Z in [0, 1] and ℓ = ln(2/δ)."""
    return root(2 * var * log / n) + interval(log / n)


def reward_radius(var: Fraction, n: int, iota: Fraction) -> Any:
    """2√(VarR·ι/n) + 5ι/n."""
    return 2 * root(var * iota / n) + interval(5 * iota / n)


def value_radius(var: Fraction, n: int, iota: Fraction) -> Any:
    """max{4√(𝕍ι/n), 16ι/n}."""
    floor = 16 * iota / n
    return root(max(16 * var * iota / n, floor**2))


@forall(outcomes=OUTCOMES, examples=[SKEWED])
def var_operator(outcomes: Outcomes) -> Iterator[Relation]:
    p, x, _ = columns(outcomes)
    yield equal(variance(p, x), p @ x**2 - (p @ x) ** 2, "𝕍(p, x) = p·x² − (p·x)²")
    yield equal(variance(p, 0 * x + x[0]), 0, "a constant has no variance")
    yield equal(variance(*columns([(1, 0, 0), (1, 1, 0)])[:2]), Fraction(1, 4), "a fair coin")


@forall(outcomes=OUTCOMES, examples=[{"outcomes": [(1, 1, 0), (2, 0, HALF), (9, 0, 1)]}])
def var_sum(outcomes: Outcomes) -> Iterator[Relation]:
    p, x, y = columns(outcomes)
    twice = 2 * variance(p, x) + 2 * variance(p, y)
    yield equal(variance(p, x + y) + variance(p, x - y), twice, "the parallelogram law")
    yield at_most(variance(p, x + y), twice, "𝕍(X + Y) ≤ 2𝕍X + 2𝕍Y")


@forall(outcomes=OUTCOMES, n=st.integers(1, 3), examples=[SKEWED | {"n": 2}])
def estimators(outcomes: Outcomes, n: int) -> Iterator[Relation]:
    p, x, _ = columns(outcomes)
    samples = np.array(list(itertools.product(range(len(p)), repeat=n)))
    chances = p[samples].prod(axis=1)
    counts = (samples[..., None] == np.arange(len(p))).sum(axis=1)
    spreads = np.array([empirical_variance(count @ x, count @ x**2, n) for count in counts])
    yield equal(chances @ counts / n, p, "E P̂ = P")
    yield equal(chances @ (counts @ x) / n, p @ x, "E r̂ = r")
    yield at_most(0, spreads, "VarR ≥ 0")
    yield equal(chances @ spreads, variance(p, x) * (n - 1) / n, "E VarR = (1 − 1/n)𝕍(R)")


@forall(
    n=st.integers(1, 200),
    p=CHANCES,
    log=IOTAS,
    examples=[{"n": 1, "p": RARE, "log": TEN}, {"n": 200, "p": HALF, "log": TEN}],
)
def bennett(n: int, p: Fraction, log: Fraction) -> Relation:
    failure = straying(frequency(n, p), bennett_radius(p * (1 - p), n, log), center=p)
    return at_most(failure, 2 * iv.exp(interval(-log)))


@forall(n=st.integers(1, 60), p=CHANCES, iota=IOTAS, examples=[{"n": 1, "p": HALF, "iota": TEN}])
def reward_bonus(n: int, p: Fraction, iota: Fraction) -> Relation:
    def falls_short(mean: Fraction) -> bool:
        var = Fraction(empirical_variance(n * mean, n * mean, n))
        return mean < p and mean + ends(reward_radius(var, n, iota))[1] < p

    return at_most(chance_that(frequency(n, p), falls_short), iv.exp(interval(-iota)))


@forall(
    outcomes=OUTCOMES,
    n=st.integers(1, 1000),
    iota=IOTAS,
    examples=[SKEWED | {"n": 100, "iota": Fraction(1)}],
)
def monotone(outcomes: Outcomes, n: int, iota: Fraction) -> Iterator[Relation]:
    p, x, y = columns(outcomes)
    low, high = (
        interval(p @ v) + value_radius(variance(p, v), n, iota) for v in (np.minimum(x, y), x)
    )
    yield at_most(low, high, "v ≤ v′ gives f(v) ≤ f(v′)")
    of_reward, of_value = variance(p, y), variance(p, x)
    needed = reward_radius(of_reward, n, iota) + value_radius(of_value, n, iota)
    bonus = Fraction(mvp_v(n, float(of_reward), float(of_value), float(iota)))
    yield at_most(needed, bonus * ROUNDING, "MVP-V's bonus covers both radii")


@forall()
def backup_is_not_monotone() -> Relation:
    p, high, low = columns(SKEWED["outcomes"])
    first, second = (p @ v + Fraction(mvp_v(100, 0, variance(p, v), 1)) for v in (low, high))
    return below(second * ROUNDING, first)


BONUS = f"{SLIDES}, on the bonus"
CLAIMS = [
    Claim(
        "regret.var_operator",
        [var_operator],
        "𝕍(p, x) = Σ p_i(x_i − p·x)² = p·x² − (p·x)². A fair coin has 1/4, and a constant 0",
        f"{SLIDES}, on variances",
    ),
    Claim(
        "regret.var_sum",
        [var_sum],
        "𝕍(X + Y) + 𝕍(X − Y) = 2𝕍X + 2𝕍Y, so 𝕍(X + Y) ≤ 2𝕍X + 2𝕍Y",
        f"{SLIDES}, on the analysis",
    ),
    Claim(
        "regret.estimators",
        [estimators],
        "On n independent samples P̂ and r̂ are unbiased, VarR ≥ 0, and E VarR = (1 − 1/n)𝕍(R)",
        f"{SLIDES}, on model estimation",
    ),
    Claim(
        "regret.bennett",
        [bennett],
        "For independent Z in [0, b] and ℓ = ln(2/δ), the mean of n is within √(2𝕍Z·ℓ/n) + bℓ/n of "
        "E Z with probability ≥ 1 − δ (tested on two-point laws)",
        BONUS,
    ),
    Claim(
        "regret.reward_bonus",
        [reward_bonus],
        "Pr[r̂ + 2√(VarR·ι/n) + 5ι/n < r] ≤ exp(−ι) (tested on Bernoulli rewards)",
        BONUS,
    ),
    Claim(
        "regret.monotone",
        [monotone],
        "f(v) = p·v + max{4√(𝕍(p, v)ι/n), 16ι/n} never falls as v rises in [0, 1]^S, and MVP-V's "
        "bonus covers both this radius and the reward's",
        BONUS,
    ),
    Claim(
        "regret.monotone.hypothesis",
        [backup_is_not_monotone],
        "MVP-V's own backup p·v + b can fall as v rises: only the f beneath it is monotone",
        BONUS,
    ),
]
