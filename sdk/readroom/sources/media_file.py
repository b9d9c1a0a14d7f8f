"""Reads a video, a sound file or a still, with its real timestamps."""

import heapq
import math
import os
import warnings
from collections.abc import Generator, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from readroom.core.arrays import Image
from readroom.core.errors import InputError, MediaWarning
from readroom.core.items import Frame, Sound, check_rate, check_size
from readroom.sources.framer import resampler

TEXT_FORMATS = ("tty", "bin", "xbin", "adf", "idf")  # FFmpeg would draw these as video
RESTART_S = 0.5  # a timestamp this far back is a new start, as in files joined end to end
SHORTFALL_S = 0.5  # ending this much before the declared length means that the file is cut off
TURNS = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}
Piece = Frame | Sound


class MediaFile:
    """Raises `InputError` when it is made, if the file can't be used at all."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"expected the path of a media file, not {type(path).__name__}")
        self.path = Path(path)
        self._damage: str | None = None
        self._end_t = -math.inf
        with self._open() as container:
            covers = av.stream.Disposition.attached_pic
            videos = [each for each in container.streams.video if each.codec_context and not each.disposition & covers]
            videos = [each for each in videos if each.width]
            sounds = [each for each in container.streams.audio if each.codec_context]
            if container.format.name in TEXT_FORMATS or not (videos or sounds):
                raise self._error("not a media file: it holds no picture or sound")
            self._video = videos[0].index if videos else None
            self._audio = sounds[0].index if sounds else None
            self.has_picture, self.has_sound = bool(videos), bool(sounds)
            try:
                if videos:
                    check_size(videos[0].width, videos[0].height)
                if sounds and sounds[0].rate:
                    check_rate(sounds[0].rate)
            except InputError as error:
                raise self._error(str(error)) from None
            self._is_image = container.format.name == "image2" or container.format.name.endswith("_pipe")
            self._declared_s = (container.duration or 0) / av.time_base

    def __iter__(self) -> Generator[Piece, None, None]:
        """Pictures and sound in time order. Each has its own reader, so bad interleaving costs no memory."""
        first_t = None
        streams: list[Iterator[Piece]] = [self.sounds(), self._pictures()]
        for piece in heapq.merge(*streams, key=lambda piece: piece.t):
            first_t = piece.t if first_t is None else first_t
            yield piece
        if first_t is None:
            raise self._error(f"nothing in it could be decoded ({self._damage or 'not a media file, or cut off'})")
        read_s = self._end_t - first_t
        # Some containers count their length from zero, and others from their first timestamp.
        if max(read_s, self._end_t) < self._declared_s - SHORTFALL_S or self._is_short_riff():
            self._damage = "it ends before its declared length"
        if self._damage:
            message = f"{self.path}: damaged or cut off ({self._damage}); using the {read_s:.1f} s that could be read"
            warnings.warn(message, MediaWarning, stacklevel=2)

    def _error(self, cause: str) -> InputError:
        return InputError(f"{self.path}: {cause}")

    def _open(self) -> Any:
        if not self.path.is_file():
            raise self._error("a folder, not a media file" if self.path.is_dir() else "no such file; check the path")
        if self.path.stat().st_size == 0:
            raise self._error("the file is empty")
        try:
            # Only local files, so that a playlist can't make us fetch anything; and no % patterns in the name.
            options = {"protocol_whitelist": "file", "pattern_type": "none"}
            return av.open(f"file:{self.path}", container_options=options, metadata_errors="ignore")
        except OSError as error:
            raise self._error(f"can't be read ({error.strerror})") from None
        except av.FFmpegError:
            raise self._error("not a media file, or cut off before its index; give a video, sound or image") from None

    def _is_short_riff(self) -> bool:
        """FFmpeg takes the length of WAV and AVI from the file's size, which hides a cut."""
        with self.path.open("rb") as file:
            header = file.read(8)
        return header[:4] == b"RIFF" and self.path.stat().st_size < int.from_bytes(header[4:], "little") < 2**31 - 2**16

    def _decode(self, index: int) -> Iterator[tuple[Any, Any]]:
        """Each frame and its stream. A damaged packet is skipped."""
        with self._open() as container:
            stream = container.streams[index]
            stream.codec_context.thread_count = 1
            try:
                for packet in container.demux(stream):
                    if packet.is_corrupt and container.format.name != "wav":
                        self._damage = "a packet is incomplete"
                    try:
                        frames = packet.decode()
                    except av.FFmpegError as error:
                        self._damage, frames = error.strerror, []
                    yield from ((frame, stream) for frame in frames)
            except av.FFmpegError as error:
                self._damage = error.strerror

    def _pictures(self) -> Iterator[Frame]:
        if self._video is None:
            return
        decoded, converter = self._decode(self._video), VideoReformatter()
        if (first := next(decoded, None)) is None:
            return
        only = upright(*first, converter)  # now, since looking for a second frame may close the file
        if (second := next(decoded, None)) is None:
            self._end_t = max(self._end_t, first[0].time or 0.0)
            bgr = _read_image(self.path) if self._is_image else None
            yield Frame.of(only if bgr is None else bgr, first[0].time or 0.0, still=True)
            return
        clock = _Clock()
        for frame, stream in chain([first, second], decoded):
            step_s = 1 / float(stream.guessed_rate or stream.average_rate or 25)
            t = clock.read(frame.time, step_s)
            shown_s = float((frame.duration or 0) * (frame.time_base or 0)) if hasattr(frame, "duration") else 0
            self._end_t = max(self._end_t, t + max(step_s, shown_s))
            yield Frame.of(upright(frame, stream, converter), t)

    def sounds(self) -> Iterator[Sound]:
        if self._audio is None:
            return
        clock, step_s, converter, form = _Clock(), 0.0, None, None
        for frame, _ in self._decode(self._audio):
            if converter is None or form != (frame.format.name, frame.layout.name, frame.sample_rate):
                converter, form = resampler("flt"), (frame.format.name, frame.layout.name, frame.sample_rate)
            t = clock.read(frame.time, step_s)
            step_s = frame.samples / frame.sample_rate
            self._end_t = max(self._end_t, t + step_s)
            for floats in converter.resample(frame):
                samples = np.nan_to_num(floats.to_ndarray().reshape(floats.samples, -1)).clip(-16, 16)
                yield Sound(t, samples.mean(axis=1), frame.sample_rate)


class _Clock:
    """Makes timestamps that are missing, repeated or backward go forward."""

    def __init__(self) -> None:
        self._stamp: float | None = None
        self._t: float | None = None
        self._offset = 0.0

    def read(self, stamp: float | None, step_s: float) -> float:
        if self._t is None:
            t = stamp or 0.0
        elif stamp is None or stamp == self._stamp:
            t = self._t + step_s
        else:
            if self._stamp is not None and stamp < self._stamp - RESTART_S:
                self._offset = self._t + step_s - stamp
            t = stamp + self._offset
            if t <= self._t:
                t = self._t + 0.9 * step_s  # short of a step, so that the real timestamps catch up
        self._stamp, self._t = stamp, t
        return t


def upright(frame: Any, stream: Any, converter: VideoReformatter) -> Image:
    """The reader owns `converter`. PyAV's own keeps a pool of threads for good, on which a forked child would wait."""
    bgr = converter.reformat(frame, format="bgr24").to_ndarray()
    aspect = float(stream.sample_aspect_ratio or 1)
    if aspect != 1 and 0.2 <= aspect <= 5:
        bgr = cv2.resize(bgr, (round(frame.width * aspect), frame.height))
    turn = TURNS.get(round(frame.rotation / 90) % 4 * 90)
    return np.ascontiguousarray(bgr) if turn is None else cv2.rotate(bgr, turn)


def _read_image(path: Path) -> Image | None:
    """OpenCV applies every EXIF orientation, but only when it also drops the alpha channel."""
    content = np.fromfile(path, np.uint8)
    bgr, stored = cv2.imdecode(content, cv2.IMREAD_COLOR), cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
    if bgr is not None and stored.shape[2:] == (4,) and np.array_equal(stored[..., :3], bgr):
        opacity = stored[..., 3:] / 255
        return np.round(bgr * opacity + 128 * (1 - opacity)).astype(np.uint8)
    return bgr
