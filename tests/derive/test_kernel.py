"""Each wrong argument here would prove something false, and must be stopped."""

from dataclasses import replace

import pytest
from sympy import Eq, Function, Rational, Symbol, sin
from vrcheck.symbolic.vrql import iteration, weights

from vrcheck.bounds import symbols as v
from vrcheck.bounds.symbols import K, b, gamma, h, k, lam, t, x, y
from vrcheck.claims.claim import Cited, Claim
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.derive import Bound, Norm, Quantity, Total, derivation, ell, it
from vrcheck.derive.ledger import Fact
from vrcheck.errors import InvalidInput

FALSE = Bound("false", gamma, Rational(1, 2))


def run(bound, function, **options):
    return derivation(bound, **options)(function).checks[0].run(Settings())


def stopped(function, bound=FALSE):
    found = run(bound, function)
    assert found.verdict is Verdict.UNKNOWN
    assert found.certificate is None
    return found.summary


def test_a_chain_of_arithmetic_is_proved_and_shows_its_steps():
    found = run(Bound("square", gamma**2, 1), lambda d: d.step("below γ", gamma**2 <= gamma))
    assert found.verdict is Verdict.PROVED
    assert [step["text"] for step in found.data["steps"]] == ["γ² ≤ γ", "γ² ≤ 1"]


def test_the_last_fact_must_give_the_bound():
    assert "the conclusion" in stopped(lambda d: d.step("true", gamma <= 1))
    assert "must return" in stopped(lambda d: None)


def test_a_fact_cannot_be_asserted():
    assert "not established" in stopped(lambda d: Fact(FALSE.relation))
    assert "not established" in stopped(
        lambda d: d.step("a", FALSE.relation, 1 * Fact(FALSE.relation))
    )
    assert "no certificate" in stopped(lambda d: d.step("a", FALSE.relation, FALSE.relation))


def test_a_weight_on_an_inequality_must_not_be_negative():
    assert "no certificate" in stopped(
        lambda d: d.step("a", gamma <= 0, -1 * d.step("b", gamma >= 0))
    )


def test_an_induction_needs_its_base_and_its_step():
    def induct(claim):
        return lambda d: d.induction("i", claim, first=0, base=list, step=lambda n, known: [known])(
            k
        )

    assert "i: base" in stopped(induct(lambda n: n >= 1))
    assert "i: step" in stopped(induct(lambda n: n <= 5))


def test_an_induction_says_nothing_before_its_start_or_between_integers():
    def at(index):
        return lambda d: d.induction(
            "i", lambda n: n >= 1, first=1, base=list, step=lambda n, f: []
        )(index)

    assert "no certificate" in stopped(at(k))
    assert "whole number" in stopped(at(K + gamma))


def test_an_induction_hypothesis_does_not_outlive_its_step():
    def leak(d):
        kept = []
        d.induction(
            "i", lambda n: n >= 0, first=0, base=list, step=lambda n, f: kept.append(f) or []
        )
        return d.step("later", gamma <= 1, kept[0])

    assert "not established" in stopped(leak, Bound("true", gamma, 1))


def test_contradictory_hypotheses_are_caught():
    vacuous = replace(FALSE, hypotheses=[h > 1])
    assert "the hypotheses" in stopped(lambda d: d.step("anything", FALSE.relation, h > 1), vacuous)
    impossible = Quantity("impossible", such_that=[it > 1, it < 0])
    assert "the hypotheses" in stopped(lambda d: None, Bound("vacuous", impossible, -5))


def test_an_example_meets_hypotheses_that_the_search_cannot():
    narrow = Bound("narrow", t, 8, [t >= 7, t <= Rational(15, 2)])
    assert "example=" in stopped(lambda d: d.step("a", t <= 8), narrow)
    assert run(narrow, lambda d: d.step("a", t <= 8), example={"t": 7}).verdict is Verdict.PROVED


@pytest.mark.parametrize(
    ("definition", "why"),
    [
        ({"such_that": [it > 1, it < 0]}, "may not exist"),
        ({"such_that": [it > 0, it < 1], "integer": True}, "may not exist"),
        ({"such_that": [it >= 0, it <= Rational(1, 2) - gamma]}, "may not exist"),
        ({"means": Rational(1, 2) - gamma, "such_that": [it >= 0]}, "the range of z"),
    ],
)
def test_a_definition_cannot_bring_in_a_hypothesis(definition, why):
    z = Quantity("z", **definition)
    assert why in stopped(lambda d: d.step("a", FALSE.relation, z >= 0))


def test_the_range_of_a_recursion_is_proved():
    z = Quantity("z", of=(k,), first=(0, 1), step=it - 1, such_that=[it >= 0])
    assert "the range of z" in stopped(lambda d: d.step("a", z(k) >= 0))


def test_a_sequence_has_no_range_outside_its_indices():
    assert "no certificate" in stopped(
        lambda d: d.step("a", lam(k - 5) <= 1), Bound("a", lam(k - 5), 1)
    )


def test_a_norm_bounds_each_entry_and_equals_only_one():
    triangle = Bound("triangle", Norm(x + y), Norm(x) + Norm(y))
    assert run(triangle, lambda d: d.norm("a", triangle.relation)).verdict is Verdict.PROVED
    assert "numbers" in stopped(lambda d: d.norm("a", Norm(x) <= abs(x)))
    assert "no certificate" in stopped(lambda d: d.norm("a", Norm(x) <= Norm(x + y)))


def test_only_an_averaging_operator_is_monotone():
    assert "not defined as an average" in stopped(
        lambda d: d.average("a", v.T, d.step("b", x <= Norm(x)))
    )


def test_the_index_of_a_sum_stays_inside_it():
    assert "ℓ has no meaning" in stopped(lambda d: d.step("a", ell <= ell + 1))
    with pytest.raises(InvalidInput, match="nested"):
        Total(Total(ell, K), K)


def test_sympys_own_symbols_would_carry_hidden_hypotheses():
    positive = Symbol("x0", positive=True)
    assert "Quantity" in stopped(
        lambda d: d.step("a", -positive <= gamma), Bound("a", -positive, gamma)
    )
    assert "Quantity" in stopped(lambda d: d.step("a", Function("f")(gamma) <= 1))


def test_a_float_means_its_decimal_and_an_unknown_function_fails_its_step():
    tenth = Bound("tenth", 0.1 * gamma, Rational(1, 10), [gamma >= 0.5])
    assert run(tenth, lambda d: d.step("a", tenth.relation)).verdict is Verdict.PROVED
    assert "“a”" in stopped(lambda d: d.step("a", sin(gamma) <= 1))


def test_a_citation_shows_the_hypotheses_and_the_ranges():
    assert "vrql.length.step needs" in stopped(lambda d: d.cite(weights.last_step))
    assert "no certificate" in stopped(lambda d: d.cite(weights.log_tangent, {t: -1}))
    assert "is a table" in stopped(lambda d: d.cite(weights.root_order, {b: x}))


def test_a_citation_cannot_change_what_a_definition_rests_on():
    assert "is defined by" in stopped(lambda d: d.cite(iteration.oracle, {v.start: 0}))


def test_an_id_does_not_stand_for_a_proof():
    wish = derivation(replace(FALSE, id="vrql.thm1"))(lambda d: d.step("wish", FALSE.relation))
    assert "wish" in stopped(lambda d: d.cite(wish))
    assert "can be cited" in stopped(lambda d: d.cite(Claim("vrql.thm1", [Cited("a paper")])))


def test_cited_claims_become_premises():
    moved = Bound("moved", Norm(v.T_hat(K, x) - v.T_hat(K, 0)), Norm(x))
    found = run(moved, lambda d: iteration.contracts(d, K, x, 0))
    assert (found.verdict, found.premises) == (Verdict.PROVED, ("vrql.contraction.sampled",))


def test_an_equation_between_tables_reaches_inside_operators():
    same = Bound("same", v.T(x), v.T(y), [Eq(x, y)], sign="==")
    assert run(same, lambda d: d.step("a", same.relation, Eq(x, y))).verdict is Verdict.PROVED
