import os
import sys

import pytest

from tests.check.scripted import PRELUDE
from vrcheck.errors import InvalidInput
from vrcheck.report.api import check


@pytest.fixture(autouse=True)
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, source, prelude=PRELUDE):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(prelude + source)
        return name

    return write


def verdicts(*targets, **options):
    return {result.id: result.verdict for result in check(*targets, workers=1, **options)}


def test_a_file_is_narrowed_by_variable_id_or_pattern(write):
    write(
        "f.py", "x = Claim('a.x', [Is(bool)])\nmore = [Claim(f'b.{c}', [Is(bool)]) for c in 'yz']"
    )
    assert list(verdicts("f.py")) == ["a.x", "b.y", "b.z"]
    assert list(verdicts("f.py::x", "f.py::a.x")) == ["a.x"]
    assert list(verdicts("f.py::more")) == list(verdicts("f.py::b.*")) == ["b.y", "b.z"]


def test_a_premise_is_checked_though_it_is_not_selected(write):
    source = """
class Cites(Check):
    def run(self, settings): return Evidence(Verdict.DERIVED, "", premises=("a.y",))
x, y = Claim("a.x", [Cites()]), Claim("a.y", [Is(bool)], thorough=True)
"""
    write("f.py", source)
    assert verdicts("f.py::x", seed=1) == {"a.x": "derived"}
    assert verdicts("f.py::x", seed=0) == {"a.x": "unknown"}


def test_slow_claims_are_left_out_and_listed_unless_nothing_else_matches(write):
    write("f.py", "x, y = Claim('a.x', [Is(bool)]), Claim('a.y', [Is(bool)], thorough=True)")
    results = check("f.py")
    assert ([result.id for result in results], results.skipped) == (["a.x"], ["a.y"])
    assert list(verdicts("f.py::y")) == ["a.y"]
    assert list(verdicts("f.py", profile="thorough")) == ["a.x", "a.y"]


@pytest.mark.parametrize(
    "use", ["import helpers\nf = lambda _: ", "f = lambda _: __import__('helpers') and "]
)
def test_each_file_gets_its_own_neighbours(write, use):
    value = "helpers.TRUTH" if use.startswith("import") else "__import__('helpers').TRUTH"
    for folder, truth in (("one", True), ("two", False)):
        write(f"{folder}/helpers.py", f"TRUTH = {truth}")
        write(f"{folder}/f.py", f"{use}{value}\nx = Claim('{folder}.x', [Is(f)])")
    assert verdicts("one/f.py", "two/f.py") == {"one.x": "proved", "two.x": "refuted"}
    assert "helpers" not in sys.modules


def test_an_edit_to_a_neighbour_is_seen_at_once(write):
    write("f.py", "from helpers import TRUTH\nx = Claim('a.x', [Is(lambda _: TRUTH)])")
    for truth, verdict in ((1, "proved"), (0, "refuted")):
        write("helpers.py", f"TRUTH = {truth}")
        assert verdicts("f.py") == {"a.x": verdict}


def test_imported_claims_are_checked_only_if_named_or_alone(write):
    write("pkg/__init__.py", "")
    write("pkg/other.py", "y = Claim('a.y', [Is(bool)])")
    write("pkg/f.py", "from .other import *\nx = Claim('a.x', [Is(bool)])")
    write("g.py", "from pkg.other import y")
    assert list(verdicts("pkg/f.py")) == ["a.x"]
    assert list(verdicts("pkg/f.py::y")) == list(verdicts("g.py")) == ["a.y"]


def test_a_file_may_be_named_like_a_standard_module(write):
    assert list(verdicts(write("operator.py", "x = Claim('a.x', [Is(bool)])"))) == ["a.x"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("\ndef f(:", r"f\.py, line 2: SyntaxError"),
        ("\n\nimport nothing_of_the_kind", r"f\.py, line 3: ModuleNotFoundError"),
        ("raise SystemExit(0)", r"f\.py, line 1: SystemExit"),
        ("import vrcheck as vr\n@vr.operator\ndef f(z): ...", r"line 2: f: 'z' is not an input"),
        ("x = 1", "has no subject or claim"),
    ],
)
def test_a_bad_file_gives_the_cause_and_the_place(write, source, message):
    with pytest.raises(InvalidInput, match=message):
        check(write("f.py", source, prelude=""))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("g.py", "no such file"),
        ("f.py::y", "the choices are a.x"),
        ("some/folder", "not a Python file"),
        ("nothing.*", "no claim matches"),
        (len, "len is not a subject"),
        ([], "empty"),
    ],
)
def test_a_target_that_matches_nothing_is_bad_input(write, target, message):
    write("f.py", "x = Claim('a.x', [Is(bool)])")
    with pytest.raises(InvalidInput, match=message):
        check(target)


def test_a_file_that_differs_in_the_worker_never_gets_another_claims_verdict(write):
    source = f"import os\nx = Claim('a.x' if os.getpid() == {os.getpid()} else 'a.y', [Is(bool)])"
    with pytest.raises(InvalidInput, match="something else when its file was run again"):
        check(write("f.py", source))
