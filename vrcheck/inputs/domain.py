"""The free inputs of a law and its subject, and the set that each ranges over."""

import math
from dataclasses import dataclass, replace
from typing import Any

from vrcheck.claims.law import Law
from vrcheck.claims.subject import Ranges, Subject, is_whole
from vrcheck.errors import InvalidInput
from vrcheck.trace.graph import KERNEL, TABLE, Axes


@dataclass(frozen=True)
class Input:
    axes: Axes = ()
    dtype: str = "real"  # as in the graph; an input with the axes of a kernel is stochastic
    low: float = -math.inf
    high: float = math.inf
    open_low: bool = False
    open_high: bool = False

    def conditions(self, x: Any) -> list[Any]:
        """That x is in range, in any arithmetic."""
        low = [x > self.low if self.open_low else x >= self.low] if self.low > -math.inf else []
        high = [x < self.high if self.open_high else x <= self.high] if self.high < math.inf else []
        return low + high

    def within(self, low: float, high: float) -> Input:
        low, high = (x if isinstance(x, int) else float(x) for x in (low, high))
        if self.dtype == "int":
            low = math.ceil(low) if low > -math.inf else low
            high = math.floor(high) if high < math.inf else high
        return replace(self, low=low, high=high)

    @property
    def empty(self) -> bool:
        return self.low > self.high or (self.low == self.high and (self.open_low or self.open_high))

    def describe(self, name: str) -> str:
        low = f"{self.low:.12g} {'<' if self.open_low else '≤'} " * (self.low > -math.inf)
        high = f" {'<' if self.open_high else '≤'} {self.high:.12g}" * (self.high < math.inf)
        return f"{low}{name}{high}" if low or high else f"any {name}"


Domain = dict[str, Input]

TABLES = ("q", "q2", "q_above", "anchor", "T_anchor")
STANDARD: Domain = {
    "gamma": Input(low=0, high=1, open_high=True),
    "P": Input(KERNEL),
    **dict.fromkeys((*TABLES, "r"), Input(TABLE)),
    "c": Input(),
    "lam": Input(low=0, high=1, open_low=True),
    "k": Input(dtype="int", low=1),
    "policy": Input(("S",), "A"),
    "s": Input(dtype="S"),
    "a": Input(dtype="A"),
    "kernel": Input(KERNEL),
}
DRAW = Input(TABLE, "S")  # the inputs "draw0", "draw1", ..., as many as are asked for
DEFAULT_RANGES: dict[str, Ranges] = {"solver": {"gamma": (0, 0.99), "r": (-1, 1)}}


def key(parameter: str) -> str:
    """The input that holds a subject's parameter, whose name may be taken."""
    return f"{parameter}′" if parameter in ("S", "A", *STANDARD) else parameter


def subject_domain(subject: Subject | None) -> Domain:
    """Where the subject may be called."""
    if subject is None:
        return dict(STANDARD)
    for name in subject.state:
        if name in ("S", "A", *STANDARD):
            raise InvalidInput(f"{subject.name}: the laws use the name {name!r}; rename that table")
    domain = STANDARD | dict.fromkeys(subject.state, Input(TABLE))
    for name, (low, high) in {
        **DEFAULT_RANGES.get(subject.kind.name, {}),
        **subject.ranges,
    }.items():
        if name in subject.parameters:
            whole = is_whole(subject.declared[name])
            domain[key(name)] = Input(dtype="int" if whole else "real").within(low, high)
            continue
        for each in (*TABLES, *subject.state) if name == "q" else (name,):
            made = domain[each].within(low, high)
            # An update may be claimed beyond λ = 1, but γ = 1, λ = 0 and k = 0 stay excluded.
            if name == "gamma":
                made = replace(made, low=max(low, 0), high=min(high, 1), open_high=high >= 1)
            elif name in ("lam", "k"):
                floor = STANDARD[name].low
                made = replace(made, low=max(made.low, floor), open_low=name == "lam" and low <= 0)
            domain[each] = made
    return domain


def domain_of(law: Law, subject: Subject | None) -> Domain:
    """A law's ranges narrow the subject's, or bring in numbers of its own."""
    domain = subject_domain(subject)
    for name in law.tables:
        if subject and name in (*subject.state, *subject.parameters):
            raise InvalidInput(f"{subject.name} and the law {law.name} both name {name!r}")
        domain[name] = Input(TABLE)
    for name, (low, high) in law.ranges.items():
        if name not in domain:
            whole = name in law.signature and is_whole(law.signature[name])
            domain[name] = Input(dtype="int" if whole else "real")
        for each in TABLES if name == "q" else (name,):
            old = domain[each]
            domain[each] = replace(
                old.within(max(low, old.low), min(high, old.high)),
                open_low=old.open_low and low <= old.low,
                open_high=old.open_high and high >= old.high,
            )
    return domain
