"""The rates at which a stream's networks run, and the threads that run them."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field

from readroom.core.rates import Rates

Job = Callable[[], None]


@dataclass
class Schedule:
    """Holds the current rates, which a governor may lower, and runs a frame's jobs."""

    rates: Rates = field(default_factory=Rates)
    executor: Executor | None = None
    """A second thread, if the driver lends one."""

    def run(self, jobs: Sequence[Job]) -> None:
        """Runs the jobs. Each writes only to its own track, so the result is the same on one thread or two."""
        waiting = iter(jobs)

        def work() -> None:
            for job in waiting:
                job()

        try:
            helper = self.executor.submit(work) if self.executor and len(jobs) > 1 else None
        except RuntimeError:  # the interpreter is shutting down
            helper = None
        try:
            work()
        finally:
            if helper and not helper.cancel():
                helper.result()
