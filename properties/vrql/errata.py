"""What is false as it stands in a transcription of the slides. None of this concerns the papers.

Each claim here must be refuted, and names the claim that repairs it. A slip is a mathematical
error. Loose wording (E2, E3, E5), a citation (E19) and a gap in a proof (E20) make nothing false,
and E18 is `vrql.thm2.hypothesis`.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.noise import (
    accumulate,
    centered,
    optimum_noise,
    perturbed,
    recentering_error,
    step_noise,
    vrql_noise,
)
from vrcheck.algorithms.operators import (
    Operator,
    Table,
    bellman,
    q_learning_step,
    rescaled_linear,
    sup_norm,
    variance_reduced_step,
)
from vrcheck.bounds.schedules import vrql_schedule
from vrcheck.bounds.vrql import PAPER
from vrcheck.claims.claim import Erratum, Holds
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.claims.subject import Function
from vrcheck.falsify.number import ends
from vrcheck.falsify.property import forall
from vrcheck.inputs.calling import sampled
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import sigma_squared
from vrcheck.mdp.solve import solve
from vrcheck.simulate.reference import iterates

from ..distributions import interval, iv, root
from ..misprints import ANY_CONSTANT, UNIVERSAL, misprint
from .instances import (
    DISCOUNTS,
    HALF,
    MDPS,
    SEESAW,
    TABLES,
    Number,
    backup,
    coin,
    one_state,
    outcomes,
)
from .perturbation import accumulated_sigma
from .tails import cumulant, laws_of_p_prime

SMALL = st.integers(1, 24).map(lambda n: Fraction(1, 4**n))  # squares, down to 4e-15

# Witnesses to try first. Draw 0 is the step's, and draw 1 the one recentering sample.
FAIR = {"P": [[[0.5, 0.5]]] * 2, "gamma": 0.5, "r": [[0], [0]], "anchor": [[1], [-1]]}
OPPOSED = FAIR | {"draw0": [[0], [0]], "draw1": [[1], [1]], "lam": 2 / 3}
LOPSIDED = OPPOSED | {"P": [[[0.25, 0.75]]] * 2, "gamma": 0.75}
SWITCHED = {"P": [[[1], [1]]], "gamma": 0.5, "r": [[1, 0]], "w": [[-2, 0]]}


@law
def undiscounted(mdp: MDP, q_star: Table) -> Relation:
    return equal(q_star, mdp.r + mdp.expected(q_star.max(axis=1)), "θ* = r + E max θ*(x′, ·)")


@law(examples=[OPPOSED])
def unscaled_noise(
    T_hat: Operator, draw: Callable[[], Operator], lam: Number, q_star: Table, anchor: Table
) -> Relation:
    T_anchor = draw()(anchor)
    noise = vrql_noise(T_hat, anchor, T_anchor, q_star)
    error = (1 - lam) * (anchor - q_star) + lam * centered(T_hat, q_star)(anchor) + noise
    return equal(
        variance_reduced_step(anchor, T_hat, lam, anchor, T_anchor) - q_star,
        error,
        "Δ_2 = the printed sum",
    )


@law(examples=[OPPOSED])
def one_sided_split(
    mdp: MDP, T_hat: Operator, draw: Callable[[], Operator], q_star: Table, anchor: Table
) -> Relation:
    T, T_anchor, lam = backup(mdp), draw()(anchor), rescaled_linear(1, mdp.gamma)
    p = accumulate(0, vrql_noise(T_hat, anchor, T_anchor, q_star), lam)
    p_prime = accumulate(0, step_noise(T, T_hat, anchor, q_star), lam)
    return at_most(
        p, recentering_error(T, anchor, T_anchor) + p_prime, "P_2 ⪯ W° + W† + P′_2, with N = 1"
    )


@law(examples=[LOPSIDED])
def small_step_noise(mdp: MDP, T_hat: Operator, q_star: Table, anchor: Table) -> Relation:
    noise = step_noise(backup(mdp), T_hat, anchor, q_star)
    return at_most(abs(noise), sup_norm(anchor - q_star), "|W′_k| ≤ b")


@law(examples=[LOPSIDED | {"r": [[11 / 8], [-5 / 8]]}])
def small_summand(T_hat: Operator, q_star: Table) -> Relation:
    return at_most(abs(optimum_noise(T_hat, q_star)), sup_norm(q_star), "|T̂(θ*) − θ*| ≤ ‖θ*‖")


@forall(
    mdp=MDPS,
    anchor=TABLES,
    k=st.integers(2, 4),
    s=st.integers(1, 3),
    examples=[{"mdp": coin(Fraction(2, 3)), "anchor": SEESAW, "k": 2, "s": 1}],
)
def one_eighth(mdp: MDP, anchor: Table, k: int, s: int) -> Iterator[Relation]:
    limit = sup_norm(anchor - solve(mdp)) ** 2 * s**2 * rescaled_linear(k - 1, mdp.gamma) / 8
    for each in laws_of_p_prime(mdp, anchor, k):
        yield at_most(cumulant(each, Fraction(s)), limit, "ln E exp(sP′_k) ≤ s²b²λ_{k−1}/8")


@law(ranges={"k": (2, np.inf)})
def wrong_square(k: int, gamma: Number) -> Relation:
    lam = rescaled_linear(k, gamma)
    return equal((1 - lam) * lam + (1 - lam) ** 2, lam, "(1 − λ_k)λ_k + (1 − λ_k)² = λ_k")


@forall(h=SMALL)
def one_recentering_sample(h: Fraction) -> Relation:
    mdp = MDP([[[1 - h, h]], [[0, 1]]], [[1], [0]], 1 - h)
    where = "with M = N = 1 and δ = 2h, for a state that pays 1 and is left with probability h"
    q_star, delta = solve(mdp), 2 * h
    b0 = root(sigma_squared(mdp, q_star).max()) + interval(h * sup_norm(q_star))
    limit = ends(UNIVERSAL * b0 * iv.sqrt(iv.log(interval(16 / delta))))[1]
    failure = sum(
        chance[0, 0] * (sup_norm(optimum_noise(sampled(mdp, sample), q_star)[0]) > limit)
        for chance, sample in outcomes(mdp)
    )
    return at_most(failure, delta / 3, f"Pr[‖W†‖ > c·b₀√L] ≤ δ/3, {where}")


@forall(mdp=MDPS, examples=[{"mdp": one_state(HALF)}])
def no_epochs(mdp: MDP) -> Relation:
    q_star = solve(mdp)
    eps = root(sigma_squared(mdp, q_star).max()) + interval((1 - mdp.gamma) * sup_norm(q_star))
    return at_most(sup_norm(q_star), eps, "‖0 − θ*‖ ≤ ε at ε = b₀, where there are no epochs")


@forall(gamma=DISCOUNTS, eps=st.integers(1, 10))
def negative_logarithm(gamma: Fraction, eps: int) -> Relation:
    """The other factors of the cost are positive, and do not matter to its sign."""
    return at_most(0, iv.log(interval(1 / ((1 - gamma) * eps))), "0 ≤ ln(1/((1 − γ)ε))")


@forall(eps=SMALL)
def cost_without_eps(eps: Fraction) -> Relation:
    mdp, stay = one_state(Fraction(0)), np.zeros((1, 1), int)
    last = iterates(q_learning_step, mdp, 0 * mdp.r, [stay] * UNIVERSAL)[-1]
    return at_most(
        sup_norm(last - solve(mdp)), eps, "error ≤ ε after c steps, with γ = 0 and r = 1"
    )


@law(tables=["w"], examples=[SWITCHED])
def wrong_policy(
    mdp: MDP, w: Table, q_star: Table, solve: Function, resolvent: Function
) -> Relation:
    q_hat = solve(perturbed(mdp, w))
    return at_most(q_star - q_hat, resolvent(mdp, q_hat.argmax(axis=1), abs(w)), "θ* − θ̂ ⪯ R^π̂|w|")


@law(tables=["w"])
def wrong_sign(mdp: MDP, w: Table, q_star: Table, solve: Function) -> Relation:
    q_hat = solve(perturbed(mdp, w))
    return equal(
        q_hat - q_star, -w + bellman(q_hat, mdp) - bellman(q_star, mdp), "θ̂ − θ* = the printed sum"
    )


@forall(mdp=MDPS, examples=[{"mdp": coin(HALF, r=100 * SEESAW)}])
def unit_rewards(mdp: MDP) -> Relation:
    total = accumulated_sigma(mdp, solve(mdp).argmax(axis=1))
    return at_most(total, 4 / root((1 - mdp.gamma) ** 3), "‖R^π* σ(θ*)‖ ≤ 4/(1 − γ)^(3/2)")


@forall(mdp=MDPS, w=TABLES, examples=[{"mdp": coin(HALF, r=HALF - SEESAW), "w": SEESAW - HALF}])
def entrywise_lipschitz(mdp: MDP, w: Table) -> Iterator[Relation]:
    q_star, q_hat = solve(mdp), solve(perturbed(mdp, w))
    at_star, at_hat, gap = (
        sigma_squared(mdp, q_star),
        sigma_squared(mdp, q_hat),
        abs(q_hat - q_star),
    )
    for entry in np.ndindex(w.shape):
        limit = root(at_hat[entry]) + interval(gap[entry])
        yield at_most(
            root(at_star[entry]), limit, f"σ(θ*) ≤ σ(θ̂) + |θ̂ − θ*| at {mdp.place(*entry)}"
        )


@forall(h=SMALL)
def eps_under_the_root(h: Fraction) -> Relation:
    r_max = eps = h
    says = "the start is within ε, since r_max = ε = 1 − γ = h gives no epochs"
    return at_most(interval(r_max) / root(h), eps, says)


@forall(h=SMALL)
def less_than_one_epoch(h: Fraction) -> Relation:
    """With r_max = 1, ε = 1/(2√(1 − γ)), D = 2, δ = 1/2 and c₁ = c₂ = 1, it takes one epoch."""
    epoch = vrql_schedule(1 - h, 2, HALF, 1, c1=1, c2=1, slides=True, strict=False)
    eps, h_ = 1 / (2 * root(h)), interval(h)
    total = UNIVERSAL * iv.log(4 / h_) * iv.log(1 / (h_ * eps)) / (eps**2 * h_**3)
    return at_most(epoch.samples, total, "one epoch ≤ the total, at 1 − γ = h and ε = r_max/(2√h)")


printed = partial(misprint, f"Ziniu Li's slides on {PAPER}")
CLAIMS = [
    printed(
        "vrql.bellman",
        Holds(undiscounted),
        "θ* solves θ = r + E max θ(x′, ·), with no γ",
        Erratum("E1", "typo", "vrql.bellman"),
    ),
    printed(
        "vrql.eq6",
        Holds(unscaled_noise),
        "Δ_{k+1} = (1 − λ_k)Δ_k + λ_kĤ_k(θ_k) + W_k, with no λ_k on the noise",
        Erratum("E4", "typo", "vrql.eq6"),
    ),
    printed(
        "vrql.pk",
        Holds(one_sided_split),
        "P_k ⪯ W° + W† + P′_k",
        Erratum("E6", "slip or damage in transcription", "vrql.pk"),
    ),
    printed(
        "vrql.vr.noise",
        Holds(small_step_noise),
        "Each entry of W′_k is at most ‖θ̄ − θ*‖ in size",
        Erratum("E7", "slip", "vrql.vr.noise"),
    ),
    printed(
        "vrql.ql.noise",
        Holds(small_summand),
        "Each of the N terms T̂_i(θ*) − θ* that W† averages is at most ‖θ*‖ in size",
        Erratum("E7", "slip", "vrql.ql.noise"),
    ),
    printed(
        "vrql.eq8",
        one_eighth,
        "ln E exp(sP′_k(x, u)) ≤ s²b²λ_{k−1}/8",
        Erratum("E8", "slip", "vrql.eq8"),
    ),
    printed(
        "vrql.eq8.step",
        Holds(wrong_square),
        "(1 − λ_k)λ_k + (1 − λ_k)² = λ_k, which ends the induction for eq. (8)",
        Erratum("E9", "typo", "vrql.eq8.step"),
    ),
    printed(
        "vrql.lemma1b",
        one_recentering_sample,
        f"‖W†‖ ≤ c·b₀√(L/N) with probability ≥ 1 − δ/(3M), for every N {ANY_CONSTANT}",
        Erratum("E10", "implicit hypothesis", "vrql.lemma1b"),
    ),
    printed(
        "vrql.cor1",
        no_epochs,
        "⌈log₂(b₀/ε)⌉ epochs give error ε, for every ε > 0",
        Erratum("E11", "missing hypothesis", "vrql.cor1"),
    ),
    printed(
        "vrql.worst.cost",
        negative_logarithm,
        "The worst-case cost is positive, with its factor ln(1/((1 − γ)ε)) that lacks r_max",
        Erratum("E12", "typo", "vrql.worst.cost"),
    ),
    printed(
        "vrql.ql.cost",
        cost_without_eps,
        f"Q-learning reaches error ε in c·r_max²/(1 − γ)⁵ steps, whatever ε is {ANY_CONSTANT}",
        Erratum("E12", "typo", "vrql.ql.cost"),
    ),
    printed(
        "vrql.lemma6",
        Holds(wrong_policy),
        "θ* − θ̂ ⪯ R^π̂|w|, the second goal in the proof of Lemma 6. The lemma itself is true",
        Erratum("E13", "typo", "vrql.lemma6"),
    ),
    printed(
        "vrql.lemma6.identity",
        Holds(wrong_sign),
        "θ̂ − θ* = (r − r̃) + γP^π̂θ̂ − γP^π*θ*, in the proof of Lemma 6",
        Erratum("E13", "typo", "vrql.lemma6"),
    ),
    printed(
        "vrql.totalvar",
        unit_rewards,
        "‖R^π* σ(θ*)‖ ≤ 4/(1 − γ)^(3/2), whatever the rewards are",
        Erratum("E14", "slip", "vrql.totalvar"),
    ),
    printed(
        "vrql.sigma.lip",
        entrywise_lipschitz,
        "σ(θ*) ⪯ σ(θ̂) + |θ̂ − θ*|, entry by entry",
        Erratum("E15", "slip", "vrql.sigma.lip"),
    ),
    printed(
        "vrql.eq9",
        eps_under_the_root,
        "From within r_max/√(1 − γ), c·ln(r_max/√((1 − γ)ε)) epochs give error ε",
        Erratum("E16", "typo or damage in transcription", "vrql.prop1"),
    ),
    printed(
        "vrql.prop1",
        less_than_one_epoch,
        "Proposition 1 costs at most c·(r_max/ε)²·ln(D/((1 − γ)δ))·ln(1/((1 − γ)ε))/(1 − γ)³, for "
        f"every ε {ANY_CONSTANT}",
        Erratum("E17", "missing hypothesis", "vrql.prop1"),
    ),
]
