import json

import numpy as np
import pytest

from tests.faults import bonuses
from vrcheck.claims.evidence import Settings
from vrcheck.claims.kinds import bonus
from vrcheck.statistics.optimism import Optimism


def mvp_v(n, var, iota, c=1):
    return c * 4 * np.sqrt(var * iota / n) + 21 * iota / n


@pytest.mark.parametrize(
    "subject",
    [
        bonus(bonuses.hoeffding),
        bonus(mvp_v),
        bonus(lambda n, iota: bonuses.hoeffding(n - 1, iota), ranges={"n": (2, 9), "iota": (1, 1)}),
    ],
    ids=["hoeffding", "mvp-v", "ranges"],
)
def test_a_valid_bonus_is_optimistic(subject):
    assert Optimism(subject).run(Settings()).verdict == "tested"


@pytest.mark.parametrize(
    "subject",
    [
        bonuses.halved,
        bonuses.bernstein_plug_in,
        bonuses.bessel_at_one_sample,
        bonus(mvp_v, ranges={"c": (0, 0)}),
    ],
    ids=lambda subject: subject.name,
)
def test_an_invalid_bonus_is_refuted_and_the_witness_replays(subject):
    evidence = Optimism(subject).run(Settings())
    assert evidence.verdict == "refuted"
    witness = json.loads(json.dumps(evidence.witness))
    assert Optimism(subject).replay(witness).verdict == "refuted"
