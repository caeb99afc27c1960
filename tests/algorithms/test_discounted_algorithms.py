import math
from fractions import Fraction
from itertools import islice

import numpy as np
import pytest

import vrcheck as vr
from vrcheck.algorithms import estimators, learning, noise, operators, planning
from vrcheck.bounds.schedules import two_phase_schedule, vrql_schedule
from vrcheck.mdp.instances import five_state, random_mdp
from vrcheck.mdp.quantities import b0
from vrcheck.simulate.reference import iterates
from vrcheck.simulate.sampling import generative, matrix_samples

HALF = Fraction(1, 2)
SOLVERS = [
    lambda mdp: planning.value_iteration(mdp, 1e-3),
    lambda mdp: planning.value_iteration(mdp, 1e-3, lam=HALF if mdp.r.dtype == object else 0.5),
    planning.policy_iteration,
    planning.linear_program,
]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("exact", [False, True])
def test_a_solver_is_within_its_certified_error(solver, exact):
    mdp = random_mdp(4, 3, 0.75, rng=0)
    q, error = solver(mdp.exact() if exact else mdp)
    assert abs(q - vr.solve(mdp.exact())).max() <= error <= 1e-3
    assert isinstance(q[0, 0], Fraction) == exact


@pytest.mark.parametrize("solver", [planning.policy_iteration, planning.linear_program])
def test_ties_do_not_keep_an_exact_solver_from_the_answer(solver):
    mdp = five_state(Fraction(3, 4))
    q, error = solver(mdp)
    assert error == 0
    assert q[:, 0].tolist() == [Fraction(9, 4), 3, 3, 0, 0]


def test_damped_iteration_has_the_errors_of_one_state():
    mdp = vr.MDP([[[1]]], [[0]], HALF)
    lams = (operators.rescaled_linear(k, HALF) for k in range(1, 4))
    path = planning.value_iterates(mdp, np.array([[Fraction(1)]]), lams)
    assert [q.item() for q in path] == [1, Fraction(2, 3), HALF, Fraction(2, 5)]


@pytest.mark.parametrize(
    ("call", "hypothesis"),
    [
        (lambda mdp: planning.value_iteration(mdp, 0.1, lam=1.5), "0 < lam ≤ 1"),
        (lambda mdp: list(islice(planning.value_iterates(mdp, lams=[0]), 2)), "0 < lam ≤ 1"),
        (lambda mdp: planning.value_iteration(mdp, 0), "ε"),
        (lambda mdp: planning.value_iteration(mdp.replace(gamma=1 - 1e-9), 1), "policy iteration"),
        (lambda mdp: vrvi(mdp.replace(gamma=0), 0.1, 0.1), "gamma > 0"),
        (lambda mdp: vrvi(mdp, 0, 0.1), "eps > 0"),
        (lambda mdp: vrvi(mdp, 0.1, 1), "0 < delta < 1"),
    ],
)
def test_a_failed_hypothesis_is_named(call, hypothesis):
    with pytest.raises(vr.InvalidInput, match=hypothesis):
        call(five_state(0.5))


def vrvi(mdp, eps, delta):
    return estimators.variance_reduced_value_iteration(mdp, generative(mdp, 0), eps, delta)


@pytest.mark.parametrize("mdp", [random_mdp(6, 2, 0.8, rng=1), five_state(HALF)])
def test_variance_reduced_value_iteration_reaches_eps(mdp):
    v = vrvi(mdp, 0.1, 0.1)
    assert v.dtype == mdp.r.dtype
    assert 0 < abs(v - vr.solve(mdp).max(axis=1)).max() <= 0.1


def test_variance_reduced_value_iteration_takes_the_samples_that_hoeffding_asks_for():
    """γ = 0.6 gives 6 sweeps, and ε = 1 two halvings of the error 2.5; so η = δ/(2·7·2)."""
    mdp, asked = vr.MDP([[[1], [1]]], [[1, 0]], 0.6), []
    estimators.variance_reduced_value_iteration(mdp, lambda n: asked.append(n) or mdp, 1, 0.1)
    v = 2.5 * (1 - 0.6 ** np.arange(13))
    first, second = [0, *v[:6]], [v[6], *(v[6:12] - v[6])]
    ratios = [*(x / (1.25 / 6) for x in first), *(x / (0.625 / 6) for x in second)]
    assert asked == [max(1, math.ceil(2 * x**2 * math.log(560))) for x in ratios]


def test_the_plug_in_solves_the_frequencies():
    mdp = vr.MDP(np.full((2, 1, 2), HALF), [[1], [0]], HALF)
    samples = [np.array([[0], [1]]), np.array([[1], [1]]), np.array([[1], [1]])]
    q = estimators.plug_in(lambda n: estimators.frequencies(mdp, samples[:n]), 3)
    assert q.tolist() == [[Fraction(6, 5)], [0]]


def test_the_noises_of_an_epoch_are_those_of_the_coin_example():
    """Every recentring draw hits the second state, and every step's draw the first."""
    mdp = vr.MDP(np.full((2, 1, 2), HALF), [[0], [0]], HALF)
    first, anchor, zero = np.zeros((2, 1), int), np.array([[2 * HALF], [-1]]), 0 * mdp.r

    def T(q):
        return operators.bellman(q, mdp)

    def T_hat(q):
        return operators.sampled_bellman(q, mdp, first)

    def T_tilde(q):
        return operators.averaged_bellman(q, mdp, [first + 1])

    T_anchor = T_tilde(anchor)
    path = iterates(
        operators.variance_reduced_step, mdp, anchor, [first], anchor=anchor, T_anchor=T_anchor
    )
    assert path[1].ravel().tolist() == [0, Fraction(-2, 3)]
    W = noise.vrql_noise(T_hat, anchor, T_anchor, zero)
    w = noise.recentering_error(T, anchor, T_anchor)
    parts = [
        noise.step_noise(T, T_hat, anchor, zero),
        noise.anchor_noise(T, T_tilde, anchor, zero),
        noise.optimum_noise(T_tilde, zero),
    ]
    assert [x[0, 0] for x in (W, w, *parts)] == [-1, -HALF, -HALF, -HALF, 0]
    assert noise.process([W], [Fraction(2, 3)])[1][0, 0] == Fraction(-2, 3)
    q_hat = vr.solve(noise.perturbed(mdp, w))
    assert (noise.recentered(T, anchor, T_anchor)(q_hat) == q_hat).all()
    assert noise.fixed_point_noise(noise.recentered(T_hat, anchor, T_anchor), q_hat)[0, 0] == -HALF
    assert noise.q_learning_noise(T_hat, anchor).ravel().tolist() == [-HALF, 1 + HALF]


def test_an_epoch_anchored_at_zero_is_q_learning():
    mdp = random_mdp(3, 2, 0.5, rng=2).exact()
    samples, zero = matrix_samples(mdp, 5, rng=0), 0 * mdp.r
    epoch = iterates(
        operators.variance_reduced_step, mdp, zero, samples, anchor=zero, T_anchor=mdp.r
    )
    assert np.array_equal(epoch, iterates(operators.q_learning_step, mdp, zero, samples))


def test_the_oracle_has_no_noise():
    mdp = five_state(0.8)
    run = vr.simulate(learning.oracle(vr.solve(mdp), 1000), mdp, replications=8)
    assert run.samples == 1000
    assert run.epoch_errors.max() <= operators.rescaled_linear(1000, 0.8) * vr.solve(mdp).max()


@pytest.mark.parametrize("slides", [False, True])
def test_vrql_spends_its_schedule_and_halves_its_bound(slides):
    mdp, schedule = five_state(0.6), vrql_schedule(0.6, 10, 0.1, 4, slides=slides)
    run = vr.simulate(learning.vrql(schedule), mdp, replications=8)
    assert run.samples == schedule.samples
    assert (run.epoch_errors.max(axis=1) <= b0(mdp) / 2.0 ** np.arange(1, 5)).all()


def test_two_phase_vrql_reaches_eps():
    mdp, phases = five_state(0.6), two_phase_schedule(0.6, 10, 0.1, 1, 0.05)
    run = vr.simulate(learning.two_phase(*phases), mdp, replications=8)
    assert run.samples == sum(phase.samples for phase in phases)
    assert run.epoch_errors[-1].max() <= 0.05


def test_vrql_chains_its_epochs():
    mdp = five_state(0.75)
    first = vr.simulate(learning.run_epoch(20, 50), mdp).q
    both = vr.simulate(operators.variance_reduced_step, mdp, steps=20, recenter=[50, 200])
    assert (both.epochs[0] == first).all() and (both.q != first).any()


def test_the_linear_program_is_solved_on_a_long_chain():
    S = 300
    P = np.eye(S)[np.minimum(np.arange(S) + 1, S - 1)][:, None]
    assert planning.linear_program(vr.MDP(P, np.zeros((S, 1)), 0.25)).error < 1e-9
