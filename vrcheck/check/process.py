"""The parent's handle on a worker process, which it can watch, end and reuse.

Workers are fresh interpreters. `multiprocessing` would run an unguarded script again, and a fork
is unsafe once a notebook, JAX or OpenMP has started threads.
"""

import atexit
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from mmap import mmap
from multiprocessing import Pipe
from tempfile import TemporaryFile
from uuid import UUID

from vrcheck.check.worker import Context, Job
from vrcheck.claims import pulse

_START = """\
import sys
sys.path[:] = sys.argv[4:]
from vrcheck.check.worker import serve
serve(*map(int, sys.argv[1:4]))
"""
# Workers fill the cores already, and sets of text must iterate alike in all of them.
_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"}


class Worker:
    def __init__(self) -> None:
        self.connection, channel = Pipe()
        lifeline, self._lifeline = Pipe(duplex=False)
        with channel, lifeline, TemporaryFile() as memory:
            memory.truncate(pulse.SIZE)
            self._cells = pulse.cells_of(mmap(memory.fileno(), pulse.SIZE))
            passed = channel.fileno(), lifeline.fileno(), memory.fileno()
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, *map(str, (*passed, *sys.path))],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=passed,
                env={**_ENVIRONMENT, **os.environ},
                start_new_session=True,  # so that whatever a subject starts can be ended with it
            )
        self._token: UUID | None = None
        self._beats, self._since = 0, time.monotonic()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, job: Job, context: Context) -> None:
        with suppress(OSError):  # it has died, which waiting for the answer will show
            if self._token != context.token:
                self._token = context.token
                self.connection.send(context)
            self.connection.send(job)

    def stuck_for(self) -> float:
        """How long it has been seen inside one call of a user's code."""
        now, beats = time.monotonic(), self._cells[pulse.BEATS]
        if beats != self._beats or not self._cells[pulse.WATCHED]:
            self._beats, self._since = beats, now
        return now - self._since

    def end(self) -> int:
        """Its exit status, which is its own if it had ended already."""
        if not self.connection.closed:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self.connection.close()
        self._lifeline.close()
        return self._process.wait()


_idle: list[Worker] = []
os.register_at_fork(after_in_child=_idle.clear)


def hire() -> Worker:
    with suppress(IndexError):
        while not (worker := _idle.pop()).alive:
            worker.end()
        return worker
    return Worker()


def release(worker: Worker) -> None:
    _idle.append(worker)


def warm_up() -> None:
    """Have a worker start while the targets are being read."""
    release(hire())


@atexit.register
def dismiss() -> None:
    while _idle:
        _idle.pop().end()
