"""What the schedules cost, in matrix samples, with every rounding counted."""

from sympy import Ge, Le, Rational, log, sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Quantity, Total, ell, it
from vrcheck.bounds.symbols import L, M, b0, c1, c2, delta, eps, h, m, r_max
from vrcheck.bounds.vrql import L1, L2, M1, M2
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.proof import Reason

from .halving import thm1
from .iteration import worst
from .refining import eq9
from .weights import tangent

ratio = Quantity("ratio", "R", such_that=[it > 0])
few = Le(2 ** (M - 1), ratio)


@derivation(
    Bound(
        "vrql.cost",
        v.cost(),
        65 * M * L / h**3 + Rational(16, 3) * c2 * ratio**2 * L / h**2,
        [few, c1 <= 64],
    )
)
def cost(d: Derivation) -> Fact:
    def recentering(n: Expr) -> Expr:
        return Total(v.N_m(ell, c2, L), n)

    unit = Rational(4, 3) * c2 * L / h**2
    summed = d.induction(
        "the recentering is a geometric sum",
        lambda n: recentering(n) <= n + unit * 4**n,
        first=0,
        base=lambda: [d.define(recentering(0))],
        step=lambda n, known: [known, d.define(recentering(n + 1))],
    )
    length = (v.cost() - recentering(M)) / M
    rounded = d.side("K is rounded up", length <= v.least_length + 1)
    steps = d.step("the rounding costs little", length + 1 <= 65 * L / h**3, rounded, h**3 <= 1)
    last = d.step("the last epoch", Le(4**M, 4 * ratio**2))
    return d.step("the cost", d.bound.relation, 1 * summed(M), M * steps, unit * last)


def _priced(d: Derivation, reach: Expr, most: int, *using: Reason) -> Fact:
    """The cost of the epochs that divide the error by `reach`, with c₂ at most `most`."""
    priced = d.cite(cost, {ratio: reach}, reach > 0)
    return d.step(f"since c₂ ≤ {most}", d.bound.relation, 1 * priced, *using)


def _reaching(id: str, theorem: Bound, size: Expr) -> Bound:
    """The last output is within ε, after enough epochs to bring `size` down to it."""
    last = theorem.quantity.xreplace({m: M})
    needs = [each for each in theorem.hypotheses if not each.has(m)]
    return Bound(
        id,
        last,
        eps,
        [*needs, Ge(2**M, size / eps)],
        delta,
        constants=theorem.constants,
        takes=theorem.takes,
    )


@derivation(_reaching("vrql.cor1.error", vrql.THM1, b0))
def cor1_error(d: Derivation) -> Fact:
    return d.step("enough epochs", d.bound.relation, d.cite(thm1, {m: M}))


@derivation(Bound("vrql.cor1.epochs", 65 * M, 188 * log(ratio), [few, ratio >= 2]))
def epochs(d: Derivation) -> Fact:
    logs = [
        d.step("logarithms", n * log(2) <= log(ratio), 1 * tangent(d, 2**n / ratio))
        for n in (1, M - 1)
    ]
    return d.step("since 130/ln 2 ≤ 188", d.bound.relation, *(94 * each for each in logs))


@derivation(vrql.COR1, also=[cor1_error])
def cor1(d: Derivation) -> Fact:
    double = d.side("ε is small", b0 / eps >= 2)
    counted = d.cite(epochs, {ratio: b0 / eps}, double)
    return _priced(d, b0 / eps, 18, L / h**3 * counted, double)


@derivation(_reaching("vrql.worst.error", vrql.THM1, r_max / h))
def worst_error(d: Derivation) -> Fact:
    halved = d.cite(thm1, {m: M})
    worst_case = d.side("the worst b₀", halved.left <= r_max / (h * 2**M), halved, d.cite(worst))
    return d.step("enough epochs", d.bound.relation, worst_case)


@derivation(vrql.WORST_COST, also=[worst_error])
def worst_cost(d: Derivation) -> Fact:
    return _priced(d, r_max / (h * eps), 18)


@derivation(_reaching("vrql.prop1.error", vrql.EQ9, r_max / sqrt(h)))
def prop1_error(d: Derivation) -> Fact:
    return d.step("enough epochs", d.bound.relation, d.cite(eq9, {m: M}))


@derivation(vrql.PROP1, also=[prop1_error])
def prop1(d: Derivation) -> Fact:
    return _priced(d, r_max / (eps * sqrt(h)), 72)


@derivation(vrql.TWO_PHASE_COST)
def two_phase_cost(d: Derivation) -> Fact:
    phases = [(M1, L1, 18, 1 / sqrt(h)), (M2, L2, 72, r_max / (eps * sqrt(h)))]
    costs = [
        d.cite(
            cost,
            {M: n, L: level, c2: c, ratio: reach, delta: delta / 2},
            reach > 0,
            d.define(level),
        )
        for n, level, c, reach in phases
    ]
    return d.step("both phases", d.bound.relation, *(1 * each for each in costs))
