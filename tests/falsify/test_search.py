"""What a refutation shows, what may not refute, and laws that users write."""

import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vrcheck as vr
from tests.cases import known_answers
from tests.checking import evidence, verdicts
from vrcheck.check import holds
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Settings


def one(kind, function, law, **options):
    return next(evidence(kind(function, claims=[law], **options)))[1]


def test_a_refutation_is_small_round_and_shows_only_what_matters():
    found = one(vr.update, known_answers.v_k_signs_flipped, "variance_reduced")
    lines = dict(found.details)
    assert lines["needs"].endswith("at state 0, action 0") and lines["got"] == "1/2 > 0"
    assert lines["on"].startswith("2 states, 1 action, γ=1/2")
    assert "T_anchor" not in lines["on"] and " r=" not in lines["on"]


def test_a_witness_replays_until_the_code_is_mended():
    broken = Holds("variance_reduced", known_answers.v_k_signs_flipped)
    saved = json.loads(json.dumps(holds.run(broken, Settings()).witness))
    assert holds.replay(broken, saved).verdict == "refuted"
    assert holds.replay(Holds("variance_reduced", known_answers.v_k), saved).verdict == "tested"


@pytest.mark.parametrize(
    "change", [{"gamma": 2.0}, {"P": [[[2, -1]], [[2, -1]]]}, {"draw0": [[5], [0]]}, {"q": [[0]]}]
)
def test_a_witness_outside_the_domain_refutes_nothing(change):
    broken = Holds("variance_reduced", known_answers.v_k_signs_flipped)
    saved = holds.run(broken, Settings()).witness
    assert holds.replay(broken, {**saved, "inputs": saved["inputs"] | change}).verdict == "unknown"


def test_a_certificate_is_tied_to_its_formula():
    proved = Holds("contraction", known_answers.bellman)
    saved = json.loads(json.dumps(holds.run(proved, Settings()).certificate))
    assert holds.replay(proved, saved).verdict == "proved"
    assert holds.replay(Holds("contraction", known_answers.two_step), saved).verdict == "unknown"


def test_a_subject_that_raises_is_refuted_at_its_line():
    def picky(q, mdp):
        if q.shape[1] > 2:
            raise RuntimeError("too many actions")
        return vr.bellman(q, mdp)

    found = one(vr.operator, picky, "monotone")
    assert found.witness["actions"] == 3
    assert f"test_search.py:{picky.__code__.co_firstlineno + 2}" in dict(found.details)["got"]


def test_an_undefined_value_refutes_but_overflow_and_rounding_do_not():
    def spread(q):
        return np.sqrt((q**2).mean(axis=1) - q.mean(axis=1) ** 2)[:, None]

    assert one(vr.operator, lambda q: np.log(q), "monotone").verdict == "refuted"
    assert one(vr.operator, lambda q: np.log(np.exp(q)), "monotone").verdict != "refuted"
    assert one(vr.operator, lambda q: q + 0 * spread(q), "monotone").verdict != "refuted"
    assert one(vr.stepsize, lambda k: 0.5**k, "unit_interval").verdict != "refuted"
    assert one(vr.stepsize, lambda k: math.exp(-k) if k else 1, "unit_interval").verdict == "tested"


def test_a_quotient_that_python_computes_counts_even_if_unused():
    def guarded(q, mdp):
        return q * np.where(mdp.gamma > 0, mdp.gamma * (1 / mdp.gamma), 1)

    assert one(vr.operator, guarded, "monotone").verdict == "refuted"


def test_pure_sees_what_only_the_first_call_leaves_behind():
    first = {}

    def keeps_gamma(q, mdp):
        return mdp.r + first.setdefault("gamma", mdp.gamma) * mdp.P @ q.max(axis=1)

    assert one(vr.operator, keeps_gamma, "pure").verdict == "refuted"


def test_an_inner_iteration_that_never_ends_on_exact_numbers_is_judged_in_floats():
    def halved_by_iteration(q):
        part, total = q / 4, 0 * q
        while (total + part != total).any():
            part, total = part / 2, total + part
        return total

    assert one(vr.operator, halved_by_iteration, "shift").verdict == "refuted"


def test_untraced_code_is_tested_and_names_its_line():
    found = one(vr.operator, known_answers.gauss_seidel, "monotone")
    assert found.verdict == "tested" and "for s in range" in dict(found.details)["untraced"]


def test_ranges_bound_every_table_that_the_subject_is_given():
    def positive_part(q, mdp):
        return vr.bellman(np.maximum(q, 0), mdp)

    assert one(vr.operator, positive_part, "shift").verdict == "refuted"
    within = vr.operator(positive_part, ranges={"q": (0, math.inf)})
    assert "refuted" not in verdicts(within).values()


def test_hypotheses_that_never_hold_prove_nothing():
    ranges = {"q": (0, 1), "r": (5, 6)}
    assert one(vr.operator, lambda q: q + 1, "fixed_point", ranges=ranges).verdict == "unknown"


def test_a_parameter_may_share_its_name_with_a_laws_input():
    def lowered(q, mdp, c):
        return vr.bellman(q, mdp) - c

    assert one(vr.operator, lowered, "shift", ranges={"c": (1, 2)}).verdict == "proved"


def test_the_mean_over_draws_is_right_when_entries_share_them():
    def coupled(q, T_hat, lam, mdp):
        noise = T_hat(q) - vr.bellman(q, mdp)
        return (1 - lam) * q + lam * (T_hat(q) + noise * (noise.sum() - noise))

    def biased(q, T_hat, lam, mdp):
        noise = T_hat(q) - vr.bellman(q, mdp)
        return (1 - lam) * q + lam * (T_hat(q) + (noise * noise).sum() - noise * noise)

    assert one(vr.update, coupled, "unbiased").verdict != "refuted"
    assert one(vr.update, biased, "unbiased").verdict == "refuted"


def test_an_operator_that_is_not_affine_in_P_is_refused():
    def squared(q, mdp):
        return mdp.r + mdp.gamma * mdp.P**2 @ q.max(axis=1)

    found = one(vr.update, known_answers.q_learning, "monotone", operator=squared)
    assert found.verdict == "unknown" and "affine_in_P" in found.summary


def test_a_law_of_a_users_own_may_name_a_policy_and_a_mean():
    @vr.law
    def above_every_policy(f, q, mdp, policy, lam, expect):
        following = mdp.r + mdp.gamma * mdp.P @ q[np.arange(len(q)), policy]
        return vr.at_most((1 - lam) * q + lam * following, expect(lambda: f(q)))

    assert one(vr.update, known_answers.q_learning, above_every_policy).verdict == "proved"
    assert one(vr.update, known_answers.clipped_td, above_every_policy).verdict == "refuted"


def test_a_fault_that_shows_only_on_the_given_mdp_is_found_there():
    mdp = vr.MDP([[[1, 0]], [[0, 1]]], [[0.0], [math.pi]], 0.5, states=["low", "high"])

    def superstitious(q, mdp):
        return vr.bellman(q, mdp) + (np.sin(mdp.r) == np.sin(np.pi))

    subject = vr.operator(superstitious, claims=["matches_reference"])
    ((_, found),) = evidence(subject, prove=False, mdp=mdp)
    assert found.verdict == "refuted" and "state high" in dict(found.details)["yours"]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: vr.operator(lambda q, model: q), "'model' is not an input"),
        (lambda: vr.operator(lambda q: q, ranges={"tau": (0, 1)}), "'tau'"),
        (lambda: vr.operator(lambda q, tau: q, ranges={"tau": (1, 0)}), "low ≤ high"),
        (lambda: vr.operator(lambda q: q, state=["x"]), "no option 'state'"),
        (lambda: vr.operator(lambda q: q, modulus=lambda beta: beta), "'beta'"),
        (lambda: vr.update(lambda q: q, output="mean"), "output='mean'"),
        (lambda: one(vr.update, lambda q, q2: (q, q2), "monotone", state=["q2"]), "rename"),
        (lambda: vr.solver(lambda mdp: mdp.r), "tolerance"),
        (lambda: one(vr.operator, lambda q: q, "contractoin"), "contraction, monotone"),
        (lambda: one(vr.operator, lambda q: q, vr.law(lambda f, table: None)), "'table'"),
        (lambda: one(vr.operator, lambda q: q, vr.law(lambda f, q: True)), "vr.at_most"),
        (lambda: one(vr.operator, lambda q: q, "shift", ranges={"gamma": (1, 2)}), "gamma"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(vr.InvalidInput, match=cause):
        make()


def test_a_property_is_shrunk_saved_and_replayed():
    @vr.forall(mdp=vr.strategies.mdps(exact=True))
    def small_values(mdp):
        """Values never pass 1."""
        return vr.at_most(vr.solve(mdp), 1)

    found = small_values.run(Settings())
    assert found.verdict == "refuted" and found.witness["states"] == 1
    assert small_values.replay(json.loads(json.dumps(found.witness))).verdict == "refuted"


def test_an_interval_refutes_only_if_all_of_it_does():
    from mpmath import iv

    def verdict(right):
        return vr.forall()(lambda: vr.at_most(iv.mpf([1, 2]), right)).run(Settings()).verdict

    assert (verdict(Fraction(3, 2)), verdict(Fraction(1, 2))) == ("tested", "refuted")


@settings(max_examples=25, derandomize=True, deadline=None, database=None)
@given(st.data())
def test_the_strategies_give_valid_models_and_possible_draws(data):
    mdp = data.draw(vr.strategies.mdps(states=(2, 3), actions=2, r_max=5, exact=True))
    draw = data.draw(vr.strategies.draws(mdp))
    assert (mdp.P.sum(axis=2) == 1).all() and abs(mdp.r).max() <= 5 and mdp.r.shape[1] == 2
    assert (np.take_along_axis(mdp.P, draw[..., None], axis=2) > 0).all()
