"""Joins a room to an `rclpy` node: pictures and sound in, the ROS4HRI topics out."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

from readroom.core.errors import InputError, ReadroomError
from readroom.core.items import Frame
from readroom.room import Room
from readroom.ros.mapping import standing_topics
from readroom.ros.publishers import Publishers, message_class, qos
from readroom.ros.relay import CAMERA_FRAME, Header, Relay
from readroom.sinks.attached import Step
from readroom.sources.ros.audio import (
    INFO_TYPE,
    NOT_SOUND,
    SOUND_TYPES,
    USUAL_RATE_HZ,
    SoundDecoder,
    bytes_of,
    info_topic,
)
from readroom.sources.ros.clock import Clock, stamp_ns
from readroom.sources.ros.images import PICTURE_TYPES, picture_of
from readroom.sources.ros.sniffer import ENOUGH_BYTES, is_mp3, is_noise

LOOK_EVERY_S = 0.2  # for the publisher of a topic, which gives its type
COMPLAIN_AFTER_S = 5.0
INFO_WAIT_S = 7.0  # after the first sound, for its format, which audio_capture sends every 5 s
LATE_S = 0.5  # beside pictures, sound that has waited longer for its format is too late to be put in order
MAX_HELD = 4096  # messages
PICTURE_DEPTH, SOUND_DEPTH, BACKLOG = 2, 200, 60  # messages, and steps
SAME_FRAME_S = 0.0005
MAX_HEADERS, MAX_PROBLEMS = 512, 32


class Bridge:
    """It works while the node is spun, until it or the room is closed. `image` or `audio` may be None.

    `audio_rate` and `audio_channels` describe S16LE sound that has no `audio_info` topic beside it. `camera_frame`
    replaces the pictures' own `frame_id`. `crops` and `sound` add pictures of people, and speech, to what is published.

    >>> Bridge(room, node, image="/camera/image_raw", audio="/audio")
    >>> rclpy.spin(node)
    """

    def __init__(
        self,
        room: Room,
        node: Any,
        *,
        image: str | None = "image",
        audio: str | None = None,
        audio_rate: int | None = None,
        audio_channels: int = 1,
        camera_frame: str | None = None,
        crops: bool = False,
        sound: bool = False,
    ) -> None:
        from rclpy.clock import Clock as RosClock
        from rclpy.clock import ClockType

        if image is None and audio is None:
            raise InputError("give an image topic, an audio topic or both")
        self._room, self._node, self._given_frame = room, node, camera_frame
        self._decoder: SoundDecoder | None = None
        self._is_rate_given, self._has_pictures = bool(audio_rate), image is not None
        self._usual_decoder = SoundDecoder(audio_rate or USUAL_RATE_HZ, audio_channels)
        self._held: deque[tuple[Any, float]] = deque(maxlen=MAX_HELD)  # sound of no known format, and when it came
        self._unknown = b""  # its bytes, since they were last looked at
        self._clock, self._frame = Clock(), camera_frame or CAMERA_FRAME
        self._headers: deque[tuple[float, int]] = deque(maxlen=MAX_HEADERS)  # of the pictures pushed: time and stamp
        self._lock = threading.Lock()
        self._is_picture = self.is_closed = False
        self._started_at = time.monotonic()
        self._first_sound_at: float | None = None
        self._problems: set[str] = set()
        self._sought: dict[str, tuple[tuple[str, ...], Callable[[Any], None], int]] = {}
        if image is not None:
            self._sought[self._resolve(image)] = PICTURE_TYPES, self._on_picture, PICTURE_DEPTH
        if audio is not None:
            self._sought[self._resolve(audio)] = SOUND_TYPES, self._on_sound, SOUND_DEPTH
        if audio is not None or sound:
            message_class(SOUND_TYPES[0])  # so that a missing package is told now
        for each in standing_topics():
            message_class(each.type)

        publishers, options = Publishers(node), room.options
        publishers.send(standing_topics(), 0)
        self._relay = Relay("publishing", publishers, options, self._header, crops=crops, sound=sound, backlog=BACKLOG)
        self._subscriptions: list[Any] = []
        for topic, setter in (("~/speaking", room.set_speaking), ("~/moving", room.set_moving)):
            self._subscribe("std_msgs/msg/Bool", topic, partial(_set, setter), qos(10))
        if audio is not None and not audio_rate:
            for latched in (True, False):  # drivers differ, and one subscription hears only its own kind's past
                self._subscribe(INFO_TYPE, info_topic(self._resolve(audio)), self._on_info, qos(1, latched=latched))
        self._info: Any = None
        # On a steady clock, since simulated time stands still until a bag plays.
        self._timer = node.create_timer(LOOK_EVERY_S, self._look, clock=RosClock(clock_type=ClockType.STEADY_TIME))
        room.attach(self)

    def step(self, step: Step) -> None:
        """Called by the room, for each step of its engine."""
        self._is_picture = isinstance(step.item, Frame)
        self._relay.step(step)

    def close(self) -> None:
        """Stops publishing, and leaves the node and the room as they were."""
        if self.is_closed:
            return
        self.is_closed = True
        self._room.detach(self)
        self._relay.close()
        self._node.destroy_timer(self._timer)
        for subscription in self._subscriptions:
            self._node.destroy_subscription(subscription)

    def _resolve(self, topic: str) -> str:
        try:
            return self._node.resolve_topic_name(topic)
        except Exception:  # rclpy has several, of no common base
            raise InputError(f"{topic!r} is not a topic's name; give one such as /camera/image_raw") from None

    def _subscribe(self, kind: str, topic: str, receive: Callable[[Any], None], profile: Any) -> None:
        def guarded(message: Any) -> None:
            try:
                if not self.is_closed:
                    receive(message)
            except InputError as error:
                self._complain(f"{topic}: {error}")

        self._subscriptions.append(self._node.create_subscription(message_class(kind), topic, guarded, profile))

    def _look(self) -> None:
        from rclpy.qos import ReliabilityPolicy

        for topic, (types, receive, depth) in list(self._sought.items()):
            offers = self._node.get_publishers_info_by_topic(topic)
            if usable := [each for each in offers if each.topic_type in types]:
                # Best effort loses many large pictures, but a reliable subscriber hears nothing from such a publisher.
                reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in usable)
                del self._sought[topic]
                try:
                    self._subscribe(usable[0].topic_type, topic, receive, qos(depth, reliable))
                    self._node.get_logger().info(f"reading {topic} ({usable[0].topic_type})")
                except ReadroomError as error:
                    self._complain(f"{topic}: {error}")
            elif offers:
                self._complain(f"{topic} is {offers[0].topic_type}, and must be {' or '.join(types)}")
            elif time.monotonic() - self._started_at > COMPLAIN_AFTER_S:
                self._complain(f"nothing publishes {topic} yet; `ros2 topic list` shows what there is")
        if not self._sought:
            self._timer.cancel()

    def _complain(self, problem: str) -> None:
        if problem not in self._problems and len(self._problems) < MAX_PROBLEMS:
            self._problems.add(problem)
            self._node.get_logger().warning(problem)

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _on_picture(self, message: Any) -> None:
        arrived, bgr = self._now(), picture_of(message)
        with self._lock:
            t = self._clock.of_picture(message, arrived)
            self._frame = self._given_frame or message.header.frame_id or CAMERA_FRAME
            self._headers.append((t, stamp_ns(message)))
        self._room.push_frame(bgr, t)

    def _on_info(self, info: Any) -> None:
        if info != self._info:
            self._info, self._decoder = info, None
            self._decoder = SoundDecoder.of(info)

    def _on_sound(self, message: Any) -> None:
        if self._decoder is None and self._info is not None:  # its format was refused
            return
        now = self._now()
        self._held.append((message, now))
        if self._decoder is None:
            self._decoder = self._guess(bytes_of(message))
        while self._decoder and self._held:
            message, arrived = self._held.popleft()
            samples, rate = self._decoder.decode(message), self._decoder.rate
            if len(samples) and not (self._has_pictures and now - arrived > LATE_S):
                self._room.push_audio(samples, rate, self._clock.of_sound(message, arrived, len(samples) / rate))

    def _guess(self, data: bytes) -> SoundDecoder | None:
        """MP3 tells its own format. For anything else, audio_info is given time to come."""
        self._first_sound_at = self._first_sound_at or time.monotonic()
        self._unknown += data
        if is_mp3(self._unknown):
            return SoundDecoder(coding="mp3")
        if len(self._unknown) < ENOUGH_BYTES:
            return None
        self._unknown = b""
        if not self._is_rate_given and time.monotonic() - self._first_sound_at < INFO_WAIT_S:
            return None
        if is_noise(b"".join(bytes_of(message) for message, _ in self._held)):
            self._held.clear()
            self._first_sound_at = None
            raise InputError(f"{NOT_SOUND}, so it is not heard")
        if not self._is_rate_given:
            self._complain("the sound has no audio_info topic and no rate was given, so it is taken as 16 kHz S16LE")
        return self._usual_decoder

    def _header(self, t: float) -> Header:
        """A picture's results get its very stamp, so that a `TimeSynchronizer` pairs them."""
        with self._lock:
            stamp = 0
            while self._is_picture and self._headers and self._headers[0][0] <= t + SAME_FRAME_S:
                pushed_t, pushed_stamp = self._headers.popleft()
                stamp = pushed_stamp if pushed_t >= t - SAME_FRAME_S else 0
            return stamp or round((t - self._clock.shift_s) * 1e9), self._frame


def _set(setter: Callable[[bool], None], message: Any) -> None:
    setter(message.data)
