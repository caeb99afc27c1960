"""Where a bonus is likeliest to fall short.

A point of the unit cube stands for n, ι, the parameters, a law's atoms and one outcome. One call of
the bonus there gives an estimate of the failure probability, at the same cost for any n. The best
point of each region of the cube is mutated, so that a bonus which is nearly tight in one place does
not draw the search away from a fault in another. The estimate only steers: it decides nothing.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from vrcheck.claims.subject import Subject
from vrcheck.statistics.experiment import Array
from vrcheck.statistics.few_points import Limits, Setting, clearing, log_chances, moments
from vrcheck.statistics.ranges import Range, parameter_ranges, range_of

LARGEST_N, LARGEST_IOTA = 1e12, 1e7  # where an infinite range is cut
LARGEST_SPLIT_N = 1000  # beyond it the laws have two atoms, which are the worst as n grows
REGIONS = (8, 3, 3, 2)  # of n, ι, the outcome, and the number of atoms
SHAPE = 6  # coordinates before those of the parameters
ROUNDS, CHILDREN, FIRST = 20, 6, 16000
PLAIN_ATOMS = ((0.0, 1.0), (0.0, 0.5, 1.0), (0.0, 1e-6, 1.0))
PROMISING = -0.3  # the estimate of ln(probability / e^−ι) at which the exact sum is worth having


@dataclass(frozen=True)
class Domain:
    """With finite ends."""

    n: Range
    iota: Range
    parameters: Mapping[str, Range]

    def holds(self, setting: Setting) -> bool:
        given = setting.parameters
        inside = given.keys() == self.parameters.keys() and all(
            given[name] in ends for name, ends in self.parameters.items()
        )
        return inside and setting.n in self.n and setting.iota in self.iota


def domain_of(subject: Subject) -> Domain:
    n = range_of(subject, "n", Range(1, math.inf, whole=True), least=1)
    iota = range_of(subject, "iota", Range(1, math.inf), least=0)
    return Domain(n.cut(LARGEST_N), iota.cut(LARGEST_IOTA), parameter_ranges(subject))


def smallest(domain: Domain, parameters: list[dict[str, float]]) -> Iterator[tuple[Setting, int]]:
    """The settings that make the plainest counterexamples, each with its largest count."""
    first = math.ceil(domain.n.low)
    iotas = [x for x in sorted({domain.iota.low, 2, 3, 5, 10}) if x in domain.iota]
    sizes = [n for n in range(first, min(first + 6, 33)) if n in domain.n]
    for atoms, n, iota, values in product(PLAIN_ATOMS, sizes, iotas, parameters):
        yield Setting(n, float(iota), atoms, values), n


def promising(
    limits: Limits, domain: Domain, rng: np.random.Generator, effort: int
) -> Iterator[tuple[Setting, int]]:
    """Settings, each with the count of top atoms at which the bonus may fail, smallest n first."""
    points = (rng.random((FIRST * effort, SHAPE + len(domain.parameters))) * 1.1 - 0.05).clip(0, 1)
    best, scores = points[:0], np.empty((0, 2))
    undefined = points[:0]
    for _ in range(ROUNDS * effort):
        scored = _scores(limits, domain, points)
        undefined = np.vstack([undefined, points[np.isnan(scored[:, 0])]])
        best, scores = np.vstack([best, points]), np.vstack([scores, scored])
        order = np.argsort(-scores[:, 0], kind="stable")  # undefined points come last
        regions = np.minimum(best[order, : len(REGIONS)] * REGIONS, np.subtract(REGIONS, 1))
        kept = order[np.unique(regions.astype(int), axis=0, return_index=True)[1]]
        best, scores = best[kept], scores[kept]
        points = np.repeat(best, CHILDREN, axis=0)
        steps = rng.normal(size=points.shape) * 10 ** rng.uniform(-3, -0.5, (len(points), 1))
        points = (points + steps * (rng.random(points.shape) < 0.5)).clip(0, 1)

    mildest = undefined[np.argsort(undefined[:, :2].sum(axis=1))[:8]]
    excess = np.nan_to_num(scores[:, 1], nan=-math.inf, neginf=-math.inf)
    worth = best[(excess > PROMISING) | (np.arange(len(best)) == excess.argmax())]
    for point in np.vstack([mildest, worth[np.argsort(worth[:, 0])]]):
        inputs, atoms, top = _decode(domain, point[None])
        given = {name: x.item() for name, x in inputs.items()}
        distinct = tuple(sorted({x.item() for x in atoms}))
        parameters = {name: given[name] for name in domain.parameters}
        yield Setting(given["n"], given["iota"], distinct, parameters), int(top.item())


def _decode(domain: Domain, points: Array) -> tuple[dict[str, Any], list[Array], Array]:
    """The bonus's inputs, three atoms of which the first two may be equal, and the top's count."""
    size, level, outcome, split, floor, ceiling, *rest = points.T
    n = domain.n.at(size**2)
    low, high = _fraction(2 * floor - 1), 1 - _fraction(4 * ceiling - 3)
    high = low + (1 - low) * high
    middle = low + (high - low) * _fraction(3 * split - 2) * (n <= LARGEST_SPLIT_N)
    odds = np.exp((2 * outcome - 1) * abs(2 * outcome - 1) * (np.log(n) + 2))
    top = np.round(n * odds / (1 + odds))
    half = (n - top) // 2
    mean, var = moments([low, middle, high], [n - top - half, half, top])
    inputs = {"n": n, "mean": mean, "var": var, "iota": domain.iota.at(level**2)}
    inputs |= {name: r.at(u) for (name, r), u in zip(domain.parameters.items(), rest, strict=True)}
    return inputs, [low, middle, high], top


def _fraction(u: Array) -> Array:
    """0 for u ≤ 0; then from 10⁻⁴ to 1 − 10⁻⁴, dense at both ends."""
    return np.where(u > 0, 1 / (1 + np.exp(9 * (1 - 2 * u) * abs(1 - 2 * u))), 0)


def _scores(limits: Limits, domain: Domain, points: Array) -> Array:
    """Estimates of ι / −ln(probability) and of ln(probability / e^−ι), as two columns."""
    inputs, atoms, top = _decode(domain, points)
    n, iota = inputs["n"].astype(float), inputs["iota"]
    p = clearing(atoms, limits(inputs), top / n)
    with np.errstate(all="ignore"):
        # The lower tail is its last term times about Mills' ratio.
        decay = 1 - np.nan_to_num(top * (1 - p) / ((n - top + 1) * p))
        terms = 2 / (decay + np.sqrt(decay**2 + 8 / math.pi * n / (top * (n - top))))
        log_tail = log_chances([n - top, top], [1 - p, p]) + np.log(np.maximum(terms, 1))
        log_tail = np.where(p > 1, -math.inf, np.minimum(log_tail, -1e-9))
    return np.stack([iota / -log_tail, log_tail + iota], axis=1)
