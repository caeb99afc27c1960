"""A bound that fails with probability at most δ, tested by the binomial law of its failures."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from vrcheck.claims.evidence import Verdict
from vrcheck.statistics import binomial
from vrcheck.statistics.experiment import Array, Case, Finding, Sample, Statistical, series

RELATIONS = {"≤": np.less_equal, "<": np.less, "=": np.equal}
WEAK = 3  # evidence is called weak if results this many times larger would have passed too


@dataclass(frozen=True)
class Tail(Statistical):
    """The experiment returns `at_most(values, bound)`, which a run breaks with probability ≤ delta.

    A run breaks it if any of its entries does, or is undefined. A case may have its own "delta",
    and the experiment may name it. At delta = 0 the claim is that no run breaks it.
    """

    delta: float = 0.05

    def offered(self, case: Case) -> Case:
        return {"delta": self.delta, **case}

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        for case in self.cases:
            if not 0 <= (delta := self.offered(case)["delta"]) < 1:
                yield f"delta={delta!r} must be at least 0 and below 1"

    def judge(self, sample: Sample, case: Case, level: float, most: int) -> Finding:
        delta, runs = float(self.offered(case)["delta"]), len(sample.values)
        holds = RELATIONS[sample.sign](sample.values, sample.bounds).astype(bool)
        failures = int((~holds.all(axis=1)).sum())
        enough = binomial.critical(runs, delta, level)
        if enough > runs:
            return Finding(Verdict.UNKNOWN, f"{runs} runs are too few to reject at δ = {delta:.3g}")

        ratios = _ratios(sample, holds)
        order = np.argsort(ratios.max(axis=1))
        run = order[math.ceil((1 - delta) * runs) - 1]
        entry = run, ratios[run].argmax()
        quantile, bound, ratio = (
            float(sample.values[entry]),
            float(sample.bounds[entry]),
            ratios[entry],
        )
        nearest = ratios[order[-enough]].max()  # rejection is this ratio passing 1
        rate = binomial.detectable(binomial.critical(most, delta, level), most)

        needs = sample.says or f"value {sample.sign} bound"
        needs += f", except with probability {delta:.3g}" if delta else ", on every run"
        summary = f"{failures} of {runs} runs broke it"
        details = [("needs", needs), ("got", summary)]
        detects = f"a failure rate of {rate:.3g}, {binomial.POWER:.0%} of the time"
        figures = {"runs": runs, "failures": failures, "delta": delta, "detectable rate": rate}
        scaled = sample.sign != "=" and (sample.bounds > 0).any()  # or ratios mean nothing
        if scaled:
            which = f"{100 * (1 - delta):.4g}% quantile" if delta else "largest value"
            details.append(("bound", f"{bound:.4g}; {which} {quantile:.4g}; ratio {ratio:.3g}"))
            figures |= {"bound": bound, "quantile": quantile, "ratio": ratio}
            summary += f", {which} at {ratio:.3g} of the bound"
        if scaled and failures < enough:
            slack = 1 / nearest if nearest > 0 else math.inf
            summary += strength(slack)
            detects += f"; values {slack:.3g} times larger" if slack < math.inf else ""
            figures["detectable factor"] = slack
        return Finding(
            Verdict.REFUTED if failures >= enough else Verdict.TESTED,
            summary,
            (*details, ("detects", detects)),
            figures,
            self._curve(sample, ratios, case, delta) if scaled else None,
            closeness=nearest if scaled else failures / enough - rate,
            settled=binomial.at_most(failures, runs, delta) <= level,
        )

    def _curve(self, sample: Sample, ratios: Array, case: Case, delta: float) -> dict[str, Any]:
        values, bounds = sample.values.astype(float), sample.bounds.astype(float)
        if self.along:
            x = self.abscissa(case, values.shape[1])
            median, high = np.quantile(values, [0.5, 1 - delta], axis=0, method="inverted_cdf")
            lines = [
                series("bound", x, np.median(bounds, axis=0), style="bound"),
                series(f"{100 * (1 - delta):.4g}% quantile", x, high),
                series("median", x, median),
            ]
            axes = {"x_label": self.along, "y_label": "value", "log_x": x[-1] > 50 * x[0] > 0}
            return {**axes, "log_y": bool((median > 0).all()), "series": lines}
        largest = np.sort(ratios.max(axis=1))[::-1]
        ranks = np.unique(np.geomspace(1, len(largest), 48).round().astype(int))
        corner = max(delta, 1 / len(largest))
        lines = [
            series("bound", [1, 1, 1.2], [1, corner, corner], style="bound"),
            series("observed", largest[ranks - 1], ranks / len(largest)),
        ]
        axes = {"x_label": "value / bound", "y_label": "share of runs at or above", "log_x": False}
        return {**axes, "log_y": True, "series": lines}


def strength(slack: float) -> str:
    """What to add to a summary when results `slack` times larger would have passed as well."""
    if slack == math.inf:
        return " (vacuous: nothing came near it)"
    return f" (weak: up to {slack:.3g} times as much would pass)" if slack > WEAK else ""


def _ratios(sample: Sample, holds: Array) -> Array:
    """value / bound. Where that says nothing, 0 if the relation holds and infinity if not."""
    values, bounds = sample.values.astype(float), sample.bounds.astype(float)
    telling = (bounds > 0) & np.isfinite(values)
    ratios: Array = np.divide(values, bounds, out=np.where(holds, 0, np.inf), where=telling)
    return ratios
