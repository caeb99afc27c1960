"""Importing a user's file, with its neighbours, so that it leaves no trace for the next one."""

import sys
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

from vrcheck.errors import InvalidInput
from vrcheck.simulate.shipping import is_local


def forget_local(names: Iterable[str]) -> None:
    for name in [name for name in names if is_local(sys.modules[name])]:
        del sys.modules[name]


def root_of(path: Path) -> Path:
    """The folder from which the file, or the package around it, is imported."""
    return next(folder for folder in path.parents if not (folder / "__init__.py").exists())


@contextmanager
def imported(path: Path) -> Iterator[ModuleType]:
    """Run the file afresh. The modules that it brought in are forgotten on leaving."""
    if not path.is_file():
        raise InvalidInput(f"{shown(path)}: no such file")
    known, before = set(sys.modules), (list(sys.path), sys.argv, sys.dont_write_bytecode)
    sys.path[:] = [str(root_of(path)), *sys.path, str(Path.cwd()), str(path.parent)]
    sys.argv = [str(path)]  # it may parse arguments, and ours are not for it
    sys.dont_write_bytecode = True  # cached bytecode misses an edit made within the same second
    invalidate_caches()
    try:
        try:
            module = _execute(path)
        except (Exception, SystemExit) as error:
            raise InvalidInput(_complaint(error, path)) from error
        yield module
    finally:
        sys.path[:], sys.argv, sys.dont_write_bytecode = before
        forget_local(sys.modules.keys() - known)


def _execute(path: Path) -> ModuleType:
    package = ".".join(path.parent.relative_to(root_of(path)).parts)
    name = f"{package}.{path.stem}" if package else path.stem.replace(".", "_")
    if package:
        import_module(package)
    while name in sys.modules or name in sys.stdlib_module_names:
        name += "_"
    spec = spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = module_from_spec(spec)
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return module


def _complaint(error: BaseException, path: Path) -> str:
    if isinstance(error, SyntaxError) and error.filename:
        return f"{shown(Path(error.filename))}, line {error.lineno}: SyntaxError: {error.msg}"
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == str(path)]
    line = f", line {own[-1].lineno}" if own else ""
    cause = error if isinstance(error, InvalidInput) else f"{type(error).__name__}: {error}"
    return f"{shown(path)}{line}: {cause}"


def shown(path: Path) -> str:
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
