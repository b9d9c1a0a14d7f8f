"""Reads a Raspberry Pi's ribbon camera, through the system's Picamera2."""

import re
from collections.abc import Generator
from contextlib import closing, suppress
from typing import Any

import numpy as np

from readroom.core.errors import DeviceError
from readroom.core.numeric import Image

NAME = re.compile(r"picamera(?::(\d+))?")
"""Matches the camera's name, which ends in its number on a board that has two."""
BUFFERS = 4
MIN_UNCROPPED_SHARE = 0.95  # of the width that the widest mode sees


class PiCamera:
    """Reads one ribbon camera, which is opened anew for each call of `pictures`."""

    is_finite = False

    def __init__(self, number: int, resolution: tuple[int, int], fps: int) -> None:
        self._number, self._resolution, self._fps = number, tuple(resolution), fps
        self._camera: Any = None

    def pictures(self) -> Generator[Image, None, None]:
        """Yields BGR pictures until it is closed. Raises `DeviceError` if the camera can't be opened."""
        picamera2 = _library()
        try:
            camera = picamera2.Picamera2(self._number)
        except (IndexError, RuntimeError):  # which of them depends on its release
            raise DeviceError("it is missing or busy") from None
        with closing(camera):
            # libcamera names a format from its last byte, so this one is BGR in memory.
            streams: dict[str, Any] = {"main": {"size": self._resolution, "format": "RGB888"}}
            if mode := self._uncropped(getattr(camera, "sensor_modes", [])):
                streams["raw"] = {"size": mode["size"]}
            camera.configure(camera.create_video_configuration(**streams, buffer_count=BUFFERS))
            camera.start()
            self._camera = camera
            try:
                while True:
                    yield np.ascontiguousarray(camera.capture_array())
            finally:
                self._camera = None
                camera.stop()

    def interrupt(self) -> None:
        """Cancels a capture that is under way, which with a loose cable would never return."""
        with suppress(AttributeError):  # it is not open, or its release is too old to cancel
            self._camera.cancel_all_and_flush()

    def _uncropped(self, modes: list[dict[str, Any]]) -> dict[str, Any] | None:
        """Returns the best sensor mode that sees the whole width, or None if the modes don't say.

        Left to itself, libcamera serves a small picture from the sensor's middle, and `fov_deg` would be wrong.
        """
        modes = [mode for mode in modes if "crop_limits" in mode and round(mode["fps"]) >= self._fps]
        widest = max((mode["crop_limits"][2] for mode in modes), default=0)
        whole = [mode for mode in modes if mode["crop_limits"][2] >= MIN_UNCROPPED_SHARE * widest]
        width, height = self._resolution

        def rank(mode: dict[str, Any]) -> tuple[int, float, int]:
            """Prefers enough pixels, then enough of the sensor's height for this shape, then the fewest pixels."""
            *_, across, down = mode["crop_limits"]
            return max(0, width - mode["size"][0]), max(0, round(height / width - down / across, 2)), mode["size"][0]

        return min(whole, key=rank, default=None)


def _library() -> Any:
    """Imports Picamera2, or raises a `DeviceError` that says how to get it."""
    try:
        import picamera2
    except ModuleNotFoundError as error:
        raise DeviceError(
            f"{error.name} is not in this environment: apt install python3-picamera2, "
            "and make the environment with --system-site-packages"
        ) from None
    except (ImportError, ValueError) as error:  # "numpy.dtype size changed" is a ValueError
        is_numpy = "numpy" in str(error).lower()
        raise DeviceError(
            f"Picamera2 was not built for NumPy {np.__version__}: install the major release that the system has"
            if is_numpy
            else f"Picamera2 can't be loaded: {error}"
        ) from None
    return picamera2
