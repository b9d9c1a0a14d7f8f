"""Holds what the two live drivers share: a perception thread that always ends its events."""

import atexit
import logging
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from readroom.core.errors import ReadroomError
from readroom.core.events import Event
from readroom.core.items import Command, DeviceChange, Effort, Frame, Item, Sound, SoundDirection, Wakeup
from readroom.core.rates import LEVELS
from readroom.drivers.governor import Governor, Spent
from readroom.drivers.meter import Meter
from readroom.engine.engine import Engine
from readroom.sinks.attached import Step
from readroom.sources.sequencer import Sequencer

log = logging.getLogger("readroom")


@dataclass(frozen=True)
class Outlet:
    """Says where a live driver's results go."""

    publish: Callable[[Step], None]
    on_end: Callable[[], None]
    meter: Meter


def step_of(
    engine: Engine, item: Item | Wakeup | None, events: list[Event], origin: float | None, is_last: bool = False
) -> Step:
    """Returns the step that the engine has just taken on an item."""
    cause = None if isinstance(item, Wakeup) else item
    seen = engine.upright(cause) if isinstance(cause, Frame) else cause
    is_skipped = isinstance(cause, Frame) and engine.frame_t != cause.t
    state = engine.people, engine.speaker, engine.voice
    return Step(seen, events, *state, origin, is_last, cause, engine.earlier, is_skipped, engine.t, engine.focus)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class SecondThread(ThreadPoolExecutor):
    """Runs networks for the engine on a machine with a core to spare, and counts its CPU time for the governor."""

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
    """Runs an engine on the perception thread. A subclass supplies the items, in `_run`."""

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
        """Queues a device's new state."""
        with self._changed:
            self.sequencer.report(name, state)
            self._wake()

    def command(self, command: Command) -> None:
        """Queues a command, which takes effect after the input so far."""
        with self._changed:
            self.sequencer.command(command)
            self._wake()

    def add_direction(self, direction: SoundDirection) -> None:
        with self._changed:
            self.sequencer.add_direction(direction)

    def play(self, sound: Sound) -> None:
        """Takes what the host plays, so that its echo can be cancelled."""
        with self._changed:
            self.sequencer.playback.add(sound)
            self._changed.notify_all()

    def start(self) -> None:
        atexit.register(self.stop)  # a thread inside native code would abort the exit
        self._thread.start()

    def wait(self) -> None:
        """Waits until the driver has ended. Raises `ReadroomError` if perception failed."""
        with self._changed:
            self._changed.wait_for(lambda: self._ended)
        self._thread.join()
        self._raise_failure()

    def stop(self) -> None:
        """Tells the driver to end, and waits for that."""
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
        """Runs one item and publishes its step. `arrived` is when a frame reached us, on `time.monotonic`."""
        if not self._engine.takes(item):
            return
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
        """Tells the governor what has been spent, and gives its decision to the engine."""
        cpu_s = time.thread_time() + self._second_thread.cpu_s
        if self._governor.update(Spent(t, self._busy_s, cpu_s, self.dropped_frames)):
            name = self._outlet.meter.effort = LEVELS[self._governor.level].name
            log.info("the effort is now %s", name)
            self._step(Effort(t, self._governor.level))
            self._step(DeviceChange(t, "processor", name))

    def _run_to_the_end(self) -> None:
        """Runs the thread, and ends every open event however it stops."""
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
