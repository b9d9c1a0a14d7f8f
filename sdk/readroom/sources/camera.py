"""A camera, a stream or a video file, read into a frame ring."""

import os
import re
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress

import av
import cv2
import numpy as np

from readroom._core import FrameRing
from readroom.core.arrays import Image
from readroom.core.errors import DeviceError, InputError
from readroom.core.items import Frame, check_size
from readroom.sources.link import Link
from readroom.sources.media_file import upright

CameraName = int | str | os.PathLike[str]
RESOLUTION, FPS = (1280, 720), 30
MOST_RAW_PIXELS = 640 * 480  # what USB 2 carries at full rate without compression
DRIVER_BUFFERS = 2  # more add latency, and with one V4L2 misses every other frame
TIMEOUT_S = 5.0
STREAM_OPTIONS = {"rtsp_flags": "prefer_tcp", "analyzeduration": "500000", "fpsprobesize": "0"}
FROZEN_S = 5.0  # of pictures that are the same to the last bit, which a working sensor's noise rules out
LONGEST_THAW_S = 300.0  # between reopenings of a frozen camera, which may only be in the dark


class Camera(Link):
    """Frames are stamped with `time.monotonic` as they arrive."""

    def __init__(self, device: CameraName, resolution: tuple[int, int] = RESOLUTION) -> None:
        if isinstance(device, bool) or not isinstance(device, int | str | os.PathLike):
            raise InputError(f"camera must be a number, a path, a stream URL or None, not {type(device).__name__}")
        if not isinstance(resolution, tuple | list) or [type(side) for side in resolution] != [int, int]:
            raise InputError(f"resolution must be (width, height) in pixels, not {resolution!r}")
        check_size(*resolution)
        self._device = device if isinstance(device, int) else os.fspath(device)
        super().__init__("camera", safe_name(self._device))
        self._resolution = resolution
        self._ring: FrameRing | None = None
        self._ring_pixels = self._dropped_before = 0
        self._is_finite = False
        self._last: Image | None = None
        self._changed_at, self._thaw_s = 0.0, FROZEN_S

    @property
    def dropped(self) -> int:
        return self._dropped_before + (self._ring.dropped if self._ring else 0)

    def refuse_if_no_such_file(self) -> None:
        """Devices and servers come late. A name that is neither is a mistake."""
        device = self._device
        if isinstance(device, str) and not re.match(r"/dev/|\w[\w+]+:", device) and not os.path.exists(device):
            raise DeviceError(self._advice("it is no number, URL or file"))

    def _advice(self, cause: str) -> str:
        is_url = isinstance(self._device, str) and "://" in self._device
        local = "that it is connected and not in use, and that you may read it (on Linux, the video group)"
        return (
            f"can't open camera {self.name} ({cause}). Check {'its address and password' if is_url else local}. "
            "To listen only, use camera=None or --camera none."
        )

    def _read(self) -> list[Frame]:
        newest = self._ring.read() if self._ring else None
        return [Frame.of(*newest)] if newest else []

    def _connect(self) -> None:
        device, opened_at = self._device, time.monotonic()
        is_local = isinstance(device, int) or device.startswith("/dev/")
        with closing(self._captured() if is_local else self._decoded(str(device))) as pictures:
            for bgr in pictures:
                now = time.monotonic()
                if self._stop.is_set():
                    return
                if not self._is_frozen(bgr, now):
                    self._hand_over(bgr, now)
                    continue
                self._delivered("frozen")
                if now - max(opened_at, self._changed_at + FROZEN_S) > self._thaw_s:
                    self._thaw_s = min(2 * self._thaw_s, LONGEST_THAW_S)
                    return
        if self._is_finite and self._first_at:
            self._enter("ended")

    def _is_frozen(self, bgr: Image, now: float) -> bool:
        last, self._last = self._last, bgr
        is_same = last is not None and np.array_equal(last[::64], bgr[::64]) and np.array_equal(last, bgr)
        if self._is_finite or not is_same:
            self._changed_at, self._thaw_s = now, FROZEN_S
        return now - self._changed_at > FROZEN_S

    def _hand_over(self, bgr: Image, t: float) -> None:
        height, width = bgr.shape[:2]
        if self._ring is None or height * width > self._ring_pixels:
            try:
                check_size(width, height)
            except InputError as error:
                raise DeviceError(str(error)) from None
            self._ring_pixels = height * width
            self._dropped_before, self._ring = self.dropped, FrameRing(self._ring_pixels)
        self._delivered()
        self._ring.write(bgr, t)
        self.on_news()

    def _captured(self) -> Generator[Image, None, None]:
        with _quietly():
            capture = cv2.VideoCapture(self._device)
        try:
            if not capture.isOpened():
                raise DeviceError("it is missing or busy")
            width, height = self._resolution
            if width * height > MOST_RAW_PIXELS:
                capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)  # a camera takes the nearest mode that it has
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
            capture.set(cv2.CAP_PROP_FPS, FPS)
            capture.set(cv2.CAP_PROP_BUFFERSIZE, DRIVER_BUFFERS)
            while (read := capture.read())[0]:
                yield read[1]
        finally:
            capture.release()

    def _decoded(self, address: str) -> Generator[Image, None, None]:
        """Not through OpenCV, whose copy of FFmpeg prints addresses, and can't be told not to once it is loaded."""
        with (
            av.logging.Capture() as messages,  # this thread's, in case the host has turned FFmpeg's log on
            av.open(address, container_options=STREAM_OPTIONS, timeout=TIMEOUT_S, metadata_errors="ignore") as source,
        ):
            if not source.streams.video:
                raise DeviceError("it has no picture")
            stream, converter = source.streams.video[0], av.video.reformatter.VideoReformatter()
            stream.codec_context.thread_count = 1
            self._is_finite = bool(source.duration) or os.path.isfile(address)
            shown_at, step_s, stamp = time.monotonic(), 1 / float(stream.guessed_rate or FPS), None
            for packet in source.demux(stream):
                messages.clear()
                if self._stop.is_set() or time.monotonic() - shown_at > 2 * TIMEOUT_S:
                    raise DeviceError("nothing in it can be decoded")
                frames = []
                with suppress(av.FFmpegError):  # a damaged packet, or one from before the first key frame
                    frames = packet.decode()
                for frame in frames:
                    bgr, now = upright(frame, stream, converter), time.monotonic()
                    if self._is_finite:  # it would arrive as fast as it can be read
                        gap_s = step_s if stamp is None or frame.time is None else frame.time - stamp
                        shown_at, stamp = max(shown_at + min(max(gap_s, 0), 1), now - 1), frame.time
                        self._stop.wait(shown_at - now)
                    else:
                        shown_at = now
                    yield bgr


def safe_name(device: int | str) -> str:
    """Of a URL, only the scheme, host and port: cameras take passwords before the host, in the path and the query."""
    scheme, slashes, rest = str(device).partition("://")
    if not slashes:
        return "..." if re.search(r"[@?=]|\w\w:", scheme) and not os.path.exists(scheme) else scheme
    login, _, address = rest.rpartition("@")
    host = re.match(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?(?=[/?#]|$)", address)
    is_clear = not re.search(r"[/?#]", login)  # otherwise either side of the @ may be part of a password
    return (scheme if re.fullmatch(r"[\w+]+", scheme) else "...") + "://" + (host[0] if host and is_clear else "...")


@contextmanager
def _quietly() -> Iterator[None]:
    """OpenCV logs each back end that it tries."""
    logging = cv2 if hasattr(cv2, "setLogLevel") else cv2.utils.logging
    level = logging.getLogLevel()
    logging.setLogLevel(0)
    try:
        yield
    finally:
        logging.setLogLevel(level)
