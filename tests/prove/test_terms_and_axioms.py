"""Terms keep their values and signs, and each axiom says what its proof in Rocq says."""

import inspect
import math
import re
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.prove.meaning import holds, value
from vrcheck.prove import checker, normal
from vrcheck.prove.axioms import AXIOMS, is_whole
from vrcheck.prove.normal import argmax, exp, inverse, larger, log, maximum, same, sqrt, step, total
from vrcheck.prove.terms import ONE, ZERO, Atom, Literal, Poly, Sign, Unprovable, atom, poly

HALF = Fraction(1, 2)
i, j, k = (normal.free("S", n) for n in range(3))


def leaf(op, name, *indices):
    return poly(atom(op, name, *indices))


x, y, p = leaf("real", "x", i), leaf("real", "y", i), leaf("chance", "p", i)
c, n, t, S = leaf("real", "c"), leaf("integer", "n"), leaf("positive", "t"), normal.size("S")
u, own = leaf("positive", "u", i), leaf("chance", "P", i, i)
PIECES = [
    *(x, y, p, c, n, t, u, S, own, ZERO, ONE, x * x, exp(y), same(i, j), step(x), step(x) * c),
    *(larger(x - c, c - x), larger(x, c), total(i, p * t), total(i, p * x * x), total(i, p * u)),
    *(maximum(i, y), inverse(c), inverse(c * c), inverse(t + 1), sqrt(x), sqrt(t), t**-1),
    *(log(t * 6 + p), log(c), log(t), log(t + 1), log(c * c), same(i, argmax(i, x)), t * 202),
]


def random_term(rng):
    a, b, d = (PIECES[n] for n in rng.integers(len(PIECES), size=3))
    return [a, a * b, a - b, a + b, a * b * Fraction(3, 2) + d, -a][rng.integers(6)]


def random_world(rng):
    S = int(rng.integers(1, 4))
    x, y = rng.integers(-4, 5, (2, S)) / 2
    numbers = {"c": rng.integers(-2, 3) / 2, "n": rng.integers(-2, 3), "t": rng.integers(1, 5) / 2}
    P = rng.multinomial(2, np.ones(S) / S, S) / 2
    inputs = {"S": S, "x": x, "y": y, "u": abs(y) + 1, "p": P[0], "P": P, **numbers}
    return inputs, {variable: int(rng.integers(S)) for variable in (i, j, k)}


WORLDS = [random_world(np.random.default_rng(seed)) for seed in range(12)]


def fails_somewhere(axiom):
    rng = np.random.default_rng(0)
    for _ in range(150):
        indices = {"i": i, "j": j, "k": k}
        args = [
            indices.get(name) or random_term(rng) for name in inspect.signature(axiom).parameters
        ]
        try:
            clause = axiom(*args)
            if not all(holds(clause, *random_world(rng)) for _ in range(3)):
                return True
        except Unprovable, OverflowError:
            continue
    return False


@pytest.mark.parametrize("name", AXIOMS)
def test_an_axiom_holds_on_numbers(name):
    assert not fails_somewhere(AXIOMS[name])


@pytest.mark.parametrize("name", ["mean_bound", "inverse_cancels", "sqrt_squared", "congruence"])
def test_an_axiom_without_its_condition_does_not(name):
    def careless(*args):
        return AXIOMS[name](*args)[-1:]

    careless.__signature__ = inspect.signature(AXIOMS[name])
    assert fails_somewhere(careless)


def test_every_axiom_is_a_theorem_in_rocq():
    source = (Path(__file__).parents[2] / "docs/axioms/Axioms.v").read_text()
    assert sorted(re.findall(r"^Theorem (\w+)", source, re.M)) == sorted(AXIOMS)
    assert not re.search(r"\b(Admitted|admit|Axiom|Parameter|Hypothesis|Variable)\b", source)


def ln(x):
    return math.log(x) if x > 0 else 0


def above(x):
    return pytest.approx(x), True


def at_least(x):
    return pytest.approx(x), False


def weighted(w, *others):
    return [above(-w.min()), *others]


# The cases of each axiom, as what is above 0 or at least 0. A function of i is an array.
RESTATED = {
    "order": lambda x: [above(x), at_least(-x)],
    "square": lambda x: [at_least(x**2)],
    "product_sign": lambda x, y: [above(-x), above(-y), at_least(x * y)],
    "zero_product": lambda x, m: [above(x), above(-x), at_least(m * x)],
    "whole_gap": lambda x: [at_least(-x), at_least(x - 1)],
    "step_on": lambda x: [at_least(-x), at_least((x > 0) - 1)],
    "step_off": lambda x: [above(x), at_least(0 - (x > 0))],
    "larger_bound": lambda x, y: [at_least(max(x, y) - x)],
    "larger_attained": lambda x, y: [at_least(x - max(x, y)), at_least(y - max(x, y))],
    "inverse_cancels": lambda x, m: [at_least(-(x**2)), at_least(0 if x else -m)],
    "sqrt_squared": lambda x, m: [above(-x), at_least(m * max(-x, 0))],
    "exp_of_log": lambda x, m: [at_least(-x), at_least(0 if x > 0 else m * (1 - x))],
    "tangent": lambda x: [at_least(math.expm1(x) - x)],
    "congruence": lambda f, j, k: [at_least(0 - (j == k)), at_least(f[k] - f[j])],
    "max_bound": lambda f, j: [at_least(f.max() - f[j])],
    "max_attained": lambda f: [at_least(0)],
    "sum_term": lambda w, j: weighted(w, at_least(w.sum() - w[j])),
    "log_sum_term": lambda w, f, j: weighted(
        w, at_least(-w[j]), at_least(ln(w @ np.exp(f)) - ln(w[j]) - f[j])
    ),
    "mean_bound": lambda w, f: weighted(w, at_least(w @ (f.max() - f))),
    "log_mean_bound": lambda w, f: weighted(
        w, at_least(-w.sum()), at_least(f.max() + ln(w.sum()) - ln(w @ np.exp(f)))
    ),
    "jensen": lambda w, f: weighted(
        w, at_least(-w.sum()), at_least(w.sum() * (ln(w @ np.exp(f)) - ln(w.sum())) - w @ f)
    ),
    "cauchy_schwarz": lambda w, f, g: weighted(
        w, at_least((w @ f**2) * (w @ g**2) - (w @ (f * g)) ** 2)
    ),
}


@pytest.mark.parametrize("name", AXIOMS)
def test_an_axiom_has_just_the_cases_that_it_should(name):
    terms = {"x": n, "y": c, "m": t, "w": x, "f": y, "g": u, "i": i, "j": j, "k": k}
    clause = AXIOMS[name](*(terms[each] for each in inspect.signature(AXIOMS[name]).parameters))
    for inputs, variables in WORLDS:
        values = {a: np.asarray(inputs[b]).tolist() for a, b in zip("xym", "nct", strict=True)}
        values |= {a: inputs[b] for a, b in zip("wfg", "xyu", strict=True)}
        values |= {"j": variables[j], "k": variables[k]}
        expected = RESTATED[name](*map(values.get, inspect.signature(RESTATED[name]).parameters))
        assert [(value(x, inputs, variables), strict) for x, strict in clause] == expected


def test_only_integers_count_as_whole():
    assert is_whole(n * n * S * 3 - step(x) + leaf("rank", "", i))
    assert not any(map(is_whole, [n * HALF, n * c, n + t, S**-1, S**HALF, S ** Fraction(3, 2)]))


def applications():
    rng = np.random.default_rng(1)
    for a in *PIECES, *(-a for a in PIECES), *(random_term(rng) for _ in range(120)):
        b = random_term(rng)
        for op in normal.FUNCTIONS:
            args = {"same": (i, j), "larger": (a, b)}.get(op, (a,))
            yield op, (i, a) if op in ("sum", "max", "argmax") else args


def test_normal_forms_keep_their_value_and_their_sign():
    for number, (op, args) in enumerate(applications()):
        made = normal.FUNCTIONS[op](*args)
        for world in WORLDS[number % 3 :: 3]:
            try:
                found, meant = value(made, *world), value(Atom(op, "", args), *world)
            except OverflowError:
                continue
            assert found == pytest.approx(meant, 1e-9, 1e-9), (op, args)
            assert found > 0 or made.sign != Sign.POSITIVE or op == "exp", (op, args)
            assert found >= 0 or not made.sign, (op, args)


def test_substitution_keeps_the_value():
    rng = np.random.default_rng(2)
    for term in (*PIECES, *(random_term(rng) for _ in range(60)), u**-HALF, log(u + 1) * p):
        for body in term, total(j, term * same(j, k) * u), maximum(j, term - normal.at(i, x, j)):
            for inputs, variables in WORLDS[:4]:
                moved = {**variables, i: variables[k]}
                found = value(normal.at(i, body, k), inputs, variables)
                assert found == pytest.approx(value(body, inputs, moved), 1e-9, 1e-9)


def test_powers_keep_their_value():
    bases = t, t * 4, t * 12 + u, exp(x) * 3, poly(Fraction(8, 303)), S
    for base, power in product(bases, [0, 1, 2, 3, -1, -2, HALF, -HALF, Fraction(7, 3)]):
        for world in WORLDS[:3]:
            expected = value(base, *world) ** float(power)
            assert value(normal.raised(base, power), *world) == pytest.approx(expected)


def test_terms_that_are_equal_by_simple_algebra_are_one_term():
    xj = normal.at(i, x, j)
    pairs = [
        *((step(t), ONE), (step(-c * c), ZERO), (step(c * t * 2), step(c))),
        *((step(step(x) * same(i, j)), step(x) * same(i, j)), (step(x) * step(x), step(x))),
        *((same(i, j), same(j, i)), (same(i, i), ONE), (larger(c, c + t), c + t)),
        *((larger(c + t, c), c + t), (larger(x * t + c, y * t + c), larger(y, x) * t + c)),
        *((inverse(ZERO), ZERO), (inverse(-t) * t, -ONE), (inverse(c * t * 2) * t * 2, inverse(c))),
        *((sqrt(ZERO), ZERO), (sqrt(t * t * 4), t * 2), (sqrt(c * 9), sqrt(c) * 3)),
        (log(t * exp(c) * Fraction(12, 97)), log(t) + c + log(ONE * 12) - log(ONE * 97)),
        *((log(ONE * 12), log(ONE * 2) * 2 + log(ONE * 3)), (log(ONE), ZERO)),
        *((exp(log(t) * 2 + c), t * t * exp(c)), (total(i, p * c + 1), c + S)),
        *((total(i, same(i, j) * x), xj), (total(i, x), total(j, xj)), (maximum(i, c), c)),
        (maximum(i, x * t * 2 + c), maximum(j, xj) * t * 2 + c),
        (poly(argmax(i, x * t + c)), poly(argmax(j, xj))),
        (normal.raised(ONE * 4, Fraction(-3, 2)), poly(Fraction(1, 8))),
    ]
    assert [(a, b) for a, b in pairs if a != b] == []


def test_signs_are_read_off_the_form():
    positive = [t, S, exp(c), total(i, p * p * u), maximum(i, u), larger(c, t), t + c * c, t**-HALF]
    unsigned = [c, c * c * c, t - 1, total(i, p * x), log(t), larger(c, x), inverse(c), -p]
    others = [ZERO, p, c * c, larger(c, -c), total(i, own), total(i, p * x * x)]
    others += [total(i, leaf("chance", "p", j) * u), total(i, step(x) * u), inverse(c * c)]
    assert {term.sign for term in positive} == {Sign.POSITIVE}
    assert {term.sign for term in unsigned} == {Sign.ANY}
    assert {term.sign for term in others} == {Sign.NONNEGATIVE}
    assert Literal(p).evident and Literal(t, True).evident and not Literal(p, True).evident
    assert ~Literal(c) == Literal(-c, True) and ~~Literal(c) == Literal(c)


ACTION = normal.free("A", 0)
WIDE = Poly((((atom("real", str(m)), 1),), 1) for m in range(150))
ILL_FORMED = {
    "a state and an action": lambda: same(i, ACTION),
    "an action for a state": lambda: normal.at(i, x, ACTION),
    "a fixed index replaced": lambda: normal.at(atom("end", "0", sort="S"), x, j),
    "a fixed index bound": lambda: total(atom("end", "0", sort="S"), x),
    "an inverse of what may be 0": lambda: normal.raised(c * c + p, -1),
    "a root of what may be negative": lambda: normal.raised(c + 1, HALF),
    "an inverse of an unsigned atom": lambda: p**-1,
    "a root of an unsigned atom": lambda: c**HALF,
    "a huge power": lambda: normal.raised(t + 1, -2000),
    "a huge product": lambda: WIDE * WIDE,
    "an index as a number": lambda: checker.read_term(["exp", 0], [i]),
    "a number as an index": lambda: checker.read_term(["leaf", "real", "", "x", 0], [c]),
}


@pytest.mark.parametrize("name", ILL_FORMED)
def test_an_ill_formed_term_is_refused(name):
    with pytest.raises(Unprovable):
        ILL_FORMED[name]()


def test_arithmetic_on_terms():
    assert (3 - c).terms == {(): 3, ((*c.atoms, 1),): -1}
    assert [term.constant for term in (ZERO, ONE * 2, c)] == [0, 2, None]
    assert normal.raised(c + 1, 0) == ONE and normal.raised(c + 1, 2) == c * c + c * 2 + 1
    assert normal.raised(t * 2 + 2, -1) * 2 == normal.raised(t + 1, -1)


def test_a_fresh_variable_is_new():
    for terms in [], [x], [same(i, k)], [same(j, k), x]:
        assert normal.fresh("S", *terms) not in {v for term in terms for v in term.free}


def test_no_binder_captures_the_variable_of_another():
    pair = leaf("chance", "P", i, j)
    nested = maximum(i, x * total(j, larger(pair * x, normal.at(i, y, j)) * c) + y)
    for inputs, _ in WORLDS:
        terms = np.maximum(inputs["P"] * inputs["x"][:, None], inputs["y"]) * inputs["c"]
        expected = (inputs["x"] * terms.sum(axis=1) + inputs["y"]).max()
        assert value(nested, inputs, {}) == pytest.approx(expected)


def test_a_binder_is_numbered_above_every_binder_within_it():
    inner = total(j, leaf("real", "z", i, j))
    [outer] = maximum(i, larger(x, inner)).atoms
    assert outer.args[0].args > inner.atoms[0].args[0].args


def test_an_indicator_picks_one_term_of_a_sum_unless_its_index_moves():
    moving = atom("index", "pi", i, sort="S")
    for first, second in (i, j), (j, i), (i, k), (k, i), (j, k), (k, j):
        assert total(first, same(first, second) * leaf("real", "x", first)) == leaf(
            "real", "x", second
        )
    assert total(i, same(i, moving) * x).atoms[0].op == "sum"


def test_only_a_whole_probability_vector_makes_a_sum_positive():
    def sign(body):
        return atom("sum", i, body).sign

    row, moving = leaf("chance", "P", j, j, i), leaf("chance", "P", j, i, i)
    assert sign(row * u) == sign(row * u * t) == Sign.POSITIVE
    doubtful = moving * u, row * step(x), row * p * u, leaf("chance", "P", i, j) * u, step(x) * u
    assert {sign(body) for body in doubtful} == {Sign.NONNEGATIVE}
    assert sign(-row * u) == sign(row * u - 1) == Sign.ANY
