"""What the two live drivers share: a perception thread that always ends its events."""

import atexit
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from readroom.core.errors import ReadroomError
from readroom.core.events import Event
from readroom.core.items import DeviceChange, Effort, Frame, Item, Nudge
from readroom.core.rates import LEVELS
from readroom.drivers.governor import Governor, Spent
from readroom.drivers.meter import Meter
from readroom.drivers.second_thread import SecondThread, usable_cores
from readroom.pipeline.engine import Engine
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
    engine: Engine, item: Item | None, events: list[Event], origin: float | None, is_last: bool = False
) -> Step:
    seen = engine.upright(item) if isinstance(item, Frame) else item
    return Step(seen, events, engine.people, engine.speaker, engine.voice, origin, is_last, item)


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
        self._stopping = self._ended = False
        self._failure: Exception | None = None
        self._thread = threading.Thread(target=self._guarded, name="readroom perception", daemon=True)

    @property
    def running(self) -> bool:
        return not self._ended

    @property
    def dropped_frames(self) -> int:
        raise NotImplementedError

    def set_state(self, name: Literal["speaking", "moving"], on: bool) -> None:
        with self._changed:
            self.sequencer.set_state(name, on)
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

    def _run(self) -> None:
        raise NotImplementedError

    def _step(self, item: Item | Nudge, arrived: float | None = None) -> None:
        """`arrived` is when a frame reached us, on `time.monotonic`."""
        started = time.monotonic()
        events = self._engine.step(item)
        cause = None if isinstance(item, Nudge) else item
        self._outlet.publish(step_of(self._engine, cause, events, self.sequencer.origin))
        now = time.monotonic()
        self._busy_s += now - started
        if isinstance(item, Frame):
            if self._engine.frame_t == item.t:
                self._outlet.meter.add_frame(None if arrived is None else now - arrived)
            self._govern(item.t)

    def _govern(self, t: float) -> None:
        cpu_s = time.thread_time() + self._second_thread.cpu_s
        if self._governor.update(Spent(t, self._busy_s, cpu_s, self.dropped_frames)):
            name = self._outlet.meter.effort = LEVELS[self._governor.level].name
            log.info("the effort is now %s", name)
            self._step(Effort(t, self._governor.level))
            self._step(DeviceChange(t, "processor", name))

    def _guarded(self) -> None:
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
            self._outlet.on_end()
            atexit.unregister(self.stop)
            with self._changed:
                self._ended = True
                self._changed.notify_all()

    def _raise_failure(self) -> None:
        if self._failure:
            raise ReadroomError(f"perception has stopped: {self._failure}") from self._failure
