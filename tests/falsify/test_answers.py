"""Subjects whose answers are known get those answers."""

import pytest

from tests.cases import known_answers
from tests.cases.corpus import CORRECT, ONE_STEP_FAULTS
from tests.checking import caught, name, verdicts
from vrcheck.check.laws import laws_of
from vrcheck.claims.subject import Subject

ALLOWED = {"provable": {"proved"}, "holds": {"proved", "tested"}, "fails": {"refuted"}}


@pytest.mark.parametrize("subject", known_answers.EXPECTED)
def test_known_answers(subject):
    found, expected = verdicts(getattr(known_answers, subject)), known_answers.EXPECTED[subject]
    assert found.keys() == expected.keys()
    assert {law: v for law, v in found.items() if v not in ALLOWED[expected[law]]} == {}


@pytest.mark.parametrize("seed", range(10))
def test_boltzmann_is_no_contraction_on_any_seed(seed):
    subject = known_answers.boltzmann
    assert caught(subject.kind(subject, claims=["contraction"]), seed)


@pytest.mark.parametrize("fault", ONE_STEP_FAULTS, ids=name)
def test_faults_are_caught(fault):
    assert caught(fault, prove=False) or caught(fault)


@pytest.mark.parametrize("subject", CORRECT, ids=name)
def test_correct_code_raises_no_alarm(subject):
    found = verdicts(subject, prove=False)
    assert found.pop("robbins_monro", None) != "refuted"
    assert set(found.values()) <= {"proved", "tested"}


@pytest.mark.parametrize("kind", ["operator", "update", "transition", "stepsize", "solver"])
def test_every_law_refutes_some_fault(kind):
    faults = [fault for fault in ONE_STEP_FAULTS if fault.kind.name == kind]
    for law in laws_of(kind).values():
        claimed = (Subject(f.function, f.kind, [law], f.ranges, f.options) for f in faults)
        wrong_values = (each for each in claimed if each.name not in CRASHING)
        assert any(caught(each, prove=False) for each in wrong_values), law.name


# These raise or return another shape, which refutes any law whatever it says.
CRASHING = {
    *("max_over_states", "squeezed", "divides_by_gamma", "step_through_odds"),
    *("counted_from_zero", "over_the_logarithm", "forgets_its_second_table"),
}
