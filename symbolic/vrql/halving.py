"""Theorem 1: each epoch halves the error. The constraint on c₁ and c₂ is found and solved."""

import sympy
from sympy import E, Eq, Ge, Rational, log, sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr
from vrcheck.bounds.symbols import (
    K,
    L,
    M,
    N,
    anchor,
    b,
    b0,
    c1,
    c2,
    delta,
    gamma,
    h,
    lam,
    m,
    q_star,
)
from vrcheck.bounds.vrql import error, scale
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.proof import Reason
from vrcheck.derive.tails import chernoff, rounds

from . import weights
from .concentration import lemma1a, lemma1b, lemma2_sharp, target_noise
from .paths import bias_in_parts, eq7_sharp, from_zero, track
from .weights import by_squares, rate, tangent

HALF = Rational(1, 2)
last = error(v.theta(K + 1))
factor = lam(K) + 2 * gamma * rate


@derivation(
    Bound(
        "vrql.eq5.sharp",
        last,
        factor * b + (b + b0) * scale / h,
        [vrql.near, vrql.enough],
        delta / M,
    )
)
def epoch(d: Derivation) -> Fact:
    parts = d.cite(lemma1a), d.cite(lemma1b)
    bias = d.step("the bias", vrql.bias <= (b + b0) * scale, bias_in_parts(d), *parts)
    return d.step(
        "the epoch", d.bound.relation, 1 * d.cite(eq7_sharp), 1 / h * bias, 1 * d.cite(lemma2_sharp)
    )


@derivation(vrql.EQ5)
def eq5(d: Derivation) -> Fact:
    return d.step("since γ ≤ 1", d.bound.relation, 1 * d.cite(epoch, {b: b0 / 2**m}))


@derivation(
    Bound(
        "vrql.thm1.first",
        last,
        b0 / 2,
        [Eq(anchor, 0), c1 >= 16, vrql.short_horizon, vrql.long_enough],
        delta / (4 * M),
    )
)
def first_epoch(d: Derivation) -> Fact:
    """From 0 an epoch is Q-learning."""
    path = track(d, K, v.theta, q_star, v.P, equations=from_zero(d))
    tail = chernoff(
        d, "all steps at once", path.right, L, weights.averaged(d, v.P, target_noise(d, v.sigma))
    )

    spread = d.side(
        "the spread", sqrt(2 * L) * weights.spread <= 2 * rate, d.cite(weights.spread_by_count)
    )
    spread = d.step(
        "the variance",
        sqrt(2 * L) * weights.spread <= HALF,
        spread,
        d.cite(weights.last_rate),
        sqrt(c1) >= 4,
    )

    most, small = h**2 / (c1 * L), d.cite(weights.last_step)
    top = Rational(9, 5) + 9 * c1 / 16  # ln c₁ by its tangent at 16, and c₁/2 for ln(L/(1 − γ)²)
    logs = d.step(
        "the horizon is short",
        -log(most) <= top,
        1 * tangent(d, c1 / 16),
        1 * d.given(vrql.short_horizon),
    )
    slow = lam(K) * log(E / lam(K)) <= most * (1 + top)
    slow = d.step(
        "λ·ln(e/λ) rises with λ",
        slow,
        lam(K) * tangent(d, most / lam(K)),
        lam(K) * logs,
        top * small,
    )
    rest = lam(K) + 2 * gamma * L * weights.skew / 3
    share = 2 * gamma * L / 3
    summed = share * d.cite(weights.skew_by_step), share / h * slow
    rest_bound = d.step("the start and the range", rest <= h / 2, 1 * small, *summed)

    parts = v.sigma * sqrt(2 * L) * weights.spread + v.q_norm * rest
    split = d.step("on that event", last <= parts, Eq(anchor, 0), path, tail)
    return d.step(
        "in terms of b₀", d.bound.relation, 1 * split, v.sigma * spread, v.q_norm * rest_bound
    )


def _constraint(d: Derivation) -> Fact:
    """Solve for the least c₂. SymPy only suggests it: both steps have certificates."""
    needed = 2 / sqrt(c1) + Rational(3, 4) * sqrt(2 / c2)
    root_1, root_2 = sympy.symbols("root_1 root_2", positive=True)
    [root] = sympy.solve(needed.subs({c1: root_1**2, c2: root_2**2}) - HALF, root_2)
    root = root.xreplace({root_1: sqrt(c1)})
    room = d.side("c₁ leaves room", sqrt(c1) > 4)
    solved = d.step("the constraint, solved for c₂", c2 >= root**2, room)
    solved = d.side("its root", sqrt(c2) >= root, solved, room)
    return d.step("the constraint on c₁ and c₂", needed <= HALF, solved, room)


def recentering(d: Derivation, n: Expr) -> Fact:
    """In epoch n, N is N_n."""
    return d.side("N is rounded up", Ge(N, v.least_recentering.xreplace({m: n})))


@derivation(vrql.THM1)
def thm1(d: Derivation) -> Fact:
    constraint = _constraint(d)
    shrunk = d.cite(weights.shrinking)

    def later(n: Expr, near: Fact) -> list[Reason]:
        many, before = recentering(d, n), b0 / 2 ** (n - 1)
        small = by_squares(d, "the recentering", scale <= sqrt(2 / c2) * h / 2**n, many)
        late = d.side("from the second epoch", 2**n >= 4)
        enough = d.side(
            "N is large enough", vrql.enough, 1 * many, d.side("c₂", c2 >= 1, constraint), 4**n >= 1
        )
        bias = (1 + 2 ** (n - 1)) * scale / h
        bias_bound = d.step(
            "the bias", bias <= Rational(3, 4) * sqrt(2 / c2), (1 + 2 ** (n - 1)) / h * small, late
        )
        halved = d.step(
            "the error halves", factor + bias <= HALF, 1 * shrunk, 1 * bias_bound, 1 * constraint
        )
        return [1 * d.cite(epoch, {b: before}, near, enough), before * halved]

    return rounds(
        d,
        "every epoch",
        lambda n: v.output(n, 0, K, c2, L),
        lambda table, n: error(table) <= b0 / 2**n,
        count=M,
        failure=delta / M,
        first=lambda zero: [d.cite(first_epoch, {}, zero)],
        each=later,
    )(m)
