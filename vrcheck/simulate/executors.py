"""Where batches run: in the caller's thread, on other threads, or on any `Executor`."""

import pickle
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    CancelledError,
    Executor,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, closing, contextmanager
from functools import lru_cache, partial
from typing import Any, TypeVar

from vrcheck.errors import InvalidInput
from vrcheck.simulate.shipping import local_modules, pickled

Result = TypeVar("Result")
Work = Callable[[range, Callable[[int], object]], Result]  # of a batch, and whom to tell of steps

POLL = 0.1  # seconds between two reports of progress


@contextmanager
def cluster(address: str | None, timeout: float = 10) -> Iterator[Executor | None]:
    """An executor on the Dask scheduler at this address; or None, if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput("A scheduler needs Dask: pip install distributed.") from None
    try:
        client = Client(address, timeout=timeout, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InvalidInput(f"No Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client.get_executor(pure=False)


@contextmanager
def spread[Result](
    work: Work[Result],
    batches: Sequence[range],
    report: Callable[[int], object],
    steps: int,
    workers: int,
    executor: Executor | None,
) -> Iterator[Iterator[tuple[range, Result]]]:
    """Each batch with its result. `report` is told how many steps have been taken in all."""
    with ExitStack() as stack:
        if executor is None and min(workers, len(batches)) > 1:
            executor = ThreadPoolExecutor(workers)
            stack.callback(executor.shutdown, wait=False)
        if executor is None:
            yield _here(work, batches, report)
        else:
            yield stack.enter_context(closing(_elsewhere(work, batches, report, executor, steps)))


def _here[Result](
    work: Work[Result], batches: Sequence[range], report: Callable[[int], object]
) -> Iterator[tuple[range, Result]]:
    done = 0

    def tick(steps: int) -> None:
        nonlocal done
        report(done := done + steps)

    for batch in batches:
        yield batch, work(batch, tick)


def _elsewhere[Result](
    work: Work[Result],
    batches: Sequence[range],
    report: Callable[[int], object],
    executor: Executor,
    steps: int,
) -> Generator[tuple[range, Result]]:
    """Closing this stops a thread at once, and another process when its batch ends."""
    done, stopped = dict.fromkeys(batches, 0), False

    def in_thread(batch: range) -> Result:
        def tick(steps: int) -> None:
            if stopped:
                raise CancelledError
            done[batch] += steps

        return work(batch, tick)

    local = isinstance(executor, ThreadPoolExecutor)
    task = in_thread if local else partial(_unpacked, _packed(work))
    pending = {}
    try:
        for batch in batches:
            pending[executor.submit(task, batch)] = batch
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


_loaded = lru_cache(maxsize=1)(pickle.loads)  # a worker compiles once for all its batches


def _unpacked(work: bytes, batch: range) -> Any:
    return _loaded(work)(batch, lambda steps: None)
