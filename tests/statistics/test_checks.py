import json
import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest

from vrcheck.claims.evidence import Settings
from vrcheck.claims.relation import at_most, equal
from vrcheck.errors import InvalidInput
from vrcheck.statistics import binomial
from vrcheck.statistics.experiment import grid
from vrcheck.statistics.exponent import Exponent, median
from vrcheck.statistics.mean import Mean, lower_limit
from vrcheck.statistics.tail import Tail


def uniform(rng, runs, bound=0.9):
    return at_most(rng.random(runs), bound)


def coin(rng, runs, claimed, relation=at_most):
    return relation(rng.random(runs) < 0.25, claimed)


def power_law(rng, runs, x, power=2):
    return rng.exponential(size=(runs, len(x))) * np.array(x, float) ** power


def rejections(check, seeds, level):
    verdicts = [check.run(Settings(seed, false_alarm=level)).verdict for seed in range(seeds)]
    return verdicts.count("refuted")


@pytest.mark.parametrize("k", range(-1, 14))
def test_the_tails_are_the_sums(k):
    p = Fraction(3, 10)
    law = {i: math.comb(12, i) * p**i * (1 - p) ** (12 - i) for i in range(13)}
    assert binomial.at_least(k, 12, 0.3) == pytest.approx(sum(law[i] for i in law if i >= k))
    assert binomial.at_most(k, 12, 0.3) == pytest.approx(sum(law[i] for i in law if i <= k))


def test_the_critical_count_is_the_least_rare_one():
    k = binomial.critical(1000, 0.1, 1e-6)
    assert binomial.at_least(k, 1000, 0.1) <= 1e-6 < binomial.at_least(k - 1, 1000, 0.1)
    assert binomial.at_least(k, 1000, binomial.detectable(k, 1000)) == pytest.approx(0.99)


@pytest.mark.parametrize(
    "check",
    [
        Tail(uniform, delta=0.1, runs=200, cases=grid(copy=range(3))),
        Mean(coin, cases=grid(claimed=[0.25]), runs=100),
        Mean(coin, (0, 1), cases=grid(claimed=[0.25], relation=[equal]), runs=100),
        Exponent(power_law, (2, 2), along="x", cases=[{"x": [1, 2, 4]}], runs=200),
    ],
    ids=["tail", "mean", "two-sided mean", "exponent"],
)
def test_a_claim_that_just_holds_is_rejected_no_more_often_than_the_level(check):
    assert rejections(check, 100, level=0.2) <= 20


def test_a_tail_detects_the_rate_that_it_says_it_can():
    rate = Tail(uniform, delta=0.1).run(Settings()).data["figures"]["detectable rate"]
    assert 0.1 < rate < 0.2
    assert rejections(Tail(uniform, delta=0.1, cases=[{"bound": 1 - rate}]), 50, 1e-6) >= 48


def test_a_tail_detects_the_factor_that_it_says_it_can():
    def scaled(factor):
        check = Tail(lambda rng, runs: at_most(factor * rng.random(runs), 10), delta=0.1, runs=32)
        return check.run(Settings())

    evidence = scaled(1)
    factor = evidence.data["figures"]["detectable factor"]
    assert "weak" in evidence.summary
    assert (scaled(factor * 0.999).verdict, scaled(factor * 1.001).verdict) == ("tested", "refuted")


def test_a_tail_gives_the_bound_the_quantile_and_their_ratio():
    check = Tail(lambda runs: at_most(np.resize([6, 12, 24, 32], runs), 40), 0.25, runs=32)
    evidence = check.run(Settings())
    figures = evidence.data["figures"]
    assert (figures["bound"], figures["quantile"], figures["ratio"]) == (40, 24, 0.6)
    json.dumps(evidence.data, allow_nan=False)


def test_a_bound_that_nothing_approaches_is_called_vacuous():
    assert "vacuous" in Tail(lambda runs: at_most(np.zeros(runs), 1)).run(Settings()).summary


def test_a_rare_successor_that_never_appears_raises_no_alarm():
    rare = Mean(lambda rng, runs: equal(rng.random(runs) < 0.001, 0.001), (0, 1), runs=200)
    assert rejections(rare, 20, 1e-6) == 0


@pytest.mark.parametrize(
    "check",
    [
        Tail(uniform, delta=0.1, cases=grid(bound=[0.95, 0.5])),
        Tail(lambda runs: at_most(np.full(runs, np.nan), 1)),
        Tail(lambda runs: equal(np.full(runs, Fraction(1, 3)), 1 / 3), delta=0),
        Mean(coin, cases=grid(claimed=[0.15])),
        Mean(coin, (0, 1), cases=grid(claimed=[0.4], relation=[equal])),
        Mean(lambda runs: at_most(-np.ones(runs), 1)),
        Exponent(power_law, (2.5, 3), along="x", cases=[{"x": [1, 4, 16]}]),
        Exponent(power_law, (1, 1.5), along="x", cases=[{"x": [1, 4, 16]}]),
    ],
)
def test_a_false_claim_is_refuted_and_its_witness_replays(check):
    evidence = check.run(Settings(seed=3))
    assert evidence.verdict == "refuted"
    again = check.replay(json.loads(json.dumps(evidence.witness)))
    assert (again.verdict, again.details) == ("refuted", evidence.details)
    json.dumps(evidence.data, allow_nan=False)


def test_a_witness_stops_failing_once_the_claim_is_mended():
    witness = Tail(uniform, delta=0.01).run(Settings()).witness
    assert Tail(uniform, delta=0.2).replay(witness).verdict == "tested"
    with pytest.raises(InvalidInput, match="not the witness"):
        Tail(uniform).replay({**witness, "effort": 10**12})


@pytest.mark.parametrize("bound", [0.1, 2], ids=["rejected", "confirmed"])
def test_a_clear_case_stops_early(bound):
    check = Tail(uniform, delta=0.2, cases=[{"bound": bound}], runs=10**6)
    assert check.run(Settings()).data["figures"]["runs"] <= 128


def test_a_test_that_passes_its_control_or_cannot_reject_is_unknown():
    check = Tail(uniform, delta=0.1, controls={"halved": {"bound": 0.45}})
    assert ("control", "halved: rejected") in check.run(Settings()).details
    blind = replace(check, controls={"nudged": {"bound": 0.899}}).run(Settings())
    assert blind.verdict == "unknown" and "lacks power" in blind.summary
    assert Tail(uniform, delta=0.5, runs=5).run(Settings()).verdict == "unknown"


def test_calibrated_constants_are_labelled():
    assert "not the theorem" in Tail(uniform, 0.1, calibrated=True).run(Settings()).summary


def test_the_lower_limit_is_below_the_mean_and_near_it():
    x = np.random.default_rng(0).exponential(size=10_000)
    assert 0.9 < lower_limit(x, 1e-6) < 1
    assert lower_limit(np.zeros(100), 1e-6) == 0


def test_undefined_slopes_only_widen_the_interval():
    x = np.arange(100.0)
    whole, holed = median(x, 0.01), median(np.where(x % 10 == 0, np.nan, x), 0.01)
    assert holed.low < whole.low < 49.5 < whole.high < holed.high


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Tail(uniform, delta=1.5), "delta=1.5"),
        (lambda: Tail(coin), "no case gives 'claimed'"),
        (lambda: Tail(uniform, cases=[]), "one or more"),
        (lambda: Tail(uniform, controls={"typo": {"bund": 1}}), "changes 'bund'"),
        (lambda: Tail(lambda rng: at_most(rng.random(), 1)), "one result for each"),
        (lambda: Tail(lambda runs: np.zeros(runs)), "must return vr.at_most"),
        (lambda: Tail(lambda runs: at_most(np.zeros(runs), [1, 2])), "does not fit"),
        (lambda: Mean(lambda runs: equal(np.zeros(runs), 1)), "support"),
        (lambda: Exponent(power_law, (0, 1), along="x", cases=[{"x": [1]}]), "two or more"),
    ],
)
def test_a_badly_stated_claim_is_refused(make, message):
    with pytest.raises(InvalidInput, match=message):
        make().run(Settings())
