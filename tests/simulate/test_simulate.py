import signal
import threading
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import vrcheck as vr
from tests.simulate import updates
from tests.simulate.updates import q_learning, ragged, vrql
from vrcheck.algorithms import learning
from vrcheck.mdp.instances import five_state
from vrcheck.simulate.run import Diverged

MDP = five_state(0.8)
ONE = vr.MDP([[[1.0]]], [[1.0]], 0.5)
DRIVERS = ["vector", "reference"]


@pytest.mark.parametrize("driver", [*DRIVERS, "exact"])
def test_steps_start_at_zero_and_restart_their_count_in_each_epoch(driver):
    run = vr.simulate(vrql, ONE, steps=2, recenter=[3, 5], driver=driver)
    assert run.epochs.ravel().tolist() == pytest.approx([1, 1.5])
    assert run.epoch_samples.tolist() == [5, 12]
    assert run.epoch_errors.ravel().tolist() == pytest.approx([1, 0.5])
    assert run.driver == driver


def test_an_exact_run_is_the_float_run_in_fractions():
    exact, rounded = (
        vr.simulate(updates.mixed, MDP, steps=[6, 4], replications=2, driver=driver).q
        for driver in ("exact", "auto")
    )
    assert {type(x) for x in exact.flat} == {Fraction}
    np.testing.assert_allclose(exact.astype(float), rounded, rtol=1e-14)


def test_a_curve_has_the_errors_and_samples_at_its_checkpoints():
    def run(steps, recenter, **options):
        return vr.simulate(
            updates.fresh_anchor_sample,
            MDP,
            steps=steps,
            recenter=recenter,
            replications=3,
            **options,
        )

    curve = run(10, [7, 100], checkpoints=[0, 4, 10, 13]).curve
    assert curve.samples.tolist() == [0, 15, 27, 133]
    assert np.array_equal(curve.errors[1], run(4, [7]).epoch_errors[0])
    assert np.array_equal(curve.errors[2:], run([10, 3], [7, 100]).epoch_errors)
    assert run(500, [7, 7], checkpoints=4).curve.steps.tolist() == [1, 10, 100, 1000]


def test_errors_are_measured_from_the_fixed_point_of_the_operator():
    mdp = ragged(5, 3)
    run = vr.simulate(updates.mellow_vrql, mdp, steps=2000, recenter=["exact"] * 4)
    assert abs(updates.mellowmax(run.target, mdp) - run.target).max() < 1e-13
    assert run.epoch_errors[-1, 0] < 1e-4 < 0.1 < abs(run.q - vr.solve(mdp)).max()


def test_the_output_table_is_the_estimate():
    run = vr.simulate(updates.polyak, MDP, steps=50)
    assert np.array_equal(run.q, run.tables["average"])
    assert not np.array_equal(run.q, run.tables["q"])


@pytest.mark.parametrize(
    ("stepsize", "expected"),
    [
        (0.5, 7 / 8),
        (lambda k: 1 / k, 5 / 4),
        (lambda k, gamma: gamma**k, 11 / 16),
        (lambda k: [None, 1, 0][k], 1),
    ],
)
def test_any_step_size(stepsize, expected):
    assert vr.simulate(q_learning, ONE, steps=2, stepsize=stepsize).q.item() == expected


def test_untraceable_code_runs_with_the_same_bits_and_says_why():
    with pytest.warns(UserWarning, match="cannot be compiled"):
        run = vr.simulate(updates.untraceable, MDP, steps=20, replications=2)
    assert run.driver == "reference"
    assert "range(len(q))" in run.reason
    assert np.array_equal(run.q, vr.simulate(q_learning, MDP, steps=20, replications=2).q)


def test_an_update_writes_only_into_copies():
    def careless(q, mdp, T_hat, lam, anchor, T_anchor):
        T_anchor += T_hat(q) - T_hat(anchor)
        anchor[:] = mdp.r[:] = 9
        return (1 - lam) * q + lam * T_anchor

    mdp = five_state(0.8)
    one, other = (
        vr.simulate(f, mdp, steps=9, recenter=[5, 5], driver="reference").q
        for f in (careless, vrql)
    )
    np.testing.assert_allclose(one, other, rtol=1e-14)
    assert mdp.r.max() == 1


def test_a_generator_seeds_a_run_that_its_seed_repeats():
    rng = np.random.default_rng(0)
    one, other = (vr.simulate(q_learning, MDP, steps=20, rng=rng) for _ in range(2))
    assert not np.array_equal(one.q, other.q)
    assert np.array_equal(one.q, vr.simulate(q_learning, MDP, steps=20, rng=one.seed).q)


@pytest.mark.parametrize(("driver", "workers"), [("reference", 1), ("vector", 1), ("vector", 3)])
def test_divergence_reports_the_first_step_of_any_replication(driver, workers):
    q0 = np.ones((40, 1, 1))
    q0[29] = 2.0**10
    with pytest.raises(
        Diverged, match="step 14 of epoch 2, where replication 29 has q = inf"
    ) as end:
        vr.simulate(
            lambda q: 2 * q,
            ONE,
            steps=[1000, 99],
            q0=q0,
            replications=40,
            driver=driver,
            workers=workers,
        )
    assert (end.value.epoch, end.value.step, end.value.replication) == (2, 14, 29)


@pytest.mark.parametrize("driver", DRIVERS)
def test_an_infinity_that_would_pass_is_still_reported(driver):
    @vr.update(state=["spike"])
    def step(q, spike, k):
        return q, (q + 1) / (k - 3)

    with pytest.raises(Diverged, match=r"step 3 .* spike = inf at state 0, action 0"):
        vr.simulate(step, ONE, steps=9, driver=driver)


@pytest.mark.parametrize("workers", [1, 2])
def test_progress_rises_to_the_total(workers):
    seen = []
    vr.simulate(
        q_learning,
        MDP,
        steps=200_000,
        replications=4,
        workers=workers,
        progress=lambda *x: seen.append(x),
    )
    assert seen == sorted(seen)
    assert seen[-1] == (800_000, 800_000)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupt_ends_a_run_of_hours_and_its_threads(workers):
    def interrupt(done, total):
        if done:
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        vr.simulate(
            q_learning, MDP, steps=10**11, replications=4, workers=workers, progress=interrupt
        )
    for thread in set(threading.enumerate()) - before:
        thread.join(60)
        assert not thread.is_alive()


def test_memory_does_not_grow_with_the_steps():
    def peak(steps):
        tracemalloc.start()
        vr.simulate(q_learning, MDP, steps=steps, checkpoints=20)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(300_000) * 1.5 > peak(6_000_000)


def edited(**parts):
    mdp = five_state(0.8)
    for name, (index, value) in parts.items():
        getattr(mdp, name)[index] = value
    return mdp


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": None}, "needs steps="),
        ({"steps": -1}, "steps must be a whole number"),
        ({"steps": 2.5}, "steps must be a whole number"),
        ({"steps": [1, 2], "recenter": [1, 2, 3]}, "steps lists 2 epochs, but recenter 3"),
        ({"steps": 10**15}, "days"),
        ({"steps": 10**10, "driver": "reference"}, "on the reference driver would take .* days"),
        ({"replications": 10**13}, "GB of memory"),
        ({"replications": 0}, "replications must be"),
        ({"workers": 0}, "workers must be"),
        ({"executor": 4}, "executor must be"),
        ({"rng": -1}, "rng must be"),
        ({"driver": "gpu"}, "driver must be one of"),
        ({"recenter": []}, "needs an epoch"),
        ({"recenter": [0]}, "whole number ≥ 1"),
        ({"recenter": [10**14]}, "multinomial is inexact"),
        ({"update": vrql}, r"needs recenter=\[N"),
        ({"update": "vrql"}, "needs an update or an Algorithm"),
        ({"update": updates.mellowmax}, "operator="),
        ({"update": learning.q_learning(5)}, "its own schedule"),
        ({"update": lambda q, alpha: q}, "'alpha' is not an input"),
        ({"update": lambda q: q.max(axis=1), "driver": "reference"}, r"must return q with shape"),
        ({"update": lambda q: 0.5 * q, "driver": "exact"}, "turns Fractions into floats"),
        ({"update": updates.untraceable, "driver": "vector"}, "cannot be compiled"),
        ({"update": vr.update(lambda q, w: w * q, ranges={"w": (0, 1)})}, "needs a value for w"),
        ({"update": updates.mixed, "parameters": {"mix": 2}}, "outside its range"),
        ({"parameters": {"mix": 2}}, "'mix'"),
        ({"parameters": {"gamma": 0.5}}, "is an input"),
        ({"q0": np.zeros((2, 5))}, "q0 must have shape"),
        ({"q0": np.nan}, "not a finite number"),
        ({"checkpoints": [3, 2]}, "must increase"),
        ({"checkpoints": [6]}, "last step, 5"),
        ({"stepsize": lambda n: 1 / n}, "'n' is not an input"),
        ({"stepsize": lambda k: 1 / (k - 3)}, "inf at k=3"),
        ({"stepsize": [0.1, 0.2]}, "one number"),
        ({"stepsize": vr.stepsize(lambda k, w: k**-w, ranges={"w": (0, 1)})}, "a value for w"),
        ({"parameters": [2]}, "must be a dict"),
        ({"progress": True}, "progress must be a function"),
        ({"max_hours": np.nan}, "max_hours must be"),
        ({"mdp": "five-state"}, "needs a discounted vr.MDP"),
        ({"mdp": edited(P=((1, 0), 0))}, "state 1, action 0 is not a probability"),
        ({"mdp": edited(P=((2, 1, 0), np.nan))}, "state 2, action 1 is not a probability"),
        ({"mdp": edited(r=((0, 0), np.inf))}, "not a finite number"),
        ({"mdp": MDP.replace(r=np.zeros((6, 2)))}, "shapes"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(vr.InvalidInput, match=message):
        vr.simulate(**{"update": q_learning, "mdp": MDP, "steps": 5, **options})
