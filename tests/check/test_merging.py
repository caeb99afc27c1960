import pytest

from tests.check.scripted import Does, Samples, claim, says, tested
from vrcheck.claims.claim import Cited, Erratum
from vrcheck.errors import InvalidInput
from vrcheck.report.api import check


def verdicts(*claims, **options):
    return {result.id: result.verdict for result in check(*claims, workers=1, **options)}


@pytest.mark.parametrize(
    ("checks", "verdict"),
    [
        (["proved", "tested", "derived"], "tested"),
        (["proved", "unknown", "cited"], "unknown"),
        (["unknown", "refuted", "proved"], "refuted"),
        ([], "unknown"),
    ],
)
def test_a_claim_is_as_weak_as_its_weakest_check(checks, verdict):
    assert verdicts(claim("a.x", *checks)) == {"a.x": verdict}


@pytest.mark.parametrize(
    ("accounts", "verdict"),
    [
        (["tested", "derived", "cited"], "derived"),
        (["proved", "unknown"], "unknown"),
        (["unknown", "proved", "refuted"], "refuted"),
    ],
)
def test_accounts_of_one_id_give_the_strongest_unless_one_fails(accounts, verdict):
    assert verdicts(*(claim("a.x", each) for each in accounts)) == {"a.x": verdict}


def test_any_account_may_carry_the_statement():
    [result] = check(claim("a.x", "derived"), claim("a.x", "tested", statement="s", thorough=True))
    assert result.statement == "s"


@pytest.mark.parametrize(
    ("premise", "verdict"),
    [("proved", "derived"), ("tested", "tested"), ("refuted", "unknown"), ("unknown", "unknown")],
)
def test_a_verdict_is_no_stronger_than_its_premises(premise, verdict):
    chain = claim("a.x", says("derived", "a.y")), claim("a.y", says("proved", "a.z"))
    assert verdicts(*chain, claim("a.z", premise))["a.x"] == verdict


def test_claims_that_rest_on_each_other_are_unknown_whichever_comes_first():
    x, y = claim("a.x", says("proved", "a.y")), claim("a.y", says("proved", "a.x"))
    others = claim("a.y", "tested"), claim("a.z", says("proved", "a.z"))
    for claims in ([x, y, *others], [*others, y, x]):
        assert set(verdicts(*claims).values()) == {"unknown"}


def test_a_missing_premise_is_named():
    [result] = check(claim("a.x", says("proved", "a.nothing", certificate={})))
    assert (result.verdict, result.ok) == ("unknown", False)
    assert "a.nothing" in result.summary
    assert result.certificate is None


@pytest.mark.parametrize("verdict", ["refuted", "proved", "tested", "unknown"])
def test_a_misprint_is_ok_only_if_refuted(verdict):
    printed = claim("a.x.printed", verdict, erratum=Erratum("E1", "slip", "a.x"))
    result, _ = check(printed, claim("a.x", "proved"), require="proved")
    assert result.ok == (verdict == "refuted")
    assert result.repair.verdict == "proved"


def test_a_misprint_needs_its_repair():
    [result] = check(claim("a.x.printed", "refuted", erratum=Erratum("E1", "slip", "a.nothing")))
    assert not result.ok


def test_require_spares_only_what_cannot_be_proved():
    results = check(
        claim("a.derived", "derived"),
        claim("a.tested", "tested"),
        claim("a.mixed", says("tested", provable=False), "tested"),
        claim("a.spared", says("tested", provable=False), "proved"),
        claim("a.cited", Cited("a book")),
        require="derived",
    )
    assert [result.law for result in results if not result.ok] == ["tested", "mixed"]


def test_statistical_checks_share_one_budget():
    level = Samples(lambda settings: tested(settings.false_alarm))
    results = check(claim("a.x", level, level), claim("a.y", level), false_alarm=1e-3)
    levels = [float(each.summary) for result in results for each in result.evidence]
    assert len(levels) == 3
    assert 1e-4 < sum(levels) <= 1e-3


def test_a_slow_account_waits_for_the_thorough_profile_and_the_result_says_so():
    claims = claim("a.x", "tested"), claim("a.x", "refuted", thorough=True)
    [result] = check(*claims)
    assert result.verdict == "tested"
    assert "thorough" in result.notes[0]
    assert verdicts(*claims, profile="thorough") == {"a.x": "refuted"}


def test_an_error_in_a_check_is_unknown_but_bad_input_stops_the_run():
    def refuse(_):
        raise InvalidInput("eps must be positive")

    [result] = check(claim("a.x", Does(lambda _: 1 / 0)))
    assert result.verdict == "unknown"
    assert "internal error" in result.summary
    with pytest.raises(InvalidInput, match=r"a\.x: eps must be positive"):
        check(claim("a.x", Does(refuse)))


@pytest.mark.parametrize(
    "options",
    [
        {"seed": -1},
        {"workers": 0},
        {"profile": "slow"},
        {"require": "refuted"},
        {"mdp": "five-state"},
        {"timeout": float("nan")},
        {"false_alarm": 1},
        {"sead": 1},
    ],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(InvalidInput, match=next(iter(options))):
        check(claim("a.x", "proved"), **options)
