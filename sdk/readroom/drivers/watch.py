"""Feeds the engine from a camera and a microphone: all of the sound, and the newest frame."""

import dis
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from types import FrameType

import cv2

from readroom.core.items import DeviceChange, Frame, Sound
from readroom.drivers.driver import LiveDriver, Outlet
from readroom.engine.engine import Engine
from readroom.sinks.dispatcher import Dispatcher
from readroom.sources.devices import Devices
from readroom.sources.link import Change

CHECK_EVERY_S = 0.5  # when nothing arrives, the devices are asked this often whether they have stalled
log = logging.getLogger("readroom")


class WatchDriver(LiveDriver):
    """Runs the engine on the devices until it is stopped, or their only file has ended. It then closes them."""

    def __init__(self, engine: Engine, outlet: Outlet, origin: float | None, devices: Devices) -> None:
        self._origin = devices.opened_at if origin is None else origin
        super().__init__(engine, outlet, self._origin)
        self._devices, self._has_news = devices, True
        devices.call_on_news(self._wake)
        self._worker = engine.language_stage.worker if engine.language_stage else None
        if self._worker:
            self._worker.take_time()
        if "OPENCV_FOR_THREADS_NUM" not in os.environ:
            cv2.setNumThreads(1)  # its pool spins between our small jobs

    @property
    def dropped_frames(self) -> int:
        return self._devices.camera.dropped if self._devices.camera else 0

    @property
    def dropped_blocks(self) -> int:
        return self._devices.microphone.overruns if self._devices.microphone else 0

    def stop(self) -> None:
        if self.running and self._worker:
            self._worker.hurry()
        super().stop()

    def _run(self) -> None:
        with closing(self._devices):
            is_last = False
            while not is_last:
                with self._changed:
                    self._changed.wait_for(lambda: self._has_news or self._stopping, CHECK_EVERY_S)
                    self._has_news, is_last = False, self._stopping or self._devices.have_ended
                self._feed(self._devices.take())

    def _feed(self, news: list[Frame | Sound | Change]) -> None:
        """Steps the engine through new input, keeping each change of a device in its place among it."""
        for each in news:
            if not isinstance(each, Change):
                with self._changed:
                    self.sequencer.add(each)
                continue
            if each.device == "microphone" and each.state != "connected":
                with self._changed:
                    self.sequencer.end_sound()
            self._step_waiting()
            log.log(logging.INFO if each.state in ("connected", "ended") else logging.WARNING, "%s", each.message)
            self._step(DeviceChange(round(time.monotonic() - self._origin, 4), each.device, each.state))
        self._step_waiting()

    def _step_waiting(self) -> None:
        with self._changed:
            items = list(iter(lambda: self.sequencer.pop(wait=False), None))
        for item in items:
            self._step(item, self._origin + item.t)


class Watch:
    """Controls a running `Room.watch`. Leaving its `with` block stops it.

    Example:
        >>> with room.watch(camera=0) as watch:
        ...     watch.wait()
    """

    def __init__(self, driver: WatchDriver, dispatcher: Dispatcher) -> None:
        self._driver, self._dispatcher = driver, dispatcher
        self._entered = ExitStack()

    def __enter__(self) -> "Watch":
        self._entered.enter_context(_exiting_on_sigterm())
        return self

    def __exit__(self, *_: object) -> None:
        with self._entered:
            self.stop()

    def wait(self) -> None:
        """Blocks until the room is closed, or a file that is the only source ends.

        Ctrl-C and SIGTERM stop the watch, and are then raised as `KeyboardInterrupt` and `SystemExit`.

        Raises:
            ReadroomError: Perception has stopped on an error.
        """
        try:
            with _exiting_on_sigterm():
                self._driver.wait()
        except (KeyboardInterrupt, SystemExit):
            self.stop()
            raise

    def stop(self) -> None:
        """Releases the devices, ends every open event, and waits for the callbacks.

        Raises:
            ReadroomError: Perception had stopped on an error.
        """
        self._driver.stop()
        self._dispatcher.wait()


@contextmanager
def _exiting_on_sigterm() -> Iterator[None]:
    """Turns SIGTERM into `SystemExit` meanwhile, unless the program has a handler of its own.

    By default Python dies at once, and no event would be ended.
    """

    def leave(*_: object) -> None:
        raise SystemExit(0)

    is_ours = threading.current_thread() is threading.main_thread()
    if is_ours and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGTERM) is leave:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def is_subject_of_with(caller: FrameType) -> bool:
    """Returns whether the call that this frame is making is the `x` of `with x:`.

    A plain `room.watch()` must block, and `with room.watch():` must not. Only the caller's code tells them apart.
    """
    following = [each.opname for each in dis.get_instructions(caller.f_code) if each.offset > caller.f_lasti]
    return following[:1] in (["SETUP_WITH"], ["BEFORE_WITH"]) or following[:2] == ["COPY", "LOAD_SPECIAL"]
