"""Proposition 1: from a good start the cost is cubic in the horizon. A first phase finds one."""

from sympy import sqrt

from vrcheck.bounds import symbols as v
from vrcheck.bounds import vrql
from vrcheck.bounds.bound import Bound
from vrcheck.bounds.notation import Expr, Norm
from vrcheck.bounds.symbols import K, L, M, anchor, b, c1, c2, delta, h, m, q_hat, r_max, x
from vrcheck.bounds.vrql import K1, K2, L1, L2, M1, M2, error
from vrcheck.derive.chain import Derivation, derivation
from vrcheck.derive.ledger import Fact
from vrcheck.derive.proof import Reason
from vrcheck.derive.tails import rounds

from .concentration import lemma3
from .halving import recentering, thm1
from .iteration import worst
from .variance import lemma4, z


@derivation(
    Bound(
        "vrql.combine",
        error(x),
        b / 2,
        [vrql.near, error(z) <= b / 5, Norm(x - z) <= Norm(anchor - z) / 4],
    )
)
def combine(d: Derivation) -> Fact:
    before = d.norm("the anchor", Norm(anchor - z) <= error(anchor) + error(z))
    after = d.norm("the last iterate", error(x) <= Norm(x - z) + error(z))
    return d.step("b/4 + (5/4)(b/5) = b/2", d.bound.relation, before, after)


@derivation(vrql.EQ9)
def eq9(d: Derivation) -> Fact:
    def each(n: Expr, near: Fact) -> list[Reason]:
        moved = d.cite(lemma4, {m: n}, near, recentering(d, n))
        values = {x: v.theta(K + 1), z: q_hat, b: vrql.radius.xreplace({m: n})}
        return [d.cite(combine, values, near, moved, d.cite(lemma3))]

    return rounds(
        d,
        "every epoch",
        lambda n: v.output(n, v.warm, K, c2, L),
        lambda table, n: error(table) <= r_max / (2**n * sqrt(h)),
        count=M,
        failure=delta / M,
        each=each,
    )(m)


@derivation(vrql.FIRST_PHASE)
def first_phase(d: Derivation) -> Fact:
    root = d.side("c₁ is large enough", sqrt(c1) >= 8)
    enough = d.step("c₂ = 18 goes with c₁", vrql.least_c2 <= 18, root)
    values = {m: M1, M: M1, K: K1, L: L1, c2: 18, delta: delta / 2}
    halved = d.cite(thm1, values, enough, d.define(L1))
    worst_case = d.side("the worst b₀", halved.left <= r_max / (h * 2**M1), halved, d.cite(worst))
    return d.step("enough epochs", d.bound.relation, worst_case)


@derivation(vrql.TWO_PHASE)
def two_phase(d: Derivation) -> Fact:
    values = {
        m: M2,
        M: M2,
        K: K2,
        L: L2,
        c1: 64,
        c2: 72,
        delta: delta / 2,
        v.warm: vrql.first_output,
    }
    refined = d.cite(eq9, values, d.cite(first_phase), d.define(L2))
    return d.step("enough epochs", d.bound.relation, refined)
