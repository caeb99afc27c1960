"""Start-up and whole-command times, through the command line, Python and pytest.

Each is a fresh process, as a user would start it. The baselines are Python's own start, and pytest
without the plugin.
"""

import argparse
import resource
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

VARIANTS = (Path(__file__).parents[2] / "docs/examples/variants.py").read_text()
SCRIPT = """
import vrcheck as vr
from variants import mellowmax, my_step
raise SystemExit(not vr.check(mellowmax, my_step).ok)
"""
FILES = {"variants.py": VARIANTS, "script.py": SCRIPT, "test_plain.py": "def test(): pass"}

QUICK = [  # what follows `python`, and its exit status
    ("-c pass", 0),
    ("-m vrcheck --help", 0),
    ("-m pytest test_plain.py -p no:vrcheck", 0),
    ("-m pytest test_plain.py", 0),
    ("-m vrcheck list", 0),
    ("-m vrcheck check variants.py::mellowmax.monotone", 0),
    ("-m vrcheck check variants.py --save saved", 1),
    ("-m vrcheck replay saved", 1),
    ("script.py", 1),
    ("-m pytest variants.py", 1),
]
SLOW = [("-m vrcheck report variants.py -o report.html", 1)]
CATALOGUE = [("-m vrcheck check", 0)]


def timed(command, status, folder):
    """Seconds on the clock, and of CPU in the process and its workers."""

    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start, used = time.perf_counter(), cpu()
    done = subprocess.run([sys.executable, *command.split()], cwd=folder, capture_output=True)
    if done.returncode != status:
        raise SystemExit(f"{command} exited {done.returncode}:\n{done.stderr.decode()}")
    return time.perf_counter() - start, cpu() - used


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of the quick commands")
    parser.add_argument("--no-catalogue", action="store_true", help="leave out the longest")
    options = parser.parse_args()
    once = SLOW if options.no_catalogue else SLOW + CATALOGUE
    with TemporaryDirectory() as folder:
        for name, source in FILES.items():
            Path(folder, name).write_text(source)
        print(f"{'python ...':52} {'seconds':>8} {'CPU':>8}")
        for command, status in QUICK + once:
            repeats = 1 if (command, status) in once else options.repeats
            clock, cpu = zip(*(timed(command, status, folder) for _ in range(repeats)), strict=True)
            print(f"{command:52} {median(clock):8.2f} {median(cpu):8.2f}", flush=True)


if __name__ == "__main__":
    main()
