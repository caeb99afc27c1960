"""A quantity that is declared wrongly, or a value that does not exist, must prove nothing."""

from copy import deepcopy
from dataclasses import replace

import pytest
from sympy import Abs, Eq, Rational, exp, log, sqrt
from vrcheck.symbolic.vrql import premises, weights

from tests.derive.test_kernel import run, stopped
from tests.derive.test_probability_rules import NEAR, at_anchor
from vrcheck.bounds import symbols as v
from vrcheck.bounds.symbols import D, K, N, gamma, k, q_star, s, t, x, y
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.claims.law import law
from vrcheck.claims.relation import at_most
from vrcheck.derive import (
    Bound,
    MeanOf,
    Norm,
    Quantity,
    Samples,
    Total,
    chernoff,
    derivation,
    ell,
    hoeffding,
    it,
    sample_mean,
)
from vrcheck.derive.noise import minkowski, nothing
from vrcheck.derive.premises import premise
from vrcheck.errors import InvalidInput

HALF = Rational(1, 2)
ANY_NUMBER_IS_POSITIVE = Bound("positive", -s, 0)


def directly(bound):
    return derivation(bound)(lambda d: d.step("it", bound.relation))


def coins(entries=1, table=False, count=N, sd=None):
    """Samples in [0, 1], their mean, and a mean of further ones."""
    mean, sd = Quantity("mean", table=table), sd or Quantity("spread", table=table)
    kind = {"table": table, "stage": 1}
    drawn = Samples(mean, sd, entries)
    coin = Quantity("coin", "X_{}", of=(k,), drawn=drawn, such_that=[it >= 0, it <= 1], **kind)
    return coin, mean, Quantity("average", drawn=MeanOf(coin, count), **kind)


def hoeffdings_inequality(entries=1, count=N, weight=1, **options):
    coin, mean, average = coins(entries, count=count, **options)
    size = Norm(weight * (average - mean))
    hypotheses = [] if weight == 1 else [Abs(weight) <= 1]
    limit = sqrt(t / (2 * count))

    def argue(d):
        half = {"centre": weight * HALF, "radius": HALF}
        one = hoeffding(d, "one", lambda n: weight * (coin(n) - mean), **half)
        return chernoff(d, "tail", size, t, sample_mean(d, "mean", one, average))

    return run(Bound("tail", size, limit, hypotheses, 2 * entries * exp(-t)), argue)


@pytest.mark.parametrize(("true", "value"), [(-(s**2), sqrt(s)), (-exp(s), log(s))])
def test_a_bound_is_not_used_at_a_value_that_may_not_exist(true, value):
    cited = directly(Bound("true", true, 0))
    assert "no certificate" in stopped(lambda d: d.cite(cited, {s: value}), ANY_NUMBER_IS_POSITIVE)


def test_a_recursion_does_not_start_at_a_value_that_may_not_exist():
    z = Quantity("z", "z_{}", of=(k,), table=True, first=(0, sqrt(x)), step=it)
    bound = Bound("positive", -x, 0)

    def argue(d):
        square = d.step("a square", z(0) ** 2 >= 0)
        return d.step("its value", bound.relation, d.define(z(0)), square)

    assert "the definition of z_0" in stopped(argue, bound)


def test_a_table_cannot_pass_for_a_number():
    z = Quantity("z", means=Abs(x), such_that=[it >= 0])
    bound = Bound("largest", Norm(x), z)
    assert "declared as one" in stopped(
        lambda d: d.norm("a", bound.relation, d.side("b", z >= Abs(x))), bound
    )


def test_a_fraction_cannot_pass_for_a_whole_number():
    z = Quantity("z", means=Rational(3, 2), integer=True, such_that=[it >= 1])

    def argue(d):
        def step(n, known):
            return [known]

        return d.induction("i", lambda n: Eq(n, 1) | (n >= 2), first=1, base=list, step=step)(z)

    assert "whole number" in stopped(argue, Bound("gap", 2, z))


def test_an_induction_starts_at_a_whole_number():
    def argue(d):
        return d.induction("i", lambda n: n >= HALF, first=HALF, base=list, step=lambda n, f: [f])(
            k
        )

    assert "whole number" in stopped(argue, Bound("half", HALF, k))


def test_a_sum_has_a_whole_number_of_terms():
    for count in K - 5, K / 2:
        bound = Bound("ones", Total(1, count), count, sign="==")
        assert directly(bound).checks[0].outcome.step == "the number of terms"
    coin, mean, _ = coins()

    def argue(d):
        one = hoeffding(d, "one", lambda n: coin(n) - mean, centre=HALF, radius=HALF)
        return chernoff(d, "tail", Total(Norm(coin(ell) - mean), -K), t, one)

    assert "tail" in stopped(argue, Bound("a", gamma, 0, takes=[coin]))


def test_a_definition_is_its_own_down_to_the_last_quantity():
    def squared_is_at_most_1(*such_that):
        z = Quantity("z", means=Quantity("u", such_that=such_that) ** 2)
        return run(Bound("small", z, 1), lambda d: d.step("it", z <= 1)).verdict

    assert squared_is_at_most_1(it >= 0, it <= 1) is Verdict.PROVED
    assert squared_is_at_most_1(it >= 0, it <= 2) is Verdict.UNKNOWN


def test_two_quantities_of_a_bound_do_not_share_a_name():
    bound = Bound("twins", gamma, Quantity("gamma", "γ", such_that=[it >= 1]))
    assert "named gamma" in stopped(lambda d: d.step("it", bound.relation), bound)


def test_the_range_of_a_function_is_proved_for_all_its_arguments():
    large = Quantity("large", such_that=[it >= N])
    one = Quantity("one", "1_{}", of=(large,), means=1, such_that=[it * N <= large])
    bound = Bound("none", N, 0, takes=[large])
    assert "the range of" in stopped(lambda d: d.step("a", N * one(0) <= 0), bound)


def test_hoeffdings_inequality_needs_true_entries_and_a_settled_count():
    assert hoeffdings_inequality().verdict is Verdict.DERIVED
    assert hoeffdings_inequality(D, table=True).verdict is Verdict.DERIVED
    assert "entries" in hoeffdings_inequality(table=True).summary
    assert "whole number" in hoeffdings_inequality(Rational(1, 100), table=True).summary
    assert "is a table" in hoeffdings_inequality(weight=x).summary
    stopping = Quantity("stopping", integer=True, such_that=[it >= 1], stage=1)
    assert "settled before" in hoeffdings_inequality(count=stopping).summary


def test_samples_that_the_bound_does_not_mention_assume_nothing():
    coin, _, _ = coins(sd=t)

    def argue(d):
        return minkowski(d, "sd", coin, lambda n: HALF, radius=HALF, using=nothing)

    assert "may not exist" in stopped(argue, Bound("small", t, HALF))
    assert run(Bound("small", t, HALF, takes=[coin]), argue).verdict is Verdict.DERIVED


def test_an_abbreviation_does_not_hide_the_index_of_an_event():
    size = Quantity("size", means=NEAR.quantity)

    def argue(d):
        return chernoff(d, "tail", size, t, weights.averaged(d, v.P_prime, at_anchor(d)))

    tails = []
    run(NEAR, lambda d: tails.append(argue(d)))
    bound = replace(NEAR, limit=tails[0].right)
    assert run(bound, argue).verdict is Verdict.DERIVED
    assert "events differ" in stopped(argue, replace(bound, jointly=k))


def test_a_premise_is_proved_whatever_its_id():
    @law
    def shrinks(T, q):
        return at_most(T(q), q)

    wish = premise(premises.contraction.id, shrinks)
    assert "no proof" in stopped(lambda d: d.cite(wish), Bound("wish", v.T(x), x))


def test_a_replay_checks_the_premises_too():
    bound = replace(premises.contraction.checks[0].bound, id="again")
    [chain] = derivation(bound)(lambda d: d.cite(premises.contraction)).checks
    saved = deepcopy(chain.run(Settings()).certificate)
    replayed = chain.replay(saved)
    assert (replayed.verdict, replayed.premises) == (Verdict.PROVED, ())
    del saved["steps"][premises.contraction.id]
    assert "no proof" in chain.replay(saved).summary


def test_a_premise_keeps_no_hypothesis_to_itself():
    def small(c):
        return at_most(c, 1)

    def ordered(q, q_above):
        return at_most(q, q_above)

    def blind(q, norm=lambda table: 0):
        return at_most(norm(q), 0)

    def compared(q):
        return at_most(1, 1 * ((q + 1) ** 2 == q**2 + 2 * q + 1))

    for stated in law(small, ranges={"c": (0, 1)}), law(ordered), law(blind), law(compared):
        with pytest.raises(InvalidInput, match="wish"):
            premise("wish", stated)


def test_hypotheses_must_not_contradict_a_premise():
    fine = Bound("fine", Norm(v.T(x) - v.T(y)), Norm(x - y), [Norm(q_star) >= 1])
    bound = Bound("vacuous", 1, 0, [Norm(v.T(x) - v.T(y)) >= Norm(x - y) + 1])

    def argue(d):
        closer = d.step("closer", fine.relation, d.cite(premises.contraction_of_mean))
        return d.step("it", bound.relation, closer)

    assert "no values were found" in stopped(argue, bound)
    found = run(fine, lambda d: d.step("it", fine.relation, d.cite(premises.contraction_of_mean)))
    assert found.verdict is Verdict.PROVED
