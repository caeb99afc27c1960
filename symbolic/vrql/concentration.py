"""How large the noise of one epoch can be."""

from sympy import Abs, Rational, exp, log, sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Norm, Quantity, Total, ell
from vrcheck.bounds.symbols import (
    D,
    K,
    L,
    M,
    N,
    anchor,
    b,
    delta,
    gamma,
    h,
    k,
    lam,
    q_hat,
    q_star,
    t,
)
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.noise import Noise, bernstein, hoeffding, sample_mean
from vrcheck.derive.tails import chernoff, cumulant

from . import premises, weights
from .iteration import contracts
from .paths import eq10
from .weights import averaged, by_squares, rate, squares


def _anchor_noise(d: Derivation) -> Noise:
    return hoeffding(
        d,
        "the noise at the anchor",
        v.W_prime,
        radius=gamma * b,
        using=lambda n: [d.define(q_star), contracts(d, n, anchor, q_star), vrql.near],
    )


def target_noise(d: Derivation, sd: Expr, centre: Expr = 0, radius: Expr = v.q_norm) -> Noise:
    """W_k, by its variance and by the distance of θ* from a constant table."""

    def known(n: Expr) -> list[Fact]:
        if centre == 0:
            still = d.cite(premises.noiseless_zero, {k: n})
        else:
            still = d.cite(premises.noiseless, {k: n, v.midrange: centre})
        return [d.define(q_star), contracts(d, n, q_star, centre), still]

    name = "the noise at θ*"
    return bernstein(d, name, v.W, sd=sd, radius=gamma * radius, centre=v.T(centre), using=known)


def _recentered(d: Derivation, noise: Noise) -> Noise:
    return sample_mean(d, "its mean over N samples", noise, v.T_tilde)


def _felt(sequence: Quantity) -> Expr:
    """What an epoch's last iterate feels of a running average."""
    return gamma * lam(K) * Total(Norm(sequence(ell)), K) + Norm(sequence(K + 1))


def _felt_at_most(d: Derivation, sequence: Quantity, noise: Noise, size: Expr) -> Fact:
    tail = chernoff(d, "all steps at once", _felt(sequence), L, averaged(d, sequence, noise))
    goal = _felt(sequence) <= 2 * gamma * size * rate
    return d.step("the weights summed", goal, tail, d.cite(weights.spread_by_count))


@derivation(vrql.EQ8)
def eq8(d: Derivation) -> Fact:
    exactly = cumulant(d, "at step k", averaged(d, v.P_prime, _anchor_noise(d)), v.s, k)
    return d.step(
        "the weights", d.bound.relation, exactly, d.cite(weights.squares_by_step, {k: k - 1})
    )


@derivation(vrql.PK_TAIL)
def pk_tail(d: Derivation) -> Fact:
    tail = chernoff(d, "the tail", Norm(v.P_prime(k)), t, averaged(d, v.P_prime, _anchor_noise(d)))
    return d.step("the weights", d.bound.relation, tail, weights.last_root(d, k - 1))


@derivation(vrql.LEMMA1A)
def lemma1a(d: Derivation) -> Fact:
    tail = chernoff(d, "the tail", vrql.circle, L, _recentered(d, _anchor_noise(d)))
    return d.step("since γ ≤ 1", d.bound.relation, tail)


@derivation(vrql.LEMMA1B)
def lemma1b(d: Derivation) -> Fact:
    tail = chernoff(d, "the tail", vrql.dagger, L, _recentered(d, target_noise(d, v.sigma)))
    small = by_squares(d, "N is large enough", vrql.scale <= 3 * h)
    skew = d.step("so the skew is small", 2 * gamma * L / (3 * N) <= h * vrql.scale, small)
    return d.step("in terms of b₀", d.bound.relation, tail, skew)


@derivation(vrql.LEMMA2)
def lemma2(d: Derivation) -> Fact:
    tail = chernoff(d, "all steps at once", vrql.G, L, averaged(d, v.P_prime, _anchor_noise(d)))
    total = 2 * lam(K) * weights.roots + sqrt(squares(K))
    summed = total <= (4 + h) * sqrt(lam(K)) / h
    summed = d.step(
        "the weights summed", summed, d.cite(weights.roots_by_step), weights.last_root(d, K)
    )
    summed = d.step("since γ(5 − γ) ≤ 4", gamma * total <= 4 * sqrt(lam(K)) / h, summed)
    return d.step("the bound", d.bound.relation, tail, summed)


@derivation(
    Bound("vrql.lemma2.sharp", _felt(v.P_prime), 2 * gamma * b * rate, [vrql.near], delta / (4 * M))
)
def lemma2_sharp(d: Derivation) -> Fact:
    return _felt_at_most(d, v.P_prime, _anchor_noise(d), b)


@derivation(vrql.LEMMA3)
def lemma3(d: Derivation) -> Fact:
    gap = vrql.anchor_gap
    noise = hoeffding(
        d,
        "the noise at θ̂",
        v.E,
        radius=gamma * gap,
        using=lambda n: [d.define(q_hat), contracts(d, n, anchor, q_hat)],
    )
    felt = _felt_at_most(d, v.P_hat, noise, gap)
    factor = lam(K) + 2 * gamma * rate
    shrunk = d.step("the epoch", d.bound.quantity <= factor * gap, d.cite(eq10), felt)
    small = d.step(
        "c₁ is large enough", factor <= Rational(1, 4), d.cite(weights.shrinking), sqrt(v.c1) >= 8
    )
    return d.step("the bound", d.bound.relation, shrunk, small)


@derivation(
    Bound(
        "vrql.lemma5.level",
        Abs(v.w),
        (b + v.sd(q_star)) * sqrt(2 * t / N) + 2 * v.q_norm * t / (3 * N),
        [vrql.near],
        failure=2 * D * exp(-t),
    )
)
def bias_at_level(d: Derivation) -> Fact:
    parts = _recentered(d, _anchor_noise(d)), _recentered(d, target_noise(d, v.sd(q_star)))
    tail = chernoff(d, "both parts at once", Abs(v.W_circle) + Abs(v.W_dagger), t, *parts)
    whole = d.step("the bias has two parts", Abs(v.w) <= tail.left)
    return d.step("since γ ≤ 1", d.bound.relation, 1 * whole, 1 * tail)


@derivation(vrql.LEMMA5)
def lemma5(d: Derivation) -> Fact:
    raised = d.step("L is at least ln 8", L + log(2) <= 4 * L / 3, d.define(L))
    root = by_squares(
        d, "its root", sqrt(2 * (L + log(2)) / N) <= sqrt(Rational(8, 3) * L / N), raised
    )
    tail = d.cite(bias_at_level, {t: L + log(2)})
    return d.step(
        "the bound",
        d.bound.relation,
        1 * tail,
        2 * v.q_norm / (3 * N) * raised,
        (b + v.sd(q_star)) * root,
    )
