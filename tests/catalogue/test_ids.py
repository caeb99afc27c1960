"""The catalogue holds every claim of both sources, and its misprints are refuted."""

import json

import pytest

from vrcheck.check import holds
from vrcheck.check.entries import catalogue
from vrcheck.claims.claim import Holds
from vrcheck.claims.evidence import Settings, Verdict
from vrcheck.inputs.statement import state
from vrcheck.prove.checker import accepts
from vrcheck.prove.search import prove

VRQL = """
    horizon bellman solvers unbiased contraction monotone eq1 vi.count eq3 eq6 ql.noise oracle
    vk.mean stepsize stepsum sandwich cor2 split pk eq7 vr.noise eq8 pk.tail lemma1a lemma1b lemma2
    base eq5 thm1 cor1 worst worst.cost eq10 jfix lemma3 lemma5 resolvent lemma6 totalvar sigma.lip
    lemma4 combine eq9 prop1 thm2 thm3 ql.cost others eq8.printed pk.printed sigma.lip.printed
"""
REGRET = """
    var_operator var_sum bellman tbr_decide total_variance inner_unbiased sigma_le_hq q_range
    sigma_mean sigma_tail truncation var_le_value first_order det_zero star_zero example_1 example_2
    example_3 varstar_bounds bennett estimators reward_bonus monotone optimism optimism_det
    decomposition cauchy pigeonhole pigeonhole_doubling w_split diff_variance det_constant explorer
    det_lower minimax_lower stages alpha_weights ref_split ref_accuracy istar space table_based
    table_free
"""
_CLAIMS = [entry.claim for entry in catalogue()]
_MISPRINTS = [claim for claim in _CLAIMS if claim.id.endswith(".printed")]


@pytest.mark.parametrize(
    ("source", "names"), [("vrql", VRQL), ("regret", REGRET)], ids=["vrql", "regret"]
)
def test_no_claim_of_a_source_is_left_out(source, names):
    assert {f"{source}.{name}" for name in names.split()} - {claim.id for claim in _CLAIMS} == set()


def test_each_id_has_a_statement():
    ids = {claim.id for claim in _CLAIMS}
    assert ids - {claim.id for claim in _CLAIMS if claim.statement} == set()


@pytest.mark.parametrize(
    ("source", "numbers"), [("vrql", [1, 4, *range(6, 18)]), ("regret", range(1, 8))]
)
def test_each_erratum_that_makes_a_statement_false_is_listed(source, numbers):
    labels = {claim.erratum.label for claim in _MISPRINTS if claim.id.startswith(source)}
    assert labels == {f"E{number}" for number in numbers}


@pytest.mark.parametrize("claim", _MISPRINTS, ids=lambda claim: claim.id)
def test_a_misprint_names_its_repair_and_blames_no_paper(claim):
    assert claim.erratum.repair in {each.id for each in _CLAIMS if not each.erratum}
    assert "transcription" in claim.source


@pytest.mark.parametrize(
    "claim", [claim for claim in _MISPRINTS if not claim.thorough], ids=lambda claim: claim.id
)
def test_a_misprint_has_a_witness_that_replays(claim):
    (check,) = claim.checks
    engine = holds if isinstance(check, Holds) else type(check)
    evidence = engine.run(check, Settings(seed=1))
    assert evidence.verdict is Verdict.REFUTED
    assert "needs" in dict(evidence.details), "a crash is no counterexample"
    assert engine.replay(check, json.loads(json.dumps(evidence.witness))).verdict is Verdict.REFUTED


@pytest.mark.parametrize(
    "law",
    [
        pytest.param(check.law, id=claim.id)
        for claim in _CLAIMS
        for check in claim.checks
        if isinstance(check, Holds) and not claim.erratum and check.subject is None
    ],
)
def test_each_law_about_arrays_is_proved(law):
    statement = state(law)
    assert accepts(statement, prove(statement))
