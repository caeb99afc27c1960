"""The noise terms: how they add up, their means and their sizes.

T̃_N is T on the frequencies of its samples, so any second kernel stands for it.
"""

from collections.abc import Iterator

from vrcheck.algorithms.noise import (
    anchor_noise,
    fixed_point_noise,
    optimum_noise,
    perturbed,
    q_learning_noise,
    recentered,
    recentering_error,
    step_noise,
    vrql_noise,
)
from vrcheck.algorithms.operators import Operator, Table, bellman, sup_norm
from vrcheck.bounds.vrql import PAPER, WORST, WORST_SIGMA
from vrcheck.claims.claim import Claim, Holds
from vrcheck.claims.law import law
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.claims.subject import Function
from vrcheck.falsify.property import forall
from vrcheck.inputs.calling import sampled
from vrcheck.mdp.model import MDP
from vrcheck.mdp.quantities import sigma_squared, span
from vrcheck.mdp.solve import solve

from ..distributions import root
from .instances import HALF, MDPS, SEESAW, TABLES, UNEVEN, backup, coin, outcomes, stated


@law
def split(
    mdp: MDP, kernel: Table, T_hat: Operator, anchor: Table, q_star: Table
) -> Iterator[Relation]:
    """VRQL's noise is W_k = W′_k + W° + W†, and W° + W† = w."""
    T, T_tilde = backup(mdp), backup(mdp.replace(P=kernel))
    lasting = anchor_noise(T, T_tilde, anchor, q_star) + optimum_noise(T_tilde, q_star)
    whole = vrql_noise(T_hat, anchor, T_tilde(anchor), q_star)
    yield equal(whole, step_noise(T, T_hat, anchor, q_star) + lasting, "W_k = W′_k + W° + W†")
    yield equal(lasting, recentering_error(T, anchor, T_tilde(anchor)), "W° + W† = w")


@law
def q_learning_size(
    mdp: MDP, q: Table, T_hat: Operator, q_star: Table, expect: Function
) -> Iterator[Relation]:
    """Q-learning's W_k has mean 0, and ‖W_k‖ ≤ γ·span θ* ≤ 2‖θ*‖."""
    limit = mdp.gamma * span(q_star)
    yield equal(expect(lambda T_hat: q_learning_noise(T_hat, q_star)), 0, "E W_k = 0")
    yield equal(expect(lambda T_hat: T_hat(q) - bellman(q, mdp)), 0, "T̂_k(θ) − T(θ) has mean 0")
    yield at_most(abs(q_learning_noise(T_hat, q_star)), limit, "‖W_k‖ ≤ γ·span θ*")
    yield at_most(limit, 2 * sup_norm(q_star), "γ·span θ* ≤ 2‖θ*‖")


@forall(mdp=MDPS, examples=[{"mdp": UNEVEN}])
def q_learning_variance(mdp: MDP) -> Relation:
    q_star = solve(mdp)
    second_moment = sum(
        chance * q_learning_noise(sampled(mdp, sample), q_star) ** 2
        for chance, sample in outcomes(mdp)
    )
    return equal(second_moment, sigma_squared(mdp, q_star))


@law
def vrql_size(
    mdp: MDP, kernel: Table, T_hat: Operator, anchor: Table, q_star: Table, solve: Function
) -> Iterator[Relation]:
    """‖W′_k‖ and ‖W°‖ are at most 2γ‖θ̄ − θ*‖, and ‖E_k‖ ≤ 2γ‖θ̂ − θ̄‖."""
    T, T_tilde = backup(mdp), backup(mdp.replace(P=kernel))
    limit = 2 * mdp.gamma * sup_norm(anchor - q_star)
    yield at_most(abs(step_noise(T, T_hat, anchor, q_star)), limit, "W′_k")
    yield at_most(abs(anchor_noise(T, T_tilde, anchor, q_star)), limit, "W°")
    q_hat = solve(perturbed(mdp, recentering_error(T, anchor, T_tilde(anchor))))
    noise = fixed_point_noise(recentered(T_hat, anchor, T_tilde(anchor)), q_hat)
    yield at_most(abs(noise), 2 * mdp.gamma * sup_norm(q_hat - anchor), "E_k")


@law
def vrql_mean(
    mdp: MDP, anchor: Table, T_anchor: Table, q_star: Table, expect: Function, solve: Function
) -> Iterator[Relation]:
    """Given the recentering sample, W′_k and E_k have mean 0, but W_k has mean w."""
    T = backup(mdp)
    w = recentering_error(T, anchor, T_anchor)
    q_hat = solve(perturbed(mdp, w))

    def about_q_hat(T_hat: Operator) -> Table:
        return fixed_point_noise(recentered(T_hat, anchor, T_anchor), q_hat)

    yield equal(expect(lambda T_hat: step_noise(T, T_hat, anchor, q_star)), 0, "E W′_k = 0")
    yield equal(expect(about_q_hat), 0, "E E_k = 0")
    yield equal(expect(lambda T_hat: vrql_noise(T_hat, anchor, T_anchor, q_star)), w, "E W_k = w")


@forall(
    mdp=MDPS, q=TABLES, q2=TABLES, examples=[{"mdp": coin(HALF), "q": SEESAW, "q2": 0 * SEESAW}]
)
def sigma_lipschitz(mdp: MDP, q: Table, q2: Table) -> Iterator[Relation]:
    limit = mdp.gamma * sup_norm(q - q2)
    for first, second in zip(sigma_squared(mdp, q).flat, sigma_squared(mdp, q2).flat, strict=True):
        yield at_most(abs(root(first) - root(second)), limit)


@law
def worst_span(mdp: MDP, q_star: Table) -> Relation:
    """span θ* ≤ 2r_max/(1 − γ)."""
    return at_most(span(q_star), 2 * sup_norm(mdp.r) / (1 - mdp.gamma))


# The widest values, and a coin between them: here both bounds are attained.
WIDE = MDP([[[1, 0, 0]], [[0, 1, 0]], [[HALF, HALF, 0]]], [[1], [-1], [0]], HALF)


@forall(mdp=MDPS, examples=[{"mdp": WIDE}])
def worst_sigma(mdp: MDP) -> Relation:
    limit = WORST_SIGMA.exact(gamma=mdp.gamma, r_max=sup_norm(mdp.r))
    return at_most(sigma_squared(mdp, solve(mdp)), limit**2, "both sides squared")


@forall(mdp=MDPS, examples=[{"mdp": WIDE}])
def worst_b0(mdp: MDP) -> Relation:
    q_star = solve(mdp)
    room = WORST.exact(gamma=mdp.gamma, r_max=sup_norm(mdp.r)) - (1 - mdp.gamma) * sup_norm(q_star)
    return at_most(root(sigma_squared(mdp, q_star).max()), room)


CLAIMS = [
    stated("vrql.split", split, f"{PAPER}, proof of Theorem 1"),
    Claim(
        "vrql.ql.noise",
        [Holds(q_learning_size), q_learning_variance],
        "Q-learning's W_k has mean 0, variance σ(θ*)² and ‖W_k‖ ≤ γ·span θ* ≤ 2‖θ*‖. Given θ_k, "
        "T̂_k(θ_k) − T(θ_k) has mean 0",
        f"The slides on {PAPER}, on the noise in Q-learning",
    ),
    stated("vrql.vr.noise", vrql_size, f"{PAPER}, proofs of Lemmas 1 to 3"),
    stated("vrql.vr.noise.mean", vrql_mean, f"{PAPER}, proofs of Lemmas 2 and 3"),
    Claim(
        "vrql.sigma.lip",
        [sigma_lipschitz],
        "|σ(θ) − σ(θ′)| ⪯ γ‖θ − θ′‖",
        f"{PAPER}, proof of Lemma 4",
    ),
    stated("vrql.worst.span", worst_span, PAPER),
    WORST_SIGMA.claim(worst_sigma),
    WORST.claim(worst_b0),
]
