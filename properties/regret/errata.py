"""What is false as it stands in a transcription of the slides. None of this concerns the paper.

Each claim here must be refuted, and names the claim that repairs it.
"""

from collections import Counter
from fractions import Fraction
from functools import partial

from hypothesis import strategies as st

from vrcheck.bounds.regret import SLIDES
from vrcheck.claims.claim import Erratum
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.falsify.property import forall
from vrcheck.mdp.arrays import Array
from vrcheck.mdp.episodic import EpisodicMDP, variance
from vrcheck.mdp.episodic_examples import example_2
from vrcheck.mdp.episodic_values import optimal_values, policy_values
from vrcheck.mdp.variances import largest_policy_variance
from vrcheck.strategies import episodic_policies

from ..distributions import CHANCES
from ..misprints import ANY_CONSTANT, UNIVERSAL, misprint
from .concentration import OUTCOMES, Outcomes, columns
from .counting import Episodes, harmonic_limit, pairs_and_steps
from .instances import COIN, MISSED_PRIZE, exact_mdps
from .variance import at_starts, gap_variances, w_policy


@forall(outcomes=OUTCOMES, examples=[{"outcomes": [(1, 0, 0), (0, 1, 0)]}])
def unweighted_variance(outcomes: Outcomes) -> Relation:
    p, x, _ = columns(outcomes)
    return equal(((x - p @ x) ** 2).sum(), variance(p, x), "Σ (x_i − p·x)² = 𝕍(p, x)")


@forall(
    mdp=exact_mdps(totally_bounded=True, every_start=True),
    examples=[{"mdp": EpisodicMDP([[[1, 0]], [[0, 1]]], [[0], [COIN]], 1, start=None)}],
)
def value_of_any_start(mdp: EpisodicMDP) -> Relation:
    return at_most(largest_policy_variance(mdp), at_starts(mdp, optimal_values(mdp)), "Var* ≤ V*_1")


@forall(p=CHANCES, examples=[{"p": Fraction(1, 10)}])
def example_2_from_every_state(p: Fraction) -> Relation:
    mdp = example_2(p)
    anywhere = EpisodicMDP(mdp.P, mdp.rewards, mdp.horizon, start=None)
    return at_most(largest_policy_variance(anywhere), p, "Var* ≤ p")


@forall(H=st.integers(1, 4).map(lambda digits: 10**digits))
def stale_counts(H: int) -> Relation:
    episodes: Episodes = [[0] * (H - 1) + [1], [1] * H]
    before = Counter(episodes[0])
    says = "Σ 1/n ≤ c·SA(1 + ln KH), where a state is seen once and then H times"
    total = sum(Fraction(1, before[pair]) for pair in episodes[1])
    return at_most(total, UNIVERSAL * harmonic_limit(*pairs_and_steps(episodes)), says)


@forall(
    mdp=exact_mdps(totally_bounded=True, homogeneous=True),
    policy=episodic_policies(),
    examples=[MISSED_PRIZE],
)
def no_additive_term(mdp: EpisodicMDP, policy: Array) -> Relation:
    W, total = (
        policy_values(mdp, policy, terms(mdp, policy))[0, 0] for terms in (w_policy, gap_variances)
    )
    return equal(total if W == 0 else 0, 0, "E Σ 𝕍(P, V^π − V*) = 0 where W = 0, whatever Õ hides")


@forall(mdp=exact_mdps(deterministic=True, homogeneous=True))
def every_pair_is_seen(mdp: EpisodicMDP) -> Relation:
    return equal(
        int(mdp.reachable.any(axis=0).sum()) * mdp.A, mdp.S * mdp.A, "all SA pairs are within reach"
    )


printed = partial(misprint, SLIDES)
CLAIMS = [
    printed(
        "regret.var_operator",
        unweighted_variance,
        "Σ_i (x_i − p·x)², without the weights p_i, is the variance of x",
        Erratum("E1", "typo or damage in transcription", "regret.var_operator"),
    ),
    printed(
        "regret.first_order",
        value_of_any_start,
        "Under TBR, Var* ≤ V*_1, read at any one start",
        Erratum("E2", "loose notation", "regret.first_order"),
    ),
    printed(
        "regret.example_2",
        example_2_from_every_state,
        "Var* ≤ p in the second example, if it is time-homogeneous and Var* ranges over all starts",
        Erratum("E3", "slip", "regret.example_2"),
    ),
    printed(
        "regret.pigeonhole",
        stale_counts,
        f"With counts from before the episode, Σ 1/n ≤ c·SA(1 + ln KH) {ANY_CONSTANT}",
        Erratum("E5", "omission", "regret.pigeonhole_doubling"),
    ),
    printed(
        "regret.diff_variance",
        no_additive_term,
        "Σ 𝕍(P, V^π − V*) ≤ Õ(√W), with no additive term",
        Erratum("E6", "shorthand", "regret.diff_variance"),
    ),
    printed(
        "regret.explorer",
        every_pair_is_seen,
        "SA episodes reveal the whole model of a deterministic MDP, even what is out of reach",
        Erratum("E7", "loose statement", "regret.explorer"),
    ),
]
