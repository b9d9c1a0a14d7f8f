"""Runs `readroom ros` on a real ROS 2, plays the bundled clip into it, and checks what another node receives.

Source ROS first; it needs hri_msgs, audio_common_msgs and tf2_msgs. It keeps to this machine, in a domain of its own.
On a slow or busy machine, give the pace as an argument, such as 0.25.
"""

import json
import os
import re
import signal
import subprocess
import sys
import time
from array import array
from collections import defaultdict
from typing import Any

import cv2
import rclpy
from audio_common_msgs.msg import AudioDataStamped, AudioInfo
from sensor_msgs.msg import CompressedImage
from std_msgs.msg import Bool

from readroom.core.items import Frame
from readroom.ros.publishers import message_class, qos
from readroom.sources.media_file import MediaFile
from readroom.sources.ros.clock import stamp_ns
from readroom.testing import SAMPLE

TIMEOUT_S = 90.0
STOP_AT_S = 9.8  # someone is still in view then
LATCHED = ("anonymous", "face_id", "body_id", "voice_id", "groups")
PERSON_TOPICS = ("anonymous", "face_id", "body_id", "voice_id", "engagement_status", "location_confidence")
EXPECTED = [
    *("/tf", "/humans/interactions/gazing", "/humans/persons/known"),
    *(f"/humans/{kind}/tracked" for kind in ("faces", "bodies", "voices", "persons")),
    *(f"/humans/faces/f1/{name}" for name in ("roi", "landmarks", "expression", "cropped")),
    *(f"/humans/bodies/b1/{name}" for name in ("roi", "skeleton2d", "gesture", "cropped")),
    *(f"/humans/voices/v1/{name}" for name in ("is_speaking", "audio")),
    *(f"/humans/persons/p1/{name}" for name in PERSON_TOPICS),
]


class Robot:
    """Plays the part of a robot's other nodes: it publishes a camera and a microphone, and collects the results."""

    def __init__(self) -> None:
        self.node = rclpy.create_node("robot")
        self.executor = rclpy.executors.SingleThreadedExecutor()
        self.executor.add_node(self.node)
        self.camera = self.node.create_publisher(CompressedImage, "/front/compressed", qos(5))
        self.microphone = self.node.create_publisher(AudioDataStamped, "/mic/audio_stamped", qos(100))
        self.info = self.node.create_publisher(AudioInfo, "/mic/audio_info", qos(1, latched=True))
        self.moving = self.node.create_publisher(Bool, "/readroom/moving", qos(1))
        self.received: dict[str, list[Any]] = defaultdict(list)
        self.stamps: set[int] = set()
        self._subscribed: set[str] = set()

    def spin_until(self, end: float) -> None:
        """Subscribes to any new topic of ours, and spins until `end` on `time.monotonic`."""
        for topic, types in self.node.get_topic_names_and_types():
            if re.match("/humans/|/tf$|/readroom/events", topic) and topic not in self._subscribed:
                self._subscribed.add(topic)
                profile = qos(100, latched=topic.endswith(LATCHED))
                self.node.create_subscription(message_class(types[0]), topic, self.received[topic].append, profile)
        while (left := end - time.monotonic()) > 0:
            self.executor.spin_once(left)

    def play(self, seconds: float, rate_of_play: float) -> None:
        """Publishes the first seconds of the sample, at this multiple of its own pace."""
        rate = next(MediaFile(SAMPLE).sounds()).rate
        self.info.publish(AudioInfo(channels=1, sample_rate=rate, sample_format="F32LE", coding_format="wave"))
        self.spin_until(time.monotonic() + 1)
        started, epoch_ns = time.monotonic(), time.time_ns()
        for piece in MediaFile(SAMPLE):
            if piece.t > seconds:
                break
            self.spin_until(started + piece.t / rate_of_play)
            if isinstance(piece, Frame):
                assert piece.bgr is not None
                message = CompressedImage(format="jpeg")
                message.data, publisher = array("B", cv2.imencode(".jpg", piece.bgr)[1].tobytes()), self.camera
            else:
                message, publisher = AudioDataStamped(), self.microphone
                message.audio.data = array("B", piece.samples.astype("<f4").tobytes())
            message.header.frame_id = "front_optical"
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(epoch_ns + round(piece.t * 1e9), 10**9)
            self.stamps |= {stamp_ns(message)} if isinstance(piece, Frame) else set()
            publisher.publish(message)


def main() -> None:
    os.environ |= {"ROS_DOMAIN_ID": "87", "ROS_LOCALHOST_ONLY": "1", "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    flags = "--audio /mic/audio_stamped --publish-crops --publish-sound --json --ros-args -r image:=/front/compressed"
    rclpy.init()
    robot = Robot()
    with subprocess.Popen([sys.executable, "-m", "readroom", "ros", *flags.split()], stdout=subprocess.PIPE) as node:
        try:
            give_up = time.monotonic() + TIMEOUT_S
            while not all(each.get_subscription_count() for each in (robot.camera, robot.microphone, robot.moving)):
                assert time.monotonic() < give_up and node.poll() is None, "the node did not subscribe"
                robot.spin_until(time.monotonic() + 0.1)
            robot.play(STOP_AT_S, float(sys.argv[1]) if sys.argv[1:] else 1.0)
            robot.spin_until(time.monotonic() + 1.5)
        finally:
            node.send_signal(signal.SIGTERM)
        robot.spin_until(time.monotonic() + 1.5)
        printed = [json.loads(line) for line in node.communicate(timeout=TIMEOUT_S)[0].splitlines()]
    got = robot.received
    events = [json.loads(each.data) for each in got["/readroom/events"]]
    checks = {
        "exits with 0 on SIGTERM": node.returncode == 0,
        **{f"{topic}: {len(got[topic])} messages": bool(got[topic]) for topic in EXPECTED},
        "every event arrives, the last ends too": events == printed and events[-1]["phase"] == "end",
        "sees the smile and the nod, and hears speech": {"smile", "nod", "speech"} <= {each["type"] for each in events},
        "results have their picture's stamp": {stamp_ns(each) for each in got["/humans/faces/f1/roi"]} <= robot.stamps,
        "frames hang from the camera's": {each.transforms[0].header.frame_id for each in got["/tf"]}
        == {"front_optical"},
        "the body and the voice have frames": {"body_b1", "voice_v1"}
        <= {each.child_frame_id for message in got["/tf"] for each in message.transforms},
        "nobody is tracked at the end": [each.ids for each in got["/humans/persons/tracked"][-1:]] == [[]],
    }
    for name, passed in checks.items():
        print("ok    " if passed else "FAILED", name)
    rclpy.shutdown()
    sys.exit(not all(checks.values()))


if __name__ == "__main__":
    main()
