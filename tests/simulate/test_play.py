import math
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pytest

from vrcheck.algorithms.episodic import Setting
from vrcheck.algorithms.learners import LEARNERS
from vrcheck.claims import kinds
from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic import EpisodicMDP, bernoulli
from vrcheck.mdp.episodic_examples import chain, fork, two_arms
from vrcheck.mdp.episodic_values import optimal_q, regret
from vrcheck.simulate import play as playing
from vrcheck.simulate import streams
from vrcheck.simulate.play import play
from vrcheck.simulate.play_kernel import World


def random_mdp(needs=(), S=3, A=2, H=3):
    """As general as the hypotheses allow."""
    rng = np.random.default_rng(3)
    shape = (S, A) if "homogeneous" in needs else (H, S, A)
    P, r = rng.dirichlet(np.ones(S), shape), rng.random(shape)
    if "deterministic" in needs:
        P = np.eye(S)[rng.integers(S, size=shape)]
    sure = {"deterministic", "sure_rewards"} & set(needs)
    return EpisodicMDP(P, r if sure else bernoulli(r), H, start=[0, 2]).rescaled()


@pytest.mark.parametrize("name", LEARNERS)
def test_the_compiled_run_is_the_python_learner_with_every_policy_evaluated(name):
    mdp, K, kind = random_mdp(LEARNERS[name].needs), 120, LEARNERS[name]
    run = play(name, mdp, episodes=K, iota=0.05, scale=0.1, rng=5, checkpoints=range(1, K))
    learner, world = kind.start(Setting(3, 2, 3, K, iota=0.05, scale=0.1)), World.of(mdp)
    rng = np.random.Generator(streams.generator(streams.states(5, 0, range(1))[0]))
    lost, shortfall = [], 0
    for k, uniforms in enumerate(world.uniforms(rng, K)):
        s = mdp.start[k % 2]
        lost.append(regret(mdp, [[learner.act(h, x) for x in range(3)] for h in range(3)])[s])
        for h, u in enumerate(uniforms):
            a = learner.act(h, s)
            r, s_next = world.step(h, s, a, u[0], u[-1])
            learner.observe(h, s, a, r, s_next)
            s = s_next
        learner.plan()
        shortfall = max(shortfall, (optimal_q(mdp) - learner.q)[mdp.reachable].max())
    assert sum(lost) > 0
    np.testing.assert_allclose(run.curves[0], np.cumsum(lost), atol=1e-12)
    np.testing.assert_allclose(run.q[0], learner.q, atol=1e-9)
    assert run.shortfall[0] == pytest.approx(shortfall, abs=1e-9)


def test_the_alias_tables_hold_exactly_the_laws():
    rng = np.random.default_rng(0)
    P = rng.dirichlet(np.ones(7) / 3, (7, 3)) * (rng.random((7, 3, 7)) < 0.7) + np.eye(7)[0] / 9
    P /= P.sum(axis=2, keepdims=True)
    cells = World.of(EpisodicMDP(P, np.zeros((7, 3)), 2)).moves[0]
    own = (cells["cut"] - np.arange(cells.shape[2]))[..., None]
    law = (np.eye(7)[cells["own"]] * own + np.eye(7)[cells["other"]] * (1 - own)).mean(axis=2)
    np.testing.assert_allclose(law, P, atol=1e-14)
    assert (law[P == 0] == 0).all()


@pytest.mark.parametrize(("scale", "total"), [(1, 3072), (0.1, 256), (0.01, 32)])
def test_mvp_v_stops_losing_on_the_chain(scale, total):
    run = play("mvp-v", chain(), episodes=10**5, iota=20, scale=scale, checkpoints=[50_000])
    assert run.curves.tolist() == [[total, total]] and run.optimistic.all()


def test_results_depend_on_the_seed_alone(monkeypatch):
    def curves(**options):
        options = {"episodes": 20_000, "iota": 1, "replications": 5, "rng": 1} | options
        run = play("mvp-v", fork(gap=1 / 64), **options)
        return np.column_stack([run.curves, run.q[:, 0, 0]])

    expected = curves(workers=1)
    assert len(set(expected[:, -1])) > 1 and (curves(rng=2) != expected).any()
    assert (curves(workers=3) == expected).all() and (curves(replications=2) == expected[:2]).all()
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert (curves(executor=pool) == expected).all()
    monkeypatch.setattr(playing, "CHUNK", 777)
    assert (curves(workers=1) == expected).all()


def test_a_second_process_loads_the_loop_from_disk():
    play("mvp-v", fork(), episodes=1, bonus=bernstein)
    script = """
import vrcheck as vr
from vrcheck.simulate.play import OwnBonus
from vrcheck.simulate.play_compiler import kernel

vr.play("mvp-v", vr.load("chain"), episodes=9, bonus=lambda n: 1 / n)
assert kernel(OwnBonus).stats.cache_hits and not kernel(OwnBonus).stats.cache_misses
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_memory_does_not_grow_with_the_episodes():
    def peak(episodes):
        tracemalloc.start()
        play("mvp-v", fork(), episodes=episodes)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    play("mvp-v", fork(), episodes=1)
    assert peak(5 * 10**6) < 1.2 * peak(10**5)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_interrupt_ends_a_run_that_would_take_hours(workers):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        play("mvp-v", fork(), episodes=10**12, replications=2, workers=workers, progress=interrupt)


def bernstein(var, n, iota, weight=2):
    return weight * np.sqrt(var * iota / n) + 21 * iota / n


def test_a_bonus_runs_compiled_or_called_back_with_the_same_result():
    options = {"episodes": 5000, "iota": 1, "replications": 3}
    arms = two_arms(gap=1 / 32)  # where MVP-V's bonus is this one, as there is no next value
    expected = play("mvp-v", arms, **options).q
    for bonus, compiled in [(bernstein, True), (lambda n, var: bernstein(var, n, 1), False)]:
        run = play("mvp-v", arms, bonus=bonus, **options)
        assert run.compiled is compiled
        np.testing.assert_allclose(run.q, expected)
    greedy = play("mvp-v", arms, bonus=partial(bernstein, weight=-9), **options)
    assert greedy.compiled and not greedy.optimistic.any()


@pytest.mark.parametrize(
    ("bonus", "message"),
    [
        (lambda n: 1 / (n - 1), r"raises ZeroDivisionError.* at n=1"),
        (lambda n: {1: 1.0, 2: math.nan}.get(n), "is nan at n=2"),
        (lambda count: 1, "'count' is not an input"),
    ],
)
def test_a_bonus_without_a_value_is_named(bonus, message):
    with pytest.raises(InvalidInput, match=message):
        play("mvp-v", fork(), episodes=10, bonus=bonus)


def test_a_users_learner_plays_as_the_built_in_one_that_it_wraps():
    @kinds.learner(needs="homogeneous")
    def wrapped(S, A, H, episodes, iota=20.0):
        return LEARNERS["mvp-v"].start(Setting(S, A, H, episodes, iota=iota))

    own, built_in = (play(x, chain(), episodes=300, iota=0.1) for x in (wrapped, "mvp-v"))
    assert (own.curves == built_in.curves).all() and own.regret > 0 and not own.compiled


@pytest.mark.parametrize(
    ("name", "mdp", "message"),
    [
        (
            "mvp-v",
            EpisodicMDP([[[1]]], bernoulli([[0.5]]), 2, states=["x"]),
            r"collects 2.0: step 0, state x, action 0 pays 1.0; step 1.*divide the rewards by 2.0",
        ),
        (
            "mvp",
            EpisodicMDP([[[1]]], [[1]], 20),
            "step 7, state 0, action 0 pays 1.0; and 12 other",
        ),
        ("mvp", random_mdp(), r"time-homogeneous.*step 1, state 0, action 0 differs"),
        ("euler", random_mdp(), "time-homogeneous"),
        ("ucb-h", two_arms(), "state start, action 0 is random"),
        ("explorer", fork(), "state start, action 0 has several successors"),
        ("explorer", two_arms(), "is random"),
        ("ucb-b", EpisodicMDP([[[1], [1]]], [[3, -1]], 2), "can pay 3.0.*add 1.0.*divide by 4.0"),
    ],
)
def test_an_mdp_outside_the_hypotheses_is_refused(name, mdp, message):
    with pytest.raises(InvalidInput, match=message):
        play(name, mdp, episodes=10)


def test_rescaling_brings_any_rewards_within_the_hypotheses():
    mdp = EpisodicMDP([[[1], [1]]], [[-7, 3]], 9).rescaled()
    assert play("mvp-v", mdp, episodes=100, iota=0.01).q[0, -1].argmax() == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learner": "mvpv"}, "The choices are mvp-v"),
        ({"mdp": "fork"}, "must be a vr.EpisodicMDP"),
        ({"episodes": 0}, "episodes must be"),
        ({"episodes": 10**14}, "would take days"),
        ({"replications": 10**9}, "The limit is"),
        ({"iota": -1}, "iota must be"),
        ({"scale": math.nan}, "scale must be"),
        ({"delta": 1}, "delta must lie"),
        ({"threshold": 1}, "its own are clip"),
        ({"checkpoints": [11]}, "beyond the 10 episodes"),
        ({"learner": "euler", "bonus": bernstein}, "play mvp-v"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InvalidInput, match=message):
        play(**{"learner": "mvp-v", "mdp": fork(), "episodes": 10} | options)
