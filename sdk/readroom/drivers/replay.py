"""Feeds the engine everything in a file, in time order."""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, Protocol

from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.items import Command, Frame, Hop, HostState, Item, Sound, Wakeup
from readroom.core.time_of_day import ClockReading, RecordedClock
from readroom.core.trace import Trace
from readroom.drivers.driver import step_of
from readroom.drivers.host_settings import HostSettings
from readroom.engine.engine import Engine
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.language.stage import Words
from readroom.recording.entries import Origin, StreamEnd
from readroom.recording.recorded_run import RecordedRun
from readroom.sinks.attached import Step
from readroom.sinks.video import video_writer
from readroom.sources.sequencer import Sequencer

LONGEST_GAP_S = 5.0  # in real time, a longer gap is cut to this


class Reader(Protocol):
    """Is any kind of file that holds frames and sound with their capture times."""

    path: Path

    @property
    def has_picture(self) -> bool: ...
    @property
    def damage(self) -> str | None:
        """What was wrong with the file, once it has been read to its end."""

    def __iter__(self) -> Generator[Frame | Sound, None, None]: ...
    def sounds(self) -> Iterator[Sound]: ...


Source = Reader | RecordedRun


class EngineRun:
    """Is one pass of frames and sound through a new engine. Iterating over it runs it, and gives each step."""

    def __init__(self, engine: Engine, pieces: Iterable[Frame | Sound], origin: float | None) -> None:
        self.engine = engine
        self._pieces, self._sequencer = pieces, Sequencer(origin)

    def __iter__(self) -> Iterator[Step]:
        """Yields a step for each frame and hop, and a last one, with no item, that ends the open events."""
        engine, sequencer = self.engine, self._sequencer
        for item in in_time_order(self._pieces, sequencer):
            yield step_of(engine, item, engine.step(item), sequencer.origin)
        yield step_of(engine, None, engine.finish(), sequencer.origin, is_last=True)

    def events(self) -> list[Event]:
        """Runs it to the end, and returns every event."""
        return [event for step in self for event in step.events]


def replay_pieces(
    plan: Plan,
    pieces: Iterable[Frame | Sound],
    models: Models | None = None,
    *,
    trace: Trace | None = None,
    origin: float | None = None,
) -> EngineRun:
    """Builds an engine and replays frames and sound through it, with no room, callbacks or threads.

    Args:
        plan: What to perceive.
        pieces: Frames and sound with their capture times, such as a `MediaFile`.
        models: Models that have been prepared for the plan, to share between runs. By default they are loaded here.
        trace: The trace to fill.
        origin: The capture time that is stream time 0: by default, that of the earliest piece.

    Example:
        >>> for step in replay_pieces(Plan.of(Options(cues=["nod"])), MediaFile("clip.mp4")):
        ...     print(step.people, step.events)
    """
    if models is None:
        models = Models(plan)
        models.prepare(plan)
    return EngineRun(models.engine(plan, trace=trace), pieces, origin)


def in_time_order(pieces: Iterable[Frame | Sound], sequencer: Sequencer) -> Iterator[Item]:
    """Yields the frames, and the sound cut into hops, merged in stream time."""
    for piece in pieces:
        sequencer.add(piece)
        while item := sequencer.pop():
            yield item
    sequencer.end_sound()
    while item := sequencer.pop(wait=False):
        yield item


class ReplayClock:
    """Keeps a replay to the pace of its recording."""

    def __init__(self) -> None:
        self._zero: float | None = None  # stream time 0, on the wall clock

    def wait_for(self, t: float) -> None:
        now = time.monotonic()
        self._zero = now - t if self._zero is None else min(self._zero, now + LONGEST_GAP_S - t)
        time.sleep(max(0, self._zero + t - now))


class Video(NamedTuple):
    """Names the video that a replay draws."""

    path: str | PathLike[str]
    force: bool = False
    """Whether it may replace a file that is not an earlier video of ours."""


class ReplayControl:
    """Carries the host's commands to a running replay, from any thread."""

    def __init__(self, is_paused: bool = False) -> None:
        self.commands: deque[Command] = deque([HostState(0.0, "paused", True)] if is_paused else [])
        self.is_stopped = False


class Replay:
    """Runs a source through the engine for a room, and paces, draws and publishes its steps."""

    def __init__(
        self, source: Source, new_engine: Callable[[], Engine], clock: RecordedClock, control: ReplayControl
    ) -> None:
        self.origin: float | None = None
        self._source, self._new_engine, self._clock, self._control = source, new_engine, clock, control
        self._engine: Engine | None = None
        self._host = HostSettings()  # what the host has commanded during this replay
        self._pace: ReplayClock | None = None
        self._t = 0.0  # of the last frame or hop, even one that a pause has dropped

    def play(self, publish: Callable[[Step], bool], realtime: bool, video: Video | None) -> None:
        """Plays the source to its end, or until `publish` returns false. Open events are ended in any case."""
        source, self._pace = self._source, ReplayClock() if realtime else None
        if video and not source.has_picture:
            raise InputError(f"{source.path}: it has no picture to draw on; leave out the video")
        with ExitStack() as cleanup:
            writer = cleanup.enter_context(video_writer(Path(video.path), source.path, video.force)) if video else None
            cleanup.callback(lambda: self._engine and publish(self._finish(self._engine)))
            made = self._recorded_steps(source) if isinstance(source, RecordedRun) else self._sequenced_steps(source)
            for step in cleanup.enter_context(closing(made)):
                if writer and step.item:
                    writer.add(step.item, step.events, step.people)
                if not publish(step):
                    break

    def _sequenced_steps(self, media: Reader) -> Generator[Step, None, None]:
        engine, sequencer = self._running_engine(), Sequencer()
        with closing(iter(media)) as pieces:
            for item in in_time_order(pieces, sequencer):
                if self._control.is_stopped:
                    return
                self.origin = sequencer.origin
                yield from self._steps(engine, item)

    def _recorded_steps(self, run: RecordedRun) -> Generator[Step, None, None]:
        """Yields the steps in the order in which the live engine took them, so no sequencer is needed."""
        with closing(iter(run)) as entries:
            is_first = True
            for entry in entries:
                if self._control.is_stopped:
                    return
                engine = self._running_engine()
                if is_first and isinstance(entry, Frame | Hop):
                    engine.trace.start_t, is_first = entry.t if run.began_in_mid_stream else 0.0, False
                if isinstance(entry, Origin):
                    self.origin = entry.t
                elif isinstance(entry, ClockReading):
                    self._clock.reading = entry
                elif isinstance(entry, StreamEnd):
                    yield self._finish(engine)
                elif not isinstance(entry, Words):
                    yield from self._steps(engine, entry)
                elif engine.language_stage and engine.language_stage.is_deaf and not self._host.is_on("paused"):
                    engine.language_stage.add(entry)

    def _steps(self, engine: Engine, item: Item | Wakeup) -> Iterator[Step]:
        """Yields the steps of the host's waiting commands, and then the item's, unless a pause drops it."""
        while self._control.commands:
            command = replace(self._control.commands.popleft(), t=self._t)
            self._host.update(command)
            yield step_of(engine, command, engine.step(command), self.origin)
        # A recording's own resume does not end a pause that the host asks for now.
        is_overruled = isinstance(item, HostState) and item.name == "paused" and self._host.is_on("paused")
        step = None
        if engine.takes(item) and not is_overruled:
            step = step_of(engine, item, engine.step(item), self.origin)
        if isinstance(item, Frame | Hop):
            self._t = item.t
            if self._pace:
                self._pace.wait_for(item.t)
        if step:
            yield step

    def _running_engine(self) -> Engine:
        """Returns the current engine. A recording of several watches needs a new one for each."""
        if self._engine is None:
            self._engine = self._new_engine()
            self._control.commands.extendleft(self._host.commands())
        return self._engine

    def _finish(self, engine: Engine) -> Step:
        self._engine = None
        return step_of(engine, None, engine.finish(), self.origin, is_last=True)
