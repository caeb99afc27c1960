import math
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import ceiling, log, sqrt

from vrcheck.bounds import rounding, vrql
from vrcheck.bounds import symbols as v
from vrcheck.errors import InvalidInput


@settings(max_examples=40, derandomize=True, database=None, deadline=None)
@given(st.integers(1, 10**9), st.integers(1, 10**6), st.integers(1, 999))
def test_a_limit_is_the_first_float_above_its_true_value(N, D, thousandths):
    values = {"b": 3, "N": N, "M": 2, "D": D, "delta": Fraction(thousandths, 1000)}
    high = vrql.LEMMA1A(**values)
    low = math.nextafter(high, 0)
    with mpmath.workprec(600):
        assert low < 3 * mpmath.sqrt(2 * mpmath.log(mpmath.mpf(16000) * D / thousandths) / N) < high


def test_rational_formulas_and_perfect_squares_stay_exact():
    assert rounding.enclose(vrql.least_c2, {"c1": 64}) == (18, 18)
    assert rounding.ceiling(1 / v.h**3, {"gamma": 0.9}) == 1000
    sizes = {"initial": 1, "past_noise": 2, "last_noise": Fraction(1, 3)}
    assert vrql.COR2.exact(gamma=Fraction(1, 2), k=3, **sizes) == Fraction(17, 15)


def test_what_cannot_be_decided_falls_on_the_safe_side():
    assert rounding.ceiling(log(v.t) / log(2), {"t": 8}) == 4
    assert not rounding.holds(log(v.t) <= 3 * log(2), {"t": 8})
    assert rounding.upper(ceiling(sqrt(v.t)), {"t": 10**40 + 1}) > 1e20


def test_a_vast_value_rounds_up_to_infinity():
    assert rounding.upper(v.t**2, {"t": 1e300}) == math.inf


@pytest.mark.parametrize("formula", [1 / (v.b - 1), log(v.b - 1), log(v.b - 2), sqrt(v.b - 2)])
def test_an_undefined_formula_is_an_error(formula):
    with pytest.raises(InvalidInput, match="undefined"):
        rounding.upper(formula, {"b": 1})


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"N": 5}, r"lemma1b needs N ≥ 2L/\(9\(1−γ\)²\), but N = 5"),
        ({"gamma": 1}, "γ < 1, but γ = 1"),
        ({"N": 200.5}, "whole number"),
        ({"delta": math.nan}, "finite"),
    ],
)
def test_a_bound_names_the_hypothesis_that_fails(changes, message):
    with pytest.raises(InvalidInput, match=message):
        vrql.LEMMA1B(**{"b0": 1, "N": 1000, "M": 1, "D": 2, "delta": 0.1, "gamma": 0.9} | changes)


def test_a_missing_value_is_named():
    assert "b" in vrql.LEMMA1A.inputs
    with pytest.raises(InvalidInput, match="give b="):
        vrql.LEMMA1A(N=1, M=1, D=2, delta=0.1)
