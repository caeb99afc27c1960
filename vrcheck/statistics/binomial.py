"""Exact binomial tails, and what follows from them. Nothing here is a normal approximation."""

from bisect import bisect_left

lazy from scipy.special import betainc, betaincinv

POWER = 0.99  # a departure counts as detectable if it is rejected this often


def at_least(k: int, n: int, p: float) -> float:
    """Pr[Binomial(n, p) ≥ k]."""
    if not 0 < k <= n:
        return float(k <= 0)
    return float(betainc(k, n - k + 1, p))


def at_most(k: int, n: int, p: float) -> float:
    """Pr[Binomial(n, p) ≤ k]."""
    return at_least(n - k, n, 1 - p)


def critical(n: int, p: float, level: float) -> int:
    """The least count that Binomial(n, p) reaches with probability at most `level`, or n + 1."""
    return bisect_left(range(n + 1), True, key=lambda k: at_least(k, n, p) <= level)


def detectable(k: int, n: int) -> float:
    """The rate at which n trials give k hits or more with probability POWER."""
    return float(betaincinv(k, n - k + 1, POWER))
