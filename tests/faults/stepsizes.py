"""Broken step sizes, model-labelled. Some law refutes each."""

import math

import numpy as np

import vrcheck as vr


@vr.stepsize
def counted_from_zero(k):
    return 1 / (k - 1)


@vr.stepsize
def without_the_one(k, gamma):
    return 1 / ((1 - gamma) * k)


@vr.stepsize
def two_over_k(k):
    return 2 / k


@vr.stepsize
def integer_division(k):
    return 1 // k


@vr.stepsize
def over_the_logarithm(k):
    return 1 / (k * math.log(k))


@vr.stepsize
def gamma_for_its_complement(k, gamma):
    return 1 / (1 + gamma * k)


@vr.stepsize
def one_plus_gamma(k, gamma):
    return 1 / (1 + (1 + gamma) * k)


@vr.stepsize
def square_root(k):
    return 1 / np.sqrt(k)


@vr.stepsize
def floored(k):
    return max(1 / k, 1e-6)


@vr.stepsize
def slightly_too_fast(k):
    return k**-1.001


@vr.stepsize
def decays_linearly(k, steps=1_000_000):
    return 1 - k / steps


@vr.stepsize
def dropped_after_warm_up(k):
    return 1 / k if k < 5000 else 0.9 / k


@vr.stepsize
def staircase(k):
    return 0.5 ** (k // 100)


@vr.stepsize
def rounded_to_six_places(k):
    return round(1 / k, 6)


@vr.stepsize(ranges={"omega": (0.5, 1)})
def exponent_from_one_half(k, omega):
    return k**-omega
