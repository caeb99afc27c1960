"""The README shows what the product does, and the manual's links and examples work."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import vrcheck as vr

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_first_screen_is_real():
    readme, example = (ROOT / "README.md").read_text(), ROOT / "docs/examples/variants.py"
    command = [sys.executable, "-m", "vrcheck", "check", example]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 1
    assert example.read_text() in readme and run.stdout in readme


def test_the_transitions_pass():
    results = vr.check(str(ROOT / "docs/examples/transitions.py"))
    assert len(results) == 16 and all(result.ok for result in results)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_names_exist(page):
    text = page.read_text()
    links = re.findall(r"\]\((?!https?:)([\w./-]+\.\w+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert [
        name
        for name in re.findall(r"(?<![\w.])vr\.([A-Za-z_]\w*)\b", text)
        if not hasattr(vr, name)
    ] == []


def test_every_public_name_loads():
    assert [name for name in vr.__all__ if not hasattr(vr, name)] == []
