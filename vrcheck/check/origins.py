"""Where a subject or claim comes from, in a form that lets a worker get it too."""

import marshal
import pickle
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib import import_module
from io import BytesIO
from pathlib import Path
from types import CodeType, ModuleType

from vrcheck.check.files import imported, is_local
from vrcheck.check.finding import Checkable, held_by
from vrcheck.errors import InvalidInput

COPIED = "copy"  # the name under which a `Copy` holds its one value
_UNCOPIED = (pickle.PicklingError, TypeError, ValueError, RuntimeError)


@dataclass(frozen=True)
class Module:
    """A module of the catalogue."""

    name: str

    def load(self) -> dict[str, Checkable]:
        return held_by(import_module(self.name))


@dataclass(frozen=True)
class File:
    path: Path

    def load(self) -> dict[str, Checkable]:
        with imported(self.path) as module:
            return held_by(module)


@dataclass(frozen=True)
class Copy:
    """A live value, such as a notebook's, as it was when it was handed over."""

    pickled: bytes

    def load(self) -> dict[str, Checkable]:
        return {COPIED: pickle.loads(self.pickled)}


Origin = Module | File | Copy


def origin_of(value: Checkable, name: str) -> tuple[Origin, str]:
    """A copy, or else the file and variable, since a lock or a generator cannot be copied.

    The user's modules go with a copy if they can: a worker may find them edited, or not at all.
    """
    local = [module for key, module in list(sys.modules.items()) if _is_plain(key, module)]
    with suppress(*_UNCOPIED):
        return Copy(_pickled(value, local)), COPIED
    for module in local:
        for variable, held in held_by(module).items():
            if held is value:
                return File(Path(str(module.__file__)).resolve()), variable
    try:
        return Copy(_pickled(value, [])), COPIED
    except _UNCOPIED as error:
        raise InvalidInput(
            f"{name} cannot be sent to a worker process ({error}). "
            "Define it at the top level of a file, and check that file"
        ) from error


def _is_plain(key: str, module: ModuleType) -> bool:
    return is_local(module) and module.__name__ == key


def _pickled(value: Checkable, by_value: list[ModuleType]) -> bytes:
    import cloudpickle

    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, x: object) -> object:
            if isinstance(x, CodeType):  # cloudpickle would drop its file's name, which errors need
                return marshal.loads, (marshal.dumps(x),)
            return super().reducer_override(x)

    already = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as registered:
        for module in by_value:
            if module.__name__ not in already:
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        Pickler(buffer := BytesIO()).dump(value)
    return buffer.getvalue()
