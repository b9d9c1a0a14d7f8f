"""Feeds the engine everything, in time order."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from os import PathLike
from pathlib import Path
from typing import Generic, TypeVar

from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.items import Frame, Hop, Item, Sound
from readroom.drivers.driver import step_of
from readroom.pipeline.engine import Engine
from readroom.sinks.attached import Step
from readroom.sinks.video import video_writer
from readroom.sources.sequencer import Sequencer
from readroom.sources.stream import Source, Stream

S = TypeVar("S", bound=Source)
LONGEST_PAUSE_S = 5.0  # in real time, a longer gap is cut to this


def steps(
    engine: Engine, pieces: Iterable[Frame | Sound], sequencer: Sequencer | None = None
) -> Iterator[tuple[Item, list[Event]]]:
    """Each item, and the events that it caused. The caller finishes the engine."""
    sequencer = sequencer or Sequencer()
    for piece in pieces:
        sequencer.add(piece)
        while item := sequencer.pop():
            yield item, engine.step(item)
    sequencer.end_sound()
    while item := sequencer.pop(wait=False):
        yield item, engine.step(item)


class Pace:
    """Keeps a replay to the pace of its recording."""

    def __init__(self) -> None:
        self._zero: float | None = None  # stream time 0, on the wall clock

    def wait_for(self, t: float) -> None:
        now = time.monotonic()
        self._zero = now - t if self._zero is None else min(self._zero, now + LONGEST_PAUSE_S - t)
        time.sleep(max(0, self._zero + t - now))


class Replay(Generic[S]):
    """Paces, draws and publishes the steps that a subclass makes of its source."""

    def __init__(
        self, new_engine: Callable[[], Engine], source: S, realtime: bool, video: str | PathLike[str] | None
    ) -> None:
        self.origin: float | None = None
        self._new_engine, self._source, self._pace = new_engine, source, Pace() if realtime else None
        self._engine: Engine | None = None
        self._video = None if video is None else Path(video)
        if self._video and not source.has_picture:
            raise InputError(f"{source.path}: it has no picture to draw on; leave out the video")
        if self._video and self._video.exists() and self._video.samefile(source.path):
            raise InputError(f"{video}: that is the clip itself; give another name for the video")

    def play(self, publish: Callable[[Step], bool]) -> None:
        """Stops early if `publish` returns false."""
        with ExitStack() as cleanup:
            writer = cleanup.enter_context(video_writer(self._video)) if self._video else None
            cleanup.callback(lambda: self._engine and publish(self._finish(self._engine)))
            for step in cleanup.enter_context(closing(self._steps())):
                if writer and step.item:
                    writer.add(step.item, step.events, step.people)
                if self._pace and isinstance(step.item, Frame | Hop):
                    self._pace.wait_for(step.item.t)
                if not publish(step):
                    break

    def _steps(self) -> Generator[Step, None, None]:
        raise NotImplementedError

    def _finish(self, engine: Engine) -> Step:
        self._engine = None
        return step_of(engine, None, engine.finish(), self.origin, True)


class StreamReplay(Replay[Stream]):
    def _steps(self) -> Generator[Step, None, None]:
        engine = self._engine = self._new_engine()
        with closing(iter(self._source)) as pieces:
            for item, events in steps(engine, pieces, sequencer := Sequencer()):
                self.origin = sequencer.origin
                yield step_of(engine, item, events, self.origin)
