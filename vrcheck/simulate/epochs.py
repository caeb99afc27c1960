"""The epochs of a batch of replications, on either driver."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from vrcheck.errors import InvalidInput
from vrcheck.mdp.arrays import EPS, Array
from vrcheck.mdp.solve import solve
from vrcheck.simulate.driver import Driver, Engine
from vrcheck.simulate.request import Request, carried, dtype_of
from vrcheck.simulate.run import Diverged, errors

PAUSE = 0.04  # the seconds between two chances to stop, roughly
MOST_STEPS = 16_000  # between two such chances; a longer array of step sizes costs page faults
SETTLED = 1e-10  # the relative change that an operator's own rounding may keep up for ever

Tick = Callable[[int], object]  # told of the steps just taken, summed over the replications


@dataclass
class Part:
    """A batch's share of a run."""

    epochs: list[Array] = field(default_factory=list)
    epoch_samples: list[int] = field(default_factory=list)
    errors: list[Array] = field(default_factory=list)
    samples: list[int] = field(default_factory=list)
    tables: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Job:
    request: Request
    engine: Engine

    @np.errstate(all="ignore")  # what is not finite is reported as divergence
    def __call__(self, replications: range, tick: Tick) -> Part | Diverged:
        try:
            return self._run(replications, tick)
        except Diverged as diverged:  # another batch may have diverged sooner
            return diverged

    def _run(self, replications: range, tick: Tick) -> Part:
        request, driver, part = self.request, self.engine.driver(replications), Part()
        output = request.output
        estimate, fixed = request.share(request.q0, replications), request.anchor
        marks, before, recentring = list(request.checkpoints)[::-1], 0, 0
        stride = min(MOST_STEPS, 1 + int(PAUSE / (self.engine.seconds * len(replications))))

        def measure(table: Array) -> None:
            part.errors.append(errors(table, request.target))
            part.samples.append(recentring + driver.draws)
            marks.pop()

        if marks[-1:] == [0]:
            measure(estimate)
        for m, epoch in enumerate(request.epochs):
            anchor = estimate if fixed is None else request.share(fixed, replications)
            tables = {name: anchor if name == "anchor" else estimate for name in request.tables}
            if "T_anchor" in tables:
                tables["T_anchor"] = self._recentred(anchor, m, replications, tick)
                recentring += epoch.recenter if isinstance(epoch.recenter, int) else 0
            driver.start(tables)
            k = 0
            while k < epoch.steps:
                stop = min(k + stride, epoch.steps, *(mark - before for mark in marks[-1:]))
                self._advance(driver, np.arange(k + 1, stop + 1), m, replications)
                tick((stop - k) * len(replications))
                k = stop
                if marks[-1:] == [before + k]:
                    measure(driver.table(output))
            before, estimate = before + k, driver.table(output)
            part.epochs.append(estimate)
            part.epoch_samples.append(recentring + driver.draws)
        part.tables = {name: driver.table(name) for name in request.tables if name != output}
        return part

    def _advance(self, driver: Driver, ks: Array, m: int, replications: range) -> None:
        failure = driver.advance(ks, self.request.stepsize(ks))
        if failure:
            k, n = failure
            for name in carried(self.request.subject):
                table = driver.table(name)[n]
                for s, a in np.argwhere(~np.isfinite(table))[:1]:
                    what = f"{name} = {table[s, a]} at {self.request.mdp.place(s, a)}"
                    raise Diverged(m + 1, k, replications[n], what)

    def _recentred(self, anchors: Array, m: int, replications: range, tick: Tick) -> Array:
        """T̃_N at each anchor, which is T on the frequencies in N fresh matrix samples."""
        request, n = self.request, self.request.epochs[m].recenter
        sampler, mdp = request.sampler, request.mdp
        result, done = np.empty(anchors.shape, dtype_of(mdp)), 0
        for weights in sampler.recentering(n, request.seed, m, replications):
            these = slice(done, done := done + len(weights))
            if "operator" in request.subject.options:
                result[these] = [*map(self.engine.backup, anchors[these], weights, strict=True)]
            else:
                values = anchors[these].max(axis=-1)
                result[these] = mdp.r + mdp.gamma * sampler.expected(weights, values)
            tick(0)
        return result

    def target(self) -> Callable[[], Array]:
        """How to get the table that errors are measured from. Most runs never need it."""
        if self.request.target is not None:
            return partial(np.array, self.request.target)
        if "operator" in self.request.subject.options:
            return self._fixed_point
        return partial(solve, self.request.mdp, tolerance=0)

    @np.errstate(all="ignore")
    def _fixed_point(self) -> Array:
        request, mdp = self.request, self.request.mdp
        q = 0.0 * mdp.r
        for _ in range(int(1000 + 100 / (1 - mdp.gamma))):
            q, last = self.engine.backup(q, request.sampler.weights), q
            change, scale = errors(q, last), max(errors(last, 0), errors(mdp.r, 0))
            if not change > 4 * EPS * scale:
                break
        if change <= SETTLED * scale:
            return q
        raise InvalidInput(
            f"Iterating the operator of {request.subject.name} reaches no fixed point on this MDP. "
            "Pass target=, the table to measure errors from."
        )
