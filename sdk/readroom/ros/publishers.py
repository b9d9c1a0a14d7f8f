"""Publishes through `rclpy`, making each person's publishers as they come and destroying them as they go."""

import time
from array import array
from collections.abc import Iterable
from functools import cache
from importlib import import_module
from typing import Any

from readroom.core.errors import MissingExtra
from readroom.ros.messages import Action, Expect, Post, build

DEPTH = 50  # messages; a step may have many events
LINGER_S = 1.0  # a publisher outlives its person, so that its last messages arrive


@cache
def message_class(name: str) -> Any:
    package, _, kind = name.split("/")
    try:
        return getattr(import_module(f"{package}.msg"), kind)
    except ImportError:
        debian = package.replace("_", "-")
        raise MissingExtra(
            f"the ROS package {package} is not there. Install ros-$ROS_DISTRO-{debian} or build it in your workspace, "
            "and source its setup file."
        ) from None


def qos(depth: int, reliable: bool = True, latched: bool = False) -> Any:
    from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def _make(name: str, fields: dict[str, Any]) -> Any:
    kind = message_class(name)
    if "locale" in fields and "language" in kind.get_fields_and_field_types():  # its name in hri_msgs 2.0.0
        fields["language"] = fields.pop("locale")
    return kind(**fields)


class Publishers:
    def __init__(self, node: Any) -> None:
        self._node = node
        self._publishers: dict[str, Any] = {}
        self._retired: dict[str, float] = {}  # for each topic, when its publisher may go

    def send(self, actions: Iterable[Action], stamp_ns: int) -> None:
        now = time.monotonic()
        for action in actions:
            if isinstance(action, Post):
                publisher = self._publisher(action.topic, action.message.type, action.latched)
                if action.latched or publisher.get_subscription_count():  # making the message is most of the cost
                    publisher.publish(build(action.message, _make, lambda data: array("B", data.tobytes())))
            elif isinstance(action, Expect):
                self._publisher(action.topic, action.type, False)
            else:
                self._retired |= {each: now + LINGER_S for each in self._publishers if each.startswith(action.prefix)}
        for topic in [topic for topic, due in self._retired.items() if due <= now]:
            del self._retired[topic]
            self._node.destroy_publisher(self._publishers.pop(topic))

    def finish(self) -> None:
        while self._publishers:
            self._node.destroy_publisher(self._publishers.popitem()[1])

    def _publisher(self, topic: str, kind: str, latched: bool) -> Any:
        self._retired.pop(topic, None)
        if topic not in self._publishers:
            profile = qos(1 if latched else DEPTH, latched=latched)
            self._publishers[topic] = self._node.create_publisher(message_class(kind), topic, profile)
        return self._publishers[topic]
