"""Broken algorithms, which the statistical tests must reject, and the settings that they share.

A control is a change to an experiment's inputs, under the name by which results speak of it.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from vrcheck.algorithms.operators import Operator, Table
from vrcheck.bounds.schedules import Schedule
from vrcheck.mdp.model import MDP

DELTA = 0.1


def separate_samples(
    q: Table,
    T_hat: Operator,
    draw: Callable[[], Operator],
    lam: Any,
    anchor: Table,
    T_anchor: Table,
) -> Table:
    """V_k with a draw of its own for the anchor, so that the noise adds instead of cancelling."""
    return (1 - lam) * q + lam * (T_hat(q) - draw()(anchor) + T_anchor)


def growing_by(growth: int, schedule: Schedule) -> Schedule:
    """The schedule with N_m ∝ growth^m in place of 4^m, from the same N_1."""
    sizes = (-(-n * growth**i // 4**i) for i, n in enumerate(schedule.recenter))
    return replace(schedule, recenter=tuple(sizes))


SEPARATE = {"separate samples in the two T̂_k": {"step": separate_samples}}
CONSTANT = {"a constant N_m": {"growth": 1}}
DOUBLING = {"N_m ∝ 2^m": {"growth": 2}}
FEWER = {"a thousandth of the samples": {"share": 1e-3}}
REUSED = {"one sample for every step": {"reused": True}}
UNDAMPED = {"a step size of 1/2": {"stepsize": 0.5}}


def displaced(mdp: MDP, q_star: Table, b: Any) -> Table:
    """A table b away from θ*, up where there is a reward and down elsewhere, for the most noise."""
    return q_star + np.where(mdp.r > 0, b, -b)
