"""Iterations without noise, and the worst sizes of θ* and σ(θ*)."""

from sympy import exp, log

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Norm, Product, ell
from vrcheck.bounds.symbols import K, T_hat, eps, gamma, h, k, lam, q_star, r_max, sd, x, y
from vrcheck.bounds.vrql import error
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.noise import minkowski
from vrcheck.derive.proof import Reason

from . import premises
from .weights import telescoping


def contracts(d: Derivation, n: Expr, one: Expr, other: Expr) -> Fact:
    """The n-th sampled backup brings two tables closer."""
    return d.cite(premises.contraction, {k: n, x: one, y: other})


def _nears(d: Derivation, table: Expr) -> Fact:
    closer = d.cite(premises.contraction_of_mean, {x: table, y: q_star})
    return d.norm(
        "θ* is fixed", error(v.T(table)) <= gamma * error(table), 1 * closer, d.define(q_star)
    )


@derivation(vrql.EQ1)
def eq1(d: Derivation) -> Fact:
    def factors(n: Expr) -> Expr:
        return Product(1 - h * v.any_lam(ell), n)

    def step(n: Expr, known: Fact) -> list[Reason]:
        now, after = v.damped(n + 1), v.damped(n + 2)
        shrunk = error(after) <= (1 - h * v.any_lam(n + 1)) * error(now)
        shrunk = d.norm("one step", shrunk, d.define(after), _nears(d, now))
        return [known, shrunk, d.define(factors(n + 1)), h * v.any_lam(n + 1) <= 1]

    return d.induction(
        "every step",
        lambda n: error(v.damped(n + 1)) <= factors(n) * v.initial,
        first=0,
        base=lambda: [d.define(v.damped(1)), d.define(factors(0))],
        step=step,
    )(k)


@derivation(vrql.ORACLE)
def oracle(d: Derivation) -> Fact:
    def step(n: Expr, known: Fact) -> list[Reason]:
        now, after = v.oracle(n + 1), v.oracle(n + 2)
        shrunk = error(after) <= (1 - h * lam(n + 1)) * error(now)
        shrunk = d.norm("one step", shrunk, d.define(after), contracts(d, n + 1, now, q_star))
        return [known, shrunk, d.cite(telescoping, {K: n + 1}), h * lam(n + 1) <= 1]

    return d.induction(
        "every step",
        lambda n: error(v.oracle(n + 1)) <= lam(n) * v.initial,
        first=0,
        base=lambda: [d.define(v.oracle(1)), d.define(lam(0))],
        step=step,
    )(k)


@derivation(vrql.WORST_NORM)
def worst_norm(d: Derivation) -> Fact:
    moved = Norm(q_star) <= Norm(v.r) + error(v.r)
    moved = d.norm("through T(0)", moved)
    return d.step("solved for the norm", d.bound.relation, moved, _nears(d, 0))


@derivation(vrql.VI_COUNT)
def vi_count(d: Derivation) -> Fact:
    decayed = d.induction(
        "every iteration",
        lambda n: error(v.plain(n)) <= exp(-h * n) * r_max / h,
        first=0,
        base=lambda: [d.define(v.plain(0)), d.cite(worst_norm)],
        step=lambda n, known: [
            d.define(v.plain(n + 1)),
            known,
            _nears(d, v.plain(n)),
            d.step("the tangent of exp", gamma <= exp(-h)),
        ],
    )
    enough = d.side("enough iterations", h * k >= log(r_max / (h * eps)))
    enough = d.step("enough iterations", exp(-h * k) <= h * eps / r_max, enough)
    return d.step("the error", d.bound.relation, decayed(k), enough)


@derivation(Bound("vrql.sigma.lip", abs(sd(x) - sd(y)), gamma * Norm(x - y), takes=[T_hat]))
def sigma_lip(d: Derivation) -> Fact:
    return minkowski(
        d,
        "the deviations",
        lambda n: T_hat(n, x),
        lambda n: T_hat(n, y),
        radius=gamma * Norm(x - y),
        using=lambda n: [contracts(d, n, x, y)],
    )


@derivation(vrql.WORST_SIGMA)
def worst_sigma(d: Derivation) -> Fact:
    deviation = minkowski(
        d,
        "the deviation",
        lambda n: T_hat(n, q_star),
        lambda n: v.r,
        radius=gamma * v.q_norm,
        using=lambda n: [contracts(d, n, q_star, 0), d.cite(premises.noiseless_zero, {k: n})],
    )
    return d.norm("at its largest", d.bound.relation, deviation, d.cite(worst_norm))


@derivation(vrql.WORST)
def worst(d: Derivation) -> Fact:
    return d.step("the two parts", d.bound.relation, d.cite(worst_sigma), d.cite(worst_norm))
