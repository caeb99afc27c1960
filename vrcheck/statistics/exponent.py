"""A fitted exponent, with an exact interval.

Each run gives one result at every x, and so one least-squares slope of ln y on ln x. The slopes are
independent, so two of their order statistics enclose their median at any chosen level.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from vrcheck.claims.evidence import Verdict
from vrcheck.statistics import binomial
from vrcheck.statistics.experiment import Array, Case, Finding, Sample, Statistical, series


@dataclass(frozen=True)
class Fit:
    """An estimate, and an interval that misses the truth with at most the chosen probability."""

    estimate: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.estimate:.3g} [{self.low:.3g}, {self.high:.3g}]"


def median(x: Array, level: float) -> Fit:
    """The median of the law of x. An undefined value widens the interval on both sides."""
    enough = binomial.critical(len(x), 0.5, level / 2)
    undefined = np.isnan(x)
    estimate = math.nan if undefined.all() else float(np.nanquantile(x, 0.5, method="nearest"))
    if enough > len(x):
        return Fit(estimate, -math.inf, math.inf)
    low = np.sort(np.where(undefined, -math.inf, x))[-enough]
    high = np.sort(np.where(undefined, math.inf, x))[enough - 1]
    return Fit(estimate, float(low), float(high))


def logarithms(y: Array) -> Array:
    """Undefined where y is not a positive number."""
    logs: Array = np.log(np.where((y > 0) & (y < math.inf), y, math.nan))
    return logs


def slopes(x: Array, y: Array) -> Array:
    """The slope of ln y on ln x in each row of y."""
    centred = np.log(x) - np.log(x).mean()
    fitted: Array = logarithms(y) @ centred / (centred @ centred)
    return fitted


@dataclass(frozen=True)
class Exponent(Statistical):
    """The experiment returns (runs, points) results. Their exponent in `along` is `within`."""

    within: tuple[float, float]

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        for case in self.cases:
            x = case.get(self.along, ())
            if len(set(x)) < 2 or min(x) <= 0:
                yield f"along={self.along!r} must name two or more positive values in every case"

    def sample(self, returned: Any, runs: int) -> Sample:
        values = self.per_run(returned, runs).astype(float)
        return Sample(values, np.zeros_like(values))

    def judge(self, sample: Sample, case: Case, level: float, most: int) -> Finding:
        runs, points = sample.values.shape
        x = np.array(self.abscissa(case, points))
        fit, (low, high) = median(slopes(x, sample.values), level), self.within
        if (fit.low, fit.high) == (-math.inf, math.inf):
            return Finding(Verdict.UNKNOWN, f"{runs} runs give too few slopes to bound an exponent")
        medians = np.median(sample.values, axis=0)
        power = medians[0] * (x / x[0]) ** fit.estimate
        lines = [
            series(f"exponent {fit.estimate:.3g}", x, power, style="bound"),
            series("median", x, medians),
        ]
        margin = fit.high - fit.low
        return Finding(
            Verdict.REFUTED if fit.high < low or high < fit.low else Verdict.TESTED,
            f"exponent {fit} in {self.along}, from {runs} runs",
            (
                ("needs", f"an exponent in {self.along} from {low:g} to {high:g}"),
                ("got", str(fit)),
                ("detects", f"an exponent below {low - margin:.3g} or above {high + margin:.3g}"),
            ),
            {
                "runs": runs,
                "exponent": fit.estimate,
                "lower limit": fit.low,
                "upper limit": fit.high,
            },
            {
                "x_label": self.along,
                "y_label": "value",
                "log_x": True,
                "log_y": True,
                "series": lines,
            },
            closeness=max(low - fit.high, fit.low - high),
            settled=low <= fit.low and fit.high <= high,
        )
