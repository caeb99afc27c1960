"""A cold `vrcheck bound` (goal: 1.5 s) and all derivations (goal: 20 s), on one core.

The baseline for the command is importing the libraries that it cannot do without. That for the
search is replaying its certificates.
"""

import argparse
import subprocess
import sys
import time
from statistics import median

PROBLEM = "--mdp five-state --gamma 0.9 --eps 0.1"
COMMANDS = {
    "import numpy, sympy, typer": ["-c", "import numpy, sympy, typer"],
    **{
        f"vrcheck bound {name}": f"-m vrcheck bound {name} {PROBLEM}".split()
        for name in ("q-learning", "vrql", "two-phase")
    },
}


def cold(arguments, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return median(times)


def derivations(prefix):
    from vrcheck.check.entries import catalogue
    from vrcheck.derive.chain import Chain, Derivation, Replay

    checks = (
        check
        for entry in catalogue()
        if entry.id.startswith(prefix)
        for check in entry.claim.checks
    )
    chains = list(dict.fromkeys(check for check in checks if isinstance(check, Chain)))
    start = time.perf_counter()
    found = [chain.outcome for chain in chains]
    searched = time.perf_counter()
    assert all(isinstance(each, Derivation) for each in found)
    replay = Replay({key: x for each in found for key, x in each.certificates.used.items()})
    assert all(isinstance(replay.outcome(chain), Derivation) for chain in chains)
    steps = sum(len(each.ledger.steps) for each in found)
    print(f"{len(chains)} derivations, {steps} steps, {len(replay.saved)} certificates")
    print(f"{'search and check':<32}{searched - start:6.2f} s")
    print(f"{'replay':<32}{time.perf_counter() - searched:6.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--prefix", default="", help="only the claims whose ids start so")
    options = parser.parse_args()
    for name, arguments in COMMANDS.items():
        print(f"{name:<32}{cold(arguments, options.repeats):6.2f} s")
    derivations(options.prefix)


if __name__ == "__main__":
    main()
