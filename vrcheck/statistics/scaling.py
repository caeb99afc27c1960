"""How the samples that a method needs grow with 1/ε and with 1/(1 − γ).

If error ∝ samples^−s·(1 − γ)^−t, an error of ε takes ε^(−1/s)·(1 − γ)^(−t/s) samples. One run at
each discount and budget gives one least-squares (s, t), and their medians get exact intervals.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.mdp.instances import five_state
from vrcheck.mdp.model import MDP
from vrcheck.statistics.exponent import Fit, logarithms, median
from vrcheck.statistics.methods import Method, Order, measure

GAMMAS = (0.8, 0.875, 0.92, 0.95)


@dataclass(frozen=True)
class Exponents:
    """Both intervals hold, except with probability `level`."""

    eps: Fit
    horizon: Fit
    level: float

    def __str__(self) -> str:
        exponents = f"{self.eps} in 1/ε and {self.horizon} in 1/(1−γ)"
        return f"the samples needed have exponents {exponents}, at level {self.level:g}"


def exponents(
    method: Method,
    mdps: Sequence[MDP] | None = None,
    *,
    samples: Sequence[int] = (2_000, 32_000),
    replications: int = 256,
    level: float = 0.01,
    seed: int = 0,
    **options: Any,
) -> Exponents:
    """Fit the exponents of a built-in algorithm, by name, or of an update or algorithm of yours.

    `mdps` is one family at two or more discounts: by default the five-state instance from 0.8 to
    0.95. Each is run for each number of `samples`. The options are `c1`, `c2`, `parameters`,
    `workers`, `executor` and `progress`.
    """
    if not isinstance(method, str | Subject):
        raise InvalidInput("exponents needs a built-in's name, a @vr.update or a @vr.algorithm")
    if not 0 < level < 1:
        raise InvalidInput(f"level={level!r} must lie between 0 and 1")
    trials = list(product(map(five_state, GAMMAS) if mdps is None else mdps, samples))
    seeds = np.random.SeedSequence(seed).generate_state(len(trials)).tolist()
    design, errors = [], []
    for (mdp, n), own in zip(trials, seeds, strict=True):
        found = measure(
            method, Order(mdp, n, replications=replications, seed=own, points=1, **options)
        )
        design.append([1, -math.log(max(found.samples[-1], 1)), -math.log(1 - mdp.gamma)])
        errors.append(found.errors[-1])
    if not trials or np.linalg.matrix_rank(design) < 3:
        raise InvalidInput(
            "exponents need two or more discounts, and two or more numbers of samples"
        )
    # An error that does not fall has slope 0, and no exponent, whatever the fit's rounding says.
    slopes = (np.linalg.pinv(design) @ logarithms(np.array(errors))).round(12)
    _, s, t = (median(row, level / 2) for row in slopes)
    return Exponents(_over(Fit(1, 1, 1), s), _over(t, s), level)


def _over(top: Fit, bottom: Fit) -> Fit:
    estimate = top.estimate / bottom.estimate if bottom.estimate > 0 else math.inf
    if not (bottom.low > 0 and math.isfinite(bottom.high)):
        return Fit(estimate, -math.inf, math.inf)
    ends = [a / b for a, b in product((top.low, top.high), (bottom.low, bottom.high))]
    return Fit(estimate, min(ends), max(ends))
