"""`Room` itself, with the methods that give it input and end it, and the function `replay`."""

import asyncio
import math
import os
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from readroom.audio import echo
from readroom.core import items
from readroom.core.errors import InputError
from readroom.core.events import Event
from readroom.core.keywords import OptionKeywords, shows_options
from readroom.core.numeric import Image
from readroom.core.options import Options
from readroom.core.tuning import Hold
from readroom.cues.custom import CueFunction, custom_cue
from readroom.drivers.push import PushDriver
from readroom.drivers.replay import ReplayControl, Video
from readroom.drivers.watch import Watch, WatchDriver, is_subject_of_with
from readroom.engine.plan import Plan
from readroom.recording.event_log import EventLog
from readroom.recording.recorded_run import RecordedRun
from readroom.recording.recorder import Recording
from readroom.replays.inputs import open_input
from readroom.replays.player import play_log, play_stream
from readroom.room.controls import RoomControls
from readroom.sinks.attached import Step
from readroom.sources.camera import RESOLUTION, CameraName
from readroom.sources.channels import Channels, Downmix
from readroom.sources.devices import Devices
from readroom.timeline import Timeline
from readroom.vision.landmarks import Landmarks, Part, check_pixels

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Room(RoomControls):
    """Turns pictures and sound into events. It takes one input at a time: a watch, a replay, or pushes.

    Args:
        **options: The fields of `Options`, such as `cues`, `zone` and `max_people`.

    Raises:
        InputError: An option is unknown, or its value can't be used.
        ModelError: A network can't be fetched or loaded.

    Example:
        >>> with Room(max_people=2) as room:
        ...     room.on("smile")(print)
        ...     room.watch(camera=0, microphone="default")
    """

    @shows_options
    def __init__(self, **options: "Unpack[OptionKeywords]") -> None:
        super().__init__(Options.of(options))
        self._channels = Channels.of(self.options)
        self._downmix, self._playback_downmix = Downmix(self._channels), Downmix()

    def __enter__(self) -> "Room":
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, KeyboardInterrupt | SystemExit):
            self._live.hurry()
        self.close()

    async def __aenter__(self) -> "Room":
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        await asyncio.to_thread(self.__exit__, kind, error, traceback)  # so that `async` callbacks can finish

    def cue(
        self, name: str, *, needs: Sequence[Part] = ("face",), on_after_s: float = 0.3, off_after_s: float = 0.3
    ) -> Callable[[CueFunction], type[Event]]:
        """Makes a cue of your function from a `Person` to a bool or a score. It runs on the perception thread.

        Args:
            name: The new event type. A cue named `yes_no`, `turn` or `focus` replaces ours.
            needs: The parts that must be known for the function to be called: `face`, `eyes`, `body` or `hands`.
            on_after_s: How long the function must say yes before the event starts.
            off_after_s: How long it must say no before the event ends.

        Returns:
            A decorator that adds the cue and returns its event class.

        Raises:
            InputError: An argument can't be used, the name is taken, or live input has begun.

        Example:
            >>> @room.cue("head_tilt")
            ... def HeadTilt(person):
            ...     return abs(person.head.roll) > 15
        """
        hold = Hold(on_after_s=on_after_s, off_after_s=off_after_s)

        def add(function: CueFunction) -> type[Event]:
            if not callable(function):
                raise InputError(f"a cue must be a function of a Person, not {function!r}")
            cue = custom_cue(name, function, needs, hold)
            with self._lock:
                if self._live.driver:
                    raise InputError("add cues before the first watch or push")
                self._plan = self._plan.adding(cue)
                self._models.prepare(self._plan)
            return cue.event

        return add

    def watch(
        self,
        camera: CameraName | None = 0,
        microphone: int | str | None = "default",
        *,
        background: bool | None = None,
        wait: bool = False,
        resolution: tuple[int, int] = RESOLUTION,
    ) -> Watch:
        """Reads devices until `close()`, Ctrl-C or SIGTERM. One that fails gives a `device` event, and is reopened.

        Args:
            camera: A number, a device's path, a stream's URL, `"picamera"`, a GStreamer pipeline, or None.
            microphone: A number, a name, or None.
            background: Whether to return at once. By default it blocks, unless it is written as `with room.watch():`.
            wait: Whether to wait for devices that can't be opened at the start.
            resolution: The width and height to ask of the camera.

        Returns:
            The watch, which has `wait()` and `stop()`.

        Raises:
            DeviceError: No device can be opened at the start, and `wait` is false.
            InputError: The room is closed, or has other input.

        Example:
            >>> room.watch(camera="rtsp://door.local/stream", microphone=None)
        """
        self._check_idle()
        devices = Devices(camera, microphone, wait, resolution, self._channels)  # outside the lock: it takes seconds
        try:
            with self._lock:
                driver = self._start(devices)
        except BaseException:
            devices.close()
            raise
        assert isinstance(driver, WatchDriver)
        watch = Watch(driver, self._dispatcher)
        if not (is_subject_of_with(sys._getframe(1)) if background is None else background):
            with watch:
                watch.wait()
        return watch

    def record(self, path: str | os.PathLike[str], *, lossless: bool = False) -> Recording:
        """Stores the live input and the host's commands, for `replay`.

        Args:
            path: A new file, or a folder in which to make one.
            lossless: Whether to store it exactly. Begun before the first input, it then replays to the same events.

        Returns:
            The recording. It ends with its `stop()`, its `with` block or the room.

        Raises:
            InputError: The file exists or can't be made, or the room is closed.

        Example:
            >>> with room.record("recordings/"):
            ...     room.watch()
        """
        with self._lock:
            self._check_open()
            return Recording(self._live.record(path, bool(lossless)))

    def push_frame(self, bgr: Image, t: float) -> None:
        """Queues a copy of a picture from the host's own camera. Any thread may push.

        Args:
            bgr: A uint8 array of height x width x 3, with 16 to 8,192 pixels a side.
            t: Its capture time in seconds, from any origin, on the same clock as the sound.

        Raises:
            InputError: An argument can't be used, or the room is closed or has other input.

        Example:
            >>> room.push_frame(capture.read()[1], time.monotonic())
        """
        self._push(items.Frame.of(items.copy_of_picture(bgr), items.check_time(t)))

    def push_audio(self, samples: Any, rate: int, t: float) -> None:
        """Queues a copy of sound from the host's own microphone. It may arrive 0.5 s apart from the pictures.

        Args:
            samples: An array of N, or N x channels (up to 32): float from -1 to 1, or int16.
            rate: The sample rate, from 8,000 to 192,000 Hz.
            t: The capture time of the first sample, in seconds.

        Raises:
            InputError: An argument can't be used, or the room is closed or has other input.
        """
        checked = items.copy_of_samples(samples), items.check_time(t), items.check_rate(rate)
        with self._lock:
            sound = self._downmix(*checked)
        self._push(sound)

    def push_landmarks(self, people: Sequence[Landmarks], t: float, *, width: int, height: int) -> None:
        """Queues everyone's landmarks from the host's own networks, in place of a picture.

        Args:
            people: One `Landmarks` for each person, in pixels. It is empty when nobody is there.
            t: The picture's capture time, in seconds.
            width: The picture's width in pixels.
            height: Its height.

        Raises:
            InputError: An argument can't be used, or the room is closed or has other input.

        Example:
            >>> room.push_landmarks([Landmarks(face=mesh, body=joints)], t, width=1280, height=720)
        """
        if not isinstance(people, Sequence) or not all(isinstance(each, Landmarks) for each in people):
            raise InputError("people must be a list of readroom.Landmarks, empty when nobody is there")
        items.check_size(width, height)
        check_pixels(people, width, height)
        self._push(items.Frame(items.check_time(t), width, height, landmarks=tuple(people)))

    def push_playback(self, samples: Any, rate: int, t: float) -> None:
        """Says what the host plays, so that its echo is cancelled and people are heard over it.

        It replaces what was pushed for that time and later, so no samples at all say that the host was cut short.

        Args:
            samples: The sound, as for `push_audio`.
            rate: Its sample rate.
            t: When it starts to play: on the clock of pushed sound, or on `time.monotonic` while watching.

        Raises:
            InputError: An argument can't be used, `playback_channel` is set, or the room is closed or replaying.
            ReadroomError: The `echo` extra is not installed.
        """
        checked = items.copy_of_samples(samples), items.check_time(t), items.check_rate(rate)
        if self.options.playback_channel is not None:
            raise InputError("this room takes playback from playback_channel; leave that out to push it")
        if not self.options.echo_cancelled:
            echo.require()
        with self._lock:
            self._check_open()
            if self._replay:
                raise InputError("this room is replaying a file, whose sound holds no echo of this playback")
            self._live.play(self._playback_downmix(*checked, is_surround=True))

    def push_direction(self, bearing_deg: float, t: float) -> None:
        """Says where a microphone array hears sound from. Beside the lips, it is evidence of who speaks.

        Args:
            bearing_deg: The direction, as `Person.bearing_deg`: 0 is along the camera's axis, and positive is to the
                picture's right. 270 is the same as -90.
            t: When it was heard: on the clock of pushed sound, or on `time.monotonic` while watching.

        Raises:
            InputError: An argument can't be used, or the room is closed or replaying.

        Example:
            >>> room.push_direction(-array.angle_deg, time.monotonic())  # for an array that counts to the left
        """
        direction = items.SoundDirection(items.check_time(t), items.check_bearing(bearing_deg))
        with self._lock:
            self._check_open()
            if self._replay:
                raise InputError("this room is replaying a file, whose sound did not come from this direction")
            if not self.paused:
                self._live.add_direction(direction)

    def replay(
        self,
        path: str | os.PathLike[str],
        *,
        realtime: bool = False,
        video: str | os.PathLike[str] | None = None,
        force: bool = False,
        video_track: int | str | None = None,
        audio_track: int | str | None = None,
    ) -> Timeline:
        """Reads a file, and calls the callbacks before it returns. It waits for them, so that every run is alike.

        Args:
            path: A clip, a still, a recording, a ROS bag or an event log.
            realtime: Whether to keep the pace at which it was recorded.
            video: An MP4 to write, with landmarks and events drawn on it.
            force: Whether `video` may replace a file that is not an earlier video of readroom's.
            video_track: The number (from 0) or language of the picture's track, in place of the file's default.
            audio_track: The same for the sound.

        Returns:
            The timeline of what happened.

        Raises:
            InputError: The file can't be read, the video can't be written, or the room is closed or has other input.

        Example:
            >>> room.replay("clip.mp4", video="drawn.mp4").events
        """
        source = open_input(path, self._channels, video_track, audio_track)
        drawn = None if video is None else Video(video, bool(force))

        def publish(step: Step) -> bool:
            self._publish(step)
            if isinstance(step.item, items.Frame):
                self._meter.add_frame(None)
            self._dispatcher.wait()
            return not self._closed

        with self._lock:
            self._check_idle()
            control = self._replay = ReplayControl(self.paused)
            plan, self._answers.is_lockstep = self._plan, True
        try:
            if isinstance(source, EventLog):
                return play_log(source, plan, publish, realtime, drawn, control)
            return play_stream(source, plan, self._models, self._new_trace(math.inf), publish, realtime, drawn, control)
        finally:
            self._dispatcher.end_streams()
            self._replay, self._answers.is_lockstep = None, False
            if self._closed:
                self._close_outputs()

    def flush(self) -> None:
        """Waits until what was pushed has been perceived, and its events delivered.

        It does not wait for a callback that is itself waiting for an answer.
        """
        self._live.flush()
        self._dispatcher.wait()

    def close(self) -> None:
        """Ends every open event, and delivers what is queued. In a coroutine, leave `async with room` instead."""
        with self._lock:
            self._closed = True
            if self._replay:
                self._replay.is_stopped = True
        try:
            self._live.close()
        finally:
            if not self._replay:
                self._close_outputs()

    def _check_idle(self) -> None:
        self._check_open()
        if self._replay:
            raise InputError("this room is replaying a file; wait for that to end, or use another room")
        if self._live.driver and self._live.driver.running:
            raise InputError("this room already has live input; use one room for each camera or replay")

    def _start(self, devices: Devices | None) -> PushDriver | WatchDriver:
        self._check_idle()
        return self._live.start(self._models, self._plan, self._keep_live_trace(), self._host.commands(), devices)

    def _push(self, piece: items.Frame | items.Sound) -> None:
        with self._lock:
            self._check_open()
            driver = self._live.driver
            if driver is None or (isinstance(driver, WatchDriver) and not driver.running):
                driver = self._start(None)
            if self.paused:
                piece = items.withheld(piece)
        if not isinstance(driver, PushDriver):
            raise InputError("this room is watching its own devices; stop the watch, or push into another room")
        driver.push(piece)  # outside the lock, since it may wait


@shows_options
def replay(
    path: str | os.PathLike[str],
    *,
    video_track: int | str | None = None,
    audio_track: int | str | None = None,
    **options: "Unpack[OptionKeywords]",
) -> Timeline:
    """Reads a file in a room of its own, and returns what happened in it.

    Args:
        path: A clip, a still, a recording, a ROS bag or an event log.
        video_track: The number (from 0) or language of the picture's track, in place of the file's default.
        audio_track: The same for the sound.
        **options: The fields of `Options`. A recording gives its own for any that are left out.

    Returns:
        The timeline of what happened.

    Raises:
        InputError: The file can't be read, or an option can't be used.
        ModelError: A network can't be fetched or loaded.

    Example:
        >>> replay("clip.mp4", cues=["nod"]).events
    """
    source = open_input(path, None, video_track, audio_track)  # so a bad file is refused before any model is fetched
    if isinstance(source, EventLog):
        return play_log(source, Plan.of(Options.of(options)))
    with Room(**source.options(options) if isinstance(source, RecordedRun) else options) as room:
        return room.replay(path, video_track=video_track, audio_track=audio_track)
