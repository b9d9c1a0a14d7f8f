"""What the two live drivers share: a perception thread that always ends its events."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

from readroom.core.errors import ReadroomError
from readroom.core.events import Event
from readroom.core.items import DeviceChange, Effort, Frame, Item, Sound, Wakeup
from readroom.core.rates import LEVELS
from readroom.drivers.governor import Governor, Spent
from readroom.drivers.meter import Meter
from readroom.engine.engine import Engine
from readroom.sinks.attached import Step
from readroom.sources.sequencer import Sequencer

log = logging.getLogger("readroom")


@dataclass(frozen=True)
class Outlet:
    """Where a live driver's results go."""

    publish: Callable[[Step], None]
    on_end: Callable[[], None]
    meter: Meter


def step_of(
    engine: Engine, item: Item | Wakeup | None, events: list[Event], origin: float | None, is_last: bool = False
) -> Step:
    cause = None if isinstance(item, Wakeup) else item
    seen = engine.upright(cause) if isinstance(cause, Frame) else cause
    is_skipped = isinstance(cause, Frame) and engine.frame_t != cause.t
    state = engine.people, engine.speaker, engine.voice
    return Step(seen, events, *state, origin, is_last, cause, engine.earlier, is_skipped)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SecondThread(ThreadPoolExecutor):
    """Lent to the engine on a machine with a core to spare. It counts its CPU time, for the governor."""

    def __init__(self) -> None:
        super().__init__(1, "readroom networks")
        self.cpu_s = 0.0

    def submit(self, work: Callable[..., Any], /, *args: Any, **kwargs: Any) -> "Future[Any]":
        def counted() -> Any:
            try:
                return work(*args, **kwargs)
            finally:
                self.cpu_s = time.thread_time()

        return super().submit(counted)


class LiveDriver:
    def __init__(self, engine: Engine, outlet: Outlet, origin: float | None) -> None:
        self.sequencer = Sequencer(origin)
        self._engine, self._outlet = engine, outlet
        self._governor, self._second_thread = Governor(engine.options.cpu_budget), SecondThread()
        self._busy_s = 0.0
        outlet.meter.effort = LEVELS[0].name
        if usable_cores() > 1:
            engine.schedule.executor = self._second_thread
        self._changed = threading.Condition()
        self._stopping = self._ended = self._has_news = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._run_to_the_end, name="readroom perception", daemon=True)

    @property
    def running(self) -> bool:
        with self._changed:
            return not self._ended

    @property
    def dropped_frames(self) -> int:
        raise NotImplementedError

    def report(self, name: str, state: str) -> None:
        with self._changed:
            self.sequencer.report(name, state)
            self._wake()

    def set_state(self, name: Literal["speaking", "moving"], on: bool) -> None:
        with self._changed:
            self.sequencer.set_state(name, on)
            self._changed.notify_all()

    def play(self, sound: Sound) -> None:
        with self._changed:
            self.sequencer.playback.add(sound)
            self._changed.notify_all()

    def start(self) -> None:
        atexit.register(self.stop)  # a thread inside native code would abort the exit
        self._thread.start()

    def wait(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._ended)
        self._thread.join()
        self._raise_failure()

    def stop(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        self.wait()

    def _wake(self) -> None:
        with self._changed:
            self._has_news = True
            self._changed.notify_all()

    def _run(self) -> None:
        raise NotImplementedError

    def _step(self, item: Item | Wakeup, arrived: float | None = None) -> None:
        """`arrived` is when a frame reached us, on `time.monotonic`."""
        started = time.monotonic()
        events = self._engine.step(item)
        self._outlet.publish(step_of(self._engine, item, events, self.sequencer.origin))
        now = time.monotonic()
        self._busy_s += now - started
        if isinstance(item, Frame):
            if self._engine.frame_t == item.t:
                self._outlet.meter.add_frame(None if arrived is None else now - arrived)
            if not self._engine.options.every_frame:
                self._govern(item.t)

    def _govern(self, t: float) -> None:
        cpu_s = time.thread_time() + self._second_thread.cpu_s
        if self._governor.update(Spent(t, self._busy_s, cpu_s, self.dropped_frames)):
            name = self._outlet.meter.effort = LEVELS[self._governor.level].name
            log.info("the effort is now %s", name)
            self._step(Effort(t, self._governor.level))
            self._step(DeviceChange(t, "processor", name))

    def _run_to_the_end(self) -> None:
        try:
            try:
                self._run()
            finally:
                self._outlet.publish(step_of(self._engine, None, self._engine.finish(), self.sequencer.origin, True))
        except Exception as error:
            log.exception("perception has stopped")
            self._failure = error
        finally:
            self._second_thread.shutdown()
            atexit.unregister(self.stop)
            with self._changed:
                self._outlet.on_end()  # under the lock, so that whoever it wakes may start the next input
                self._ended = True
                self._changed.notify_all()

    def _raise_failure(self) -> None:
        if self._failure:
            raise ReadroomError(f"perception has stopped: {self._failure}") from self._failure
