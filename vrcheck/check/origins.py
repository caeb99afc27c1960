"""Where a subject or claim comes from, in a form that lets a worker get it too."""

import pickle
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from vrcheck.check.files import imported
from vrcheck.check.finding import Checkable, held_by
from vrcheck.errors import InvalidInput
from vrcheck.simulate.shipping import local_modules, pickled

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
    local = local_modules()
    with suppress(*_UNCOPIED):
        return Copy(pickled(value, local)), COPIED
    for module in local:
        for variable, held in held_by(module).items():
            if held is value:
                return File(Path(str(module.__file__)).resolve()), variable
    try:
        return Copy(pickled(value, [])), COPIED
    except _UNCOPIED as error:
        raise InvalidInput(
            f"{name} cannot be sent to a worker process ({error}). "
            "Define it at the top level of a file, and check that file"
        ) from error
