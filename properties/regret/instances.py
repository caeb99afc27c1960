"""What the claims about episodic MDPs are tried on."""

from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.mdp.episodic_examples import HALF, QUARTER, example_3
from vrcheck.strategies import episodic_mdps

Case = dict[str, Any]

COIN = {0: HALF, 1: HALF}  # a reward law
UNIFORM = [HALF, HALF]  # a row of P

exact_mdps = partial(episodic_mdps, exact=True)

# Cases to try first. All are time-homogeneous, and totally bounded from every state.
ONE_TOSS: Case = {"mdp": EpisodicMDP([[[1]]], [[COIN]], 1), "policy": np.zeros((1, 1), int)}
MISSED_PRIZE: Case = {  # w* > 0 = w^π
    "mdp": EpisodicMDP([[UNIFORM] * 2, [[1, 0]] * 2], [[0, 0], [0, 1]], 2),
    "policy": np.zeros((2, 2), int),
}
UNEVEN: Case = {  # w^π > 0 = w* at the second step, and no symmetry
    "mdp": EpisodicMDP(
        [[[QUARTER, 3 * QUARTER], UNIFORM], [[1, 0], UNIFORM]],
        [[Fraction(1, 3), {0: QUARTER, QUARTER: 3 * QUARTER}], [0, Fraction(1, 3)]],
        3,
        start=None,
    ),
    "policy": np.array([[1, 0], [0, 1], [0, 0]]),
}
PLAYED = [ONE_TOSS, MISSED_PRIZE, UNEVEN]
UNPLAYED = [{"mdp": case["mdp"]} for case in PLAYED]
# The tail bounds exceed 1 until the horizon is long. This policy gambles until the last step.
GAMBLING = {"mdp": example_3(horizon=16), "policy": np.array([[1, 0]] * 15 + [[0, 0]])}
