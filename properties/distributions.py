"""Finite laws with exact probabilities, and intervals around the reals that bound them."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from math import comb
from typing import Any

from hypothesis import strategies as st
from mpmath.ctx_iv import MPIntervalContext

from vrcheck.falsify.number import ends

Distribution = Mapping[Any, Fraction]  # each possible value, and its probability

iv = MPIntervalContext()
iv.prec = 128

# Rare events strain a tail bound most.
CHANCES = st.sampled_from([2, 3, 10, 30, 100, 1000]).flatmap(
    lambda n: st.sampled_from([Fraction(1, n), Fraction(n - 1, n)])
)


def among(numbers: str) -> st.SearchStrategy[Fraction]:
    """One of these fractions, with the simplest written first."""
    return st.sampled_from([Fraction(number) for number in numbers.split()])


def mean_of(law: Distribution) -> Any:
    return sum(value * chance for value, chance in law.items())


def variance_of(law: Distribution) -> Any:
    return sum(value**2 * chance for value, chance in law.items()) - mean_of(law) ** 2


def chance_that(law: Distribution, event: Callable[[Any], bool]) -> Fraction:
    return sum((chance for value, chance in law.items() if event(value)), Fraction(0))


def straying(law: Distribution, radius: Any, center: Any = 0) -> Fraction:
    """Pr[|X − center| > radius]. The radius may be an mpmath interval."""
    limit = ends(radius)[1]
    return chance_that(law, lambda value: abs(value - center) > limit)


def frequency(n: int, p: Fraction) -> Distribution:
    """The law of the share of hits in n trials."""
    hit, miss = p.numerator, p.denominator - p.numerator
    ways = {Fraction(k, n): comb(n, k) * hit**k * miss ** (n - k) for k in range(n + 1)}
    return {share: Fraction(count, p.denominator**n) for share, count in ways.items() if count}


def interval(x: Fraction | int) -> Any:
    """A relation between intervals is refuted only if the real numbers surely break it."""
    return iv.mpf(x.numerator) / x.denominator


def root(x: Fraction | int) -> Any:
    """√x, as an interval."""
    return iv.sqrt(interval(x))
