"""Reads a camera, a stream, a GStreamer pipeline or a video file into a frame ring."""

import os
import re
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import av
import cv2
import numpy as np

from readroom._core import FrameRing
from readroom.core.errors import DeviceError, InputError
from readroom.core.items import Frame, check_size
from readroom.core.numeric import Image
from readroom.sources import gstreamer, picamera
from readroom.sources.display import Display
from readroom.sources.link import Link
from readroom.sources.tracks import choose_track, open_container

CameraName = int | str | os.PathLike[str]
RESOLUTION = (1280, 720)
FPS = 30
MAX_UNCOMPRESSED_PX = 640 * 480  # what USB 2 carries at full rate without compression
DRIVER_BUFFERS = 2  # more add latency, and with one V4L2 misses every other frame
TIMEOUT_S = 5.0
STREAM_OPTIONS = {"analyzeduration": "500000", "fpsprobesize": "0"}
RTSP_OPTIONS = STREAM_OPTIONS | {"rtsp_flags": "prefer_tcp"}
FROZEN_S = 5.0  # of pictures that are the same to the last bit, which a working sensor's noise rules out
MAX_REOPEN_AFTER_S = 300.0  # between reopenings of a frozen camera, which may only be in the dark
PERMISSIONS = {
    "darwin": "if macOS asks, allow it and start again; or see System Settings > Privacy & Security > Camera",
    "win32": "see Settings > Privacy & security > Camera",
}


class Camera(Link):
    """Keeps one camera open, and holds its newest frame, stamped with `time.monotonic` as it arrived."""

    def __init__(self, device: CameraName, resolution: tuple[int, int] = RESOLUTION) -> None:
        if isinstance(device, bool) or not isinstance(device, int | str | os.PathLike):
            raise InputError(f"camera must be a number, a path, a URL, a pipeline or None, not {type(device).__name__}")
        if not isinstance(resolution, tuple | list) or [type(side) for side in resolution] != [int, int]:
            raise InputError(f"resolution must be (width, height) in pixels, not {resolution!r}")
        check_size(*resolution)
        self._device = device if isinstance(device, int) else os.fspath(device)
        super().__init__("camera", safe_name(self._device))
        self._resolution = resolution
        self._reader = _reader_of(device, resolution)
        self._capture: Any = None  # opened ahead of the thread
        self._ring: FrameRing | None = None
        self._ring_pixels = self._dropped_before = 0
        self._is_finite = bool(self._reader and self._reader.is_finite)
        self._last: Image | None = None
        self._changed_at, self._reopen_after_s = 0.0, FROZEN_S

    @property
    def dropped(self) -> int:
        """How many frames were overwritten before they were taken."""
        return self._dropped_before + (self._ring.dropped if self._ring else 0)

    def start(self) -> None:
        if sys.platform == "darwin" and isinstance(self._device, int):
            self._capture = self._open()  # macOS asks for permission only if that is done on the main thread
        super().start()

    def refuse_if_no_such_file(self) -> None:
        """Raises `DeviceError` for a name that can only be a mistake. A device or a server may still come late."""
        device = self._device
        if self._reader or isinstance(device, int):
            return
        if not re.match(r"/dev/|\w[\w+]+:", device) and not os.path.exists(device):
            raise DeviceError(self._advice("it is no number, URL or file, nor picamera or a GStreamer pipeline"))

    def _advice(self, cause: str) -> str:
        if isinstance(self._reader, gstreamer.Pipeline):
            what = f"that it runs in {gstreamer.LAUNCHER}, with fakesink at its end"
        elif self._reader:
            what = "that `rpicam-hello --list-cameras` lists it, and the recipe in docs/hardware.md"
        elif "://" in str(self._device):
            what = "its address and password"
        else:
            permission = PERMISSIONS.get(sys.platform, "on Linux, the video group")
            what = f"that it is connected and not in use, and that you may read it ({permission})"
        return (
            f"can't open camera {self.name} ({cause}). Check {what}. To listen only, use camera=None or --camera none."
        )

    def _interrupt(self) -> None:
        if self._reader:
            self._reader.interrupt()

    def _read(self) -> list[Frame]:
        newest = self._ring.read() if self._ring else None
        return [Frame.of(*newest)] if newest else []

    def _connect(self) -> None:
        opened_at = time.monotonic()
        with closing(self._pictures()) as pictures:
            for bgr in pictures:
                now = time.monotonic()
                if self._stop.is_set():
                    return
                if not self._is_frozen(bgr, now):
                    self._write_to_ring(bgr, now)
                    continue
                self._delivered("frozen")
                if now - max(opened_at, self._changed_at + FROZEN_S) > self._reopen_after_s:
                    self._reopen_after_s = min(2 * self._reopen_after_s, MAX_REOPEN_AFTER_S)
                    return
        if self._is_finite and self._first_at:
            self._enter("ended")

    def _pictures(self) -> Generator[Image, None, None]:
        if self._reader:
            return self._reader.pictures()
        if isinstance(self._device, int) or self._device.startswith("/dev/"):
            return self._webcam_pictures()
        return self._stream_pictures(self._device)

    def _is_frozen(self, bgr: Image, now: float) -> bool:
        """Takes the next picture, and returns whether a live camera has sent the very same one for too long."""
        last, self._last = self._last, bgr
        is_same = last is not None and np.array_equal(last[::64], bgr[::64]) and np.array_equal(last, bgr)
        if self._is_finite or not is_same:
            self._changed_at, self._reopen_after_s = now, FROZEN_S
        return now - self._changed_at > FROZEN_S

    def _write_to_ring(self, bgr: Image, t: float) -> None:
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

    def _open(self) -> Any:
        with _quietly():
            return cv2.VideoCapture(self._device)

    def _webcam_pictures(self) -> Generator[Image, None, None]:
        """Yields the pictures of a local device, through OpenCV."""
        capture, self._capture = self._capture or self._open(), None
        try:
            if not capture.isOpened():
                raise DeviceError("it is missing or busy")
            width, height = self._resolution
            if width * height > MAX_UNCOMPRESSED_PX:
                capture.set(cv2.CAP_PROP_FOURCC, int.from_bytes(b"MJPG", "little"))
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, width)  # a camera takes the nearest mode that it has
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, height)
            capture.set(cv2.CAP_PROP_FPS, FPS)
            capture.set(cv2.CAP_PROP_BUFFERSIZE, DRIVER_BUFFERS)
            while (read := capture.read())[0]:
                yield read[1]
        finally:
            capture.release()

    def _stream_pictures(self, address: str) -> Generator[Image, None, None]:
        """Yields the pictures of a URL or a file, through PyAV. A file's come at its own pace.

        OpenCV's copy of FFmpeg would print the address with its password, and can't be silenced once it is loaded.
        """
        options = RTSP_OPTIONS if address.lower().startswith("rtsp") else STREAM_OPTIONS
        with (
            av.logging.Capture() as messages,  # this thread's, in case the host has turned FFmpeg's log on
            open_container(address, container_options=options, timeout=TIMEOUT_S) as source,
        ):
            if (stream := choose_track(source, "video")) is None:
                raise DeviceError("it has no picture")
            display = Display(stream)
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
                    bgr, now = display.show(frame), time.monotonic()
                    if self._is_finite:  # it would arrive as fast as it can be read
                        gap_s = step_s if stamp is None or frame.time is None else frame.time - stamp
                        shown_at, stamp = max(shown_at + min(max(gap_s, 0), 1), now - 1), frame.time
                        self._stop.wait(shown_at - now)
                    else:
                        shown_at = now
                    yield bgr


def _reader_of(device: CameraName, resolution: tuple[int, int]) -> gstreamer.Pipeline | picamera.PiCamera | None:
    """Returns the reader for a ribbon camera or a pipeline, or None for any other camera."""
    if not isinstance(device, str):
        return None
    if ribbon := picamera.NAME.fullmatch(device):
        return picamera.PiCamera(int(ribbon[1] or 0), resolution, FPS)
    return gstreamer.Pipeline(device) if gstreamer.is_pipeline(device) else None


def safe_name(device: int | str) -> str:
    """Returns a camera's name for messages.

    Of a URL it shows only the scheme, host and port, since cameras take passwords before the host, in the path and in
    the query.
    """
    if picamera.NAME.fullmatch(str(device)):
        return str(device)
    if gstreamer.is_pipeline(str(device)):
        return gstreamer.name_of(str(device))
    scheme, slashes, rest = str(device).partition("://")
    if not slashes:
        return "..." if re.search(r"[@?=]|\w\w:", scheme) and not os.path.exists(scheme) else scheme
    login, _, address = rest.rpartition("@")
    host = re.match(r"([\w.-]+|\[[\da-fA-F:]+\])(:\d+)?(?=[/?#]|$)", address)
    is_clear = not re.search(r"[/?#]", login)  # otherwise either side of the @ may be part of a password
    return (scheme if re.fullmatch(r"[\w+]+", scheme) else "...") + "://" + (host[0] if host and is_clear else "...")


@contextmanager
def _quietly() -> Iterator[None]:
    """Silences OpenCV, which logs each back end that it tries."""
    logging = cv2 if hasattr(cv2, "setLogLevel") else cv2.utils.logging
    level = logging.getLogLevel()
    logging.setLogLevel(0)
    try:
        yield
    finally:
        logging.setLogLevel(level)
