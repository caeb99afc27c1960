"""Bonuses that do not cover the mean, grossly or only in a corner."""

import math

import numpy as np

from vrcheck.claims.kinds import bonus


def hoeffding(n, iota):
    return np.sqrt(iota / (2 * n))


@bonus
def none(n):
    return 0


@bonus
def halved(n, iota):
    return hoeffding(n, iota) / 2


@bonus
def short_by_a_thousandth(n, iota):
    """Wrong only where Hoeffding's bound is tight, with ι in the thousands and n larger still."""
    return 0.999 * hoeffding(n, iota)


@bonus
def one_sample_too_many(n, iota):
    return hoeffding(n + 1, iota) - 1 / n


@bonus
def decays_too_fast(n, iota):
    return 2 * np.sqrt(iota) / n**0.55


@bonus
def log_term_capped(n, iota):
    return hoeffding(n, min(iota, 500))


@bonus
def log_term_squared(n, iota):
    """Too small only near ι = 1."""
    return iota**2 / (12 * np.sqrt(n))


@bonus
def clipped_below_one(n, iota):
    return np.minimum(hoeffding(n, iota), 0.9999)


@bonus
def dropped_late(n, iota):
    return hoeffding(n, iota) if n < 10**7 else 0.0


@bonus
def dropped_near_one(n, mean, iota):
    return hoeffding(n, iota) if mean < 0.999 else 0.0


@bonus
def bernstein_plug_in(n, var, iota):
    return np.sqrt(2 * var * iota / n) + iota / (3 * n)


@bonus
def lower_term_just_short(n, var, iota):
    """A rare outcome that no sample shows needs ι/n."""
    return 4 * np.sqrt(var * iota / n) + 0.98 * iota / n


@bonus
def variance_for_deviation(n, var, iota):
    return 4 * var * np.sqrt(iota / n) + 21 * iota / n


@bonus
def trusts_any_spread(n, var, iota):
    """Every two-point law passes. It takes two close atoms and a rare third to break it."""
    return hoeffding(n, iota) if var == 0 else min(hoeffding(n, iota), 1e3 * n * iota * var**0.5)


@bonus
def bessel_at_one_sample(n, var, iota):
    return np.sqrt(2 * var * n / (n - 1) * iota / n) + 21 * iota / n


@bonus
def log_of_the_variance(n, var, iota):
    return hoeffding(n, iota) - np.log(var)


@bonus
def divided_by_the_log_of_one(n, iota):
    """The branch keeps it from being traced, and NumPy divides by zero without raising."""
    return hoeffding(n, iota) if n > 3 else np.sqrt(iota) / np.log(n)


@bonus
def returns_a_pair(n, iota):
    return np.array([1, 1]) * hoeffding(n, iota)


@bonus(ranges={"c": (0.95, 2)})
def too_wide_a_range(n, iota, c):
    return c * hoeffding(n, iota)


@bonus(ranges={"n": (10**6, math.inf), "iota": (1, 2)})
def a_third_for_many_samples(n, iota):
    return hoeffding(n, iota) / 3


UNCOVERED = [
    none,
    halved,
    short_by_a_thousandth,
    one_sample_too_many,
    decays_too_fast,
    log_term_capped,
    log_term_squared,
    clipped_below_one,
    dropped_late,
    dropped_near_one,
    bernstein_plug_in,
    lower_term_just_short,
    variance_for_deviation,
    trusts_any_spread,
    bessel_at_one_sample,
    log_of_the_variance,
    divided_by_the_log_of_one,
    returns_a_pair,
    too_wide_a_range,
    a_third_for_many_samples,
]
