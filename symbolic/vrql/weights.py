"""The step sizes λ_k, and the weights that they give to past noise."""

from sympy import E, Eq, Ge, log, sqrt

from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Condition, Expr, Quantity, Total, ell, it
from vrcheck.bounds.symbols import K, L, b, c1, gamma, h, k, lam, t
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.noise import Noise, running_average
from vrcheck.derive.proof import Reason

# The sum of the squared weights in P_{k+1}.
squares = Quantity(
    "squares",
    "q_{}",
    of=(k,),
    first=(0, 0),
    step=(1 - lam(k + 1)) ** 2 * it + lam(k + 1) ** 2,
    such_that=[it >= 0],
)
roots = Total(sqrt(squares(ell - 1)), K)
spread = gamma * lam(K) * roots + sqrt(squares(K))  # what the error gets from noise of unit scale
skew = lam(K) * (gamma * Total(lam(ell - 1), K) + 1)  # and from noise of unit skew
rate = sqrt(L) / (h * sqrt(h * K))


@derivation(Bound("vrql.tangent", log(t), t - 1))
def log_tangent(d: Derivation) -> Fact:
    return d.step("ln is concave", d.bound.relation)


def tangent(d: Derivation, at: Expr) -> Fact:
    return d.cite(log_tangent, {t: at})


@derivation(Bound("vrql.root", b, t, [b**2 <= t**2]))
def root_order(d: Derivation) -> Fact:
    return d.step("roots keep the order", d.bound.relation, 1 / (b + t) * d.given(b**2 <= t**2))


def by_squares(d: Derivation, name: str, goal: Condition, *using: Reason) -> Fact:
    """Compare two roots through their squares."""
    squared = d.side(name, goal.lhs**2 <= goal.rhs**2, *using)
    return d.cite(root_order, {b: goal.lhs, t: goal.rhs}, squared)


def _neighbours(d: Derivation) -> list[Fact]:
    return [d.define(lam(K)), d.define(lam(K - 1))]


def short(d: Derivation, n: Expr) -> Fact:
    return d.step("the step size", lam(n) <= 1 / (h * n), d.define(lam(n)))


@derivation(Bound("vrql.stepsize.weights", (1 - lam(K)) * lam(K - 1), lam(K)))
def fading(d: Derivation) -> Fact:
    return d.step("no weight exceeds the latest", d.bound.relation, *_neighbours(d))


@derivation(Bound("vrql.stepsize.ratio", (1 - h * lam(K)) * lam(K - 1), lam(K), sign="=="))
def telescoping(d: Derivation) -> Fact:
    return d.step("the factors telescope", d.bound.relation, *_neighbours(d))


@derivation(Bound("vrql.stepsum.term", h * sqrt(lam(K)), 2 / sqrt(lam(K)) - 2 / sqrt(lam(K - 1))))
def root_term(d: Derivation) -> Fact:
    gap = d.step("1/λ grows by 1 − γ", Eq(1 / lam(K) - 1 / lam(K - 1), h), *_neighbours(d))
    square = Ge((1 / sqrt(lam(K)) - 1 / sqrt(lam(K - 1))) ** 2, 0)
    return d.step("a term is below the integral", d.bound.relation, gap, square)


@derivation(vrql.STEPSUM)
def stepsum(d: Derivation) -> Fact:
    def so_far(n: Expr) -> Expr:
        return Total(sqrt(lam(ell - 1)), n)

    total = d.induction(
        "the sum is below the integral",
        lambda n: so_far(n) + sqrt(lam(n)) <= 2 / (h * sqrt(lam(n))),
        first=0,
        base=lambda: [d.define(so_far(0)), d.define(lam(0))],
        step=lambda n, known: [known, d.define(so_far(n + 1)), d.cite(root_term, {K: n + 1})],
    )
    root = d.step("the last step size", Eq(1 / sqrt(lam(K)), sqrt(1 + h * K)), d.define(lam(K)))
    return d.step("the bound", d.bound.relation, total(K), root)


@derivation(Bound("vrql.weights.squares", squares(k), lam(k)))
def squares_by_step(d: Derivation) -> Fact:
    def step(n: Expr, known: Fact) -> list[Reason]:
        kept = 1 - lam(n + 1)
        faded = d.cite(fading, {K: n + 1})
        old = d.step("the old weights", kept * squares(n) <= lam(n + 1), known, faded)
        return [old, d.define(squares(n + 1))]

    return d.induction(
        "the squared weights",
        lambda n: squares(n) <= lam(n),
        first=0,
        base=lambda: [d.define(squares(0))],
        step=step,
    )(k)


@derivation(Bound("vrql.weights.count", (1 - gamma**2) * (k + 1) * squares(k), 1))
def squares_by_count(d: Derivation) -> Fact:
    def step(n: Expr, known: Fact) -> list[Reason]:
        now, j, unit = lam(n + 1), n + 1, 1 - gamma**2
        kept = d.step("what is kept", Eq(1 - now, h * j * now), d.define(now))
        grown = squares(n + 1) * unit <= now**2 * (h**2 * j + unit)
        unfolded = Eq(squares(n + 1), (h * j * now) ** 2 * squares(n) + now**2)
        unfolded = d.side("one more weight", unfolded, d.define(squares(n + 1)), kept)
        small = now**2 * (h**2 * j + unit) * (j + 1) <= 1
        return [
            d.step("one more weight", grown, known, unfolded),
            d.step(
                "since (1 − γ)(1 + γ) ≤ 1",
                small,
                d.define(now),
            ),
        ]

    return d.induction(
        "the squared weights",
        lambda n: (1 - gamma**2) * (n + 1) * squares(n) <= 1,
        first=0,
        base=lambda: [d.define(squares(0))],
        step=step,
    )(k)


@derivation(Bound("vrql.weights.roots", lam(K) * roots, 2 * sqrt(lam(K)) / h))
def roots_by_step(d: Derivation) -> Fact:
    def so_far(n: Expr) -> Expr:
        return Total(sqrt(squares(ell - 1)), n)

    total = d.induction(
        "the sum is below the integral",
        lambda n: so_far(n) + sqrt(squares(n)) <= 2 / (h * sqrt(lam(n))),
        first=0,
        base=lambda: [d.define(so_far(0)), d.define(squares(0))],
        step=lambda n, known: [
            known,
            d.define(so_far(n + 1)),
            last_root(d, n + 1),
            d.cite(root_term, {K: n + 1}),
        ],
    )
    return d.step("the bound", d.bound.relation, total(K))


def last_root(d: Derivation, n: Expr) -> Fact:
    below = d.cite(squares_by_step, {k: n})
    return d.step("the latest root", sqrt(squares(n)) <= sqrt(lam(n)), below)


@derivation(Bound("vrql.weights.spread", spread, 2 * sqrt(lam(K)) / h))
def spread_by_step(d: Derivation) -> Fact:
    return d.step("the spread", d.bound.relation, d.cite(roots_by_step), last_root(d, K))


@derivation(Bound("vrql.weights.spread.count", spread, sqrt(2) / (h * sqrt(h * K))))
def spread_by_count(d: Derivation) -> Fact:
    plus = Quantity("plus", "(1+γ)", r"(1+\gamma)", means=1 + gamma, such_that=[it >= 1, it <= 2])
    unit = sqrt(h) * sqrt(plus)

    def root(n: Expr, j: Expr) -> Fact:
        return by_squares(
            d,
            "a root",
            unit * sqrt(squares(n)) <= 1 / sqrt(j),
            d.cite(squares_by_count, {k: n}),
            d.define(plus),
        )

    def step(n: Expr, known: Fact) -> list[Reason]:
        mean = by_squares(d, "two means", 2 * sqrt(n) * sqrt(n + 1) <= 2 * n + 1)
        term = 1 / sqrt(n + 1) <= 2 * sqrt(n + 1) - 2 * sqrt(n)
        term = d.step("a term is below the integral", term, 1 / sqrt(n + 1) * mean)
        return [known, d.define(roots.xreplace({K: n + 1})), root(n, n + 1), term]

    total = d.induction(
        "the sum is below the integral",
        lambda n: unit * roots.xreplace({K: n}) <= 2 * sqrt(n),
        first=0,
        base=lambda: [d.define(roots.xreplace({K: 0}))],
        step=step,
    )
    small = short(d, K)
    past = d.step("the past", unit * lam(K) * roots <= 2 / (h * sqrt(K)), total(K), small)
    both = d.step("with the last term", unit * spread <= plus / (h * sqrt(K)), past, root(K, K))
    both = d.step("divided", spread <= sqrt(plus) / (h * sqrt(h * K)), both)
    return d.step("the spread", d.bound.relation, both, d.side("1 + γ", sqrt(plus) <= sqrt(2)))


@derivation(Bound("vrql.weights.skew", skew, lam(K) * log(E / lam(K)) / h))
def skew_by_step(d: Derivation) -> Fact:
    def step(n: Expr, known: Fact) -> list[Reason]:
        term = h * lam(n + 1) <= log(lam(n)) - log(lam(n + 1))
        term = d.step(
            "a term is below the integral",
            term,
            1 * tangent(d, lam(n + 1) / lam(n)),
            d.cite(telescoping, {K: n + 1}),
        )
        return [known, d.define(Total(lam(ell - 1), n + 1)), term]

    total = d.induction(
        "the sum is below the integral",
        lambda n: Total(lam(ell - 1), n) + lam(n) <= 1 - log(lam(n)) / h,
        first=0,
        base=lambda: [d.define(Total(lam(ell - 1), 0)), 1 / h * tangent(d, lam(0))],
        step=step,
    )
    whole = gamma * Total(lam(ell - 1), K) + 1 <= (1 - log(lam(K))) / h
    whole = d.step("since (1 − γ)(1 + γ) ≤ 1", whole, gamma * total(K), 1 * tangent(d, lam(K)))
    return d.step("the skew", d.bound.relation, whole)


@derivation(Bound("vrql.length.step", lam(K), h**2 / (c1 * L), [vrql.long_enough]))
def last_step(d: Derivation) -> Fact:
    return d.step("the last step size", d.bound.relation, short(d, K))


@derivation(Bound("vrql.length.rate", rate, 1 / sqrt(c1), [vrql.long_enough]))
def last_rate(d: Derivation) -> Fact:
    return by_squares(d, "the rate", d.bound.relation)


@derivation(
    Bound("vrql.length", lam(K) + 2 * gamma * rate, 2 / sqrt(c1), [vrql.long_enough, c1 >= 1])
)
def shrinking(d: Derivation) -> Fact:
    small = d.step("the start is forgotten", lam(K) <= h / c1, d.cite(last_step))
    small = d.step("more loosely", lam(K) <= h / sqrt(c1), small, sqrt(c1) >= 1)
    return d.step("an epoch's factor", d.bound.relation, small, d.cite(last_rate))


def averaged(d: Derivation, sequence: Quantity, noise: Noise) -> Noise:
    """The noise in a running average with the steps λ_k."""
    return running_average(
        d,
        "the running average",
        sequence,
        noise,
        squares=squares,
        largest=lam,
        using=lambda n: [d.define(squares(n)), d.cite(fading, {K: n})],
    )
