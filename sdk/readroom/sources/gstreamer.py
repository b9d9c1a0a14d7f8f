"""Reads pictures from a GStreamer pipeline, which is how a Jetson's CSI camera is read.

It runs in `gst-launch-1.0`: OpenCV's wheels are built without GStreamer, and a process can be ended when it hangs.
"""

import math
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from typing import IO

import numpy as np

from readroom.core.errors import DeviceError, InputError
from readroom.core.items import check_size
from readroom.core.numeric import Image

LAUNCHER = "gst-launch-1.0"
GRACE_S = 2.0  # to release the camera, before the process is killed
ENDING = "videoconvert ! videoscale ! video/x-raw,format=BGR,pixel-aspect-ratio=1/1 ! fdsink name=readroom"
APPSINK = re.compile(r"""(?<=!)\s*appsink\b(\s+[\w-]+\s*=\s*("[^"]*"|'[^']*'|\S+))*""")
CAPS_LINE = re.compile(r"readroom\.GstPad:sink: caps = (?=.*\bwidth=\(int\)(\d+))(?=.*\bheight=\(int\)(\d+))")
ERROR_LINE = re.compile(
    r"ERROR: (?:from element \S*:(?P<element>\S+): )?(?P<cause>.*)|WARNING: erroneous pipeline: (.*)"
)
PRIVATE_PROPERTY = re.compile(r"[\w-]*(?:pw|pass|key|token|secret|user|header)[\w-]*=(.+)")


def is_pipeline(text: str) -> bool:
    """Returns whether a camera's name is a pipeline: elements joined by `!`, or a source element alone."""
    return bool(re.match(r"(?s)\s*[a-z][\w-]*(src(\s|$)|(\s[^!]*)?!\s*['\"a-z])", text)) and not os.path.exists(text)


def name_of(description: str) -> str:
    """Returns a name for messages. It shows only the first element, since the rest may hold a password."""
    return re.split(r"[\s!]", description.strip())[0] + " ! ..."


class Pipeline:
    """Runs a pipeline that ends in an `appsink`, as OpenCV takes one, or in no sink."""

    def __init__(self, description: str) -> None:
        if sys.platform == "win32":
            raise InputError("a GStreamer pipeline can't be the camera on Windows; give a number or a stream URL")
        sink = APPSINK.search(description)
        before, after = (description[: sink.start()], description[sink.end() :]) if sink else (f"{description} !", "")
        try:
            self._before, self._after = shlex.split(before), shlex.split(after)
        except ValueError:
            raise InputError(f"the camera's pipeline {name_of(description)} has a quote that is not closed") from None
        self._is_paced = not (sink and re.search(r"\ssync\s*=\s*(false|no|0)\b", sink[0], re.IGNORECASE))
        self.is_finite = bool(re.search(r"\bfilesrc\b|\bfile://|\bnum-buffers\s*=\s*\d", description))
        """Whether the pipeline is meant to end. Any other that ends has lost its source."""
        self._process: subprocess.Popen[str] | None = None

    def pictures(self) -> Generator[Image, None, None]:
        """Starts the pipeline, and yields its BGR pictures. Raises `DeviceError` if it fails."""
        reading, writing = os.pipe()
        with open(reading, "rb") as pipe:
            try:
                process = self._process = self._launch(writing)
            finally:
                os.close(writing)
            launcher_log = _LauncherLog(process)
            try:
                launcher_log.has_size.wait()
                if launcher_log.size:
                    yield from _frames(pipe, *launcher_log.size, launcher_log)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GRACE_S)
            finally:
                self.interrupt()
                pipe.close()
                process.wait()
                launcher_log.join()
        if process.returncode or launcher_log.cause:
            raise DeviceError(self._without_secrets(launcher_log.cause) or "GStreamer stopped")

    def interrupt(self) -> None:
        """Asks the process to stop, and kills it if it has not after `GRACE_S`."""
        process, self._process = self._process, None
        if process and process.poll() is None:
            process.send_signal(signal.SIGINT)
            killer = threading.Timer(GRACE_S, process.kill)
            killer.daemon = True
            killer.start()

    def _launch(self, descriptor: int) -> "subprocess.Popen[str]":
        """Starts the process, with the pictures going to `descriptor`, since NVIDIA's elements print to stdout."""
        ending = [*ENDING.split(), f"fd={descriptor}", f"sync={str(self._is_paced).lower()}"]
        try:
            return subprocess.Popen(
                [LAUNCHER, "--verbose", "--no-fault", *self._before, *ending, *self._after],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                errors="replace",
                env=os.environ | {"LC_ALL": "C.UTF-8"},
                pass_fds=[descriptor],
                restore_signals=False,  # so that a closed pipe is an error, after which it releases the camera
                start_new_session=True,
            )
        except FileNotFoundError:
            raise DeviceError(f"{LAUNCHER} is not installed: apt install gstreamer1.0-tools") from None

    def _without_secrets(self, text: str) -> str:
        """Returns an error's text without addresses, passwords and keys."""
        for word in self._before + self._after:
            if private := PRIVATE_PROPERTY.fullmatch(word):
                text = text.replace(private[1], "...")
        return re.sub(r"[^\s\"]*(://|@)[^\s\"]*", "...", text).rstrip(". ")


class _LauncherLog(threading.Thread):
    """Reads what the launcher prints, for the size of the pictures and for its first error."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        super().__init__(name="readroom gstreamer", daemon=True)
        self.size: tuple[int, int] | None = None
        self.cause = ""
        self.has_size = threading.Event()
        """Set once the size is known, or once it is clear that none will come."""
        self._lines = process.stdout
        self.start()

    def run(self) -> None:
        assert self._lines
        with self._lines:
            for line in self._lines:
                if caps := CAPS_LINE.search(line):
                    self.size = int(caps[1]), int(caps[2])
                    self.has_size.set()
                elif not self.cause and (found := ERROR_LINE.search(line)):
                    self.cause = ": ".join(part for part in found.groups() if part)
        self.has_size.set()


def _frames(pipe: IO[bytes], width: int, height: int, launcher_log: _LauncherLog) -> Generator[Image, None, None]:
    """Yields the raw pictures that come through the pipe."""
    try:
        check_size(width, height)
    except InputError as error:
        raise DeviceError(str(error)) from None
    stride = 4 * math.ceil(3 * width / 4)  # GStreamer pads each row to four bytes
    while len(data := pipe.read(height * stride)) == height * stride:
        if launcher_log.size != (width, height):
            raise DeviceError("its pictures changed size")
        rows = np.frombuffer(data, np.uint8).reshape(height, stride)
        yield np.ascontiguousarray(rows[:, : 3 * width]).reshape(height, width, 3)
