"""Theorem 3: the error of Q-learning, and so its cost on the worst MDP."""

from sympy import E, Eq, Ge, log, sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.notation import Expr
from vrcheck.bounds.symbols import D, K, gamma, h, k, lam, r_max, sigma
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.noise import Noise
from vrcheck.derive.tails import chernoff, in_the_mean

from . import weights
from .concentration import target_noise
from .iteration import worst_norm, worst_sigma
from .paths import cor2


def _noise(d: Derivation) -> Noise:
    return weights.averaged(d, v.P, target_noise(d, sigma, v.midrange, v.span / 2))


def _weights_summed(d: Derivation, tail: Fact, level: Expr) -> Fact:
    spread, skew = (each.xreplace({K: k}) for each in (weights.spread, weights.skew))
    terms = vrql.q_learning_terms(level)
    both = [d.cite(each, {K: k}) for each in (weights.spread_by_step, weights.spread_by_count)]
    least = d.side("the better of the two", sqrt(2) * spread <= vrql.spread, *both)
    variance = d.step("the variance", sigma * sqrt(2 * level) * spread <= terms["variance"], least)
    summed = d.cite(weights.skew_by_step, {K: k})
    ranged = d.step("the range", gamma * v.span * level * skew / 3 <= terms["range"], summed)
    return d.step("the bound", d.bound.relation, 1 * tail, 1 * variance, 1 * ranged)


@derivation(vrql.THM3_MEAN)
def thm3_mean(d: Derivation) -> Fact:
    return _weights_summed(d, in_the_mean(d, "in the mean", d.cite(cor2), _noise(d)), log(2 * D))


@derivation(vrql.THM3, also=[thm3_mean])
def thm3(d: Derivation) -> Fact:
    path = d.cite(cor2)
    tail = chernoff(d, "all steps at once", path.right, vrql.level, _noise(d))
    return _weights_summed(
        d, d.side("on that event", path.left <= tail.right, path, tail), vrql.level
    )


@derivation(vrql.QL_COST)
def cost(d: Derivation) -> Fact:
    level, norm = vrql.level, d.cite(worst_norm)
    unit = r_max / (h**2 * sqrt(h * k))
    terms = vrql.q_learning_terms(level, 2 * v.q_norm)

    root = d.step("the step size", sqrt(lam(k)) <= 1 / sqrt(h * k), weights.short(d, k))
    step = d.side("the step size", lam(k) <= 1 / (h * sqrt(h * k)), root, sqrt(lam(k)) <= 1)
    start = d.step("the start", terms["start"] <= unit, Eq(v.start, 0), step, norm)

    deviation = d.side("the deviation", sigma <= r_max / h, d.cite(worst_sigma))
    least = d.side("the spread", sigma * vrql.spread <= 2 * sigma / (h * sqrt(h * k)))
    variance = d.step("the variance", terms["variance"] <= 2 * sqrt(level) * unit, deviation, least)

    tangent = weights.tangent(d, 1 / sqrt(lam(k)))
    slow = lam(k) * log(E / lam(k))
    slow_bound = d.step(
        "a logarithm is below a root", slow <= 2 / sqrt(h * k), 2 * lam(k) * tangent, 2 * root
    )
    size = d.side("the size of θ*", gamma * v.q_norm <= r_max / h, norm)
    ranged = d.step("the range", terms["range"] <= 4 * level * unit / 3, slow_bound, size)

    whole = unit * (1 + 2 * sqrt(level) + 4 * level / 3)
    squared = d.side("k is large enough", whole**2 <= v.eps**2, k >= vrql.q_learning_cost)
    enough = d.step("k is large enough", whole <= v.eps, squared, Ge(whole, 0))
    tail = d.cite(thm3, {v.span: 2 * v.q_norm, v.midrange: 0})
    return d.step(
        "the error",
        d.bound.relation,
        *(1 * each for each in (tail, start, variance, ranged, enough)),
    )
