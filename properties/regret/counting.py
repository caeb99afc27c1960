"""The sums over visits that turn bonuses into regret. They hold for any sequence of pairs."""

from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most
from vrcheck.falsify.property import forall

from ..distributions import iv, root

Episodes = Sequence[Sequence[int]]  # K rows of H visits, each the number of a state-action pair

EPISODES = st.tuples(st.integers(1, 3), st.integers(1, 6)).flatmap(
    lambda sizes: st.lists(
        st.lists(st.integers(0, sizes[0] - 1), min_size=sizes[1], max_size=sizes[1]),
        min_size=1,
        max_size=8,
    )
)
# One pair throughout, where the sums come closest to their bounds.
MONOTONOUS = [{"episodes": [[0]] * 255}, {"episodes": [[0] * 100] * 5}]


def pairs_and_steps(episodes: Episodes) -> tuple[int, int]:
    """SA, counting only the pairs that occur, and KH."""
    return len({pair for episode in episodes for pair in episode}), sum(map(len, episodes))


def harmonic_limit(pairs: int, steps: int) -> Any:
    """SA(1 + ln KH)."""
    return pairs * (1 + iv.log(steps))


def doublings(steps: int) -> int:
    """1 + ⌊log₂ KH⌋, the most times that one count can be a power of 2."""
    return steps.bit_length()


def product_of_roots(terms: Sequence[Sequence[int]]) -> Any:
    """√(Σ 1/n)·√(Σ w)."""
    return root(sum(Fraction(1, n) for _, n in terms) * sum(w for w, _ in terms))


@forall(
    terms=st.lists(st.tuples(st.integers(0, 20), st.integers(1, 20)), min_size=1, max_size=6),
    examples=[{"terms": [(1, 4), (2, 2)]}],
)  # equality: w·n is constant
def cauchy(terms: Sequence[Sequence[int]]) -> Relation:
    total = sum(root(Fraction(w, n)) for w, n in terms)
    return at_most(total, product_of_roots(terms))


@forall(episodes=EPISODES, examples=MONOTONOUS)
def pigeonhole(episodes: Episodes) -> Relation:
    visits: Counter[int] = Counter()
    total = Fraction(0)
    for episode in episodes:
        for pair in episode:
            visits[pair] += 1
            total += Fraction(1, visits[pair])
    return at_most(total, harmonic_limit(*pairs_and_steps(episodes)))


@forall(episodes=EPISODES, examples=MONOTONOUS)
def pigeonhole_doubling(episodes: Episodes) -> Iterator[Relation]:
    visits: Counter[int] = Counter()
    snapshot: Counter[int] = Counter()
    total, flagged = Fraction(0), 0
    for episode in episodes:
        flag = False
        for pair in episode:
            total += Fraction(not flag, max(snapshot[pair], 1))
            visits[pair] += 1
            if visits[pair].bit_count() == 1:
                snapshot[pair], flag = visits[pair], True
        flagged += flag
    pairs, steps = pairs_and_steps(episodes)
    yield at_most(flagged, pairs * doublings(steps), "the episodes that set the flag")
    yield at_most(total, pairs * (1 + doublings(steps)), "Σ 1/max(n, 1), up to each flag")


ANALYSIS = f"{SLIDES}, on the analysis"
CLAIMS = [
    Claim("regret.cauchy", [cauchy], "Σ √(w/n) ≤ √(Σ 1/n)·√(Σ w), for w ≥ 0 and n > 0", ANALYSIS),
    Claim(
        "regret.pigeonhole",
        [pigeonhole],
        "With running counts N that include the current visit, Σ 1/N ≤ SA(1 + ln KH)",
        ANALYSIS,
    ),
    Claim(
        "regret.pigeonhole_doubling",
        [pigeonhole_doubling],
        "With snapshots n taken at powers of 2 and L = ⌊log₂ KH⌋, at most SA(1 + L) episodes set "
        "the flag, and over steps with no earlier flag in their episode Σ 1/max(n, 1) ≤ SA(2 + L)",
        ANALYSIS,
    ),
]
