"""The schedules are those that the theorems ask for, and cost what is claimed."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from hypothesis import strategies as st

from vrcheck.algorithms.learning import vrql
from vrcheck.bounds.schedules import (
    Schedule,
    epochs_for,
    q_learning_steps,
    two_phase_schedule,
    vrql_schedule,
)
from vrcheck.bounds.vrql import PAPER, THM3
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, below, equal
from vrcheck.falsify.property import forall
from vrcheck.simulate.api import simulate

from ..distributions import among, interval, iv
from .instances import DELTAS, HALF, coin


def rounded_up(count: int, real: Any, says: str) -> Iterator[Relation]:
    yield at_most(real, count, f"{says} is enough")
    yield below(count - 1, real, f"{says} is not too large")


def as_in_eq4(
    schedule: Schedule, h: Fraction, D: int, delta: Fraction, slides: bool = False
) -> Iterator[Relation]:
    ratio = 8 * schedule.epochs * D / delta
    L, length_log = iv.log(interval(ratio)), iv.log(interval(ratio / h if slides else ratio))
    yield from rounded_up(schedule.epoch_length, interval(schedule.c1 / h**3) * length_log, "K")
    for m, N in enumerate(schedule.recenter, 1):
        yield from rounded_up(N, interval(schedule.c2 * 4**m / h**2) * L, f"N_{m}")


@forall(
    h=among("1/2 1 1/100 1e-9"),
    D=st.sampled_from([1, 10, 10**6]),
    delta=DELTAS,
    M=st.integers(1, 4),
    slides=st.booleans(),
    examples=[{"h": Fraction(1, 10**9), "D": 10, "delta": HALF, "M": 2, "slides": True}],
    cases=20,
)
def eq4(h: Fraction, D: int, delta: Fraction, M: int, slides: bool) -> Iterator[Relation]:
    schedule = vrql_schedule(1 - h, D, delta, M, slides=slides)
    L = iv.log(interval(8 * M * D / delta))
    yield at_most(2 * iv.log(L / interval(h**2)), schedule.c1, "c₁ ≥ 2 ln(L/(1 − γ)²)")
    yield from as_in_eq4(schedule, h, D, delta, slides)
    for phase in two_phase_schedule(1 - h, D, delta, 1, HALF**M, slides=slides):
        yield from as_in_eq4(phase, h, D, delta / 2, slides)


@forall(ratio=among("1/2 1 2 2001/1000 3 4 1025"))
def fewest_epochs(ratio: Fraction) -> Iterator[Relation]:
    M = epochs_for(ratio, 1)
    yield at_most(max(ratio, 2), 2**M, "M is enough, and at least 1")
    yield below(2 ** (M - 1), max(ratio, 2), "M is not too large")


@forall(M=st.integers(1, 3))
def samples_spent(M: int) -> Relation:
    schedule = vrql_schedule(HALF, 2, HALF, M, c1=HALF, c2=HALF, strict=False)
    run = simulate(vrql(schedule), coin(HALF).floats(), rng=0, driver="reference")
    return equal(run.samples, schedule.samples, "a run draws KM + ΣN_m matrix samples")


@forall(
    gamma=among("1/2 0 99/100"),
    eps=among("1/2 1/100"),
    examples=[{"gamma": HALF, "eps": HALF}],
    cases=3,
)
def fewest_steps(gamma: Fraction, eps: Fraction) -> Iterator[Relation]:
    sizes = {"sigma": 1, "span": 2, "initial": 3}
    k = q_learning_steps(gamma, 10, HALF, eps, **sizes)
    enough, short = (THM3.enclose(gamma=gamma, D=10, delta=HALF, k=n, **sizes) for n in (k, k - 1))
    yield at_most(enough[1], eps, "that many steps give error ε")
    yield below(eps, short[1], "fewer do not")


CLAIMS = [
    Claim(
        "vrql.eq4",
        [eq4, fewest_epochs, samples_spent],
        "VRQL takes K = ⌈c₁L/(1 − γ)³⌉ steps and N_m = ⌈c₂·4^m·L/(1 − γ)²⌉ recentering samples "
        "in each of M = max(1, ⌈log₂(b₀/ε)⌉) epochs, and so draws KM + ΣN_m matrix samples",
        f"{PAPER}, eq. (4) of the slides",
    ),
    Claim(
        "vrql.ql.steps",
        [fewest_steps],
        "Q-learning is given the fewest steps for which Theorem 3 promises error ε",
        THM3.source,
    ),
]
