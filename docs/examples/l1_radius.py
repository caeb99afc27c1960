"""Two radii for the ℓ1 error of an empirical law. The one without the dimension is refuted."""

import numpy as np

import vrcheck as vr


def l1_error(rng, runs, S, n):
    frequencies = rng.multinomial(n, np.full(S, 1 / S), size=runs) / n
    return abs(frequencies - 1 / S).sum(axis=1)


def without_dimension(rng, runs, S, n, delta):
    return vr.at_most(l1_error(rng, runs, S, n), np.sqrt(2 * np.log(1 / delta) / n))


def with_dimension(rng, runs, S, n, delta):
    return vr.at_most(l1_error(rng, runs, S, n), np.sqrt(2 * S * np.log(2 / delta) / n))


cases = vr.grid(S=[2, 100], n=[1000])
published = vr.Claim("l1.published", [vr.Tail(without_dimension, delta=0.05, cases=cases)])
repaired = vr.Claim("l1.repaired", [vr.Tail(with_dimension, delta=0.05, cases=cases)])
