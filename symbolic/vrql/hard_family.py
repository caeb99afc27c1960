"""The algebra of the MDPs behind the lower bound of Azar et al. The bound itself is cited."""

from sympy import Eq, Rational, sqrt

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Quantity
from vrcheck.bounds.symbols import eps, gamma, h
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact

SOURCE = "Azar, Munos and Kappen, as in Theorem 2 of the slides"

p = Quantity("p", means=(4 * gamma - 1) / (3 * gamma))  # the chance of staying where the reward is
alpha = Quantity("alpha", "α", r"\alpha", means=2 * (1 - gamma * p) ** 2 * eps / gamma**2)
discounted = gamma > Rational(1, 4)
accurate = eps <= 3 * gamma / (32 * h)


def value(staying: Expr) -> Expr:
    return gamma / (1 - gamma * staying)


def _leaving(d: Derivation) -> Fact:
    return d.step("the effective horizon", Eq(1 - gamma * p, 4 * h / 3))


@derivation(
    Bound(
        "vrql.thm2.sigma",
        value(p) * sqrt(p * (1 - p)),
        sqrt(4 * gamma - 1) / (4 * sqrt(h)),
        [discounted],
        sign="==",
        about="σ(θ*) on the hard family",
        source=SOURCE,
    )
)
def deviation(d: Derivation) -> Fact:
    coin = d.step("the variance of staying", Eq(p * (1 - p), (4 * gamma - 1) * h / (9 * gamma**2)))
    root = d.step(
        "its root", Eq(sqrt(p * (1 - p)), sqrt(4 * gamma - 1) * sqrt(h) / (3 * gamma)), coin
    )
    return d.step("the deviation", d.bound.relation, root, _leaving(d))


@derivation(Bound("vrql.thm2.probability", p + alpha, 1, [discounted, accurate], source=SOURCE))
def probability(d: Derivation) -> Fact:
    return d.step("the raised chance is one", d.bound.relation, _leaving(d))


@derivation(
    Bound(
        "vrql.thm2.gap",
        2 * eps,
        value(p + alpha) - value(p),
        [discounted, accurate],
        sign="<",
        about="Raising one chance p by α moves θ* by more than 2ε",
        source=SOURCE,
    ),
    also=[deviation, probability],
)
def gap(d: Derivation) -> Fact:
    leaving = d.step("the raised horizon", 1 - gamma * (p + alpha) > 0, d.cite(probability))
    return d.step("the gap", d.bound.relation, leaving, _leaving(d))
