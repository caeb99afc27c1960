"""The input `code` of a law about floats: the subject's calls, with nothing copied or hidden."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Table
from vrcheck.claims.relation import Relation, at_most
from vrcheck.falsify.case import Case
from vrcheck.falsify.floats import Floats, largest
from vrcheck.falsify.outcome import Broken, Inexact
from vrcheck.falsify.settle import settle
from vrcheck.mdp.model import MDP
from vrcheck.trace.rounding import rounded

Arguments = dict[str, Any]
Results = tuple[Any, ...]
Change = Callable[[Any], Any]

EXACT_ENTRIES = {"traced": 3000, "called": 40}  # of the kernel; beyond, exact values cost too much


class Probe:
    def __init__(self, world: Floats) -> None:
        self.world = world

    def __call__(self, arguments: Arguments) -> Results:
        return self.world.results(arguments, {})

    def strictly(self, arguments: Arguments) -> Results:
        """A call for which overflow is no excuse."""
        try:
            return self(arguments)
        except Broken as broken:
            self.world.strained = False
            raise Broken(str(broken)) from None

    def arguments(
        self, tables: Change | None = None, each: Change | None = None, **given: Any
    ) -> Any:
        """Fresh inputs. `tables` changes those that hold values, and `each` every array."""
        made = self.world.arguments(self.world.inputs, given)
        for name, x in made.items():
            if isinstance(x, np.ndarray):
                made[name] = (each or (tables if name != "next_state" else None) or np.asarray)(x)
            elif isinstance(x, MDP) and each:
                made[name] = x.replace(P=each(x.P), r=each(x.r))
        return made

    def redrawn(self, arguments: Arguments) -> Arguments:
        """The same objects, but with `draw` starting over."""
        return arguments | self.world.arguments(arguments.keys() & {"draw"})

    def arrays(self, arguments: Arguments) -> dict[str, Any]:
        found = {name: x for name, x in arguments.items() if isinstance(x, np.ndarray)}
        if mdp := arguments.get("mdp"):
            found |= {f"mdp.{part}": np.asarray(getattr(mdp, part)) for part in ("P", "r", "gamma")}
        return found

    @property
    def edits_in_place(self) -> bool:
        """Code that takes one transition at a time edits its tables in place, by custom."""
        return self.world.kind == "transition"

    def same(self, xs: Results, ys: Results, says: str) -> Iterator[Relation]:
        """The place of an array in memory can change how a library rounds, so not bit for bit."""
        for x, y in zip(xs, ys, strict=True):
            gap = abs(x.astype(float) - y)
            yield at_most(gap, self.world.slack() if gap.any() else 0, says)

    def close(self, xs: Results, ys: Results, says: str) -> Iterator[Relation]:
        for x, y in zip(xs, ys, strict=True):
            gap = abs(x.astype(float) - y)
            yield at_most(gap, self.rounding() if gap.any() else 0, says)

    def rounding(self, *sides: Any) -> float:
        return self.world.wide_slack(*sides)

    def settle(self, f: Callable[[Table], Table], start: Table) -> Table:
        """A fixed point of f, at the scale of this MDP's values, where steps are not lost."""
        mdp = self.world.mdp
        scale = max(largest(mdp.r), 1) / (1 - mdp.gamma)
        self.world.assume(scale < 1e6 and largest(start) < 1e3 * scale)
        met = len(self.world.met)
        settled = settle(f, start, 4 * scale, steps=40 if start.size < 100 else 15)
        del self.world.met[met:]  # the way there says nothing about the rounding here
        return settled

    def changed(self, change: Change) -> Probe:
        """The same subject, on a case whose tables have been changed."""
        case, domain = self.world.case, self.world.domain
        made = {
            name: np.clip(change(case[name]), domain[name].low, domain[name].high)
            for name in case.tables(domain)
            if name != "c"
        }
        other = Floats(self.world.problem, Case({**case, **made}, case.seed))
        other.used, other.met = self.world.used, self.world.met
        return Probe(other)

    def irregular(self) -> Probe:
        """Without ties, at which a change of rounding may rightly change a choice of action."""
        rng = np.random.default_rng(0)
        return self.changed(lambda x: x + rng.uniform(-0.1, 0.1, x.shape) * (largest(x) or 1))

    def whole(self) -> Probe | None:
        """On whole numbers small enough that their products fit in int64, if the ranges allow."""

        def rounded_off(x: Any) -> Any:
            size = largest(x)
            return np.rint(x if size == 0 or 1 <= size < 2**30 else x / size * min(size + 3, 2**30))

        made = self.changed(rounded_off)
        tables = [x for x in made.arguments().values() if isinstance(x, np.ndarray)]
        return made if all((x == np.rint(x)).all() for x in tables) else None

    def error(self, result: Table) -> tuple[Any, float]:
        """The distance from the exact value, or a bound on it that is small enough; and its limit."""
        world, trace = self.world, self.world.problem.trace
        if world.case.entries > EXACT_ENTRIES["traced" if trace else "called"]:
            return 0, 0
        limit = self.rounding()
        if trace is None:
            other = self.irregular()
            return other.distance(other.strictly(other.arguments())[0]), other.rounding()
        estimate = rounded(trace.outputs[0], world.case)
        bound = abs(result - estimate.value) + estimate.error
        if estimate.fragile or (bound <= limit).all():
            return 0, limit
        return self.distance(result), limit

    def distance(self, result: Table) -> Any:
        from vrcheck.falsify.exactly import Exactly  # python-flint is slow to import
        from vrcheck.falsify.number import plain

        world = self.world
        try:
            value = Exactly(world.problem, world.case, world.problem.trace).result({})
        except (Exception, Inexact):
            return 0  # no exact value can be had
        return abs(plain(result) - plain(value)).astype(float)
