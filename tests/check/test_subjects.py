"""Real subjects, through the runner and the commands."""

import json
import os
import subprocess
import sys

import vrcheck as vr
from tests.check.scripted import vrcheck

VARIANTS = """
import vrcheck as vr

@vr.operator(claims=["monotone"])
def average(q, mdp):
    return mdp.r + mdp.gamma * mdp.P @ q.mean(axis=1)

@vr.update(claims=["variance_reduced"])
def step(q, T_hat, lam, anchor, T_anchor):
    return (1 - lam) * q + lam * (T_hat(q) + T_hat(anchor) - T_anchor)
"""


def test_a_proof_and_a_witness_are_saved_and_follow_the_code(tmp_path):
    code = tmp_path / "variants.py"
    code.write_text(VARIANTS)
    done = vrcheck("check", "variants.py", "--save", "saved", cwd=tmp_path)
    assert done.returncode == 1
    assert "Σ_s′ P(s,a,s′)·mean_a′ q(s′,a′)" in done.stdout
    (tmp_path / "z3.py").write_text("raise ImportError")

    def replayed():
        done = vrcheck("replay", tmp_path / "saved", "--json", PYTHONPATH=str(tmp_path))
        return [(result["verdict"], result["ok"]) for result in json.loads(done.stdout)["results"]]

    assert replayed() == [("proved", True), ("refuted", False)]
    fixed = VARIANTS.replace("+ T_hat(anchor) - T_anchor", "- T_hat(anchor) + T_anchor")
    code.write_text(fixed.replace("mdp.r +", "mdp.r -"))
    assert replayed() == [("unknown", False), ("tested", True)]


def test_subjects_that_hang_or_die_are_unknown():
    @vr.operator(claims=["monotone", "shift"])
    def hangs(q, mdp):
        while True:
            pass

    @vr.operator(claims=["monotone"])
    def dies(q, mdp):
        os._exit(0)

    results = vr.check(hangs, dies, timeout=0.3)
    assert [result.verdict for result in results] == ["unknown"] * 3
    assert "did not return" in results[1].summary


def test_subjects_of_one_name_are_never_merged():
    def scaled(factor):
        return vr.operator(claims=["monotone"])(lambda q: factor * q)

    results = vr.check(scaled(1), scaled(-1))
    assert [(result.subject, result.ok) for result in results] == [
        ("<lambda>", True),
        ("<lambda>[2]", False),
    ]


DEFERRED = """
from typing import TYPE_CHECKING
lazy from scipy.special import logsumexp
import vrcheck as vr
if TYPE_CHECKING:
    from numpy.typing import NDArray

@vr.operator(claims=["contraction"], ranges={"n": (1, 3)})
def soft(q: NDArray, mdp, n: int) -> NDArray:
    return mdp.r + mdp.gamma * mdp.P @ (logsumexp(q, axis=1) + n % 2)

if __name__ == "__main__":
    print(*(result.verdict for target in (soft, __file__) for result in vr.check(target)))
"""


def test_lazy_imports_and_deferred_annotations_cost_no_proof(tmp_path):
    (tmp_path / "deferred.py").write_text(DEFERRED)
    run = subprocess.run([sys.executable, tmp_path / "deferred.py"], capture_output=True, text=True)
    assert run.stdout.split() == ["proved", "proved"], run.stderr
