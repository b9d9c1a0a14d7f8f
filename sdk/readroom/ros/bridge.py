"""Joins a room to an `rclpy` node: pictures and sound in, the ROS4HRI topics out."""

import threading
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from readroom.core.errors import InputError, ReadroomError
from readroom.core.items import Frame
from readroom.room import Room
from readroom.ros.mapping import shared_topics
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

DISCOVERY_INTERVAL_S = 0.2  # how often an input's publisher is looked for, since only it gives the topic's type
WARN_UNPUBLISHED_AFTER_S = 5.0
AUDIO_INFO_TIMEOUT_S = 7.0  # counted from the first sound; audio_capture sends its format every 5 s
MAX_SOUND_DELAY_S = 0.5  # sound that has waited longer for its format can no longer be put in order with pictures
MAX_HELD_MESSAGES = 4096
PICTURE_QUEUE_DEPTH = 2
SOUND_QUEUE_DEPTH = 200
STATE_QUEUE_DEPTH = 10
MAX_BACKLOG_STEPS = 60
STAMP_TOLERANCE_S = 0.0005
MAX_KEPT_STAMPS = 512
MAX_WARNINGS = 32


class _InputTopic(NamedTuple):
    """Describes a topic whose publisher has yet to be found."""

    types: tuple[str, ...]
    receive: Callable[[Any], None]
    queue_depth: int


class Bridge:
    """Pushes a node's picture and sound topics into a room, and publishes what it perceives as ROS4HRI topics.

    It works while the node is spun, until it or the room is closed.

    Args:
        room: The room that perceives. It must have no other input.
        node: An `rclpy` node.
        image: A topic of `Image` or `CompressedImage`, or None for sound alone.
        audio: A topic of `AudioData` or `AudioDataStamped`, or None for pictures alone.
        audio_rate: The rate in Hz of S16LE sound that has no `audio_info` topic beside it.
        audio_channels: The number of channels of such sound.
        camera_frame: The camera's optical frame, if the pictures' `frame_id` is not that.
        crops: Whether to publish pictures of faces and bodies.
        sound: Whether to publish the sound of speech.

    Raises:
        InputError: If there is no topic to read, a topic's name is not valid, or the room is closed.
        MissingExtra: If a package of ROS messages is not installed.

    Example:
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
        self.is_closed = False
        """Whether the bridge, or its room, has been closed."""
        self._room = room
        self._node = node
        self._given_frame = camera_frame
        self._decoder: SoundDecoder | None = None
        self._is_rate_given = bool(audio_rate)
        self._has_pictures = image is not None
        self._fallback_decoder = SoundDecoder(audio_rate or USUAL_RATE_HZ, audio_channels)
        # Sound whose format is not known yet, with the time at which each message arrived.
        self._held: deque[tuple[Any, float]] = deque(maxlen=MAX_HELD_MESSAGES)
        self._unsniffed = b""
        self._clock = Clock()
        self._frame = camera_frame or CAMERA_FRAME
        self._stamps: deque[tuple[float, int]] = deque(maxlen=MAX_KEPT_STAMPS)  # each pushed picture's time and stamp
        self._lock = threading.Lock()
        self._is_picture_step = False
        self._started_at = time.monotonic()
        self._first_sound_at: float | None = None
        self._warned: set[str] = set()
        self._awaited: dict[str, _InputTopic] = {}
        if image is not None:
            self._awaited[self._resolve(image)] = _InputTopic(PICTURE_TYPES, self._on_picture, PICTURE_QUEUE_DEPTH)
        if audio is not None:
            self._awaited[self._resolve(audio)] = _InputTopic(SOUND_TYPES, self._on_sound, SOUND_QUEUE_DEPTH)
        if audio is not None or sound:
            message_class(SOUND_TYPES[0])  # so that a missing package is reported now
        for each in shared_topics():
            message_class(each.type)

        publishers = Publishers(node)
        publishers.send(shared_topics(), 0)
        self._relay = Relay(
            "publishing", publishers, room.options, self._header, crops=crops, sound=sound, backlog=MAX_BACKLOG_STEPS
        )
        self._subscriptions: list[Any] = []
        for topic, setter in (("~/speaking", room.set_speaking), ("~/moving", room.set_moving)):
            self._subscribe("std_msgs/msg/Bool", topic, partial(_forward_bool, setter), qos(STATE_QUEUE_DEPTH))
        if audio is not None and not audio_rate:
            for latched in (True, False):  # drivers differ, and one subscription hears only its own kind's past
                self._subscribe(INFO_TYPE, info_topic(self._resolve(audio)), self._on_info, qos(1, latched=latched))
        self._info: Any = None
        # On a steady clock, since simulated time stands still until a bag plays.
        self._timer = node.create_timer(
            DISCOVERY_INTERVAL_S, self._discover, clock=RosClock(clock_type=ClockType.STEADY_TIME)
        )
        room.attach(self)

    def step(self, step: Step) -> None:
        """Takes one step of the room's engine. The room calls this, and your code need not."""
        self._is_picture_step = isinstance(step.item, Frame)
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
                self._warn_once(f"{topic}: {error}")

        self._subscriptions.append(self._node.create_subscription(message_class(kind), topic, guarded, profile))

    def _discover(self) -> None:
        """Subscribes to each input whose publisher has appeared, with that publisher's type and reliability."""
        from rclpy.qos import ReliabilityPolicy

        for topic, (types, receive, depth) in list(self._awaited.items()):
            offers = self._node.get_publishers_info_by_topic(topic)
            if usable := [each for each in offers if each.topic_type in types]:
                # Best effort loses many large pictures, but a reliable subscriber hears nothing from such a publisher.
                reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in usable)
                del self._awaited[topic]
                try:
                    self._subscribe(usable[0].topic_type, topic, receive, qos(depth, reliable))
                    self._node.get_logger().info(f"reading {topic} ({usable[0].topic_type})")
                except ReadroomError as error:
                    self._warn_once(f"{topic}: {error}")
            elif offers:
                self._warn_once(f"{topic} is {offers[0].topic_type}, and must be {' or '.join(types)}")
            elif time.monotonic() - self._started_at > WARN_UNPUBLISHED_AFTER_S:
                self._warn_once(f"nothing publishes {topic} yet; `ros2 topic list` shows what there is")
        if not self._awaited:
            self._timer.cancel()

    def _warn_once(self, problem: str) -> None:
        if problem not in self._warned and len(self._warned) < MAX_WARNINGS:
            self._warned.add(problem)
            self._node.get_logger().warning(problem)

    def _now(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _on_picture(self, message: Any) -> None:
        arrived, bgr = self._now(), picture_of(message)
        with self._lock:
            t = self._clock.of_picture(message, arrived)
            self._frame = self._given_frame or message.header.frame_id or CAMERA_FRAME
            self._stamps.append((t, stamp_ns(message)))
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
            self._decoder = self._guess_format(bytes_of(message))
        while self._decoder and self._held:
            message, arrived = self._held.popleft()
            samples, rate = self._decoder.decode(message), self._decoder.rate
            if len(samples) and not (self._has_pictures and now - arrived > MAX_SOUND_DELAY_S):
                self._room.push_audio(samples, rate, self._clock.of_sound(message, arrived, len(samples) / rate))

    def _guess_format(self, data: bytes) -> SoundDecoder | None:
        """Returns a decoder for sound that has no `audio_info`, or None while that may yet come. MP3 needs none."""
        self._first_sound_at = self._first_sound_at or time.monotonic()
        self._unsniffed += data
        if is_mp3(self._unsniffed):
            return SoundDecoder(coding="mp3")
        if len(self._unsniffed) < ENOUGH_BYTES:
            return None
        self._unsniffed = b""
        if not self._is_rate_given and time.monotonic() - self._first_sound_at < AUDIO_INFO_TIMEOUT_S:
            return None
        if is_noise(b"".join(bytes_of(message) for message, _ in self._held)):
            self._held.clear()
            self._first_sound_at = None
            raise InputError(f"{NOT_SOUND}, so it is not heard")
        if not self._is_rate_given:
            self._warn_once("the sound has no audio_info topic and no rate was given, so it is taken as 16 kHz S16LE")
        return self._fallback_decoder

    def _header(self, t: float) -> Header:
        """Returns the header for a capture time. A picture's results get its exact stamp, for `TimeSynchronizer`."""
        with self._lock:
            stamp = 0
            while self._is_picture_step and self._stamps and self._stamps[0][0] <= t + STAMP_TOLERANCE_S:
                pushed_t, pushed_stamp = self._stamps.popleft()
                stamp = pushed_stamp if pushed_t >= t - STAMP_TOLERANCE_S else 0
            return stamp or round((t - self._clock.shift_s) * 1e9), self._frame


def _forward_bool(setter: Callable[[bool], None], message: Any) -> None:
    setter(message.data)
