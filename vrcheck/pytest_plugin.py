"""Makes each law of a subject in a test module a test, and each claim of the catalogue.

Every pytest run on the machine loads this module, so the engine is imported only when needed.
`lazy` would not do, since pytest reads every attribute of a plugin.
"""

import sys
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

import pytest

from vrcheck.errors import InvalidInput

if TYPE_CHECKING:
    from vrcheck.check.entries import Entry
    from vrcheck.check.finding import Checkable
    from vrcheck.check.run import Options, Run

OPTIONS = pytest.StashKey["Options"]()
CATALOGUE = pytest.StashKey["Run"]()
DEFINED = pytest.StashKey["tuple[Run, dict[str, list[Entry]]]"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("vrcheck").addoption
    add("--vrcheck-seed", type=int, metavar="N", help="default: --hypothesis-seed, or else 0")
    add("--vrcheck-profile", choices=["default", "thorough"], help="thorough adds the slow claims")
    add("--vrcheck-require", choices=["proved", "derived", "tested"], help="weaker verdicts fail")
    add("--vrcheck-mdp", metavar="SOURCE", help="also hold the laws on this MDP")
    add("--vrcheck-gamma", type=float, metavar="G", help="that MDP's discount")
    add("--vrcheck-timeout", type=float, metavar="SECONDS", help="for one call of a subject")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "vrcheck: a law or claim that vrcheck checks")


class ClaimItem(pytest.Item):
    def __init__(self, *, run: Run, entry: Entry, **node: Any) -> None:
        super().__init__(**node)
        self.run, self.entry = run, entry
        self.add_marker("vrcheck")
        slow = all(each.claim.thorough for each in run.entries(entry.id))
        if slow and not run.options.thorough:
            self.add_marker(pytest.mark.skip(reason="needs --vrcheck-profile thorough"))

    def runtest(self) -> None:
        from vrcheck.report.terminal import table

        try:
            [result] = self.run.results([self.entry.id])
        except InvalidInput as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        self.user_properties.append(("verdict", result.verdict.value))
        if not result.ok:
            pytest.fail(f"{table([result])}\n(--vrcheck-seed {self.run.options.seed})", False)
        self.add_report_section("call", "vrcheck", table([result]))

    def reportinfo(self) -> tuple[Path, int, str]:
        code = getattr(self.entry.subject and self.entry.subject.function, "__code__", None)
        here = code is not None and Path(code.co_filename) == self.path
        return self.path, code.co_firstlineno - 1 if code and here else 0, f"{self.name} (vrcheck)"


def _items(parent: pytest.Collector, run: Run, entries: Sequence[Entry]) -> list[ClaimItem]:
    once = {entry.id: entry for entry in entries}
    return [ClaimItem.from_parent(parent, name=id, run=run, entry=once[id]) for id in once]


@contextmanager
def _collecting() -> Iterator[None]:
    """Bad input is a collection error with one message."""
    try:
        yield
    except InvalidInput as error:
        raise pytest.Collector.CollectError(f"vrcheck: {error}") from None


# Subjects and claims in test modules


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: pytest.Collector, name: str, obj: object) -> Any:
    if not (isinstance(collector, pytest.Module) and _is_ours(obj)):
        return None
    if DEFINED not in collector.stash:
        with _collecting():
            collector.stash[DEFINED] = _defined(collector.obj, collector.config)
    run, entries = collector.stash[DEFINED]
    return _items(collector, run, entries.get(name, []))


def _is_ours(value: object) -> bool:
    homes = {"vrcheck.claims.subject": "Subject", "vrcheck.claims.claim": "Claim"}
    types = tuple(getattr(sys.modules[home], homes[home]) for home in homes if home in sys.modules)
    # By `type`, since `isinstance` would wake a lazy proxy.
    values: Any = value if types and type(value) in (list, tuple) else [value]
    return any(issubclass(type(each), types) for each in values)


def _defined(module: ModuleType, config: pytest.Config) -> tuple[Run, dict[str, list[Entry]]]:
    """The module's run, and the entries under each of its public variables."""
    from vrcheck.check.entries import Address, entries_of, name_at, told_apart
    from vrcheck.check.finding import defined_in
    from vrcheck.check.origins import origin_of
    from vrcheck.check.run import Run

    def entries(variable: str, value: Checkable) -> Iterator[Entry]:
        name = name_at(variable, value)
        return entries_of(value, Address(*origin_of(value, name)), name, theorems=False)

    public = {name: x for name, x in defined_in(module).items() if not name.startswith("_")}
    found = [(name, entry) for name, value in public.items() for entry in entries(name, value)]
    named = told_apart(entry for _, entry in found)
    under: dict[str, list[Entry]] = {}
    for (name, _), entry in zip(found, named, strict=True):
        under.setdefault(name.partition("[")[0], []).append(entry)
    return Run(named, _options(config)), under


def pytest_collection_finish(session: pytest.Session) -> None:
    """The modules share one false-alarm budget."""
    runs = {item.run for item in session.items if isinstance(item, ClaimItem)}
    total = sum(run.statistical for run in runs)
    for run in runs:
        run.statistical = total


# The catalogue


class CatalogueFile(pytest.File):
    """Imported by its canonical name. Under the name of its folder it would load twice."""

    def collect(self) -> list[ClaimItem]:
        from vrcheck.check.entries import entries_of_module
        from vrcheck.check.run import Run

        if CATALOGUE not in self.config.stash:
            with _collecting():
                self.config.stash[CATALOGUE] = Run([], _options(self.config))
        entries = entries_of_module(str(_canonical_name(self.path)))
        return _items(self, self.config.stash[CATALOGUE], entries)


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    collectors = yield
    if file_path.suffix == ".py" and _canonical_name(file_path):
        return [CatalogueFile.from_parent(parent, path=file_path)]
    return collectors


def _canonical_name(path: Path) -> str | None:
    if not path.with_name("__init__.py").exists() or path.match("test_*.py"):
        return None
    for folder, package in _catalogue_folders().items():
        if path.resolve().is_relative_to(folder):
            below = path.resolve().relative_to(folder).with_suffix("").parts
            return ".".join([package, *below]).removesuffix(".__init__")
    return None


@cache
def _catalogue_folders() -> dict[Path, str]:
    from importlib.metadata import entry_points
    from importlib.util import find_spec

    specs = [find_spec(point.value) for point in entry_points(group="vrcheck.catalogue")]
    return {
        Path(folder).resolve(): spec.name
        for spec in filter(None, specs)
        for folder in spec.submodule_search_locations or ()
    }


def _options(config: pytest.Config) -> Options:
    from zlib import crc32

    from vrcheck.check.run import Options

    if OPTIONS not in config.stash:
        names = "seed", "profile", "require", "timeout"
        given = {name: config.getoption(f"vrcheck_{name}") for name in names}
        inherited = config.getoption("hypothesis_seed", None)
        if given["seed"] is None and inherited is not None:  # Hypothesis takes any text
            given["seed"] = int(inherited) if inherited.isdecimal() else crc32(inherited.encode())
        source, gamma = config.getoption("vrcheck_mdp"), config.getoption("vrcheck_gamma")
        if source is not None:
            from vrcheck.mdp.load import load

            given["mdp"] = load(source, gamma=gamma)
        config.stash[OPTIONS] = Options(**{k: v for k, v in given.items() if v is not None})
    return config.stash[OPTIONS]
