"""How many small faults in some source files does the catalogue notice?

    python tests/benchmarks/mutation.py vrcheck/algorithms/noise.py --claims 'vrql.*' --sample 0

Each mutant changes one operator, number or name, in a copy of the package. It meets the checks that
called the changed function, quickest first, until one of them objects. Survivors are listed: each
is equivalent to the original, or needs a check.
"""

import argparse
import ast
import multiprocessing
import random
import shutil
import sys
import tempfile
import time
from fnmatch import fnmatch
from importlib import import_module
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
FILES = ["vrcheck/algorithms/operators.py", "vrcheck/algorithms/noise.py"]
LIBRARIES = ["hypothesis.strategies", "mpmath", "numpy", "scipy.optimize", "sympy"]
OPERATORS = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.USub: ast.UAdd, ast.Lt: ast.Gt, ast.LtE: ast.Gt, ast.Gt: ast.Lt, ast.GtE: ast.Lt},
}
NAMES = {"max": "min", "min": "max", "argmax": "argmin", "ceil": "floor", "ceiling": "floor"}
PATIENCE = 5  # times as long as its checks took on the original, after which a mutant hangs


class Mutant(NamedTuple):
    path: str
    line: int
    function: str | None  # the outermost one around the change
    change: str
    source: str


class Trial(NamedTuple):
    """One check of the catalogue, and how it went on the original."""

    seconds: float
    id: str
    module: str
    position: tuple[int, int]  # of the claim in its module, and of the check in the claim
    verdict: str
    called: set[tuple[str, str]]


def changes(node):
    """The attributes to alter, each with its wrong value."""
    match node:
        case ast.BinOp(op=op) | ast.UnaryOp(op=op) | ast.AugAssign(op=op) if type(op) in OPERATORS:
            yield "op", OPERATORS[type(op)]()
        case ast.Compare(ops=[op, *rest]) if type(op) in OPERATORS:
            yield "ops", [OPERATORS[type(op)](), *rest]
        case ast.Constant(value=value) if type(value) in (int, float):
            yield "value", value + 1 if value < 2 else value - 1
        case ast.Attribute(attr=name) if name in NAMES:
            yield "attr", NAMES[name]
        case ast.Name(id="max" | "min" as name):
            yield "id", NAMES[name]


def nodes(node, function=None):
    """Every node with the function that it is in, but for messages of errors."""
    yield node, function
    if isinstance(node, ast.FunctionDef) and function is None:
        function = node.name
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.Raise):
            yield from nodes(child, function)


def mutants(path, copy):
    tree = ast.parse((copy / path).read_bytes())
    for node, function in list(nodes(tree)):
        for attribute, wrong in changes(node):
            right, before = getattr(node, attribute), ast.unparse(node)
            setattr(node, attribute, wrong)
            change = f"column {node.col_offset + 1}, {before} → {ast.unparse(node)}"
            yield Mutant(path, node.lineno, function, change, ast.unparse(tree))
            setattr(node, attribute, right)


def verdict_of(check):
    from vrcheck.check import holds
    from vrcheck.claims.claim import Holds
    from vrcheck.claims.evidence import Settings

    evidence = holds.run(check, Settings()) if isinstance(check, Holds) else check.run(Settings())
    return evidence.verdict if evidence.verdict in ("refuted", "unknown") else "holds"


def survey(patterns, statistical):
    """Run the chosen checks on the original, noting the functions that each one calls."""
    from vrcheck.check.entries import catalogue, entries_of_module

    trials, called = [], set()
    for module in dict.fromkeys(entry.address.origin.name for entry in catalogue()):
        for i, entry in enumerate(entries_of_module(module)):
            chosen = any(fnmatch(entry.id, pattern) for pattern in patterns)
            if not chosen or entry.claim.thorough or (entry.statistical and not statistical):
                continue
            for j, check in enumerate(entry.claim.checks):
                start = time.process_time()
                sys.settrace(lambda frame, *_: called.add(frame.f_code))
                verdict = verdict_of(check)
                sys.settrace(None)
                seconds = time.process_time() - start
                names = {(code.co_filename, code.co_name) for code in called}
                trials.append(Trial(seconds, entry.id, module, (i, j), verdict, names))
                called.clear()
    return sorted(trials)


def objection(trials):
    """The id of the first check that no longer goes as it did."""
    for trial in trials:
        try:
            from vrcheck.check.entries import entries_of_module

            claim, check = trial.position
            verdict = verdict_of(entries_of_module(trial.module)[claim].claim.checks[check])
        except Exception:
            return trial.id
        if verdict != trial.verdict:
            return trial.id
    return None


def apart(function, *arguments, timeout=None):
    """Call it in a new process, which imports the copy as it now is."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout)


def rewrite(file, source):
    """Python would reuse the bytecode of a file with the same size, written in the same second."""
    file.write_bytes(source)
    Path(cache_from_source(file)).unlink(missing_ok=True)


def killer(mutant, copy, trials):
    file = copy / mutant.path
    reaching = [trial for trial in trials if (str(file), mutant.function) in trial.called]
    reaching = reaching if mutant.function else trials
    original = file.read_bytes()
    rewrite(file, mutant.source.encode())
    try:
        limit = 30 + PATIENCE * sum(trial.seconds for trial in reaching)
        return apart(objection, reaching, timeout=limit) if reaching else None
    except multiprocessing.TimeoutError:
        return "a hang"
    finally:
        rewrite(file, original)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", default=FILES, help="under vrcheck/, from the root")
    parser.add_argument("--claims", nargs="+", default=["vrql.*"], help="patterns of ids")
    parser.add_argument("--statistical", action="store_true", help="use those checks too")
    parser.add_argument("--sample", type=int, default=20, help="how many mutants; 0 for all")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    for library in LIBRARIES:  # once, and not in every process
        import_module(library)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("vrcheck", "vrcheck/properties", "vrcheck/symbolic"):  # as in the wheel
            shutil.copytree(
                ROOT / Path(part).name, copy / part, ignore=shutil.ignore_patterns("__pycache__")
            )
        sys.path.insert(0, folder)
        tried = [mutant for path in options.files for mutant in mutants(path, copy)]
        if 0 < options.sample < len(tried):
            tried = random.Random(options.seed).sample(tried, options.sample)
        trials, killed = apart(survey, options.claims, options.statistical), 0
        for mutant in sorted(tried, key=lambda mutant: (mutant.path, mutant.line)):
            by = killer(mutant, copy, trials)
            killed += by is not None
            fate = f"killed by {by}" if by else "SURVIVED"
            print(f"{mutant.path}:{mutant.line}: {fate}: {mutant.change[:120]}", flush=True)
    print(f"{killed} of {len(tried)} mutants were killed, by {len(trials)} checks")


if __name__ == "__main__":
    main()
