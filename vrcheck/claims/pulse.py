"""How the runner tells code that never returns from a check that is merely long.

A check calls a user's code through `watched`, or between `beat` and `rest`. The runner ends the
worker if one such call outlasts its patience. Time spent anywhere else is not counted.
"""

from collections.abc import Callable
from mmap import mmap
from typing import Any, ParamSpec, TypeVar

Inputs = ParamSpec("Inputs")
Output = TypeVar("Output")

SIZE = 16
BEATS, WATCHED = 0, 1


def cells_of(memory: mmap | bytearray) -> memoryview:
    return memoryview(memory).cast("q")


_cells = cells_of(bytearray(SIZE))


def share(memory: mmap) -> None:
    """Beat into memory that the runner reads, which it can even while compiled code spins."""
    global _cells
    _cells = cells_of(memory)


def beat() -> None:
    """A user's code is about to run: start the clock afresh."""
    _cells[BEATS] += 1
    _cells[WATCHED] = 1


def rest() -> None:
    """It has returned, and what follows may take as long as it needs."""
    _cells[WATCHED] = 0


def watched[**Inputs, Output](function: Callable[Inputs, Output]) -> Callable[Inputs, Output]:
    def call(*args: Any, **kwargs: Any) -> Any:  # cloudpickle cannot copy type parameters
        outer = _cells[WATCHED]  # a user's law calls a user's subject, and goes on afterwards
        beat()
        try:
            return function(*args, **kwargs)
        finally:
            _cells[WATCHED] = outer

    return call
