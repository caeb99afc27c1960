"""Step sizes as their authors type them, with whether each meets the Robbins–Monro conditions."""

import numpy as np

import vrcheck as vr


def schedule(function, **ranges):
    return vr.stepsize(function, ranges=ranges)


MEET = {
    "harmonic": schedule(lambda k: 1 / k),
    "half": schedule(lambda k: 1 / (2 * k)),
    "rescaled": schedule(lambda k, gamma: 1 / (1 + (1 - gamma) * k)),
    "polynomial": schedule(lambda k, omega: 1 / k**omega, omega=(0.6, 1)),
    "negative power": schedule(lambda k, omega: k**-omega, omega=(0.51, 1)),
    "four fifths": schedule(lambda k: k**-0.8),
    "shifted power": schedule(lambda k: (k + 1) ** -0.7),
    "horizon": schedule(lambda k, H: (H + 1) / (H + k), H=(1, np.inf)),
    "discounted horizon": schedule(lambda k, gamma: (1 / (1 - gamma) + 1) / (1 / (1 - gamma) + k)),
    "search then converge": schedule(lambda k, a, t: a / (1 + k / t), a=(0.01, 1), t=(1, 1000)),
    "three parameters": schedule(
        lambda k, a, b, w: a / (k + b) ** w, a=(0.1, 1), b=(0, 100), w=(0.6, 1)
    ),
    "rational": schedule(lambda k: (k + 3) / (k**2 + 2 * k + 5)),
    "darken moody": schedule(lambda k: 0.5 * (1 + k / 10) / (1 + k / 10 + k**2 / 100)),
    "capped": schedule(lambda k: np.minimum(0.1, 5 / k)),
    "capped in python": schedule(lambda k, gamma: min(1, 2 / ((1 - gamma) * k))),
    "two phases": schedule(lambda k: np.where(k < 100, 0.1, 10 / k)),
    "log factor": schedule(lambda k: np.log(k + 1) / (k + 1)),
    "capped log": schedule(lambda k, gamma: min(1, (1 + np.log(k)) / ((1 - gamma) * k))),
    "barely divergent": schedule(lambda k: 1 / ((k + 1) * np.log(k + 1))),
    "root with a log": schedule(lambda k: 1 / (np.sqrt(k) * np.log(k + 1))),
}

FAIL = {
    "constant": schedule(lambda k: 0.1),
    "square": schedule(lambda k: 1 / k**2),
    "root": schedule(lambda k, c: c / np.sqrt(k), c=(0.1, 1)),
    "shifted root": schedule(lambda k: 1 / np.sqrt(k + 10)),
    "geometric": schedule(lambda k: 0.999**k),
    "exponential": schedule(lambda k: 0.5 * np.exp(-k / 100)),
    "some geometric": schedule(lambda k, rho: rho ** (k - 1), rho=(0.9, 0.99)),
    "floored": schedule(lambda k: np.maximum(0.01, 1 / k)),
    "floored geometric": schedule(lambda k: max(0.05, 0.99**k)),
    "at one half": schedule(lambda k, omega: k**-omega, omega=(0.5, 1)),
    "past one": schedule(lambda k, omega: k**-omega, omega=(0.6, 1.01)),
    "barely summable": schedule(lambda k: 1 / (k + 2) ** 1.001),
    "at zero": schedule(lambda k, a: a / k, a=(0, 1)),
    "product": schedule(lambda k: 2 / (k * (k + 1))),
    "over a log": schedule(lambda k: 1 / np.log(k + 2)),
    "over a squared log": schedule(lambda k: 1 / ((k + 1) * np.log(k + 1) ** 2)),
    "root of a log": schedule(lambda k: 1 / np.sqrt(k * np.log(k + 2))),
    "constant at an end": schedule(lambda k, gamma: 1 / (1 + gamma * k)),
    "undefined": schedule(lambda k: 1 / (k - 1)),
}
