import json

import pytest

from vrcheck.bounds.regret import leading_terms
from vrcheck.errors import InvalidInput
from vrcheck.mdp.episodic_examples import chain, fork, two_arms


def rows(mdp, episodes):
    found = json.loads(json.dumps(leading_terms(mdp, episodes)))
    return {row["name"]: row for row in found["bounds"]}


def test_the_terms_on_the_fork():
    root = (3 * 2 * 10**6) ** 0.5
    found = rows(fork(sigma=1 / 8), 10**6)
    assert len(found) == 8 and not any(row["unmet"] for row in found.values())
    assert found["mvp"]["main"] == pytest.approx(root)
    assert (found["mvp-v"]["main"], found["mvp-v"]["lower_order"]) == pytest.approx((root / 8, 12))
    lower = found["ucb-advantage-v"]["lower_order"]
    assert lower == pytest.approx((2**15 * 3**5 * 2**3 * 10**6) ** 0.25)


def test_without_variance_the_lower_order_term_leads():
    assert rows(chain(), 10**9)["mvp-v"]["leading_term"] == "Γ·S·A"


def test_a_broken_hypothesis_is_named():
    assert "is random" in rows(two_arms(), 10)["ucb-b"]["unmet"]


@pytest.mark.parametrize(("episodes", "learner"), [(0, None), (10, "ucb-h")])
def test_bad_input_is_refused(episodes, learner):
    with pytest.raises(InvalidInput):
        leading_terms(fork(), episodes, learner)
