"""Bounds that hold on every path, tested exactly along simulated ones."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import islice

import numpy as np
from hypothesis import strategies as st

from vrcheck.algorithms.noise import (
    anchor_noise,
    fixed_point_noise,
    optimum_noise,
    perturbed,
    process,
    q_learning_noise,
    recentered,
    recentering_error,
    step_noise,
    vrql_noise,
)
from vrcheck.algorithms.operators import (
    Table,
    averaged_bellman,
    q_learning_step,
    rescaled_linear,
    sup_norm,
    variance_reduced_step,
)
from vrcheck.algorithms.planning import value_iterates
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.schedules import value_iteration_steps
from vrcheck.bounds.vrql import CONES, COR2, EQ1, EQ7, EQ7_SHARP, ORACLE, PAPER, STEPSUM, VI_COUNT
from vrcheck.claims.claim import Claim
from vrcheck.claims.relation import Relation, at_most, equal
from vrcheck.falsify.property import forall
from vrcheck.inputs.calling import sampled
from vrcheck.mdp.model import MDP
from vrcheck.mdp.solve import solve
from vrcheck.simulate.reference import iterates
from vrcheck.simulate.sampling import matrix_samples

from ..distributions import among, root
from .instances import DISCOUNTS, HALF, MDPS, SEEDS, TABLE, TABLES, UNEVEN, backup, one_state

STEP_SIZES = st.lists(st.integers(1, 8).map(lambda n: Fraction(n, 8)), min_size=1, max_size=6)
START = {"mdp": UNEVEN, "q": TABLE}
UNEVEN_STEPS = START | {"lams": [Fraction(1), Fraction(3, 4), Fraction(7, 8)]}
# With no noise and an error that is the same everywhere, the bounds hold with equality.
NOISELESS = {"mdp": one_state(HALF), "q": np.zeros((1, 1), object) * HALF}
along_paths = forall(
    mdp=MDPS,
    q=TABLES,
    K=st.integers(1, 6),
    N=st.integers(1, 3),
    seed=SEEDS,
    examples=[case | {"K": 4, "N": 1, "seed": 0} for case in (START, NOISELESS)],
)


class Path:
    """K steps from q, of Q-learning or of an epoch anchored at q, on one seed's samples."""

    def __init__(self, mdp: MDP, q: Table, K: int, N: int, seed: int) -> None:
        drawn = list(matrix_samples(mdp, K + N, seed))
        self.mdp, self.q, self.q_star, self.samples = mdp, q, solve(mdp), drawn[:K]
        self.lams = [rescaled_linear(k, mdp.gamma) for k in range(1, K + 1)]
        self.T = backup(mdp)
        self.T_hats = [sampled(mdp, sample) for sample in self.samples]
        self.T_tilde = partial(averaged_bellman, mdp=mdp, samples=drawn[K:])
        self.T_anchor = self.T_tilde(q)
        self.w = recentering_error(self.T, q, self.T_anchor)

    def q_learning(self, lams: Sequence[Fraction]) -> tuple[list[Table], list[Table]]:
        """The iterates, and P."""
        noises = [q_learning_noise(T_hat, self.q_star) for T_hat in self.T_hats]
        return iterates(q_learning_step, self.mdp, self.q, self.samples, lams), process(
            noises, lams
        )

    def epoch(self) -> tuple[list[Table], list[Table]]:
        """The iterates, and P."""
        fixed = {"anchor": self.q, "T_anchor": self.T_anchor}
        noises = [vrql_noise(T_hat, self.q, self.T_anchor, self.q_star) for T_hat in self.T_hats]
        thetas = iterates(variance_reduced_step, self.mdp, self.q, self.samples, **fixed)
        return thetas, process(noises, self.lams)

    def p_prime(self) -> list[Table]:
        noises = [step_noise(self.T, T_hat, self.q, self.q_star) for T_hat in self.T_hats]
        return process(noises, self.lams)


def corollary_2(
    gamma: Fraction, thetas: list[Table], p: list[Table], center: Table, says: str
) -> Iterator[Relation]:
    """At the last step, with the two weaker forms that the slides print."""
    k, initial, (*past, last) = len(p) - 1, sup_norm(thetas[0] - center), map(sup_norm, p)
    limit = COR2.exact(gamma=gamma, k=k, initial=initial, past_noise=sum(past), last_noise=last)
    lam, first = rescaled_linear(k, gamma), rescaled_linear(1, gamma)
    yield at_most(sup_norm(thetas[-1] - center), limit, says)
    yield at_most(
        limit, lam * (initial / first + gamma * sum(past)) + last, "the first printed form"
    )
    yield at_most(limit, 2 * lam * (initial + sum(past)) + last, "the second printed form")


@forall(mdp=MDPS, q=TABLES, lams=STEP_SIZES, examples=[UNEVEN_STEPS])
def eq1(mdp: MDP, q: Table, lams: Sequence[Fraction]) -> Relation:
    q_star, (*_, last) = solve(mdp), value_iterates(mdp, q, lams)
    shrunk = math.prod(1 - (1 - mdp.gamma) * lam for lam in lams)
    return at_most(sup_norm(last - q_star), shrunk * sup_norm(q - q_star))


@forall(
    mdp=MDPS,
    eps=among("2 1 1/2 1/100"),
    examples=[{"mdp": one_state(Fraction(3, 4)), "eps": Fraction(1, 100)}],
)
def vi_count(mdp: MDP, eps: Fraction) -> Iterator[Relation]:
    mdp = mdp.replace(gamma=min(mdp.gamma, Fraction(3, 4)))  # or the fractions grow for too long
    r_max = sup_norm(mdp.r) or 1
    steps = value_iteration_steps(mdp.gamma, r_max, eps * r_max)
    reached = next(islice(value_iterates(mdp), steps, None))
    yield equal(next(value_iterates(mdp)), 0, "it starts from 0")
    yield at_most(sup_norm(reached - solve(mdp)), eps * r_max, "the error ≤ ε")


@forall(
    mdp=MDPS,
    q=TABLES,
    K=st.integers(1, 6),
    seed=SEEDS,
    examples=[case | {"K": 4, "seed": 0} for case in (START | {"q": solve(UNEVEN)}, NOISELESS)],
)
def oracle(mdp: MDP, q: Table, K: int, seed: int) -> Relation:
    q_star, samples = solve(mdp), matrix_samples(mdp, K, seed)
    last = iterates(variance_reduced_step, mdp, q, samples, anchor=q_star, T_anchor=q_star)[-1]
    limit = ORACLE.exact(gamma=mdp.gamma, k=K, initial=sup_norm(q - q_star))
    return at_most(sup_norm(last - q_star), limit)


@forall(gamma=DISCOUNTS, K=st.integers(1, 60), examples=[{"gamma": Fraction(0), "K": 400}])
def stepsum(gamma: Fraction, K: int) -> Relation:
    total = sum(root(rescaled_linear(k, gamma)) for k in range(K + 1))
    return at_most(total, STEPSUM.enclose(gamma=gamma, K=K)[1])


@forall(mdp=MDPS, q=TABLES, lams=STEP_SIZES, seed=SEEDS, examples=[UNEVEN_STEPS | {"seed": 0}])
def sandwich(mdp: MDP, q: Table, lams: Sequence[Fraction], seed: int) -> Iterator[Relation]:
    path = Path(mdp, q, len(lams), 1, seed)
    thetas, p = path.q_learning(lams)
    beta, a = sup_norm(q - path.q_star), 0
    for k, lam in enumerate(lams, 1):
        kept = 1 - (1 - mdp.gamma) * lam
        beta, a = kept * beta, kept * a + mdp.gamma * lam * sup_norm(p[k - 1])
        yield at_most(sup_norm(thetas[k] - path.q_star), beta + a + sup_norm(p[k]), f"step {k}")


@along_paths
def cor2(mdp: MDP, q: Table, K: int, N: int, seed: int) -> Iterator[Relation]:
    path = Path(mdp, q, K, N, seed)
    yield from corollary_2(mdp.gamma, *path.q_learning(path.lams), path.q_star, "Q-learning")
    yield from corollary_2(mdp.gamma, *path.epoch(), path.q_star, "VRQL")


@along_paths
def pk(mdp: MDP, q: Table, K: int, N: int, seed: int) -> Relation:
    path = Path(mdp, q, K, N, seed)
    share = 1 - math.prod(1 - lam for lam in path.lams)
    return equal(path.epoch()[1][-1], path.p_prime()[-1] + share * path.w)


def epoch_within(bound: Bound, path: Path) -> Relation:
    q, q_star, (*past, last) = path.q, path.q_star, map(sup_norm, path.p_prime())
    limit = bound.exact(
        gamma=path.mdp.gamma,
        K=len(past),
        b=sup_norm(q - q_star),
        past=sum(past),
        last=last,
        bias=sup_norm(path.w),
        circle=sup_norm(anchor_noise(path.T, path.T_tilde, q, q_star)),
        dagger=sup_norm(optimum_noise(path.T_tilde, q_star)),
    )
    return at_most(sup_norm(path.epoch()[0][-1] - q_star), limit)


@along_paths
def eq7(mdp: MDP, q: Table, K: int, N: int, seed: int) -> Relation:
    return epoch_within(EQ7, Path(mdp, q, K, N, seed))


@along_paths
def eq7_sharp(mdp: MDP, q: Table, K: int, N: int, seed: int) -> Relation:
    return epoch_within(EQ7_SHARP, Path(mdp, q, K, N, seed))


@along_paths
def eq10(mdp: MDP, q: Table, K: int, N: int, seed: int) -> Iterator[Relation]:
    path = Path(mdp, q, K, N, seed)
    q_hat = solve(perturbed(mdp, path.w))
    J_hats = [recentered(T_hat, q, path.T_anchor) for T_hat in path.T_hats]
    p = process([fixed_point_noise(J_hat, q_hat) for J_hat in J_hats], path.lams)
    yield from corollary_2(mdp.gamma, path.epoch()[0], p, q_hat, "about θ̂")


@forall(
    mdp=MDPS,
    K=st.integers(1, 6),
    N=st.integers(1, 3),
    seed=SEEDS,
    examples=[{"mdp": UNEVEN, "K": 4, "N": 1, "seed": 0}],
)
def base(mdp: MDP, K: int, N: int, seed: int) -> Relation:
    path = Path(mdp, 0 * mdp.r, K, N, seed)
    return equal(np.array(path.epoch()[0]), np.array(path.q_learning(path.lams)[0]))


CLAIMS = [
    EQ1.claim(eq1),
    VI_COUNT.claim(vi_count),
    ORACLE.claim(oracle),
    STEPSUM.claim(stepsum),
    Claim(
        "vrql.sandwich",
        [sandwich],
        "For any steps in (0, 1], ‖Δ_k‖ ≤ β_k + a_k + ‖P_k‖, where β_1 = ‖Δ_1‖, a_1 = 0, and with "
        "ρ_k = 1 − (1 − γ)λ_k, β_{k+1} = ρ_kβ_k and a_{k+1} = ρ_ka_k + γλ_k‖P_k‖",
        CONES,
    ),
    COR2.claim(cor2),
    Claim(
        "vrql.pk",
        [pk],
        "In an epoch, P_k = P′_k + (1 − Π_{j<k}(1 − λ_j))w",
        f"{PAPER}, proof of Theorem 1",
    ),
    EQ7.claim(eq7),
    EQ7_SHARP.claim(eq7_sharp),
    Claim(
        "vrql.eq10",
        [eq10],
        "About θ̂ an epoch is a contraction with noise E_k, so Corollary 2 holds for θ_k − θ̂",
        f"{PAPER}, eq. (10) of the slides",
    ),
    Claim("vrql.base", [base]),
]
