"""What the search proves, and what it must not."""

import json
from fractions import Fraction

import numpy as np
import pytest
import sympy

import vrcheck as vr
from tests.cases import known_answers
from tests.prove import scalar_cases, schedules, variants
from tests.prove.statements import proved, statement
from vrcheck.check import holds
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.claims.subject import Subject
from vrcheck.errors import InvalidInput
from vrcheck.prove import scalar
from vrcheck.prove.witness import candidates

ALGEBRAIC = [*variants.STEP, "variance_reduced", "matches_reference", *variants.STEPSIZE]


def known(answer):
    for name, answers in known_answers.EXPECTED.items():
        subject = getattr(known_answers, name)
        for law in subject.claims:
            label = getattr(law, "name", law)
            stated = name != "gauss_seidel" and (label in ALGEBRAIC or label != law)
            if stated and answers[label] == answer:
                yield pytest.param(subject, law, id=f"{name}.{label}")


@pytest.mark.parametrize(("subject", "law"), list(known("provable")))
def test_a_provable_known_answer_is_proved(subject, law):
    assert proved(statement(subject, law))


@pytest.mark.parametrize(("subject", "law"), list(known("fails")))
def test_a_false_known_answer_is_not(subject, law):
    assert not proved(statement(subject, law), work=3000)


@pytest.mark.parametrize("name", [n for n, x in vars(variants).items() if isinstance(x, Subject)])
def test_the_laws_of_a_variant_are_proved(name):
    subject = getattr(variants, name)
    laws = {getattr(law, "name", law): law for law in subject.claims}
    wanted = [label for label in laws if label not in variants.OUT_OF_REACH.get(name, ())]
    assert [label for label in wanted if not proved(statement(subject, laws[label]))] == []


@pytest.mark.parametrize(
    "body",
    [
        lambda q, mdp: vr.bellman(q, mdp) + 0 * (1 / mdp.r),
        lambda q, mdp: vr.bellman(q, mdp) + 0 * np.sqrt(mdp.r),
        lambda q, mdp: vr.bellman(q, mdp) + 0 * np.log(abs(mdp.r)),
        lambda q, mdp: vr.bellman(q, mdp) + 0 * mdp.r**mdp.gamma,
        lambda q, mdp: vr.bellman(q, mdp) * mdp.gamma / mdp.gamma,
        lambda q, mdp: [np.log1p(mdp.r), vr.bellman(q, mdp)][1],
    ],
)
def test_code_that_is_undefined_somewhere_is_not_proved(body):
    assert not proved(statement(vr.operator(body), "monotone"))


def test_lemma_6_holds_only_with_the_policy_of_the_larger_solution():
    def lemma(greedy_for_the_larger):
        @vr.law(tables=["w"])
        def half(mdp, w, q_star, solve, resolvent):
            q_hat = solve(mdp.replace(r=mdp.r + w))
            policy = (q_star if greedy_for_the_larger else q_hat).argmax(axis=1)
            return vr.at_most(q_star - q_hat, resolvent(mdp, policy, abs(w)))

        return statement(None, half)

    assert proved(lemma(True))
    assert not proved(lemma(False), work=10_000)


def test_the_solver_finds_a_violation_at_one_value():
    @vr.operator
    def glitch(q, mdp):
        return vr.bellman(q, mdp) + (q * 7 == 1234) * (q.shape[1] > 1)

    found = next(candidates(statement(glitch, "matches_reference")))
    assert (found["S"], found["A"]) == (1, 2)
    assert Fraction(1234, 7) in found["q"]
    assert not list(candidates(statement(known_answers.bellman, "monotone")))


def test_the_solver_finds_a_violation_at_one_large_step():
    @vr.stepsize
    def restarted(k):
        return np.where(3 * k == 21_000_009, 2, 1 / k)

    found = holds.run(Holds("unit_interval", restarted), Settings())
    assert found.verdict is Verdict.REFUTED
    assert found.witness["inputs"]["k"] == 7_000_003


def scalar_case(cases, name):
    goal, assuming, *options = cases[name]
    return goal, assuming, dict(*options)


@pytest.mark.parametrize("name", scalar_cases.TRUE)
def test_a_true_inequality_is_proved(name):
    goal, assuming, options = scalar_case(scalar_cases.TRUE, name)
    certificate = json.loads(json.dumps(scalar.prove(goal, assuming, **options)))
    assert scalar.accepts(goal, certificate, assuming, options.get("induction"))
    assert not scalar.accepts(~goal, certificate, assuming, options.get("induction"))


@pytest.mark.parametrize("name", scalar_cases.FALSE)
def test_a_false_inequality_is_not(name):
    goal, assuming, options = scalar_case(scalar_cases.FALSE, name)
    assert scalar.prove(goal, assuming, **options) is None


def test_contradictory_assumptions_have_no_instance():
    x = scalar_cases.x
    assert scalar.satisfiable([x > 1, sympy.log(x) < 1])
    assert not scalar.satisfiable([x > 3, sympy.log(x) < 1])


@pytest.mark.parametrize("goal", [sympy.sin(scalar_cases.x) <= 1, scalar_cases.x > 0.1, 1])
def test_what_has_no_exact_meaning_is_refused(goal):
    with pytest.raises(InvalidInput):
        scalar.prove(goal)


@pytest.mark.parametrize("name", [*schedules.MEET, *schedules.FAIL])
def test_robbins_monro_is_settled_and_replays(name):
    claim = Holds("robbins_monro", {**schedules.MEET, **schedules.FAIL}[name])
    found = holds.run(claim, Settings())
    assert found.verdict is (Verdict.PROVED if name in schedules.MEET else Verdict.REFUTED)
    saved = json.loads(json.dumps(found.certificate or found.witness))
    assert holds.replay(claim, saved).verdict is found.verdict
    other = Holds("robbins_monro", vr.stepsize(lambda k: 1 / (3 * k + 7)))
    assert holds.replay(other, saved).verdict not in (Verdict.PROVED, Verdict.REFUTED)


@pytest.mark.parametrize(
    "subject",
    [
        vr.stepsize(lambda k: 1 / (k * np.log(k + 2) * np.log(np.log(k + 2)))),
        vr.stepsize(lambda k: 1 / k, ranges={"k": (1, 100)}),
        vr.stepsize(lambda k: 1 / float(str(k))),
    ],
)
def test_robbins_monro_is_unknown_without_a_comparison(subject):
    assert holds.run(Holds("robbins_monro", subject), Settings()).verdict is Verdict.UNKNOWN
