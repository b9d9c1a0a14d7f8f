"""The node, against a stand-in for rclpy that serializes every message. tools/check_ros_node.py uses a real one."""

import json
import sys
from array import array
from collections import defaultdict
from dataclasses import dataclass
from types import SimpleNamespace as Bunch

import numpy as np
import pytest

import readroom
from readroom.core.errors import MissingExtra
from readroom.core.items import Frame
from readroom.ros import Bridge, bridge, publishers
from readroom.ros.mapping import shared_topics
from readroom.sources.media_file import MediaFile
from readroom.sources.ros.clock import stamp_ns
from readroom.sources.ros.definitions import typestore
from readroom.testing import SAMPLE
from testbed.ros_messages import audio, captured_mp3, compressed, image, info, make, pitch_hz
from testbed.scenes import HEIGHT, WIDTH, seen_face

pytestmark = pytest.mark.needs("rosbags")
EPOCH = 1_790_000_000


@dataclass
class FakeMessageClass:
    """Stands in for a generated message class, and makes the message of `rosbags`."""

    name: str

    def __call__(self, **fields):
        fields = {key: np.frombuffer(x, np.uint8) if isinstance(x, array) else x for key, x in fields.items()}
        return typestore().types[self.name](**fields)

    def get_fields_and_field_types(self):
        return dict(typestore().fielddefs[self.name][1])


class FakeNode:
    """Stands in for an `rclpy` node, and keeps what is published in `sent`."""

    def __init__(self):
        self.now, self.log, self.offers = EPOCH, [], {}
        self.publishers, self.subscriptions, self.sent = {}, [], defaultdict(list)

    def create_publisher(self, kind, topic, qos):
        def publish(message):
            assert topic in self.publishers
            self.sent[topic].append(
                typestore().deserialize_cdr(typestore().serialize_cdr(message, kind.name), kind.name)
            )

        assert topic not in self.publishers
        self.publishers[topic] = Bunch(topic=topic, qos=qos, publish=publish, get_subscription_count=lambda: 1)
        return self.publishers[topic]

    def destroy_publisher(self, publisher):
        del self.publishers[publisher.topic]

    def create_subscription(self, kind, topic, callback, qos):
        self.subscriptions.append(Bunch(kind=kind.name, topic=self.resolve_topic_name(topic), call=callback, qos=qos))
        return self.subscriptions[-1]

    def destroy_subscription(self, subscription):
        self.subscriptions.remove(subscription)

    def create_timer(self, period, callback, clock):
        self.tick = callback
        return Bunch(cancel=lambda: None)

    def destroy_timer(self, timer):
        self.tick = None

    def resolve_topic_name(self, topic):
        return "/" + topic.replace("~", "readroom").lstrip("/")

    def get_publishers_info_by_topic(self, topic):
        return self.offers.get(topic, [])

    def get_logger(self):
        return Bunch(info=lambda text: None, warning=self.log.append)

    def get_clock(self):
        return Bunch(now=lambda: Bunch(nanoseconds=round(self.now * 1e9)))

    def deliver(self, topic, message, reliability="reliable"):
        kind = message.__msgtype__
        if topic not in self.offers:
            self.offers[topic] = [Bunch(topic_type=kind, qos_profile=Bunch(reliability=reliability))]
            self.tick()
        for each in self.subscriptions:
            if (each.topic, each.kind) == (topic, kind) and each.qos.reliability in (reliability, "best effort"):
                each.call(typestore().deserialize_cdr(typestore().serialize_cdr(message, kind), kind))


@pytest.fixture
def node(monkeypatch):
    modules = defaultdict(Bunch)
    for name in typestore().types:
        package, _, kind = name.split("/")
        setattr(modules[f"{package}.msg"], kind, FakeMessageClass(name))
        modules[package].msg = modules[f"{package}.msg"]
    modules["rclpy"] = Bunch()
    modules["rclpy.clock"] = Bunch(Clock=Bunch, ClockType=Bunch(STEADY_TIME=3))
    modules["rclpy.qos"] = Bunch(
        QoSProfile=Bunch,
        ReliabilityPolicy=Bunch(RELIABLE="reliable", BEST_EFFORT="best effort"),
        DurabilityPolicy=Bunch(TRANSIENT_LOCAL="latched", VOLATILE="volatile"),
    )
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    monkeypatch.setattr(bridge, "MAX_BACKLOG_STEPS", 10_000)  # these tests send faster than any camera
    yield FakeNode()
    publishers.message_class.cache_clear()


def play(node, room, until_s, camera_epoch=EPOCH):
    stamps = []
    node.deliver("/mic/audio_info", info(next(MediaFile(SAMPLE).sounds()).rate, "F32LE"))
    for piece in (each for each in MediaFile(SAMPLE) if each.t < until_s):
        if isinstance(piece, Frame):
            node.now, message = EPOCH + piece.t + 0.03, compressed(piece.bgr, camera_epoch + piece.t + 1e-5 / 3)
            node.deliver("/image", message, "best effort")
            stamps.append(stamp_ns(message))
            room.flush()  # so that a loaded machine drops no frame
        else:
            node.now = EPOCH + piece.t + len(piece.samples) / piece.rate
            node.deliver("/mic/audio", audio(piece.samples.astype("<f4").tobytes()))
    return stamps


def types_of(node):
    return [(each["type"], each["phase"]) for each in (json.loads(x.data) for x in node.sent["/readroom/events"])]


@pytest.mark.parametrize("camera_epoch", [EPOCH, 500])
def test_topics_in_and_out(node, camera_epoch):
    with readroom.Room(cues=["smile", "speech"]) as room:
        Bridge(room, node, audio="/mic/audio", crops=True, sound=True)
        stamps = play(node, room, 3, camera_epoch)
    assert {("smile", "start"), ("speech", "start")} <= set(types_of(node)) and types_of(node)[-1] == (
        "presence",
        "end",
    )
    regions = node.sent["/humans/faces/f1/roi"]
    assert len(regions) > 40 and {stamp_ns(each) for each in regions} <= set(stamps)
    assert {each.transforms[0].header.frame_id for each in node.sent["/tf"]} == {"eye"}
    assert node.sent["/humans/faces/f1/cropped"] and node.sent["/humans/voices/v1/audio"]
    assert node.sent["/humans/persons/tracked"][-1].ids == []
    assert (node.log, node.publishers, node.subscriptions, node.tick) == ([], {}, [], None)


def test_the_robots_own_voice(node):
    with readroom.Room(cues=["speech"]) as room:
        Bridge(room, node, audio="/mic/audio")
        node.deliver("/readroom/speaking", make("std_msgs/Bool", data=True))
        play(node, room, 3)
    assert types_of(node) == [("presence", "start"), ("presence", "end")]


def heard(node, monkeypatch, data, seconds, info_at_s=None, stated=None, **options):
    """Returns what reaches the room when `data` comes in 40 pieces a second: each block's samples, rate and time."""
    pushed, size = [], len(data) // (40 * seconds)
    monkeypatch.setattr(bridge, "time", Bunch(monotonic=lambda: node.now))
    with readroom.Room(cues=[]) as room:
        monkeypatch.setattr(room, "push_audio", lambda *block: pushed.append(block))
        Bridge(room, node, audio="/audio", **{"image": None} | options)
        for index in range(40 * seconds):
            node.now = EPOCH + (index + 1) / 40
            if index / 40 == info_at_s:
                node.deliver("/audio_info", stated)
            node.deliver("/audio", audio(data[index * size :][:size]))
    return pushed


def tone(seconds, rate, kind="<i2"):
    samples = 0.5 * np.sin(np.arange(seconds * rate) * 2 * np.pi * 440 / rate)
    return (samples * (32768 if kind == "<i2" else 1)).astype(kind).tobytes()


@pytest.mark.needs("gst-launch-1.0")
@pytest.mark.parametrize("options", [{}, {"audio_rate": 16000}])
def test_mp3_is_heard_from_its_start_with_no_audio_info(node, monkeypatch, options):
    pushed = heard(node, monkeypatch, captured_mp3(16000)[100:], 2, **options)
    (samples,), rate = np.concatenate([block[0] for block in pushed]).T, pushed[0][1]
    assert pitch_hz(samples, rate) == 440 and len(samples) / rate > 1.8 and np.abs(samples).max() < 0.6 and not node.log


@pytest.mark.parametrize(("image", "first_s"), [(None, 0), ("image", 4.5)])
def test_sound_waits_for_an_audio_info_that_comes_every_five_seconds(node, monkeypatch, image, first_s):
    pushed = heard(node, monkeypatch, tone(6, 48000), 6, 5, info(48000), image=image)
    assert {block[1] for block in pushed} == {48000} and not any("audio" in line for line in node.log)
    assert [block[2] - EPOCH for block in pushed] == pytest.approx(np.arange(first_s, 5.99, 0.025), abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "options", "seconds", "told"),
    [
        ("<i2", {}, 8, ["taken as 16 kHz"]),
        ("<i2", {"audio_rate": 16000}, 8, []),
        ("<f4", {}, 0, ["neither MP3 nor S16LE"]),
    ],
)
def test_sound_that_is_never_described(node, monkeypatch, kind, options, seconds, told):
    pushed = heard(node, monkeypatch, tone(8, 16000, kind), 8, **options)
    assert sum(len(block[0]) for block in pushed) == seconds * 16000
    assert len(node.log) == len(told) and all(map(str.__contains__, node.log, told))


def test_publishers_go_with_their_person(node, monkeypatch):
    monkeypatch.setattr(publishers, "LINGER_S", 0)
    counts, create = [], node.create_publisher
    node.create_publisher = lambda *given: (counts.append((len(node.publishers), given)), create(*given))[1]
    with readroom.Room(cues=[]) as room:
        Bridge(room, node)
        for index in range(200):
            room.push_landmarks([seen_face()] * (index % 50 < 10), index / 10, width=WIDTH, height=HEIGHT)
    assert node.sent["/humans/persons/p4/anonymous"] and max(count for count, _ in counts) < len(shared_topics()) + 6
    latched = {topic.rpartition("/")[2] for _, (_, topic, qos) in counts if qos.durability == "latched"}
    assert latched == {"anonymous", "face_id", "groups"}


def test_what_cannot_be_read_is_told_once(node, monkeypatch):
    monkeypatch.setattr(bridge, "WARN_UNPUBLISHED_AFTER_S", -1)
    with readroom.Room(cues=[]) as room:
        Bridge(room, node, audio="/audio")
        for _ in range(3):
            node.deliver("/image", image(np.zeros((32, 32, 1), np.float32), encoding="32FC1"))
            node.deliver("/audio", make("std_msgs/Bool", data=True))
    expected = ["nothing publishes /audio", "/image: the encoding '32FC1'", "/audio is std_msgs/msg/Bool"]
    assert len(node.log) == 3 and all(map(str.startswith, node.log, expected))


def test_a_missing_package_is_named(node, monkeypatch):
    monkeypatch.setitem(sys.modules, "hri_msgs.msg", None)
    with readroom.Room(cues=[]) as room, pytest.raises(MissingExtra, match="ROS_DISTRO-hri-msgs"):
        Bridge(room, node)
