"""A variant gets its theorem exactly when the hypotheses hold of its own code."""

import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import vrcheck as vr
from vrcheck.check import holds
from vrcheck.check.theorem import claims_of
from vrcheck.check.theorem_trials import Bench
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Settings, Verdict

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "docs/examples/own_theorem.py"))


def step(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) - T_hat(anchor) + T_anchor)


def boltzmann(q, mdp):
    weights = np.exp(q)
    return mdp.r + mdp.gamma * mdp.P @ ((weights * q).sum(axis=1) / weights.sum(axis=1))


def bent(q, mdp, w=0.0):
    """The Bellman operator on every draw, but affine in P only at its own default."""
    return vr.bellman(q, mdp) + w * ((mdp.P**2).sum(axis=2) - 1) * q


def bending(q, T_hat, lam, anchor, T_anchor, w=1.0):
    return step(q, T_hat, lam, anchor, T_anchor)


def offset(q, mdp):
    return mdp.r + mdp.gamma * mdp.P @ (q.max(axis=1) + np.arange(len(q)))


def stale(q, old, T_hat, lam, anchor, T_anchor):
    return step(q, T_hat, lam, anchor, T_anchor), old


def separate(q, draw, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (draw()(q) - draw()(anchor) + T_anchor)


def annealed(q, T_hat, lam, k):
    return (1 - lam) * q + lam * (T_hat(q) + 1 / k)


def momentum(q, old, T_hat, lam):
    return (1 - lam) * q + lam * (T_hat(q) + T_hat(old)) / 2, q


def leaning(q, T_hat, lam, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) + T_anchor) / 2


def clipped(q, T_hat, lam):
    return np.clip((1 - lam) * q + lam * T_hat(q), -9, 9)


def averaging(q, mdp, lam, next_state):
    return q + lam * (mdp.r + mdp.gamma * q.mean(axis=1)[next_state] - q)


def looping(q, T_hat, lam):
    return np.array(
        [(1 - lam) * row + lam * target for row, target in zip(q, T_hat(q), strict=True)]
    )


def found(subject, part=""):
    [claim] = [c for c in claims_of(subject) if c.id == f"{subject.name}.theorem{part}"]
    [check] = claim.checks
    return holds.run(check, Settings()) if isinstance(check, Holds) else check.run(Settings())


@pytest.mark.parametrize(
    "subject", [EXAMPLE["mellow_vrql"], EXAMPLE["exploring_vrql"], vr.update(averaging)]
)
def test_a_sound_variant_gets_its_theorem(subject):
    theorem = found(subject)
    assert theorem.verdict is Verdict.DERIVED
    assert len(theorem.premises) >= 3
    for premise in theorem.premises:
        assert found(subject, premise.partition(".theorem")[2]).verdict is Verdict.PROVED, premise
    assert found(subject, ".simulation").verdict is Verdict.TESTED


def test_the_statement_has_numbers_for_constants_and_the_variants_ranges():
    said = claims_of(EXAMPLE["mellow_vrql"])[0].statement
    assert all(
        part in said for part in ("K ≥ 64L/(1−γ)³", "18·4^m", "0.1 ≤ omega ≤ 50", "mellow_vrql")
    )
    assert "c₁" not in said


@pytest.mark.parametrize(
    ("subject", "hypothesis"),
    [
        (vr.update(step, operator=boltzmann), "contraction"),
        (vr.update(step, operator=offset), "noiseless"),
        (vr.update(bending, operator=bent), "affine_in_P"),
        (vr.update(stale, state=["old"], output="old"), "output"),
        (vr.update(separate), "step"),
        (vr.update(annealed), "step"),
        (vr.update(leaning), "step"),
        (vr.update(momentum, state=["old"]), "step"),
        (vr.update(clipped, ranges={"q": (-1, 1), "r": (-1, 1)}), "step"),
    ],
)
def test_a_refusal_names_the_hypothesis_and_has_a_witness(subject, hypothesis):
    evidence = found(subject, f".{hypothesis}")
    assert evidence.verdict is Verdict.REFUTED
    assert evidence.witness["states"] >= 1
    assert f"{subject.name}.theorem.{hypothesis}" in found(subject).premises


def test_a_hypothesis_that_is_only_tested_makes_the_theorem_conditional(tmp_path):
    results = vr.report(vr.update(looping, claims=["shift"]), output=tmp_path / "r.md", workers=1)
    theorem = next(each for each in results if each.law == "theorem")
    assert theorem.verdict is Verdict.TESTED
    assert "conditional on looping.theorem." in (tmp_path / "r.md").read_text()


def test_the_simulation_rejects_a_variant_that_breaks_the_bound():
    assert (
        found(vr.update(stale, state=["old"], output="old"), ".simulation").verdict
        is Verdict.REFUTED
    )


def test_the_simulation_measures_from_the_variants_own_fixed_point():
    bench = Bench(vr.update(averaging))
    (q_star, sigma), mdp = bench.fixed_point, bench.mdp
    values = q_star.mean(axis=1)
    assert q_star == pytest.approx(mdp.r + mdp.gamma * mdp.P @ values)
    assert sigma == pytest.approx(
        mdp.gamma * np.sqrt(mdp.P @ values**2 - (mdp.P @ values) ** 2).max()
    )


def test_a_derivation_that_needs_another_law_is_not_inherited():
    [check] = claims_of(vr.update(step))[0].checks
    partial = replace(check, covered=check.covered[:1]).run(Settings())
    assert (partial.verdict, "vrql.noiseless.zero" in partial.summary) == (Verdict.UNKNOWN, True)


def test_epochs_too_long_to_simulate_leave_the_theorem_without_its_test():
    ids = [claim.id for claim in claims_of(vr.update(step, ranges={"gamma": (0.99, 1)}))]
    assert ("step.theorem" in ids, "step.theorem.simulation" in ids) == (True, False)


def test_other_kinds_get_no_theorem():
    assert claims_of(vr.operator(offset)) == []
