"""The variance operator on a law p with any number n of outcomes, and MVP-V's monotone backup."""

from sympy import Eq, Max, Rational

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Quantity, Total, ell, it
from vrcheck.bounds.symbols import count
from vrcheck.claims.claim import Claim
from vrcheck.derive.chain import Chain, Derivation
from vrcheck.derive.ledger import Fact

n, i = count("n"), count("i")


def _vector(name: str, text: str, latex: str = "", *such_that: Expr) -> Quantity:
    return Quantity(name, f"{text}_{{}}", f"{latex or text}_{{}}", of=(i,), such_that=such_that)


p, x, y = _vector("p", "p", "p", it >= 0), _vector("x", "x"), _vector("y", "y")
mu, nu = Quantity("mu", "μ", r"\mu"), Quantity("nu", "μ′", r"\mu'")
plus, minus = Quantity("plus", "μ₊", r"\mu_+"), Quantity("minus", "μ₋", r"\mu_-")
c = Quantity("c")


def mean(term: Expr, outcomes: Expr = n) -> Expr:
    """p·term, for a term written at the index ℓ."""
    return Total(p(ell) * term, outcomes)


def spread(term: Expr, centre: Expr, outcomes: Expr = n) -> Expr:
    """𝕍(p, term), where `centre` is its mean."""
    return mean((term - centre) ** 2, outcomes)


LAW = Eq(mean(1), 1)
X, Y = x(ell), y(ell)


def termwise(d: Derivation, name: str, term: Expr, *using: Fact) -> Fact:
    """p·term ≥ 0, since every term is."""

    def step(j: Expr, known: Fact) -> list[Fact]:
        last = d.step(f"{name}, at one outcome", term.xreplace({ell: j + 1}) >= 0, *using)
        weighted = d.side(name, p(j + 1) * last.left >= 0, last)
        return [known, weighted, d.define(mean(term, j + 1))]

    start = [d.define(mean(term, 0))]
    return d.induction(name, lambda j: mean(term, j) >= 0, first=0, base=lambda: start, step=step)(
        n
    )


def expanding(d: Derivation) -> Fact:
    """An identity that follows from linearity and the hypotheses."""
    return d.step("by linearity", d.bound.relation, *d.bound.hypotheses)


def shortcut(d: Derivation) -> Fact:
    whole = d.side("the law sums to 1", Eq(mu**2 * mean(1), mu**2), LAW)
    cross = d.side("the cross term", Eq(mu * mean(X), mu**2), Eq(mu, mean(X)))
    return d.step("expand the square", d.bound.relation, whole, cross)


def coin(d: Derivation) -> Fact:
    sums = [d.define(spread(X, mu, j)) for j in range(3)] + [d.define(mean(X, j)) for j in range(3)]
    return d.step("write out both terms", d.bound.relation, *sums, *d.bound.hypotheses)


def _identity(id: str, left: Expr, right: Expr, *hypotheses: Expr) -> Bound:
    return Bound(id, left, right, hypotheses, sign="==")


_HALF, _OPERATOR = Rational(1, 2), "regret.var_operator"
_FAIR = Eq(p(1), _HALF), Eq(p(2), _HALF), Eq(x(1), 0), Eq(x(2), 1), Eq(mu, mean(X, 2))

VAR_OPERATOR = Claim(
    _OPERATOR,
    [
        Chain(
            _identity(_OPERATOR, spread(X, mu), mean(X**2) - mu**2, LAW, Eq(mu, mean(X))),
            shortcut,
        ),
        Chain(_identity(_OPERATOR, spread(X, mu, 2), Rational(1, 4), *_FAIR), coin),
        Chain(_identity(_OPERATOR, spread(c, mu), 0, LAW, Eq(mu, mean(c))), expanding),
    ],
)

_MEANS = Eq(mu, mean(X)), Eq(nu, mean(Y)), Eq(plus, mean(X + Y)), Eq(minus, mean(X - Y))
_twice = 2 * spread(X, mu) + 2 * spread(Y, nu)
_parallelogram = Eq(spread(X + Y, plus) + spread(X - Y, minus), _twice)


def parallelogram(d: Derivation) -> Fact:
    centres = [
        d.step("the mean is linear", Eq(centre, value), *_MEANS)
        for centre, value in ((plus, mu + nu), (minus, mu - nu))
    ]
    return d.step("expand the squares", _parallelogram, *centres)


def subadditive(d: Derivation) -> Fact:
    dropped = termwise(d, "a variance is not negative", (X - Y - minus) ** 2)
    return d.step("drop 𝕍(X − Y)", d.bound.relation, parallelogram(d), dropped)


VAR_SUM = Claim(
    "regret.var_sum",
    [
        Chain(_identity("regret.var_sum", *_parallelogram.args, *_MEANS), parallelogram),
        Chain(Bound("regret.var_sum", spread(X + Y, plus), _twice, _MEANS), subadditive),
    ],
)

# f(v) = p·v + max{4u√𝕍(p, v), 16u²} with u = √(ι/n), at two vectors 0 ≤ v ≤ w ≤ 1.
v = _vector("v", "v", "v", it >= 0)
w = _vector("w", "w", "w", it <= 1, it >= v(i))
u = Quantity("u", such_that=[it >= 0])
sd_v = Quantity("sd_v", "σ_v", r"\sigma_v", such_that=[it >= 0])
sd_w = Quantity("sd_w", "σ_w", r"\sigma_w", such_that=[it >= 0])
V, W = v(ell), w(ell)
_MOMENTS = LAW, Eq(mu, mean(V)), Eq(nu, mean(W))
_DEVIATIONS = Eq(sd_v**2, spread(V, mu)), Eq(sd_w**2, spread(W, nu))


def monotone_with(floor: Expr) -> Chain:
    """The argument, for max{4u√𝕍, floor·u²}. It needs a floor of at least 16."""

    def f(centre: Expr, sd: Expr) -> Expr:
        return centre + Max(4 * u * sd, floor * u**2)

    high, low = (
        Quantity(name, name, means=Max(sd, floor * u / 4), such_that=[it >= 0])
        for name, sd in (("y", sd_v), ("z", sd_w))
    )

    def argument(d: Derivation) -> Fact:
        rises = d.step("the mean rises", mu <= nu, termwise(d, "w ≥ v", W - V), *_MOMENTS)
        top = d.step("and stays below 1", nu <= 1, termwise(d, "w ≤ 1", 1 - W), *_MOMENTS)
        slack = (W - V) * (2 - 2 * nu + V + W)
        moved = termwise(d, "(v − μ′)² ≤ (w − μ′)² + 2(w − v)", slack, top)
        fall = sd_v**2 - sd_w**2 + (nu - mu) ** 2 <= 2 * (nu - mu)
        fall = d.step("sum over the outcomes", fall, moved, *_MOMENTS, *_DEVIATIONS)
        fall = d.step("the variance falls slowly", sd_v**2 - sd_w**2 <= 2 * (nu - mu), fall)
        floored = d.define(high), d.define(low)
        fall = d.step(
            "so it does above a floor", high**2 - low**2 <= 2 * (nu - mu), fall, rises, *floored
        )
        wide = d.step("both are on or above it", high + low >= 8 * u, *floored)
        fall = d.step(
            "divide by their sum", 4 * u * Max(high - low, 0) <= nu - mu, fall, wide, rises
        )
        fall = d.side("the fall itself", 4 * u * (high - low) <= nu - mu, fall)
        before = d.side("f(v)", Eq(f(mu, sd_v), mu + 4 * u * high), floored[0])
        after = d.side("f(w)", Eq(f(nu, sd_w), nu + 4 * u * low), floored[1])
        most = d.side("the mean makes up for it", f(mu, sd_v) <= nu + 4 * u * low, fall, before)
        return d.step("f(v) ≤ f(w), with u = √(ι/n)", d.bound.relation, most, after)

    bound = Bound("regret.monotone", f(mu, sd_v), f(nu, sd_w), _MOMENTS + _DEVIATIONS)
    return Chain(bound, argument)


_reward = 2 * u * Quantity("sd_r", "√VarR", r"\sqrt{\mathrm{VarR}}", such_that=[it >= 0])
_needed = Max(4 * u * sd_v, 16 * u**2) + _reward + 5 * u**2
_covered = Bound("regret.monotone", _needed, 4 * u * sd_v + _reward + 21 * u**2)

MONOTONE = Claim(
    "regret.monotone",
    [monotone_with(16), Chain(_covered, lambda d: d.step("21 = 16 + 5", d.bound.relation))],
)
