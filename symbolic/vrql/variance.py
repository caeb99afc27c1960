"""Lemma 4: how far recentering moves the fixed point. This alone needs the Bellman operator."""

from sympy import Abs, Eq, Ge, Max, Rational, sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Norm, Quantity
from vrcheck.bounds.symbols import (
    L,
    N,
    b,
    follow,
    gamma,
    h,
    m,
    q_hat,
    q_star,
    r_max,
    s,
    sd,
    t,
    w,
    x,
    y,
)
from vrcheck.bounds.vrql import error, radius, scale
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact

from . import premises
from .concentration import bias_at_level
from .iteration import sigma_lip, worst_norm, worst_sigma
from .weights import by_squares

z = Quantity("z", table=True)
reward = Quantity("reward", "ρ", r"\rho", table=True)
greedy_value = Eq(x, reward + gamma * follow(x, x))  # x is θ^π for this reward, and π greedy for x
spread = v.resolvent(x, sd(x))


@derivation(Bound("vrql.comparison", z, b / h, [z <= gamma * follow(x, z) + b]))
def comparison(d: Derivation) -> Fact:
    top = Norm(Max(z, 0))
    mean = d.average(
        "the mean is below the top", lambda f: follow(x, f), d.side("the top", z <= top)
    )
    below = d.norm("so the top is small", top <= gamma * top + b, mean, d.bound.hypotheses[0])
    return d.step("solved for the top", d.bound.relation, below, z <= top)


def _compared(d: Derivation, name: str, table: Expr, by: Expr, *using: Fact) -> Fact:
    """A table that exceeds γ times its own mean by at most `by` is at most by/(1 − γ)."""
    excess = d.step(name, table <= gamma * follow(x, table) + by, *using)
    return d.cite(comparison, {z: table, b: by}, excess)


@derivation(
    Bound("vrql.totalvar", Norm(spread), sqrt(gamma) * Norm(reward) / (h * sqrt(h)), [greedy_value])
)
def totalvar(d: Derivation) -> Fact:
    size, most, equation = Norm(spread), gamma * Norm(reward) ** 2 / h, d.define(spread)
    mean = d.side(
        "the Bellman equation", Eq(gamma**2 * follow(x, x) ** 2, (x - reward) ** 2), greedy_value
    )
    square = d.side(
        "a square",
        2 * reward * x - h * x**2 - reward**2 <= gamma * reward**2 / h,
        Ge((h * x - reward) ** 2, 0),
    )
    square = d.side("the reward", square.left <= most, square, reward**2 <= Norm(reward) ** 2)
    variance = sd(x) ** 2 <= most - gamma * (x**2 - gamma * follow(x, x**2))
    variance = d.step("the variance telescopes", variance, d.cite(premises.variance), mean, square)

    mixed = d.side(
        "a square",
        2 * h * size * sd(x) <= sd(x) ** 2 + (h * size) ** 2,
        Ge((sd(x) - h * size) ** 2, 0),
    )
    summed = 2 * h * size * spread + gamma * x**2
    summed = _compared(
        d, "summed along π", summed, most + (h * size) ** 2, equation, variance, mixed
    )
    positive = _compared(d, "deviations are not negative", -spread, 0, equation)
    summed = d.side("without the square", 2 * h * size * spread <= summed.right, summed)
    squared = d.norm("at its largest", (h * size) ** 2 <= most, summed, positive)
    return d.step("the root", d.bound.relation, squared)


@derivation(
    Bound(
        "vrql.totalvar.shift",
        z,
        s * Norm(reward) / (h * sqrt(h)) + b / h,
        [greedy_value, s >= 0, z <= gamma * follow(x, z) + s * sd(x) + b],
        takes=[v.resolvent],
    )
)
def shift(d: Derivation) -> Fact:
    """How far errors of the size of the deviations can add up along a greedy policy."""
    rest = _compared(
        d, "beyond the deviations", z - s * spread, b, d.define(spread), d.bound.hypotheses[2]
    )
    total = d.side(
        "the deviations", spread <= Norm(reward) / (h * sqrt(h)), d.cite(totalvar), sqrt(gamma) <= 1
    )
    return d.step("the bound", d.bound.relation, rest, total)


reach = scale / (h * sqrt(h))  # what a unit of reward adds to the distance
rest = Rational(37, 432) * h * radius  # the part of the bias that is not proportional to σ(θ*)


def _part(id: str, quantity: Expr, limit: Expr, failure: Expr = 0) -> Bound:
    return Bound(f"vrql.lemma4.{id}", quantity, limit, vrql.LEMMA4.hypotheses, failure)


@derivation(_part("scale", scale, h / (6 * 2**m)))
def many_samples(d: Derivation) -> Fact:
    many = d.side("c₂ is large enough", Ge(N, 72 * 4**m * L / h**2), *d.bound.hypotheses[1:])
    return by_squares(d, "the recentering", d.bound.relation, many)


def _twelfths(d: Derivation) -> tuple[Fact, Fact]:
    small = d.cite(many_samples)
    return (
        d.step("against the horizon", scale <= h / 12, small, 2**m >= 2),
        d.step("against the rewards", reach * r_max <= radius / 12, small),
    )


@derivation(_part("bias", Abs(w), scale * sd(q_star) + rest, v.delta / (4 * v.M)))
def small_bias(d: Derivation) -> Fact:
    tiny, unit = _twelfths(d)
    plain = d.side("more loosely", scale * r_max / h <= radius / 12, sqrt(h) * unit, sqrt(h) <= 1)
    sized = d.side("the size of θ*", scale * v.q_norm <= radius / 12, plain, d.cite(worst_norm))
    tail = d.cite(bias_at_level, {t: L, b: radius})
    return d.step(
        "the bias", d.bound.relation, 1 * tail, scale / 3 * sized, 37 * radius / 36 * tiny
    )


def _excess(d: Derivation, best: Expr, other: Expr, pay: Expr, by: Expr, *bias: Fact) -> Fact:
    """How far the fixed point for the reward `pay` can exceed the other one (Lemma 6)."""
    own, others = ([d.cite(premises.backup, {x: each}), d.define(each)] for each in (best, other))
    value = d.side("its equation", greedy_value.xreplace({x: best, reward: pay}), *own)
    gap, worse = best - other, d.cite(premises.best, {x: other, y: best})
    carried = gamma * follow(best, gap)
    apart = d.step("the other policy is no better", gap <= carried + Abs(w), *others, value, worse)
    added = (1 * each for each in (apart, *bias))
    apart = d.side("the bias", gap <= carried + scale * sd(best) + by, *added)
    return d.cite(shift, {x: best, z: gap, reward: pay, s: scale, b: by}, value, apart)


@derivation(vrql.LEMMA4)
def lemma4(d: Derivation) -> Fact:
    (tiny, unit), bias, moved = _twelfths(d), d.cite(small_bias), error(q_hat)
    limit = Rational(949, 5184) * radius + moved / 12

    paid = d.side("the rewards", Norm(v.r) <= r_max)
    down = 1 * _excess(d, q_star, q_hat, v.r, rest, bias), reach * paid, 1 * unit
    below = d.step("θ̂ is not far below", q_star - q_hat <= limit, *down)

    # The other way round, the reward is r + w and the deviations are those at θ̂.
    worst = d.side("the deviation", v.sigma <= r_max / h, d.cite(worst_sigma))
    worst = d.side("scaled", scale * sd(q_star) <= sqrt(h) * radius / 12, worst, unit)
    whole = Norm(w) <= Rational(73, 432) * sqrt(h) * radius
    size = d.norm("the norm of the bias", whole, bias, worst, h <= sqrt(h))
    extra = d.side("scaled", reach * Norm(w) <= Rational(73, 5184) * radius, size, tiny)
    shifted = d.norm("the shifted rewards", Norm(v.r + w) <= r_max + Norm(w), paid)
    lipschitz = d.cite(sigma_lip, {x: q_hat, y: q_star})
    near = d.side("σ is Lipschitz", sd(q_star) <= sd(q_hat) + moved, lipschitz)
    near = d.side("scaled", scale * sd(q_star) <= scale * sd(q_hat) + h * moved / 12, near, tiny)
    up = 1 * _excess(d, q_hat, q_star, v.r + w, rest + h * moved / 12, bias, near)
    above = d.step(
        "nor far above", q_hat - q_star <= limit, up, reach * shifted, 1 * unit, 1 * extra
    )

    return d.norm("solved for the distance", d.bound.relation, below, above)
