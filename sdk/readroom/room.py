"""The public face of the engine."""

import asyncio
import math
import os
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, Literal, TypeVar, get_args

from readroom.audio import echo
from readroom.core import items
from readroom.core.errors import InputError
from readroom.core.events import Event, Phase
from readroom.core.keywords import OptionKeywords, shows_options
from readroom.core.numeric import Image
from readroom.core.options import Options
from readroom.core.state import People, Person
from readroom.core.trace import Trace
from readroom.core.tuning import Hold
from readroom.cues.custom import CueFunction, custom_cue
from readroom.drivers.live_input import Drops, LiveInput
from readroom.drivers.meter import Meter, Stats
from readroom.drivers.push import PushDriver
from readroom.drivers.watch import Watch, WatchDriver, is_subject_of_with
from readroom.engine.models import Models
from readroom.engine.plan import EventType, Plan
from readroom.language.worker import lower_priority
from readroom.questions.answer import Answer
from readroom.questions.query import Query
from readroom.recording.event_log import EventLog
from readroom.recording.recorded_run import RecordedRun
from readroom.recording.recorder import Recording
from readroom.replays.inputs import open_input
from readroom.replays.player import play_log, play_stream
from readroom.sinks.attached import Attached, Sink, Step
from readroom.sinks.dispatcher import Callback, Dispatcher, EventFilter
from readroom.sinks.event_stream import EventStream
from readroom.sources.camera import RESOLUTION, CameraName
from readroom.sources.channels import Channels, Downmix
from readroom.sources.devices import Devices
from readroom.timeline import Timeline
from readroom.vision.landmarks import Landmarks, Part

if TYPE_CHECKING:
    from typing_extensions import Unpack

C = TypeVar("C", bound=Callback)
Phases = Phase | Literal["all"] | Collection[Phase] | None
RECENT_S = 120.0


class Room:
    """Turns pictures and sound into events. The keyword arguments are the fields of `Options`.

    >>> with Room(max_people=2) as room:
    ...     room.on("smile")(print)
    ...     room.watch(camera=0, microphone="default")
    """

    @shows_options
    def __init__(self, **options: "Unpack[OptionKeywords]") -> None:
        self._plan = Plan.of(Options.of(options))
        self._models = self._load()
        self._models.prepare(self._plan)
        self._dispatcher = Dispatcher()
        self._attached, self._meter = Attached(), Meter()
        self._view: tuple[People, Person | None] = People(), None
        self._lock = threading.RLock()
        self._trace: Trace | None = None
        self._live = LiveInput(self._publish, self._dispatcher.end_streams, self._meter)
        self._host: dict[Literal["speaking", "moving"], bool] = {}
        self._replaying = self._closed = False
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

    @property
    def options(self) -> Options:
        """The keywords that the room was made with, and the defaults of the rest."""
        return self._plan.options

    @property
    def people(self) -> People:
        """A snapshot of everyone in view."""
        return self._view[0]

    @property
    def speaker(self) -> Person | None:
        """Whoever of `people` has the voice now."""
        return self._view[1]

    @property
    def origin(self) -> float | None:
        """The time that is `t` = 0 in live events: on the host's clock when pushing, else on `time.monotonic`."""
        return self._live.origin

    @property
    def dropped(self) -> Drops:
        """Counts of what was lost because something could not keep up, or had a stray stamp."""
        return self._live.dropped(self._dispatcher.dropped)

    @property
    def stats(self) -> Stats:
        """How perception keeps up: its frame rate, latency and effort."""
        return self._meter.stats()

    def attach(self, sink: Sink) -> None:
        """Shows every step of the engine to an output such as the server. It is closed with the room."""
        self._check_open()
        self._attached.add(sink)

    def detach(self, sink: Sink) -> None:
        """Undoes `attach`, without closing the sink."""
        self._attached.remove(sink)

    def on(self, *types: EventType, phase: Phases = None) -> Callable[[C], C]:
        """Subscribes a function to these types' starts and instants or, with no type, to everything."""
        selection = self._select(types, phase)

        def subscribe(callback: C) -> C:
            if not callable(callback):
                raise InputError(f"a callback must be callable, not {callback!r}")
            self._dispatcher.subscribe(callback, selection)
            return callback

        return subscribe

    def off(self, callback: Callback) -> None:
        """Undoes `on`."""
        self._dispatcher.unsubscribe(callback)

    def events(self, *types: EventType, phase: Phases = None) -> EventStream:
        """Events from now on, for `for` or `async for`. They end with the room, a watch or a replay."""
        return self._dispatcher.stream(self._select(types, phase))

    def __iter__(self) -> EventStream:
        return self.events()

    def __aiter__(self) -> EventStream:
        return self.events()

    def cue(
        self, name: str, *, needs: Sequence[Part] = ("face",), on_after_s: float = 0.3, off_after_s: float = 0.3
    ) -> Callable[[CueFunction], type[Event]]:
        """Makes a cue of a function from a `Person` to a bool or a score, and returns its event class.

        >>> @room.cue("head_tilt")
        ... def HeadTilt(person):
        ...     return abs(person.head.roll) > 15
        """

        def add(judge: CueFunction) -> type[Event]:
            cue = custom_cue(name, judge, needs, Hold(on_after_s=on_after_s, off_after_s=off_after_s))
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
        """Reads the devices until `close()`, Ctrl-C or SIGTERM. One that fails gives a `device` event, and is reopened.

        It blocks, unless `background` is true or it is the subject of a `with` statement. If no device can be opened
        at the start it raises `DeviceError`, unless told to `wait` for them.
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
        """Stores the live input, for `replay`, in a new file or under a new name in a folder.

        A `lossless` recording that is begun before the first watch or push replays to the same events.
        """
        with self._lock:
            self._check_open()
            return Recording(self._live.record(path, bool(lossless)))

    def push_frame(self, bgr: Image, t: float) -> None:
        """A uint8 picture of height x width x 3, captured at `t` seconds from any origin."""
        self._push(items.Frame.of(items.copy_of_picture(bgr), items.check_time(t)))

    def push_audio(self, samples: Any, rate: int, t: float) -> None:
        """Float or int16 samples, N or N x channels. `t` is the capture time of the first."""
        checked = items.copy_of_samples(samples), items.check_time(t), items.check_rate(rate)
        with self._lock:
            sound = self._downmix(*checked)
        self._push(sound)

    def push_playback(self, samples: Any, rate: int, t: float) -> None:
        """What the host plays from `t`, so that its echo is cancelled and people are heard over it.

        `t` is on the clock of pushed sound, or on `time.monotonic` while watching. It replaces what was pushed for
        that time and later, so no samples at all say that the host has been cut short.
        """
        checked = items.copy_of_samples(samples), items.check_time(t), items.check_rate(rate)
        if self.options.playback_channel is not None:
            raise InputError("this room takes playback from playback_channel; leave that out to push it")
        if not self.options.echo_cancelled:
            echo.require()
        with self._lock:
            self._check_open()
            if self._replaying:
                raise InputError("this room is replaying a file, whose sound holds no echo of this playback")
            self._live.play(self._playback_downmix(*checked, is_surround=True))

    def push_landmarks(self, people: Sequence[Landmarks], t: float, *, width: int, height: int) -> None:
        """In place of a picture of this size: everyone's landmarks, from the host's own networks."""
        if not isinstance(people, Sequence) or not all(isinstance(each, Landmarks) for each in people):
            raise InputError("people must be a list of readroom.Landmarks, empty when nobody is there")
        items.check_size(width, height)
        self._push(items.Frame(items.check_time(t), width, height, landmarks=tuple(people)))

    def set_speaking(self, speaking: bool) -> None:
        """While the host speaks, talk is an `interruption`. Unless its echo is cancelled, no words are heard."""
        self._set("speaking", speaking)

    def set_moving(self, moving: bool) -> None:
        """While the camera moves, motion is nobody's gesture."""
        self._set("moving", moving)

    def flush(self) -> None:
        """Waits until what was pushed has been perceived, and its events delivered."""
        self._live.flush()
        self._dispatcher.wait()

    def close(self) -> None:
        """Ends every open event, and delivers what is queued. In a coroutine, leave `async with room` instead."""
        with self._lock:
            self._closed = True
        try:
            self._live.close()
        finally:
            if not self._replaying:
                self._close_outputs()

    def replay(
        self,
        path: str | os.PathLike[str],
        *,
        realtime: bool = False,
        video: str | os.PathLike[str] | None = None,
        video_track: int | str | None = None,
        audio_track: int | str | None = None,
    ) -> Timeline:
        """Reads a clip, a still, a recording, a bag or an event log. Callbacks are called before it returns.

        `realtime` keeps the pace of the recording. `video` names an MP4 to write, with landmarks and events drawn.
        A track is chosen by its number from 0, or by its language, in place of the file's default.
        """
        source = open_input(path, self._channels, video_track, audio_track)

        def publish(step: Step) -> bool:
            self._publish(step)
            if isinstance(step.item, items.Frame):
                self._meter.add_frame(None)
            self._dispatcher.wait()
            return not self._closed

        with self._lock:
            self._check_idle()
            self._replaying = True
        try:
            if isinstance(source, EventLog):
                return play_log(source, self._plan, publish, realtime, video)
            return play_stream(source, self._plan, self._models, self._new_trace(math.inf), publish, realtime, video)
        finally:
            self._dispatcher.end_streams()
            self._replaying = False
            if self._closed:
                self._close_outputs()

    def ask(self, question: str | Query, options: Sequence[str] | None = None, *, person: int | None = None) -> Answer:
        """As `Timeline.ask`, about the last two minutes of live input. Perception goes on meanwhile."""
        with ThreadPoolExecutor(1, "readroom question", lower_priority) as thread:
            return thread.submit(self._recent().ask, question, options, person=person).result()

    def describe(self, max_chars: int = 2000, *, since_s: float | None = None, person: int | None = None) -> str:
        """As `Timeline.describe`, for the last two minutes of live input."""
        return self._recent().describe(max_chars, since_s=since_s, person=person)

    def _load(self) -> Models:
        return Models(self._plan)

    def _recent(self) -> Timeline:
        return Timeline((self._trace or self._new_trace(RECENT_S)).snapshot(), self._models.model_cache)

    def _new_trace(self, keep_s: float) -> Trace:
        return Trace(self._plan.types, keep_s, keeps_pictures=self._plan.options.projector is not None)

    def _select(self, types: tuple[EventType, ...], phase: Phases) -> EventFilter:
        with self._lock:
            if not self._live.driver and (plan := self._plan.wanting(types)) is not self._plan:
                self._models.prepare(plan)
                self._plan = plan
        everything = frozenset(get_args(Phase))
        if phase is None or phase == "all":
            phases = everything - {"end"} if types and phase is None else everything
        else:
            phases = frozenset([phase] if isinstance(phase, str) else phase)
        if not phases or not phases <= everything:
            raise InputError(f"phase must be start, end, instant, all or a list of them, not {phase!r}")
        return EventFilter(frozenset(map(self._plan.check, types)), phases)

    def _check_open(self) -> None:
        if self._closed:
            raise InputError("the room is closed")

    def _check_idle(self) -> None:
        self._check_open()
        if self._replaying:
            raise InputError("this room is replaying a file; wait for that to end, or use another room")
        if self._live.driver and self._live.driver.running:
            raise InputError("this room already has live input; use one room for each camera or replay")

    def _start(self, devices: Devices | None) -> PushDriver | WatchDriver:
        self._check_idle()
        self._trace = self._trace or self._new_trace(RECENT_S)
        return self._live.start(self._models, self._plan, self._trace, self._host, devices)

    def _push(self, piece: items.Frame | items.Sound) -> None:
        with self._lock:
            self._check_open()
            driver = self._live.driver or self._start(None)
        if not isinstance(driver, PushDriver):
            raise InputError("this room watches its own devices; push into another room")
        driver.push(piece)  # outside the lock, since it may wait

    def _set(self, name: Literal["speaking", "moving"], on: bool) -> None:
        with self._lock:
            if self._live.driver and on != self._host.get(name, False):
                self._live.driver.set_state(name, bool(on))
            self._host[name] = bool(on)

    def _publish(self, step: Step) -> None:
        self._view = step.people, step.speaker
        self._dispatcher.publish(step.events)
        self._attached.step(step)

    def _close_outputs(self) -> None:
        self._attached.close()
        self._dispatcher.close()


@shows_options
def replay(
    path: str | os.PathLike[str],
    *,
    video_track: int | str | None = None,
    audio_track: int | str | None = None,
    **options: "Unpack[OptionKeywords]",
) -> Timeline:
    """As `Room.replay`. It takes the options of `Room`, and those of a recording for any that are left out.

    >>> replay("clip.mp4").emotion()
    """
    source = open_input(path, None, video_track, audio_track)  # so a bad file is refused before any model is fetched
    if isinstance(source, EventLog):
        return play_log(source, Plan.of(Options.of(options)))
    with Room(**source.options(options) if isinstance(source, RecordedRun) else options) as room:
        return room.replay(path, video_track=video_track, audio_track=audio_track)
