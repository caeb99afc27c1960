from pathlib import Path

from distributed import LocalCluster
from vrcheck.properties.vrql import power

import vrcheck as vr
from vrcheck.claims.evidence import Settings

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "l1_radius.py"


def test_the_radius_without_the_dimension_is_refuted_where_it_matters():
    published, repaired = vr.check(str(EXAMPLE), workers=1)
    assert (published.verdict, repaired.verdict) == ("refuted", "tested")
    assert published.witness["case"] == "S=100, n=1000"


def test_a_scheduler_does_the_simulations_and_changes_no_result():
    check = vr.Tail(power.thm1, 0.1, cases=vr.grid(gamma=[0.5], M=[2], c=[1]), runs=32)
    options = {"n_workers": 1, "processes": False, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(protocol="tcp://", **options) as local:
        spread = check.run(Settings(scheduler=local.scheduler_address))
        assert local.scheduler.n_tasks > 0
    assert spread == check.run(Settings())
