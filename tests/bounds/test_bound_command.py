import json

import pytest

import vrcheck as vr
from vrcheck.cli.main import main


@pytest.fixture
def command(capsys):
    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(["bound", *line.split()])
        return ended.value.code, *capsys.readouterr()

    return run


def test_json_has_the_schedule(command):
    status, out, _ = command("vrql --mdp five-state --gamma 0.9 --eps 0.1 --delta 0.05 --json")
    plan = vr.bound("vrql", vr.load("five-state", gamma=0.9), eps=0.1, delta=0.05)
    assert (status, json.loads(out)) == (0, {"format": 1, **plan.as_json()})
    assert {"c1", "c2", "b0", "epochs", "epoch_length", "recenter", "samples"} <= json.loads(
        out
    ).keys()


def test_a_budget_for_sizes_alone(command):
    status, out, _ = command("two-phase --pairs 100 --gamma 0.99 --r-max 2 --budget 1e12")
    assert (status, out.count("\nrecentering"), "error ≤ 0.078125 " in out) == (0, 2, True)


def test_an_episodic_mdp_gets_variances_and_leading_terms(command):
    status, out, _ = command("mvp-v --mdp fork")
    assert (status, "Var* = 0.0625" in out, "ucb-advantage-v" in out) == (0, True, True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("vrql --pairs 4 --gamma 0.5 --eps -1", "ε > 0"),
        ("vrql --pairs 4 --gamma 1 --eps 1", "γ < 1"),
        ("vrql --pairs 4 --gamma 0.5 --eps 1 --c1 3", "c₁ > 16"),
        ("vrql --eps 1", "give an MDP"),
        ("vrql --mdp fork --horizon 3 --eps 1", "discounted"),
        ("vrql --mdp fork --eps 1", "discounted"),
        ("regret --mdp fork --eps 1", "--eps does not apply"),
        ("sarsa", "the choices are"),
    ],
)
def test_bad_usage_exits_2_with_one_message(command, line, message):
    status, out, err = command(line)
    assert (status, out, message in err, err.count("\n")) == (2, "", True, 1)
