"""Where batches run: in the caller's thread, on threads, or on any `concurrent.futures.Executor`."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import contextmanager
from typing import Any, TypeVar

from vrcheck.errors import InvalidInput
from vrcheck.simulate.shipping import local_modules, pickled

Result = TypeVar("Result")
Work = Callable[[range, Callable[[int], object]], Result]  # of a batch, and whom to tell of steps

POLL = 0.1  # seconds between two reports of progress


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """An executor on the Dask scheduler at this address; or None, if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput("A scheduler needs Dask: pip install 'vrcheck[cluster]'.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


def here(
    work: Work[Result], batches: Sequence[range], report: Callable[[int], object]
) -> Iterator[tuple[range, Result]]:
    """Each batch with its result. `report` is told how many steps have been taken in all."""
    done = 0

    def tick(steps: int) -> None:
        nonlocal done
        report(done := done + steps)

    for batch in batches:
        yield batch, work(batch, tick)


def elsewhere(
    work: Work[Result],
    batches: Sequence[range],
    report: Callable[[int], object],
    executor: Executor,
    steps: int,
) -> Iterator[tuple[range, Result]]:
    """The same, as they finish. Closing this stops a thread at once, and a process by its batch."""
    done, stopped = dict.fromkeys(batches, 0), False

    def in_thread(batch: range) -> Result:
        def tick(steps: int) -> None:
            if stopped:
                raise CancelledError
            done[batch] += steps

        return work(batch, tick)

    task: tuple[Any, ...] = (in_thread,)
    if not isinstance(executor, ThreadPoolExecutor):
        task = _unpacked, _packed(work)
    pending = {}
    try:
        for batch in batches:
            pending[executor.submit(*task, batch)] = batch
        while pending:
            for future in wait(pending, POLL, FIRST_COMPLETED).done:
                batch = pending.pop(future)
                done[batch] = steps * len(batch)
                yield batch, future.result()
            report(sum(done.values()))
    finally:
        stopped = True
        for future in pending:
            future.cancel()


def _packed(work: Any) -> bytes:
    try:
        return pickled(work, local_modules())
    except (pickle.PicklingError, TypeError) as error:
        raise InvalidInput(f"The run cannot be sent to the executor's workers: {error}") from error


def _unpacked(work: bytes, batch: range) -> Any:
    return pickle.loads(work)(batch, lambda steps: None)
