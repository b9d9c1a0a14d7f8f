"""Writes a replay as a video, with landmarks and events drawn on it."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import av
import cv2

from readroom.core.events import Event
from readroom.core.items import Frame, Item
from readroom.core.outputs import FileKind, Output
from readroom.core.state import Person
from readroom.sinks.overlay import draw
from readroom.sources.tracks import open_container

EVENT_SHOWN_S = 1.5
MAX_EVENTS_SHOWN = 6
MIN_WIDTH_PX = 480  # so that the captions can be read
MAX_WIDTH_PX = 1920
TIME_BASE_S = Fraction(1, 1000)
# An FFmpeg that is built without its GPL parts has no x264, but every one has MPEG-4.
ENCODER_OPTIONS = {"libx264": {"preset": "veryfast"}, "mpeg4": {"qmax": "5"}}
COMMENT = "Landmarks and events drawn by readroom"


def _is_overlay_video(path: Path) -> bool:
    """Returns whether `VideoWriter` made this file. Editors copy the comment, so an added track counts as an edit."""
    with suppress(av.FFmpegError), open_container(f"file:{path}", format="mp4") as container:
        return container.metadata.get("comment") == COMMENT and len(container.streams) == 1
    return False


OVERLAY_VIDEO = FileKind("a video that readroom drew", _is_overlay_video)


class _DeferredErrors:
    """Wraps a file for FFmpeg, and keeps write errors from it: PyAV crashes when it closes an MP4 after one."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            unwritten = memoryview(data)
            while unwritten and not self._error:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            self._error = error
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def check(self) -> None:
        """Raises the first error that a write has met."""
        if self._error:
            raise self._error


class VideoWriter:
    """Encodes frames with their overlay as MP4, without sound. A failed write raises `OSError`."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = _DeferredErrors(file)
        self._container = av.open(self._file, "w", format="mp4")
        self._container.metadata["comment"] = COMMENT
        encoder = "libx264" if "libx264" in av.codecs_available else "mpeg4"
        self._stream: Any = self._container.add_stream(encoder, rate=30, options=dict(ENCODER_OPTIONS[encoder]))
        self._codec = self._stream.codec_context
        self._codec.time_base = TIME_BASE_S
        self._recent: deque[Event] = deque(maxlen=MAX_EVENTS_SHOWN)
        self._pts = -1

    def add(self, item: Item, events: Sequence[Event], people: Sequence[Person]) -> None:
        """Takes one step of the engine, and writes a frame if its input was a picture."""
        self._recent.extend(event for event in events if event.phase != "end")
        if not isinstance(item, Frame) or item.bgr is None:
            return
        if self._pts < 0:
            scale = min(max(item.width, MIN_WIDTH_PX), MAX_WIDTH_PX) / item.width
            self._codec.width = 2 * round(item.width * scale / 2)
            self._codec.height = 2 * round(item.height * scale / 2)
        picture = draw(item.bgr, people, [event for event in self._recent if item.t - event.t < EVENT_SHOWN_S], item.t)
        frame = av.VideoFrame.from_ndarray(cv2.resize(picture, (self._codec.width, self._codec.height)), "bgr24")
        frame.pts = self._pts = max(self._pts + 1, round(item.t / TIME_BASE_S))
        frame.time_base = TIME_BASE_S
        self._container.mux(self._stream.encode(frame))
        self._file.check()

    def close(self) -> None:
        """Writes the frames that the encoder still holds, and the index."""
        if self._pts >= 0:
            self._container.mux(self._stream.encode(None))
        self._container.close()
        self._file.check()


@contextmanager
def video_writer(path: Path, source: Path, force: bool) -> Iterator[VideoWriter]:
    """Yields a writer whose video appears at `path` once it is whole. `source` and `force` are as for `Output`."""
    output = Output(path, OVERLAY_VIDEO, [source], force)
    with output.writing() as scratch, scratch.open("wb", buffering=0) as file:
        writer = VideoWriter(file)
        try:
            yield writer
        finally:
            writer.close()
