import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from tests.faults.budgeted import (
    OUT_OF_BOUNDS,
    one_draw_too_many,
    q_learning,
    q_learning_bound,
    sometimes_gives_up,
)
from vrcheck.claims.evidence import Settings
from vrcheck.claims.kinds import algorithm
from vrcheck.errors import InvalidInput
from vrcheck.mdp.instances import five_state, random_mdp
from vrcheck.statistics.budgeted import Trial
from vrcheck.statistics.error_bound import ErrorBound

_sound = algorithm(q_learning, bound=q_learning_bound)


def test_q_learning_meets_theorem_3():
    evidence = ErrorBound(_sound).run(Settings())
    assert evidence.verdict == "tested"
    assert {"bound", "quantile", "ratio", "detectable rate"} <= evidence.data["figures"].keys()


@pytest.mark.parametrize("subject", OUT_OF_BOUNDS, ids=lambda subject: subject.name)
def test_a_broken_algorithm_is_refuted(subject):
    assert ErrorBound(subject).run(Settings()).verdict == "refuted"


@pytest.mark.parametrize("subject", [sometimes_gives_up, one_draw_too_many], ids=["test", "fault"])
def test_a_witness_replays_until_the_algorithm_is_mended(subject):
    subject = replace(subject, ranges={"budget": (16, 16)})
    witness = json.loads(json.dumps(ErrorBound(subject).run(Settings()).witness))
    assert ErrorBound(subject).replay(witness).verdict == "refuted"
    assert ErrorBound(_sound).replay(witness).verdict == "tested"
    with pytest.raises(InvalidInput, match="not a witness"):
        ErrorBound(subject).replay({**witness, "successors": [99]})


def test_ranges_parameters_and_the_given_mdp_are_honoured():
    seen = set()

    def bound(mdp, budget, c):
        seen.add((mdp.r.shape, mdp.r.min(), mdp.r.max(), mdp.gamma, budget, c))
        return np.inf

    ranges = {"r": (0, 2), "gamma": (0.6, 0.7), "budget": (3, 5), "c": (1, 4)}
    subject = algorithm(lambda q0, c: q0, bound=bound, ranges=ranges)
    evidence = ErrorBound(subject).run(Settings(mdp=random_mdp(7, 4, 0.65, rng=0)))
    shapes, lows, highs, gammas, budgets, cs = map(set, zip(*seen, strict=True))
    assert (min(lows), max(highs), gammas) == (0, 2, {0.6, 0.65, 0.7})
    assert budgets == {3, 4, 5} and {1, 4} <= cs and (7, 4) in shapes
    assert "vacuous" in evidence.summary


def test_a_given_mdp_outside_the_ranges_is_said_to_be_left_out():
    subject = algorithm(lambda q0: q0, bound=lambda mdp: 1 / (1 - mdp.gamma))
    mdp = random_mdp(2, 2, 0.5, rng=0).replace(r=np.full((2, 2), 5.0))
    evidence = ErrorBound(subject).run(Settings(mdp=mdp))
    assert evidence.verdict == "tested"
    assert "not on the given MDP, where r=5 lies outside" in evidence.summary


def test_an_algorithm_that_sweeps_its_draws_gets_smaller_budgets():
    budgets = set()

    @algorithm(bound=lambda budget, mdp, delta: np.inf, ranges={"gamma": (0, 0)})
    def sweeps(draw, q0, budget):
        budgets.add(budget)
        T_hat = draw()
        return [T_hat(q0) for _ in range(200 * budget)][-1]

    assert ErrorBound(sweeps).run(Settings()).verdict == "tested"
    assert 16 in budgets and max(budgets) < 8192


def test_rounding_does_not_break_a_bound_of_zero():
    @algorithm(bound=lambda budget, mdp, delta: 0, ranges={"gamma": (0, 0), "budget": (1, 9)})
    def rewards(draw, q0):
        return (draw()(q0) + 0.1) - 0.1

    assert ErrorBound(rewards).run(Settings()).verdict == "tested"


def test_an_executor_gives_the_same_errors():
    trial = Trial(_sound, five_state(0.8), 20)
    with ThreadPoolExecutor(2) as executor:
        assert np.array_equal(trial.outcomes(1, 40).errors, trial.outcomes(1, 40, executor).errors)
