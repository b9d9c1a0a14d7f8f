"""What a room's live input keeps from one watch to the next."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from os import PathLike
from typing import Any, Literal

from readroom.core import time_of_day
from readroom.core.emitter import Emitter
from readroom.core.items import Effort, HostState, Sound
from readroom.core.trace import Trace
from readroom.drivers.driver import Outlet
from readroom.drivers.meter import Meter
from readroom.drivers.push import PushDriver
from readroom.drivers.watch import WatchDriver
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.language.stage import Words
from readroom.language.worker import Worker
from readroom.recording.entries import Entry
from readroom.recording.recorder import Recorder
from readroom.recording.settings import forms_in_use, stored_options
from readroom.sinks.attached import Step
from readroom.sources.devices import Devices

MOST_EARLY_BLOCKS = 4096
HostStates = Mapping[Literal["speaking", "moving"], bool]


@dataclass(frozen=True)
class Drops:
    """What has been lost because something could not keep up, or had a stray stamp."""

    events: int
    frames: int
    audio_blocks: int
    phrases: int


class LiveInput:
    """The room's lock guards `start`, `play` and `record`."""

    def __init__(self, publish: Callable[[Step], None], on_end: Callable[[], None], meter: Meter) -> None:
        self.driver: PushDriver | WatchDriver | None = None
        self._publish, self._on_end, self._meter = publish, on_end, meter
        self._worker = Worker()
        self._emitter: Emitter | None = None  # one for all live input, so that ids and time go on across watches
        self._settings: dict[str, Any] = {}
        self._recorders: tuple[Recorder, ...] = ()
        self._in_force: dict[str, Entry] = {}  # what a recording that begins in mid-stream must be told first
        self._between_steps = threading.Lock()
        self._early_playback: deque[Sound] = deque(maxlen=MOST_EARLY_BLOCKS)  # from before a watch or the first push
        self._is_hurried = False
        self._recording_state = "connected"
        self._closed_origin: float | None = None
        self._lost_before = Drops(0, 0, 0, 0)  # by the drivers before this one

    @property
    def origin(self) -> float | None:
        return driver.sequencer.origin if (driver := self.driver) else self._closed_origin

    def dropped(self, events: int) -> Drops:
        driver, before = self.driver, self._lost_before
        frames = before.frames + (driver.dropped_frames if driver else 0)
        blocks = before.audio_blocks + (driver.dropped_blocks if driver else 0)
        return Drops(events, frames, blocks, self._worker.dropped)

    def start(
        self, models: Models, plan: Plan, trace: Trace, host: HostStates, devices: Devices | None
    ) -> PushDriver | WatchDriver:
        """Without devices, the host pushes."""
        self._emitter = self._emitter or Emitter(plan.types, lambda _: time_of_day.now())
        engine = models.engine(plan, self._emitter, trace, self._worker)
        if engine.language_stage:
            engine.language_stage.on_report = self._on_words
        self._settings = self._settings or {
            "readroom": version("readroom"),
            "options": stored_options(plan),
            "networks": forms_in_use(models.networks),
        }
        outlet = Outlet(self._on_step, self._on_end, self._meter)
        self._lost_before = self.dropped(0)
        self.driver = WatchDriver(engine, outlet, self.origin, devices) if devices else PushDriver(engine, outlet)
        for name, on in host.items():
            self.driver.set_state(name, on)
        while self._early_playback:
            self.driver.play(self._early_playback.popleft())
        for recorder in self._recorders:
            recorder.begin(self._settings | {"mid_stream": self._emitter.t > 0}, ())
        self.driver.start()
        return self.driver

    def play(self, sound: Sound) -> None:
        if self.driver and self.driver.running:
            self.driver.play(sound)
        else:
            self._early_playback.append(sound)

    def record(self, path: str | PathLike[str], lossless: bool) -> Recorder:
        recorder = Recorder(path, lossless, self._on_recording)
        with self._between_steps:
            if self.driver and self.driver.running:
                recorder.begin(self._settings | {"mid_stream": True}, self._in_force.values())
            self._recorders = (*(each for each in self._recorders if not each.is_over), recorder)
        return recorder

    def flush(self) -> None:
        if isinstance(driver := self.driver, PushDriver):
            driver.flush()
            for recorder in self._recorders:
                recorder.flush()

    def hurry(self) -> None:
        """The program was told to end, so `close` must not wait out a backlog of phrases or of pictures to record."""
        self._is_hurried = True
        self._worker.hurry()

    def close(self) -> None:
        try:
            if driver := self.driver:
                driver.stop()
        finally:
            for recorder in self._recorders:
                if self._is_hurried:
                    recorder.hurry()
                recorder.stop()
        # The driver and the room refer to us and we to them, which would keep their networks until a collection.
        self._closed_origin, self._lost_before, self.driver = self.origin, self.dropped(0), None
        self._publish, self._recorders = lambda _: None, ()

    def _on_recording(self, state: str) -> None:
        """A healthy start is news only after a failure."""
        before, self._recording_state = self._recording_state, state
        if (driver := self.driver) and not before == state == "connected":
            driver.report("recording", state)

    def _on_words(self, words: Words) -> None:
        for recorder in self._recorders:
            recorder.add(words)

    def _on_step(self, step: Step) -> None:
        self._publish(step)
        with self._between_steps:
            if isinstance(step.item, HostState | Effort):
                self._in_force[getattr(step.item, "name", "effort")] = step.item
            elif step.is_last:
                self._in_force.clear()
            for recorder in self._recorders:
                recorder.step(step)
