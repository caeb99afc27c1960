"""The rules refuse what their textbook statements do not cover."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
from sympy import Eq, exp
from vrcheck.symbolic.vrql import concentration, premises, weights
from vrcheck.symbolic.vrql.iteration import contracts

from tests.derive.test_kernel import run, stopped
from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.symbols import D, K, L, M, T, T_hat, anchor, b, c2, delta, gamma, k, lam, m, t
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.derive import Bound, Norm, bernstein, chernoff, hoeffding, running_average, sample_mean
from vrcheck.derive.tails import rounds

NEAR = vrql.PK_TAIL
EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/own_derivation.py"))


def at_anchor(d, term=v.W_prime, radius=gamma * b):
    def known(n):
        return [d.define(v.q_star), contracts(d, n, anchor, v.q_star), vrql.near]

    return hoeffding(d, "noise", term, radius=radius, using=known)


def test_hoeffding_needs_the_range_and_a_mean_of_0():
    assert "noise: range" in stopped(lambda d: at_anchor(d, radius=gamma * b / 2), NEAR)
    assert "noise: mean" in stopped(lambda d: at_anchor(d, lambda n: v.W_prime(n) + 1), NEAR)


def test_a_sample_at_an_iterate_is_not_independent_noise():
    def adapted(n):
        return T_hat(n, v.theta(n)) - T(v.theta(n))

    assert "must be settled before" in stopped(lambda d: at_anchor(d, adapted), NEAR)
    assert "must be settled before" in stopped(
        lambda d: at_anchor(d, radius=Norm(v.theta(K))), NEAR
    )
    assert "must be settled" in stopped(
        lambda d: at_anchor(d, lambda n: v.W_prime(n) + v.W(1)), NEAR
    )


def test_a_mean_of_samples_cannot_be_taken_at_what_depends_on_them():
    def at_q_hat(d):
        def known(n):
            return [d.define(v.q_hat), contracts(d, n, anchor, v.q_hat)]

        noise = hoeffding(d, "noise", v.E, radius=vrql.anchor_gap, using=known)
        return sample_mean(d, "mean", noise, v.T_tilde)

    assert "“mean”" in stopped(at_q_hat, vrql.LEMMA3)


def test_bernstein_needs_the_variance():
    def too_small(d):
        def known(n):
            still = d.cite(premises.noiseless_zero, {k: n})
            return [d.define(v.q_star), contracts(d, n, v.q_star, 0), still]

        return bernstein(d, "noise", v.W, sd=v.sigma / 2, radius=v.q_norm, centre=v.r, using=known)

    assert "noise: variance" in stopped(too_small, vrql.LEMMA1B)


def test_a_running_average_needs_its_own_noise_and_true_weights():
    def average(sequence, squares):
        def known(d, n):
            return [d.cite(weights.fading, {K: n})]

        return lambda d: running_average(
            d,
            "P",
            sequence,
            at_anchor(d),
            squares=squares,
            largest=lam,
            using=lambda n: known(d, n),
        )

    assert "P: recursion" in stopped(average(v.P_whole, lam), NEAR)
    assert "P: squared weights" in stopped(average(v.P_prime, lambda n: lam(n) ** 2), NEAR)


def test_chernoff_needs_weights_that_are_fixed_and_not_negative():
    def tail(size):
        return lambda d: chernoff(d, "tail", size, t, weights.averaged(d, v.P_prime, at_anchor(d)))

    assert "tail: weights" in stopped(tail(-Norm(v.P_prime(k))), NEAR)
    assert "settled before" in stopped(tail(Norm(v.theta(k)) * Norm(v.P_prime(k))), NEAR)
    assert "must be a sum" in stopped(tail(Norm(v.P_prime(k)) ** 2), NEAR)
    assert "must be a sum" in stopped(tail(Norm(v.P(k))), NEAR)


def test_events_add_up_and_each_counts_once():
    def twice(second):
        def argue(d):
            one = d.cite(concentration.pk_tail)
            return d.step("both", 2 * one.left <= 2 * one.right, one, second(d) or one)

        return argue

    bound = replace(NEAR, quantity=2 * NEAR.quantity, limit=2 * NEAR.limit)
    other = twice(lambda d: d.cite(concentration.pk_tail, {k: k + 1}))
    assert run(bound, twice(lambda d: None)).verdict is Verdict.DERIVED
    assert "the failure probability" in stopped(other, bound)
    assert run(replace(bound, failure=4 * D * exp(-t)), other).verdict is Verdict.DERIVED


def test_a_bound_for_each_index_is_not_one_for_all_at_once():
    assert "events differ" in stopped(
        lambda d: d.cite(concentration.pk_tail), replace(NEAR, jointly=k)
    )


def test_an_induction_cannot_hide_an_event_in_each_step():
    def argue(d):
        def step(n, known):
            return [d.cite(concentration.pk_tail, {k: n + 1})]

        def base():
            return [d.cite(concentration.pk_tail, {k: 1})]

        return d.induction(
            "i", lambda n: NEAR.relation.xreplace({k: n}), first=1, base=base, step=step
        )(k)

    assert "surely" in stopped(argue, NEAR)


def test_a_chance_bound_cannot_be_used_at_a_random_value():
    random = {b: Norm(v.W_circle) + b}
    assert "must be fixed" in stopped(lambda d: d.cite(concentration.lemma1a, random), vrql.LEMMA1A)


def test_rounds_may_suppose_nothing_of_the_anchor():
    def argue(d):
        def output(n):
            return v.output(n, 0, K, c2, L)

        return rounds(
            d,
            "r",
            output,
            lambda table, n: Norm(table) >= 0,
            count=M,
            failure=0,
            each=lambda n, f: [],
        )(m)

    assert "free of the rounds" in stopped(
        argue, Bound("a", -gamma, 0, [Eq(anchor, 0), m <= M], delta)
    )
    assert run(Bound("a", -gamma, 0, [m <= M], delta), argue).verdict is Verdict.DERIVED


def test_the_manuals_derivation_goes_through_and_holds_on_coins():
    for name in "error", "count":
        found = EXAMPLE[name].checks[0].run(Settings())
        assert found.verdict is Verdict.DERIVED, found.summary
        assert "Hoeffding's lemma" in found.data["rules"]
    limit = EXAMPLE["ERROR"](gamma=0.5, N=100, D=3, delta=0.1)
    means = 2 * np.random.default_rng(0).binomial(100, 0.5, (2000, 3)) / 100
    errors = abs(means - 1).max(axis=1)
    assert (errors > limit).mean() < 0.1 < (errors > limit / 2).mean()
