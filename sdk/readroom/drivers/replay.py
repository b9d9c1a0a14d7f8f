"""Feeds the engine everything, in time order."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Protocol

from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.items import Frame, Hop, Item, Sound
from readroom.core.time_of_day import ClockReading, RecordedClock
from readroom.core.trace import Trace
from readroom.drivers.driver import step_of
from readroom.engine.engine import Engine
from readroom.engine.models import Models
from readroom.engine.plan import Plan
from readroom.language.stage import Words
from readroom.recording.entries import Origin, StreamEnd
from readroom.recording.recorded_run import RecordedRun
from readroom.sinks.attached import Step
from readroom.sinks.video import video_writer
from readroom.sources.sequencer import Sequencer

LONGEST_PAUSE_S = 5.0  # in real time, a longer gap is cut to this


class Reader(Protocol):
    """Any kind of file that holds frames and sound with their capture times."""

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
    """One pass of frames and sound through a new engine. Iterating over it gives each step, and runs it."""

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


def steps(
    engine: Engine, pieces: Iterable[Frame | Sound], sequencer: Sequencer | None = None
) -> Iterator[tuple[Item, list[Event]]]:
    """Each item, and the events that it caused. The caller finishes the engine."""
    return ((item, engine.step(item)) for item in in_time_order(pieces, sequencer or Sequencer()))


class ReplayClock:
    """Keeps a replay to the pace of its recording."""

    def __init__(self) -> None:
        self._zero: float | None = None  # stream time 0, on the wall clock

    def wait_for(self, t: float) -> None:
        now = time.monotonic()
        self._zero = now - t if self._zero is None else min(self._zero, now + LONGEST_PAUSE_S - t)
        time.sleep(max(0, self._zero + t - now))


class Replay:
    """Runs a source through the engine, and paces, draws and publishes its steps."""

    def __init__(self, source: Source, new_engine: Callable[[], Engine], clock: RecordedClock) -> None:
        self.origin: float | None = None
        self._source, self._new_engine, self._clock = source, new_engine, clock
        self._engine: Engine | None = None

    def play(self, publish: Callable[[Step], bool], realtime: bool, video: str | PathLike[str] | None) -> None:
        """Stops early if `publish` returns false."""
        source, pace = self._source, ReplayClock()
        if video is not None and not source.has_picture:
            raise InputError(f"{source.path}: it has no picture to draw on; leave out the video")
        if video is not None and Path(video).exists() and Path(video).samefile(source.path):
            raise InputError(f"{video}: that is the clip itself; give another name for the video")
        with ExitStack() as cleanup:
            writer = None if video is None else cleanup.enter_context(video_writer(Path(video)))
            cleanup.callback(lambda: self._engine and publish(self._finish(self._engine)))
            made = self._recorded_steps(source) if isinstance(source, RecordedRun) else self._sequenced_steps(source)
            for step in cleanup.enter_context(closing(made)):
                if writer and step.item:
                    writer.add(step.item, step.events, step.people)
                if realtime and isinstance(step.item, Frame | Hop):
                    pace.wait_for(step.item.t)
                if not publish(step):
                    break

    def _sequenced_steps(self, media: Reader) -> Generator[Step, None, None]:
        engine = self._engine = self._new_engine()
        with closing(iter(media)) as pieces:
            for item, events in steps(engine, pieces, sequencer := Sequencer()):
                self.origin = sequencer.origin
                yield step_of(engine, item, events, self.origin)

    def _recorded_steps(self, run: RecordedRun) -> Generator[Step, None, None]:
        """Past the sequencer: the order is the one that the live engine saw."""
        with closing(iter(run)) as entries:
            is_first = True
            for entry in entries:
                engine = self._engine = self._engine or self._new_engine()
                if is_first and isinstance(entry, Frame | Hop):
                    engine.trace.start_t, is_first = entry.t if run.began_in_mid_stream else 0.0, False
                if isinstance(entry, Origin):
                    self.origin = entry.t
                elif isinstance(entry, ClockReading):
                    self._clock.reading = entry
                elif isinstance(entry, StreamEnd):
                    yield self._finish(engine)
                elif not isinstance(entry, Words):
                    yield step_of(engine, entry, engine.step(entry), self.origin)
                elif engine.language_stage and engine.language_stage.is_deaf:
                    engine.language_stage.add(entry)

    def _finish(self, engine: Engine) -> Step:
        self._engine = None
        return step_of(engine, None, engine.finish(), self.origin, True)
