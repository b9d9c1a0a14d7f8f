"""Runs slow work on a thread that gives way to perception."""

import atexit
import logging
import math
import os
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable
from contextlib import suppress

NICENESS = 15
MAX_WAITING_JOBS = 32
HURRY_S = 0.4  # the jobs get this long once the program is told to end
log = logging.getLogger("readroom")


def lower_priority() -> None:
    """Lowers this thread's priority. Only Linux gives each thread a niceness of its own."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), NICENESS)


class Worker:
    """Runs jobs in order, on a thread that lives only while there are some."""

    def __init__(self) -> None:
        self.dropped = 0
        """How many jobs were never run, because too many waited or there was a hurry."""
        self._jobs: deque[Callable[[], None]] = deque()
        self._changed = threading.Condition()
        self.is_busy = False
        self._deadline = math.inf
        _workers.add(self)

    @property
    def is_overdue(self) -> bool:
        """Whether nobody waits for the result any more, so that a job may give up."""
        return time.monotonic() >= self._deadline

    def join(self) -> None:
        """Waits until the job in hand is over, even in a hurry."""
        with self._changed:
            self._changed.wait_for(lambda: not self.is_busy)

    def hurry(self) -> None:
        """Makes `wait` return soon from now on. The jobs that are not begun by then are dropped."""
        with self._changed:
            self._deadline = min(self._deadline, time.monotonic() + HURRY_S)
            self._changed.notify_all()

    def take_time(self) -> None:
        """Undoes `hurry`."""
        with self._changed:
            self._drop_if_overdue()
            self._deadline = math.inf

    def submit(self, job: Callable[[], None]) -> None:
        """Queues a job, and drops the oldest if too many wait."""
        with self._changed:
            self._jobs.append(job)
            if len(self._jobs) > MAX_WAITING_JOBS:
                self._jobs.popleft()
                self.dropped += 1
            if not self.is_busy:
                try:
                    threading.Thread(target=self._run, name="readroom language", daemon=True).start()
                    self.is_busy = True
                except RuntimeError:  # the interpreter is shutting down
                    self._jobs.clear()

    def wait(self) -> None:
        """Waits until every job is done, or in a hurry until its deadline."""
        with self._changed:
            self._changed.wait_for(lambda: not self.is_busy or self._deadline < math.inf)
            self._changed.wait_for(lambda: not self.is_busy, min(self._deadline - time.monotonic(), HURRY_S))
            self._drop_if_overdue()

    def _drop_if_overdue(self) -> None:
        if self.is_overdue:
            self.dropped += len(self._jobs)
            self._jobs.clear()

    def _run(self) -> None:
        lower_priority()
        while True:
            with self._changed:
                self._drop_if_overdue()
                if not self._jobs:
                    self.is_busy = False
                    self._changed.notify_all()
                    return
                job = self._jobs.popleft()
            try:
                job()
            except Exception:
                log.exception("the language stage has skipped a phrase")


_workers: weakref.WeakSet[Worker] = weakref.WeakSet()


def is_any_busy() -> bool:
    """Returns whether any worker in this process has a job in hand."""
    return any(worker.is_busy for worker in list(_workers))


@atexit.register
def _finish() -> None:
    """Ends every worker at exit, since a thread inside native code would abort the interpreter."""
    for worker in list(_workers):
        worker.hurry()
        worker.join()
