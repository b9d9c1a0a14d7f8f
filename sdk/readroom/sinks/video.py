"""Writes a replay as a video, with its overlay."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2

from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.files import replacing
from readroom.core.items import Frame, Item
from readroom.core.state import Person
from readroom.sinks.overlay import draw

SHOWN_S = 1.5  # how long an event stays on screen
MIN_WIDTH, MAX_WIDTH = 480, 1920
TICK = Fraction(1, 1000)


class VideoWriter:
    """H.264 in MP4, without sound."""

    def __init__(self, path: Path) -> None:
        self._container = av.open(f"file:{path}", "w", format="mp4")
        self._stream = self._container.add_stream("h264", rate=30, options={"preset": "veryfast"})
        self._stream.codec_context.time_base = TICK
        self._recent: deque[Event] = deque(maxlen=6)
        self._pts = -1

    def add(self, item: Item, events: Sequence[Event], people: Sequence[Person]) -> None:
        self._recent.extend(event for event in events if event.phase != "end")
        if not isinstance(item, Frame) or item.bgr is None:
            return
        if self._pts < 0:
            scale = min(max(item.width, MIN_WIDTH), MAX_WIDTH) / item.width
            self._stream.width = 2 * round(item.width * scale / 2)
            self._stream.height = 2 * round(item.height * scale / 2)
        picture = draw(item.bgr, people, [event for event in self._recent if item.t - event.t < SHOWN_S], item.t)
        frame = av.VideoFrame.from_ndarray(cv2.resize(picture, (self._stream.width, self._stream.height)), "bgr24")
        frame.pts = self._pts = max(self._pts + 1, round(item.t / TICK))
        frame.time_base = TICK
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        if self._pts >= 0:
            self._container.mux(self._stream.encode(None))
        self._container.close()


@contextmanager
def video_writer(path: Path) -> Iterator[VideoWriter]:
    """The file appears when it is whole."""
    try:
        with replacing(path) as scratch:
            scratch.touch()  # fails now, and not after the replay
            with closing(VideoWriter(scratch)) as writer:
                yield writer
    except OSError as error:
        raise InputError(f"{path}: can't write the video ({error.strerror})") from None
