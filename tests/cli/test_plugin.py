import subprocess
import sys
from pathlib import Path

from tests.check.scripted import PRELUDE

ROOT = Path(__file__).parents[2]

SUBJECTS = """
import vrcheck as vr
from helpers import borrowed

def average(q):
    return q.mean(axis=1)

@vr.operator(claims=["monotone", "fixed_point"])
def test_named_like_a_test(q, mdp):
    return mdp.r + mdp.gamma * mdp.P @ average(q)

wrapped = vr.operator(claims=["shift"])(vr.bellman)
alias = wrapped
_private = vr.operator(lambda q: q)
seeded = [Claim("a.seeded", [Is(lambda seed: seed == 5)]), Claim("a.slow", [], thorough=True)]
"""


def pytest(*arguments, cwd):
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", *arguments]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300).stdout


def test_each_law_of_a_subject_defined_in_the_module_is_a_test(tmp_path):
    (tmp_path / "helpers.py").write_text(
        "import vrcheck as vr\nborrowed = vr.operator(lambda q: q)"
    )
    (tmp_path / "test_f.py").write_text(PRELUDE + SUBJECTS)
    output = pytest("-v", "--hypothesis-seed", "5", "--import-mode", "importlib", cwd=tmp_path)
    lines = [line.split() for line in output.splitlines() if line.startswith("test_f.py::")]
    assert {name.removeprefix("test_f.py::"): outcome for name, outcome, *_ in lines} == {
        "test_named_like_a_test.monotone": "PASSED",
        "test_named_like_a_test.fixed_point": "FAILED",
        "wrapped.shift": "PASSED",
        "a.seeded": "PASSED",
        "a.slow": "SKIPPED",
    }
    assert "needs" in output


def test_an_unknown_law_is_a_collection_error_that_lists_the_choices(tmp_path):
    source = "import vrcheck as vr\nf = vr.operator(claims=['contracts'])(lambda q: q)"
    (tmp_path / "test_f.py").write_text(source)
    output = pytest(cwd=tmp_path)
    assert "ERROR collecting" in output
    assert "'contracts'" in output and "contraction" in output
    assert "pytest_plugin.py" not in output


def test_the_catalogue_is_collected_by_id():
    output = pytest("--collect-only", "-q", "properties/vrql", cwd=ROOT)
    assert "::vrql.contraction\n" in output


def test_other_peoples_test_runs_do_not_load_the_engine(tmp_path):
    test = "import sys\ndef test(): assert 'vrcheck.check' not in sys.modules"
    (tmp_path / "test_plain.py").write_text(test)
    run = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stdout.decode()
