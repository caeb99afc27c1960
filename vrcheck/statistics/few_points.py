"""Laws on two or three points of [0, 1], and the exact chance that a bonus falls short on them.

A law puts mass p on its last and largest atom, and divides the rest evenly. An outcome is the count
of each atom among n samples. Its mean, variance and bonus do not depend on p, so one list of
outcomes serves every p, and the worst p is one whose true mean just clears some outcome's.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
lazy from scipy.special import gammaln, xlogy

from vrcheck.statistics.experiment import Array

MARGIN = 2.0**-32  # a shortfall must exceed this, which no rounding of numbers near 1 explains
WIDTHS = (32, 512, 8192, 65536)  # how many counts of the top atom are summed, in turn
MOST_SPLITS = 49  # of the remaining samples between two lower atoms
MOST_LAWS = 48  # tried on one list of outcomes

# mean + bonus at each row of n, mean, var, iota and the parameters; nan where it is undefined.
Limits = Callable[[Mapping[str, Any]], Array]


@dataclass(frozen=True)
class Setting:
    n: int
    iota: float
    atoms: tuple[float, ...]
    parameters: Mapping[str, float]

    def inputs(self, outcomes: Array) -> dict[str, Any]:
        mean, var = moments(self.atoms, outcomes.T.astype(float))
        return {"n": self.n, "mean": mean, "var": var, "iota": self.iota, **self.parameters}


@dataclass(frozen=True)
class Shortfall:
    """A law, and outcomes on which mean + bonus falls below its mean, likeliest first."""

    setting: Setting
    p: float
    outcomes: Array
    excess: float = math.inf  # ln(their probability / e^−ι), in floats


def weights(atoms: Sequence[Any], p: Any) -> list[Any]:
    lower = len(atoms) - 1
    return [(1 - p) / lower] * lower + [p]


def moments(atoms: Sequence[Any], counts: Sequence[Any] | Array) -> tuple[Any, Any]:
    """The mean and the variance (divisor n), in a form that is exactly 0 for equal samples."""
    n, points = sum(counts), list(zip(atoms, counts, strict=True))
    spread = sum(i * j * (x - y) ** 2 for (x, i), (y, j) in combinations(points, 2))
    return sum(x * i for x, i in points) / n, spread / n**2


def clearing(atoms: Sequence[Any], limit: Array, share: Array) -> Array:
    """The p nearest to the sample's `share` of top atoms at which the true mean exceeds `limit`."""
    base = sum(atoms[:-1]) / (len(atoms) - 1)
    p: Array = np.maximum((limit + 2 * MARGIN - base) / (atoms[-1] - base), share)
    return p


def log_chances(counts: Sequence[Any] | Array, masses: Sequence[Any]) -> Array:
    """The logarithm of the multinomial probability."""
    terms = (xlogy(i, mass) - gammaln(i + 1) for i, mass in zip(counts, masses, strict=True))
    chances: Array = gammaln(sum(counts) + 1) + sum(terms)
    return chances


def shortfalls(limits: Limits, setting: Setting, top: int) -> Iterator[Shortfall]:
    """The worst law, over ever more of the outcomes with about `top` top atoms or fewer.

    Leaving outcomes out can only lower the sum. An outcome with no bonus is given by itself.
    """
    for width in WIDTHS[: 1 if len(setting.atoms) > 2 else None]:
        outcomes = _outcomes(setting, range(max(top - width, 0), min(top + 8, setting.n) + 1))
        limit = limits(setting.inputs(outcomes))
        for undefined in np.flatnonzero(np.isnan(limit))[:1]:
            yield Shortfall(setting, 0.5, outcomes[[undefined]])
        near = np.argsort(abs(outcomes[:, -1] - top), kind="stable")
        choices = clearing(setting.atoms, limit, outcomes[:, -1] / setting.n)[near]
        if not len(choices := choices[choices <= 1][:MOST_LAWS]):
            return
        worst = _worst(setting, outcomes, limit, choices)
        if worst.excess > 0:
            # The shortest decimal that still breaks the bound is the easiest to check by hand.
            scales = 10.0 ** np.arange(1, 13)
            rounded = (
                _worst(setting, outcomes, limit, p[None])
                for p in np.ceil(worst.p * scales) / scales
            )
            worst = next((each for each in rounded if each.excess > 0), worst)
        yield worst
        reaches_the_edge = (worst.outcomes[:, -1] == top - width).any()
        if not reaches_the_edge or worst.excess < -math.log(WIDTHS[-1] / width):
            return


def _worst(setting: Setting, outcomes: Array, limit: Array, choices: Array) -> Shortfall:
    masses = weights(setting.atoms, choices[:, None])
    short = limit + MARGIN < moments(setting.atoms, masses)[0]
    chances = np.where(short, log_chances(outcomes.T, masses), -math.inf)
    totals = np.logaddexp.reduce(chances, axis=1)
    best = totals.argmax()
    likeliest = np.argsort(-chances[best], kind="stable")
    telling = likeliest[chances[best, likeliest] > totals[best] - 20]
    return Shortfall(setting, float(choices[best]), outcomes[telling], totals[best] + setting.iota)


def _outcomes(setting: Setting, tops: range) -> Array:
    n, reach = setting.n, MOST_SPLITS // 2
    if len(setting.atoms) == 2:
        return np.array([(n - k, k) for k in tops])
    splits = ((k, (n - k) // 2 + step) for k in tops for step in range(-reach, reach + 1))
    return np.array([(n - k - j, j, k) for k, j in splits if 0 <= j <= n - k])
