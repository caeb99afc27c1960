"""A bound on a mean, tested by betting against it.

If X ≥ 0 and E X ≤ b, then for any stake s in [0, 1] the wealth Π(1 + s(X_i/b − 1)) has mean at most
1. So has its average over several stakes, which by Markov's inequality reaches 1/α with probability
at most α. That needs no upper limit on X and no estimate of its variance.
"""

import math
from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import logsumexp

from vrcheck.claims.evidence import Verdict
from vrcheck.claims.subject import name_of
from vrcheck.errors import InvalidInput
from vrcheck.statistics.experiment import (
    Array,
    Case,
    Finding,
    Sample,
    Statistical,
    Violation,
    series,
)
from vrcheck.statistics.tail import strength

STAKES = 0.9 * 0.5 ** np.arange(12)


@dataclass(frozen=True)
class Mean(Statistical):
    """The experiment returns `at_most(values, b)` or `equal(values, b)`, which holds in the mean.

    The values lie in `support`, and that is part of the claim. `at_most` needs its lower end to be
    finite, and `equal` both ends.
    """

    support: tuple[float, float] = (0, math.inf)

    def judge(self, sample: Sample, case: Case, level: float, most: int) -> Finding:
        values, claimed = sample.values.astype(float), sample.bounds[0].astype(float)
        (floor, ceiling), (runs, points) = self.support, values.shape
        both = sample.sign == "="
        if math.isinf(floor) or (both and math.isinf(ceiling)) or np.ptp(sample.bounds, 0).any():
            raise InvalidInput(
                f"{name_of(self.experiment)}: a mean needs the same bound in every run, and a "
                f"support with a finite lower end (for equal, two); it is {self.support}"
            )
        if outside := values[~((floor <= values) & (values <= ceiling))].tolist():
            raise Violation(f"the value {outside[0]:.6g} is outside [{floor:g}, {ceiling:g}]")

        level /= points * (1 + both)
        means = values.mean(axis=0)
        low = floor + np.array([lower_limit(x - floor, level) for x in values.T])
        high = np.full(points, math.inf)
        if both:
            high = ceiling - np.array([lower_limit(ceiling - x, level) for x in values.T])
        with np.errstate(divide="ignore", invalid="ignore"):
            closeness = np.fmax(
                (low - floor) / (claimed - floor), (ceiling - high) / (ceiling - claimed)
            )
            i = int(np.nan_to_num(closeness).argmax())
            ratio, slack = means[i] / claimed[i], (claimed[i] - floor) / (low[i] - floor)
        rejected = bool(((claimed < low) | (high < claimed)).any())

        summary = f"the mean of {runs} runs is {ratio:.4g} of the {'claim' if both else 'bound'}"
        detects = f"any claim below {low[i]:.4g}" + (f" or above {high[i]:.4g}" if both else "")
        details = (
            ("needs", f"{sample.says or f'value {sample.sign} bound'}, in the mean"),
            ("got", f"mean {means[i]:.4g}; bound {claimed[i]:.4g}; ratio {ratio:.4g}"),
            ("detects", detects),
        )
        figures = {"runs": runs, "bound": claimed[i], "mean": means[i], "ratio": ratio}
        x = self.abscissa(case, points)
        band = {"low": low, "high": high} if both else {}
        curve = {
            "x_label": self.along,
            "y_label": "mean",
            "log_x": x[-1] > 50 * x[0] > 0,
            "log_y": bool((means > 0).all()),
            "series": [
                series("bound", x, claimed, style="bound"),
                series("mean", x, means, **band),
            ],
        }
        return Finding(
            Verdict.REFUTED if rejected else Verdict.TESTED,
            summary if both or rejected else summary + strength(slack),
            details,
            figures | {"lower limit": low[i], "upper limit": high[i]},
            curve if self.along else None,
            closeness[i],
        )


def lower_limit(x: Array, level: float) -> float:
    """A number that exceeds the mean of the nonnegative x with probability at most `level`."""

    def gain(share: float) -> float:
        """ln(wealth · level) against the claim that the mean is that share of the sample's."""
        wealth = np.log1p(np.outer(STAKES, x / (share * x.mean()) - 1)).sum(axis=1)
        return float(logsumexp(wealth) + math.log(level / len(STAKES)))

    least = 1e-9
    if not 0 < x.mean() < math.inf or gain(least) <= 0:
        return 0.0
    return float(x.mean() * brentq(gain, least, 1, xtol=least / 10))
