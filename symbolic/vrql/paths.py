"""What holds on every path: the error is a running average of noise, plus a part that contracts."""

from collections.abc import Callable, Sequence
from typing import Any

from sympy import Eq

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Norm, Product, Quantity, Total, ell, it
from vrcheck.bounds.symbols import K, T_hat, anchor, gamma, h, k, lam, q_hat, q_star, theta, w
from vrcheck.bounds.vrql import error
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.noise import of_every_sample
from vrcheck.derive.proof import Reason

from . import premises
from .iteration import contracts
from .weights import telescoping

Extra = Callable[[Expr], Sequence[Fact]]  # equations that the n-th step needs


def _one_step(
    d: Derivation,
    n: Expr,
    iterate: Quantity,
    centre: Expr,
    noise: Quantity,
    rate: Expr,
    bias: Expr = 0,
    equations: Sequence[Fact] = (),
) -> Fact:
    """The iterate's distance from the centre, less the noise, contracts."""
    now, after = (Norm(iterate(i) - centre - noise(i)) for i in (n, n + 1))
    parts = now + Norm(noise(n))
    apart = d.norm("the error and the noise", Norm(iterate(n) - centre) <= parts)
    backups = Norm(T_hat(n, iterate(n)) - T_hat(n, centre)) <= gamma * parts
    backups = d.side("the backups", backups, apart, contracts(d, n, iterate(n), centre))
    goal = after <= (1 - h * rate) * now + rate * (gamma * Norm(noise(n)) + Norm(bias))
    unfolded = d.define(iterate(n + 1)), d.define(noise(n + 1))
    return d.norm("one step", goal, *unfolded, *equations, backups)


def track(
    d: Derivation,
    steps: Expr,
    iterate: Quantity,
    centre: Expr,
    noise: Quantity,
    bias: Expr = 0,
    equations: Extra = lambda n: (),
) -> Fact:
    """The error after so many steps λ_k, by the start, the bias and the noise."""
    first = Norm(iterate.definition.first[1] - centre)  # type: ignore[index]

    def carried(n: Expr) -> Expr:
        return lam(n) * (first + gamma * Total(Norm(noise(ell)), n)) + Norm(bias) / h

    def step(n: Expr, known: Fact) -> list[Reason]:
        rate, before = lam(n + 1), first + gamma * Total(Norm(noise(ell)), n)
        return [
            1 * _one_step(d, n + 1, iterate, centre, noise, rate, bias, equations(n + 1)),
            (1 - h * rate) * known,
            before * d.cite(telescoping, {K: n + 1}),
            d.define(Total(Norm(noise(ell)), n + 1)),
        ]

    rest = d.induction(
        "every step",
        lambda n: Norm(iterate(n + 1) - centre - noise(n + 1)) <= carried(n),
        first=0,
        base=lambda: list(
            map(d.define, (iterate(1), noise(1), lam(0), Total(Norm(noise(ell)), 0)))
        ),
        step=step,
    )
    goal = Norm(iterate(steps + 1) - centre) <= carried(steps) + Norm(noise(steps + 1))
    return d.norm("the noise put back", goal, rest(steps))


def from_zero(d: Derivation) -> Extra:
    """With the anchor at 0 its backups cancel."""
    zero = d.given(Eq(anchor, 0))
    recentering = of_every_sample(
        d,
        "recentering at 0 is exact",
        lambda n: Eq(T_hat(n, 0), v.r),
        v.T_tilde,
        using=lambda n: [d.cite(premises.noiseless_zero, {k: n})],
    )
    return lambda n: [zero, recentering, d.cite(premises.noiseless_zero, {k: n})]


@derivation(vrql.COR2)
def cor2(d: Derivation) -> Fact:
    return track(d, k, v.learned, q_star, v.P)


@derivation(vrql.EQ7_SHARP)
def eq7_sharp(d: Derivation) -> Fact:
    return d.step(
        "the anchor is near", d.bound.relation, track(d, K, theta, q_star, v.P_prime, w), vrql.near
    )


def bias_in_parts(d: Derivation) -> Fact:
    return d.norm("the bias has two parts", vrql.bias <= vrql.circle + vrql.dagger)


@derivation(vrql.EQ7)
def eq7(d: Derivation) -> Fact:
    past = d.induction(
        "norms add up to no less than 0",
        lambda n: vrql.past.definition.means.xreplace({K: n}) >= 0,
        first=0,
        base=lambda: [d.define(Total(Norm(v.P_prime(ell)), 0))],
        step=lambda n, known: [known, d.define(Total(Norm(v.P_prime(ell)), n + 1))],
    )
    return d.step("more loosely", d.bound.relation, d.cite(eq7_sharp), bias_in_parts(d), past(K))


@derivation(
    Bound(
        "vrql.eq10",
        Norm(theta(K + 1) - q_hat),
        lam(K) * (vrql.anchor_gap + gamma * Total(Norm(v.P_hat(ell)), K)) + Norm(v.P_hat(K + 1)),
    )
)
def eq10(d: Derivation) -> Fact:
    pull = T_hat(K, theta(K)) - T_hat(K, q_hat) + v.E(K)
    recursion = Eq(theta(K + 1) - q_hat, (1 - lam(K)) * (theta(K) - q_hat) + lam(K) * pull)
    d.step("the recursion about θ̂", recursion, d.define(theta(K + 1)))
    return track(d, K, theta, q_hat, v.P_hat)


@derivation(
    Bound(
        "vrql.pk",
        v.P_whole(K),
        v.P_prime(K) + (1 - Product(1 - lam(ell), K - 1)) * w,
        sign="==",
    )
)
def pk(d: Derivation) -> Fact:
    def parts(n: Expr) -> list[Fact]:
        return list(map(d.define, (v.P_whole(n), v.P_prime(n), Product(1 - lam(ell), n - 1))))

    return d.induction(
        "every step",
        lambda n: d.bound.relation.xreplace({K: n}),
        first=1,
        base=lambda: parts(1),
        step=lambda n, known: [*parts(n + 1), known],
    )(K)


@derivation(Bound("vrql.base", theta(K), v.learned(K), [Eq(anchor, 0), Eq(v.start, 0)], sign="=="))
def base(d: Derivation) -> Fact:
    cancelling = from_zero(d)
    return d.induction(
        "every step",
        lambda n: Eq(theta(n), v.learned(n)),
        first=1,
        base=lambda: [d.define(theta(1)), d.define(v.learned(1)), *d.bound.hypotheses],
        step=lambda n, known: [
            d.define(theta(n + 1)),
            d.define(v.learned(n + 1)),
            known,
            *cancelling(n),
        ],
    )(K)


# Q-learning with any steps α_k, and the two sequences that bound it.
_any: Any = v.any_lam
_iterate = v.averaged("any_learned", "θ_{}", r"\theta_{}", v.start, T_hat(k, it), _any)
_noise = v.averaged("any_P", "P_{}", "P_{}", 0, v.W(k), _any)
_kept = (1 - h * _any(k)) * it
_beta = Quantity("beta", "β_{}", r"\beta_{}", of=(k,), first=(1, v.initial), step=_kept)
_a = Quantity("a", "a_{}", of=(k,), first=(1, 0), step=_kept + gamma * _any(k) * Norm(_noise(k)))


@derivation(Bound("vrql.sandwich", error(_iterate(K)), _beta(K) + _a(K) + Norm(_noise(K))))
def sandwich(d: Derivation) -> Fact:
    rest = d.induction(
        "every step",
        lambda n: error(_iterate(n) - _noise(n)) <= _beta(n) + _a(n),
        first=1,
        base=lambda: [d.define(each(1)) for each in (_iterate, _noise, _beta, _a)],
        step=lambda n, known: [
            (1 - h * _any(n)) * known,
            1 * _one_step(d, n, _iterate, q_star, _noise, _any(n)),
            d.define(_beta(n + 1)),
            d.define(_a(n + 1)),
        ],
    )
    return d.norm("the noise put back", d.bound.relation, rest(K))
