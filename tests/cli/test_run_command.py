import json
import sys

import pytest

from tests.check.scripted import vrcheck
from vrcheck.cli import console
from vrcheck.cli.main import main

FIVE = ["--mdp", "five-state", "--gamma", "0.6"]
VARIANT = """
import vrcheck as vr
print("noise")

@vr.update(ranges={"c": (0, 1)})
def mine(q, T_hat, lam, anchor, T_anchor, c):
    return (1 - lam) * q + lam * (T_hat(q) - c * T_hat(anchor) + c * T_anchor)

@vr.update
def explodes(q, T_hat):
    return 3 * q + T_hat(q)
"""


@pytest.fixture
def run(monkeypatch, tmp_path, capsys):
    (tmp_path / "f.py").write_text(VARIANT)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(console, "reserve_stdout", lambda: sys.stdout)

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(["run", *arguments])
        return stopped.value.code, *capsys.readouterr()

    return run


def test_json_and_a_plot_of_a_users_update_beside_the_reference(tmp_path):
    (tmp_path / "f.py").write_text(VARIANT)
    options = ["--gamma", 0.7, "--eps", 0.5, "--set", "c=1", "--json", "--plot", "out/errors.png"]
    done = vrcheck("run", "f.py::mine", "vrql", *FIVE, *options, cwd=tmp_path)
    results = json.loads(done.stdout)["results"]
    assert done.returncode == 0
    assert [(x["algorithm"], x["gamma"]) for x in results][1:3] == [("vrql", 0.6), ("mine", 0.7)]
    mine, reference = results[:2]
    assert mine["errors"] == reference["errors"] and reference["by"] == "Theorem 1"
    assert reference["ratio"] == reference["quantile"] / reference["bound"] < 1
    assert (tmp_path / "out" / "errors.png").read_bytes().startswith(b"\x89PNG")


def test_a_learners_regret_depends_on_what_is_set(run):
    def regret(scale):
        options = ["--episodes", "5000", "--replications", "1", "--set", f"scale={scale}", "--json"]
        return json.loads(run("mvp-v", "--mdp", "chain", *options)[1])["results"][0]["regret"]

    assert 0 < regret(0.01) < regret(0.1)


def test_the_table_has_a_row_for_each_discount_and_then_the_exponents(run):
    status, out, _ = run("plug-in", *FIVE, "--gamma", "0.9", "--exponents")
    assert status == 0
    assert [line.split()[:2] for line in out.splitlines()[1:3]] == [
        ["plug-in", "0.6"],
        ["plug-in", "0.9"],
    ]
    assert "in 1/(1−γ)" in out.splitlines()[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing", "no algorithm 'nothing'"),
        ("mvp-v", "does not run on a discounted MDP"),
        ("vrql --episodes 5", "--episodes does not apply"),
        ("vrql --eps 0.1 --samples 100", "either"),
        ("vrql --samples 10", "one epoch of VRQL takes"),
        ("vrql --set iota=2", "none of these algorithms"),
        ("vrql --exponents", "two or more times"),
        ("vrql --plot errors.docx", "must end in"),
        ("plug-in --seed -1", "seed must be"),
        ("q-learning --eps 1e-9", "days"),
        ("f.py::mine", "--set c=VALUE"),
        ("f.py::explodes", "first non-finite step"),
    ],
)
def test_bad_input_gives_one_message(run, arguments, message):
    status, _, error = run(*arguments.split(), *FIVE)
    assert status == 2 and message in error and len(error.splitlines()) == 1
