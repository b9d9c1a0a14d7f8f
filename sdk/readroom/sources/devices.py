"""Opens the camera and the microphone of one watch."""

import time
from collections.abc import Callable

from readroom.core.errors import DeviceError, InputError
from readroom.core.items import Frame, Sound
from readroom.sources.camera import RESOLUTION, Camera, CameraName
from readroom.sources.channels import Channels
from readroom.sources.link import Change
from readroom.sources.microphone import Microphone

OPENING_POLL_S = 0.01


class Devices:
    """Holds a camera and a microphone, either of which may be None. One that is missing is tried again and again.

    It raises `DeviceError` if neither opens, unless it is told to `wait` for them.
    """

    def __init__(
        self,
        camera: CameraName | None,
        microphone: int | str | None,
        wait: bool = False,
        resolution: tuple[int, int] = RESOLUTION,
        channels: Channels | None = None,
    ) -> None:
        if camera is None and microphone is None:
            raise InputError("there is nothing to watch: give a camera, a microphone or both")
        self.opened_at = time.monotonic()
        self.camera = None if camera is None else Camera(camera, resolution)
        self.microphone = None if microphone is None else Microphone(microphone, channels)
        self._links = [link for link in (self.microphone, self.camera) if link]
        if self.camera and not wait:
            self.camera.refuse_if_no_such_file()
        try:
            for link in self._links:
                link.start()
            if not wait:
                self._await_one()
        except BaseException:
            self.close()
            raise

    @property
    def have_ended(self) -> bool:
        """Whether there is no more to come, as when a video stands in for the camera."""
        return all(link.state == "ended" for link in self._links)

    def call_on_news(self, wake: Callable[[], None]) -> None:
        """Has `wake` called, on a device's thread, whenever there is something to take."""
        for link in self._links:
            link.on_news = wake

    def take(self) -> list[Frame | Sound | Change]:
        """Returns all of the sound, the newest frame and each change of state since the last call, without waiting."""
        return [each for link in self._links for each in link.take()]

    def close(self) -> None:
        self.call_on_news(lambda: None)
        for link in self._links:
            link.close()

    def _await_one(self) -> None:
        """Waits until one device has opened, or raises `DeviceError` once all have failed."""
        while (states := {link.state for link in self._links}) <= {None, "waiting"}:
            if states == {"waiting"}:
                raise DeviceError(" And ".join(link.failure for link in reversed(self._links)))
            time.sleep(OPENING_POLL_S)
            for link in self._links:
                link.check()
