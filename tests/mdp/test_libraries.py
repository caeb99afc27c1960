"""The manual's examples on other libraries find what the manual says they find."""

import re
from pathlib import Path

from vrcheck.mdp.load import load
from vrcheck.mdp.solve import solve
from vrcheck.report.api import check

DOCS = Path(__file__).parents[2] / "docs"


def test_only_pymdptoolboxs_value_iteration_is_refuted():
    results = check(str(DOCS / "examples" / "check_pymdptoolbox.py"))
    refuted = {result.subject: dict(result.details) for result in results if not result.ok}
    assert len(results) == 7
    assert set(refuted) == {"value_iteration", "value_iteration_where_it_runs"}
    assert "Error" in refuted["value_iteration"]["got"]
    assert refuted["value_iteration_where_it_runs"]["got"].endswith("> 1")


def test_quantecon_passes():
    results = check(str(DOCS / "examples" / "check_quantecon.py"))
    assert [result.verdict.value for result in results] == ["tested"] * 6


def test_the_manuals_csv_loads(tmp_path):
    [text] = re.findall(r"```text\n(state,.*?)```", (DOCS / "mdps.md").read_text(), re.S)
    (tmp_path / "robot.csv").write_text(text)
    mdp = load(tmp_path / "robot.csv", gamma=0.9)
    assert [mdp.actions[a] for a in solve(mdp).argmax(axis=1)[:2]] == ["search", "recharge"]
