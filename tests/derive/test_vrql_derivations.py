"""Every derivation goes through, and none does for a bound that is made too good."""

import json
import pkgutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module

import pytest
from sympy import Rational
from vrcheck.symbolic import vrql as package

from vrcheck.bounds import vrql
from vrcheck.bounds.symbols import c1, c2
from vrcheck.check.finding import defined_in
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.derive.chain import Chain

MODULES = [
    import_module(f"{package.__name__}.{m.name}") for m in pkgutil.iter_modules(package.__path__)
]
CHAINS = {
    claim.id: claim.checks[0]
    for module in MODULES
    for claim in defined_in(module).values()
    if isinstance(claim.checks[0], Chain)
}
CHANCY = [id for id, chain in CHAINS.items() if chain.bound.failure != 0]


def evidence(id, **changes):
    chain = CHAINS[id]
    return (replace(chain, bound=replace(chain.bound, **changes)) if changes else chain).run(
        Settings()
    )


def failing_step(found):
    assert found.verdict is Verdict.UNKNOWN
    return dict(found.details)["step"]


@pytest.mark.parametrize("id", CHAINS)
def test_a_derivation_goes_through_and_lists_its_rules(id):
    found = evidence(id)
    assert found.verdict is (Verdict.DERIVED if found.data.get("rules") else Verdict.PROVED), (
        found.summary
    )
    assert found.verdict is Verdict.DERIVED or id not in CHANCY


@pytest.mark.parametrize("id", CHAINS)
def test_half_the_limit_fails_at_a_named_step(id):
    assert failing_step(evidence(id, limit=CHAINS[id].bound.limit / 2))


@pytest.mark.parametrize("id", CHANCY)
def test_the_failure_probability_is_added_up(id):
    smaller = CHAINS[id].bound.failure / 3
    assert failing_step(evidence(id, failure=smaller)) == "the failure probability"


@pytest.mark.parametrize(
    ("id", "old", "new", "step"),
    [
        (
            "vrql.thm1",
            c2 >= vrql.least_c2,
            c2 >= vrql.least_c2 * Rational(99, 100),
            "the constraint, solved for c₂",
        ),
        ("vrql.thm1.first", c1 >= 16, c1 >= 15, "the variance"),
        ("vrql.lemma3", c1 >= 64, c1 >= 63, "c₁ is large enough"),
        ("vrql.lemma4", c2 >= 72, c2 >= 71, "vrql.lemma4.scale needs c₂ ≥ 72"),
        ("vrql.lemma4.scale", c2 >= 72, c2 >= 71, "c₂ is large enough"),
        ("vrql.lemma1b", vrql.enough, vrql.enough.lhs >= vrql.enough.rhs / 2, "N is large enough"),
    ],
)
def test_a_smaller_constant_fails_where_it_is_needed(id, old, new, step):
    hypotheses = [new if each == old else each for each in CHAINS[id].bound.hypotheses]
    assert failing_step(evidence(id, hypotheses=hypotheses)) == step


def test_the_stated_constants_must_meet_the_constraint():
    found = evidence("vrql.thm1", constants={c1: 64, c2: 17})
    assert failing_step(found).startswith("the stated constants")


def test_theorems_1_and_3_rest_on_the_transferable_laws_alone():
    assert set(CHAINS["vrql.thm1"].outcome.premises) == {
        "vrql.contraction.sampled",
        "vrql.noiseless.zero",
    }
    assert set(CHAINS["vrql.thm3"].outcome.premises) == {
        "vrql.contraction.sampled",
        "vrql.noiseless",
    }


def test_a_certificate_replays_without_any_search(tmp_path):
    (tmp_path / "saved.json").write_text(json.dumps(evidence("vrql.lemma1b").certificate))
    script = """
import json, sys
from vrcheck.prove import scalar
from vrcheck.symbolic.vrql.concentration import lemma1b
scalar.prove = sys.modules["z3"] = None
print(lemma1b.checks[0].replay(json.load(open("saved.json"))).verdict)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.strip() == "derived", done.stderr


def test_a_damaged_certificate_is_rejected():
    chain, steps = CHAINS["vrql.oracle"], evidence("vrql.oracle").certificate["steps"]
    assert chain.replay({"steps": steps}).verdict is Verdict.PROVED
    largest = max(steps, key=lambda key: len(json.dumps(steps[key])))
    other = next(steps[key] for key in steps if key != largest)
    for damaged in ({**steps, largest: other}, {**steps, largest: None}, {}, 7):
        assert chain.replay({"steps": damaged}).verdict is Verdict.UNKNOWN
