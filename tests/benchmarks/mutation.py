"""How many small faults in some source files do the catalogue or the tests notice?

    python tests/benchmarks/mutation.py vrcheck/algorithms/noise.py --claims 'vrql.*' --sample 0
    python tests/benchmarks/mutation.py vrcheck/prove/rules.py --logic --pytest tests/prove

Each mutant changes one operator, number or name, in a copy of the package. It meets the checks that
called the changed function, or the tests that reached the changed line, quickest first, until one
of them objects. Survivors are listed: each is equivalent to the original, or needs a check.
"""

import argparse
import ast
import multiprocessing
import os
import random
import shutil
import sys
import tempfile
import time
from contextlib import redirect_stdout
from fnmatch import fnmatch
from functools import partial
from importlib import import_module
from importlib.util import cache_from_source
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
FILES = ["vrcheck/algorithms/operators.py", "vrcheck/algorithms/noise.py"]
LIBRARIES = ["hypothesis.strategies", "mpmath", "numpy", "scipy.optimize", "sympy"]
OPERATORS = {
    **{ast.Add: ast.Sub, ast.Sub: ast.Add, ast.Mult: ast.Div, ast.Div: ast.Mult},
    **{ast.USub: ast.UAdd, ast.Lt: ast.Gt, ast.LtE: ast.Gt, ast.Gt: ast.Lt, ast.GtE: ast.Lt},
}
NAMES = {"max": "min", "min": "max", "argmax": "argmin", "ceil": "floor", "ceiling": "floor"}
CONDITIONS = {
    **{ast.Lt: ast.LtE, ast.LtE: ast.Lt, ast.Gt: ast.GtE, ast.GtE: ast.Gt},
    **{ast.Eq: ast.NotEq, ast.NotEq: ast.Eq, ast.In: ast.NotIn, ast.NotIn: ast.In},
    **{ast.Is: ast.IsNot, ast.IsNot: ast.Is, ast.And: ast.Or, ast.Or: ast.And},
}
WORDS = {"all": "any", "any": "all", "le": "lt", "lt": "le"}
SIGNS = {"ANY": "NONNEGATIVE", "NONNEGATIVE": "POSITIVE", "POSITIVE": "NONNEGATIVE"}
PATIENCE = 2  # times as long as its checks took on the original, after which a mutant hangs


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


def logical_changes(node):
    """Those too that matter in a checker: boundaries, connectives and guards."""
    yield from changes(node)
    match node:
        case ast.Compare(ops=[op, *rest]):
            yield "ops", [CONDITIONS[type(op)](), *rest]
        case ast.BoolOp(op=op):
            yield "op", CONDITIONS[type(op)]()
        case ast.UnaryOp(op=ast.Not()):
            yield "operand", ast.UnaryOp(ast.Not(), node.operand)
        case ast.UnaryOp(op=ast.Invert()):
            yield "operand", ast.UnaryOp(ast.Invert(), node.operand)
        case ast.If(body=[ast.Raise()]):
            yield "test", ast.Constant(False)
        case ast.Constant(value=bool(truth)):
            yield "value", not truth
        case ast.Name(id=name) if name in WORDS:
            yield "id", WORDS[name]
        case ast.Attribute(attr=name) if name in SIGNS:
            yield "attr", SIGNS[name]


def nodes(node, function=None):
    """Every node with the function that it is in, but for messages of errors."""
    yield node, function
    if isinstance(node, ast.FunctionDef) and function is None:
        function = node.name
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.Raise):
            yield from nodes(child, function)


def mutants(path, copy, changes):
    tree = ast.parse((copy / path).read_bytes())
    for node, function in list(nodes(tree)):
        for attribute, wrong in changes(node):
            right, before = getattr(node, attribute), ast.unparse(node)
            setattr(node, attribute, wrong)
            change = f"column {node.col_offset + 1}, {before} → {ast.unparse(node)}"
            yield Mutant(path, node.lineno, function, " ".join(change.split()), ast.unparse(tree))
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


class Test(NamedTuple):
    """One test, and how it went on the original."""

    seconds: float
    id: str
    lines: set[tuple[str, int]]


class Coverage:
    """A pytest plugin that notes the lines of some files that each test reaches."""

    def __init__(self, files):
        self.files, self.lines, self.imported, self.tests = files, set(), set(), []

    def trace(self, frame, *_):
        if frame.f_code.co_filename in self.files:
            self.lines.add((frame.f_code.co_filename, frame.f_lineno))
            return self.trace

    def pytest_collection_finish(self):
        self.imported = self.lines

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item):
        self.lines, start = set(), time.process_time()
        result = yield
        self.tests.append(Test(time.process_time() - start, item.nodeid, self.lines))
        return result


class Jury:
    """A pytest plugin that runs these tests in this order, and notes the one that fails."""

    def __init__(self, tests):
        self.ids, self.failed = [test.id for test in tests], "an import"

    def pytest_collection_modifyitems(self, items):
        by_id = {item.nodeid: item for item in items}
        items[:] = [by_id[id] for id in self.ids if id in by_id]

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.failed = report.nodeid.partition("::")[2]


def passes(arguments, plugin):
    quick = ["-x", "--tb=no", "--assert=plain", "--disable-plugin-autoload"]
    with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
        return pytest.main([*quick, *arguments], [plugin]) == pytest.ExitCode.OK


def survey_tests(arguments, files):
    coverage = Coverage(files)
    sys.settrace(coverage.trace)
    if not passes(arguments, coverage):
        raise RuntimeError("The tests fail on the original.")
    return sorted(coverage.tests), coverage.imported


def failure(tests):
    """The name of the first test that fails."""
    jury, files = Jury(tests), dict.fromkeys(test.id.partition("::")[0] for test in tests)
    return None if passes(files, jury) else jury.failed


def trials_for(trials, mutant, file):
    reaching = [trial for trial in trials if (file, mutant.function) in trial.called]
    return reaching if mutant.function else trials


def tests_for(tests, imported, mutant, file):
    if reaching := [test for test in tests if (file, mutant.line) in test.lines]:
        return reaching
    return tests if mutant.function is None or (file, mutant.line) in imported else []


def apart(function, *arguments, timeout=None):
    """Call it in a new process, which imports the copy as it now is."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, arguments).get(timeout)


def rewrite(file, source):
    """Python would reuse the bytecode of a file with the same size, written in the same second."""
    file.write_bytes(source)
    Path(cache_from_source(file)).unlink(missing_ok=True)


def killer(mutant, copy, choose, judge):
    file = copy / mutant.path
    reaching, original = choose(mutant, str(file)), file.read_bytes()
    rewrite(file, mutant.source.encode())
    try:
        limit = 5 + PATIENCE * sum(trial.seconds for trial in reaching)
        return apart(judge, reaching, timeout=limit) if reaching else None
    except multiprocessing.TimeoutError:
        return "a hang"
    finally:
        rewrite(file, original)


def report(mutant, by):
    fate = f"killed by {by}" if by else "SURVIVED"
    return f"{mutant.path}:{mutant.line}: {fate}: {mutant.change[:200]}"


def parsed():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", default=FILES, help="under vrcheck/, from the root")
    parser.add_argument("--claims", nargs="+", default=["vrql.*"], help="patterns of ids")
    parser.add_argument("--statistical", action="store_true", help="use those checks too")
    parser.add_argument("--sample", type=int, default=20, help="how many mutants; 0 for all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--logic", action="store_true", help="change conditions and guards too")
    parser.add_argument("--survivors", type=Path, help="an earlier output: try only those again")
    parser.add_argument("--pytest", nargs=argparse.REMAINDER, help="judge by these tests instead")
    return parser.parse_args()


def chosen(options, copy):
    kinds = logical_changes if options.logic else changes
    every = [mutant for path in options.files for mutant in mutants(path, copy, kinds)]
    tried = every
    if options.survivors:
        earlier = options.survivors.read_text().splitlines()
        tried = [mutant for mutant in every if report(mutant, None) in earlier]
    elif 0 < options.sample < len(every):
        tried = random.Random(options.seed).sample(every, options.sample)
    for path in options.files:
        part, whole = (sum(mutant.path == path for mutant in some) for some in (tried, every))
        print(f"{path}: trying {part} of {whole} mutants")
    return sorted(tried, key=lambda mutant: (mutant.path, mutant.line))


def main():
    options = parsed()
    for library in LIBRARIES:  # once, and not in every process
        import_module(library)
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for part in ("vrcheck", "vrcheck/properties", "vrcheck/symbolic", "tests"):
            shutil.copytree(
                ROOT / Path(part).name, copy / part, ignore=shutil.ignore_patterns("__pycache__")
            )
        shutil.copy(ROOT / "pyproject.toml", copy)
        (copy / "docs").symlink_to(ROOT / "docs")
        tried, killed = chosen(options, copy), 0
        sys.path.insert(0, folder)
        os.chdir(copy)
        if options.pytest:
            files = {str(copy / path) for path in options.files}
            trials, imported = apart(survey_tests, options.pytest, files)
            choose, judge = partial(tests_for, trials, imported), failure
        else:
            trials = apart(survey, options.claims, options.statistical)
            choose, judge = partial(trials_for, trials), objection
        for mutant in tried:
            by = killer(mutant, copy, choose, judge)
            killed += by is not None
            print(report(mutant, by), flush=True)
    print(f"{killed} of {len(tried)} mutants were killed, by {len(trials)} checks")


if __name__ == "__main__":
    main()
