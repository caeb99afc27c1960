"""The input `code` of a law about floats: the subject's calls, with nothing copied or hidden."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Table
from vrcheck.claims.relation import Relation, at_most
from vrcheck.falsify.case import Case
from vrcheck.falsify.floats import Floats, Problem, largest
from vrcheck.falsify.outcome import Broken, Inexact
from vrcheck.falsify.settle import settle
from vrcheck.inputs.domain import Input
from vrcheck.mdp.model import MDP
from vrcheck.trace.graph import KERNEL
from vrcheck.trace.rounding import rounded
lazy from vrcheck.falsify.exactly import exactly
lazy from vrcheck.falsify.number import plain

Arguments = dict[str, Any]
Results = tuple[Any, ...]
Change = Callable[[Any], Any]

WHOLE = 2**40  # the largest int64 entry tried; near 2⁶³ even q − anchor would wrap
EXACT_ENTRIES = {"traced": 3000, "called": 40}  # of the kernel; beyond, exact values cost too much


def another(case: Case, name: str, wanted: Input | None) -> Any:
    x = case[name]
    if wanted is None:  # a draw
        first, last = case.successor(0), case.successor(case.support[0] - 1)
        return np.where(x == first, last, first)
    if wanted.axes == KERNEL:  # every draw stays possible
        return (x + np.roll(x, 1, axis=2)) / 2
    if wanted.dtype in ("S", "A"):
        return (x + 1) % case[wanted.dtype]
    if wanted.axes:
        return np.clip(x[::-1, ::-1] + (largest(x) or 1) / 2, wanted.low, wanted.high)
    moved = (x + 1, x - 1) if wanted.dtype == "int" else (x / 2, x + 0.25, x * 1.01, x * 0.99)
    return next((y for y in moved if y != x and all(wanted.conditions(y))), x)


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

    def arguments(self, change: Change = np.asarray, names: Sequence[str] = ()) -> Arguments:
        """Fresh inputs, with every array changed, or the named ones."""
        made = self.world.arguments(self.world.inputs)
        for name in names or list(made):
            if isinstance(x := made[name], np.ndarray):
                made[name] = change(x)
            elif isinstance(x, MDP):
                made[name] = x.replace(P=change(x.P), r=change(x.r))
        return made

    def written_over(self, old: Arguments) -> Arguments:
        """This case's inputs, held in the very arrays and MDP of an earlier call."""
        new = self.arguments()
        for name, x in self.arrays(new).items():
            self.arrays(old)[name][...] = x
        if "mdp" in old:
            old["mdp"].gamma = new["mdp"].gamma
        return new | {name: x for name, x in old.items() if isinstance(x, np.ndarray | MDP)}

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
        """A fixed point of f at the scale of this MDP's values."""
        mdp = self.world.mdp
        scale = max(largest(mdp.r), 1) / (1 - mdp.gamma)
        self.world.assume(scale < 1e6 and largest(start) < 1e3 * scale)
        met = len(self.world.met)
        settled = settle(f, start, 4 * scale, steps=40 if start.size < 100 else 15)
        del self.world.met[met:]  # the way there says nothing about the rounding here
        return settled

    def drift(self, settled: Table, gap: float) -> float:
        """How far off that may be. It is worked out in full only if the gap makes that matter."""
        # So much is left by a residual at rounding level, if f goes a thousandth of T's way.
        trace, slack = self.world.problem.trace, 2**10 * self.rounding(largest(settled))
        if trace is None or gap <= slack:
            return slack
        noise = rounded(trace.outputs[0], self.world.case.but({"q": settled})).error.max()
        return float(slack + 2**10 * noise / (1 - self.world.mdp.gamma))

    def changed(self, change: Change, names: Sequence[str] = ()) -> Probe:
        """The same subject, on a case whose tables, or the named ones, have been changed."""
        case, domain = self.world.case, self.world.domain
        made = {
            name: np.clip(change(case[name]), domain[name].low, domain[name].high)
            for name in names or case.tables(domain)
            if name != "c"
        }
        return self.but(made)

    def but(self, changes: dict[str, Any], problem: Problem | None = None) -> Probe:
        other = Floats(problem or self.world.problem, self.world.case.but(changes))
        other.used, other.met = self.world.used, self.world.met
        return Probe(other)

    @cached_property
    def others(self) -> dict[str, Any]:
        """Another value for each input that the subject has used."""
        case, domain = self.world.case, self.world.domain
        return {name: another(case, name, domain.get(name)) for name in self.world.used}

    def neighbours(self) -> Iterator[tuple[str, Probe]]:
        """Cases that differ from this one in a single input. Traced code has no state to probe."""
        for name, x in self.others.items() if self.world.problem.trace is None else ():
            if not np.array_equal(x, self.world.case[name]):
                yield name, self.but({name: x})
        if "k" in self.others:  # the next step of a run, as far as k shows
            moved = {"k", *self.world.case.tables(self.world.domain)}
            yield "the tables", self.but({n: x for n, x in self.others.items() if n in moved})
        if "q" in self.others:  # and one that a cache may take for the same
            q = self.world.case["q"]
            yield "q", self.but({"q": q + (self.others["q"] - q) * 2**-32})

    def unused(self) -> Probe | None:
        """This case, for a copy of the subject that has never been called."""
        problem = self.world.problem
        if problem.unused is None:
            return None
        return self.but({}, replace(problem, subject=pickle.loads(problem.unused)))

    def afar(self) -> Probe:
        return self.but(self.others)

    def irregular(self) -> Probe:
        """Without ties, at which a change of rounding may rightly change a choice of action."""
        rng = np.random.default_rng(0)
        return self.changed(lambda x: x + rng.uniform(-0.1, 0.1, x.shape) * (largest(x) or 1))

    def wholes(self) -> Iterator[tuple[list[str], Probe]]:
        """Cases in which all of the subject's tables are whole numbers, or just one is."""

        def rounded_off(x: Any) -> Any:
            size = largest(x)
            return np.rint(x if size == 0 or 1 <= size < WHOLE else x / size * min(size + 3, WHOLE))

        tables = [n for n in self.world.case.tables(self.world.domain) if n in self.world.inputs]
        for names in [tables] * bool(tables) + [[name] for name in tables if len(tables) > 1]:
            made = self.changed(rounded_off, names)
            if not any((made.world.case[name] % 1).any() for name in names):  # as a range may
                yield names, made

    def error(self, result: Table) -> tuple[Any, float]:
        """The distance from the exact value (0 if it is surely small), and its limit."""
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
        try:
            with exactly(self.world.problem, self.world.case) as world:
                value = world.result({})
        except Exception, Inexact:
            return 0  # no exact value can be had
        return abs(plain(result) - plain(value)).astype(float)
