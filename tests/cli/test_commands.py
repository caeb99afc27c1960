import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.check.scripted import PRELUDE, vrcheck

NOISY = """
import atexit, ctypes, os
def noise(_=None):
    print("python"), os.write(1, b"descriptor"), ctypes.CDLL(None).printf(b"buffered by C")
    return True
noise(), atexit.register(noise)
good = Claim("a.good", [Is(noise)], "<&>", "a book")
bad = Claim("../\\x1b[2J.bad", [Is(lambda x: x > 9)])
slow = Claim("a.slow", [Is(bool)], thorough=True)
"""


@pytest.fixture(scope="module")
def checked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "f.py").write_text(PRELUDE + NOISY)
    options = ["--json", "--seed", 7, "--junit", "out/junit.xml", "--save", "saved"]
    return folder, vrcheck("check", "f.py", *options, cwd=folder)


def test_json_is_all_that_standard_output_holds(checked):
    _, done = checked
    document = json.loads(done.stdout)
    assert (done.returncode, document["format"], document["seed"]) == (1, 1, 7)
    good, bad = document["results"]
    assert [good[key] for key in ("subject", "law", "verdict", "ok")] == [
        "a",
        "good",
        "proved",
        True,
    ]
    assert (bad["ok"], bad["witness"], document["skipped"]) == (False, {"x": 7}, ["a.slow"])


def test_junit_counts_failures_and_skips(checked):
    suite = ElementTree.parse(checked[0] / "out/junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["3", "1", "1"]
    assert "1 > 0" in suite.find("testcase/failure").text


def test_text_shows_the_evidence_and_no_control_characters_in_a_log(checked):
    done = vrcheck("check", "f.py", cwd=checked[0], PYTHONIOENCODING="ascii")
    assert "got  1 > 0" in done.stdout
    assert done.stdout.endswith("1 proved, 1 refuted: 1 not ok\n")
    assert "\x1b" not in done.stdout + done.stderr


def test_list_gives_statements_and_sources(checked):
    done = vrcheck("list", "f.py::good", cwd=checked[0])
    assert (done.returncode, done.stdout) == (0, "a.good  <&>  [a book]\n")


def test_replay_follows_the_code_until_it_is_fixed(checked, tmp_path):
    moved = shutil.copytree(checked[0], tmp_path / "moved")
    assert len(list(moved.glob("saved/*"))) == 2
    [witness] = moved.glob("saved/*.witness.json")
    assert vrcheck("replay", witness, cwd="/").returncode == 1
    (moved / "f.py").write_text(PRELUDE + NOISY.replace("x > 9", "x < 9"))
    assert vrcheck("replay", moved / "saved", cwd="/").returncode == 0
    alone = shutil.copy(witness, tmp_path)
    assert vrcheck("replay", alone).returncode == 1
    assert vrcheck("replay", alone, "--code", moved / "f.py").returncode == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "format is 2"),
        ({"witness": []}, "not a witness"),
        ({"witness": {}}, "do not fit"),
        ({"check": 5}, "no longer has"),
        ({"file": ["gone.py", "/gone.py"]}, "--code"),
        ({"module": "this"}, "the catalogue no longer has"),
    ],
)
def test_a_damaged_saved_file_is_bad_input(checked, tmp_path, change, message):
    [witness] = checked[0].glob("saved/*.witness.json")
    (tmp_path / "w.json").write_text(json.dumps(json.loads(witness.read_text()) | change))
    done = vrcheck("replay", tmp_path / "w.json")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", "missing.py"],
        ["check", "--workers", "0"],
        ["check", "--require", "more"],
        ["check", "--junit", "."],
        ["check", "--save", __file__],
        ["check", "--gamma", "0.9"],
        ["replay", __file__],
        ["replay", "missing.json"],
    ],
)
def test_bad_input_is_one_line_and_status_2(arguments):
    done = vrcheck(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


@pytest.mark.parametrize(
    "statement",
    ["from vrcheck.cli.main import main; main(['--help'])", "import vrcheck.pytest_plugin"],
)
def test_help_and_the_plugin_import_nothing_heavy(statement):
    command = [sys.executable, "-X", "importtime", "-c", statement]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.split("|")[-1].strip() for line in lines}
    assert "vrcheck.errors" in imported
    assert not imported & {"numpy", "sympy", "hypothesis", "rich", "vrcheck.check"}
