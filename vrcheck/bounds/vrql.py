"""Every stated bound on Q-learning and its variance-reduced form, with explicit constants."""

from sympy import Abs, E, Eq, Ge, Le, Min, Rational, exp, log, sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Cumulant, Expr, Mean, Norm, Product, Quantity, Total, ell, it
from vrcheck.bounds.symbols import (
    D,
    K,
    L,
    M,
    N,
    b,
    b0,
    c1,
    c2,
    delta,
    eps,
    gamma,
    h,
    k,
    lam,
    m,
    q_star,
    r_max,
    sigma,
    t,
)

PAPER = "Wainwright, arXiv 1906.04697"
CONES = "Wainwright, arXiv 1905.06265"


def _named(name: str, text: str, latex: str, means: Expr) -> Quantity:
    """A part of a pathwise bound, so that it can be given a value."""
    return Quantity(name, text, latex, means=means)


def error(table: Expr) -> Expr:
    return Norm(table - q_star)


# Deterministic iteration.
EQ1 = Bound(
    "vrql.eq1",
    error(v.damped(k + 1)),
    Product(1 - h * v.any_lam(ell), k) * v.initial,
    about="Damped value iteration, any steps α in (0, 1]",
    source=f"{PAPER}, eq. (1) of the slides",
)
iterations = log(r_max / (h * eps)) / h
VI_COUNT = Bound(
    "vrql.vi.count",
    error(v.plain(k)),
    eps,
    [r_max > 0, k >= iterations],
    about="Value iteration from 0",
    source=PAPER,
)
ORACLE = Bound(
    "vrql.oracle",
    error(v.oracle(k + 1)),
    lam(k) * v.initial,
    about="Oracle variance reduction",
    source=PAPER,
)
STEPSUM = Bound(
    "vrql.stepsum",
    Total(sqrt(lam(ell - 1)), K) + sqrt(lam(K)),
    2 * sqrt(1 + h * K) / h,
    source=f"{PAPER}, proof of Lemma 2",
)

# Q-learning.
past_noise = _named(
    "past_noise", "Σ_{ℓ≤k}‖P_ℓ‖", r"\sum_{\ell\le k}\|P_\ell\|", Total(Norm(v.P(ell)), k)
)
last_noise = _named("last_noise", "‖P_{k+1}‖", r"\|P_{k+1}\|", Norm(v.P(k + 1)))
COR2 = Bound(
    "vrql.cor2",
    error(v.learned(k + 1)),
    lam(k) * (v.initial + gamma * past_noise) + last_noise,
    about="Q-learning, on every path",
    source=f"{CONES}, Corollary 2",
)


spread = Min(2 * sqrt(2) * sqrt(lam(k)) / h, 2 / (h * sqrt(h * k)))


def q_learning_terms(level: Expr, span: Expr = v.span) -> dict[str, Expr]:
    """What the start, the variance of the noise and its range add to the error."""
    return {
        "start": lam(k) * v.initial,
        "variance": sigma * sqrt(level) * spread,
        "range": gamma * span * level * lam(k) * log(E / lam(k)) / (3 * h),
    }


level = Quantity(
    "level", "ln(2D/δ)", r"\ln(2D/\delta)", means=log(2 * D / delta), such_that=[it > 0]
)
THM3 = Bound(
    "vrql.thm3",
    error(v.learned(k + 1)),
    sum(q_learning_terms(level).values()),
    [k >= 1],
    failure=delta,
    about="Q-learning",
    source=f"Theorem 3 of the slides, after {CONES}",
)
THM3_MEAN = Bound(
    "vrql.thm3.mean",
    Mean(error(v.learned(k + 1))),
    sum(q_learning_terms(log(2 * D)).values()),
    [k >= 1],
    about="Q-learning",
    source=THM3.source,
)

# One epoch.
near = error(v.anchor) <= b
enough = Ge(N, 2 * L / (9 * h**2))
scale = sqrt(2 * L / N)
circle = _named("circle", "‖W°‖", r"\|W^\circ\|", Norm(v.W_circle))
dagger = _named("dagger", "‖W†‖", r"\|W^\dagger\|", Norm(v.W_dagger))
bias = _named("bias", "‖w‖", r"\|w\|", Norm(v.w))
past = _named(
    "past", "Σ_{ℓ≤K}‖P′_ℓ‖", r"\sum_{\ell\le K}\|P'_\ell\|", Total(Norm(v.P_prime(ell)), K)
)
last = _named("last", "‖P′_{K+1}‖", r"\|P'_{K+1}\|", Norm(v.P_prime(K + 1)))
G = 2 * lam(K) * past + last

EQ7 = Bound(
    "vrql.eq7",
    error(v.theta(K + 1)),
    2 * lam(K) * b + 3 * (circle + dagger) / h + G,
    [near],
    about="An epoch, on every path",
    source=f"{PAPER}, eq. (7) of the slides",
)
EQ7_SHARP = Bound(
    "vrql.eq7.sharp",
    EQ7.quantity,
    lam(K) * b + bias / h + gamma * lam(K) * past + last,
    [near],
    about=EQ7.about,
    source=EQ7.source,
)
EQ8 = Bound(
    "vrql.eq8",
    Cumulant(v.s, v.P_prime(k)),
    v.s**2 * gamma**2 * b**2 * lam(k - 1) / 2,
    [near, k >= 1],
    about="At each entry",
    source=f"{PAPER}, eq. (8) of the slides",
)
PK_TAIL = Bound(
    "vrql.pk.tail",
    Norm(v.P_prime(k)),
    gamma * b * sqrt(2 * t * lam(k - 1)),
    [near, k >= 1],
    failure=2 * D * exp(-t),
    source=f"{PAPER}, proof of Lemma 2",
)
LEMMA1A = Bound("vrql.lemma1a", circle, b * scale, [near], delta / (3 * M), f"{PAPER}, Lemma 1(a)")
LEMMA1B = Bound(
    "vrql.lemma1b", dagger, b0 * scale, [enough], delta / (3 * M), f"{PAPER}, Lemma 1(b)"
)
LEMMA2 = Bound(
    "vrql.lemma2", G, 4 * b * sqrt(2 * L * lam(K)) / h, [near], delta / (3 * M), f"{PAPER}, Lemma 2"
)
EQ5 = Bound(
    "vrql.eq5",
    error(v.theta(K + 1)),
    b0 / 2**m * (lam(K) + 2 * sqrt(L) / (h * sqrt(h * K)) + (1 + 2**m) * scale / h),
    [error(v.anchor) <= b0 / 2**m, enough],
    failure=delta / M,
    source=f"{PAPER}, eq. (5) of the slides",
)

# Theorem 1 and its costs.
least_c2 = 9 * c1 / (2 * (sqrt(c1) - 4) ** 2)
long_enough = Ge(K, v.least_length)
short_horizon = log(L / h**2) <= c1 / 2
THM1 = Bound(
    "vrql.thm1",
    error(v.output(m, 0, K, c2, L)),
    b0 / 2**m,
    [c1 > 16, c2 >= least_c2, short_horizon, long_enough, m <= M],
    failure=delta,
    constants={c1: 64, c2: 18},
    about="VRQL with N_m = ⌈c₂·4^m·L/(1−γ)²⌉ and L = ln(8MD/δ)",
    jointly=m,
    source=f"{PAPER}, Theorem 1",
)


def _few_epochs(ratio: Expr) -> list[Expr]:
    """All that a cost needs of M = max(1, ⌈log₂ ratio⌉) and of c₁."""
    return [Le(2 ** (M - 1), ratio), c1 <= 64]


COR1 = Bound(
    "vrql.cor1",
    v.cost(),
    188 * L * log(b0 / eps) / h**3 + 96 * (b0 / eps) ** 2 * L / h**2,
    [eps <= b0 / 2, *_few_epochs(b0 / eps), c2 <= 18],
    constants=THM1.constants,
    about="The matrix samples of the M = ⌈log₂(b₀/ε)⌉ epochs that give error ε",
    source=f"{PAPER}, Corollary 1",
)
WORST_NORM = Bound("vrql.worst.norm", v.q_norm, r_max / h, source=PAPER)
WORST_SIGMA = Bound("vrql.worst.sigma", sigma, gamma * r_max / h, takes=[v.T_hat], source=PAPER)
WORST = Bound("vrql.worst", b0, r_max / h, takes=[v.T_hat], source=PAPER)
WORST_COST = Bound(
    "vrql.worst.cost",
    v.cost(),
    65 * M * L / h**3 + 96 * r_max**2 * L / (eps**2 * h**4),
    [eps <= r_max / sqrt(h), *_few_epochs(r_max / (h * eps)), c2 <= 18],
    constants=THM1.constants,
    about="The matrix samples with which VRQL reaches error ε on any MDP",
    source=PAPER,
)

# From a good start.
radius = r_max / (2 ** (m - 1) * sqrt(h))
anchor_gap = _named("anchor_gap", "‖θ̄ − θ̂‖", r"\|\bar\theta-\hat\theta\|", Norm(v.anchor - v.q_hat))
sigma_entry = Quantity("sigma_entry", "σ(θ*)", r"\sigma(\theta^*)", means=v.sd(q_star), table=True)
LEMMA3 = Bound(
    "vrql.lemma3",
    Norm(v.theta(K + 1) - v.q_hat),
    anchor_gap / 4,
    [c1 >= 64, long_enough],
    failure=delta / (2 * M),
    constants={c1: 64},
    source=f"{PAPER}, Lemma 3",
)
LEMMA5 = Bound(
    "vrql.lemma5",
    Abs(v.w),
    (b + sigma_entry) * sqrt(Rational(8, 3) * L / N) + Rational(8, 9) * v.q_norm * L / N,
    [near],
    failure=delta / (8 * M),
    about="At all entries at once",
    source=f"{PAPER}, Lemma 5",
)
LEMMA4 = Bound(
    "vrql.lemma4",
    error(v.q_hat),
    radius / 5,
    [error(v.anchor) <= radius, c2 >= 72, Ge(N, v.least_recentering)],
    failure=delta / (2 * M),
    constants={c2: 72},
    takes=[v.resolvent],
    source=f"{PAPER}, Lemma 4",
)
EQ9 = Bound(
    "vrql.eq9",
    error(v.output(m, v.warm, K, c2, L)),
    r_max / (2**m * sqrt(h)),
    [error(v.warm) <= r_max / sqrt(h), c1 >= 64, c2 >= 72, long_enough, m <= M],
    failure=delta,
    constants={c1: 64, c2: 72},
    takes=[v.resolvent, v.q_hat],
    about=THM1.about,
    jointly=m,
    source=f"{PAPER}, eq. (9) of the slides",
)
PROP1 = Bound(
    "vrql.prop1",
    v.cost(),
    65 * M * L / h**3 + 384 * r_max**2 * L / (eps**2 * h**3),
    [eps < r_max / sqrt(h), *_few_epochs(r_max / (eps * sqrt(h))), c2 <= 72],
    constants=EQ9.constants,
    about="The matrix samples with which VRQL reaches error ε from within r_max/√(1−γ)",
    source=f"{PAPER}, Proposition 1",
)

# Two phases, each with half of δ.
M1, M2, K1, K2 = (
    v.count(f"{a}{i}", text=f"{a}{'₁₂'[i - 1]}", latex=f"{a}_{i}") for a in "MK" for i in (1, 2)
)
L1 = v.level("L1", "L₁", "L_1", M1, delta / 2)
L2 = v.level("L2", "L₂", "L_2", M2, delta / 2)
first_output = v.output(M1, 0, K1, 18, L1)
FIRST_PHASE = Bound(
    "vrql.two_phase.first",
    error(first_output),
    r_max / sqrt(h),
    [c1 >= 64, log(L1 / h**2) <= c1 / 2, Ge(K1, c1 * L1 / h**3), Ge(2**M1, 1 / sqrt(h))],
    failure=delta / 2,
    constants={c1: 64},
    about="The first of two phases, with c₂ = 18",
    source=PROP1.source,
)
TWO_PHASE = Bound(
    "vrql.two_phase",
    error(v.output(M2, first_output, K2, 72, L2)),
    eps,
    [*FIRST_PHASE.hypotheses, Ge(K2, 64 * L2 / h**3), Ge(2**M2, r_max / (eps * sqrt(h)))],
    failure=delta,
    constants={c1: 64},
    takes=EQ9.takes,
    about="Two-phase VRQL, with c₂ = 18 and then 72",
    source=PROP1.source,
)
TWO_PHASE_COST = Bound(
    "vrql.two_phase.cost",
    v.cost(M1, L1, 18) + v.cost(M2, L2, 72),
    (65 * M1 + 96) * L1 / h**3 + 65 * M2 * L2 / h**3 + 384 * r_max**2 * L2 / (eps**2 * h**3),
    [
        eps < r_max / sqrt(h),
        Le(2 ** (M1 - 1), 1 / sqrt(h)),
        Le(2 ** (M2 - 1), r_max / (eps * sqrt(h))),
        c1 <= 64,
    ],
    constants={c1: 64},
    about="The matrix samples of two-phase VRQL",
    source=PROP1.source,
)

# Q-learning's cost, and the least that any method needs.
q_learning_cost = (r_max * (1 + 2 * sqrt(level) + 4 * level / 3)) ** 2 / (eps**2 * h**5)
QL_COST = Bound(
    "vrql.ql.cost",
    THM3.quantity,
    eps,
    [Eq(v.start, 0), k >= 1, k >= q_learning_cost],
    failure=delta,
    about="Q-learning from 0 on any MDP",
    source=THM3.source,
)
# Cited, for rewards in [0, 1], γ ≥ 0.4 and small ε and δ. It counts transitions.
LOWER_BOUND = D * log(D / (72 * delta)) / (8100 * eps**2 * h**3)
