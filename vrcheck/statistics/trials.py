"""The MDPs, discounts and budgets on which an algorithm is tried."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from vrcheck.claims.evidence import Settings
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.mdp.instances import five_state, random_mdp
from vrcheck.mdp.model import MDP
from vrcheck.statistics.budgeted import SMALLEST_BUDGET, Trial
from vrcheck.statistics.experiment import Array, effort_of
from vrcheck.statistics.ranges import Range, corners, range_of

GIVEN = "the given MDP"
GAMMAS = (0.0, 0.5, 0.8, 0.95, 0.99)
LARGEST_BUDGET, LARGEST_GIVEN_BUDGET = 8192, 100_000  # unless the subject's range starts higher
LARGEST_REWARD = 1e6  # where an infinite range is cut


def trials(subject: Subject, settings: Settings) -> Iterator[list[Trial]]:
    """A list for each budget, smallest first: the given MDP, then the rest in a random order."""
    ranges = _ranges(subject)
    rewards, discounts = ranges["r"].cut(LARGEST_REWARD), ranges["gamma"]
    ends = (discounts.low, min(discounts.high, max(GAMMAS[-1], discounts.low)))
    gammas = sorted(float(x) for x in {*GAMMAS, *ends} if x in discounts and x < 1)
    if not gammas:
        raise InvalidInput(f"{subject.name}: ranges['gamma'] holds no discount below 1")
    mdps = [each for gamma in gammas for each in _mdps(gamma, rewards).items()]
    choices, first = list(product(mdps, corners(subject))), []
    if isinstance(settings.mdp, MDP) and not outside(subject, settings.mdp):
        first = [((GIVEN, settings.mdp.floats()), corners(subject)[0])]

    budgets = budgets_of(subject)
    largest = LARGEST_BUDGET if budgets.high == math.inf else LARGEST_GIVEN_BUDGET
    high = min(budgets.high, max(largest * effort_of(settings), budgets.low))
    rng = np.random.default_rng(settings.seed)
    for budget in np.unique(replace(budgets, high=high).at(np.linspace(0, 1, 4))).tolist():
        chosen = first + [choices[i] for i in rng.permutation(len(choices))]
        yield [Trial(subject, mdp, budget, values, name) for (name, mdp), values in chosen]


def budgets_of(subject: Subject) -> Range:
    return range_of(subject, "budget", Range(SMALLEST_BUDGET, math.inf, whole=True), least=1)


def outside(subject: Subject, mdp: MDP) -> str | None:
    """Why the subject claims nothing of this MDP, if it does not."""
    values = {"r": (mdp.r.min(), mdp.r.max()), "gamma": (mdp.gamma,)}
    for name, allowed in _ranges(subject).items():
        for x in map(float, values[name]):
            if x not in allowed:
                return f"{name}={x:g} lies outside ranges[{name!r}]={allowed.low, allowed.high}"
    return None


def _ranges(subject: Subject) -> dict[str, Range]:
    return {
        "r": range_of(subject, "r", Range(-1, 1)),
        "gamma": range_of(subject, "gamma", Range(0, 1), least=0),
    }


def _mdps(gamma: float, rewards: Range) -> dict[str, MDP]:
    """What defeats a bound: bias, the largest noise, a maximum over many entries, a rare jump."""

    def fork(actions: int, p: float) -> tuple[Array, Array]:
        P = np.zeros((3, actions, 3))
        P[0, :, 1], P[0, :, 2], P[1, :, 1], P[2, :, 2] = p, 1 - p, 1, 1
        return P, np.repeat([[0.5], [1], [0]], actions, axis=1)

    hard, dense = five_state(max(gamma, 0.5)), random_mdp(6, 3, gamma, rng=0)
    models = {
        "one state with the highest reward": ([[[1]]], [[1]]),
        "one state with the lowest reward": ([[[1]]], [[0]]),
        "a coin": (np.full((2, 1, 2), 0.5), [[0], [1]]),
        "a fork with 32 actions": fork(32, 0.5),
        "a fork with a rare branch": fork(2, 0.01),
        "the five-state instance": (hard.P, hard.r),
        "a random MDP": (dense.P, dense.r),
    }
    return {
        name: MDP(P, rewards.low + (rewards.high - rewards.low) * np.asarray(r, float), gamma)
        for name, (P, r) in models.items()
    }
