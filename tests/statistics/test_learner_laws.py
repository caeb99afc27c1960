import json
import re
from pathlib import Path

import numpy as np
import pytest
from vrcheck.properties.laws import learner as laws

from tests.faults.learners import BROKEN, UCBVI, CapOneShort
from vrcheck.algorithms.episodic import Setting
from vrcheck.algorithms.explorer import Explorer
from vrcheck.claims.evidence import Settings
from vrcheck.claims.kinds import learner
from vrcheck.errors import InvalidInput


def outcome(subject, law):
    return getattr(laws, law).check(subject).run(Settings())


@pytest.mark.parametrize("law", ["optimism", "capped", "deterministic_regret"])
def test_a_sound_learner_passes(law):
    assert outcome(learner(UCBVI), law).verdict == "tested"


def test_the_manual_runs_and_its_learner_passes():
    manual, names = Path(__file__).parents[2] / "docs" / "episodic.md", {}
    for block in re.findall(r"```python\n(.*?)```", manual.read_text(), re.DOTALL):
        exec(block, names)
    for law in ("optimism", "capped", "deterministic_regret"):
        assert outcome(names["TryEverything"], law).verdict == "tested"


def test_a_learner_is_played_only_within_its_needs_and_held_to_its_own_bound():
    def explorer(S, A, H, episodes):
        return Explorer.start(Setting(S, A, H, episodes))

    assert outcome(learner(explorer), "optimism").verdict == "refuted"
    tight = learner(explorer, needs=Explorer.needs, bound=lambda S, A: S * A)
    assert outcome(tight, "deterministic_regret").verdict == "tested"
    assert outcome(tight, "optimism").verdict == "tested"


@pytest.mark.parametrize("subject", BROKEN, ids=lambda subject: subject.name)
def test_each_broken_learner_is_refuted_and_its_witness_replays(subject):
    check = getattr(laws, subject.claims[0]).check(subject)
    found = check.run(Settings())
    assert found.verdict == "refuted" and "raises" not in found.summary
    assert check.replay(json.loads(json.dumps(found.witness))).summary == found.summary


def test_a_witness_no_longer_refutes_the_mended_learner():
    witness = outcome(CapOneShort, "optimism").witness
    check = laws.optimism.check(learner(UCBVI))
    assert check.replay(witness).verdict == "tested"
    with pytest.raises(InvalidInput, match="not the witness"):
        check.replay({"P": []})


def test_a_parameter_is_tried_over_its_range():
    @learner(ranges={"c": (0, 1)})
    class Scaled(UCBVI):
        def __init__(self, S, A, H, episodes, delta, c):
            super().__init__(S, A, H, episodes, delta)
            self.iota *= c

    assert outcome(Scaled, "optimism").witness["parameters"]["c"] < 0.5


def test_a_bound_that_nothing_could_break_is_not_called_tested():
    lazy = learner(UCBVI, bound=lambda episodes: episodes)
    assert outcome(lazy, "deterministic_regret").verdict == "unknown"


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"act": lambda self, h, s: -1}, "gave -1, which is no action"),
        ({"plan": lambda self: self.q.fill(np.nan)}, "is nan"),
        ({"plan": lambda self: setattr(self, "q", self.q[0])}, "needs a table q of shape"),
        ({"observe": lambda self, *step: 1 / 0}, "ZeroDivisionError"),
    ],
)
def test_a_breach_of_the_protocol_refutes(members, message):
    found = outcome(learner(type("Odd", (UCBVI,), members)), "capped")
    assert found.verdict == "refuted" and message in found.summary


def test_an_unknown_hypothesis_lists_the_choices():
    with pytest.raises(InvalidInput, match="the choices are homogeneous"):
        outcome(learner(UCBVI, needs="stationary"), "capped")
