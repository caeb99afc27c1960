"""The trusted code is tested against NumPy and against damaged certificates."""

import copy
import itertools
import json
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import vrcheck as vr
from tests.cases import known_answers
from tests.prove.meaning import holds, value
from tests.prove.statements import proved, random_inputs, random_update, statement
from vrcheck.inputs.traced import trace_subject
from vrcheck.prove import checker, normal, rules, search
from vrcheck.prove.axioms import le
from vrcheck.prove.lowering import Lowering, anywhere
from vrcheck.prove.terms import ONE, ZERO, Literal, Unprovable, atom, poly
from vrcheck.trace.evaluate import evaluate
from vrcheck.trace.graph import Statement, node, walk
from vrcheck.trace.symbol import apply, symbol

ROOT = Path(__file__).parents[2]
SHAPES = (1, 1), (2, 3), (3, 2)


def entries(x, inputs):
    """A node, through its lowered term."""
    place = anywhere(x)
    term = Lowering(Statement((), (x,))).number(x, place)
    found = np.empty([inputs[axis] for axis in x.axes])
    for indices in np.ndindex(found.shape):
        found[indices] = value(term, inputs, dict(zip(place, indices, strict=True)))
    return found


@pytest.mark.parametrize("seed", range(120))
def test_a_lowered_term_equals_its_graph(seed):
    [x] = trace_subject(random_update(seed)).outputs
    rng = np.random.default_rng(seed)
    for shape in SHAPES:
        inputs = random_inputs([x], rng, *shape)
        assert entries(x, inputs) == pytest.approx(evaluate([x], inputs)[0], abs=1e-9)


def test_a_lowered_mean_equals_the_mean_over_every_draw():
    lowered = 0
    for seed in range(120):
        trace = trace_subject(random_update(seed))
        [x], [draw] = trace.outputs, trace.draws
        inputs = random_inputs([x, draw], np.random.default_rng(seed), 2, 2)
        if draw not in walk([x]):
            continue
        try:
            found = entries(node("expect", x, draw, axes=x.axes), inputs)
        except Unprovable:
            continue
        mean, lowered = 0, lowered + 1
        for flat in itertools.product(range(2), repeat=4):
            drawn = np.reshape(flat, (2, 2))
            chance = np.take_along_axis(inputs["P"], drawn[..., None], 2).prod()
            mean += chance * evaluate([x], {**inputs, "draw0": drawn})[0]
        assert found == pytest.approx(mean, abs=1e-9)
    assert lowered >= 10


def random_truth(rng, depth):
    if depth == 0:
        x, y = (symbol(name, ("S",)) for name in rng.choice(["x", "y", "z"], 2, replace=False))
        return [x < y, x <= y, x == y, x.argmax() == y.argmin(), (x < y).any()][rng.integers(5)]
    a, b = (random_truth(rng, rng.integers(depth)) for _ in range(2))
    return apply("logical_not", a) if rng.random() < 0.3 else a & b if rng.random() < 0.5 else a | b


def test_clauses_hold_exactly_where_their_truth_value_does():
    rng = np.random.default_rng(0)
    for _ in range(200):
        x = random_truth(rng, 3).node
        place, inputs = anywhere(x), random_inputs([x], rng, 2, 1)
        clauses = Lowering(Statement((), (x,))).clauses(x, place)
        truths = [holds(clause, inputs, dict.fromkeys(place, 0)) for clause in clauses]
        assert all(truths) == evaluate([x], inputs)[0].flat[0]


def test_a_mean_does_not_capture_the_draw_at_which_it_is_read():
    @vr.law
    def read_at_the_draw(q, mdp, next_state, expect):
        v = q.max(axis=1)
        return vr.equal(expect(lambda next_state: v[next_state])[next_state, 0], mdp.P @ v)

    assert not proved(statement(None, read_at_the_draw))


def test_random_updates_are_never_both_proved_and_refuted():
    outcomes = {"proved": 0, "refuted": 0}
    for seed, law in itertools.product(range(60), ["contraction", "monotone", "shift"]):
        stated, rng = statement(random_update(seed), law), np.random.default_rng(seed)
        refuted = False
        for shape in SHAPES * 4:
            inputs = random_inputs(stated.goals, rng, *shape)
            if "q_above" in inputs:
                inputs["q_above"] = inputs.get("q", 0) + abs(inputs["q_above"])
            left, right = evaluate(stated.goals[0].args, inputs)
            refuted |= np.max(abs(left - right) if law == "shift" else left - right) > 1e-9
        holds = proved(stated, work=1500)
        assert not (holds and refuted), (seed, law)
        outcomes["proved"] += holds
        outcomes["refuted"] += refuted
    assert min(outcomes.values()) >= 30


def test_the_rules_refuse_what_does_not_follow():
    x, i = poly(atom("real", "x")), normal.free("S", 0)
    assumed = rules.assume(Literal(x))
    assert not rules.combine((x * x, [rules.assume(Literal(x, True))])).literal.strict
    assert not rules.combine((ONE, [assumed]), (ONE, [rules.assume(Literal(-x))])).absurd
    assert not rules.combine((ONE, [assumed, rules.assume(Literal(x, True))])).literal.strict
    order, false = rules.of_axiom("order", x), rules.assume(le(1, 0))
    assert rules.resolve(order, [false, false]).assumed == {le(1, 0)}
    beside = rules.combine((ONE, [false]), (ZERO, [rules.assume(order.clause[0])]))
    assert order.clause[0] in rules.resolve(order, [false, beside]).assumed
    for wrong in (
        lambda: rules.combine((x, [assumed])),
        lambda: rules.combine((-ONE, [assumed])),
        lambda: rules.resolve(order, [None, None]),
        lambda: rules.resolve(order, [assumed, None]),
        lambda: rules.of_axiom("whole_gap", x),
        lambda: rules.of_axiom("max_bound", i, poly(atom("real", "x", i)), normal.free("A", 0)),
    ):
        with pytest.raises(Unprovable):
            wrong()


def test_a_product_is_strict_only_if_all_of_it_is():
    x = poly(atom("real", "x"))
    weak, strict = (rules.assume(Literal(x, each)) for each in (False, True))
    assert rules.combine((ONE, [strict, strict]), (ONE, [weak])).literal.strict
    assert not rules.combine((ONE, [strict, weak])).literal.strict
    with pytest.raises(Unprovable):
        rules.combine((ONE, [weak]), (x, [weak]))


def test_a_rule_takes_as_many_arguments_as_it_has_places():
    i, j = normal.free("S", 0), normal.free("S", 1)
    hypotheses = [(Literal(poly(atom("real", "x", i))),)]
    assert rules.of_hypothesis(hypotheses, 0, j).clause == (Literal(poly(atom("real", "x", j))),)
    for wrong in (
        lambda: rules.of_hypothesis(hypotheses, 0),
        lambda: rules.resolve(rules.of_axiom("order", ONE), [None]),
        lambda: checker.read_term(["exp", 0, 0], [ONE]),
    ):
        with pytest.raises(ValueError):
            wrong()
    assert checker.rational([1, 2]) == Fraction(1, 2)


def test_every_goal_needs_its_own_refutation():
    x = symbol("x")
    true, false = (x * x + 1 > x).node, (x > 0).node
    certificate, both = search.prove(Statement((), (true,))), Statement((), (true, false))
    forged = {"statement": checker.digest(both), "goals": certificate["goals"] * 2}
    assert not checker.accepts(both, certificate | forged)


@pytest.fixture(scope="module")
def contraction():
    stated = statement(known_answers.v_k, "contraction")
    return stated, json.loads(json.dumps(search.prove(stated)))


def places(data, path=()):
    yield path
    if isinstance(data, list | dict):
        for key in data if isinstance(data, dict) else range(len(data)):
            yield from places(data[key], (*path, key))


def damaged(certificate, path, new):
    root = holder = [copy.deepcopy(certificate)]
    *way, last = 0, *path
    for key in way:
        holder = holder[key]
    holder[last] = new
    return root[0]


def test_a_certificate_without_one_of_its_steps_is_rejected(contraction):
    stated, certificate = contraction
    assert checker.accepts(stated, certificate)
    nothing = ["combine"]  # 0 ≥ 0
    for n in range(len(certificate["steps"])):
        assert not checker.accepts(stated, damaged(certificate, ("steps", n), nothing))
    assert not checker.accepts(stated, {**certificate, "goals": []})


def test_no_damage_makes_the_checker_raise_or_accept_a_false_statement(contraction):
    narrow = vr.update(known_answers.v_k.function, modulus=lambda lam, mdp: 1 - lam)
    false = statement(narrow, "contraction")
    certificate = {**contraction[1], "statement": checker.digest(false)}
    junk = [None, -1, 0, 1, 2, 10**6, 0.5, True, "order", "free", [], {}, [1, 0], ["poly"]]
    rng, paths = np.random.default_rng(0), list(places(certificate))
    for n in rng.choice(len(paths), 200):
        assert not checker.accepts(false, damaged(certificate, paths[n], junk[n % len(junk)]))


def test_a_certificate_cannot_assume_what_it_likes(contraction):
    stated, certificate = contraction
    forged = {"terms": [["poly", [-1]]], "steps": [["assume", 0, False]], "goals": [0]}
    assert not checker.accepts(stated, {**certificate, **forged})


def test_a_certificate_for_other_code_is_rejected(contraction):
    @vr.update
    def same_function(q, T_hat, lam, anchor, T_anchor):
        return q + lam * (T_hat(q) - T_hat(anchor) + T_anchor - q)

    assert not checker.accepts(statement(same_function, "contraction"), contraction[1])
    assert not checker.accepts(statement(known_answers.v_k, "monotone"), contraction[1])


def test_a_certificate_is_checked_in_a_process_without_solvers(contraction):
    script = """
import json, sys
sys.modules.update(z3=None, sympy=None)
from tests.cases.known_answers import v_k
from vrcheck.check.laws import resolve
from vrcheck.inputs.statement import state
from vrcheck.prove.checker import accepts
assert accepts(state(resolve("contraction", v_k), v_k), json.load(sys.stdin))
print(*sorted(name.split(".")[2] for name in sys.modules if name.startswith("vrcheck.prove.")))
"""
    text = json.dumps(contraction[1])
    run = subprocess.run(
        [sys.executable, "-c", script], input=text, cwd=ROOT, capture_output=True, text=True
    )
    assert run.stdout.split() == ["axioms", "checker", "lowering", "normal", "rules", "terms"], (
        run.stderr
    )


def test_the_manual_counts_the_trusted_lines():
    page = (ROOT / "docs/proofs.md").read_text()
    rows = re.findall(r"^\| [^|]+ \| (`[^|]+`) \| under ([\d,]+) \|$", page, re.M)
    assert len(rows) >= 3
    for files, stated in rows:
        paths = [ROOT / name for name in re.findall(r"`(.+?)`", files)]
        lines = [line for path in paths for line in path.read_text().splitlines()]
        assert 0 < int(stated.replace(",", "")) - sum(map(bool, lines)) <= 200, files
