"""The steps of the regret analysis that are algebra: the decomposition, Cauchy–Schwarz and i*."""

from sympy import Eq, Max, sqrt

from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Quantity, Total, ell, it
from vrcheck.bounds.regret import BOUNDS, SLIDES, A, H, K, S
from vrcheck.bounds.symbols import count
from vrcheck.claims.claim import Claim
from vrcheck.derive.chain import Chain, Derivation, derivation
from vrcheck.derive.ledger import Fact

from .variance import X, Y, expanding, i, mean, n

# Under one policy π, with j steps to go. A table has an entry for each state, and V_j is Q at π's
# action, which for a greedy π is max Q.
j, any_table = count("j", least=0), Quantity("x", table=True)


def _table(name: str, text: str, latex: str = "", **fields: object) -> Quantity:
    return Quantity(name, text, latex, of=(j,), table=True, **fields)


move = Quantity(
    "move", "P^π_{}({})", r"P^\pi_{}({})", of=(j, any_table), table=True, averaging=True
)
reward, V = _table("reward", "r^π_{}", r"r^\pi_{}"), _table("V", "V_{}")
optimal = _table("optimal", "V*_{}", "V^*_{}")
surplus = _table("surplus", "e_{}", means=V(j) - reward(j) - move(j, V(j - 1)))
value = _table("value", "V^π_{}", r"V^\pi_{}", first=(0, 0), step=reward(j + 1) + move(j + 1, it))
expected = _table(
    "expected",
    "(E_π Σ e)_{}",
    r"(\mathbb{E}_\pi \textstyle\sum e)_{}",
    first=(0, 0),
    step=surplus(j + 1) + move(j + 1, it),
)
ENDS = Eq(V(0), 0)


def telescoping(d: Derivation) -> Fact:
    def step(k: Expr, known: Fact) -> list[Fact]:
        onward = d.average("one step earlier", lambda table: move(k + 1, table), known)
        return [onward, d.define(value(k + 1)), d.define(expected(k + 1))]

    return d.induction(
        "the surpluses telescope",
        lambda k: Eq(V(k) - value(k), expected(k)),
        first=0,
        base=lambda: [d.define(value(0)), d.define(expected(0)), d.side("V ends at 0", ENDS)],
        step=step,
    )(H)


def by_optimism(d: Derivation) -> Fact:
    return d.step("optimism", d.bound.relation, telescoping(d), optimal(H) <= V(H))


_ID = "regret.decomposition"
DECOMPOSITION = Claim(
    _ID,
    [
        Chain(Bound(_ID, V(H) - value(H), expected(H), [ENDS], sign="=="), telescoping),
        Chain(
            Bound(_ID, optimal(H) - value(H), expected(H), [ENDS, optimal(H) <= V(H)]), by_optimism
        ),
    ],
)

w = Quantity("w", "w_{}", of=(i,), such_that=[it >= 0])
N = Quantity("N", "N_{}", of=(i,), such_that=[it > 0])
TERMS = sqrt(w(ell) / N(ell)), 1 / N(ell), w(ell)


def _sums(k: Expr) -> list[Expr]:
    return [Total(term, k) for term in TERMS]


@derivation(Bound("regret.cauchy", _sums(n)[0], sqrt(_sums(n)[1]) * sqrt(_sums(n)[2])))
def cauchy(d: Derivation) -> Fact:
    def positive(term: Expr) -> Expr:
        return d.induction(
            "the sum is not negative",
            lambda k: Total(term, k) >= 0,
            first=0,
            base=lambda: [d.define(Total(term, 0))],
            step=lambda k, known: [known, d.define(Total(term, k + 1))],
        )

    signs = [positive(term) for term in TERMS]

    def step(k: Expr, known: Fact) -> list[Fact]:
        (roots, inverses, weights), old = _sums(k), [sign(k) for sign in signs]
        root, inverse, weight = (term.xreplace({ell: k + 1}) for term in TERMS)
        square = d.side("the new term", Eq(root**2, inverse * weight))
        mixed = inverses * weight + weights * inverse
        cross = d.step(
            "Lagrange's identity",
            4 * roots**2 * root**2 <= mixed**2,
            known,
            square,
            *old,
            (inverses * weight - weights * inverse) ** 2 >= 0,
        )
        cross = d.step("take roots", 2 * roots * root <= mixed, cross, *old)
        return [known, square, cross, *map(d.define, _sums(k + 1))]

    squared = d.induction(
        "the squared inequality",
        lambda k: _sums(k)[0] ** 2 <= _sums(k)[1] * _sums(k)[2],
        first=0,
        base=lambda: [*map(d.define, _sums(0))],
        step=step,
    )
    return d.step("take roots", d.bound.relation, squared(n), *(sign(n) for sign in signs))


REF_SPLIT = Claim(
    "regret.ref_split.identity",
    [
        Chain(
            Bound("regret.ref_split.identity", mean(X), mean(Y) + mean(X - Y), sign="=="),
            expanding,
        )
    ],
    "P·V = P·V^ref + P·(V − V^ref), with x for V and y for V^ref",
    SLIDES,
)

# With g = 2^i: the error left by the last reference, and the samples spent on learning references.
g = Quantity("g", "2^i", "2^i", such_that=[it > 0])
error, waste = sqrt(H**5 * S * A * K) / g, H**5 * S**2 * A * g
lower_order = next(bound.lower for bound in BOUNDS if bound.name == "ucb-advantage-v")
ideal = g**4 * H**5 * S**3 * A


def _product(d: Derivation) -> Fact:
    return d.step("the product is free of i", Eq(error * waste, lower_order**2))


def no_better(d: Derivation) -> Fact:
    return d.step("the larger exceeds the geometric mean", d.bound.relation, _product(d))


def balanced(d: Derivation) -> Fact:
    equal = d.step("the terms are equal", Eq(error, waste), *d.bound.hypotheses)
    return d.step("each is their geometric mean", d.bound.relation, equal, _product(d))


def rounded_up(d: Derivation) -> Fact:
    small = d.step("the error", error <= lower_order, ideal >= K)
    large = d.step("the waste", waste <= 2 * lower_order, ideal <= 16 * K)
    return d.step("both", d.bound.relation, small, large)


ISTAR = Claim(
    "regret.istar",
    [
        Chain(Bound("regret.istar", lower_order, Max(error, waste)), no_better),
        Chain(
            Bound("regret.istar", Max(error, waste), lower_order, [Eq(ideal, K)], sign="=="),
            balanced,
        ),
        Chain(
            Bound(
                "regret.istar", Max(error, waste), 2 * lower_order, [ideal >= K, ideal <= 16 * K]
            ),
            rounded_up,
        ),
    ],
    "The larger of √(H⁵SAK)/2^i and H⁵S²A·2^i is at least (H¹⁵S⁵A³K)^(1/4), and equals it at "
    "i = ¼log₂(K/(H⁵S³A)). Rounding that i up to i* costs at most a factor of 2. The two terms are "
    "our reading of the slides, which give only the result",
    SLIDES,
)
