import math
from fractions import Fraction

import pytest

from vrcheck.bounds import schedules, vrql
from vrcheck.errors import InvalidInput


def test_theorem_1s_schedule():
    level, found = math.log(8 * 4 * 10 / 0.1), schedules.vrql_schedule(0.9, 10, 0.1, 4)
    assert (found.c1, found.c2, found.epoch_length) == (64, 18, math.ceil(64_000 * level))
    assert found.recenter == tuple(math.ceil(1800 * 4**m * level) for m in range(1, 5))
    assert found.samples == 4 * found.epoch_length + sum(found.recenter)


def test_the_slides_epochs_are_longer():
    found = schedules.vrql_schedule(0.9, 10, 0.1, 4, slides=True)
    assert found.epoch_length == math.ceil(64_000 * math.log(8 * 4 * 10 / 0.01))


def test_c2_is_solved_for_and_c1_grows_with_a_vast_horizon():
    assert schedules.vrql_schedule(0.5, 2, 0.1, 1, c1=36).c2 == 41
    vast = schedules.vrql_schedule(1 - Fraction(1, 10**9), 2, 0.1, 1)
    assert vast.c1 == math.ceil(2 * math.log(math.log(160) * 1e18))


def test_unproved_constants_are_refused_or_labelled():
    with pytest.raises(InvalidInput, match=r"c₂ ≥ .*but c₂ = 17"):
        schedules.vrql_schedule(0.9, 10, 0.1, 4, c2=17)
    loose = schedules.vrql_schedule(0.9, 10, 0.1, 4, c1=1, c2=1, strict=False)
    assert loose.unmet[0] == "c₁ > 16, but c₁ = 1"


@pytest.mark.parametrize(("eps", "epochs"), [(0.25, 2), (0.2499999, 3), (0.5, 1), (7, 1)])
def test_the_epochs_are_the_fewest_that_do(eps, epochs):
    assert schedules.epochs_for(1, eps) == epochs


def test_two_phases_share_delta_and_the_second_may_be_absent():
    first, second = schedules.two_phase_schedule(0.75, 10, 0.1, 1, 0.25)
    assert first == schedules.vrql_schedule(0.75, 10, 0.05, 1)
    assert (second.epochs, second.c2) == (3, 72)
    assert schedules.two_phase_schedule(0.75, 10, 0.1, 1, 2) == (first,)


def test_q_learning_takes_the_fewest_steps_that_theorem_3_allows():
    sizes = {"sigma": 1, "span": 7, "initial": 7}
    steps = schedules.q_learning_steps(0.9, 10, 0.1, 0.1, **sizes)
    errors = [vrql.THM3(gamma=0.9, D=10, delta=0.1, k=k, **sizes) for k in (steps, steps - 1)]
    assert errors[0] <= 0.1 < errors[1]


def test_value_iteration_count():
    assert schedules.value_iteration_steps(0.9, 1, 0.1) == math.ceil(10 * math.log(100))
    assert (
        schedules.value_iteration_steps(0.9, 1, 100)
        == schedules.value_iteration_steps(0.9, 0, 1)
        == 0
    )


@pytest.mark.parametrize(
    "arguments",
    [(1, 2, 0.1, 1), (0.5, 0, 0.1, 1), (0.5, 2, 0, 1), (0.5, 2, 0.1, 0), (0.5, 2, 0.1, 10**9)],
)
def test_bad_sizes_are_refused(arguments):
    with pytest.raises(InvalidInput):
        schedules.vrql_schedule(*arguments)
