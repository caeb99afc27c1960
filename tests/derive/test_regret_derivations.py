"""The derivations about regret fail where their statements are made false."""

from dataclasses import replace

import pytest
from sympy import Rational
from vrcheck.symbolic.regret import analysis, tables, variance

from vrcheck.bounds.regret import MODEL_BASED, A, H, S
from vrcheck.claims.evidence import Settings

CHAINS = [
    chain
    for claim in (variance.VAR_OPERATOR, variance.VAR_SUM, analysis.DECOMPOSITION, analysis.ISTAR)
    for chain in claim.checks
] + [analysis.cauchy.checks[0]]


def test_the_backup_is_monotone_with_16_and_not_shown_so_with_15():
    assert variance.monotone_with(16).run(Settings()).verdict == "proved"
    assert "both are on or above it" in variance.monotone_with(15).run(Settings()).summary


@pytest.mark.parametrize("chain", CHAINS, ids=lambda chain: chain.bound.id)
def test_a_limit_made_smaller_is_not_proved(chain):
    smaller = replace(chain.bound, limit=chain.bound.limit * Rational(9, 10) - Rational(1, 100))
    assert replace(chain, bound=smaller).run(Settings()).verdict == "unknown"


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (replace(tables.BASED, printed=["YYNN", "NYNN", "NYNY", "YYYY"]), "not stochastic-optimal"),
        (
            replace(
                tables.BASED, bounds=[replace(MODEL_BASED[3], lower=H * S * A)], printed=["YYYY"]
            ),
            "mvp-v is not deterministic-optimal; mvp-v is not horizon-free",
        ),
        (replace(tables.FREE, leads_from=[H]), "ucb-b leads from K = H⁵·S²·A²"),
    ],
)
def test_a_wrong_cell_is_refuted(table, message):
    found = table.run(Settings())
    assert found.verdict == "refuted" and message in found.summary


def test_a_table_replays_on_its_certificate_and_not_without():
    certificate = tables.FREE.run(Settings()).certificate
    assert tables.FREE.replay(certificate).verdict == "derived"
    assert tables.FREE.replay({"steps": {}}).verdict == "unknown"
