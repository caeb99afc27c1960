"""Finding the subjects and claims among a module's values."""

import ast
import sys
from collections.abc import Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

from vrcheck.claims.claim import Claim
from vrcheck.claims.subject import Subject

Checkable = Subject | Claim


def held_by(module: ModuleType) -> dict[str, Checkable]:
    """Each once, under its variable or as `variable[3]`. A subject prefers its own name."""
    named = [(name, x) for name, x in vars(module).items() if isinstance(x, Checkable)]
    listed = [
        (f"{name}[{i}]", x)
        for name, values in vars(module).items()
        if isinstance(values, list | tuple)
        for i, x in enumerate(values)
        if isinstance(x, Checkable)
    ]
    once: dict[int, tuple[str, Checkable]] = {}
    for name, x in named + listed:
        if id(x) not in once or (isinstance(x, Subject) and name == x.name):
            once[id(x)] = name, x
    return dict(once.values())


def defined_in(module: ModuleType) -> dict[str, Checkable]:
    """Those that it did not import. The modules that it imports must still be loaded."""
    held = held_by(module)
    if not held:
        return held
    sources = {source for source in _imported_by(module) if source is not module}
    borrowed = {id(x) for source in sources for x in held_by(source).values()}
    return {name: x for name, x in held.items() if id(x) not in borrowed}


def _imported_by(module: ModuleType) -> Iterator[ModuleType]:
    yield from (x for x in vars(module).values() if isinstance(x, ModuleType))
    for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
        if isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            name = resolve_name("." * node.level + (node.module or ""), module.__package__)
            if name in sys.modules:
                yield sys.modules[name]
