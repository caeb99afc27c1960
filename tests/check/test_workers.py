import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from tests.check.scripted import PRELUDE, Does, claim, tested
from vrcheck.claims import pulse
from vrcheck.errors import InvalidInput
from vrcheck.report.api import check

CALLS = []


def remember():
    CALLS.append(1)


def test_a_hang_or_a_death_costs_only_its_own_result():
    results = check(
        claim("a.spins", Does(pulse.watched(lambda _: sum(itertools.count())))),  # holds the GIL
        claim("a.exits", Does(lambda _: os._exit(3))),
        claim("a.crashes", Does(lambda _: os.kill(os.getpid(), signal.SIGKILL))),
        claim("a.quits", Does(lambda _: sys.exit())),
        claim("a.fine", "proved"),
        timeout=0.3,
    )
    assert [result.verdict for result in results] == [*["unknown"] * 4, "proved"]
    causes = ["did not return", "status 3", "signal 9", "SystemExit"]
    assert all(cause in result.summary for cause, result in zip(causes, results, strict=False))


def test_many_slow_calls_and_a_long_check_are_not_a_hang():
    def long(_):
        for _ in range(12):
            pulse.watched(time.sleep)(0.1)
        time.sleep(1.3)
        return tested("done")

    assert check(claim("a.x", Does(long)), timeout=1).ok


def test_workers_are_reused():
    pids = [check(claim("a.x", Does(lambda _: tested(os.getpid()))))[0].summary for _ in range(2)]
    assert pids[0] == pids[1] != str(os.getpid())


def test_results_depend_on_the_seed_and_not_on_the_workers():
    claims = [claim(f"a.x{i}", Does(lambda _: tested(random.random()))) for i in range(4)]

    def drawn(**options):
        return [result.summary for result in check(claims, **options)]

    assert drawn(workers=1, seed=3) == drawn(workers=2, rng=3) != drawn(workers=1, seed=4)


def test_a_copied_function_shares_its_globals_with_its_helpers_and_knows_its_file():
    def look(_):
        remember()
        return tested((len(CALLS), look.__code__.co_filename))

    assert check(claim("a.x", Does(look)))[0].summary == str((1, __file__))


def test_what_cannot_be_copied_is_loaded_from_its_file_or_refused(tmp_path, monkeypatch):
    source = "import threading\nlock = threading.Lock()\nx = Claim('a.x', [Is(lambda _: lock)])"
    (tmp_path / "locked.py").write_text(PRELUDE + source)
    monkeypatch.syspath_prepend(tmp_path)
    assert check(__import__("locked").x).ok
    del sys.modules["locked"]
    lock = threading.Lock()
    with pytest.raises(InvalidInput, match="cannot be sent to a worker"):
        check(claim("a.x", Does(lambda _: lock)))


def test_a_script_needs_no_main_guard(tmp_path):
    source = "import vrcheck as vr\nprint(vr.check(Claim('a.x', [Is(lambda _: True)])).ok)"
    (tmp_path / "script.py").write_text(PRELUDE + source)
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True) == "True\n"


def running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def eventually(condition):
    return any(condition() or time.sleep(0.05) for _ in range(1200))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_outlives_the_command(tmp_path, ending):
    source = """
import itertools, os, subprocess
def spin(_):
    child = subprocess.Popen(["sleep", "100"])
    with open("draft", "w") as file:
        print(os.getpid(), child.pid, file=file)
    os.rename("draft", "pids")
    sum(itertools.count())
x = Claim("a.x", [Is(spin)])
"""
    (tmp_path / "spins.py").write_text(PRELUDE + source)
    command = subprocess.Popen(
        [sys.executable, "-m", "vrcheck", "check", "spins.py"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert eventually((tmp_path / "pids").exists)
    pids = [int(pid) for pid in (tmp_path / "pids").read_text().split()]
    command.send_signal(ending)
    try:
        assert b"Traceback" not in command.communicate(timeout=60)[1]
        assert eventually(lambda: not any(map(running, pids)))
    finally:
        for pid in filter(running, pids):
            os.kill(pid, signal.SIGKILL)
