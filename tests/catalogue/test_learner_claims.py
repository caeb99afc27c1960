"""The exact claims about learners reject broken ones. The statistical claims have controls."""

import numpy as np
import pytest
from vrcheck.properties.regret import deterministic, playing, skeletons

from vrcheck.algorithms import advantage
from vrcheck.algorithms.episodic import records
from vrcheck.algorithms.q_learners import UCBH
from vrcheck.claims.evidence import Settings
from vrcheck.simulate.play import play


class Restless(advantage.UCBAdvantageV):
    def begin_stage(self, x):
        x.stage, x.m, self.q[0, 0, 0] = 2, 0, self.q[0, 0, 0] + 0.1


class Hoarder(UCBH):
    @classmethod
    def start(cls, setting):
        model = records((setting.H, setting.S, setting.A, setting.S), "count")
        return super().start(setting)._replace(entries=model)


def peeking(learner, mdp, **options):
    """Play where the paying arm is always the first one tried."""
    best_first = type(mdp)(mdp.P, -np.sort(-mdp.r), 1, start=None)
    return play(learner, best_first, **options)


@pytest.mark.parametrize(
    ("check", "module", "name", "broken"),
    [
        (skeletons.stage_lengths, skeletons, "next_stage", lambda e, H: e + e // H + 1),
        (skeletons.stage_lengths, skeletons, "next_stage", lambda e, H: e + 1),
        (skeletons.counts_the_stage, skeletons, "UCBAdvantageV", playing.NeverForgets),
        (skeletons.alpha_weights, skeletons, "learning_rate", lambda t, H: H / (H + t)),
        (skeletons.alpha_weights, skeletons, "learning_rate", lambda t, H: 1 / (2 - 1 / t)),
        (skeletons.never_rise, skeletons, "UCBAdvantageV", Restless),
        (skeletons.space, skeletons, "LEARNERS", {"hoarder": Hoarder}),
        (deterministic.hidden_arms, deterministic, "play", peeking),
    ],
)
def test_a_broken_version_is_refuted(check, module, name, broken, monkeypatch):
    monkeypatch.setattr(module, name, broken)
    assert check.run(Settings()).verdict == "refuted"
