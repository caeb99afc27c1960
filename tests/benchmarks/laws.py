"""What a green run is worth, and what it costs, beside a plain Hypothesis suite.

python -m tests.benchmarks.laws [faults] [alarms] [proved] [time] [--seeds N]
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # as in vrcheck's workers

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import chain
from statistics import median

from tests.benchmarks import plain_hypothesis
from tests.cases.corpus import CORRECT, FAULTS, REWRITINGS
from tests.checking import caught, evidence
from vrcheck.check import holds
from vrcheck.falsify import search

IN_FULL = 2  # seeds with proofs, and the far longer search that follows where there is none


def plain_kind(subject):
    """The plain suite takes operators and updates that must behave as the reference does."""
    whole = subject.claims is None and not subject.options and not subject.ranges
    return whole and subject.kind.name in plain_hypothesis.SUITES


def missed(job):
    n, seed = job
    return not (caught(FAULTS[n], seed, prove=False) or caught(FAULTS[n], seed))  # for speed


def plain_missed(n):
    return not plain_hypothesis.catches(FAULTS[n].function, FAULTS[n].kind.name, seed=0)


def alarms_of(job):
    n, seed = job
    found = evidence(CORRECT[n], seed, prove=seed < IN_FULL)
    return [f"{CORRECT[n].name}.{law}" for law, x in found if x.verdict == "refuted"]


def faults(pool, seeds):
    for seed in range(seeds or 5):
        lost = pool.map(missed, [(n, seed) for n in range(len(FAULTS))])
        names = [fault.name for fault, miss in zip(FAULTS, lost, strict=True) if miss]
        print(f"seed {seed}: {len(FAULTS) - len(names)} of {len(FAULTS)} faults caught", *names)
    shared = [n for n, fault in enumerate(FAULTS) if plain_kind(fault)]
    lost = sum(pool.map(plain_missed, shared))
    print(f"the plain suite catches {len(shared) - lost} of the {len(shared)} that it can take")


def alarms(pool, seeds):
    for name, subjects, default in ("rewritings", REWRITINGS, 50), ("others", CORRECT, 20):
        chosen = [n for n, x in enumerate(CORRECT) if (x in REWRITINGS) == (subjects is REWRITINGS)]
        jobs = [(n, seed) for seed in range(seeds or default) for n in chosen]
        found = zip(jobs, pool.map(alarms_of, jobs, chunksize=8), strict=True)
        raised = [f"{law} (seed {seed})" for (_, seed), laws in found for law in laws]
        print(
            f"{len(chosen)} {name}, {seeds or default} seeds: {len(raised)} false alarms", *raised
        )


def algebraic(n):
    name = f"{CORRECT[n].function.__module__.rpartition('.')[2]}.{CORRECT[n].name}"
    found = evidence(CORRECT[n])
    return [(f"{name}.{law}", replace(e, certificate=None)) for law, e in found if e.provable]


def proved(pool, seeds):
    found = dict(chain.from_iterable(pool.map(algebraic, range(len(CORRECT)))))
    left = {name: e for name, e in found.items() if e.verdict != "proved"}
    untraced = sum("untraced" in dict(e.details) for e in left.values())
    print(f"{len(found) - len(left)} of {len(found)} algebraic claims proved; {untraced} untraced")
    print(
        "traced but not proved:", *(n for n, e in left.items() if "untraced" not in dict(e.details))
    )


def cpu(function, *args, **options):
    search._generator.cache_clear()  # each subject pays for its own cases
    holds.tied.cache_clear()
    start = time.process_time()
    list(function(*args, **options))
    return time.process_time() - start


def timing(pool, seeds):
    def plain(subject):
        adapter, laws = plain_hypothesis.SUITES[subject.kind.name]
        return (plain_hypothesis.fails(law, adapter(subject.function), 0) for law in laws)

    subjects = list(filter(plain_kind, CORRECT))
    cpu(plain, subjects[0]), cpu(evidence, subjects[0])  # imports
    rows = [(cpu(plain, x), cpu(evidence, x, prove=False), cpu(evidence, x)) for x in subjects]
    theirs, searching, proving = map(median, zip(*rows, strict=True))
    print(f"median CPU seconds for all laws, over {len(subjects)} operators and updates:")
    print(f"plain suite {theirs:.2f}, search {searching:.2f}, search and proofs {proving:.2f}")


def main():
    parts = {"faults": faults, "alarms": alarms, "proved": proved, "time": timing}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for part in options.parts or parts:
            parts[part](pool, options.seeds)


if __name__ == "__main__":
    main()
