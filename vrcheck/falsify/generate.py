"""Cases built around what breaks tabular code, smallest first.

NumPy draws them, a hundred times faster than Hypothesis would, and all of a subject's laws share
them. They depend on the seed and the domain alone.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from vrcheck.falsify.case import Case
from vrcheck.falsify.values import Shape, Values, extremes
from vrcheck.trace.graph import KERNEL

# How many cases of each class of shapes a law gets by default.
COUNTS = {"tiny": 160, "small": 140, "medium": 24, "corridor": 4, "large": 4}
CLASSES = (*COUNTS, "tame", "marked", "given", "own")  # each has its own random numbers
FURTHER = 6  # times as many
LARGE = [(2, 130), (130, 2), (3, 300), (260, 1), (33, 33), (70, 3), (520, 1), (101, 24)]
MARKED = 4  # sizes
NUDGED = 5  # states of one case


@dataclass
class Generator(Values):
    made: dict[tuple[str, int], Case] = field(default_factory=dict)

    def cases(self, effort: float, done: float = 0) -> Iterator[Case]:
        """`effort` times the usual number, but for those that a search of effort `done` has had."""
        for name, count in COUNTS.items():
            for n in range(math.ceil(count * done), math.ceil(count * effort)):
                yield self.numbered(name, n)

    def tame_cases(self, effort: float) -> Iterator[Case]:
        """Large cases are few, so these have no tie or zero that could hide a fault."""
        for n, shape in enumerate(LARGE[: math.ceil(len(LARGE) * effort)]):
            yield self.numbered("tame", n, shape)
        sizes = sorted({int(x) + 1 for x in self.marks if 6 <= x <= 2048 and x == int(x)})
        for n, shape in enumerate(x for size in sizes[:MARKED] for x in ((size, 1), (2, size))):
            yield self.numbered("marked", n, shape)

    def numbered(self, name: str, n: int, tame: Shape | None = None) -> Case:
        case = self.made.get((name, n))
        if case is None:
            self.restart(name, n, tame is not None)
            case = self.case(tame or self.shape(name, n))
            case = self.corridor(case, lured=n % 3 == 2) if name == "corridor" else case
            if tame or n < COUNTS[name] or case.entries < 500:  # or gigabytes would be held
                self.made[name, n] = case
        return case

    def restart(self, name: str, n: int, tame: bool = False) -> None:
        self.rng, self.tame = np.random.default_rng((self.seed, CLASSES.index(name), n)), tame

    def cases_on(self, mdp: Any, count: int) -> Iterator[Case]:
        """Cases on a given MDP, with tables of the size of its values."""
        fixed = {"P": mdp.P, "r": mdp.r, "gamma": mdp.gamma}
        for n in range(count):
            self.restart("given", n)
            yield self.case(mdp.r.shape, fixed, abs(mdp.r).max() / (1 - mdp.gamma) ** (n % 2))

    def completed(self, case: Case) -> Case:
        """A shared case, with the inputs that only this domain has."""
        missing = [name for name in self.domain if name not in case]
        if not missing:
            return case
        self.restart("own", case.seed)
        whole = self.case(case.shape, case, None if self.one_in(5) else abs(case["q"]).max())
        return case.but({name: whole[name] for name in missing})

    def nudged(self, case: Case) -> Iterator[Case]:
        """Tables that differ a little in one entry, which is the best or the worst of its state.

        A slope may be wrong in one direction of hundreds, and a random pair would seldom find it.
        """
        q, wanted = case["q"], self.domain["q"]
        step = (np.ptp(q) or abs(q).max() or 1) / 2**10
        states = range(0, len(q), math.ceil(len(q) / NUDGED))
        for entry in dict.fromkeys((s, a) for s in states for a in (q[s].argmax(), q[s].argmin())):
            low, high = q.copy(), q.copy()
            low[entry] = max(q[entry] - step, wanted.low)
            high[entry] = min(q[entry] + step, wanted.high)
            yield case.but({"q": low, "q2": high, "q_above": high})

    def shape(self, name: str, n: int) -> Shape:
        if name == "tiny":
            return ((1, 1), (1, 2), (2, 1), (2, 2), (1, 2), (2, 2), (2, 3), (3, 2))[n % 8]
        if name == "small":
            return self.pick(range(1, 8)), self.pick(range(1, 7))
        if name == "medium":
            S, A = self.pick(range(7, 41)), self.pick(range(7, 41))
            return self.pick([(S, S), (S, A), (S, 2), (3, A), (1, A)])
        if name == "corridor":
            return self.pick(range(8, 60)), 2 + n % 2
        return LARGE[n % len(LARGE)]

    def case(self, shape: Shape, fixed: Any = (), scale: float | None = None) -> Case:
        size: dict[Any, int] = {"S": shape[0], "A": shape[1]}
        if scale is None:  # large cases are few, so most keep to ordinary values
            scale = 1.0 if min(shape) * max(shape) > 100 and not self.one_in(4) else self.scale()
        alike, extreme = not self.one_in(5), self.one_in(7)
        case = Case({**size, **dict(fixed)}, int(self.rng.integers(2**63)))
        for name, wanted in self.domain.items():
            own = scale if alike or fixed else self.scale()
            if name in case:
                continue
            if wanted.axes == KERNEL:
                case[name] = self.kernel(*shape)
            elif wanted.dtype in size:
                index = self.rng.integers(size[wanted.dtype], size=[size[a] for a in wanted.axes])
                case[name] = index if wanted.axes else int(index)
            elif wanted.axes:
                case[name] = self.table(shape, own, wanted, case.get("q") if name != "r" else None)
            elif extreme and name != "c" and (ends := extremes(wanted)):
                case[name] = self.pick(ends)
            elif name == "c":
                width = self.domain["q"].high - self.domain["q"].low
                case[name] = float(self.pick((1, -1, self.rng.normal())) * min(own or 1, width / 4))
            else:
                case[name] = (
                    self.count(name, wanted) if wanted.dtype == "int" else self.number(wanted)
                )
        if self.one_in(7) and not fixed:  # as a person would type them
            for name in case.tables(self.domain):
                whole = np.rint(1.5 * self.rng.standard_normal(np.shape(case[name])))
                case[name] = np.clip(whole, self.domain[name].low, self.domain[name].high) + 0.0
        self.relate(case, bool(fixed))
        for x in case.values():
            if isinstance(x, np.ndarray) and not fixed:
                x.flags.writeable = False
        return case

    def corridor(self, case: Case, lured: bool) -> Case:
        """One action leads on, at a small cost or none, to a goal that planning is slow to see."""
        (S, A), wanted = case.shape, self.domain["r"]
        onward = np.arange(A) == self.pick((A - 1, self.rng.integers(A, size=(S, 1))))
        states = np.broadcast_to(np.arange(S)[:, None], (S, A))
        following = np.where(
            onward, states + 1, self.pick((states, states, states - 1, 0 * states))
        )
        r = np.where(states == S - 1, 1, -self.pick((0, 1e-3)) * onward)
        if lured:  # the others pay more at once, and end in state 0
            following = np.where(onward | (states == S - 1), states + 1, 0) * (states > 0)
            r = np.where(states == S - 1, self.pick((0.03, 0.08)), ~onward * (states > 0))
        r = r - r.min() if wanted.low >= 0 else r
        P = np.eye(S)[following.clip(0, S - 1)]
        return case.but({"P": P, "r": r.clip(wanted.low, wanted.high), "gamma": self.far(case)})

    def far(self, case: Case) -> float:
        """A discount that sees far, if the domain has one."""
        return 0.99 if all(self.domain["gamma"].conditions(0.99)) else float(case["gamma"])

    def relate(self, case: Case, fixed: bool) -> None:
        """In a real run tables near θ*, λ follows k, and T_anchor is T(anchor)."""

        def fit(name: str, x: Any) -> None:
            wanted = self.domain[name]
            case[name] = np.minimum(np.maximum(x, max(wanted.low, -1e100)), min(wanted.high, 1e100))

        def discounted(q: Any) -> Any:
            return case["gamma"] * (case["P"] @ q.max(axis=1))

        if self.one_in(3.5) and not fixed:
            fit(
                "r", (case["q"] if self.one_in(2) else self.near(case["q"])) - discounted(case["q"])
            )
        elif self.one_in(5) and not fixed:  # a reward for ever is worth about as much as one now
            case["gamma"] = self.pick((case["gamma"], self.far(case)))
            stays = np.einsum("sas->sa", case["P"])
            fit("r", case["r"] * np.minimum(1, 3 * (1 - case["gamma"] * stays)))
        if self.one_in(6):
            k = case["k"]
            lam = self.pick((1 / k, 1 / (1 + (1 - case["gamma"]) * k), 1 / (k + 1), k**-0.5))
            lam *= self.pick((1, 1 - 10 ** self.rng.uniform(-9, -2)))
            case["lam"] = lam if all(self.domain["lam"].conditions(lam)) else case["lam"]
        if self.one_in(3):
            fit("T_anchor", case["r"] + discounted(case["anchor"]))
        fit("q_above", case["q"] + abs(case["q_above"] - case["q"]))
        case["q_above"] = np.maximum(case["q_above"], case["q"])
