"""How many samples the theorems ask for. No size is ever rounded to the unsafe side."""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from sympy import sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound, outside_domain
from vrcheck.bounds.rounding import ceiling, enclose, rational
from vrcheck.errors import InvalidInput

Number = Any  # an int, a float or a Fraction
MOST_EPOCHS = 4096  # enough for the ratio of any two floats


@dataclass(frozen=True)
class Schedule:
    """The epochs of VRQL: each draws N_m matrix samples to recenter, then takes K steps."""

    epoch_length: int
    recenter: tuple[int, ...]
    c1: Number
    c2: Number
    unmet: tuple[str, ...] = ()  # the hypotheses that it breaks, if that was allowed

    @property
    def epochs(self) -> int:
        return len(self.recenter)

    @property
    def samples(self) -> int:
        return self.epoch_length * self.epochs + sum(self.recenter)


def vrql_schedule(
    gamma: Number,
    pairs: int,
    delta: Number,
    epochs: int,
    *,
    c1: Number | None = None,
    c2: Number | None = None,
    slides: bool = False,
    strict: bool = True,
) -> Schedule:
    """Theorem 1's schedule for D = `pairs`.

    Left out, c₁ is 64 unless the horizon is so long as to need more, and c₂ is the least whole
    number that goes with it. `slides` takes the slides' longer epochs. Constants outside the
    theorem are an error, unless `strict` is False.
    """
    values = checked(gamma=gamma, D=pairs, delta=delta, M=epochs)
    stated = vrql.THM1.constants
    if c2 is None:
        solvable = c1 is not None and not vrql.THM1.unmet(c1=c1, c2=10**9)
        c2 = ceiling(vrql.least_c2, {"c1": c1}) if solvable else stated[v.c2]
    if c1 is None:
        c1 = max(stated[v.c1], ceiling(2 * vrql.short_horizon.lts, values))
    return _schedule(vrql.THM1, values | checked(c1=c1, c2=c2), slides, strict)


def refining_schedule(
    gamma: Number, pairs: int, delta: Number, epochs: int, *, slides: bool = False
) -> Schedule:
    """Proposition 1's schedule, which halves the error of a start within r_max/√(1 − γ)."""
    constants = {each.name: value for each, value in vrql.EQ9.constants.items()}
    values = checked(gamma=gamma, D=pairs, delta=delta, M=epochs)
    return _schedule(vrql.EQ9, values | constants, slides, strict=True)


def two_phase_schedule(
    gamma: Number, pairs: int, delta: Number, r_max: Number, eps: Number, *, slides: bool = False
) -> tuple[Schedule, ...]:
    """VRQL down to r_max/√(1 − γ) and, if ε is less, again from there. Each phase gets δ/2."""
    values = checked(gamma=gamma, delta=delta, r_max=r_max, eps=eps)
    share = rational("delta", delta) / 2
    first = max(1, _halvings(enclose(1 / sqrt(v.h), values)[1]))
    second = _halvings(enclose(v.r_max / (v.eps * sqrt(v.h)), values)[1])
    phases = [vrql_schedule(gamma, pairs, share, first, slides=slides)]
    if second:
        phases.append(refining_schedule(gamma, pairs, share, second, slides=slides))
    return tuple(phases)


def epochs_for(b0: Number, eps: Number) -> int:
    """The least M with b₀/2^M ≤ ε, but at least 1: the start may be further than b₀ from θ*."""
    checked(b=b0, eps=eps)
    return max(1, _halvings(rational("b0", b0) / rational("eps", eps)))


def q_learning_steps(
    gamma: Number,
    pairs: int,
    delta: Number,
    eps: Number,
    *,
    sigma: Number,
    span: Number,
    initial: Number,
) -> int:
    """The fewest steps after which Theorem 3 gives error ε. `initial` is ‖θ_1 − θ*‖."""
    values = checked(gamma=gamma, D=pairs, delta=delta, span=span)
    values |= {"sigma": sigma, "initial": initial}
    target = rational("eps", checked(eps=eps)["eps"])

    def reached(steps: int) -> bool:
        return enclose(vrql.THM3.limit, values | {"k": steps})[1] <= target

    short, enough = 0, 1
    while not reached(enough):
        short, enough = enough, enough * 2**16
    while enough - short > max(1, enough >> 64):  # the last bits of a vast count do not matter
        middle = (short + enough) // 2
        short, enough = (short, middle) if reached(middle) else (middle, enough)
    return enough


def value_iteration_steps(gamma: Number, r_max: Number, eps: Number) -> int:
    """The iterations from 0 that give error ε."""
    values = checked(gamma=gamma, r_max=r_max, eps=eps)
    return max(0, ceiling(vrql.iterations, values)) if r_max else 0


def checked(**values: Number) -> dict[str, Number]:
    """The values, if each lies in the domain of the quantity of that name."""
    for broken in outside_domain([getattr(v, name) for name in values], values):
        raise InvalidInput(f"the bounds need {broken}")
    return values


def _schedule(theorem: Bound, values: dict[str, Number], slides: bool, strict: bool) -> Schedule:
    if values["M"] > MOST_EPOCHS:
        raise InvalidInput(f"{values['M']} epochs are more than the limit of {MOST_EPOCHS}")
    if strict:
        theorem.require(**values)
    length = v.least_length.xreplace({v.L: v.slides_log}) if slides else v.least_length
    recenter = tuple(ceiling(v.N_m(m, v.c2, v.L), values) for m in range(1, int(values["M"]) + 1))
    unmet = tuple(theorem.unmet(**values))
    return Schedule(ceiling(length, values), recenter, values["c1"], values["c2"], unmet)


def _halvings(ratio: Fraction) -> int:
    """The least n ≥ 0 with ratio ≤ 2ⁿ."""
    return max(0, math.ceil(ratio) - 1).bit_length()
