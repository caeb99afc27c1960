"""The regret theorems. They hide their constants, so no run can prove or refute them."""

from dataclasses import dataclass, replace

from vrcheck.bounds.regret import BOUNDS, SLIDES, RegretBound
from vrcheck.claims.claim import Cited, Claim
from vrcheck.claims.evidence import Evidence, Settings
from vrcheck.mdp.episodic_examples import chain, fork
from vrcheck.simulate.play import play
from vrcheck.statistics.experiment import series

HYPOTHESES = {
    "homogeneous": "TH",
    "totally_bounded": "TBR",
    "sure_rewards": "deterministic rewards",
}


@dataclass(frozen=True)
class Illustrated(Cited):
    """A citation, with the learner's regret drawn beside it."""

    bound: RegretBound

    def run(self, settings: Settings) -> Evidence:
        learner, lines = self.bound.learner, []
        for name, mdp in {"Chain(1/4)": chain(), "Fork(1/4, 1/8)": fork()}.items():
            run = play(learner, mdp, episodes=10**5, iota=1, rng=settings.seed, checkpoints=50)
            lines.append(series(name, run.episodes, run.curves[0]))
        curve = {
            "title": f"One run of {learner} at ι = 1: an illustration, not evidence",
            "x_label": "episodes",
            "y_label": "regret",
            "log_x": True,
            "log_y": False,
            "series": lines,
        }
        return replace(super().run(settings), data={"latex": self.bound.latex, "curves": [curve]})


def _cited(bound: RegretBound) -> Claim:
    under = " and ".join(HYPOTHESES[need] for need in bound.needs) or "rewards in [0, 1]"
    statement = f"Under {under}, with high probability {bound.learner} has regret {bound.text}"
    id = f"regret.theorem.{bound.name.replace('-', '_')}"
    return Claim(id, [Illustrated(bound.source, bound)], statement, f"{bound.source}, in {SLIDES}")


THEOREMS = [_cited(bound) for bound in BOUNDS]

MINIMAX_LOWER = Claim(
    "regret.minimax_lower",
    [Cited(f"{SLIDES}, by taking a contextual bandit as an MDP")],
    "Under TBR and TH, for K ≥ SA and A ≥ 2, every learner has regret Ω(√(SAK)) on some MDP",
    SLIDES,
)
