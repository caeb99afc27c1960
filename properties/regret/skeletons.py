"""The model-free learners' machinery: stages, step-size weights, references and space."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.advantage import UCBAdvantageV
from vrcheck.algorithms.bonuses import learning_rate, next_stage
from vrcheck.algorithms.episodic import ModelFree, Setting
from vrcheck.algorithms.learners import LEARNERS
from vrcheck.algorithms.model_based import MVPV
from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Claim, Erratum
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp.episodic import EpisodicMDP
from vrcheck.simulate.play_kernel import World
from vrcheck.statistics.experiment import grid

from .instances import exact_mdps
from .playing import stepwise

CELLS = 16  # numbers for each (h, s, a) that count as O(SAH)


@forall(examples=grid(H=[*range(1, 33), 100]))
def stage_lengths(H: int) -> Iterator[Relation]:
    """Stages grow by a factor from 1 + 1/(2H) to 1 + 1/H, and the last is 1/(H + 1) of all."""
    e = np.array(list(accumulate(range(40 * H), lambda x, _: next_stage(x, H), initial=H)), object)
    yield at_most((2 * H + 1) * e[:-1], 2 * H * e[1:], "1 + 1/(2H) ≤ e_{j+1}/e_j")
    yield at_most(H * e[1:], (H + 1) * e[:-1], "e_{j+1}/e_j ≤ 1 + 1/H")
    off = abs(Fraction(e[-1] * (H + 1), e.sum()) - 1)
    yield at_most(off, Fraction(1, 10**6), "(H + 1)ň/n is within 1e-6 of 1 after 40H stages")


def counted_at(H: int, visit: int) -> int:
    """The ň with which UCB-Advantage-V updates Q at this visit, or 0 if it makes no update."""
    learner = UCBAdvantageV.start(Setting(1, 1, H, visit), updates=0)
    for _ in range(visit):
        before = int(learner.entries[0, 0, 0].m)
        updated = learner.observe(0, 0, 0, 0.0, 0)
    return (before + 1) * updated


@forall(examples=grid(H=[1, 2, 3, 5]))
def counts_the_stage(H: int) -> Iterator[Relation]:
    """ň is the length of the stage that ends."""
    lengths = np.array(list(accumulate(range(5), lambda e, _: e + e // H, initial=H)))
    yield equal(np.array([counted_at(H, n) for n in lengths.cumsum()]), lengths, "ň = e_j")


@forall(examples=[{"H": 2, "visit": 5}])
def counts_every_visit(H: int, visit: int) -> Relation:
    """With no update of the reference, ň is the number of visits."""
    return equal(counted_at(H, visit), visit)


@forall(H=st.integers(1, 30), t=st.integers(1, 80), examples=grid(H=[1, 2], t=[1, 2, 3]))
def alpha_weights(H: int, t: int) -> Iterator[Relation]:
    """The weights of Q-learning's t targets."""
    a = np.array([], object)
    for i in range(1, t + 1):
        alpha = learning_rate(Fraction(i), H)
        a = np.append((1 - alpha) * a, alpha)
    yield equal(a.sum(), 1, "Σ a_i = 1")
    yield at_most(max(a.max(), a @ a), Fraction(2 * H, t), "max a_i and Σ a_i² ≤ 2H/t")


@forall(mdp=exact_mdps(), updates=st.integers(0, 3), seed=st.integers(0, 99))
def never_rise(mdp: EpisodicMDP, updates: int, seed: int) -> Iterator[Relation]:
    """Q, V and V^ref only fall, and V^ref changes at most i* times in each state."""
    (H, S, A), K = mdp.r.shape, 150
    setting = Setting(S, A, H, K, iota=0.01, scale=0.1)
    learner = UCBAdvantageV.start(setting, threshold=50 / (S * A * H**3), updates=float(updates))

    def tables() -> list[Any]:
        return [learner.q.copy(), learner.states.v.copy(), learner.states.ref.copy()]

    played = stepwise(learner, World.of(mdp), range(1, K + 1), np.random.default_rng(seed))
    q, v, reference = map(np.array, zip(tables(), *(tables() for _ in played), strict=True))
    for name, history in {"Q": q, "V": v, "V^ref": reference}.items():
        yield at_most(np.diff(history, axis=0).max(), 0, f"{name} never rises")
    changes = sum(before != after for before, after in pairwise(reference))
    yield at_most(np.max(changes), updates, "at most i* updates")


def cells(state: Any) -> int:
    """The numbers that a learner holds."""
    if isinstance(state, tuple):
        return sum(map(cells, state))
    return int(np.size(state)) * len(np.asarray(state).dtype.names or "x")


@forall(examples=grid(S=[2, 30, 300], A=[2, 5], H=[1, 10]))
def space(S: int, A: int, H: int) -> Iterator[Relation]:
    """Learners cannot allocate once started, so what they start with is all that they hold."""
    for name, kind in LEARNERS.items():
        few, many = (cells(kind.start(Setting(S, A, H, K))) for K in (1, 10**12))
        yield equal(few, many, f"{name} holds as much for any K")
        if issubclass(kind, ModelFree):
            yield at_most(many, CELLS * S * A * (H + 1), f"{name} holds O(SAH) numbers")
    model = cells(MVPV.start(Setting(S, A, H, 1)).model)
    yield at_most(S * S * A, model, "a model takes S²A numbers")
    yield at_most(model, CELLS * S * S * A, "and under TH no more than O(S²A)")


CLAIMS = [
    Claim(
        "regret.stages",
        [stage_lengths, counts_the_stage],
        "With e_1 = H and e_{j+1} = e_j + ⌊e_j/H⌋, 1 + 1/(2H) ≤ e_{j+1}/e_j ≤ 1 + 1/H. ň counts "
        "the latest stage of (h, s, a), and ň/n tends to 1/(H + 1)",
        "Zhang, Zhou and Ji, NeurIPS 2020",
    ),
    Claim(
        "regret.stages.printed",
        [counts_every_visit],
        "ň is the number of visits since the last update of V^ref. The transcription omits stages; "
        "UCB-Advantage-V is assumed to keep those of UCB-Advantage",
        f"a transcription of {SLIDES}",
        Erratum("E4", "probable slip", "regret.stages"),
    ),
    Claim(
        "regret.alpha_weights",
        [alpha_weights],
        "With α_t = (H + 1)/(H + t), the weights a_i = α_i Π_{i<j≤t}(1 − α_j) sum to 1, and both "
        "max a_i and Σ a_i² are at most 2H/t",
        "Jin, Allen-Zhu, Bubeck and Jordan, NeurIPS 2018",
    ),
    Claim(
        "regret.ref_split",
        [never_rise],
        "In UCB-Advantage-V, which splits P·V as in regret.ref_split.identity, Q, V and V^ref "
        "never rise, and each V^ref_h(s) is updated at most i* times",
        SLIDES,
    ),
    Claim(
        "regret.space",
        [space],
        "The model-free learners hold O(SAH) numbers for any K, and a model takes S²A under TH, "
        "which is S²AH with one for each step",
        SLIDES,
    ),
]
