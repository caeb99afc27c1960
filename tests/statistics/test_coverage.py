import json
import math
from fractions import Fraction

import numpy as np
import pytest

from tests.faults.bonuses import UNCOVERED, halved, hoeffding, trusts_any_spread
from vrcheck.claims.evidence import Settings
from vrcheck.claims.kinds import bonus
from vrcheck.errors import InvalidInput
from vrcheck.statistics.coverage import Coverage


def empirical_bernstein(n, var, iota):
    log_term, m = iota + np.log(2), np.maximum(n - 1, 1)
    return np.sqrt(2 * var * log_term / m) + 7 * log_term / (3 * m)


def mvp_v(n, var, iota):
    return 4 * np.sqrt(var * iota / n) + 21 * iota / n


def equality_at_one_sample(n, mean, iota):
    """Markov's inequality, which a coin meets with equality."""
    return (1 - mean) * (1 - np.exp(-iota))


def up_to_one(n, mean, iota):
    return min(1 - mean, math.sqrt(iota / n / 2))


def through_delta(n, iota):
    """In floats δ underflows, and the division raises."""
    return math.sqrt(math.log(1 / math.exp(-iota)) / (2 * n))


def through_delta_in_numpy(n, iota):
    return np.sqrt(np.log(1 / np.exp(-iota)) / (2 * n))


def infinite_at_first(n, iota):
    return math.inf if n == 1 else hoeffding(n - 1, iota)


def infinite_by_where(n, iota):
    return np.where(n > 1, np.sqrt(iota / 2) / np.sqrt(n - 1), np.inf)


def infinite_by_where_untraced(n, iota):
    return np.where(n > 1, np.sqrt(iota / 2) / np.sqrt(n - 1), np.inf) if n else 1


def root_of_a_rounded_zero(n, mean, var, iota):
    return hoeffding(n, iota) + np.sqrt(mean * (1 - mean) - var)


def beyond_numpys_integers(n, iota):
    return hoeffding(n, iota) + 1 / np.sqrt(n**3)


def wrapping_around(n, iota):
    m = np.int64(n) if isinstance(n, int) else n
    return np.sqrt(iota / 2 * m**3) / n / n if n > 0 else 1


def scaled(n, iota, c: int):
    assert type(n) is type(c) is int and type(iota) is float
    return c * hoeffding(n, iota)


_COVERED = [
    *map(bonus, [hoeffding, empirical_bernstein, mvp_v, equality_at_one_sample, up_to_one]),
    *map(bonus, [through_delta, through_delta_in_numpy, infinite_at_first, root_of_a_rounded_zero]),
    *map(bonus, [beyond_numpys_integers, wrapping_around]),
    *map(bonus, [infinite_by_where, infinite_by_where_untraced]),
    bonus(scaled, ranges={"c": (0.5, math.inf)}),
    bonus(lambda n, iota: hoeffding(n - 1, iota), ranges={"n": (2, 100)}),
    bonus(lambda n: hoeffding(n, 20), ranges={"iota": (1, 20)}),
]


@pytest.mark.parametrize("subject", _COVERED, ids=lambda subject: subject.name)
def test_a_valid_bonus_passes(subject):
    evidence = Coverage(subject).run(Settings())
    assert evidence.verdict == "tested", evidence.details
    assert evidence.data["figures"]["ratio"] <= 1


@pytest.mark.parametrize("subject", UNCOVERED, ids=lambda subject: subject.name)
def test_an_invalid_bonus_is_refuted_and_the_witness_replays(subject):
    evidence = Coverage(subject).run(Settings())
    assert evidence.verdict == "refuted"
    witness = json.loads(json.dumps(evidence.witness, allow_nan=False))
    assert Coverage(subject).replay(witness).details == evidence.details
    assert Coverage(bonus(hoeffding)).replay(witness).verdict == "tested"


@pytest.mark.parametrize("extra", [lambda n: 1 / 2**n, lambda n: sum(range(n)) / n**3])
def test_a_bonus_whose_cost_grows_with_n_is_searched_up_to_a_smaller_n(extra):
    evidence = Coverage(bonus(lambda n, iota: hoeffding(n, iota) + extra(n))).run(Settings())
    assert evidence.verdict == "tested"
    assert "1 ≤ n ≤ 1000," in evidence.summary


def test_the_witness_is_right_by_a_sum_written_out():
    witness = Coverage(halved).run(Settings()).witness
    n, iota, p = witness["n"], witness["iota"], Fraction(str(witness["p"]))
    assert witness["atoms"] == [0, 1] and n == 1
    short = [k for k in range(n + 1) if k / n + halved(n, iota) < p]
    assert sum(math.comb(n, k) * p**k * (1 - p) ** (n - k) for k in short) > math.exp(-iota)


def test_three_points_are_used_where_two_do_not_suffice():
    assert len(Coverage(trusts_any_spread).run(Settings()).witness["atoms"]) == 3


def test_a_doctored_witness_refutes_nothing():
    witness = {"n": 1, "iota": 3, "parameters": {}, "atoms": [0, 1], "p": 0.99}
    check = Coverage(bonus(equality_at_one_sample))
    assert check.replay({**witness, "outcomes": [[1, 0]] * 100}).verdict == "tested"
    with pytest.raises(InvalidInput, match="not a witness"):
        check.replay({**witness, "outcomes": [[5, 0]]})
