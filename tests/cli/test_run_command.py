import json
import sys

import pytest

from tests.check.scripted import vrcheck
from tests.simulate.clusters import local_cluster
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

@vr.update
def raises(q):
    raise KeyError("lost")

@vr.algorithm(bound=lambda budget, mdp, delta: 1 / (1 - mdp.gamma))
def averaged(draw, q0, budget):
    for k in range(1, budget + 1):
        q0 += (draw()(q0) - q0) / k
    return q0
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


@pytest.mark.parametrize(("name", "gamma"), [("vrql", "0.97"), ("two-phase", "0.9")])
def test_the_default_samples_grow_to_what_the_algorithm_needs(run, name, gamma):
    options = ["--mdp", "five-state", "--gamma", gamma, "--replications", "2", "--json"]
    status, out, _ = run(name, *options)
    assert status == 0 and json.loads(out)["results"][0]["samples"] > 100_000


def test_a_scheduler_changes_no_result_of_a_users_file(run, tmp_path):
    arguments = ["f.py::mine", "f.py::averaged", *FIVE, "--gamma", "0.7", "--set", "c=1", "--json"]
    arguments += ["--samples", "1000", "--replications", "4", "--workers", "2"]
    with local_cluster(tmp_path) as local:
        status, remote, _ = run(*arguments, "--scheduler", local.scheduler_address)
        tasks = local.scheduler.n_tasks
    assert status == 0 and tasks > 0
    assert remote == run(*arguments)[1]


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
        ("plug-in --samples 1e20", "100,000,000,000,000,000,000 samples"),
        ("f.py::averaged --samples 1e12", "days"),
        ("f.py", "give FILE.py::name"),
        ("f.py::raises", "f.py, line 15: KeyError: 'lost'"),
        ("f.py::mine", "--set c=VALUE"),
        ("f.py::explodes", "first non-finite step"),
    ],
)
def test_bad_input_gives_one_message(run, arguments, message):
    status, _, error = run(*arguments.split(), *FIVE)
    assert status == 2 and message in error and len(error.splitlines()) == 1
